import pytest
from playwright.sync_api import expect

from catalog.models import Edit
from tests.browser.curator import log_in
from tests.curating import PASSWORD, PATCHES, PROJECT, Desk, load_rows, make_curator, patch_of


@pytest.fixture(autouse=True)
def on_a_form(page):
    load_rows("modeling_llama.LlamaMLP = FastMLP")
    log_in(page)
    page.goto(f"{PATCHES}{patch_of('LlamaMLP').id}/change/")
    page.locator("#id_note").fill("Old")


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()


@pytest.mark.parametrize(
    "leave", [save, lambda page: page.get_by_role("link", name="Back to the list").click()]
)
def test_back_does_not_defeat_the_clash_check(page, leave):
    leave(page)
    expect(page.locator("#result_list")).to_be_visible()
    Desk(make_curator("second")).correct(patch_of("LlamaMLP"), note="New")
    page.go_back()
    expect(page.locator("#id_note")).to_have_value("Old")
    page.locator("#id_verified").check()
    save(page)

    expect(page.locator(".error-summary")).to_contain_text("second changed this to “New”")
    expect(page.locator(".error-summary")).to_be_in_viewport()
    assert patch_of("LlamaMLP").note == "New"
    save(page)
    expect(page.locator(".messagelist")).to_contain_text("Changed the verified mark and note")


def test_an_expired_login_keeps_the_form(page):
    page.context.clear_cookies()
    save(page)
    page.get_by_label("Username").fill("curator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()

    expect(page.locator("#id_note")).to_have_value("Old")
    save(page)
    expect(page.locator(".messagelist")).to_contain_text("Changed the note")


def test_a_double_click_on_apply_loads_once_and_says_so(page):
    rows = f"repository,path,statement,role\n{PROJECT},fastllm/patch.py,modeling_llama.LlamaMLP = FastMLP,own"
    page.goto("/admin/load/")
    page.get_by_label("File").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    )
    page.get_by_role("button", name="See what would change").click()
    page.get_by_role("button", name="Apply with the corrections").dblclick()

    expect(page.locator(".messagelist")).to_contain_text("Loaded a.csv")
    assert (Edit.objects.count(), patch_of("LlamaMLP").role) == (1, "own")
