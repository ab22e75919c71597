class_name ZonedResult
extends RefCounted
## The answer to [method ZonedClient.interact] or [method ZonedClient.reset_zone].

## Why the request failed, or null if it succeeded.
var error: ZonedError
## The object's state after an interaction.
var state := ""
## The object's value after an interaction.
var value := 0
## The object's revision after an interaction.
var revision := 0
## How many objects a reset changed.
var reset_count := 0
