from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from catalog.domain import limits


def page_number(request: HttpRequest) -> str:
    return request.GET.get("page", "1")[:9]


def requested_page(request: HttpRequest, rows: Any, size: int = limits.PAGE_SIZE) -> Page[Any]:
    """What is no number gives the first page, and a number out of range the last."""
    return Paginator(rows, size).get_page(page_number(request))
