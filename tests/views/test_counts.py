"""A count opens a list of that length."""

import html
import re
from urllib.parse import urljoin, urlsplit

import pytest
from django.urls import resolve
from django.utils.html import strip_tags

from catalog.domain import limits
from tests.factories import (
    KERNELS,
    LLAMA,
    PATH,
    TUNER,
    commit,
    curate,
    load_json,
    patch,
    save,
    scanned,
    unresolved,
    wheel,
)
from tests.featured import FAST_MLP, load_featured

PAGES = [
    "/",
    "/data/",
    "/patches/?q=llama",
    "/patches/?q=kernels+llama",
    "/architectures/?patched=true",
    "/architectures/LlamaForCausalLM/",
    "/architectures/LlamaForCausalLM/?purpose=speed",
    "/families/llama/",
    "/features/",
    f"/features/{FAST_MLP}/",
    "/patches/?q=gate",
    "/repositories/",
    f"/repositories/{KERNELS}/",
    f"/repositories/{TUNER}/",
    f"/repositories/{KERNELS}/files/{PATH}",
    "/targets/",
    "/targets/?group=families",
    "/targets/*MLP/",
    f"/targets/{LLAMA}.LlamaForCausalLM.forward/",
    f"/targets/{LLAMA}/",
    "/matrix/",
    f"/compare/?repository={KERNELS}&repository={TUNER}",
    "/releases/transformers/changes/?from=4.47.1&to=4.48.0",
    "/audit/?pin=transformers%3D%3D4.50.0&architecture=LlamaForCausalLM",
    "/patches/{patch}/",
]
# A number that stands alone: no version, no line, and no part of a name.
NUMBER = re.compile(r"(?:^|[ (×])(\d[\d,]*)(?:$|[ )])")


@pytest.fixture
def catalog(sample):
    """Every way in which a count and a list can differ: other roles, removed rows, links and long lists."""
    load_featured()
    forward = "LlamaForCausalLM.forward"
    load_json([f"{TUNER}:tuner/undo.py: LlamaForCausalLM.forward = old_forward"] * (limits.PAGE_SIZE + 1))
    load_json([f"{TUNER}:tuner/undo.py: BloomModel._patched = True"])
    save(wheel("1.0", scanned("LlamaModel", path="kernels/gone.py"), day=1))
    save(commit(2, scanned(), scanned(forward, "again", 20), unresolved("llama", "mistral", line=30)))
    names = ("a.attn.forward", "b.attn.forward", "a.mlp.forward")
    save(commit(1, *(unresolved("llama", written=name) for name in names)), "more/unresolved")
    curate(patch("T5LayerNorm").id, architectures=["LlamaForCausalLM"])


def plain(markup):
    return " ".join(html.unescape(strip_tags(markup)).split())


def counted_links(client, path):
    """Yield the address, the count and the text of each link that shows a count."""
    content = client.get(path).text.partition("<main")[2].partition("</main>")[0]
    content = re.sub(r"<nav.*?</nav>|<code>.*?</code>", "", content, flags=re.DOTALL)
    for address, inside in re.findall(r'<a [^>]*?href="([/?#][^"]*)"[^>]*>(.*?)</a>', content, re.DOTALL):
        if (number := NUMBER.search(label := plain(inside))) and not label.endswith(" more"):
            yield urljoin(path, html.unescape(address)), int(number[1].replace(",", "")), label


def length_of(client, address, label):
    """Return the length of the list at an address, as that page states it."""
    parts, response = urlsplit(address), client.get(address)
    assert response.status_code == 200, address
    route = resolve(parts.path).url_name
    if route == "patch":
        return 1
    if route in ("releases", "matrix"):
        return response.text.count('<th scope="row">')
    stated = re.search(rf'id="{parts.fragment or "count"}"[^>]*>(.*?)</(?:p|h2)>', response.text, re.DOTALL)
    assert stated, (address, label)
    return int(NUMBER.search(plain(stated[1]))[1].replace(",", ""))


def test_every_count_opens_a_list_of_that_length(client, catalog):
    wrong = []
    for page in PAGES:
        path = page.format(patch=patch("tuned_forward").id)
        links = set(counted_links(client, path))
        assert links, path
        for address, count, label in sorted(links):
            if (length := length_of(client, address, label)) != count:
                wrong.append((path, label, address, length))
    assert wrong == []
