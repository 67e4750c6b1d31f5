"""Definitions that go without saying: a barred letter is a mean, and a small letter is a part of its capital."""

import re
from collections.abc import Iterator, Sequence

from derivations.latex.layout import Side
from derivations.latex.typography import letter
from derivations.reading.context.facts import Fact
from derivations.reading.names.mentions import Key, is_bold, is_capital, variables
from derivations.reading.names.sides import side_of, typed

_COUNT = re.compile(r"\\sum(?:_\{[^{}]*\})?\^\{? ?([A-Za-z])\b")


def _convention(name: str, body: str) -> Fact:
    return Fact(side_of(typed(name)), "=", side_of(typed(body)), "definition", f"{name} = {body}", "")


def _undefined(sides: Sequence[Side], chosen: Sequence[Fact]) -> list[Key]:
    used = dict.fromkeys([use.key for use in (*variables(*sides), *(use for fact in chosen for use in fact.needs))])
    return [key for key in used if not any(fact.head.key.covers(key) for fact in chosen)]


def conventions(sides: Sequence[Side], chain: Sequence[Side], chosen: Sequence[Fact]) -> list[Fact]:
    """Those that bear on some sides of a chain, beside the `chosen` definitions."""
    keys = _undefined(sides, chosen)
    if not any(key.base.startswith(r"\bar") or key.wrap for key in keys):
        return []
    families = [key for key in (*keys, *(use.key for use in variables(*sides, *chain))) if key.parts == (None,)]
    in_sight = (side.text for side in (*sides, *chain, *(fact.right for fact in chosen)))
    count = next((match[1] for text in in_sight for match in _COUNT.finditer(text)), None)
    found = {}
    for family in families:
        member, mean, vector = family.latex("i"), rf"\bar{{{family.base}}}", rf"\mathbf{{{family.base}}}"
        if Key(mean) in keys:
            total = rf"\frac{{1}}{{{count}}} \sum_{{i=1}}^{{{count}}} {member}"
            found[mean] = total if count else rf"\frac{{\sum_i {member}}}{{\sum_i 1}}"
        whole = Key(vector) in keys or any(fact.head.key == Key(vector) for fact in chosen)
        if family.wrap and whole and family in keys:
            found[member] = f"{vector}_i"
    return [_convention(name, body) for name, body in found.items()]


def slices(sides: Sequence[Side], chosen: Sequence[Fact]) -> Iterator[list[Fact]]:
    """The bold vectors x_i as the rows of the matrix X, and then as its columns."""
    keys = _undefined(sides, chosen)
    matrices = {letter(key.base).lower(): key.base for key in keys if is_capital(key.base) and len(key.parts) != 1}
    families = [key for key in keys if key.parts == (None,) and is_bold(key.base) and letter(key.base) in matrices]
    for pattern in (r"(%s_{i,:})^\top", "%s_{:,i}") if families else ():
        yield [_convention(key.latex("i"), pattern % _bold(matrices[letter(key.base)], keys)) for key in families]


def _bold(base: str, keys: Sequence[Key]) -> str:
    return base if is_bold(base) or Key(base) in keys else rf"\mathbf{{{base}}}"
