"""Lists under the keyboard, the Back button and a narrow screen."""

import pytest
from playwright.sync_api import expect

from catalog.domain import limits
from tests.factories import IN_FORCE, KERNELS, PATH, load_json, load_sample

PHONE = {"width": 390, "height": 844}


@pytest.fixture(autouse=True)
def catalog(site):
    load_sample()


def load_many_projects():
    load_json([f"many/project{at:02}:a.py: LlamaMLP.forward = fast" for at in range(30)])


def test_a_facet_under_more_keeps_the_focus_when_it_is_unticked(page):
    load_many_projects()
    page.goto("/patches/?repository=many/project29")
    option = page.locator('[id="repository:many/project29"]')
    for count in (f"{IN_FORCE + 30} patches", "1 patch", f"{IN_FORCE + 30} patches"):
        option.press("Space")
        expect(page.locator("#count")).to_have_text(count)
        expect(option).to_be_focused()
        expect(page.locator(".htmx-settling")).to_have_count(0)


def test_the_next_page_is_a_few_keys_away(page):
    load_json([f"{KERNELS}:{PATH}: LlamaMLP.part{at} = f" for at in range(limits.PAGE_SIZE)])
    page.goto("/patches/")
    page.get_by_role("link", name="Skip to the results").press("Enter")
    stops = []
    for _ in range(6):
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.textContent"))
    assert "Next" in stops


def test_going_back_two_pages_leaves_no_tick_over_unfiltered_rows(page):
    page.goto("/patches/")
    page.locator('[id="family:llama"]').check()
    expect(page.locator("#count")).to_have_text("5 patches")
    page.get_by_role("link", name="= fused_forward").click()
    expect(page.locator(".statement")).to_be_visible()
    page.evaluate("setTimeout(() => history.go(-2))")
    expect(page.locator("#count")).to_have_text(f"{IN_FORCE} patches")
    page.wait_for_load_state()
    ticked = page.locator("#facets :checked").evaluate_all("boxes => boxes.map(box => box.id)")
    assert ticked == ["role:patch", "state:current"]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_drop_down_keeps_several_values_until_it_is_changed(browser, site, scripts):
    with browser.new_context(base_url=site, java_script_enabled=scripts) as context:
        page = context.new_page()
        page.goto("/targets/?component=mlp&component=norm")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#count")).to_have_text("5 targets")
        page.wait_for_load_state()
        page.locator("#select-component").select_option("mlp")
        if not scripts:
            page.get_by_role("button", name="Search").click()
        expect(page.locator("#count")).to_have_text("2 targets")


@pytest.mark.parametrize("kind", ["JSON", "CSV"])
def test_an_export_downloads_and_leaves_the_page(page, kind):
    page.goto("/patches/?q=mlp")
    with page.expect_download() as download:
        page.get_by_role("link", name=kind, exact=True).click()
    assert download.value.suggested_filename == f"patches.{kind.lower()}"
    expect(page.locator("#count")).to_have_text("2 patches")


def test_open_filters_leave_the_count_on_a_phones_first_screen(page):
    load_many_projects()
    page.set_viewport_size(PHONE)
    page.goto("/patches/")
    page.get_by_text("Filters", exact=True).click()
    expect(page.locator('[id="family:llama"]')).to_be_visible()
    expect(page.locator("#count")).to_be_in_viewport(ratio=1)


def test_a_phone_shows_an_architectures_totals_whole(page):
    names = ["Attention.forward", "MLP", "RMSNorm", "RotaryEmbedding", "DecoderLayer", "Model", "Config"]
    project = "long/a-project-with-a-very-long-name-indeed"
    load_json([f"{project}:a.py: modeling_llama.Llama{name} = f{at}" for name in names for at in range(11)])
    page.set_viewport_size(PHONE)
    page.goto("/architectures/LlamaForCausalLM/")
    total = page.locator("td.total a").first
    page.locator("#components").scroll_into_view_if_needed()
    expect(total).to_have_text("77")
    expect(total).to_be_in_viewport(ratio=0.99)
    assert page.locator("#components .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
