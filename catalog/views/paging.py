"""The page of a list that a request asks for."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from catalog.domain import limits


def page_number(request: HttpRequest) -> str:
    """Return the `page` parameter, cut short so that no huge number is parsed."""
    return request.GET.get("page", "1")[:9]


def requested_page(request: HttpRequest, rows: Any, size: int = limits.PAGE_SIZE) -> Page[Any]:
    """Return the page asked for. What is no number gives the first, and a number out of range the last."""
    return Paginator(rows, size).get_page(page_number(request))
