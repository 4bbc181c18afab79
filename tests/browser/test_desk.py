from playwright.sync_api import expect

from tests.browser.curator import exported, log_in
from tests.curating import PROJECT
from tests.jobs.world import HOST, Workers, World

SCAN_MILLISECONDS = 120_000


def test_a_correction_outlives_a_rescan_whose_changes_reach_the_feed(page, tmp_path, monkeypatch, settings):
    world = World(tmp_path, monkeypatch, settings)
    world.commit(["LlamaMLP", "LlamaModel"])
    with Workers(tmp_path / "worker-home") as workers:
        workers.start()
        log_in(page)
        page.get_by_label("GitHub URL or package name").fill(f"https://{HOST}/{PROJECT}")
        page.get_by_role("button", name="Scan now").click()
        expect(page.locator("#job-state")).to_have_text("done", timeout=SCAN_MILLISECONDS)

        page.get_by_role("link", name="Review the new patches").click()
        page.get_by_role("link", name="LlamaMLP").click()
        page.locator("#id_component").select_option("experts")
        page.get_by_role("button", name="Save and open the next").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("LlamaModel")
        corrected = exported(page, "LlamaMLP")

        later = world.commit(["LlamaRMSNorm", "LlamaMLP"])
        page.get_by_role("link", name="Repositories").click()
        page.get_by_role("link", name=PROJECT).click()
        page.get_by_role("button", name="Scan now").click()
        expect(page.locator("#job-state")).to_have_text("done", timeout=SCAN_MILLISECONDS)

    kept = {"id": corrected["id"], "component": "experts", "commit": later, "line": corrected["line"] + 1}
    assert exported(page, "LlamaMLP").items() >= kept.items()
    page.goto(f"/repositories/{PROJECT}/")
    expect(page.get_by_role("main")).to_contain_text(later[:10])
    page.get_by_role("main").get_by_role("link", name="Changes", exact=True).click()
    expect(page.locator("article").first).to_contain_text("1 patch appeared, 1 went")
    feed = page.request.get(page.get_by_role("link", name="Atom feed").get_attribute("href")).text()
    assert f"{PROJECT} at commit {later[:10]}: 1 patch appeared, 1 went" in feed
