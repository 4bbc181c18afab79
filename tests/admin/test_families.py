import pytest

from catalog.models import Architecture, Edit, Family, Patch
from tests.curating import messages_in, patch_of
from tests.factories import commit, load_families, save, unresolved

FAMILIES = "/admin/catalog/family/"


@pytest.fixture
def new_family(db):
    load_families()
    save(commit(1, unresolved("glm_remote")))


def undo_latest(desk):
    desk.act("edit", "undo", [Edit.objects.first()])


def waiting(desk):
    [(count, url)] = [
        queue[2:] for queue in desk.get("/admin/").context["queues"] if queue[0] == "New families"
    ]
    names = [family.name for family in desk.listed(url)]
    assert count == len(names)
    return names


def test_an_added_family_has_pages_until_it_is_undone_and_again_when_that_is(desk, patch):
    def pages():
        paths = ["/families/zebra/", "/families/Quagga/", "/architectures/ZebraModel/"]
        return [desk.get(path).status_code for path in paths]

    desk.save(f"{FAMILIES}add/", name="Zebra", spellings="quagga", architectures="ZebraModel")
    assert (pages(), Architecture.objects.get(name="ZebraModel").family_id) == ([200, 302, 200], "zebra")
    undo_latest(desk)
    assert pages() == [404, 404, 404]
    undo_latest(desk)
    assert pages() == [200, 302, 200]


def test_a_new_family_waits_until_someone_says_where_it_lives(desk, new_family):
    assert waiting(desk) == ["glm_remote"]
    desk.save(f"{FAMILIES}glm_5Fremote/change/", location="hub")
    assert waiting(desk) == []


def test_a_new_family_that_becomes_a_spelling_gives_up_its_patches(desk, new_family):
    response = desk.save(f"{FAMILIES}chatglm/change/", spellings="chatglm2, chatglm3, glm_remote")
    assert "Changed the spellings of chatglm" in messages_in(response)
    assert (waiting(desk), Architecture.objects.get(name="ChatGLMModel").patch_count) == ([], 1)
    undo_latest(desk)
    assert (waiting(desk), Architecture.objects.get(name="ChatGLMModel").patch_count) == (["glm_remote"], 0)


def test_a_new_family_leaves_the_desk_with_its_last_patch(desk, new_family):
    desk.correct(Patch.objects.get(), families="llama")
    assert waiting(desk) == []


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"spellings": "Llama"}, "Llama belongs to the family llama."),
        ({"spellings": "commandr"}, "commandr belongs to the family cohere."),
        ({"architectures": "BertModel"}, "BertModel belongs to the family bert."),
        ({"architectures": "ChatGLMModel"}, "ChatGLMModel belongs to the family chatglm."),
        ({"name": "chatglm3"}, "chatglm3 is in the catalog already, as a spelling of chatglm."),
        ({"name": "none"}, "for patches without a family"),
        ({"name": "two words"}, "Use letters, digits"),
    ],
)
def test_a_name_that_is_taken_or_malformed_is_refused(desk, new_family, typed, complaint):
    assert complaint in desk.save(f"{FAMILIES}add/", **{"name": "zebra"} | typed).text
    assert not Family.objects.filter(name="zebra").exists()


def test_a_patchs_families_are_typed_by_any_spelling_and_filter_the_list(desk, patch):
    load_families()
    desk.correct(patch, families="llama, ChatGLM3")
    assert patch_of("LlamaMLP").families == ["llama", "chatglm"]
    assert desk.listed("/admin/catalog/patch/?family=chatglm") == [patch]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"families": "llama, mistrall"}, "No family is named mistrall."),
        ({"families": "t5, bart", "family": "bert"}, "This is not among the families"),
    ],
)
def test_a_slip_in_a_patchs_families_is_refused(desk, patch, typed, complaint):
    assert complaint in desk.correct(patch, **typed).text
    assert patch_of("LlamaMLP").families == ["llama"]
