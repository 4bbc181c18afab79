"""Turn the cells that were run into outcomes: each distinct crash once, and each combination that works."""

import re

from tests.benchmarks.runs_plan import LEFT_OUT

FIELDS = ("package", "transformers", "family", "outcome", "stage", "names", "error", "path", "line", "recipe")
NAMED_IN_ERROR = re.compile(
    r"(?:cannot import name|has no attribute|unexpected keyword argument|multiple values for \w* ?argument"
    r"|No module named|NameError: name|required positional arguments?:|not used by the model:) \[?'([\w.]+)'"
)
MISCOUNTED = re.compile(r"(\w+)(?:\.__init__)?\(\) takes .* positional")


def names_to_mention(cell):
    """Return the words, or kinds of finding, of which a finding must have one to foresee the crash."""
    error = cell["error"]
    if error.startswith("AttributeError: 'tuple'"):
        return ["bad-unpacking"]
    if found := NAMED_IN_ERROR.search(error):
        return [found[1]]
    if found := MISCOUNTED.search(error):
        return [found[1], "bad-call"]
    if "values to unpack" in error or "cannot unpack" in error:
        return ["bad-unpacking"]
    if cell["raised_by_package"] or "is required for a normal functioning" in error:
        return ["refused"]
    return []


def is_left_out(cell):
    return any(cell["package"].startswith(name) and words in cell["error"] for name, words, _ in LEFT_OUT)


def combination(cell):
    return cell["package"], cell["transformers"], cell["family"]


def outcomes(cells):
    # The audit is not told the recipe, so its error is fair if any recipe crashes.
    crashing = {combination(cell) for cell in cells if cell["error"]}
    unimportable = {combination(cell)[:2] for cell in cells if cell["stage"] == "import"}
    found = {}
    for cell in cells:
        if not cell["error"]:
            if combination(cell) not in crashing and combination(cell)[:2] not in unimportable:
                found.setdefault(combination(cell), cell | {"names": []})
        elif not is_left_out(cell):
            names = names_to_mention(cell)
            # A line that fails for several families or releases is one crash.
            place = (cell["path"], cell["line"]) if cell["path"] else cell["family"]
            # An ImportError ends with the path of the module on this machine.
            error = re.sub(r" \(/.*\)$", "", cell["error"].partition("\n")[0])
            found.setdefault((cell["package"], place, *names), cell | {"names": names, "error": error})
    return [{field: cell[field] for field in FIELDS} for cell in found.values()]
