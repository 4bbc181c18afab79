"""The Python API that Patch Atlas offers. docs/python-api.md explains it."""

import os

import django

# The catalog's models cannot be imported before Django is set up.
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "catalog.settings")
django.setup()

from catalog.domain.errors import InputError  # noqa: E402
from catalog.public.functions import audit, look_up, records, scan  # noqa: E402
from catalog.public.results import AuditResult, ScanResult, SymbolResult  # noqa: E402

__all__ = ["AuditResult", "InputError", "ScanResult", "SymbolResult", "audit", "look_up", "records", "scan"]
