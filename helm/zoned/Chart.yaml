apiVersion: v2
name: zoned
description: A zone cluster for online games, with its gateways, nodes and Redis
type: application
version: 0.1.0
appVersion: 0.1.0
# The gateways' preStop hook sleeps without a shell.
kubeVersion: ">=1.30.0-0"
keywords: [game-server, multiplayer]
