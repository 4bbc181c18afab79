import pytest

from catalog.models import Job, Override, Repository
from tests.curating import PROJECT, messages_in
from tests.factories import load_json

ADD = "/admin/catalog/repository/add/"
CHANGE = "/admin/catalog/repository/acme_2Ffastllm/change/"


def queued():
    return set(Job.objects.values_list("kind", "subject", "requested_by"))


@pytest.mark.parametrize(
    "text",
    [
        PROJECT,
        f"github.com/{PROJECT}",
        f" https://github.com/{PROJECT}.git ",
        f"https://www.github.com/{PROJECT}/tree/main/src?tab=readme#top",
    ],
)
def test_a_project_is_added_by_any_spelling_of_its_address(desk, text):
    desk.save(ADD, project=text, _scan="1")

    assert Repository.objects.values_list("name", "url").get() == (PROJECT, f"https://github.com/{PROJECT}")
    assert queued() == {("commit", PROJECT, "first")}


def test_a_package_name_leaves_the_rest_to_a_job(desk):
    desk.save(ADD, project="Fast_LLM", _scan="1")

    assert queued() == {("package", "fast-llm", "first")}


def test_a_known_project_is_scanned_and_not_added_twice(desk):
    load_json({"repositories": [{"name": PROJECT, "distribution": "fast_llm"}]})
    for text in (PROJECT.upper(), "fast-llm"):
        assert "in the catalog already" in messages_in(desk.save(ADD, project=text, _scan="1"))

    assert queued() == {("commit", PROJECT, "first"), ("wheel", PROJECT, "first")}
    assert Job.objects.count() == 2


@pytest.mark.parametrize(
    "text",
    [
        "http://github.com/acme/x",
        "https://elsewhere.test/acme/x",
        "https://github.com@elsewhere.test/acme/x",
        "https://github.com/acme",
        "git@github.com:acme/x.git",
        "file:///srv/acme/x",
        "/srv/acme",
        "../acme",
        "--upload-pack=x/y",
        "--pre",
        "fastllm.whl",
        "fastllm==1.0",
    ],
)
def test_anything_else_is_refused_before_a_job_exists(desk, text):
    assert desk.save(ADD, project=text, _scan="1").context["form"].errors.keys() == {"project"}
    assert not (Job.objects.exists() or Repository.objects.exists())


def test_a_corrected_url_moves_the_source_links(desk, patch):
    desk.save(CHANGE, url="https://git.test/acme/fastllm", import_packages="fastllm, fastllm_ext")

    patch.refresh_from_db()
    assert patch.source_url.startswith("https://git.test/acme/fastllm/blob/")
    assert Repository.objects.get().import_packages == ["fastllm", "fastllm_ext"]
    assert "Nothing was changed" in messages_in(desk.save(CHANGE))


def test_scan_now_saves_the_form_first(desk, patch):
    desk.save(CHANGE, distribution="fastllm", _scan="1")

    assert Override.objects.get().value == "fastllm"
    assert {kind for kind, *_ in queued()} == {"commit", "wheel"}
