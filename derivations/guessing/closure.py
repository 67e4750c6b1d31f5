"""Whether the two sides of a claim are made of the same names, so that nothing unstated could explain a difference."""

from collections.abc import Set

from derivations import terms as t
from derivations.guessing.facts import variables
from derivations.guessing.mentions import Key
from derivations.latex.layout import Side
from derivations.latex.tokens import texts
from derivations.steps import Reading
from derivations.terms import walk


def has(node: t.Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in walk(node))


def applies(node: t.Node, *functions: str) -> bool:
    return any(isinstance(part, t.Apply) and part.function in functions for part in walk(node))


def unknowns(node: t.Node, reading: Reading) -> set[t.Name]:
    """The names that a value depends on, less sizes and indices. A name with a law stands for its parameters."""
    names = set(node.free)
    for item in reading.context:
        if isinstance(item.claim, t.Distributed) and item.claim.name in names:
            names = (names | set(item.claim.free)) - {item.claim.name}
    return {name for name in names if name.field != "integer"}


def added_and_subtracted(side: Side) -> set[Key]:
    """The names that a side has in two terms and after a minus, as when a mean is subtracted and added again."""
    places: dict[Key, list[int]] = {}
    for use in variables(side):
        if use.token in side.tokens:
            places.setdefault(use.key, []).append(side.tokens.index(use.token))
    said = texts(side.tokens)
    spans = {key: (min(found), max(found)) for key, found in places.items()}
    return {key for key, (start, end) in spans.items() if "-" in said[:end] and {"+", "-"} & set(said[start:end])}


def is_closed(reading: Reading, cancelling: Set[t.Name] = frozenset()) -> bool:
    """One side may lack the `cancelling` names, and a derivative, an integral or a limit may lose any value."""
    match reading.claim:
        case t.Relation(left, "=", right):
            small = set[t.Name]()
        case t.BigO(left, right, _, variable):
            small = {variable}
        case t.Implies(t.Relation(sign="=") as a, t.Relation(sign="=") as b) | t.Iff(
            t.Relation(sign="=") as a, t.Relation(sign="=") as b
        ):
            return unknowns(a, reading) == unknowns(b, reading)
        case _:
            return False
    before, after = (unknowns(side, reading) - small for side in (left, right))
    if _may_rest_on_prose(left, right, before | after):
        return False
    if not before and not after:
        return left.free.keys() == right.free.keys()
    if (before <= after or after <= before) and before & after and before ^ after <= cancelling:
        return True
    lost = bool(after) and after < before and not any(name.inputs for name in before - after)
    return lost and has(left, t.Derivative, t.Integral, t.Limit)


def _may_rest_on_prose(left: t.Term, right: t.Term, names: Set[t.Name]) -> bool:
    """Random names may be independent, a sum may be written out for one size, and a sign may be known."""
    lawless = any(name.random for name in names)
    independent = lawless and sum(1 + bool(name.ranges) for name in left.free | right.free if name.random) > 1
    written_out = has(left, t.Reduce) != has(right, t.Reduce) and _has_second_entry(left) != _has_second_entry(right)
    kinks = [applies(side, "max", "min", "abs", "sign") for side in (left, right)]
    return independent or written_out or kinks[0] != kinks[1] or has(left, t.Cases) or has(right, t.Cases)


def _has_second_entry(term: t.Term) -> bool:
    lookups = (node for node in walk(term) if isinstance(node, t.Use | t.Entry))
    return any(t.term(2) in (node.indices if isinstance(node, t.Use) else node.args[1:]) for node in lookups)


def is_computation(claim: t.Claim) -> bool:
    """Whether a lone equation works something out: an expansion, a derivative, an integral or a call."""
    if not isinstance(claim, t.Relation) or any(name.inputs for name in claim.free):
        return isinstance(claim, t.BigO)  # with an unknown function, it may be a differential or a functional equation
    left = claim.left
    if isinstance(left, t.Use) and left.arguments:
        return has(left, t.Derivative) or not all(isinstance(item, t.Use) for item in left.arguments)
    return isinstance(left, t.Derivative | t.Integral)
