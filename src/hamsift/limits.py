"""Every limit on input, in one place. docs/limits.md says what happens at each."""

# One message. Postfix accepts 10,240,000 bytes and 100 levels by default.
MESSAGE_BYTES = 50 * 1024 * 1024
MIME_DEPTH = 100
MIME_PARTS = 10_000
HEADERS = 100_000
HTML_DEPTH = 512
LESSON_TOKENS = 20_000

# The server.
CONNECTIONS = 512
IDLE_SECONDS = 60
MILTER_IDLE_SECONDS = 3600
REQUEST_HEAD_BYTES = 16 * 1024
BUFFERED_BYTES = 512 * 1024 * 1024
BATCH_MESSAGES = 1000
OPEN_USER_MODELS = 64

# The store.
LOCK_WAIT_SECONDS = 120
