# For a scrape job named srisk.
groups:
  - name: srisk
    rules:
      - alert: SriskDown
        expr: up{job="srisk"} == 0 or absent(up{job="srisk"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "sriskd does not answer, so nothing watches the nodes."
      - alert: SriskOutOfOrder
        expr: srisk_errors > 0 or srisk_ready == 0 or srisk_slurm_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Part of sriskd is out of order. Run srisk doctor."
      - alert: SriskSourceDown
        expr: srisk_source_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Log source {{ $labels.source }} has stalled, or does not parse."
      - alert: SriskLinesUnreadable
        expr: rate(srisk_source_unreadable_lines_total[15m]) > 0.05 * rate(srisk_source_lines_total[15m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Many lines of log source {{ $labels.source }} cannot be parsed."
      - alert: SriskLagging
        expr: srisk_lag_seconds > 120
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Lines reach srisk minutes late, or the nodes' clocks are wrong."
      - alert: SriskNodeAtRisk
        expr: srisk_node_risk > 0.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has failed, or is likely to. Run srisk show node {{ $labels.node }}."
      - alert: SriskCapReached
        expr: increase(srisk_capped_drains_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A cap has kept a node at risk in service. Run srisk show actions."
      - alert: SriskActionFailed
        expr: increase(srisk_actions_total{status=~"failed|uncertain"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.action }} did not go through. Run srisk show actions."
      - alert: SriskModelOld
        expr: srisk_model_age_seconds > 90 * 86400
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The node model is over 90 days old. Run srisk train."
