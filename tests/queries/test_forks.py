"""A fork keeps its origin's package names, and still is another project."""

import pytest

from catalog.jobs.queue import enqueue_scans
from catalog.models import Repository
from catalog.queries.auditing.answers import answer
from catalog.queries.auditing.questions import from_paste, read
from catalog.queries.auditing.scan_store import current_scan_store
from tests.factories import KERNELS, commit, curate, load_json, save, scanned, wheel
from tests.pages import text

FORK, RENAMED = "zoo/Kernels", "zoo/EasyKernels"
LOCKED = f"""
[[package]]
name = "kernels"
version = "1.0"
source = {{ git = "https://github.com/{FORK}" }}
"""
FRAME = 'File "{}kernels/patch.py", line 3, in apply'


@pytest.fixture(autouse=True)
def forks(db):
    save(wheel("1.0", scanned(), day=1))
    load_json([{"name": name, "import_packages": ["kernels"]} for name in (FORK, RENAMED)])
    save(commit(2, scanned("LlamaModel")), FORK)


def asked(paste, index):
    return from_paste(read(paste, current_scan_store(), index), current_scan_store(), index)


def audited(paste, index):
    found = answer(asked(paste, index), current_scan_store(), index)
    return [found.repositories[entry.name] for entry in found.patching]


@pytest.mark.parametrize(
    ("paste", "repository"),
    [
        ("kernels==1.0", KERNELS),
        (f"kernels @ git+https://github.com/{KERNELS}.git", KERNELS),
        (f"kernels[extra] @ git+https://github.com/{FORK}.git@abc123", FORK),
        (f"-e git+ssh://git@github.com/{FORK.lower()}@main#egg=kernels", FORK),
        (LOCKED, FORK),
    ],
)
def test_a_package_is_audited_as_the_repository_that_it_comes_from(index, paste, repository):
    assert audited(paste, index) == [repository]


def test_a_forks_audit_has_a_link(client):
    response = client.post("/audit/", {"text": f"kernels @ git+https://github.com/{FORK}"})
    assert "No such release of zoo-kernels is indexed, so its commit" in text(client, response.url)


@pytest.mark.parametrize(
    ("paste", "package"),
    [
        (FRAME.format("/env/site-packages/"), "kernels"),
        (FRAME.format("/home/ann/Kernels/"), "kernels"),
        (FRAME.format("/home/ann/EasyKernels/"), "zoo-easykernels"),
        (f"kernels @ git+https://github.com/{FORK}\n" + FRAME.format("/env/site-packages/"), "zoo-kernels"),
    ],
)
def test_a_frame_is_the_forks_only_where_the_paste_says_so(index, paste, package):
    assert asked(paste, index).seen == (package,)


@pytest.mark.parametrize(("folder", "seen"), [("gaudi", ("space-gaudi",)), ("core", ())])
def test_in_a_namespace_package_the_next_folder_tells_the_project(index, folder, seen):
    for name in ("gaudi", "neuron"):
        load_json([{"name": f"space/{name}", "distribution": f"space-{name}", "import_packages": ["space"]}])
        save(commit(1, scanned(path=f"space/{name}/patch.py")), f"space/{name}")
    assert asked(f'File "/env/site-packages/space/{folder}/other.py", line 3, in f', index).seen == seen


def test_a_forks_wheel_does_not_give_it_the_origins_name(index):
    save(wheel("2.0", scanned("LlamaModel"), day=3), FORK)
    fork = Repository.objects.get(name=FORK)
    assert (fork.distribution, current_scan_store().releases("kernels")) == ("", ["1.0"])
    assert [job.kind for job, _ in enqueue_scans(fork)] == ["commit"]


def test_a_name_that_a_curator_gave_to_both_stays_with_the_one_that_has_its_releases(index):
    curate(FORK, "repository", distribution="Kernels")
    assert audited("kernels==1.0", index) == [KERNELS]


def test_projects_of_one_name_are_shown_with_their_owners(client):
    shown = text(client, "/architectures/?q=LlamaForCausalLM")
    assert f"{KERNELS} {FORK}" in shown
