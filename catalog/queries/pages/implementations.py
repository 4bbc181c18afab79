"""Which implementation of a model a patch is on."""

from catalog.domain.vocabulary import SERVING_ENGINES
from catalog.models import Patch
from catalog.queries.families import current_families
from catalog.upstream.families import TRANSFORMERS, family_of

HUB_CODE = "Hub code"
_HUB_PACKAGE = "transformers_modules"  # where transformers puts the code that it downloads


def implementation_of(patch: Patch) -> str | None:
    """Return `transformers`, `Hub code` or an engine's title, where the patch is known to be on one."""
    if not patch.families:
        return None
    if patch.library in SERVING_ENGINES:
        return SERVING_ENGINES[patch.library]
    if patch.library == _HUB_PACKAGE:
        return HUB_CODE
    if patch.target_id or patch.library:
        return TRANSFORMERS if family_of(patch.target_id or "") else None
    # Without a target, it can only be on Hub code if transformers has none and no engine is near.
    near = f"{patch.path} {patch.written}".lower()
    is_hub_only = current_families().on_the_hub.issuperset(patch.families)
    return HUB_CODE if is_hub_only and not any(engine in near for engine in SERVING_ENGINES) else None
