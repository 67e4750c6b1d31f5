"""Cheap guesses at what went wrong in a refuted step. They come from floats, and never bear on a verdict."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from derivations import printing
from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling import sizes as size_choices
from derivations.falsify.sampling.plan import OUTCOMES, Plan
from derivations.falsify.sampling.space import Sizes, Space
from derivations.falsify.search import Search
from derivations.falsify.survey import bare_random
from derivations.terms import Name

BUDGET = 8_000_000
POWERS = {1: "{}", 2: "{}²", 3: "{}³", 4: "{}⁴", 0.5: "√{}"}


@dataclass(frozen=True)
class Observation:
    scalars: dict[Name, float]
    left: Array
    right: Array


def _observe(search: Search, goal: t.Relation) -> Iterator[Observation]:
    plan = search.plan
    for sizes in size_choices.schedule(plan, search.meter, search.random)[: 1 if plan.truncates else 4]:
        space = Space(plan, sizes, search.meter)
        batch = search.batch(space, 6 if len(plan.sizes) > 1 else 12, "generic")
        if len(rows := batch.rows[np.isfinite(batch.excess)]):
            scope = space.scope(rows)
            names = (
                []
                if plan.equations
                else [
                    name
                    for name in plan.shown
                    if name.shape == t.SCALAR and not (name.ranges or name.inputs or name.random)
                ]
            )
            arrays = [
                scope.of(term) + np.zeros((len(rows), 1, 1)) for term in (goal.left, goal.right, *map(t.Use, names))
            ]
            for left, right, *scalars in zip(*arrays, strict=True):
                yield Observation({name: x.real.item() for name, x in zip(names, scalars, strict=True)}, left, right)


def _close(a: Array, b: Array) -> bool:
    return a.shape == b.shape and bool(abs(a - b).max() <= 1e-5 * (abs(a).max() + abs(b).max()) + 1e-9)


def _constant(value: float) -> str | None:
    """A positive number as a fraction, or its root, times a power of π."""
    for root, power in ((1, 0), (2, 0), (1, 1), (2, 1)):
        fraction = Fraction(value**root / math.pi**power).limit_denominator(12)
        if 0 < fraction < 100 and abs(fraction * math.pi**power / value**root - 1) < 1e-4:
            top = f"{fraction.numerator if fraction.numerator > 1 or not power else ''}{'π' * power}"
            text = top + (f"/{fraction.denominator}" if fraction.denominator > 1 else "")
            return text if root == 1 else f"√{text}" if len(text) == 1 else f"√({text})"
    return None


def _monomial(values: Array, seen: list[Observation]) -> str | None:
    """The values, or else None, as a constant times powers of the scalars, by fitting exponents to logarithms."""
    names = [
        name
        for name in seen[0].scalars
        if len({item.scalars[name] for item in seen}) > 1 and all(item.scalars[name] for item in seen)
    ]
    table = np.array([[item.scalars[name] for name in names] for item in seen]).reshape(len(seen), len(names))
    if not values.all() or (names and len(seen) < len(names) + 3):
        return None
    fit = np.linalg.lstsq(np.column_stack([np.ones(len(seen)), np.log(abs(table))]), np.log(abs(values)))[0]
    powers = np.rint(2 * fit[1:]) / 2
    rest = values / (table**powers).prod(1)
    if not np.isfinite(rest).all() or not _close(rest / rest[0], np.ones(len(rest))):
        return None

    def product(sign: int) -> list[str]:
        chosen = [(printing.text(t.Use(name)), sign * power) for name, power in zip(names, powers, strict=True)]
        return [POWERS.get(power, f"{{}}^{power:g}").format(word) for word, power in chosen if power > 0]

    above, below, size = product(1), product(-1), abs(float(rest[0]))
    constant, inverse = _constant(size), _constant(1 / size)
    if inverse and "/" not in inverse and constant != "1":
        below.insert(0, inverse)
    elif constant is None and len(seen) < 3:
        return None  # any two numbers have a ratio
    elif constant != "1":
        text = constant or f"{size:.6g}"
        above.insert(0, f"({text})" if "/" in text and (above or below) and "√" not in text else text)
    lower = "".join(below)
    return (
        "−" * bool(rest[0] < 0)
        + ("".join(above) or "1")
        + (f"/({lower})" if len(below) > 1 else f"/{lower}" if below else "")
    )


def _difference(seen: list[Observation]) -> str:
    if all(_close(item.left, item.right) for item in seen):
        return ""
    if all(_close(item.left, -item.right) for item in seen):
        return "the sides differ by a sign"
    if all(_close(item.left, item.right.T) for item in seen):
        return "the sides are transposes of each other"
    ratios = np.array([(item.left * item.right).sum().real / (item.right * item.right).sum().real for item in seen])
    if all(_close(item.left, ratio * item.right) for item, ratio in zip(seen, ratios, strict=True)):
        for side, values in (("right", ratios), ("left", 1 / ratios)):
            if (factor := _monomial(values, seen)) and not (side == "right" and factor.startswith("1/")):
                return f"the sides differ by the factor {factor}, which the {side} side lacks"
    gaps = np.array([(item.left - item.right).flat[0].real for item in seen])
    constant = all(_close(item.left, item.right + gap) for item, gap in zip(seen, gaps, strict=True))
    return f"the left side minus the right is {summand}" if constant and (summand := _monomial(gaps, seen)) else ""


def _holds(search: Search, choices: list[Sizes]) -> bool:
    seen = False
    for sizes in choices:
        excess = search.batch(Space(search.plan, sizes, search.meter), 24).excess
        if (excess > search.plan.tolerance).any():
            return False
        seen |= bool(np.isfinite(excess).any())
    return seen


def _special_case(search: Search) -> str:
    """A narrower claim that does hold."""
    plan, meter = search.plan, search.meter
    sizes = [name for name in plan.sizes if name is not OUTCOMES]
    words = [printing.text(t.Use(name)) for name in sizes if not name.ranges]
    largest = 0
    while words and largest < 4 and _holds(search, size_choices.uniform(plan, meter, largest + 1)):
        largest += 1
    if largest == 4 and len(words) > 1 and not _holds(search, size_choices.schedule(plan, meter, search.random)):
        return f"it holds when {' = '.join(words)}"
    if 1 < largest < 4:
        return f"it holds when {', '.join(words)} ≤ {largest}, and not beyond"
    variables = [
        name for name in plan.names if name.field == "real" and name not in plan.rules and name not in plan.laws
    ]
    squares = [name for name in variables if name.shape[0] == name.shape[1] != t.ONE]
    scalars = [name for name in variables if name.shape == t.SCALAR and not name.inputs and name not in plan.bounds]
    options = [([name], "symmetric", "is symmetric") for name in squares[:3]]
    options += [(squares, "symmetric", "are symmetric"), (squares, "diagonal", "commute")] * (len(squares) > 1)
    options += [(scalars, "positive", "are positive" if len(scalars) > 1 else "is positive")] * bool(
        scalars and plan.rough
    )
    for names, trait, text in options:
        extra = [t.Hypothesis("", t.Trait(name, trait)) for name in names]  # type: ignore[arg-type]
        narrower = Search(Plan(plan.goal, (*plan.context, *extra)), meter, search.random)
        if _holds(narrower, size_choices.schedule(narrower.plan, meter, search.random)):
            listed = " and ".join(printing.text(t.Use(Name(name.latex))) for name in names)
            return f"it holds on samples where {listed} {text}"
    return f"it holds when {' = '.join(words)} = 1, and not beyond" if largest == 1 else ""


def hint(search: Search, found: Examined) -> str:
    plan, goal = search.plan, search.plan.goal
    if plan.delicate or not isinstance(goal, t.Relation) or bare_random(goal) or found.scope is None:
        return ""
    search.meter.limit = search.meter.work + BUDGET
    try:
        with found.balls.precision():
            exact = found.balls.floats(found.scope.of(goal.left))
        if not _close(exact.ravel(), found.space.scope(found.row[None]).of(goal.left).ravel()):
            return ""  # floats do not follow this step
        seen = list(_observe(search, goal))
        if seen and goal.sign == "=" and (difference := _difference(seen)):
            return difference
        if len(seen) > 5 and goal.sign not in ("=", "!="):
            gaps = np.concatenate(
                [(item.left - item.right).real.ravel() * (1 if "<" in goal.sign else -1) for item in seen]
            )
            if (gaps > -1e-9).all():
                return (
                    "the sides are equal on samples"
                    if (gaps < 1e-9).all()
                    else "the opposite inequality holds on samples"
                )
        visible = any(not _close(item.left, item.right) for item in seen)
        return _special_case(search) if visible and not plan.truncates else ""
    except Unevaluable:
        return ""
