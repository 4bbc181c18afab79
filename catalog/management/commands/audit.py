import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from rich.console import Console

from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Mention, Paste
from catalog.management.auditing.arguments import Arguments, sort_arguments
from catalog.management.auditing.printing import paragraphs
from catalog.management.auditing.supply import Supply, mention_of
from catalog.management.base import CatalogCommand
from catalog.queries.auditing.answers import answer
from catalog.queries.auditing.objects import to_json
from catalog.queries.auditing.questions import focus_on, from_paste, read
from catalog.queries.auditing.shelf import current_shelf
from catalog.sources.environments import installed_for
from catalog.upstream.families import TRANSFORMERS

FOUND_AN_ERROR = 1


class Command(CatalogCommand):
    help = "Check which patches of a stack break, do nothing or overlap. Exits with 1 if one raises."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "stack",
            nargs="*",
            metavar="FILE | - | FOLDER | NAME==VERSION",
            help="a listing, lock file or traceback; a local package; or a pin. Default: what is installed",
        )
        parser.add_argument("--python", metavar="PATH", help="check the environment of this interpreter")
        parser.add_argument(
            "--architecture",
            metavar="NAME",
            help="only what can meet this model: a Hub id, architecture or family",
        )
        parser.add_argument("--json", action="store_true", help="print JSON")

    def run(self, **options: Any) -> None:
        self.load_shipped_if_empty()
        supply = Supply(current_shelf(), self.console)
        shelf = supply.shelf
        focus = focus_on(options["architecture"] or "", supply.index)
        arguments = sort_arguments(options["stack"], shelf.known_names(supply.index))
        python = options["python"] or (None if options["stack"] else sys.executable)
        paste = self._gather(arguments, python, supply)
        question = from_paste(paste, shelf, supply.index, also={each.name for each in supply.scanned})
        found = answer(replace(question, focus=focus or question.focus), shelf, supply.index, supply.scanned)
        if options["json"]:
            self.stdout.write(json.dumps(to_json(found, paste), indent=2))
        else:
            output = Console(file=self.stdout._out, highlight=False)  # type: ignore[arg-type]
            output.width = output.width if output.is_terminal else 10_000
            output.print(*paragraphs(found), sep="\n")
        if any(finding.is_error for finding in found.findings):
            self.stdout.flush()
            raise SystemExit(FOUND_AN_ERROR)

    def _gather(self, arguments: Arguments, python: str | None, supply: Supply) -> Paste:
        """Pins beat local packages, which beat files, which beat the environment."""
        paste = _read_files(arguments, supply)
        installed = {
            supply.shelf.told_apart(mention_of(each)): each
            for each in (installed_for(python) if python else ())
        }
        listed = _without(paste.packages, arguments.pins)
        present = _without(installed, [*arguments.pins, *listed])
        supply.index_releases(arguments.pins, insist=True)
        supply.index_releases([*listed, *present], insist=False)
        local = _without(list(map(supply.add_local, arguments.local)), arguments.pins)
        listed, present = _without(listed, local), _without(present, local)
        for mention in arguments.pins:
            supply.add_pin(mention)
        for mention in listed:
            supply.add_listed(mention)
        for mention in present:
            supply.add_installed(mention, installed[mention])
        return replace(paste, packages=tuple(dict.fromkeys([*arguments.pins, *local, *listed, *present])))


def _read_files(arguments: Arguments, supply: Supply) -> Paste:
    read_all = partial(read, shelf=supply.shelf, index=supply.index)
    texts = list(arguments.texts.values())
    paste = read_all("\n".join(texts))
    if texts and paste == Paste():
        raise InputError(f"{', '.join(arguments.texts)}: no package, version, model or error was recognised.")
    # A constraint installs nothing, but a patching package brings transformers with it.
    wanted = {TRANSFORMERS, *(each.name for each in paste.packages)}
    constraints = read_all("\n".join(arguments.constraints.values())).packages
    pins = [str(each) for each in constraints if each.name in wanted]
    return read_all("\n".join([*pins, *texts])) if pins else paste


def _without(mentions: Iterable[Mention], stronger: list[Mention]) -> list[Mention]:
    names = {mention.name for mention in stronger}
    return [mention for mention in mentions if mention.name not in names]
