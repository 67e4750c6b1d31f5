"""Document text stays text: nothing in it can steer a terminal, begin a line of a log, or break an XML file."""

import re

# Control characters, line separators, changes of direction, lone surrogates and non-characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text on one line, with each character that is not text written as its escape."""
    line = re.sub(r"[ \t]*[\t\r\n][ \t\r\n]*", " ", text)
    # The runner of GitHub Actions obeys `##[command]` anywhere in a line of a log.
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], line).replace("##[", "## [")
