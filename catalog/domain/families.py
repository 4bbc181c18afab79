"""How a patch's `family` and its `families` go together."""

from collections.abc import Sequence

from catalog.domain.scan import Json


def led_by(family: str | None, families: Sequence[str]) -> list[str]:
    """Return the families after `family` is named as the first.

    One of them moves to the front. Any other name is a correction, so it takes their place, as does None.
    """
    if family and family in families:
        return list(dict.fromkeys([family, *families]))
    return [family] if family else []


def families_in(facts: Json) -> list[str]:
    """Return the families among a sighting's facts, which may give either field or both."""
    families = facts.get("families") or []
    return led_by(facts["family"], families) if facts.get("family") else list(families)


def family_fields(families: Sequence[str]) -> Json:
    """Return both fields of a patch with these families."""
    return {"family": families[0] if families else None, "families": list(families)}
