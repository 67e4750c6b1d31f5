"""What a chain claims beyond its links: that its ends agree.

Each link holds only where both its sides are defined, so |x| = (√x)² = x has true links and false ends.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from derivations import terms as t
from derivations.steps import Ends, Reading, Step

MAX_LINKS = 100  # a longer chain is compared in parts
_STRONGEST_FIRST: tuple[t.Sign, ...] = ("<", ">", "<=", ">=", "=")
# A reason that may narrow the domain: it gives a cause, or holds a bound.
_RESTRICTING = re.compile(r"(?i)\b(?:since|because)\b|(?:^|[(,;]) *as\b|[<>]|\\(?:[gln]e|in)")
_TOTAL = ("exp", "sin", "cos", "sinh", "cosh", "tanh", "abs", "max", "min")


def with_ends(steps: Sequence[Step]) -> list[Step]:
    """The steps, with the ends of its chain on each link that may lose a part of the domain."""
    result = list(steps)
    for start, claims in _chains(steps):
        places = list(range(start, start + len(claims)))
        if claims and r"\impliedby" in steps[start].expanded:
            places, claims = places[::-1], claims[::-1]
        if risky := [number for number, claim in enumerate(claims[:-1]) if _narrows(*_sides(claim))]:
            context = tuple(dict.fromkeys(item for place in places for item in steps[place].readings[0].context))
            context += tuple(_same_indices(claims))
            spans = (_spanning(claims[number:]) for number in range(len(claims)))
            rests = [Reading(claim, t.relevant(context, claim)) for claim in spans]
            for number in risky:
                place = places[number]
                result[place] = replace(steps[place], ends=Ends(rests[0], *rests[number : number + 2]))
    return result


def _chains(steps: Sequence[Step]) -> Iterator[tuple[int, list[t.Claim]]]:
    """Each longest run of links that need no guess and add up to one claim, and where it starts."""
    start, claims = 0, list[t.Claim]()
    for number, step in enumerate(steps):
        exact = step.readings and not step.readings[0].guesses and not _RESTRICTING.search(step.because)
        claim = step.readings[0].claim if exact else None
        if claim is None or not (claims and step.continues and _follows(claims, claim)):
            yield start, claims
            start, claims = number, []
        if isinstance(claim, t.Implies | t.Iff) or (isinstance(claim, t.Relation) and claim.sign != "!="):
            claims.append(claim)
    yield start, claims


def _follows(earlier: list[t.Claim], claim: t.Claim) -> bool:
    if len(earlier) >= MAX_LINKS:
        return False
    last = earlier[-1]
    if not (isinstance(last, t.Relation) and isinstance(claim, t.Relation)):
        return isinstance(last, t.Implies | t.Iff) and isinstance(claim, t.Implies | t.Iff)
    directions = {item.sign[0] for item in (*earlier, claim) if isinstance(item, t.Relation)} - {"="}
    same_side = last.right.shape == claim.left.shape and _names(last.right) == _names(claim.left)
    return same_side and directions in (set(), {"<"}, {">"})


def _names(side: t.Term) -> set[t.Name | str]:
    """Each link has its own free indices, which are known by their letters."""
    return {name.latex if name.field == "integer" else name for name in side.free}


def _same_indices(claims: list[t.Claim]) -> Iterator[t.Hypothesis]:
    first: dict[str, t.Name] = {}
    for name in t.free_names(*claims):
        index = name.field == "integer" and name.shape == t.SCALAR and not (name.ranges or name.inputs)
        if index and first.setdefault(name.latex, name) is not name:
            yield t.Hypothesis("one index", t.Relation(t.Use(name), "=", t.Use(first[name.latex])))


def _sides(claim: t.Claim) -> tuple[t.Node, t.Node]:
    assert isinstance(claim, t.Relation | t.Implies | t.Iff)
    return (claim.premise, claim.conclusion) if isinstance(claim, t.Implies) else (claim.left, claim.right)


def _spanning(claims: Sequence[t.Claim]) -> t.Claim:
    """From the first side of some links to their last."""
    left, right = _sides(claims[0])[0], _sides(claims[-1])[1]
    if isinstance(left, t.Term) and isinstance(right, t.Term):
        signs = {claim.sign for claim in claims if isinstance(claim, t.Relation)}
        return t.Relation(left, next(sign for sign in _STRONGEST_FIRST if sign in signs), right)
    assert isinstance(left, t.Claim) and isinstance(right, t.Claim)
    return t.Iff(left, right) if all(isinstance(claim, t.Iff) for claim in claims) else t.Implies(left, right)


def _narrows(left: t.Node, right: t.Node) -> bool:
    """Whether the right side may be undefined somewhere that the left is defined."""
    return not set(filter(_is_partial, t.walk(right))) <= set(t.walk(left))


def _is_partial(node: t.Node) -> bool:
    match node:
        case t.Div(_, denominator):
            return bool(denominator.free)
        case t.Pow(base, exponent):
            natural = isinstance(exponent, t.Number) and exponent.value > 0 and exponent.value.denominator == 1
            return bool(base.free) and not natural
        case t.Apply():
            return bool(node.free) and node.function not in _TOTAL
        case t.Use(name):
            return name.body is not None and bool(node.arguments)
        case t.Reduce():
            return t.INFINITY in node.children
    return isinstance(node, t.Cases | t.Derivative | t.Integral | t.Limit)
