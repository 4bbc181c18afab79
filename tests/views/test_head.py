"""Through the middleware itself, since Django's test client drops the body of a HEAD request."""

import pytest
from django.core.handlers.base import BaseHandler

pytestmark = pytest.mark.usefixtures("sample")


@pytest.fixture
def respond():
    handler = BaseHandler()
    handler.load_middleware()
    return handler.get_response


@pytest.mark.parametrize("path", ["/", "/healthz", "/api/v1/patches/", "/changes/feed.atom", "/nothing/"])
def test_a_head_request_has_the_length_of_the_page_and_no_body(respond, rf, path):
    first, page, again = (respond(method(path)) for method in (rf.head, rf.get, rf.head))
    assert page.content
    for head in (first, again):
        assert (head.status_code, head.content) == (page.status_code, b"")
        assert int(head["Content-Length"]) == len(page.content)
    assert respond(rf.get(path)).content == page.content


def test_an_export_is_not_even_computed(respond, rf, django_assert_num_queries):
    response = respond(rf.head("/export.csv"))
    with django_assert_num_queries(0):
        assert (response.status_code, list(response.streaming_content)) == (200, [])
