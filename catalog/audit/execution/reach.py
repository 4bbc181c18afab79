"""Whether a line is reached by default, and if not, what it takes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from catalog.audit.package import FeatureFacts, Package, per_package
from catalog.audit.sites import Site, UseSite
from catalog.domain.conditions import HARDWARE_NAMES, Condition, Kind
from catalog.domain.scan import ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Trigger

_OFF = ("None", "False", "false", "0", "''", '""', "'0'", "'false'")
# Where this share of the patches is for one kind of device, whoever installs the package has that device.
_OWN_HARDWARE = 0.5
_ABOUT_THE_USER = (Kind.OPTION, Kind.HARDWARE)


@dataclass(frozen=True, slots=True)
class Reach:
    """What it takes to reach a line, and the feature that the line belongs to."""

    limit: str = ""
    """What it takes, as in `on Ascend`. Empty for a line that is reached by default."""
    feature: FeatureFacts | None = None


def reach_of(site: Site, package: Package) -> Reach:
    """Return what it takes to reach a site. An option limits it only if all its patches are limited."""
    patches = patches_served(site, package)
    features = {package.feature_of(patch) for patch in patches}
    feature = features.pop() if len(features) == 1 else None
    limits = [_limit_of(patch, package, site) for patch in patches]
    common = Counter(limits).most_common(1)[0][0] if limits and all(limits) else ""
    limit = _hardware_limit(site.conditions, package) or common
    return Reach(limit, feature)


def patches_served(site: Site, package: Package) -> list[ScannedPatch]:
    """Return the patches for whose sake a line runs."""
    if isinstance(site, ScannedPatch):
        return [site]
    if isinstance(site, ScannedImport):
        # An import under an option is there for the patches under that option.
        needing = package.patches_needing(site)
        options = {each for each in site.conditions if each.kind is Kind.OPTION}
        return [patch for patch in needing if options.issubset(patch.conditions)] or needing
    return [site.patch] if site.patch else package.patches_through(site.routine)


def option_limit(site: UseSite, passed_by_upstream: frozenset[str] | None) -> str:
    """Return the options that the use's own conditions ask for.

    `passed_by_upstream` holds the parameters of the function that it replaces. Those are inputs, not options.
    """
    unusual = [
        each
        for each in site.own_conditions
        if all(leaf.kind in _ABOUT_THE_USER for leaf in each.leaves())
        and any(leaf.kind is Kind.OPTION for leaf in each.leaves())
        and _is_unusual(each, site, passed_by_upstream)
    ]
    return f"if {' and '.join(map(_in_words, unusual[-3:]))}" if unusual else ""


def _is_unusual(condition: Condition, site: UseSite, inputs: frozenset[str] | None) -> bool:
    """Whether a condition inside a replacement needs more than an ordinary call.

    `inputs` are passed anyway.
    """
    if condition.kind in (Kind.ALL, Kind.ANY):
        answers = (_is_unusual(each, site, inputs) for each in condition.terms)
        return all(answers) if condition.kind is Kind.ANY else any(answers)
    if condition.value != "None" or site.patch is None:
        return True
    return condition.op == "!=" and inputs is not None and condition.name not in inputs


def _in_words(condition: Condition) -> str:
    return condition.text.replace(" != None", " is given").replace(" == None", " is not given")


def _shares_options(site: Site, patch: ScannedPatch) -> bool:
    """Whether what turns a patch off also keeps a line from running that is there for its sake."""
    if any(leaf.kind is Kind.OPTION for each in site.conditions for leaf in each.leaves()):
        return True
    # An option that the patch's own function tests is too late for the lines before that test.
    inner = (each for each in patch.conditions if not each.outer)
    return not any(leaf.kind is Kind.OPTION for each in inner for leaf in each.leaves())


def _limit_of(patch: ScannedPatch, package: Package, site: Site) -> str:
    """Return what it takes for a patch to bring the site to run. Empty if it does so by default.

    A feature is curated, so it beats what the scanner derived.
    """
    feature = package.feature_of(patch)
    hardware = (feature and feature.hardware) or patch.hardware
    if hardware and hardware != _own_hardware(package):
        return f"on {HARDWARE_NAMES[hardware]}"
    if patch.area:
        return f"in the project's {patch.area}"
    is_eager = isinstance(site, ScannedImport) and site.is_eager
    trigger = (feature and feature.trigger) or patch.trigger
    if trigger == Trigger.UNUSED and not is_eager:
        return "if you call this code yourself, since the package does not"
    if trigger != Trigger.OPTION or is_eager or not _shares_options(site, patch):
        return ""
    if feature:
        return "" if feature.on_by_default else f"with {feature.switch or feature.title}"
    is_off = patch.options and all(option.default in _OFF for option in patch.options)
    return f"with {patch.options[0].name}" if is_off else ""


def _hardware_limit(conditions: Iterable[Condition], package: Package) -> str:
    needed = (each.name for each in conditions if each.kind is Kind.HARDWARE)
    return next((f"on {HARDWARE_NAMES[name]}" for name in needed if name != _own_hardware(package)), "")


@per_package
def _own_hardware(package: Package) -> str | None:
    """Return the kind of device that most of the package's patches are for, if there is one."""
    features = ((package.feature_of(patch), patch) for patch in package.patches)
    counts = Counter((feature and feature.hardware) or patch.hardware for feature, patch in features)
    return next(
        (name for name, count in counts.items() if name and count > _OWN_HARDWARE * counts.total()), None
    )
