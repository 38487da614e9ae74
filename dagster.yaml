# The Dagster instance. `groundkit dev` uses the same settings.
telemetry:
  enabled: false

# Each run already parses on every core; a second one keeps a small change from waiting behind a large batch.
concurrency:
  runs:
    max_concurrent_runs: 2

# Marks a run that never started as failed, so that the folder sensor asks for its batch again.
run_monitoring:
  enabled: true

retention:
  sensor:
    purge_after_days:
      skipped: 1
      failure: 30

nux:
  enabled: false
