"""What /metrics shows, beside the process's own figures."""

from prometheus_client import Counter, Gauge, Histogram

VERDICTS = Counter("hamsift_verdicts", "Messages judged", ["door", "verdict"])
VERDICT_SECONDS = Histogram(
    "hamsift_verdict_seconds",
    "Time to judge a message, once it has arrived",
    buckets=[0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.1, 1, 10],
)
LESSONS = Counter("hamsift_lessons", "Messages taught or forgotten", ["door", "outcome"])
FAILURES = Counter("hamsift_failures", "Requests refused or failed", ["door"])
DROPPED = Counter("hamsift_dropped_connections", "Connections cut off", ["door", "reason"])
CONNECTIONS = Gauge("hamsift_connections", "Open connections", ["door"])
MODEL_LESSONS = Gauge("hamsift_model_lessons", "Lessons in the site's model", ["label"])
USER_MODELS = Gauge("hamsift_open_user_models", "Users' models in memory")
