import re
from urllib.parse import urlsplit

import pytest

from tests.factories import KERNELS, LLAMA, curate, patch

pytestmark = pytest.mark.usefixtures("sample")


def locations(client, address):
    return re.findall("<loc>(.*?)</loc>", client.get(address).content.decode())


def listed(client):
    start = re.search("Sitemap: (.*)", client.get("/robots.txt").content.decode())[1]
    return [
        urlsplit(each).path for section in locations(client, start) for each in locations(client, section)
    ]


def test_a_crawler_reaches_every_kind_of_name_but_no_hidden_one(client):
    curate(patch("LlamaRMSNorm").id, hidden=True)
    paths = listed(client)
    assert f"/targets/{LLAMA}.LlamaRMSNorm/" not in paths
    for path, name in {
        f"/targets/{LLAMA}.LlamaMLP/": "LlamaMLP",
        "/architectures/LlamaForCausalLM/": "LlamaForCausalLM",
        "/families/t5/": "t5",
        f"/repositories/{KERNELS}/": KERNELS,
    }.items():
        assert path in paths
        page = client.get(path).content.decode()
        assert name in re.search("<title>(.*?)</title>", page)[1]
        assert name in re.search('name="description" content="(.*?)"', page)[1]


@pytest.mark.parametrize(
    "path", ["/sitemap-nothing.xml", "/sitemap-targets.xml?p=9", "/sitemap-pages.xml?p=x"]
)
def test_a_sitemap_that_does_not_exist_is_not_found(client, path):
    assert client.get(path).status_code == 404
