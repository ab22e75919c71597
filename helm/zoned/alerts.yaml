# Alerts for any number of zoned clusters, told apart by their `job` and `namespace`.
groups:
  - name: zoned
    rules:
      - alert: ZonedRoleDown
        expr: >-
          count by (namespace, job, role) (last_over_time(zoned_build_info[1h]))
          unless count by (namespace, job, role) (zoned_build_info)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is running
          description: Nobody can play. Look at why the processes ended.

      - alert: ZonedStoreUnreachable
        expr: sum by (namespace, job, instance) (rate(zoned_lease_renewals_total{outcome="failed"}[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot renew its lease"
          description: Its players keep moving, but can loot nothing. Check Redis and the way to it.

      - alert: ZonedStoreShardAway
        expr: max by (namespace, job) (zoned_store_partitions_away) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A shard of the Redis Cluster cannot be reached
          description: The players and zones that it has can loot nothing. The nodes' logs name it.

      - alert: ZonedCommitsFailing
        expr: >-
          sum by (namespace, job) (rate(zoned_commit_duration_seconds_count{outcome="unavailable"}[5m]))
          / sum by (namespace, job) (rate(zoned_commit_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of commits do not reach the store
          description: Redis may be away, full, or short of the replicas that commits wait for.

      - alert: ZonedStoreUnsafe
        expr: max by (namespace, job) (zoned_store_unsafe) > 0
        labels: {severity: critical}
        annotations:
          summary: Redis's settings could lose acknowledged writes
          description: Durable actions are stopped until they are safe. The log names the setting.

      - alert: ZonedWorldLost
        expr: max by (namespace, job) (zoned_world_lost) > 0
        labels: {severity: critical}
        annotations:
          summary: Redis has lost the world, or rolled it back
          description: Nothing is stored until you restore the world or run `zoned accept-loss`.

      - alert: ZonedZoneHung
        expr: sum by (namespace, job, instance, template) (zoned_zones_hung) > 0
        labels: {severity: critical}
        annotations:
          summary: Game code of {{ $labels.template }} is stuck on {{ $labels.instance }}
          description: The zone runs elsewhere or is quarantined. Fix the hook, and restart the node.

      - alert: ZonedNodeUnreachable
        expr: max by (namespace, job, instance) (zoned_node_unreachable) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No gateway reaches {{ $labels.instance }}
          description: It takes no zones. `zoned admin nodes` says why.

      # If you have chosen to run one Redis, give zoned's scrape targets the label `redis: single`.
      - alert: ZonedStoreHasNoReplica
        expr: min by (namespace, job) (zoned_store_replicas{redis!="single"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica confirms writes to Redis
          description: The world is on the primary's disk alone. Bring a replica back, or add one.

      - alert: ZonedStoreFillingUp
        expr: max by (namespace, job) (zoned_store_memory_percent) >= 75
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A Redis primary has used three quarters of its memory
          description: When it is full, nobody can loot. Raise its maxmemory, or add a shard.

      - alert: ZonedCommitsSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, job, le)
          (rate(zoned_commit_duration_seconds_bucket{outcome="committed"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in a hundred takes over 100 ms
          description: Players wait that long for a chest to open. Each commit waits for Redis's disk.

      - alert: ZonedTicksOverrunning
        expr: >-
          sum by (namespace, job, template) (rate(zoned_tick_overruns_total[5m]))
          / sum by (namespace, job, template) (rate(zoned_tick_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the ticks of {{ $labels.template }} run late
          description: Add nodes or cap the zone's players. The dashboard shows which phase is slow.

      - alert: ZonedCrowdDegraded
        # This is no share of the template's ticks, since healthy instances would hide a degraded one.
        expr: sum by (namespace, job, template) (rate(zoned_ticks_degraded_total[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A crowd in {{ $labels.template }} is past its zone's limit
          description: >-
            Far entities are over a second out of date. Cap the zone's players, or give it more CPU or bytes.

      # `increase` cannot see the crash that makes the series appear.
      - alert: ZonedZoneCrashed
        expr: >-
          sum by (namespace, job, template) (
          increase(zoned_zone_stops_total{reason="crashed"}[10m]) > 0
          or (zoned_zone_stops_total{reason="crashed"} > 0
          unless zoned_zone_stops_total{reason="crashed"} offset 10m))
        labels: {severity: warning}
        annotations:
          summary: A zone of {{ $labels.template }} has crashed
          description: Its node has logged the panic. A zone that keeps crashing is quarantined.

      - alert: ZonedFailoversRepeating
        expr: sum by (namespace, job) (rate(zoned_failovers_total[5m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Sessions have kept losing their nodes for 20 minutes
          description: Look for nodes that are killed, starved of CPU, or cut off from Redis.

      - alert: ZonedQueueBackedUp
        expr: max by (namespace, job, instance, queue) (zoned_queue_depth) > 4096
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.queue }} queue of {{ $labels.instance }} is backed up
          description: At its bound, requests are refused or sessions join again.

      - alert: ZonedPlayersRefused
        expr: sum by (namespace, job, reason) (rate(zoned_refusals_total[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Gateways keep refusing players for {{ $labels.reason }}
          description: Either a limit is reached, or the backend signs tokens that gateways do not accept.
