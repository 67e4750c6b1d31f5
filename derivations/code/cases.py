"""Inputs that meet a formula's context, and its value at them. The falsifier does the sampling and the evaluating."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from derivations import terms as t
from derivations.code.binding import Binding, Quantity, latex
from derivations.falsify import Unevaluable, display
from derivations.falsify.arithmetic import Array
from derivations.falsify.confirm import Examined, examine
from derivations.falsify.decide import generator, planned
from derivations.falsify.evaluation.scope import Meter, Scope
from derivations.falsify.evaluation.table import RULES
from derivations.falsify.evaluation.truth import each_value
from derivations.falsify.goals import branches
from derivations.falsify.sampling import sizes
from derivations.falsify.sampling.project import project
from derivations.falsify.sampling.space import SMALL, Sizes, Space
from derivations.falsify.search import Search
from derivations.terms import Name, Term, Use

Style = Literal["generic", "small", "wide"]

GRID = 16  # drawn numbers are sixteenths, which float32 holds exactly and which keep clear of 0
NUDGE = 1e-3
TRIES = 12  # rows for one case
LARGER = 6  # is added to each size, once
MAX_CONSTANT = 1e3  # the formula's own numbers up to this one are drawn too, since it may branch at them
AVERAGES = (t.Expectation, t.Covariance, t.Conditional, t.Density, t.Observed)
SATURATING = ("exp", "tanh", "sinh", "cosh")


class Point(Struct, frozen=True):
    space: Space
    row: Array  # the free numbers of the names
    outcome: int = 0  # picks the values of the random ones

    @property
    def sizes(self) -> list[int]:
        return list(self.space.sizes.values())


class Case(Struct, frozen=True):
    point: Point
    inputs: dict[str, Any]  # by parameter: an array, a callable or a list of callables
    value: Array
    exponent: float  # the largest argument of an exponential on the way to the value


class Cases:
    def __init__(self, binding: Binding, seed: int) -> None:
        self.binding, self.random = binding, generator(seed)
        self.work = 0  # in the falsifier's units
        self.limit = ""  # that some evaluation ran into
        self._goal = t.And(tuple(map(_mention, (binding.term, *binding.arguments.values()))))
        context = t.relevant(binding.reading.context, self._goal)
        if not any(isinstance(node, AVERAGES) for node in t.walk(self._goal, *(each.claim for each in context))):
            normal = [each for each in context if _is_normal(each.claim)]  # such a name may take any value
            context = tuple(each for each in context if each not in normal)
        plans = [planned(self._goal, branch, Meter(), seed) for branch in branches(context)]
        self._searches = {plan: Search(plan, Meter(), self.random) for plan in plans}
        self.tolerance = max(plan.tolerance for plan in plans)  # of the evaluator in floats
        if bound := [x for x in binding.indices if any(x in each.claim.free for each in context)]:
            raise Unevaluable(f"the formula holds only for some {bound[0].latex}, so the function must take that index")

    def _spaces(self, choose: Callable[[Search], Sequence[Sizes]]) -> Iterator[Space]:
        for plan, search in self._searches.items():
            for choice in sizes.allowed(plan, Meter(), choose(search)):
                with suppress(Unevaluable):
                    yield Space(plan, choice, Meter())

    def usual_spaces(self) -> list[Space]:
        """Sizes that are 1, equal, unequal and larger. Those that tell the most sizes apart come first."""

        def choose(search: Search) -> list[Sizes]:
            usual = sizes.schedule(search.plan, Meter(), self.random)
            larger = [{name: size + LARGER for name, size in choice.items()} for choice in usual[1:3][-1:]]
            square = (choice for size in (2, 3) for choice in sizes.uniform(search.plan, Meter(), size))
            return [*usual, *square, *larger * (not search.plan.tame)]

        return sorted(self._spaces(choose), key=lambda space: -len(set(space.sizes.values()) - {1}))

    def smallest_spaces(self, count: int) -> list[Space]:
        return list(self._spaces(lambda search: sizes.ascending(search.plan, Meter())[:count]))

    def drawn(self, space: Space, style: Style, random: np.random.Generator) -> Case | None:
        shape = TRIES, space.length
        if style == "small":
            written = [sign * x for x in space.plan.constants if x < MAX_CONSTANT for sign in (1, -1, 1.25)]
            return self.fitted(space, random.choice([*SMALL, *written * (not space.plan.tame)], shape), style, random)
        rows = random.standard_normal(shape)
        rows *= 10 ** random.uniform(0, 1.5, (TRIES, len(space.slots) + 1))[:, space.owner] if style == "wide" else 1
        rows = np.sign(rows) * np.ceil(abs(rows) * GRID) / GRID
        rows[TRIES // 2 :] = abs(rows[TRIES // 2 :])  # a root or a logarithm may be defined only for these
        return self.fitted(space, rows, style, random)

    def level(self, space: Space, number: float) -> Case | None:
        """With all its numbers as near to this one as the context allows."""
        return self.fitted(space, np.full((1, space.length), number), "small", self.random)

    def size(self, case: Case) -> float:
        """Of the value; 0 if it is only what rounding leaves."""
        size = float(abs(case.value).max())
        precise = case if size > NUDGE else self.precise(case.point)
        return size if precise and abs(precise.value).max() > size / 2 else 0

    def fitted(self, space: Space, rows: Array, style: Style, random: np.random.Generator) -> Case | None:
        """The first of the rows that, once moved into the context, gives the formula a value."""
        outcome = int(random.integers(2**30))
        return next(self._valid(space, lambda: space.fitted(random, rows, rows.copy(), style), outcome, random), None)

    def near(self, case: Case) -> Iterator[Case]:
        """Cases that differ from it by much more than rounding, and by little else."""
        space, row, random = case.point.space, case.point.row, generator(0)
        steps = NUDGE * random.standard_normal((2 * TRIES, space.length)) * space.movable
        inward = row - abs(steps) * (row - 0.5)  # for values at the ends of their intervals
        rows = np.concatenate([row + steps * (abs(row) + 0.1), inward])
        return self._valid(space, lambda: rows, case.point.outcome, random)

    def _valid(
        self, space: Space, make: Callable[[], Array], outcome: int, random: np.random.Generator
    ) -> Iterator[Case]:
        search, space.meter.work = self._searches[space.plan], 0
        try:
            rows = make()
            if space.plan.equations or not search.screen(space, rows, judged=False)[0].any():
                rows = project(space, rows[:4], random, True)
            rows = rows[search.screen(space, rows, judged=False)[0]]
            for row in rows:
                point = Point(space, row, outcome)
                if case := self.precise(point) if space.plan.delicate else self._case(point, space.scope(row[None])):
                    yield case
        except Unevaluable as error:
            self.limit = str(error)
            self.work += space.meter.work

    def precise(self, point: Point) -> Case | None:
        """In ball arithmetic."""
        with suppress(Unevaluable):
            point.space.meter.work = 0
            found = examine(point.space, point.row)
            if found.scope and found.status == "holds":
                with found.balls.precision():
                    return self._case(point, found.scope)
        return None

    def _case(self, point: Point, scope: Scope) -> Case | None:
        binding, exponents = self.binding, [0.0]

        def watched(item: t.Apply, inner: Scope) -> Array:
            if item.function in SATURATING and not inner.nested:
                exponents.append(np.fmax.reduce(abs(inner.arithmetic.floats(inner.of(item.arguments[0])).real), None))
            return RULES[t.Apply](item, inner)

        scope.run.rules, scope = {**RULES, t.Apply: watched}, scope.bind({})
        if scope.run.chance and t.bare_random(self._goal):
            scope = scope.run.chance.outcomes(scope, self._goal)
        values = _Values(scope, point)
        value = values.table(binding.term, binding.indices)
        inputs = {key: values.of(quantity) for key, quantity in binding.arguments.items()}
        self.work, scope.run.meter.work = self.work + scope.run.meter.work, 0
        defined = all(np.isfinite(x).all() for x in (value, *inputs.values()) if isinstance(x, np.ndarray))
        return Case(point, inputs, value, max(exponents)) if defined and value.size else None

    def shown(self, case: Case) -> dict[str, Any]:
        """As a counterexample is shown: by the names' LaTeX."""
        values = display.values(Examined.unseen(case.point.space, case.point.row))
        for key, quantity in self.binding.arguments.items():
            is_drawn = isinstance(quantity, Name) and quantity.latex in values and not quantity.random
            if not is_drawn and isinstance(value := case.inputs[key], np.ndarray):
                values[latex(quantity)] = written(value) if np.iscomplexobj(value) else value.tolist()
        hidden = [name.latex for name in (*self.binding.indices, *case.point.space.plan.dependence.factors)]
        return {name: x for name, x in values.items() if name not in hidden}


def written(value: Array, digits: int = 6) -> str:
    """On one line."""
    formatter: Any = {"all": lambda x: f"{x + 0:.{digits}g}"}
    text = np.array2string(value, separator=", ", threshold=36, formatter=formatter)
    return " ".join(text.split())


def _is_normal(claim: t.Claim) -> bool:
    return isinstance(claim, t.Distributed) and claim.law == "normal"


def _mention(quantity: Quantity) -> t.Claim:
    """A claim that holds wherever the quantity has a value."""
    variables, term = each_value(quantity) if isinstance(quantity, Name) else ((), quantity)
    claim = t.Relation(term, "=", term)
    return t.ForAll(tuple(variables), claim) if variables else claim


class _Values(Struct, frozen=True):
    """Terms as numpy has them: a scalar has no axis, a vector one, and each index of a family adds one in front."""

    scope: Scope
    point: Point

    def of(self, quantity: Quantity) -> Any:
        if not isinstance(quantity, Name):
            value, name = self.table(quantity, ()), quantity.name if isinstance(quantity, Use) else None
        elif quantity.inputs:
            return _callables(self.point, quantity, ())
        else:
            indices, member = each_value(name := quantity)
            value = self.table(member, indices)
        whole = name and name.field == "integer" and np.isfinite(value).all()
        return np.array(np.rint(value), int) if whole else value

    def table(self, term: Term, indices: Sequence[Name]) -> Array:
        spans = [_span(self.scope, index.within) for index in indices if index.within]
        cells = [
            self._picked(self.scope.bind(dict(zip(indices, map(self.scope.filled, cell), strict=True))).of(term))
            for cell in product(*spans)
        ]
        return np.reshape(cells, (*map(len, spans), *_axes(self.scope, term.shape)))

    def _picked(self, value: Array) -> Array:
        """At one outcome, which is the same along each axis for every term."""
        value = self.scope.arithmetic.floats(value)
        while value.ndim > 2:
            value = value[hash((self.point.outcome, value.ndim)) % len(value)]
        return value


def _span(scope: Scope, span: t.Range) -> range:
    return range(scope.size(span[0]), scope.size(span[1]) + 1)


def _axes(scope: Scope, shape: t.Shape) -> tuple[int, ...]:
    return () if shape == t.SCALAR else scope.shape(shape)[: 1 if shape[1] == t.ONE else 2]


def _callables(point: Point, name: Name, member: tuple[int, ...]) -> Any:
    """A function, or nested lists of the functions in a family."""
    if len(member) == len(name.ranges):
        return partial(_call, point, name, member)
    return [_callables(point, name, (*member, n)) for n in _span(point.space.frame, name.ranges[len(member)])]


def _call(point: Point, name: Name, member: tuple[int, ...], *arguments: Array) -> Array:
    """Arguments may have more axes in front, so a scalar function acts entry by entry."""
    point.space.meter.work = 0
    scope = point.space.scope(point.row[None])
    variables = [Name("u", shape) for shape in name.inputs]
    tails = [scope.shape(shape) for shape in name.inputs]
    fronts = [
        x.shape[: x.ndim - (2 if x.shape[-2:] == tail and shape != t.SCALAR else len(_axes(scope, shape)))]
        for x, tail, shape in zip(arguments, tails, name.inputs, strict=True)
    ]
    front = np.broadcast_shapes(*fronts)
    count = int(np.prod(front))
    inner = scope.deeper(count)
    for variable, x, own, tail in zip(variables, arguments, fronts, tails, strict=True):
        inner.values[variable] = np.broadcast_to(x.reshape(own + tail) * 1.0, front + tail).reshape(count, 1, *tail)
    value = inner.of(Use(name, tuple(map(t.term, member)), tuple(variable.use for variable in variables)))
    return np.array(scope.along(value, count)).reshape(front + _axes(scope, name.shape))[()]
