"""Sized and invisible delimiters, as the brackets and bars that the page shows."""

from msgspec import Struct, field

from derivations.latex.tokens import Token, depth_change, texts

_BREAK = frozenset(("", "\\\\", "&", r"\quad", "{", "}", "+", "-", r"\cdot", r"\times", ",", r"\dots"))
_BARS = {r"\lvert": "|", r"\rvert": "|", r"\lVert": r"\|", r"\rVert": r"\|"}
_CASES = (r"\begin{array}", r"\begin{aligned}", r"\begin{matrix}")


class Delimiters(Struct):
    r"""Follows \left and \right through some tokens. What one turns out to be is written into its token."""

    lefts: list[Token] = field(default_factory=list)  # that are still open
    broken: list[tuple[Token, str, int]] = field(default_factory=list)  # closed by \right.: its text, and where

    def read(self, size: str, token: Token, before: list[Token]) -> Token:
        """A bar learns which side it is on, and an invisible bracket stays only before a bar."""
        text = token.text
        side = "l" if size == r"\left" or size[-1] == "l" else "r" if size == r"\right" or size[-1] == "r" else ""
        made = token.spelt({".": "", "<": r"\langle", ">": r"\rangle"}.get(text, text))
        opener = self.lefts.pop() if size == r"\right" and self.lefts else None
        if size == r"\left":
            self.lefts.append((text == "." and self.resumed(before)) or made)
        if opener and text == ".":
            self.broken.append((opener, opener.text, len(before)))
            opener.text = {r"\{": r"\left\{", r"\lvert": r"\mid"}.get(opener.text, opener.text)
        elif opener and not opener.text and text in ("|", r"\rvert"):
            opener.text, made.text = r"\left.", r"\right|"
        elif side and text in ("|", r"\|"):
            made.text = f"\\{side}{'vert' if text == '|' else 'Vert'}"
        elif size == r"\middle" and text == "|":
            made.text = r"\mid"
        return made

    def resumed(self, before: list[Token]) -> Token | None:
        """The bracket that was closed only for the sake of a row break."""
        if not self.broken:
            return None
        opener, text, position = self.broken.pop()
        between = texts(before[position:])
        if "\\\\" not in between or not _BREAK.issuperset(between):
            self.broken.clear()
            return None
        opener.text = text
        return opener


def with_cases(tokens: list[Token]) -> list[Token]:
    """An environment after a lone brace is a list of cases."""
    for position in reversed(range(len(tokens))):
        if tokens[position].text == r"\left\{":
            tokens[position].text = r"\{"
            if position + 1 < len(tokens) and tokens[position + 1].text in _CASES:
                tokens[position : position + 2] = [tokens[position + 1].spelt(r"\begin{cases}")]
    return tokens


def with_lone_bars(tokens: list[Token]) -> list[Token]:
    r"""A bar that has no partner is a plain one. One after \left. evaluates if it has a script, and else separates."""
    opened: list[Token] = []
    for token, after in zip(tokens, (*texts(tokens[1:]), ""), strict=False):
        text, change = token.text, depth_change(token.text)
        if text == r"\mid" and after == "_":
            token.text = "|"
        elif change > 0:
            opened.append(token)
        elif text in _BARS and not (opened and _BARS.get(opened[-1].text) == _BARS[text]):
            token.text = text if after in ("_", "^") and not opened and text == r"\rvert" else _BARS[text]
        elif change:
            while text not in _BARS and opened and opened[-1].text in _BARS:
                _make_plain(opened.pop())
            opener = opened.pop() if opened else token
            if text == r"\right|" and opener.text == r"\left." and after not in ("_", "^"):
                opener.text, token.text = "", r"\mid"
    for token in opened:
        _make_plain(token)
    return [token for token in tokens if token.text]


def _make_plain(bar: Token) -> None:
    bar.text = _BARS.get(bar.text, bar.text)
