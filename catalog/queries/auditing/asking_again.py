"""The text in the form on a result's page, and what a new question keeps of the one before it."""

from dataclasses import replace

from catalog.queries.auditing.questions import Question

# The paste itself is not kept, so these comments stand for its parts. Whoever deletes one drops that part.
_GUESSED = "# guessed"
_WITH_ERROR = "# with the pasted error"
_WITH_CONFIG = "# with the pasted config"


def form_text(question: Question) -> str:
    """Return the text that stands for a question in the form: a line for each pin."""
    lines = [f"{each}  {_GUESSED}" if each in question.guessed else str(each) for each in question.mentions]
    lines += [_WITH_ERROR] if question.crash and lines else []
    return "\n".join([*lines, *([_WITH_CONFIG] if question.config else [])])


def continued(question: Question, text: str, earlier: Question) -> Question:
    """Return the question that `text` asks, with what that text still holds of the earlier one."""
    lines = {" ".join(line.split()) for line in text.splitlines()}
    guessed = [each for each in earlier.guessed if f"{each} {_GUESSED}" in lines]
    packages = tuple(each for each in question.packages if each not in guessed)
    question = replace(question, packages=packages, guessed=(*guessed, *question.guessed))
    # An error that came without versions leaves the form empty, and asks for them.
    if not question.crash and (_WITH_ERROR in lines or not earlier.mentions) and earlier.crash:
        question = question.with_crash_of(earlier)
    return replace(question, config=question.config or (earlier.config if _WITH_CONFIG in lines else None))
