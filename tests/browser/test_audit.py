import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.audit.stocked import FLASH_CLASS, TRACEBACK, stock
from tests.factories import feature, load_text


@pytest.fixture(autouse=True)
def catalog(site, index):
    stock(index)


def paste(page, text):
    page.goto("/audit/")
    page.get_by_label("Your packages, your config or your error").fill(text)
    page.get_by_role("button", name="Audit").click()


def test_from_a_paste_to_a_finding_to_its_target(page):
    paste(page, "zorb-kernels==1.0\ntransformers==4.50.0")
    expect(page.locator(".verdict")).to_contain_text("2 errors with transformers 4.50.0")
    finding = page.locator(".findings li").first
    expect(finding).to_contain_text("zorb/patch.py:3")

    finding.get_by_role("link", name="LlamaFlashAttention2").click()
    expect(page.locator("h1")).to_contain_text(FLASH_CLASS)
    expect(page.locator(".stages").first).to_contain_text("Removed")

    page.go_back()
    page.get_by_role("link", name="Audit that").last.click()
    expect(page.locator(".verdict")).to_contain_text("No known")


def test_from_a_repositorys_grid_to_an_audit(page):
    page.goto("/repositories/acme/quill/")
    page.locator("#grid td.error a").last.click()
    expect(page.locator(".verdict")).to_contain_text("1 error with transformers 4.50.3")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_the_pages_are_accessible_and_fit_the_screen(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    paste(page, TRACEBACK + "quill==0.3")
    page.wait_for_selector(".verdict")
    for address in (page.url, "/audit/", "/repositories/acme/quill/grid/"):
        page.goto(address)
        violations = Axe().run(page).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_features_strip_loads_on_its_models_page_and_opens_an_audit(page):
    flash = feature(id="flash", repository="acme/quill", rules=[{"path": "*"}])
    load_text(json.dumps({"features": [flash]}))
    page.goto("/families/llama/")
    expect(page.locator("#strip-flash")).to_contain_text("quill 0.3: ")
    assert page.url.endswith("/families/llama/")
    page.locator("#strip-flash a.error").click()
    expect(page.locator(".verdict")).to_contain_text("1 error with transformers 4.57.6")
