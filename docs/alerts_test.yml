rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: refusals fire, a new series' first ones too; old ones and a single one do not
    interval: 1m
    input_series:
      - { series: 'ratetop_calls_total{key="rising",class="throttled"}', values: "0x20 12x10" }
      - { series: 'ratetop_calls_total{key="new",class="throttled"}', values: "_x21 7x10" }
      - { series: 'ratetop_calls_total{key="old",class="throttled"}', values: "50x31" }
      - { series: 'ratetop_calls_total{key="once",class="throttled"}', values: "0x20 1x10" }
      - { series: 'ratetop_calls_total{key="busy",class="ok"}', values: "0+100x31" }
    alert_rule_test:
      - eval_time: 22m
        alertname: RatetopKeyThrottled
        exp_alerts:
          - exp_labels: { key: rising, severity: critical }
            exp_annotations: { summary: Calls on rising are being refused. }
          - exp_labels: { key: new, severity: critical }
            exp_annotations: { summary: Calls on new are being refused. }
      - { eval_time: 30m, alertname: RatetopKeyThrottled, exp_alerts: [] }

  - name: a limit that keeps refusing over 5% of all callers' calls fires; one that refuses few, or did once, does not
    interval: 1m
    input_series:
      - { series: 'ratetop_calls_total{key="a",host="api",class="ok"}', values: "0+89x15" }
      - { series: 'ratetop_calls_total{key="a",host="api",class="throttled"}', values: "0+7x15" }
      - { series: 'ratetop_calls_total{key="b",host="api",class="throttled"}', values: "0+4x15" }
      - { series: 'ratetop_refusals_total{key="a",host="api",limit="perip"}', values: "0+6x15" }
      - { series: 'ratetop_refusals_total{key="b",host="api",limit="perip"}', values: "0+4x15" }
      - { series: 'ratetop_refusals_total{key="a",host="api",limit="perkey"}', values: "0+1x15" }
      - { series: 'ratetop_refusals_total{key="a",host="api",limit="search"}', values: "900x15" }
    alert_rule_test:
      - eval_time: 12m
        alertname: RatetopLimitRefusesMany
        exp_alerts:
          - exp_labels: { host: api, limit: perip, severity: warning }
            exp_annotations: { summary: perip refuses 10% of the calls to api. }

  - name: a limit that stays near fires; a spike does not
    interval: 1m
    input_series:
      - { series: 'ratetop_limit_used{key="a",limit="time"}', values: "540x5" }
      - { series: 'ratetop_limit_capacity{key="a",limit="time"}', values: "600x5" }
      - { series: 'ratetop_limit_used{key="a",limit="bucket"}', values: "0 0 0 40 0" }
      - { series: 'ratetop_limit_capacity{key="a",limit="bucket"}', values: "40x5" }
    alert_rule_test:
      - eval_time: 3m
        alertname: RatetopLimitNear
        exp_alerts:
          - exp_labels: { key: a, limit: time, severity: warning }
            exp_annotations: { summary: a has used 90% of its time limit. }

  - name: a key on two hosts fires; an idle host, or a key that is only a host's name, does not
    interval: 1m
    input_series:
      - { series: 'ratetop_calls_total{key="a",host="api",instance="h1"}', values: "0+5x10" }
      - { series: 'ratetop_calls_total{key="a",host="api",instance="h2"}', values: "0+5x10" }
      - { series: 'ratetop_calls_total{key="b",host="api",instance="h1"}', values: "0+5x10" }
      - { series: 'ratetop_calls_total{key="b",host="api",instance="h2"}', values: "9x10" }
      - { series: 'ratetop_calls_total{key="api",host="api",instance="h1"}', values: "0+5x10" }
      - { series: 'ratetop_calls_total{key="api",host="api",instance="h2"}', values: "0+5x10" }
    alert_rule_test:
      - eval_time: 10m
        alertname: RatetopKeySharedAcrossHosts
        exp_alerts:
          - exp_labels: { key: a, host: api, severity: warning }
            exp_annotations: { summary: a is used from 2 hosts. }

  - name: findings keep their severity, and a source that stays down fires
    interval: 1m
    input_series:
      - { series: 'ratetop_findings_active{key="a",rule="early-retry",severity="warning"}', values: "1x6" }
      - { series: 'ratetop_findings_active{provider="cafe24",rule="outage",severity="critical"}', values: "1x6" }
      - { series: 'ratetop_findings_active{key="a",rule="batchable",severity="info"}', values: "1x6" }
      - { series: 'ratetop_source_up{source="app.log"}', values: "0x6" }
      - { series: 'ratetop_source_up{source="flaky.log"}', values: "0 1 0 1 0 1 0" }
    alert_rule_test:
      - eval_time: 6m
        alertname: RatetopFinding
        exp_alerts:
          - exp_labels: { key: a, rule: early-retry, severity: warning }
            exp_annotations: { summary: early-retry on a. }
          - exp_labels: { provider: cafe24, rule: outage, severity: critical }
            exp_annotations: { summary: outage on cafe24. }
      - eval_time: 6m
        alertname: RatetopSourceDown
        exp_alerts:
          - exp_labels: { source: app.log, severity: warning }
            exp_annotations: { summary: ratetop cannot read app.log. }
