"""When a step that is false as read deserves a flag, and which usual restrictions to try before objecting."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from derivations.guessing.facts import variables
from derivations.guessing.mentions import Key, letter
from derivations.guessing.notes import SQUARE
from derivations.guessing.parts import Part
from derivations.guessing.staging import Staged
from derivations.latex.declarations import trait
from derivations.latex.layout import Side
from derivations.latex.scope import walk
from derivations.latex.tokens import texts
from derivations.steps import Reading
from derivations.terms import (
    ONE,
    SCALAR,
    ZERO,
    Apply,
    BigO,
    Cases,
    Claim,
    Derivative,
    Distributed,
    Entry,
    Hypothesis,
    Iff,
    Implies,
    Integral,
    Limit,
    Name,
    Node,
    Norm,
    Number,
    Pow,
    Reduce,
    Relation,
    Term,
    Use,
)

_WEIGHTS = ("p", "q", r"\pi")
_POSITIVE = (r"\sigma", r"\tau", r"\lambda", r"\eta", r"\Delta", r"\epsilon", r"\varepsilon")


def unknowns(node: Node, reading: Reading) -> set[Name]:
    """The names that a value depends on, less sizes and indices. A name with a law stands for its parameters."""
    names = {name for name in node.free if name.field != "integer"}
    for item in reading.context:
        if isinstance(item.claim, Distributed) and item.claim.name in names:
            names = (names | {name for name in item.claim.free if name.field != "integer"}) - {item.claim.name}
    return names


def added_and_subtracted(side: Side) -> set[Key]:
    """The names that a side has twice with a minus between, as when a mean is subtracted and added again."""
    places: dict[Key, list[int]] = {}
    for use in variables(side):
        if use.token in side.tokens:
            places.setdefault(use.key, []).append(side.tokens.index(use.token))
    said = texts(side.tokens)
    return {
        key
        for key, found in places.items()
        if found[1:] and "-" in said[: max(found)] and {"+", "-"} & set(said[min(found) : max(found)])
    }


def is_closed(reading: Reading, cancelling: Set[Name] = frozenset()) -> bool:
    """Whether both sides are made of the same names, so that no unstated definition could explain a difference.

    A derivative, an integral or a limit may lose names.
    """
    match reading.claim:
        case Relation(left, "=", right):
            ignored = set[Name]()
        case BigO(left, right, _, variable):
            ignored = {variable}
        case Implies(Relation(sign="=") as premise, Relation(sign="=") as conclusion) | Iff(
            Relation(sign="=") as premise, Relation(sign="=") as conclusion
        ):
            return unknowns(premise, reading) == unknowns(conclusion, reading)
        case _:
            return False
    before, after = (unknowns(side, reading) - ignored for side in (left, right))
    if sum(name.random + bool(name.random and name.ranges) for name in before | after) > 1:
        return False  # they may be independent
    if has(left, Reduce) != has(right, Reduce) and _numbered(left) != _numbered(right):
        return False  # a sum may be written out for a particular size
    if has(left, Cases) or has(right, Cases) or _has_kink(left) != _has_kink(right):
        return False  # the prose may give a sign
    if before == after or (before & after and before ^ after <= cancelling and (before < after or after < before)):
        return bool(before) or _integers(left) == _integers(right)
    lost = not any(name.inputs for name in before - after)
    return bool(after) and after < before and lost and has(left, Derivative, Integral, Limit)


def _has_kink(term: Term) -> bool:
    return any(isinstance(node, Apply) and node.function in ("max", "min", "abs", "sign") for node in walk(term))


def _numbered(term: Term) -> bool:
    indices = (index for node in walk(term) if isinstance(node, Use | Entry) for index in node.children[-2:])
    return any(isinstance(index, Number) and index.value == 2 for index in indices)


def _integers(term: Term) -> set[Name]:
    return set(term.free)


def has(node: Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in walk(node))


def is_computation(claim: Claim) -> bool:
    """Whether a lone equation works something out: its left side is a derivative or a call of what is defined."""
    if not isinstance(claim, Relation | BigO):
        return False
    if any(name.inputs for name in claim.free) and not isinstance(claim, BigO):
        return False  # it may be a differential or a functional equation
    called = (
        isinstance(claim.left, Use)
        and bool(claim.left.arguments)
        and not all(isinstance(item, Use) for item in claim.left.arguments)
    )
    return (
        isinstance(claim, BigO)
        or called
        or isinstance(claim.left, Derivative | Integral)
        or (
            isinstance(claim.left, Use)
            and claim.left.name.body is not None
            and has(claim.left, Derivative)
            and bool(claim.left.arguments)
        )
    )


def restricted(reading: Reading, staged: Staged, *, solving: bool) -> Reading | None:
    """The reading with the adjectives that the prose gave or that convention implies, if there are any."""
    claims = [reading.claim, *(item.claim for item in reading.context if item.label.startswith("assume"))]
    nodes = [node for claim in claims for node in walk(claim)]
    radicands = {name for node in nodes for part in _radicands(node) for name in part.free}
    summed = any(isinstance(node, Reduce) for node in nodes)
    integrated = any(
        isinstance(node, Integral | Limit | Norm) or (isinstance(node, Apply) and node.function == "abs")
        for node in nodes
    )
    integrated |= isinstance(reading.claim, Relation) and reading.claim.sign != "="
    found: list[tuple[str, Claim]] = []
    for name in dict.fromkeys(name for claim in claims for name in claim.free):
        if (part := staged.parts.get(name)) is None:
            continue
        label = part.key.latex()
        if adjective := next(_adjectives(name, part, summed), ""):
            found.append((f"{label} is {adjective.replace('simplex', 'positive, with sum 1')}", trait(name, adjective)))
        elif (
            name.shape == SCALAR
            and not name.random
            and (name in radicands or (integrated and part.key.base in _POSITIVE))
        ):
            found.append((f"{label} is positive", trait(name, "positive")))
        elif solving and name.shape == SCALAR and not name.ranges and not name.inputs:
            found.append((f"{label} is not 0", Relation(Use(name), "!=", ZERO)))
    if not found:
        return None
    context = (*reading.context, *(Hypothesis(label, claim) for label, claim in found))
    return replace(reading, context=context, guesses=(*reading.guesses, *(label for label, _ in found)))


def _adjectives(name: Name, part: Part, summed: bool) -> Iterator[str]:
    stated: Sequence[str] = part.note.adjectives[::-1]
    if name.shape[0] == name.shape[1] != ONE:
        yield from sorted((adjective for adjective in stated if adjective in SQUARE), key="symmetric".__eq__)
        if letter(part.key.base) == r"\Sigma":
            yield "positive-definite"
    listed = (name.shape == SCALAR and len(name.ranges) == 1) or (name.shape[0] != ONE == name.shape[1])
    if listed and summed and not name.inputs and ("simplex" in stated or letter(part.key.base) in _WEIGHTS):
        yield "simplex"


def _radicands(node: Node) -> Sequence[Term]:
    """What is usually positive: under a root or a logarithm, or raised to a power that need not be whole."""
    match node:
        case Apply("log" | "sqrt" | "gamma", arguments):
            return () if any(has(argument, Apply) and _has_abs(argument) for argument in arguments) else arguments
        case Pow(base, exponent) if (
            has(exponent, Use)
            or not all(part.value.denominator == 1 for part in walk(exponent) if isinstance(part, Number))
            or len(exponent.children) > 1
        ):
            return (base,)
    return ()


def _has_abs(term: Term) -> bool:
    return any(isinstance(part, Apply) and part.function == "abs" for part in walk(term))
