# Prometheus alert rules for ekstagd; docs/monitoring.md explains them.
groups:
  - name: ekstagd
    rules:
      - alert: EkstagdAbsent
        expr: absent(ekstagd_build_info)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No ekstagd is being scraped.

      # The timestamp is 0 until the first success, so this also covers an account that has never worked.
      - alert: EkstagdSyncStale
        expr: time() - ekstagd_last_success_timestamp_seconds > 5 * 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            Tags in {{ or $labels.account "an unknown account" }}, {{ or $labels.region "an unknown region" }}
            are not being kept true. The sync.failed events say why.

      - alert: EkstagdRemovalsHeld
        expr: ekstagd_removals_held > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            max_removals holds {{ $value }} removals in {{ $labels.account }}, {{ $labels.region }}.
            "ekstagd plan" lists them.

      - alert: EkstagdManyRemovals
        expr: ekstagd_removals_many_timestamp_seconds > 0 and time() - ekstagd_removals_many_timestamp_seconds < 3600
        labels: {severity: warning}
        annotations:
          summary: >-
            A new configuration removed or overwrote many tags in {{ $labels.account }}, {{ $labels.region }}.
            If that was not meant, "ekstagd undo" takes it back.

      # The second half finds tampering that was counted before the first scrape, which increase() cannot see.
      - alert: EkstagdTagsTampered
        expr: |
          increase(ekstagd_drift_detected_total{reason="tampered"}[15m]) > 0
          or
          ekstagd_drift_detected_total{reason="tampered"} > 0
            unless last_over_time(ekstagd_drift_detected_total[1d] offset 15m)
        labels: {severity: info}
        annotations:
          summary: >-
            Someone changed or removed tags that ekstagd owns in {{ $labels.account }}, {{ $labels.region }}.
            The drift.detected events name them.

      - alert: EkstagdTagsContested
        expr: ekstagd_tags_contested > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            Another controller keeps changing tags in cluster {{ $labels.cluster }}, so repairs have slowed down.
            The tag.contested events name them.

      - alert: EkstagdNoRoom
        expr: ekstagd_tags_skipped{reason="no_room"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Tags in cluster {{ $labels.cluster }} do not fit within AWS's limit of 50.
            The tag.skipped events name them.

      - alert: EkstagdConfigRejected
        expr: ekstagd_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: ekstagd runs on an older configuration than its file holds. The config.rejected event says why.
