import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.curator import exported, log_in
from tests.curating import PATCHES, load_rows, patch_of
from tests.factories import LLAMA


@pytest.fixture(autouse=True)
def at_the_desk(page):
    load_rows(
        "modeling_llama.LlamaMLP = FastMLP", "modeling_llama.LlamaRMSNorm = FastNorm", "setattr(m, n, v)"
    )
    log_in(page)


def choose(page, field, text):
    page.locator(f".field-{field} .select2-selection").click()
    page.locator(".select2-container--open .select2-search__field").last.fill(text)
    page.locator(".select2-results").get_by_text(text, exact=True).click()


def test_a_correction_reaches_the_page_and_the_export_and_is_undone(page):
    page.get_by_role("navigation", name="Desk").get_by_role("link", name="Patches").click()
    page.locator("#searchbar").fill("llamamlp")
    page.keyboard.press("Enter")
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    page.locator("#result_list tbody th a").click()
    page.locator("#id_component").select_option("experts")
    choose(page, "family", "mistral")
    choose(page, "architectures", "BertModel")
    page.locator("#id_note").fill("Only <b>without</b> bias")
    page.get_by_role("button", name="Save and continue editing").click()
    expect(page.locator(".field-component .derived")).to_contain_text("Derived: mlp")

    corrected = {"component": "experts", "family": "mistral", "architectures": ["BertModel"]}
    assert exported(page, "LlamaMLP").items() >= corrected.items()
    page.get_by_role("link", name="View on site").click()
    expect(page.get_by_text("Only <b>without</b> bias")).to_be_visible()

    page.goto("/admin/")
    page.get_by_role("link", name="Changed the").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".messagelist")).to_contain_text("Undid")
    assert exported(page, "LlamaMLP")["family"] == "llama"


def test_a_queue_is_worked_off_with_a_bulk_action(page):
    page.get_by_role("link", name="1 Unresolved targets").click()
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option(label="Set the target…")
    page.get_by_role("button", name="Go").click()
    page.get_by_label("Target").fill("llamarms")
    expect(page.locator("datalist option")).to_have_attribute("value", f"{LLAMA}.LlamaRMSNorm")
    page.get_by_label("Target").fill(f"{LLAMA}.LlamaRMSNorm")
    page.get_by_role("button", name="Apply").click()

    expect(page.locator(".paginator")).to_contain_text("0 patches")
    assert exported(page, "setattr(m, n)")["component"] == "norm"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_the_main_pages_fit_and_have_no_serious_barrier(page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    for url in (
        "/admin/",
        PATCHES,
        f"{PATCHES}{patch_of('LlamaMLP').id}/change/",
        f"{PATCHES}add/",
        "/admin/load/",
        "/changes/",
    ):
        page.goto(url)
        # Preloading would have axe itself break the content security policy.
        violations = Axe().run(page, options={"preload": False}).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url
