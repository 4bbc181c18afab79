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
PASTE_REQUEST_BYTES = 2_500_000  # a paste as a form or JSON encodes it
AUDITED_FILE_BYTES = 64_000_000  # what the command reads; the site takes PASTE_BYTES
AUDITED_VERSIONS = 3  # of one package, as a lock file may hold several
AUDITED_NAMES = 6  # from the errors in one paste
UPLOAD_BYTES = 64 * 1024**2  # a file that is loaded through the admin
UNHELD_REMOVALS = 5  # a scan may remove this many patches without being held,
UNHELD_ONE_IN = 5  # or one in this many of the project's patches
QUERY_SECONDS = 10
RATE_MINUTES = 10  # in which one address may ask for
AUDIT_RATE = 1000  # so many audits,
EXPORT_RATE = 600  # and so many exports
CACHE_MEGABYTES = 32  # of remembered responses, in each site process
SITEMAP_ADDRESSES = 2000
REQUEST_LINE_BYTES = 8190
