"""The part of a relation in which its sides differ."""

from collections.abc import Iterator

from derivations import terms as t
from derivations.lessons.working.algebra import Product, added, inside, key, product, spelled, summands
from derivations.terms import Relation, Term


def narrower(claim: Relation) -> Iterator[Relation]:
    """Ever smaller relations, each of which would give the one before."""
    for narrow in (
        (_without_terms, _without_factors, _within) if claim.sign == "=" else (_without_terms, _without_factors)
    ):
        if (found := narrow(claim)) is not None:
            yield found
            yield from narrower(found)
            return


def _without_terms(claim: Relation) -> Relation | None:
    lefts, rights = ([product(each) for each in getattr(side, "terms", [side])] for side in (claim.left, claim.right))
    common = set(map(spelled, lefts)) & set(map(spelled, rights))
    left, right = (added((x for x in parts if spelled(x) not in common), claim.left.shape) for parts in (lefts, rights))
    return Relation(left, claim.sign, right) if common and key(left) != key(right) else None


def _without_factors(claim: Relation) -> Relation | None:
    if summands(claim.left)[1:] or summands(claim.right)[1:]:
        return None
    a, b = product(claim.left), product(claim.right)
    theirs = {(key(base), power) for base, power in b.scalars}
    scalars = tuple((base, power) for base, power in a.scalars if (key(base), power) in theirs)
    common = Product(abs(a.number) if a.number == b.number and a.number else Product().number, scalars)
    left, right = ((each * common**-1).term for each in (a, b))
    return Relation(left, claim.sign, right) if common != Product() and key(left) != key(right) else None


def _within(claim: Relation) -> Relation | None:
    left, right = claim.left, claim.right
    if type(left) is not type(right) or isinstance(left, t.Derivative | t.At):
        return None
    pairs = [(a, b) for a, b in zip(inside(left), inside(right), strict=False) if a != b]
    if len(pairs) != 1 or len(left.children) != len(right.children):
        return None
    [(a, b)] = pairs
    if not (isinstance(a, Term) and isinstance(b, Term) and a.shape == b.shape):
        return None
    return Relation(a, "=", b) if left.map(lambda child: b if child is a else child) == right else None
