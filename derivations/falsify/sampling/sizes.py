"""The choices of sizes at which a step is tried."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from derivations.falsify.arithmetic import Floats
from derivations.falsify.evaluation.scope import Meter
from derivations.falsify.evaluation.truth import judge
from derivations.falsify.sampling.plan import Plan
from derivations.falsify.sampling.space import Sizes, sizes_scope

Choice = tuple[int, ...]


def _allowed(plan: Plan, meter: Meter, choices: list[Choice]) -> list[Choice]:
    choices = list(dict.fromkeys(choices))
    if not plan.size_claims:
        return choices
    table = np.array(choices, float).reshape(len(choices), len(plan.sizes), 1, 1)
    scope = sizes_scope(plan, meter, Floats(), {name: table[:, n] for n, name in enumerate(plan.sizes)})
    met = np.ones(len(choices), bool)
    for piece in plan.size_claims:
        met &= judge(piece.claim, scope) < 0
    return [choice for choice, kept in zip(choices, met, strict=True) if kept]


def _named(plan: Plan, choices: list[Choice]) -> list[Sizes]:
    return [dict(zip(plan.sizes, choice, strict=True)) for choice in choices]


def _pool(plan: Plan, meter: Meter) -> list[Choice]:
    """Many allowed choices, smallest first."""
    count, random = len(plan.sizes), np.random.default_rng(0)
    choices = list(product(range(1, 5), repeat=count)) if count <= 4 else [(n,) * count for n in range(1, 5)]
    if count > 4 or plan.size_claims:
        near = [int(x) + step for x in plan.constants for step in (0, 1, 2) if x == int(x)]
        for values in ([1, 2], [1, 2, 3], [*range(1, 7)], [*range(1, 13), *near]):
            choices += map(tuple, random.choice(values, (200, count)).tolist())
    return sorted(_allowed(plan, meter, choices), key=lambda choice: (sum(choice), choice))


def ascending(plan: Plan, meter: Meter) -> list[Sizes]:
    return _named(plan, _pool(plan, meter))


def separating(count: int) -> int:
    """How many choices from three values it takes for every pair of `count` sizes to differ in one of them."""
    return 1 if count <= 3 else 1 + separating(-(-count // 3))


def schedule(plan: Plan, meter: Meter, random: np.random.Generator) -> list[Sizes]:
    """All 1, all 2, then choices from 2 to 5 that tell every two sizes apart; or the allowed ones nearest to those."""
    count = len(plan.sizes)
    places = random.permutation(count).tolist() if count > 1 else range(count)
    mixed = tuple((3, 2, 4)[place % 3] for place in places)
    wanted = [(1,) * count, *[(2,) * count] * (not plan.analytic), mixed]
    for digit in range(1, separating(count)):
        wanted.append(tuple((2, 4, 3)[(place + place // 3**digit) % 3] for place in places))
    if count <= 3:
        wanted.append(tuple(7 - size for size in mixed))
    if count > 1 and (plan.rough or plan.equations):
        wanted += [tuple(1 if size == other else 3 for size in mixed) for other in (2, 3)]
    if plan.alphabets:  # a sum over all sequences is within reach only if they are short or have two values
        pairs = ((1, 2), (2, 1), (2, 3), (3, 2), (2, 4))
        wanted = [tuple(values if name in plan.alphabets else other for name in plan.sizes) for values, other in pairs]
    if plan.size_claims and len(_allowed(plan, meter, wanted)) < len(set(wanted)):
        pool, chosen = _allowed(plan, meter, wanted) + _pool(plan, meter), list[Choice]()
        for target in wanted:
            if rest := [choice for choice in pool if choice not in chosen]:
                table, aim = np.array(rest), np.array(target)
                merged = (table[:, None] == table[..., None]) & (aim[None] != aim[:, None])
                chosen.append(rest[int((abs(table - aim).sum(-1) + merged.sum((1, 2))).argmin())])
        wanted = chosen
    return _named(plan, list(dict.fromkeys(wanted)))


def allowed(plan: Plan, meter: Meter, choices: Sequence[Sizes]) -> list[Sizes]:
    """Those that the hypotheses allow, once each."""
    return _named(plan, _allowed(plan, meter, [tuple(sizes[name] for name in plan.sizes) for sizes in choices]))


def uniform(plan: Plan, meter: Meter, size: int) -> list[Sizes]:
    """All sizes equal, if that is allowed."""
    return _named(plan, _allowed(plan, meter, [(size,) * len(plan.sizes)]))
