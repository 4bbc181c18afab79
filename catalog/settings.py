"""Django settings. docs/deployment.md lists the environment variables."""

from datetime import timedelta

import django_stubs_ext
from csp.constants import NONE, SELF

from catalog import environment, locations
from catalog.domain import limits
from catalog.domain.vocabulary import MODEL_LIBRARIES

django_stubs_ext.monkeypatch()  # lets annotations such as ModelAdmin[Patch] run

HOME = environment.prepared_home()
DEBUG = environment.flag("PATCHATLAS_DEBUG")
SECRET_KEY = environment.secret_key(HOME)
ALLOWED_HOSTS = environment.words("PATCHATLAS_ALLOWED_HOSTS", "localhost 127.0.0.1 [::1]")
READ_ONLY = environment.why_read_only(HOME)  # empty if the catalog can be written
DATABASES = {"default": environment.database(HOME, read_only=bool(READ_ONLY))}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The libraries whose patches a scan records.
PATCHED_LIBRARIES = environment.words("PATCHATLAS_LIBRARIES", " ".join(MODEL_LIBRARIES))

# The hosts that a job may read repositories from, over https.
GIT_HOSTS = environment.words("PATCHATLAS_GIT_HOSTS", "github.com")
JOB_SECONDS = environment.number("PATCHATLAS_JOB_SECONDS", 1800)
JOB_MEGABYTES = environment.number("PATCHATLAS_JOB_MEGABYTES", 2048)
# A job whose worker has been silent for this long goes to another.
JOB_LEASE_SECONDS = environment.number("PATCHATLAS_JOB_LEASE_SECONDS", 30)
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}

# For each of these, 0 switches it off.
CACHE_MEGABYTES = environment.number("PATCHATLAS_CACHE_MEGABYTES", limits.CACHE_MEGABYTES)
QUERY_SECONDS = environment.number("PATCHATLAS_QUERY_SECONDS", limits.QUERY_SECONDS)
RATES = {
    "audits": environment.number("PATCHATLAS_AUDIT_RATE", limits.AUDIT_RATE),
    "exports": environment.number("PATCHATLAS_EXPORT_RATE", limits.EXPORT_RATE),
}
# Holds only the counts for those rates, in files so that a machine's processes share them.
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": HOME / "rates"},
    "memory": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},  # while no file can be written
}

INSTALLED_APPS = [
    "catalog",
    "whitenoise.runserver_nostatic",
    "django.contrib.admin.apps.SimpleAdminConfig",  # loaded with the routes, so that commands start sooner
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.sitemaps",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "drf_spectacular",
    "rest_framework",
]

MIDDLEWARE = [
    "catalog.middleware.head.without_body",
    "django.middleware.security.SecurityMiddleware",
    "catalog.middleware.cors.open_to_programs",
    "catalog.middleware.history.wait_for_history",
    "catalog.middleware.caching.CachingMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "catalog.middleware.rates.limit_rates",
    "catalog.middleware.turns.take_turns",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "catalog.admin.typed.keep_typed_work",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "catalog.middleware.outages.DatabaseMiddleware",
    "catalog.middleware.history.HistoryMiddleware",
]

ROOT_URLCONF = "catalog.urls"
WSGI_APPLICATION = "catalog.wsgi.application"
USE_I18N = False
LANGUAGE_CODE = "en-gb"  # the admin then writes dates as the pages do
TIME_ZONE = "UTC"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [locations.SHIPPED / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "catalog.views.notices.catalog_notice",
            ],
            "builtins": [
                "catalog.templatetags.features",
                "catalog.templatetags.heat_maps",
                "catalog.templatetags.links",
                "catalog.templatetags.lists",
                "catalog.templatetags.patch_rows",
                "catalog.templatetags.sources",
                "catalog.templatetags.widgets",
                "django.contrib.humanize.templatetags.humanize",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [locations.SHIPPED / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
WHITENOISE_MAX_AGE = 24 * 3600
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "catalog.code_stamp.StampedStaticFiles"},
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

BEHIND_HTTPS_PROXY = environment.flag("PATCHATLAS_HTTPS")
if BEHIND_HTTPS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# One name from one address, for a while: a stranger's guesses don't lock a curator out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = limits.WRONG_PASSWORDS
AXES_COOLOFF_TIME = timedelta(minutes=limits.LOCKOUT_MINUTES)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_CLIENT_IP_CALLABLE = "catalog.middleware.client.client_address"
AXES_LOCKOUT_TEMPLATE = "admin/locked_out.html"
AXES_VERBOSE = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Patch Atlas API",
    "DESCRIPTION": "Read-only access to the catalog of monkey-patches. No key is needed.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    # In the order of their declaration, which puts the commonest first.
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
