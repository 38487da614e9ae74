# The Dagster instance. `groundkit dev` uses the same settings.
telemetry:
  enabled: false

concurrency:
  # Each run already parses on every core; a second one keeps a small change from waiting behind a large batch.
  runs:
    max_concurrent_runs: 2
  # Steps that may call a paid API at once, each with `embed_concurrency` or `vision_concurrency` requests in flight.
  pools:
    granularity: op
    default_limit: 2

run_queue:
  dequeue_interval_seconds: 1

# Marks a run that never started as failed, so that the folder sensor asks for its batch again.
run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 10

# The steps print nothing, and capturing that takes two more processes for each.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# The UI keeps every event. The terminal shows only what went wrong.
python_logs:
  python_log_level: WARNING

retention:
  sensor:
    purge_after_days:
      skipped: 1
      failure: 30

nux:
  enabled: false
