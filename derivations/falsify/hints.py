"""Cheap guesses at what went wrong in a refuted step. They come from floats, and never bear on a verdict."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from msgspec import Struct

from derivations import printing
from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, scale
from derivations.falsify.evaluation.truth import sides
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling import sizes as size_choices
from derivations.falsify.sampling.plan import MODERATE, OUTCOMES, Plan
from derivations.falsify.sampling.space import Sizes, Space
from derivations.falsify.search import Search
from derivations.terms import Name, bare_random

BUDGET = 8_000_000
ROWS = 12
POWERS = {1: "{}", 2: "{}²", 3: "{}³", 4: "{}⁴", 0.5: "√{}"}


class Observation(Struct, frozen=True):
    """Generic samples at one choice of sizes, along the first axis."""

    scalars: dict[Name, Array]
    left: Array
    right: Array


def _observe(search: Search, goal: t.Relation) -> Iterator[Observation]:
    """Sizes of 1 come last, since they show least."""
    plan = search.plan
    plain = [name for name in plan.shown if name.shape == t.SCALAR and not (name.ranges or name.inputs or name.random)]
    uses = {name: t.Use(name) for name in ([] if plan.equations else plain)}
    choices = size_choices.schedule(plan, search.meter, search.random)[: 1 if plan.truncates else 4]
    for sizes in choices[1:] + choices[:1]:
        space = Space(plan, sizes, search.meter)
        if len(rows := search.batch(space, ROWS, "generic", judged=False).rows):
            scope, each = space.scope(rows), np.zeros((len(rows), 1, 1))
            left, right = scope.of(goal.left) + each, scope.of(goal.right) + each
            if (defined := np.isfinite(left - right).all((1, 2))).any():
                scalars = {name: (scope.of(use) + each)[defined].real.ravel() for name, use in uses.items()}
                yield Observation(scalars, left[defined], right[defined])


def _close(a: Array, b: Array) -> bool:
    """For each matrix of a batch."""
    sizes = (abs(a) + abs(b)).max((-2, -1), keepdims=True) if a.shape == b.shape else None
    return sizes is not None and bool((abs(a - b) <= 1e-5 * sizes + 1e-9).all())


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
    columns = {name: np.concatenate([item.scalars[name] for item in seen]) for name in seen[0].scalars}
    names = [name for name, column in columns.items() if column.all() and (column != column[0]).any()]
    table = np.array([columns[name] for name in names]).reshape(len(names), len(values)).T
    if not values.all() or (names and len(values) < len(names) + 3):
        return None
    logs, target = np.log(abs(table)), np.log(abs(values))
    powers = np.rint(2 * np.linalg.lstsq(logs - logs[0], target - target[0])[0]) / 2 if names else np.zeros(0)
    rest = values / (table**powers).prod(1)
    if not np.isfinite(rest).all() or abs(rest / rest[0] - 1).max() > 2e-5:
        return None

    def product(sign: int) -> list[str]:
        chosen = [(printing.text(t.Use(name)), sign * power) for name, power in zip(names, powers, strict=True)]
        return [POWERS.get(power, f"{{}}^{power:g}").format(word) for word, power in chosen if power > 0]

    above, below, size = product(1), product(-1), abs(float(rest[0]))
    constant, inverse = _constant(size), _constant(1 / size)
    if inverse and "/" not in inverse and constant != "1":
        below.insert(0, inverse)
    elif constant is None and len(values) < 3:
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
    if all(_close(item.left, item.right.mT) for item in seen):
        return "the sides are transposes of each other"
    ratios = [_inner(item.left, item.right) / _inner(item.right, item.right) for item in seen]
    if all(_close(item.left, ratio * item.right) for item, ratio in zip(seen, ratios, strict=True)):
        flat = np.concatenate(ratios).ravel()
        if factor := _monomial(flat, seen):
            inverse = factor.startswith("1/") and _monomial(1 / flat, seen)
            side = "left" if inverse else "right"
            return f"the sides differ by the factor {inverse or factor}, which the {side} side lacks"
    gaps = [(item.left - item.right)[:, :1, :1].real for item in seen]
    constant = all(_close(item.left, item.right + gap) for item, gap in zip(seen, gaps, strict=True))
    summand = constant and _monomial(np.concatenate(gaps).ravel(), seen)
    return f"the left side minus the right is {summand}" if summand else ""


def _inner(a: Array, b: Array) -> Array:
    return np.asarray((a * b).sum((1, 2), keepdims=True).real)


def _order(seen: list[Observation], sign: str) -> str:
    gaps = np.concatenate([(item.left - item.right).real.ravel() for item in seen]) * (1 if "<" in sign else -1)
    if sum(len(item.left) for item in seen) <= 5 or (gaps <= -1e-9).any():
        return ""
    return "the sides are equal on samples" if (gaps < 1e-9).all() else "the opposite inequality holds on samples"


def _pattern(search: Search, goal: t.Relation) -> tuple[str, bool]:
    """How the sides are related at every size, and whether they were seen to differ."""

    def pattern(seen: list[Observation]) -> str:
        return _difference(seen) if goal.sign == "=" else "" if goal.sign == "!=" else _order(seen, goal.sign)

    seen, differ, observations = list[Observation](), False, _observe(search, goal)
    for item in observations:
        seen.append(item)
        if differ := not _close(item.left, item.right):
            first = pattern([item])
            if not first and len(item.left) >= max(6, len(item.scalars) + 3):
                return "", True  # so it is no pattern of all sizes
            seen += observations
            return first if len(seen) == 1 else pattern(seen), True
    return pattern(seen) if seen else "", differ


def _holds(search: Search, choices: list[Sizes]) -> bool:
    seen = False
    for sizes in choices[1:] + choices[:1]:
        excess = search.batch(Space(search.plan, sizes, search.meter), 24).excess
        strays = len(excess) // 8 if search.plan.analytic else 0  # it would fail almost everywhere, if anywhere
        if (excess > search.plan.tolerance).sum() > strays:
            return False
        seen |= bool(np.isfinite(excess).any())
    return seen


def _special_case(search: Search, failing: Space) -> str:
    """A narrower claim that does hold."""
    plan, meter = search.plan, search.meter
    sizes = [name for name in plan.sizes if name is not OUTCOMES]
    words = [printing.text(t.Use(name)) for name in sizes if not name.ranges]
    largest = 0
    while words and largest < 4:
        equal = size_choices.uniform(plan, meter, largest + 1)
        seen = bool(equal) and equal[0] in search.cleared
        if failing.sizes in equal or not (seen or _holds(search, equal)):
            break
        largest += 1
    if largest == 4 and len(words) > 1 and not _holds(search, size_choices.schedule(plan, meter, search.random)):
        return f"it holds when {' = '.join(words)}"
    if 1 < largest < 4:
        return f"it holds when {', '.join(words)} ≤ {largest}, and not beyond"
    variables = [
        name for name in plan.names if name.field == "real" and name not in plan.rules and name not in plan.laws
    ]
    squares = [name for name in variables if name.shape[0] == name.shape[1] != t.ONE]
    squares *= any(failing.frame.size(name.shape[0]) > 1 for name in squares)  # or the counterexample has every trait
    scalars = [name for name in variables if name.shape == t.SCALAR and not name.inputs and name not in plan.bounds]
    options = [([name], "symmetric", "is symmetric") for name in squares[:3]]
    options += [(squares, "symmetric", "are symmetric"), (squares, "diagonal", "commute")] * (len(squares) > 1)
    options += [(scalars, "positive", "are positive" if len(scalars) > 1 else "is positive")] * bool(
        scalars and plan.rough
    )
    for names, trait, text in options:
        extra = [t.Hypothesis("", t.Trait(name, trait)) for name in names]  # type: ignore[arg-type]
        narrower = Search(Plan(plan.goal, (*plan.context, *extra)), meter, search.random)
        narrower.hasty = True
        if _holds(narrower, size_choices.schedule(narrower.plan, meter, search.random)):
            listed = " and ".join(printing.text(t.Use(Name(name.latex))) for name in names)
            return f"it holds on samples where {listed} {text}"
    return f"it holds when {' = '.join(words)} = 1, and not beyond" if largest == 1 else ""


def _followed(found: Examined, goal: t.Relation) -> bool:
    """Whether floats give what the balls gave. They do unless some number is large or tiny."""
    if found.scope is None or max(scale(found), found.scope.run.range) < MODERATE / 2:
        return True
    with found.balls.precision():
        left, right = sides(goal, found.scope)
        exact = [found.balls.floats(x).reshape(-1, 1) for x in (left, right, left - right)]
    left, right = sides(goal, found.space.scope(found.row[None]))
    return all(_close(a, b.reshape(-1, 1)) for a, b in zip(exact, (left, right, left - right), strict=True))


def hint(search: Search, found: Examined) -> str:
    plan, goal = search.plan, search.plan.goal
    if plan.delicate or not isinstance(goal, t.Relation) or bare_random(goal):
        return ""
    search.meter.limit, search.hasty = search.meter.work + BUDGET, True
    try:
        if not _followed(found, goal):
            return ""
        pattern, differ = _pattern(search, goal)
        return pattern or (_special_case(search, found.space) if differ and not plan.truncates else "")
    except Unevaluable:
        return ""
