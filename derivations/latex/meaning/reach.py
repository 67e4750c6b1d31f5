"""How far an extreme reaches in a sum, as in \\min_w L(w) + R(w)."""

from collections.abc import Iterator, Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.problems import real_letters, shows
from derivations.latex.meaning.regions import regions
from derivations.latex.meaning.tabled import operator_name
from derivations.latex.syntax import Bracket, Item, Sum, base_text, items_of, product_of, scripted

_EXTREMES = ("max", "min", "sup", "inf")
_BEST = ("arg", "argmax", "argmin")


def regrouped(attempt: Attempt, node: Sum) -> Sum:
    """The sum with a bracket around all that its first such operator takes."""
    for number, (sign, part) in enumerate(node.terms[:-1]):
        items, later = items_of(part), node.terms[number + 1 :]
        places = [n for n, item in enumerate(items) if operator_name(item.node) in (*_EXTREMES, *_BEST)]
        if not places:
            continue
        if attempt.scope.stand_ins is None:
            letters = real_letters(attempt, [*items[places[0] :], *(Item("", other) for _, other in later)])
        else:
            letters = set(_letters(items[places[0] :]))
        count = max((n for n, (_, other) in enumerate(later, 1) if shows(attempt, other, letters)), default=0)
        start = next((n for n in range(places[0], len(items)) if n not in places), len(items))
        if operator_name(items[places[0]].node) in _BEST:
            if count < len(later) and count:
                raise Unreadable("it is not clear how far arg max or arg min reaches; add brackets")
        elif count and attempt.alternatively("a maximum or a minimum ends at the next term"):
            continue
        if count and start < len(items):
            body = Bracket("(", Sum((("+", product_of(items[start:])), *later[:count])))
            whole = product_of([*items[:start], Item("", body)])
            return regrouped(attempt, Sum((*node.terms[:number], (sign, whole), *later[count:])))
    return node


def _letters(items: Sequence[Item]) -> Iterator[str]:
    """The letters that the extremes at the head of a product bind."""
    for item in items:
        if operator_name(item.node) not in (*_EXTREMES, *_BEST):
            return
        for region in regions(scripted(item.node).sub) if scripted(item.node).sub else ():
            yield from (*map(base_text, region.variables), *region.loose)
