import re

import pytest
from playwright.sync_api import expect

from tests.factories import load_sample
from tests.featured import FAST_MLP, load_featured


@pytest.fixture(autouse=True)
def catalog(site):
    load_sample()
    load_featured()


def test_other_hardware_is_folded_but_for_its_project_and_line_until_it_is_chosen(page):
    page.goto("/architectures/LlamaForCausalLM/")
    feature = page.get_by_role("link", name="Ascend MLP")
    expect(page.get_by_role("link", name="ascend/mlp.py:21")).to_be_visible()
    expect(feature).to_be_hidden()

    page.locator("#select-hardware").focus()
    page.locator("#select-hardware").select_option(label="only Ascend")
    expect(feature).to_be_visible()
    expect(page).to_have_url(re.compile(r"/\?hardware=npu$"))
    expect(page.locator("#select-hardware")).to_be_focused()


def test_a_features_line_is_copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/features/{FAST_MLP}/")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "apply_to_gemma(use_swiglu=False)"
