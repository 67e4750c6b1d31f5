"""A step in one of its derivation's examples. Every hypothesis that stands there is evaluated, and so is the step."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from derivations import terms as t
from derivations.falsify import Instance, Unevaluable, instance
from derivations.lessons.cases import DIGITS, rounded
from derivations.proofs import Example
from derivations.proofs.examples import TOLERANCE
from derivations.terms import Claim, Context, Name

FAR = (60, 120, 240)  # where a sequence without a limit is seen to keep away from one


class Case(Struct, frozen=True):
    """A step on some values."""

    instance: Instance
    broken: Context = ()  # the hypotheses that the values do not meet
    sources: Sequence[str] = ()  # where the values come from, in words


@lru_cache(maxsize=64)
def _built(
    bind: Callable[[Example], None], seed: int, chosen: tuple[tuple[Name, str], ...], dropped: frozenset[Claim]
) -> Example:
    example = Example(seed % 2**64, {name: json.loads(value) for name, value in chosen}, dropped)
    bind(example)
    return example


def case_in(
    bind: Callable[[Example], None],
    claim: Claim,
    variables: Collection[Name],
    context: Context,
    seed: int = 0,
    chosen: Mapping[Name, Any] = {},
    dropped: Collection[Claim] = (),
    holds: bool | None = None,
) -> Case | None:
    """None if the example is about other names, or a side has no value. The `variables` may have any value.

    Random names without outcomes, and claims that are no relations, go to the sampler, which seeks what `holds` asks.
    """
    frozen = tuple((name, json.dumps(np.asarray(value).tolist())) for name, value in chosen.items())
    with np.errstate(all="ignore"):
        example = _built(bind, seed, frozen, frozenset(dropped))
        claims = [item.claim for item in context]
        names = t.free_names(claim, *claims)
        example.complete((), claims)
        if len(example.lacks(claim.free)) == len(claim.free):
            return None
        missing = [name for name in example.lacks(names) if not name.random]
        example.complete((name for name in missing if name in variables or _is_index(name)), ())
        if unknown := example.lacks(missing):
            raise Unevaluable(f"{unknown[0].latex} has no value")
        described = (pair for pair in example.descriptions if chosen.keys().isdisjoint(pair[1]))
        sources = [words for words, about in described if words and any(name in claim.free for name in about)]
        core = claim.conclusion if isinstance(claim, t.Implies) else claim
        if example.lacks(names) or not isinstance(core, t.Relation):
            found = instance(
                claim, context, seed, {name: x for name, x in example.given.items() if name in names}, holds
            )
            return Case(found, (), sources) if isinstance(found, Instance) else None
        premises = [t.Hypothesis("the premise", claim.premise)] if isinstance(claim, t.Implies) else []
        broken = tuple(item for item in (*context, *premises) if not example.meets(item.claim))
        holds = example.meets(core)
        if (sides := _sides(core, example, holds)) is None:
            return None
        values = _values([*names, *chosen], claim, example)
        return Case(Instance(values, sides, holds, example.matrix), broken, sources)


def _is_index(name: Name) -> bool:
    return name.within not in (None, (t.ONE, t.INFINITY))


def _sides(claim: t.Relation, example: Example, holds: bool) -> tuple[str, str] | None:
    """With enough digits to tell them apart, if they differ."""
    left, right = example.matrix(claim.left), example.matrix(claim.right)
    if np.isfinite(left).all() and np.isfinite(right).all():
        noise = TOLERANCE * holds * (claim.sign == "=") * max(abs(right).max(), abs(right).max() < TOLERANCE)
        pairs = [(rounded(left, digits, noise), rounded(right, digits, noise)) for digits in range(DIGITS, 9)]
        agree = holds and claim.sign == "="
        return next((pair for pair in pairs if (pair[0] == pair[1]) == agree), pairs[0])
    if isinstance(limit := claim.left, t.Limit) and limit.point == t.INFINITY:
        gaps = [abs(example.matrix(t.At(limit.variable, t.term(n), limit.body)) - right).max() for n in FAR]
        if 1 < gaps[0] < gaps[1] < gaps[2]:
            return "no limit: it moves ever further away", rounded(right)
    return None


def _values(names: Sequence[Name], claim: Claim, example: Example) -> dict[str, Any]:
    """As JSON, by the names' LaTeX. A function has its values at the points that the claim names."""
    given, values = example.given, dict[str, Any]()
    uses = [node for node in t.walk(claim) if isinstance(node, t.Use) and node.free.keys() <= claim.free.keys()]
    for name in reversed(names):  # of two that look alike, the step's own
        if name.inputs or callable(given.get(name)):
            own = [use for use in uses if use.name is name and not t.bare_random(use)]
            values |= {name.latex: {str(use): _json(example.value(use)) for use in own}} if own else {}
        else:
            values[name.latex] = _json(given[name] if name.ranges or name.random else example.value(t.Use(name)))
    for group, chances in example.chances.items():
        if own_names := [name.latex for name in group if name in names]:
            values[rf"\Pr({', '.join(own_names)})"] = list(chances)
    return dict(reversed(values.items()))


def _json(value: Any) -> Any:
    array = np.asarray(value, float)
    return (array.astype(int) if (array == array.round()).all() and abs(array).max() < 1e15 else array).tolist()
