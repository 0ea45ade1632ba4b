"""What /metrics shows, beside the process's own figures."""

from prometheus_client import Counter, Gauge, Histogram

PROTOCOL = "door"  # the name that dashboards and alerts know the label by

VERDICTS = Counter("hamsift_verdicts", "Messages judged", [PROTOCOL, "verdict"])
VERDICT_SECONDS = Histogram(
    "hamsift_verdict_seconds",
    "Time to judge a message, once it has arrived",
    buckets=[0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.1, 1, 10],
)
LESSONS = Counter("hamsift_lessons", "Messages taught or forgotten", [PROTOCOL, "outcome"])
FAILURES = Counter("hamsift_failures", "Requests refused or failed", [PROTOCOL])
DROPPED = Counter("hamsift_dropped_connections", "Connections cut off", [PROTOCOL, "reason"])
CONNECTIONS = Gauge("hamsift_connections", "Open connections", [PROTOCOL])
MODEL_LESSONS = Gauge("hamsift_model_lessons", "Lessons in the site's model", ["label"])
HISTORY_WAITING = Gauge("hamsift_history_waiting", "Verdicts and corrections not yet written")
HISTORY_LOST = Counter("hamsift_history_lost", "Verdicts and corrections left out of the history")
USER_MODELS = Gauge("hamsift_open_user_models", "Users' models in memory")
