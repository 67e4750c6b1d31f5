"""LaTeX as tokens that remember where they stood, and their brackets."""

from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

from msgspec import Struct

from derivations.latex.errors import Unreadable


class Token(Struct, eq=False):
    text: str
    start: int = 0
    end: int = 0
    space: str = ""  # what precedes it: nothing, " " for white space, or "\\," for a space that is printed

    def spelt(self, text: str) -> "Token":
        """Another token in the same place."""
        return Token(text, self.start, self.end, self.space)


Tokens = tuple[Token, ...]

_TEXT = attrgetter("text")
OPENERS = frozenset(("(", "[", "{", r"\{", r"\langle", r"\lvert", r"\lVert", r"\lfloor", r"\lceil", r"\left."))
CLOSERS = frozenset((")", "]", "}", r"\}", r"\rangle", r"\rvert", r"\rVert", r"\rfloor", r"\rceil", r"\right|"))


def spell(tokens: Sequence[Token]) -> str:
    """LaTeX that reads as these tokens."""
    pieces: list[str] = []
    for token in tokens:
        text = r"\right\rvert" if token.text == r"\right|" else token.text
        glued = pieces and text[0].isalpha() and pieces[-1][0] == "\\" and pieces[-1][-1].isalpha()
        if pieces and (token.space or glued):
            pieces.append(" " if glued and not token.space else token.space)
        pieces.append(text)
    return "".join(pieces)


@lru_cache(maxsize=4096)
def depth_change(text: str) -> int:
    if text in OPENERS or text.startswith(r"\begin{"):
        return 1
    return -1 if text in CLOSERS or text.startswith(r"\end{") else 0


def outermost(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The positions and texts of the tokens that are in no bracket."""
    depth = 0
    for position, token in enumerate(tokens):
        if change := depth_change(token.text):
            depth = max(0, depth + change)
        elif not depth:
            yield position, token.text


def split(tokens: Sequence[Token], separators: Container[str]) -> list[Tokens]:
    """The pieces between the separators that are in no bracket."""
    if not any(map(separators.__contains__, map(_TEXT, tokens))):
        return [tuple(tokens)]
    cuts = [position for position, text in outermost(tokens) if text in separators]
    return [tuple(tokens[a + 1 : b]) for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def closing(tokens: Sequence[Token], start: int) -> int:
    """The position of the token that closes the bracket at `start`."""
    depth = 0
    for position in range(start, len(tokens)):
        depth += depth_change(tokens[position].text)
        if not depth:
            return position
    raise Unreadable(f"the bracket {tokens[start].text} is never closed")


def argument(tokens: Sequence[Token], start: int) -> tuple[Tokens, int]:
    """The TeX argument at `start`, without its braces, and the position after it."""
    if start >= len(tokens) or tokens[start].text == "}":
        raise Unreadable(f"{tokens[start - 1].text} lacks an argument")
    if tokens[start].text != "{":
        return (tokens[start],), start + 1
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position].text == "{") - (tokens[position].text == "}")
        if not depth:
            return tuple(tokens[start + 1 : position]), position + 1
    raise Unreadable("a brace is never closed")


def texts(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(map(_TEXT, tokens))
