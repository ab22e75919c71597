# For `promtool test rules`: a healthy cluster raises nothing, and each fault raises its own alert.
rule_files: [../../helm/zoned/alerts.yaml]

tests:
  - name: healthy, with one failover and a replaced node
    interval: 1m
    input_series:
      - {series: 'zoned_build_info{role="node",instance="a"}', values: 1x5 stale}
      - {series: 'zoned_build_info{role="node",instance="b"}', values: 1x40}
      - {series: 'zoned_lease_renewals_total{outcome="failed"}', values: 0x5 1x35}
      - {series: 'zoned_commit_duration_seconds_count{outcome="committed"}', values: 0+1000x40}
      - {series: 'zoned_commit_duration_seconds_count{outcome="unavailable"}', values: 0+1x40}
      - {series: 'zoned_commit_duration_seconds_bucket{outcome="committed",le="0.05"}', values: 0+999x40}
      - {series: 'zoned_commit_duration_seconds_bucket{outcome="committed",le="+Inf"}', values: 0+1000x40}
      - {series: 'zoned_tick_duration_seconds_count{template="town"}', values: 0+1200x40}
      - {series: 'zoned_tick_overruns_total{template="town"}', values: 0+5x40}
      - {series: 'zoned_ticks_degraded_total{template="town",stage="far_updates"}', values: 0x10 200x29}
      - {series: 'zoned_zone_stops_total{template="town",reason="crashed"}', values: 0x40}
      - {series: 'zoned_failovers_total', values: 0x5 200x35}
      - {series: 'zoned_queue_depth{queue="inputs"}', values: 300x40}
      - {series: 'zoned_refusals_total{reason="expired"}', values: 0+5x40}
      - {series: 'zoned_store_unsafe', values: 0x40}
      - {series: 'zoned_world_lost', values: 0x40}
      - {series: 'zoned_store_replicas{job="replicated"}', values: 1x10 0x2 1x27}
      - {series: 'zoned_store_replicas{job="alone",redis="single"}', values: 0x40}
      - {series: 'zoned_zones_hung{template="town"}', values: 0x40}
      - {series: 'zoned_node_unreachable', values: 0x10 1 0x28}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

  - name: everything at once
    interval: 1m
    input_series:
      - {series: 'zoned_build_info{role="node"}', values: 1x5 stale}
      - {series: 'zoned_lease_renewals_total{outcome="failed"}', values: 0+60x30}
      - {series: 'zoned_commit_duration_seconds_count{outcome="committed"}', values: 0+100x30}
      - {series: 'zoned_commit_duration_seconds_count{outcome="unavailable"}', values: 0+10x30}
      - {series: 'zoned_commit_duration_seconds_bucket{outcome="committed",le="0.1"}', values: 0+90x30}
      - {series: 'zoned_commit_duration_seconds_bucket{outcome="committed",le="0.5"}', values: 0+100x30}
      - {series: 'zoned_commit_duration_seconds_bucket{outcome="committed",le="+Inf"}', values: 0+100x30}
      - {series: 'zoned_tick_duration_seconds_count{template="town"}', values: 0+1200x30}
      - {series: 'zoned_tick_overruns_total{template="town"}', values: 0+120x30}
      - {series: 'zoned_ticks_degraded_total{template="town",stage="far_updates"}', values: 0+40x30}
      - {series: 'zoned_ticks_degraded_total{template="town",stage="frame_rate"}', values: 0+40x30}
      # One instance of a hundred is degraded.
      - {series: 'zoned_tick_duration_seconds_count{template="cave"}', values: 0+120000x30}
      - {series: 'zoned_ticks_degraded_total{template="cave",stage="far_updates"}', values: 0+1200x30}
      - {series: 'zoned_zone_stops_total{template="first",reason="crashed"}', values: _x25 1x5}
      - {series: 'zoned_zone_stops_total{template="again",reason="crashed"}', values: 1x25 2x5}
      - {series: 'zoned_zone_stops_total{template="long ago",reason="crashed"}', values: 1x30}
      - {series: 'zoned_failovers_total', values: 0+10x30}
      - {series: 'zoned_queue_depth{queue="inputs"}', values: 9000x30}
      - {series: 'zoned_refusals_total{reason="expired"}', values: 0+600x30}
      - {series: 'zoned_store_unsafe{instance="a"}', values: 0x29 1}
      - {series: 'zoned_store_unsafe{instance="b"}', values: 0x30}
      - {series: 'zoned_world_lost{instance="a"}', values: 0x29 1}
      - {series: 'zoned_world_lost{instance="b"}', values: 0x30}
      - {series: 'zoned_store_replicas{instance="a"}', values: 1x20 0x9}
      - {series: 'zoned_store_replicas{instance="b"}', values: 1x30}
      - {series: 'zoned_store_memory_percent', values: 74x20 75x9}
      - {series: 'zoned_store_partitions_away', values: 0x20 85x9}
      - {series: 'zoned_zones_hung{template="cave"}', values: 0x29 1}
      - {series: 'zoned_zones_hung{template="town"}', values: 0x30}
      - {series: 'zoned_node_unreachable', values: 0x25 1x4}
    promql_expr_test:
      - expr: sum by (alertname, template) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ZonedRoleDown"}', value: 1}
          - {labels: '{alertname="ZonedStoreUnreachable"}', value: 1}
          - {labels: '{alertname="ZonedCommitsFailing"}', value: 1}
          - {labels: '{alertname="ZonedCommitsSlow"}', value: 1}
          - {labels: '{alertname="ZonedTicksOverrunning",template="town"}', value: 1}
          - {labels: '{alertname="ZonedCrowdDegraded",template="town"}', value: 1}
          - {labels: '{alertname="ZonedCrowdDegraded",template="cave"}', value: 1}
          - {labels: '{alertname="ZonedZoneCrashed",template="first"}', value: 1}
          - {labels: '{alertname="ZonedZoneCrashed",template="again"}', value: 1}
          - {labels: '{alertname="ZonedFailoversRepeating"}', value: 1}
          - {labels: '{alertname="ZonedQueueBackedUp"}', value: 1}
          - {labels: '{alertname="ZonedPlayersRefused"}', value: 1}
          - {labels: '{alertname="ZonedStoreUnsafe"}', value: 1}
          - {labels: '{alertname="ZonedWorldLost"}', value: 1}
          - {labels: '{alertname="ZonedStoreHasNoReplica"}', value: 1}
          - {labels: '{alertname="ZonedStoreFillingUp"}', value: 1}
          - {labels: '{alertname="ZonedStoreShardAway"}', value: 1}
          - {labels: '{alertname="ZonedZoneHung",template="cave"}', value: 1}
          - {labels: '{alertname="ZonedNodeUnreachable"}', value: 1}
