# For `promtool test rules`. Its clock starts at the epoch, and samples are a minute apart.
rule_files: [../../conf/alerts.yaml]

tests:
  - name: a healthy daemon raises nothing, even through a dry run, a conflict and a short outage
    interval: 1m
    input_series:
      - {series: ekstagd_build_info, values: 1x60}
      - {series: ekstagd_config_last_reload_successful, values: 1x20 0 0 1x37}
      - {series: ekstagd_last_success_timestamp_seconds, values: 0+60x20 1200x11 1980+60x27}
      - {series: 'ekstagd_drift_detected_total{reason="tampered"}', values: 0x60}
      - {series: 'ekstagd_drift_detected_total{reason="unsynced"}', values: 0+1x60}
      - {series: ekstagd_tags_contested, values: 0x60}
      - {series: ekstagd_removals_held, values: 0x60}
      - {series: ekstagd_removals_many_timestamp_seconds, values: 0x60}
      - {series: 'ekstagd_tags_skipped{reason="conflict"}', values: 1x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: removals are held in one account, and go ahead in another
    interval: 1m
    input_series:
      - {series: 'ekstagd_removals_held{account="1", region="r"}', values: 0 300x9 0x60}
      - {series: 'ekstagd_removals_many_timestamp_seconds{account="2", region="r"}', values: 0 30x70}
    alert_rule_test:
      - alertname: EkstagdRemovalsHeld
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, account: "1", region: r}
            exp_annotations: {summary: 'max_removals holds 300 removals in 1, r. "ekstagd plan" lists them.'}
      - {alertname: EkstagdRemovalsHeld, eval_time: 11m}
      - alertname: EkstagdManyRemovals
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, account: "2", region: r}
            exp_annotations:
              summary: >-
                A new configuration removed or overwrote many tags in 2, r.
                If that was not meant, "ekstagd undo" takes it back.
      - {alertname: EkstagdManyRemovals, eval_time: 61m}

  - name: the daemon is gone
    interval: 1m
    input_series:
      - {series: ekstagd_build_info, values: 1x9 stale}
    alert_rule_test:
      - {alertname: EkstagdAbsent, eval_time: 19m}
      - alertname: EkstagdAbsent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: No ekstagd is being scraped.}

  - name: one account stops succeeding, and recovers
    interval: 1m
    input_series:
      - {series: 'ekstagd_last_success_timestamp_seconds{account="1", region="r"}', values: 0+60x10 600x19 1860+60x9}
      - {series: 'ekstagd_last_success_timestamp_seconds{account="2", region="r"}', values: 0+60x40}
    alert_rule_test:
      - {alertname: EkstagdSyncStale, eval_time: 25m}
      - alertname: EkstagdSyncStale
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, account: "1", region: r}
            exp_annotations: {summary: "Tags in 1, r are not being kept true. The sync.failed events say why."}
      - {alertname: EkstagdSyncStale, eval_time: 31m}

  - name: a target that starts at 30m never succeeds, and does not even know where it is
    interval: 1m
    input_series:
      - {series: ekstagd_last_success_timestamp_seconds, values: _x30 0x20}
    alert_rule_test:
      - {alertname: EkstagdSyncStale, eval_time: 39m}
      - alertname: EkstagdSyncStale
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: >-
                Tags in an unknown account, an unknown region are not being kept true. The sync.failed events say why.

  - name: tampering raises an alert that passes; neither a gap in scrapes nor a restart raises another
    interval: 1m
    input_series:
      - series: ekstagd_drift_detected_total{account="1", region="r", reason="tampered"}
        values: 0x19 1x19 _x30 1x9 0x9
    alert_rule_test:
      - {alertname: EkstagdTagsTampered, eval_time: 19m}
      - alertname: EkstagdTagsTampered
        eval_time: 20m
        exp_alerts: &tampered
          - exp_labels: {severity: info, account: "1", region: r, reason: tampered}
            exp_annotations:
              summary: Someone changed or removed tags that ekstagd owns in 1, r. The drift.detected events name them.
      - {alertname: EkstagdTagsTampered, eval_time: 36m}
      - {alertname: EkstagdTagsTampered, eval_time: 72m}
      - {alertname: EkstagdTagsTampered, eval_time: 82m}

  - name: tampering found before the first scrape
    interval: 1m
    input_series:
      - {series: 'ekstagd_drift_detected_total{account="1", region="r", reason="tampered"}', values: _x20 2x30}
    alert_rule_test:
      - {alertname: EkstagdTagsTampered, eval_time: 21m, exp_alerts: *tampered}
      - {alertname: EkstagdTagsTampered, eval_time: 36m}

  - name: conditions that last from 10m to 30m
    interval: 1m
    input_series:
      - {series: 'ekstagd_tags_contested{cluster="prod"}', values: 0x9 1x19 0}
      - {series: 'ekstagd_tags_skipped{cluster="prod", reason="no_room"}', values: _x10 3x19 stale}
      - {series: ekstagd_config_last_reload_successful, values: 1x9 0x19 1}
    alert_rule_test:
      - alertname: EkstagdTagsContested
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod}
            exp_annotations:
              summary: >-
                Another controller keeps changing tags in cluster prod, so repairs have slowed down.
                The tag.contested events name them.
      - {alertname: EkstagdNoRoom, eval_time: 14m}
      - alertname: EkstagdNoRoom
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, reason: no_room}
            exp_annotations:
              summary: Tags in cluster prod do not fit within AWS's limit of 50. The tag.skipped events name them.
      - alertname: EkstagdConfigRejected
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: ekstagd runs on an older configuration than its file holds. The config.rejected event says why.
      - {alertname: EkstagdTagsContested, eval_time: 30m}
      - {alertname: EkstagdNoRoom, eval_time: 30m}
      - {alertname: EkstagdConfigRejected, eval_time: 30m}
