from playwright.sync_api import expect

from tests.curating import PASSWORD, make_curator


def log_in(page):
    user = make_curator("curator")
    user.set_password(PASSWORD)
    user.save()
    page.goto("/admin/")
    page.get_by_label("Username").fill("curator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("heading", name="What needs attention")).to_be_visible()


def exported(page, written):
    patches = page.request.get("/export.json").json()["patches"]
    return next((patch for patch in patches if patch["written"].endswith(written)), None)
