# A gateway, two nodes and Redis on one machine. docs/deploying.md says how to run it.
name: zoned

x-zoned: &zoned
  image: ${ZONED_IMAGE:-zoned:0.1.0}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  # Above ZONED_STOP_MS, so that a handover is never cut short.
  stop_grace_period: 25s
  depends_on:
    redis: {condition: service_healthy}

x-environment: &environment
  ZONED_REDIS: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@${REDIS_ADDRESS:-redis:6379}
  ZONED_REDIS_WAIT_MS: 60000
  ZONED_CLUSTER_SECRET: ${ZONED_CLUSTER_SECRET:?set it in deploy/.env}
  ZONED_OPS_LISTEN: 0.0.0.0:7703
  ZONED_STOP_MS: 20000
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

x-member: &member
  profiles: [cluster]
  image: ${REDIS_IMAGE:-redis:7.2}
  restart: unless-stopped
  environment:
    REDISCLI_AUTH: ${REDIS_PASSWORD}
  entrypoint: >-
    redis-server --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    --requirepass ${REDIS_PASSWORD} --masterauth ${REDIS_PASSWORD} --cluster-enabled yes
    --cluster-node-timeout 3000 --cluster-require-full-coverage no
    --cluster-announce-hostname redis-1 --cluster-preferred-endpoint-type hostname --port
  user: "999:999"

# A cluster remembers its members' addresses. These share one network, so theirs never change.
x-other-member: &other-member
  <<: *member
  network_mode: service:redis-1

services:
  gateway:
    <<: *zoned
    command: gateway
    environment:
      <<: *environment
      ZONED_LISTEN: 0.0.0.0:7700
      ZONED_ADMIN_LISTEN: 0.0.0.0:7701
      ZONED_JWT_SECRET: ${ZONED_JWT_SECRET:?set it in deploy/.env}
      ZONED_ADMIN_TOKEN: ${ZONED_ADMIN_TOKEN:?set it in deploy/.env}
    ports:
      - ${PLAYERS_ADDRESS:-127.0.0.1:7700}:7700
      - ${ADMIN_ADDRESS:-127.0.0.1:7701}:7701

  node-a:
    <<: *zoned
    command: node --name a --listen 0.0.0.0:7710 --advertise node-a:7710
    environment: *environment

  node-b:
    <<: *zoned
    command: node --name b --listen 0.0.0.0:7710 --advertise node-b:7710
    environment: *environment

  redis:
    image: ${REDIS_IMAGE:-redis:7.2}
    restart: unless-stopped
    command: >-
      redis-server --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 60s
    volumes:
      - redis:/data

  redis-1:
    <<: *member
    command: "7001"
    healthcheck: {test: [CMD, redis-cli, -e, -p, "7001", ping], interval: 2s, start_period: 60s}
    volumes: ["redis-1:/data"]

  redis-2:
    <<: *other-member
    command: "7002"
    healthcheck: {test: [CMD, redis-cli, -e, -p, "7002", ping], interval: 2s, start_period: 60s}
    volumes: ["redis-2:/data"]

  redis-3:
    <<: *other-member
    command: "7003"
    healthcheck: {test: [CMD, redis-cli, -e, -p, "7003", ping], interval: 2s, start_period: 60s}
    volumes: ["redis-3:/data"]

  redis-4:
    <<: *other-member
    command: "7004"
    healthcheck: {test: [CMD, redis-cli, -e, -p, "7004", ping], interval: 2s, start_period: 60s}
    volumes: ["redis-4:/data"]

  redis-5:
    <<: *other-member
    command: "7005"
    healthcheck: {test: [CMD, redis-cli, -e, -p, "7005", ping], interval: 2s, start_period: 60s}
    volumes: ["redis-5:/data"]

  redis-6:
    <<: *other-member
    command: "7006"
    healthcheck: {test: [CMD, redis-cli, -e, -p, "7006", ping], interval: 2s, start_period: 60s}
    volumes: ["redis-6:/data"]

  # It makes three primaries with a replica each, and refuses once they are a cluster.
  redis-setup:
    <<: *other-member
    restart: "no"
    entrypoint: >-
      redis-cli --cluster create 127.0.0.1:7001 127.0.0.1:7002 127.0.0.1:7003
      127.0.0.1:7004 127.0.0.1:7005 127.0.0.1:7006 --cluster-replicas 1 --cluster-yes
    depends_on:
      redis-1: {condition: service_healthy}
      redis-2: {condition: service_healthy}
      redis-3: {condition: service_healthy}
      redis-4: {condition: service_healthy}
      redis-5: {condition: service_healthy}
      redis-6: {condition: service_healthy}

  prometheus:
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    restart: unless-stopped
    ports:
      - ${PROMETHEUS_ADDRESS:-127.0.0.1:9090}:9090
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../helm/zoned/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    profiles: [monitoring]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    ports:
      - ${GRAFANA_ADDRESS:-127.0.0.1:3000}:3000
    volumes:
      - ./grafana/dashboard.json:/etc/grafana/dashboard.json:ro
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro

volumes:
  redis:
  redis-1:
  redis-2:
  redis-3:
  redis-4:
  redis-5:
  redis-6:
