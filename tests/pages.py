"""Reads a page as a visitor does."""

import html
import re

from django.utils.html import strip_tags


def text(client, path, status=200):
    response = client.get(path, follow=True)
    assert response.status_code == status
    return " ".join(html.unescape(strip_tags(re.sub("<(dd|td)", r" <\1", response.content.decode()))).split())


def link(client, path, label):
    """The address of the first link in the page's content that has this text."""
    content = client.get(path, follow=True).text.partition("<main")[2]
    links = re.findall(r'<a [^>]*?href="([^"]+)"[^>]*>(.*?)</a>', content, re.DOTALL)
    return next(html.unescape(address) for address, inside in links if strip_tags(inside).strip() == label)
