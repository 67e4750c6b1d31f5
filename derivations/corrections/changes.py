"""The small changes of a term that may undo a slip, in families, the likeliest first."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import Literal, TypeAlias

from msgspec import Struct

from derivations import terms as t
from derivations.repairs import Site

How: TypeAlias = Literal["negate", "scale", "drop", "replace", "raise", "lower", "unwrap", "swap", "invert"]
MAX_NAMES = 4  # that are tried as a missing factor, or in the place of one name
TWO = t.term(2)
_NO_BASE = (t.Number, t.Mul, t.Div, t.Neg, t.Pow, t.Binder, t.Identity)
_LINEAR = (t.Neg, t.Mul, t.Div, t.Transpose, t.Trace, t.Expectation, t.Integral, t.Derivative, t.Entry, t.Written)


class Change(Struct, frozen=True):
    site: Site
    node: t.Term  # in the place of the site's
    how: How  # the text changes
    of: t.Term  # the part whose text changes
    given: t.Term | str = ""  # the factor, the replacement, the script, or the part to swap with


Family: TypeAlias = Callable[[Sequence[Site], Sequence[t.Use]], Iterator[Change]]  # of a side, given the step's names


def _is_value(site: Site) -> bool:
    return site.role not in ("index", "padding", "limit")


def _starts_product(site: Site) -> bool:
    """Whether a factor here would differ from one further out."""
    outer = site.parent.node if site.parent else None
    linear = isinstance(outer, _LINEAR) or (isinstance(outer, t.Reduce) and outer.operation == "sum")
    return _is_value(site) and not linear and site.node != t.ZERO


def _products(sites: Sequence[Site]) -> list[Site]:
    """Where a factor may be missing. A whole sum comes last, since it needs brackets too."""
    found = (site for site in sites if _starts_product(site) and not _is_power(site))
    return sorted(found, key=lambda site: isinstance(site.node, t.Add))


def _is_power(site: Site) -> bool:
    return site.role == "exponent" and isinstance(_unsigned(site.node), t.Number)


def _is_in_exponent(site: Site) -> bool:
    return site.role == "exponent" or (site.parent is not None and _is_in_exponent(site.parent))


def _unsigned(node: t.Term) -> t.Term:
    return node.operand if isinstance(node, t.Neg) else node


def _factors(node: t.Term) -> list[t.Term]:
    return [*_factors(node.left), *_factors(node.right)] if isinstance(node, t.Mul) else [node]


def _shifted(node: t.Term, step: int) -> t.Term:
    match node:
        case t.Number(value):
            return t.term(value + step)
        case t.Add((*rest, last)) if isinstance(number := _unsigned(last), t.Number):
            total = (number.value if number is last else -number.value) + step
            node, step = t.Add(tuple(rest)) if rest[1:] else rest[0], int(total)
    return node + step if step > 0 else node - -step if step else node


def _replacing(site: Site, options: Sequence[t.Term]) -> Iterator[Change]:
    return (Change(site, new, "replace", site.node, new) for new in dict.fromkeys(options) if new != site.node)


def _signs(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    """A sign that is written comes before one that is missing."""
    missing = []
    for site in sites:
        if isinstance(node := site.node, t.Neg):
            yield Change(site, node.operand, "negate", node.operand)
        elif site.is_added and site.position:
            yield Change(site, -node, "negate", node)
        elif _starts_product(site):
            missing.append(Change(site, -node, "negate", node))
    yield from missing


def _numbers(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    for site in sites:
        if isinstance(node := site.node, t.Number) and _is_value(site) and not _is_power(site):
            yield from _without(site) if node != t.ONE else ()
            near = (node.value + 1, node.value - 1, node.value * 2, node.value / 2) * (node.value.denominator == 1)
            near += (node.value + 2, node.value - 2) * _is_in_exponent(site)
            least = 2 if site.parent and isinstance(site.parent.node, t.Mul | t.Div) and site.position else 1
            yield from _replacing(site, [t.term(each) for each in near if each >= least and each.denominator == 1])
    for site in _products(sites):
        if not isinstance(_unsigned(site.node), t.Number):
            for factor in (TWO, t.ONE / TWO):
                yield Change(site, factor * site.node, "scale", _unsigned(site.node), factor)


def _without(site: Site) -> Iterator[Change]:
    match site.parent and site.parent.node:
        case t.Mul(left, right) | t.Div(left, right) as outer if site.parent:
            rest = left if site.position else right if isinstance(outer, t.Mul) else t.ONE / right
            yield Change(site.parent, rest, "drop", site.node)


def _powers(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    for site in sites:
        if site.role == "exponent" and site.parent and isinstance(power := site.parent.node, t.Pow):
            yield Change(site.parent, power.base, "lower", power)
            options = [_shifted(site.node, step) for step in ((1, 2) if site.node == TWO else (1, -1))]
            if not isinstance(site.node, t.Neg) and power.base != t.E:
                yield from _replacing(site, [each for each in options if each not in (t.ZERO, t.ONE)])
            elif _is_power(site) and isinstance(number := _unsigned(site.node), t.Number):
                yield from _replacing(site, [-t.term(x) for x in (number.value + 1, number.value - 1) if x > 0])
    for site in filter(_is_value, sites):
        node, outer = site.node, site.parent and site.parent.node
        if isinstance(node, t.Apply) and node.function == "sqrt":
            yield Change(site, node.arguments[0], "unwrap", node)
        elif node.is_square and not isinstance(node, _NO_BASE) and not isinstance(outer, t.Pow | t.Written | t.Entry):
            power = TWO if node.is_scalar else -t.ONE
            yield Change(site, node**power, "raise", node, "2" if node.is_scalar else "{-1}")


def _matrices(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    for site in sites:
        node, outer = site.node, site.parent and site.parent.node
        if node.is_square and not node.is_scalar:
            if isinstance(node, t.Transpose):
                yield Change(site, node.operand, "lower", node)
            elif isinstance(node, t.Use) and not isinstance(outer, t.Transpose | t.Entry):
                yield Change(site, node.T, "raise", node, r"\top")
    for site in sites:
        if isinstance(node := site.node, t.Kronecker):
            yield Change(site, t.Kronecker(node.right, node.left), "swap", node.left, node.right)
        if isinstance(site.node, t.Mul) and not (site.parent and isinstance(site.parent.node, t.Mul)):
            factors = _factors(site.node)
            for a, b in combinations([n for n, each in enumerate(factors) if not each.is_scalar], 2):
                if factors[a] != factors[b] and factors[a].shape == factors[b].shape:
                    order = [factors[{a: b, b: a}.get(n, n)] for n in range(len(factors))]
                    try:
                        yield Change(site, reduce(t.Mul, order), "swap", factors[a], factors[b])
                    except t.ShapeError:
                        continue


def _indices(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    integers = [each for each in names if each.name.field == "integer" and each.is_scalar and not each.indices]
    for site in sites:
        match site.node:
            case t.Use(_, (first, second)) as node if first != second:
                yield Change(site, node.having(indices=(second, first)), "swap", first, second)
            case t.Entry(array, first, second) if first != second and array.is_square:
                yield Change(site, t.Entry(array, second, first), "swap", first, second)
        if site.role in ("index", "limit") and site.node != t.INFINITY:
            bound = site.bound[site.role == "limit" :]
            fitting = [each for each in integers if _is_size(each.name) == (site.role == "limit")]
            others = [*(name.use for name in bound), *fitting] * (site.role == "index" or bool(site.node.free))
            yield from _replacing(
                site, [*list(dict.fromkeys(others))[:MAX_NAMES], _shifted(site.node, 1), _shifted(site.node, -1)]
            )


def _is_size(name: t.Name) -> bool:
    return name.within is None or name.within[1] == t.INFINITY


def _parts(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    """A fraction that is upside down, and a factor or a term too many."""
    for site in sites:
        if isinstance(node := site.node, t.Div) and node.is_scalar:
            yield Change(site, node.denominator / node.numerator, "invert", node)
    for site in sites:
        if not isinstance(site.node, t.Number | t.Mul):
            yield from _without(site)
        if site.parent and isinstance(total := site.parent.node, t.Add):
            rest = total.terms[: site.position] + total.terms[site.position + 1 :]
            yield Change(site.parent, t.Add(rest) if rest[1:] else rest[0], "drop", _unsigned(site.node))


def _kind(use: t.Use) -> object:
    return use.shape, use.name.field, use.name.random


def _symbols(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    """A name that stands for another."""
    for site in filter(_is_value, sites):
        if isinstance(node := site.node, t.Use) and not node.arguments:
            alike = [each for each in names if _kind(each) == _kind(node)]
            yield from _replacing(site, alike[: MAX_NAMES + 1])


def _missing(sites: Sequence[Site], names: Sequence[t.Use]) -> Iterator[Change]:
    """A name that is missing as a factor."""
    scalars = [each for each in names if each.is_scalar and (each.name.field != "integer" or _is_size(each.name))]
    scalars = [each for each in scalars if not each.name.random]
    for site in _products(sites):
        for name in scalars[:MAX_NAMES]:
            for factor in (name, t.ONE / name):
                yield Change(site, factor * site.node, "scale", _unsigned(site.node), factor)


def is_idle(claim: t.Claim) -> bool:
    """Whether it is no use as a repair: its shapes do not fit, or its sides are the same."""
    match claim:
        case t.Implies(premise, conclusion) | t.Iff(premise, conclusion):
            return premise == conclusion or is_idle(conclusion)
        case t.Relation(left, _, right):
            return left == right
    return isinstance(claim, t.Misshapen)


def _cancellations(node: t.Term) -> int:
    """How many of its parts are x - x or x / x."""
    parts = list(t.walk(node))
    sums = (part.terms for part in parts if isinstance(part, t.Add))
    opposites = sum(isinstance(each, t.Neg) and each.operand in terms for terms in sums for each in terms)
    return opposites + sum(isinstance(part, t.Div) and part.numerator == part.denominator for part in parts)


def only_cancels(change: Change, old: t.Term, new: t.Term) -> bool:
    """Whether it puts one name for another so as to make two parts of its side the same, which says nothing."""
    renames = change.how == "replace" and isinstance(change.node, t.Use)
    return renames and _cancellations(new) > _cancellations(old)


# Each tier is tried on the likelier side, and then on the other.
TIERS: tuple[tuple[Family, ...], ...] = (
    (_signs,),
    (_numbers, _matrices, _indices, _powers, _symbols, _parts),
    (_missing,),
)
