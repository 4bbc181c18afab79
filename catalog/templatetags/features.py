"""The words and badges that describe a feature."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import get_text_list

from catalog.domain.conditions import HARDWARE_NAMES
from catalog.domain.labels import label_of
from catalog.domain.vocabulary import Purpose, Trigger
from catalog.models import Feature
from catalog.templatetags.links import remembered

register = template.Library()

_TRIGGERS: dict[str, str] = {
    Trigger.IMPORT: "Importing the package applies it.",
    Trigger.AUTOMATIC: "The project's ordinary path applies it, with no option to set.",
    Trigger.OPTION: "An option decides.",
    Trigger.CALL: "It applies when you call a function or enter a context.",
    Trigger.UNUSED: "Nothing in the package reaches this code.",
}


@register.filter
def feature_link(feature: Feature) -> SafeString:
    return _feature_link(feature.id, feature.title)


@remembered
def _feature_link(key: str, title: str) -> SafeString:
    return format_html('<a href="{}">{}</a>', reverse("feature", args=[key]), title)


@register.simple_tag
def feature_badges(
    facts: Any, feature: Feature | None = None, on_by_default: bool | None = None
) -> SafeString:
    """Return the badges for the purpose, hardware and trigger of `facts`: a feature, or patches of one.

    `on_by_default` is the patches' own default, which may differ from their feature's.
    """
    feature = facts if isinstance(facts, Feature) else feature
    trigger = label_of("trigger", facts.trigger)
    if feature and feature.on_by_default is not None:
        is_on = feature.on_by_default if on_by_default is None else on_by_default
        trigger = f"{'on' if is_on else 'off'} by default{'' if is_on == feature.on_by_default else ' here'}"
    badges = (
        ("purpose", facts.purpose),
        ("note", facts.hardware and label_of("hardware", facts.hardware)),
        ("warning" if facts.trigger == Trigger.UNUSED else "", trigger),
        ("good", feature and feature.verified and "verified"),
    )
    return mark_safe(" ".join(_badge(kind, label) for kind, label in badges if label))


@remembered
def _badge(kind: str, label: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', kind, label)


@register.filter
def usage_label(feature: Feature) -> str:
    """Return the words for what a feature's line to copy does."""
    if feature.trigger in (Trigger.OPTION, Trigger.CALL):
        return "Turn off" if feature.on_by_default else "Turn on"
    return "Use"


@register.filter
def trigger_sentence(trigger: str) -> str:
    return _TRIGGERS.get(trigger, "What makes it run is not known.")


@register.filter
def setting_words(setting: str) -> str:
    """Return the words for where patches apply, such as "on Ascend" or "for export"."""
    return "for export" if setting == Purpose.EXPORT else f"on {HARDWARE_NAMES[setting]}"


@register.filter
def any_of_settings(settings: Iterable[str]) -> str:
    """Return several settings in one phrase: "on Ascend or Gaudi, or for export"."""
    names = list(settings)
    devices = get_text_list([HARDWARE_NAMES[name] for name in names if name in HARDWARE_NAMES])
    phrases = [devices and f"on {devices}", Purpose.EXPORT in names and setting_words(Purpose.EXPORT)]
    return (", or " if len(names) > 2 else " or ").join(phrase for phrase in phrases if phrase)
