"""The punctuation of the sentence that a formula stands in."""

from derivations.latex.tokens import Token, depth_change

MARKS = frozenset((".", ",", ";", r"\square", r"\blacksquare", r"\Box", r"\qed", r"\checkmark"))
_BEFORE_PLACEHOLDER = (",", ";", "|", r"\mid", r"\|", "_", "^")


def unpunctuated(tokens: list[Token]) -> list[Token]:
    """Without the marks at the end, even inside the last brackets. In a subscript, or as in f(.), they mean more."""
    result = list(tokens)
    openers = _openers(tokens)
    position = len(result) - 1
    while position >= 0:
        text, before = result[position].text, result[position - 1].text if position else ""
        inside = position < len(result) - 1
        if text == "}" and position > 1 and openers.get(position) == position - 2 and before in MARKS:
            if position > 2 and result[position - 3].text in ("_", "^"):
                break
            del result[position - 2 : position + 1]
            position -= 2
        elif depth_change(text) < 0 or (inside and text == "\\\\"):
            start = openers.get(position, 0)
            if start and result[start - 1].text == "_":
                break
        elif text not in MARKS or (inside and not _is_punctuation(text, before)):
            break
        else:
            del result[position]
        position -= 1
    return result


def _is_punctuation(text: str, before: str) -> bool:
    """Of a mark before a closing bracket."""
    return text in ".,;" and depth_change(before) <= 0 and before not in _BEFORE_PLACEHOLDER


def _openers(tokens: list[Token]) -> dict[int, int]:
    """Where the bracket that closes at each position opens."""
    found, opened = {}, []
    for position, token in enumerate(tokens):
        change = depth_change(token.text)
        if change > 0:
            opened.append(position)
        elif change and opened:
            found[position] = opened.pop()
    return found
