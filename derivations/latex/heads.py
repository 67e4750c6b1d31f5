"""How a name is written: a base with scripts, each part of which is a label or the place of an index."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from msgspec import Struct

from derivations.latex.errors import Unreadable
from derivations.latex.syntax import Numeral, Scripted, Syntax, base_text, scripted
from derivations.latex.tokens import Token, Tokens, argument, closing, spell, split, texts
from derivations.latex.typography import is_name, word

TRANSPOSES = (r"\top", r"\mathrm{T}", "T")


def key(tokens: Sequence[Token]) -> str:
    """A label in a form that ignores braces and upright type."""
    return "".join([word(token.text) or token.text for token in tokens if token.text not in ("{", "}")])


def latex_of(node: Scripted) -> str:
    def script(mark: str, tokens: Tokens) -> str:
        text = spell(tokens)
        return "" if not text else mark + text if len(text) == 1 else f"{mark}{{{text}}}"

    return base_text(node) + "'" * node.primes + script("_", node.sub) + script("^", node.sup)


def listed(parts: Sequence[Syntax]) -> str:
    """Arguments that are part of a name, as in f(x) or W(0)."""
    return ", ".join(part.text if isinstance(part, Numeral) else latex_of(scripted(part)) for part in parts)


def index_parts(tokens: Tokens, wanted: int = 1) -> list[Tokens]:
    """The indices in a script. `wanted` decides whether 12 and 2i are one index or two."""
    if len(tokens) < 2:
        return [tokens] if tokens else []
    parts = split(tokens, {","})
    if len(parts) > 1:
        return [atom for part in parts for atom in index_parts(part)]
    atoms, position = [], 0
    while position < len(tokens):
        text, start = tokens[position].text, position
        if not (is_name(text) or text.isdigit() or text in ("(", ":", "*", r"\cdot")):
            return parts
        position = closing(tokens, position) + 1 if text == "(" else position + 1
        while position < len(tokens) and tokens[position].text in ("_", "^", "'"):
            position = position + 1 if tokens[position].text == "'" else argument(tokens, position + 1)[1]
        atoms.append(tokens[start:position])
    numeric = tokens[0].text.isdigit() and (tokens[0].text > "1" or tokens[1].text.isdigit())
    return parts if numeric and wanted < 2 else atoms


class Match(NamedTuple):
    """A use of a name: its indices, and the scripts that are left over."""

    indices: tuple[Tokens, ...]
    sub: Tokens
    sup: Tokens
    primes: int


class Head(Struct, frozen=True, dict=True, cache_hash=True):
    base: str
    sub: tuple[str, ...] = ()
    sup: tuple[str, ...] = ()
    primes: int = 0
    letters: tuple[str, ...] = ()  # the parts that are indices: first those above, then those below
    wrap: str = ""  # the bracket around an upper index

    @classmethod
    def of(cls, node: Scripted, letters: Sequence[str] = ()) -> "Head":
        """The head that `node` declares, in which `letters` stand for indices."""
        if not is_name(base_text(node)):
            raise Unreadable("a name was expected")
        wrap = node.sup[0].text if node.sup and node.sup[0].text in ("(", "[") else ""
        above = tuple(map(key, index_parts(node.sup[1:-1] if wrap else node.sup, 2)))
        below = tuple(map(key, index_parts(node.sub, 2)))
        if set(letters).isdisjoint(above):
            above, wrap = (key(node.sup),) if node.sup else (), ""
        if set(letters).isdisjoint(below):
            below = tuple(map(key, split(node.sub, {","}))) if node.sub else ()
        found = tuple(part for part in (*above, *below) if part in letters)
        return cls(base_text(node), below, above, node.primes, found, wrap)

    def latex(self, node: Scripted) -> str:
        """The name for printing, with a bullet for each index that is not simply its subscript."""

        def script(parts: tuple[str, ...]) -> Tokens:
            return (Token(",".join(r"\bullet" if part in self.letters else part for part in parts)),)

        sub, sup = node.sub, node.sup
        if set(self.sup) & set(self.letters):
            sup = (sup[0], *script(self.sup), sup[-1]) if self.wrap else script(self.sup)
        if set(self.sub) & set(self.letters):
            labels = tuple(part for part in self.sub if part not in self.letters)
            sub = script(labels) if labels else ()
        return latex_of(Scripted(node.base, sub, sup, node.primes))

    @cached_property
    def slots(self) -> tuple[object, ...]:
        """What two declarations of one name share."""
        blanked = (tuple(None if part in self.letters else part for part in parts) for parts in (self.sub, self.sup))
        return (self.base, *blanked, self.primes)

    @cached_property
    def specificity(self) -> int:
        parts = (*self.sub, *self.sup)
        return 3 * (len(parts) + self.primes) - len(self.letters)

    @cached_property
    def label(self) -> str:
        """What the subscript of any use starts with."""
        return self.sub[0] if self.sub and self.sub[0] not in self.letters else ""

    @cached_property
    def labels(self) -> frozenset[str]:
        """The parts that are no indices."""
        return frozenset((*self.sub, *self.sup)).difference(self.letters)

    def match(self, node: Scripted) -> Match | None:
        return _match(self, node.sub, node.sup, node.primes)

    def _indices(self, pattern: tuple[str, ...], parts: list[Tokens]) -> list[Tokens] | None:
        pairs = list(zip(pattern, parts, strict=False))
        if len(pairs) < len(pattern) or any(part not in self.letters and part != key(found) for part, found in pairs):
            return None
        indices = [found for part, found in pairs if part in self.letters]
        labelled = any(word(found[0].text) or found[0].text in ("*", r"\cdot") for found in indices if found)
        return None if labelled else indices

    def below(self, sub: Tokens) -> tuple[list[Tokens], Tokens] | None:
        if not self.sub:
            return [], sub
        parts = split(sub, {","}) if set(self.letters).isdisjoint(self.sub) else index_parts(sub, len(self.sub))
        indices = self._indices(self.sub, parts)
        rest = tuple(token for part in parts[len(self.sub) :] for token in (Token(","), *part))
        return None if indices is None else (indices, rest[1:])

    def above(self, sup: Tokens) -> tuple[list[Tokens], Tokens] | None:
        if not self.sup:
            return [], sup
        if set(self.letters).isdisjoint(self.sup):
            for end in range(len(sup), 0, -1):
                closed = end == len(sup) or sup[end].text in TRANSPOSES or sup[end - 1].text in ("*", ")", "]")
                if closed and (end == len(sup) or self.sup != ("-",)) and key(sup[:end]) == self.sup[0]:
                    return [], sup[end:]
            return None
        if self.wrap:
            if texts(sup[:1]) != (self.wrap,):
                return None
            end = closing(sup, 0)
            inside, rest = sup[1:end], sup[end + 1 :]
        else:
            end = len(sup) - (len(sup) > 1 and sup[-1].text in TRANSPOSES)
            inside, rest = sup[:end], sup[end:]
        parts = index_parts(inside, len(self.sup))
        indices = self._indices(self.sup, parts) if len(parts) == len(self.sup) else None
        return None if indices is None else (indices, rest[texts(rest[:1]) == (",",) :])


@lru_cache(maxsize=4096)
def _match(head: Head, sub: Tokens, sup: Tokens, primes: int) -> Match | None:
    if primes < head.primes:
        return None
    above, below = head.above(sup), head.below(sub)
    if above is None or below is None:
        return None
    return Match((*above[0], *below[0]), below[1], above[1], primes - head.primes)
