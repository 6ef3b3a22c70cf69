# Example alerts. Name this file under rule_files in prometheus.yml, and set skelcast_metrics_file.
groups:
  - name: skelcast
    rules:
      - alert: SkelcastSilent
        expr: time() - skelcast_last_pass_time_seconds > 120
        for: 5m
        annotations:
          summary: skelcastd or slurmctld is down. Jobs run as on stock Slurm meanwhile.
      - alert: SkelcastUnhealthy
        expr: skelcast_healthy == 0
        for: 15m
        annotations:
          summary: Some part is not doing its job. `skelcast status` says why.
      - alert: SkelcastSettingNotUnderstood
        expr: skelcast_setting_problems > 0
        annotations:
          summary: Skelcast may be off. `skelcast doctor` names the setting.
      - alert: SkelcastCacheDamaged
        expr: skelcast_cache_set_aside == 1
        annotations:
          summary: The last start found a damaged cache, and began afresh.
      - alert: SkelcastProbesFail
        expr: increase(skelcast_probes_failed_total[6h]) > increase(skelcast_probes_finished_total[6h]) + 3
        annotations:
          summary: Most probes give no result. Run `skelcast doctor`.
      - alert: SkelcastBoundsTooTight
        expr: >
          increase(skelcast_within_bound_total[1d]) < 0.75 * increase(skelcast_scored_jobs_total[1d])
          and increase(skelcast_scored_jobs_total[1d]) > 200
        annotations:
          summary: Far fewer than nine jobs in ten end within their bound. See `skelcast accuracy`.
      - alert: SkelcastPredictsFewJobs
        expr: >
          increase(skelcast_covered_jobs_total{service="predicted"}[1d])
          < ignoring (service) 0.5 * increase(skelcast_ended_jobs_total[1d])
        for: 1d
        annotations:
          summary: Under half of the jobs are predicted. `skelcast report` gives the reasons.
      - alert: SkelcastPromotionsDelayJobs
        expr: increase(skelcast_overrun_delay_seconds_total[1d]) > 3600
        annotations:
          summary: Promoted jobs have kept others waiting for an hour today. `skelcast report` lists them.
