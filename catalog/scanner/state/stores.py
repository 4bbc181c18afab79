"""A write as a rule saw it, before its target, role and conditions are settled."""

import ast
from dataclasses import dataclass

from catalog.scanner.code.outline import Place
from catalog.scanner.state.values import Value, When

# The idioms that put another class in the place of an object's, rather than change one of its members.
SWAPS = ("class-swap", "submodule")


@dataclass(slots=True)
class Store:
    """An assignment like `owner.key = value`, however it was spelt. A deletion has no value."""

    node: ast.expr | ast.stmt
    owner: Value
    key: Value
    value: Value | None
    idiom: str = "assignment"
    is_item: bool = False
    written: str = ""
    """Empty where it is to be put together from the owner and the key."""
    owner_node: ast.expr | None = None
    value_node: ast.expr | None = None
    on_instance: bool = False
    temporary: bool = False
    reads_original: bool = False
    guessed: bool = False
    """Only a pairing of names was seen, not the write itself."""
    site: Place | None = None
    """The line that names the owner's class, where that is what tells one patch from another."""
    class_name: str = ""
    """The bare name of the owner's class, where it is not known which module defines that."""
    examined: str = ""
    """What the test examined that told the owner's class. Its other classes say nothing of this store."""
    family: str | None = None
    """The family of the model that holds the owner, where the rule knows it."""
    needs_family: bool = False
    """It is a patch only if its code turns out to be for some family."""
    when: When = ()
    """What must hold for it besides the tests around it."""


@dataclass(slots=True)
class RecordedWrite:
    """A store that a rule took for a patch, with where and under which conditions it was reached."""

    store: Store
    statement: Place
    site: Place
    """The line that names the attribute."""
    function: str | None
    root: Place
    """The function or module that evaluation started from."""
    distance: int
    """How many calls lie between that and the site."""
    inner: When
    """The conditions from the function that holds the site down to the statement."""
    outer: When
    """Those in the callers of that function."""
    cleaning_up: bool
    is_tabled: bool
    """The site is an entry of a table that the writing function, or one out of its reach, holds."""
