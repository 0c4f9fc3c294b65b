# Prometheus alert rules for `ratetop export`. Check them with: promtool test rules alerts_test.yml
groups:
  - name: ratetop
    rules:
      # The second half counts a series that is new, whose first value increase() leaves out.
      - alert: RatetopKeyThrottled
        expr: |
          sum by (key, host) (
            (ratetop_calls_total{class="throttled"} unless last_over_time(ratetop_calls_total{class="throttled"}[15m] offset 5m))
            or increase(ratetop_calls_total{class="throttled"}[5m])
          ) >= 2
        labels:
          severity: critical
        annotations:
          summary: "Calls on {{ $labels.key }} are being refused."

      # For whoever owns the gateway, in place of the rule above: there, some refusals are normal.
      - alert: RatetopLimitRefusesMany
        expr: |
          sum by (host, limit) (increase(ratetop_refusals_total[5m]))
          / on (host) group_left sum by (host) (increase(ratetop_calls_total[5m])) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.limit }} refuses {{ $value | humanizePercentage }} of the calls to {{ or $labels.host \"the gateway\" }}."

      - alert: RatetopLimitNear
        expr: max by (key, host, limit) (ratetop_limit_used / ratetop_limit_capacity) > 0.8
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.key }} has used {{ $value | humanizePercentage }} of its {{ $labels.limit }} limit."

      # No one exporter can see this. A key that is only a host's name may stand for several.
      - alert: RatetopKeySharedAcrossHosts
        expr: |
          count by (key, host) (
            (sum by (key, host, instance) (increase(ratetop_calls_total{key!="(overflow)",key!="(unknown)"}[10m])) > 0)
            unless on (key, host) label_replace(count by (host) (ratetop_calls_total), "key", "$1", "host", "(.+)")
          ) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.key }} is used from {{ $value }} hosts."

      - alert: RatetopFinding
        expr: max by (key, host, provider, rule, severity) (ratetop_findings_active{severity!="info",rule!~"throttled|near-limit"}) > 0
        annotations:
          summary: "{{ $labels.rule }} on {{ or $labels.key $labels.provider }}."

      - alert: RatetopSourceDown
        expr: ratetop_source_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ratetop cannot read {{ $labels.source }}."
