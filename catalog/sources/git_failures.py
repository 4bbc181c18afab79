"""What git's complaints about a remote repository mean, in words that say what to do."""

import re

# The first pattern that is found counts.
_MEANINGS = {
    r"returned error: 30[1278]": (
        "{url} has moved, perhaps because it was renamed. No redirect is followed here, so give its new URL."
    ),
    r"repository .*not found|does not appear to be a git repository|is this a git repository\?"
    r"|repository not exported|returned error: 4(04|10)": (
        "No git repository was found at {url}. Check the spelling, and whether it was renamed or deleted."
    ),
    # Forges answer so for a repository that does not exist, in order to hide which private ones do.
    r"could not read (Username|Password)|unable to get password|Authentication failed|returned error: 401": (
        "{url} asks for a login, so it is private, mistyped, renamed or deleted. "
        "For a private one, set up a git credential helper."
    ),
    r"returned error: 403|Permission denied \(": "The server refuses access to {url}.",
    r"(?:returned error:|HTTP) (429|5\d\d)": "The server of {url} answered {status}. Try again later.",
    r"Could not resolve (host|proxy)|unable to look up": "The host of {url}, or the proxy, is not known.",
    r"(Failed|Couldn't|Could not|unable) to connect|Connection (refused|timed out|reset)|Empty reply": (
        "The server of {url} cannot be reached."
    ),
    r"certificate (problem|verif)|Host key verification failed": (
        "The server of {url} could not be verified: its certificate or host key is not trusted here."
    ),
}


def meaning_of(complaints: str, url: str) -> str | None:
    """Return a sentence for what git printed, or None if that is none of the usual failures."""
    for pattern, sentence in _MEANINGS.items():
        if found := re.search(pattern, complaints, re.IGNORECASE):
            return sentence.format(url=url, status=found[found.lastindex or 0])
    return None
