"""Recognise a project's training config by its features' switches, and say what it turns on."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from catalog.audit.package import FeatureFacts, Package, Switch
from catalog.audit.stacks.scan_store import ScanStore, source_of
from catalog.audit.stacks.switches import (
    OFF,
    ON,
    UNKNOWN,
    FeatureState,
    configured,
    passed_on,
    reduced,
    state_of,
)
from catalog.domain.grouping import grouped
from catalog.domain.scan import SourceInfo
from catalog.formats.pastes.facts import TrainingConfig
from catalog.formats.pastes.hints import ProjectHints, hints
from catalog.formats.pastes.settings import key_of, read_settings
from catalog.queries.auditing.scan_store import CatalogScanStore

_TELLING_KEY = 3  # counts as so many switches, which projects often share


def read_config(text: str, named: Collection[str], store: CatalogScanStore) -> TrainingConfig | None:
    """Return the config in a text. `named` are the packages that the text names."""
    projects = {
        name: (hinted, _switches(name, store))
        for name, repository in store.repositories.items()
        if (hinted := hints().of(repository.name)).config_keys or name in named
    }
    keys = {key for each, own in projects.values() for key in (*each.config_keys, *each.model_keys, *own)}
    values = read_settings(text, keys)

    def likeness(name: str) -> int:
        """Score how much the text looks like this project's config."""
        hinted, own = projects[name]
        telling, switches = values.keys() & set(hinted.config_keys), values.keys() & own.keys()
        is_named = name in named and bool(
            telling or switches or (hinted.config_keys and _model(hinted, values))
        )
        return _TELLING_KEY * (len(telling) + is_named) + len(switches) * (
            1 + _is_sole(switches, name, projects)
        )

    name = max(projects, key=likeness, default=None)
    if name is None or likeness(name) < _TELLING_KEY + (name not in named):
        return None
    hinted, own = projects[name]
    settings = [(key, meaning) for key in own if key in values for meaning in reduced(values[key], own[key])]
    return TrainingConfig(name, tuple(settings), _model(hinted, values))


def _model(hinted: ProjectHints, values: dict[str, list[str]]) -> str:
    """Return the value of the first key that names the model."""
    return next((values[key][0] for key in hinted.model_keys if values.get(key)), "")


def _is_sole(
    keys: Collection[str], name: str, projects: dict[str, tuple[ProjectHints, dict[str, list[Switch]]]]
) -> bool:
    """Whether one of the keys is a switch of no other project."""
    return any(all(key not in own for other, (_, own) in projects.items() if other != name) for key in keys)


def known_settings(name: str, given: Iterable[str], store: CatalogScanStore) -> TrainingConfig:
    """Return the config in a link, whose settings are `key:meaning`, without any that no feature knows."""
    switches, settings = _switches(name, store), []
    for key, _, meaning in (each.partition(":") for each in given):
        with suppress(KeyError):
            known = {ON, OFF, UNKNOWN, *(each.value for each in switches[key] if each.value)}
            settings += [(key, meaning)] if meaning in known else []
    return TrainingConfig(name, tuple(settings))


def _switches(name: str, store: CatalogScanStore) -> dict[str, list[Switch]]:
    """Return the switches that a project's config can set, by their keys."""
    settable = (feature for feature in store.features_of(name) if state_of(feature, {}))
    return grouped(
        (each for feature in settable for each in feature.switches), lambda each: key_of(each.name)
    )


def feature_states(config: TrainingConfig, store: CatalogScanStore) -> list[FeatureState]:
    """Return what a config makes of each feature of its project that a setting switches."""
    settings = {
        key: [pair[1] for pair in same] for key, same in grouped(config.settings, lambda p: p[0]).items()
    }
    return list(filter(None, (state_of(each, settings) for each in store.features_of(config.package))))


def turned_on(config: TrainingConfig, store: CatalogScanStore) -> list[str]:
    """Return the other patching packages that a config turns on."""
    through = (each.feature.through for each in feature_states(config, store) if each.is_on)
    return list(dict.fromkeys(filter(None, map(store.distribution_of, through))))


class ConfiguredScanStore:
    """The catalog's scans, with what a config turns on and off in place of their features' defaults."""

    def __init__(self, config: TrainingConfig, store: CatalogScanStore) -> None:
        self._store: ScanStore = store
        own = feature_states(config, store)
        self._states = {config.package: _by_id(own)}
        for repository, states in grouped(own, lambda each: each.feature.through).items():
            if name := store.distribution_of(repository):
                features: list[FeatureFacts] = store.features_of(name)
                self._states[name] = _by_id(passed_on(states, features))

    def adapted(self, package: Package) -> Package:
        """Return the package with its features on or off as the config has them."""
        states = self._states.get(package.name)
        return configured(package, states) if states else package

    def releases(self, name: str) -> list[str]:
        return self._store.releases(name)

    def package(self, name: str, release: str) -> Package:
        return self.adapted(self._store.package(name, release))

    def unreleased(self, name: str) -> Package | None:
        package = self._store.unreleased(name)
        return package and self.adapted(package)

    def source(self, name: str, release: str) -> SourceInfo:
        return source_of(self._store, name, release)


def _by_id(states: Iterable[FeatureState]) -> dict[str, FeatureState]:
    return {each.feature.id: each for each in states}
