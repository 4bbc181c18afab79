"""Names, and links to their pages."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from catalog.queries.pages.repositories import shared_project_names
from catalog.queries.search.model_names import catalogued_model
from catalog.upstream.families import TRANSFORMERS

register = template.Library()

# A list of 50 rows holds some 300 links, and most recur on the next page.
remembered = lru_cache(maxsize=4096)

_BREAK = re.compile(r"(?<=[./])(?=\w)(?!py$)|(?<=\w)(?=\[)")
_BEFORE_TASK = re.compile(r"(?<=\w)(?=For[A-Z]\w{12})")  # `Llama|ForSequenceClassification`
_SHORT_ENOUGH = 34
_MODULE_PATH = re.compile(r"(?:(?!_*[A-Z])\w+\.)*")


@register.filter
@remembered
def breakable(text: object) -> SafeString:
    """Return a name that can wrap at its dots and slashes."""
    return mark_safe("<wbr>".join(map(escape, _BREAK.split(str(text)))))


@register.filter
@remembered
def code_name(name: str) -> SafeString:
    """Return a dotted name with its module path dimmed, so that the class and attribute stand out."""
    module, rest = _split_module(name)
    return _dimmed(module, rest)


def _dimmed(start: str, rest: str) -> SafeString:
    if not start:
        return format_html("<code>{}</code>", breakable(rest))
    return format_html(
        '<code><span class="module">{}</span><wbr>{}</code>', breakable(start), breakable(rest)
    )


@register.filter
def short_name(name: str) -> str:
    """Return a long name in transformers as its class and attribute, or as its last module and name.

    Other libraries' names stay whole.
    """
    module, rest = _split_module(name)
    if len(name) <= _SHORT_ENOUGH or not name.startswith(f"{TRANSFORMERS}."):
        return name
    return rest if "." in rest or not module else f"{module.rstrip('.').rpartition('.')[2]}.{rest}"


def _split_module(name: str) -> tuple[str, str]:
    """Return a dotted name's module path, with its last dot, and the rest."""
    match = _MODULE_PATH.match(name)
    end = match.end() if match else 0
    return name[:end], name[end:]


@register.filter
@remembered
def target_link(name: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', reverse("target", args=[name]), code_name(name))


@register.filter
@remembered
def short_target_link(name: str) -> SafeString:
    return format_html(
        '<a href="{}" title="{}">{}</a>', reverse("target", args=[name]), name, code_name(short_name(name))
    )


@register.filter
def repository_link(name: str) -> SafeString:
    return _repository_link(name, project_label(name))


@remembered
def _repository_link(name: str, label: str) -> SafeString:
    return format_html('<a href="{}" title="{}">{}</a>', reverse("repository", args=[name]), name, label)


@register.filter
def project_label(repository: str) -> str:
    """Return a project's name, with its owner where a fork has the same name."""
    name = project(repository)
    return repository if name.lower() in shared_project_names() else name


@register.filter
def project(repository: str) -> str:
    """Return a repository's name without its owner."""
    return repository.partition("/")[2] or repository


@register.filter
def by_project(repositories: list[str]) -> list[str]:
    """Return repositories sorted as they are shown: without their owners."""
    return sorted(repositories, key=lambda name: project(name).lower())


@register.filter
@remembered
def architecture_link(name: str) -> SafeString:
    shown = mark_safe("<wbr>".join(map(escape, _BEFORE_TASK.split(name))))
    return format_html('<a href="{}"><code>{}</code></a>', reverse("architecture", args=[name]), shown)


@register.filter
@remembered
def family_link(name: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', reverse("family", args=[name]), breakable(name))


@register.filter
def model_link(name: str) -> SafeString:
    """Return a link to the architecture of this name, or else to the family."""
    model = catalogued_model(name)
    return architecture_link(name) if model and model.architecture else family_link(name)


@register.simple_tag
@remembered
def file_link(repository: str, path: str) -> SafeString:
    folder, slash, name = path.rpartition("/")
    url = reverse("file", args=[repository, path])
    return format_html('<a href="{}">{}</a>', url, _dimmed(folder + slash, name))


@register.simple_tag
@remembered
def short_file_link(repository: str, path: str) -> SafeString:
    url = reverse("file", args=[repository, path])
    name = mark_safe(breakable(path.rpartition("/")[2]).replace("_", "_<wbr>"))
    return format_html('<a href="{}" title="{}">{}</a>', url, path, name)


@register.filter
def as_query(parameters: dict[str, Any]) -> str:
    return urlencode(parameters, doseq=True, safe="/")


@register.filter
def merged(filters: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    return filters | more


@register.simple_tag
def patches_url(narrowed: dict[str, Any] | None = None, **filters: Any) -> str:
    """Return the address of the patch list with these filters. None stands for "has none"."""
    chosen = ((narrowed or {}) | filters).items()
    return _patches_url(
        tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in chosen)
    )


@remembered
def _patches_url(chosen: tuple[tuple[str, Any], ...]) -> str:
    query = as_query({name: "none" if value is None else value for name, value in chosen})
    return f"{reverse('patches')}?{query}"


@register.simple_tag
def project_tags(repositories: list[str], architecture: str | None, family: str | None) -> SafeString:
    """Return links to these projects, or to their patches of one model.

    They are built here, since a list of architectures holds a thousand.
    """
    if not (architecture or family):
        return mark_safe(" ".join(map(repository_link, repositories)))
    model = ("architecture", architecture) if architecture else ("family", family)
    return mark_safe(" ".join(_project_tag(name, project_label(name), model) for name in repositories))


@remembered
def _project_tag(repository: str, label: str, model: tuple[str, str]) -> SafeString:
    url = _patches_url((model, ("repository", repository)))
    return format_html('<a href="{}" title="{}">{}</a>', url, repository, label)
