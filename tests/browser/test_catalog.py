import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.factories import (
    IN_FORCE,
    KERNELS,
    LLAMA,
    PATH,
    TUNER,
    commit,
    curate,
    load_json,
    load_sample,
    patch,
    save,
    scanned,
    wheel,
)
from tests.featured import FAST_MLP, load_featured

PAGES = [
    "/",
    "/patches/?q=llama",
    "/patches/?q=lama+atention",
    "/patches/?role=wrong",
    "/architectures/?patched=true",
    "/architectures/LlamaForCausalLM/",
    "/architectures/OrionForCausalLM/",
    "/families/llama/",
    "/patches/?q=meta-llama/Llama-3.1-8B",
    "/patches/?q=LlamaForCausalLM&match=text",
    "/matrix/?q=someone/Mistral-7B-zebrafish-v2",
    "/files/",
    "/repositories/",
    f"/repositories/{KERNELS}/",
    f"/repositories/{KERNELS}/files/{PATH}",
    "/targets/",
    "/targets/?group=families",
    "/targets/*MLP/",
    "/data/",
    "/features/",
    f"/features/{FAST_MLP}/",
    f"/targets/{LLAMA}.LlamaForCausalLM.forward/",
    "/matrix/",
    f"/compare/?repository={KERNELS}&repository={TUNER}",
    "/releases/transformers/changes/?from=4.47.1&to=4.48.0",
    "/changes/",
    "/audit/",
    "/api/docs/",
    "/no-such-page/",
]


@pytest.fixture(autouse=True)
def catalog(site):
    load_sample()


def test_a_newcomer_goes_from_search_to_architecture_project_and_patch(page):
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type("LlamaForCausalLM")
    page.keyboard.press("Enter")
    offer = page.locator(".suggestions li").first
    expect(offer).to_contain_text("Kernels")
    expect(offer).to_contain_text("tuner")

    offer.get_by_role("link", name="LlamaForCausalLM").click()
    expect(page.locator(".lead")).to_contain_text("2 projects patch it, in 5 places")

    page.locator(".patcher header").get_by_role("link", name="Kernels", exact=True).click()
    expect(page.locator("h1")).to_have_text(KERNELS)

    page.get_by_role("link", name="= fused_forward").click()
    expect(page.locator(".statement")).to_have_text("modeling_llama.LlamaForCausalLM.forward = fused_forward")
    expect(page.get_by_role("link", name=PATH).and_(page.locator(".external"))).to_have_attribute(
        "href", f"https://github.com/{KERNELS}/blob/HEAD/{PATH}"
    )


def test_results_follow_typing_and_facets_and_live_in_the_address(page):
    page.goto("/patches/")
    page.locator("#q").press_sequentially("rmsnorm")
    expect(page.locator("#count")).to_have_text("2 patches")
    expect(page.locator("#q")).to_be_focused()

    page.locator('[id="family:llama"]').check()
    expect(page.locator("#count")).to_have_text("1 patch")
    expect(page.locator('[id="family:llama"]')).to_be_focused()
    expect(page).to_have_url(re.compile("family=llama"))

    page.reload()
    expect(page.locator("#count")).to_have_text("1 patch")
    page.get_by_role("link", name="Remove the filter family: llama").click()
    expect(page.locator("#count")).to_have_text("2 patches")


def test_a_default_filter_stays_off_once_it_is_unticked(page):
    page.goto("/patches/")
    page.locator('[id="role:patch"]').uncheck()
    expect(page.locator("#count")).to_have_text("12 patches")
    page.reload()
    expect(page.locator("#count")).to_have_text("12 patches")
    page.go_back()
    expect(page.locator("#count")).to_have_text(f"{IN_FORCE} patches")


def test_filters_work_without_scripts(browser, site):
    with browser.new_context(base_url=site, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto("/patches/")
        page.locator(f'[id="repository:{TUNER}"]').check()
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#count")).to_have_text("4 patches")


def test_a_drop_down_narrows_the_architectures(page):
    page.goto("/architectures/")
    page.get_by_label("Listed by").select_option("vllm")
    expect(page.locator("#count")).to_have_text("3 architectures")


def test_markup_stays_text(page):
    markup = "<img src=x onerror=alert(1)>"
    load_json([f"{KERNELS}:src/{markup}.py: LlamaModel.forward = '{markup}'"])
    planted = patch("onerror")
    curate(planted.id, note=markup, reason=markup)
    for path in (planted.get_absolute_url(), planted.file.get_absolute_url(), f"/patches/?q={markup}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_every_page_fits_its_screen_and_passes_axe(page, width, scheme):
    load_featured()
    save(wheel("1.0", scanned(path="kernels/patch.py"), day=1))
    save(commit(2, scanned()))
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    faults = []
    for path in [*PAGES, patch("LlamaMLP = FastMLP").get_absolute_url()]:
        page.goto(path)
        violations = Axe().run(page).response["violations"]
        faults += [
            (path, each["id"], node["html"])
            for each in violations
            for node in each["nodes"][:3]
            if each["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((path, "scrolls sideways"))
    assert faults == []


@pytest.mark.parametrize("width", [1280, 390])
def test_a_long_declared_range_neither_breaks_a_release_s_number_nor_widens_the_page(page, width):
    excluded = "".join(f",!=4.{minor}.0" for minor in range(40, 60))
    save(wheel("2026.10.9", scanned(), day=1, requires={"transformers": f">=4.39{excluded}"}))
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(f"/repositories/{KERNELS}/")
    release = page.get_by_label("Scanned releases").get_by_role("link", name="2026.10.9")
    assert release.evaluate("link => link.getClientRects().length") == 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    release.click()
    expect(page.get_by_text("except 4.40.0, 4.41.0")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
