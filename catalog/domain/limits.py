"""The limits on what people send, each declared once. docs/limits.md explains them."""

NAME_LENGTH = 500
TEXT_LENGTH = 10_000
LINE_NUMBER = 10_000_000
LOADED_FILE_BYTES = 1024**3
QUERY_LENGTH = 300
QUERY_WORDS = 12
FILTER_VALUES = 100
PAGE_SIZE = 50
MAX_PAGE_SIZE = 1000
COMPARED_REPOSITORIES = 8
PASTE_BYTES = 2_000_000
AUDITED_VERSIONS = 3  # of one package, as a lock file may hold several
AUDITED_NAMES = 6  # from the errors in one paste
