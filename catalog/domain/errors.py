"""The one error that every way in shows to its user as it is."""


class InputError(Exception):
    """Bad input or a failed download. The message is all that the user sees, so it names the cause."""
