"""What Prometheus is told. No label holds anything that a user wrote."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("plotreel_calls", "Calls answered", ["service", "method", "code"])
CALL_SECONDS = Histogram(
    "plotreel_call_seconds",
    "The time that calls took",
    ["service", "method"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000),
)
IN_FLIGHT = Gauge("plotreel_calls_in_flight", "Calls at work or waiting for a model", ["pool"])
BATCH_ROWS = Histogram("plotreel_batch_rows", "Rows in a model's batch", ["model"], buckets=(1, 2, 4, 8, 16, 32))
JOBS = Counter("plotreel_jobs", "Jobs ended", ["kind", "state"])
RUNNING_JOBS = Gauge("plotreel_jobs_running", "Jobs that this replica is running")
