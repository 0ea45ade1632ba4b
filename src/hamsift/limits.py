"""Every limit on input, in one place. docs/limits.md says what happens at each."""

# One message. Postfix accepts 10,240,000 bytes and 100 levels by default.
MESSAGE_BYTES = 50 * 1024 * 1024
MIME_DEPTH = 100
MIME_PARTS = 10_000
HEADERS = 100_000
HTML_DEPTH = 512
STYLE_RULES = 10_000
LESSON_TOKENS = 20_000

# One message's attachments. Past these they are left unread.
ATTACHMENT_DEPTH = 4
ATTACHMENT_STEPS = 500_000  # function calls in the libraries that open them
PDF_BYTES = 2 * 1024 * 1024
PDF_PAGES = 2
PDF_STREAM_BYTES = 512 * 1024

# One record with fields.
RECORD_VALUES = 1000
JSON_DEPTH = 100  # in a file; far short of what overflows `pickle`'s stack
FIELD_NAME_CHARACTERS = 100

# One compressed file or archive. Mail packs about 5 to 1, and a zip bomb 1,000 to 1 or more.
UNPACKED_BYTES = 128 * 1024 * 1024
UNPACKED_RATIO = 300
ARCHIVE_DEPTH = 6  # a .tgz is two levels
FOLDER_DEPTH = 100  # far short of Python's limit on recursion
HELD_ZIP_BYTES = 200 * 1024 * 1024

# One spreadsheet or JSON document, which is read whole.
SPREADSHEET_BYTES = 200 * 1024 * 1024
SPREADSHEET_CELLS = 10_000_000

# The server.
CONNECTIONS = 512
IDLE_SECONDS = 60
MILTER_IDLE_SECONDS = 3600
SLOWEST_BYTES_PER_SECOND = 1024
STOP_SECONDS = 10
SERVER_LOCK_WAIT_SECONDS = 20  # a client is waiting
REQUEST_HEAD_BYTES = 16 * 1024
BUFFERED_BYTES = 512 * 1024 * 1024
BATCH_MESSAGES = 1000
JSON_VALUES = 200_000  # in one HTTP body
OPEN_USER_MODELS = 64
USER_FILE_NAME_BYTES = 240
RECIPIENTS = 1000  # of one mail, as in Postfix
FORGED_HEADERS = 1000  # of each name; Postfix searches the whole mail for each that it deletes

# The server's history.
HISTORY_DAYS = 30
HISTORY_BYTES = 1024 * 1024 * 1024
HISTORY_QUEUE_BYTES = 256 * 1024 * 1024
HISTORY_TEXT_CHARACTERS = 200

# Automatic lessons: those that a model keeps, and those that each source may give in a week.
AUTOMATIC_LESSONS = 50_000
AUTOMATIC_PER_SENDER = 20
AUTOMATIC_PER_DOMAIN = 100
AUTOMATIC_PER_USER = 50
AUTOMATIC_CONTRADICTIONS = 3

# Sender rules.
ADDRESS_CHARACTERS = 320
SENT_RECIPIENTS = 100
REMEMBERED_FROM_SENT = 10_000  # for each user, of correspondents and of mails

# The store.
TEACHER_CHARACTERS = 256
LOCK_WAIT_SECONDS = 120
FILTER_LOCK_WAIT_SECONDS = 2  # Sieve gives a program 10 seconds in all
