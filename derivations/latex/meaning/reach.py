"""How far an extreme reaches in a sum, as in \\min_w L(w) + R(w)."""

from collections.abc import Iterator, Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.regions import regions
from derivations.latex.meaning.spelling import words
from derivations.latex.meaning.stand_ins import alike
from derivations.latex.meaning.tabled import OPERATIONS, operator_name
from derivations.latex.syntax import Bracket, Item, Sum, Syntax, base_text, descend, items_of, product_of, scripted

_EXTREMES = ("max", "min", "sup", "inf")
_BEST = ("arg", "argmax", "argmin")


def regrouped(attempt: Attempt, node: Sum) -> Sum:
    """The sum with a bracket around all that its first such operator takes."""
    for number, (sign, part) in enumerate(node.terms[:-1]):
        items, later = items_of(part), node.terms[number + 1 :]
        places = [n for n, item in enumerate(items) if operator_name(item.node) in (*_EXTREMES, *_BEST)]
        if not places or not (letters := set(_letters(items[places[0] :]))):
            continue
        count = max((n for n, (_, other) in enumerate(later, 1) if _uses(attempt, other, letters)), default=0)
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


def _uses(attempt: Attempt, node: Syntax, letters: set[str]) -> bool:
    """Whether a term has one of the letters, or a name defined by one, without binding it itself."""
    own = (words(part) for part in descend(node) if operator_name(part) in (*OPERATIONS, *_BEST))
    free = letters.difference(*own)
    names = (name for text in words(node) for binding in alike(attempt, text) for name in binding.name.free)
    return not free.isdisjoint((*words(node), *(name.latex for name in names)))
