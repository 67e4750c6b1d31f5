"""Equations and inequalities with O(), o(), Θ() or Ω().

A side with an order stands for a set of functions. A link says that each function on its left is related to some
function on its right.
"""

from collections.abc import Iterator
from itertools import pairwise

from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.approximations import approximated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.conditions import all_of
from derivations.latex.meaning.names import check_unlayered
from derivations.latex.meaning.remainders import KINDS, Remainder, Split, Splitter, is_zero, magnitude, size
from derivations.latex.meaning.tendency import Tendency, check_dependence, moving, presumed, stated
from derivations.latex.syntax import Bracket, Syntax, base_text, descend, items_of, scripted
from derivations.latex.tokens import texts
from derivations.terms import ONE, ZERO, Add, Apply, Claim, Filled, Name, Or, Relation, Term, free_names

Orders = dict[Name, tuple[str, Term]]
_AT_MOST, _AT_LEAST = (r"\le", "<"), (r"\ge", ">")
_NOT_SMALL = "it fails if its remainders are small enough to be taken to first order, but they may not be"


def has_orders(attempt: Attempt, link: Link) -> bool:
    """Θ and Ω name many things, so they are orders only under a stated limit."""
    if link.sign.text not in ("=", r"\approx", r"\sim", *_AT_MOST, *_AT_LEAST):
        return False
    if link.left.said.isdisjoint(KINDS) and link.right.said.isdisjoint(KINDS):
        return False
    said, scope = texts((*link.left.tokens, *link.right.tokens)), attempt.scope
    found = (text for text, after in pairwise(said) if text in KINDS and after in ("(", "'"))
    return any(text not in scope.bindings and (KINDS[text] in "Oo" or scope.limit) for text in found)


def with_orders(attempt: Attempt, link: Link) -> list[Claim]:
    sign, trees = link.sign.text, (link.left.tree, link.right.tree)
    orders: Orders = {}
    attempt.orders = orders
    left, right = map(attempt.term, trees)
    attempt.orders = None
    before, after = ([name for name in side.free if name in orders] for side in (left, right))
    primed = any(base_text(part) in KINDS and scripted(part).primes for part in descend(trees))
    if primed or (sign == "=" and _is_call(trees[0]) and not after):
        raise Unreadable("O seems to be a function here, and no order", r"let O : \mathbb{R} \to \mathbb{R}")
    if not orders:
        raise Unreadable("an order of growth is not read in this place")
    kept = None if after else Splitter(orders, lambda _: -1, every=False).split(left).main
    if kept is not None and kept != right and len(before) == 1 and not link.continues and sign != r"\approx":
        # As in 1 - O(1/n) ≤ p, which speaks of some function on the left.
        left, right, before, after = right, left, after, before
        sign = r"\ge" if sign in _AT_MOST else r"\le" if sign in _AT_LEAST else sign
    if not after and sign == "=":
        raise Unreadable("its remainder is dropped; keep it, or write \\approx")
    tendency = _tendency(attempt, orders, left, right)
    if left.free.keys() - orders.keys():
        check_dependence(attempt, tendency.variable, left, right)
    tight = _tight(tendency, orders, left, sign, right) if any(kind in "ΘΩ" for kind, _ in orders.values()) else None
    return _compared(attempt, tendency, orders, left, sign, right) if tight is None else [tight]


def _is_call(node: Syntax) -> bool:
    items = items_of(node)
    return len(items) == 2 and base_text(items[0].node) in KINDS and isinstance(items[1].node, Bracket)


def _splits(attempt: Attempt, splitters: tuple[Splitter, Splitter], left: Term, right: Term) -> tuple[Split, Split]:
    a, b = splitters[0].split(left), splitters[1].split(right)
    mains = fitted(attempt, [a.main, b.main], spread=False)
    return Split(mains[0], a.remainders), Split(mains[1], b.remainders)


def _tendency(attempt: Attempt, orders: Orders, left: Term, right: Term) -> Tendency:
    written = [order for _, order in orders.values()]
    if found := stated(attempt, left, right, *written):
        return found
    rough = Splitter(orders, lambda _: -1, every=False)
    a, b = _splits(attempt, (rough, rough), left, right)
    rest, kept = (a, b) if b.remainders else (b, a)
    first = next(orders[name][1] for name in free_names(right, left) if name in orders)
    variable = moving(attempt, first if first.free.keys() <= magnitude(kept[1]).free.keys() else ONE, a.main, b.main)
    return presumed(attempt, variable, rest.main, kept.main, magnitude(kept.remainders))


def _compared(attempt: Attempt, tendency: Tendency, orders: Orders, left: Term, sign: str, right: Term) -> list[Claim]:
    check_unlayered(attempt, tendency.variable, left, right)
    splitters = Splitter(orders, tendency.growth, every=True), Splitter(orders, tendency.growth, every=False)
    a, b = _splits(attempt, splitters, left, right)
    if not all(map(splitters[1].is_small, splitters[1].provisos)) and right.is_scalar:
        lowered = splitters[1].logarithm(right)  # as in n^{O(1)}, which no expansion describes
        if lowered != Apply("log", (right,)):
            left, right = splitters[0].logarithm(left), lowered
            splitters = Splitter(orders, tendency.growth, every=True), Splitter(orders, tendency.growth, every=False)
            a, b = _splits(attempt, splitters, left, right)
    provisos = dict.fromkeys(each for splitter in splitters for each in splitter.provisos)
    if not all(map(splitters[0].is_small, provisos)) or (splitters[0].rough and is_zero(b.main)):
        attempt.inexact = _NOT_SMALL
    if not b.remainders and sign in (r"\approx", r"\sim"):
        claims = [approximated(attempt, tendency, a.main, b.main, a.remainders)]
    elif sign in (*_AT_MOST, *_AT_LEAST):
        claims = list(_bounded(tendency, a, sign, b))
    else:
        claims = [] if a.main == b.main else [_within(tendency, "O", a.main, b.main, b.remainders)]
        claims += (_within(tendency, *each, ZERO, b.remainders) for each in a.remainders if each not in b.remainders)
    claims += (_within(tendency, *each, ZERO, [Remainder("o", ONE)]) for each in provisos)
    return [all_of(claims) if claims else Relation(a.main, "=", b.main)]


def _within(tendency: Tendency, kind: str, left: Term, right: Term, allowed: list[Remainder]) -> Claim:
    """That O() or o() of the gap between two terms lies within the remainders. o(g) does if g is O() of them."""
    if kind == "o":
        return tendency.claim(left, right, magnitude(allowed))
    groups = ([each for each in allowed if each.kind == wanted] for wanted in "Oo")
    claims = [tendency.claim(left, right, magnitude(group), group[0].kind) for group in groups if group]
    return Or(tuple(claims)) if claims[1:] else claims[0]


def _positive_part(value: Term) -> Term:
    return Apply("max", (value, ZERO if value.is_scalar else Filled(ZERO, *value.shape)))


def _bounded(tendency: Tendency, left: Split, sign: str, right: Split) -> Iterator[Claim]:
    """The excess is within the remainders on the right. Those on the left are too, or else within the slack."""
    if sign in _AT_LEAST and is_zero(right.main) and right.remainders and not left.remainders:
        raise Unreadable("being at least O(...) says nothing; write \\Omega(...) for a lower bound")
    low, high = (left.main, right.main) if sign in _AT_MOST else (right.main, left.main)
    excess = low if is_zero(high) else low - high
    slack = Remainder("o", size(excess))
    if low != high:
        zero = ZERO if excess.is_scalar else Filled(ZERO, *excess.shape)
        yield _within(tendency, "O", _positive_part(excess), zero, right.remainders or [slack])
    elif not right.remainders:
        raise Unreadable("its remainder is dropped, and nothing makes up for it")
    for each in (each for each in left.remainders if each not in right.remainders):
        yield _within(tendency, *each, ZERO, [*right.remainders, *[slack] * (low != high)])


def _tight(tendency: Tendency, orders: Orders, left: Term, sign: str, right: Term) -> Claim | None:
    """A link with Θ or Ω, which bound the size of a term from below. None if only Θ's upper bound matters."""
    before, after = ([orders[name][0] for name in side.free if name in orders] for side in (left, right))
    if "Ω" not in before and sign not in _AT_LEAST and after and set(after) <= set("Oo"):
        return None
    splitter = Splitter(orders, tendency.growth, every=True)
    a, b = splitter.split(left), splitter.split(right)
    if splitter.provisos or splitter.rough or after not in (["Θ"], ["Ω"]) or not (left.is_scalar and right.is_scalar):
        raise Unreadable("Θ(...) and Ω(...) are read only as the one remainder on the right")
    order, gap = magnitude(b.remainders), a.main if is_zero(b.main) else Add((a.main, -b.main))
    if set(before) & set("ΘΩ"):
        if before not in (["Θ"], after) or a.main != b.main:
            raise Unreadable("Θ(...) and Ω(...) are read on the left only in place of one on the right")
        gap, a = magnitude(a.remainders), Split(ZERO, [])
    if sign != "=" and (not is_zero(b.main) or sign not in (*_AT_LEAST, *_AT_MOST * (after == ["Θ"]))):
        raise Unreadable("an inequality is read only with a lone Θ(...) or Ω(...) as its bound")
    claims = [_within(tendency, *each, ZERO, [Remainder("o", gap)]) for each in a.remainders]
    if sign != "=":
        gap = _positive_part(gap)
    claims += [tendency.claim(order, ZERO, gap)] * (sign not in _AT_MOST)
    claims += [tendency.claim(gap, ZERO, order)] * (after == ["Θ"] and sign not in _AT_LEAST)
    return all_of(claims)
