"""At one choice of sizes, a sample is a row of free numbers. This draws rows, and turns them into scopes."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

import numpy as np
from msgspec.structs import replace

from derivations.falsify.arithmetic import Arithmetic, Array, Floats
from derivations.falsify.classes.curves import Curves
from derivations.falsify.evaluation.names import Fading, Table, spans
from derivations.falsify.evaluation.scope import Meter, Run, Scope, Value
from derivations.falsify.evaluation.table import RULES
from derivations.falsify.outcomes import TooLarge, Unevaluable
from derivations.falsify.sampling.chance import Joint, probabilities
from derivations.falsify.sampling.flows import System
from derivations.falsify.sampling.functions import USUAL
from derivations.falsify.sampling.partitions import Partition, ties
from derivations.falsify.sampling.plan import OUTCOMES, Plan
from derivations.falsify.sampling.rules import Ruled
from derivations.falsify.sampling.structured import structured
from derivations.falsify.sampling.values import Smooth, free_shape, moved_into, value_of
from derivations.terms import ZERO, Name, Term

Sizes: TypeAlias = Mapping[Name, int]
Style: TypeAlias = Literal["mixed", "generic", "extreme", "binary", "small", "wide", "structured"]

MAX_NUMBERS = 100_000  # in one sample
SMALL = (0.0, 0.0, 1.0, 1.0, 1.0, -1.0, -1.0, 2.0, -2.0, 3.0, 0.5)


def _size_value(scope: Scope, name: Name, sizes: Array) -> Value:
    """A family of sizes has equal members, so that every array keeps one shape."""
    if name.ranges:
        return lambda inner, indices, arguments: inner.arithmetic.cast(sizes)
    return scope.counter(sizes, sizes.item(), sizes.item()) if sizes.size == 1 else scope.counter(sizes)


def sizes_scope(plan: Plan, meter: Meter, arithmetic: Arithmetic, sizes: Mapping[Name, Array], width: int = 1) -> Scope:
    scope = Scope(Run(RULES, meter, plan.order), arithmetic, {}, width)
    scope.values.update({name: _size_value(scope, name, value) for name, value in sizes.items()})
    return scope


class Space:
    def __init__(self, plan: Plan, sizes: Sizes, meter: Meter) -> None:
        self.plan, self.sizes, self.meter = plan, sizes, meter
        self.floats = Floats(plan.tolerance)
        self._arrays = {name: np.array([[float(size)]]) for name, size in sizes.items()}
        self.frame = sizes_scope(plan, meter, self.floats, self._arrays)
        self.slots: dict[Name, tuple[slice, tuple[int, int, int]]] = {}
        self.pinned: dict[Name, Array] = {}
        self.partitions = self._partitions() if plan.observed or plan.independent_given else {}
        self.length = 0
        for name, shape in self._shapes():
            self.slots[name] = slice(self.length, self.length + math.prod(shape)), shape
            self.length += math.prod(shape)
        if self.length > MAX_NUMBERS:
            raise TooLarge(f"a sample has more than the limit of {MAX_NUMBERS:,} numbers")
        self.movable, self.owner = np.zeros(self.length, bool), np.zeros(self.length, int)
        for number, (name, (place, _)) in enumerate(self.slots.items()):
            self.movable[place], self.owner[place] = name.field != "integer" and name not in plan.choices, number
        self.functional = np.array([bool(name.inputs) for name in self.slots], bool)[self.owner]

    def pin(self, name: Name, numbers: Array) -> bool:
        """Holds the name's free numbers at these, if there are as many as it has."""
        place, shape = self.slots.get(name, (slice(0), (0,)))
        if fits := numbers.size == math.prod(shape):
            self.pinned[name], self.movable[place] = numbers.reshape(shape), False
        return fits

    def _partitions(self) -> dict[Name, Partition]:
        links, found = self.plan.dependence, {}
        for factor, names in links.factors.items():
            members = {name: 1 if name in links.iid else math.prod(map(len, spans(self.frame, name))) for name in names}
            copied = any(name in links.iid for name in names) and len(names) > 1
            found[factor] = Partition(members, 2 if copied else min(self.sizes[OUTCOMES] + 1, 3))
        for statement in self.plan.independent_given:
            homes = [links.factors_of(name) for name in (*statement.names, *statement.given)]
            if any(home != homes[0] or len(home) != 1 for home in homes) or any(
                name in links.iid for name in statement.free
            ):
                raise Unevaluable(
                    "conditional independence is built only among `random` names that may all be dependent"
                )
        return found

    def _shapes(self) -> Iterator[tuple[Name, tuple[int, int, int]]]:
        plan, frame, links = self.plan, self.frame, self.plan.dependence
        atoms = {}
        for factor, names in links.factors.items():
            atoms[factor] = min(self.sizes[OUTCOMES] + 1, 3 if any(name in links.iid for name in names) else 5)
            if plan.equations:  # assumed moments need room
                room = 1 + sum(math.prod(frame.shape(name.shape)) for name in names)
                atoms[factor] = max(atoms[factor], min(room, 4 if any(name in links.iid for name in names) else 8))
            atoms[factor] = self.partitions[factor].atoms if self.partitions else atoms[factor]
            yield factor, (atoms[factor], 1, 1)
        for name in plan.names:
            if name in plan.laws or plan.is_determined(name):
                continue
            members = 1 if name in links.iid else math.prod(span.stop - span.start for span in spans(frame, name))
            outcomes = math.prod(atoms[factor] for factor in links.factors_of(name)) if name.random else 1
            yield (
                name,
                (
                    members * outcomes * (2 if name.field == "complex" else 1),
                    *free_shape(frame, name, plan.forms.get(name, USUAL)),
                ),
            )

    def scope(self, rows: Array, arithmetic: Arithmetic | None = None, effort: int = 0) -> Scope:
        plan, arithmetic = self.plan, arithmetic or self.floats
        scope = sizes_scope(plan, self.meter, arithmetic, self._arrays, len(rows))
        run, values, rows, random = scope.run, scope.values, arithmetic.cast(rows), {}
        run.sample, run.effort, run.notes = scope if plan.rules else None, effort, self.frame.run.notes.copy()
        self.meter.work += rows.size * arithmetic.cost
        for name, (place, shape) in self.slots.items():
            members = rows[:, place].reshape(len(rows), *shape)
            if name.field == "complex":
                members = members[:, ::2] + members[:, 1::2] * arithmetic.constant("i")
            if name in plan.dependence.factors:
                random[name] = probabilities(members)
            elif name.random:
                random[name] = members
            elif name in plan.fading:
                values[name] = Fading(Table(members, spans(scope, name)))
            else:
                values[name] = value_of(
                    scope, name, members, plan.built.get(name, ""), form=plan.forms.get(name, USUAL)
                )
        for name, region in plan.homes.items():
            values[name] = moved_into(scope, region, values[name])
        ruled = {name: Ruled(name, rules, values.get(name)) for name, rules in plan.rules.items()}
        values |= ruled
        for name, form in plan.forms.items():
            if isinstance(form, Curves) and isinstance(raw := values.get(name), Smooth):
                values[name] = replace(
                    raw, numbers=replace(raw.numbers, members=form.fitted(scope, raw.numbers.members))
                )
        if plan.motions:
            values |= System(scope, [ruled[name] for name in plan.motions], plan.anchor).functions()
        if random or plan.laws or plan.derived:
            random = self._partitioned(scope, random) if self.partitions else random
            run.chance, run.network = (
                Joint(plan.dependence, random, plan.built, plan.network, plan.derived),
                plan.network,
            )
        if plan.delicate:
            run.hypotheses = tuple(piece.claim for piece in plan.replay)
        return scope

    def _partitioned(self, scope: Scope, numbers: Mapping[Name, Array]) -> dict[Name, Array]:
        """The tables, with each name a function of its own digits. A value that a name is observed to have is one."""
        plan, found = self.plan, {}
        for factor, partition in self.partitions.items():
            statements = [each for each in plan.independent_given if each.names[0] in partition.members]
            found[factor] = partition.independent(numbers[factor], statements)
        for name in plan.finite:
            table, partitions = (
                numbers[name].copy(),
                [self.partitions[each] for each in plan.dependence.factors_of(name)],
            )
            seen = (
                each.value
                for each in plan.observed
                if not name.ranges and not name.inputs and each.variable == name.use
            )
            values = dict.fromkeys(value for value in seen if scope.values.keys() >= value.free.keys())
            for level, value in zip(range(partitions[0].base), values if name not in plan.built else (), strict=False):
                table[:, level] = scope.of(value)
            found[name] = table[:, ties(name, partitions)]
            if any(name in each.given for each in plan.independent_given):  # two digits with one value would mix
                levels = table.reshape(len(table), -1, partitions[0].atoms, *table.shape[2:])[
                    :, :, : partitions[0].base
                ]
                same = (scope.arithmetic.excess(levels[:, :, None], "=", levels[:, :, :, None]) < 0).all((-2, -1))
                found[name] = scope.only((same.sum(-1) == 1).all((1, 2))[:, None, None, None], found[name])
        return found

    def _numbers(self, random: np.random.Generator, count: int, style: Style) -> tuple[Array, Array]:
        """Rows of numbers in the style, and the generic rows that they began as."""
        plan, shape = self.plan, (count, self.length)
        if style == "binary":
            return ((random.random(shape) < random.random((count, 1))).astype(float),) * 2
        if style == "small":
            return (np.array(SMALL)[random.integers(len(SMALL), size=shape)],) * 2
        if style == "structured":
            small, generic = self._numbers(random, count, "small")[0], self._numbers(random, count, "generic")[0]
            return structured(random, small, self.slots.values()), generic
        generic = random.standard_normal(shape)
        generic = np.rint((generic.clip(-2, 2) if plan.tame else generic) * 1e6) / 1e6
        if style == "extreme":
            scales = np.where(random.random(shape) < 0.7, 10 ** random.uniform(-9, 9, shape), 1)
            scales[::2] = scales[::2, self.owner]  # one scale for each name
            scales[::4] **= 16 if plan.slow else 1
            return generic * scales, generic
        if style == "wide":
            return generic * 10 ** random.uniform(-1, 1.3, (count, len(self.slots) + 1))[:, self.owner], generic
        rows, half = generic.copy(), (count + 1) // 2
        if style == "mixed" and (plan.rough or plan.equations) and count > 3:
            near = [x for x in plan.constants if not plan.tame or 0.1 <= x <= 8]
            pool = np.array([*SMALL, *SMALL, *(y for x in near for y in (x, -x, 1 / x, 1.25 * x))])
            rows[half:] = pool[random.integers(len(pool), size=(count - half, self.length))]
            kinds = random.random((count - half, len(self.slots)))[:, self.owner]  # a name may be all 0, or all 1
            rows[half:] = np.where(kinds < 0.2, kinds > 0.1, rows[half:])
            if not plan.tame:
                wide = (count + half) // 2
                scales = 10 ** random.uniform(-2.5, 2.5, (count - wide, len(self.slots) + 1))
                rows[wide:] = generic[wide:] * scales[:, self.owner]
                rows[wide::2] = generic[wide::2] * scales[::2, -1:] ** 0.7
        return rows, generic

    def draw(self, random: np.random.Generator, count: int, style: Style = "mixed", integers: int = 8) -> Array:
        """Rows that respect the simple bounds. Half of mixed rows are generic, and the rest special or far apart."""
        return self.fitted(random, *self._numbers(random, count, style), style, integers)

    def fitted(
        self, random: np.random.Generator, rows: Array, generic: Array, style: Style, integers: int = 8
    ) -> Array:
        """The rows, moved within the simple bounds. Functions take their numbers from the `generic` rows."""
        plan, count, known = self.plan, len(rows), self.frame.bind({})
        for name, (place, shape) in self.slots.items():
            x = rows[:, place].reshape(count, *shape)
            if name in self.pinned:
                x = np.broadcast_to(self.pinned[name], x.shape)
            elif name.inputs:
                x = x if style in ("binary", "small") else generic[:, place].clip(-1.5, 1.5).reshape(x.shape)
                x = plan.forms[name].shaped(random, x) if name in plan.forms else x
            elif name in plan.choices:
                options = np.array([known.of(option).real.flat[0] for option in plan.choices[name]])
                x = options[random.integers(len(options), size=x.shape)]
            elif name.field == "integer":
                x = self._integers(random, x, name, known, 0 if style in ("binary", "small") else integers)
            elif name in plan.bounds:
                x = self._bounded(x, name, known)
            elif plan.built.get(name) == "positive-definite":
                x = np.where(np.eye(shape[1], dtype=bool), np.where(x == np.rint(x), abs(x).clip(1), abs(x) + 0.4), x)
            rows[:, place] = x.reshape(count, -1)
            if (
                not (name.ranges or name.inputs or name.random or plan.built.get(name) or name.field == "complex")
                and name not in plan.dependence.factors
            ):
                known.values[name] = x[:, 0]
        return rows

    def _ends(self, name: Name, known: Scope) -> tuple[Array, Array, bool, bool]:
        """The tightest bounds that are known so far, and whether they are strict."""
        lower, upper, strict = np.array(-np.inf), np.array(np.inf), {"<": False, ">": False}
        for sign, limit in self.plan.bounds.get(name, ()):
            if all(other in known.values for other in limit.free):
                end = self._limit(limit, known)
                lower, upper = (np.fmax(lower, end), upper) if ">" in sign else (lower, np.fmin(upper, end))
                strict[sign[0]] |= "=" not in sign
        return lower, upper, strict[">"], strict["<"]

    def _limit(self, limit: Term, known: Scope) -> Array:
        return np.array(0.0) if limit == ZERO else known.of(limit).real[..., None, :, :]

    def _bounded(self, x: Array, name: Name, known: Scope) -> Array:
        lower, upper, open_below, open_above = self._ends(name, known)
        size = abs(x)
        if self.plan.tame:
            size = np.where(size == 0, 0, np.where(size < 0.3, size + 0.3, size))
        if np.isinf(upper).all() or np.isinf(lower).all():
            end, direction, strict = (lower, 1, open_below) if np.isinf(upper).all() else (upper, -1, open_above)
            inside = direction * (x - end) > (0.3 if self.plan.tame else 0)
            return np.where(inside, x, end + direction * (np.where(size == 0, 1, size) if strict else size))
        share = np.where(x < 0, size, 1) / (1 + size)
        share = np.where(size == 0, 0.5 if open_below else 0, share)
        share = share if open_above else np.where(x == 1, 1, share)
        inside = (x > lower) & (x < upper) & (not self.plan.tame)
        return np.where(inside, x, lower + (upper - lower) * share)

    def _integers(self, random: np.random.Generator, x: Array, name: Name, known: Scope, reach: int) -> Array:
        lower, upper, open_below, open_above = self._ends(name, known)
        lower = np.floor(lower) + 1 if open_below else np.ceil(lower)
        upper = np.ceil(upper) - 1 if open_above else np.floor(upper)
        if reach and np.isfinite(lower + upper).all() and (upper - lower < 8).all():  # even a few rows differ
            turns = random.permuted(np.indices(x.shape)[0], axis=0) + random.integers(840, size=x.shape[1:])
            return np.asarray(lower + turns % (upper - lower + 1).clip(0))
        if reach:
            spread = random.integers(reach // 2 if reach > 8 else 0, reach, x.shape) * np.where(x < 0, -1, 1)
            x = np.where((x == np.rint(x)) & (abs(x) <= 200) & (reach <= 8), x, spread)
        x = np.rint(x)
        moved = np.where(np.isfinite(lower), lower + abs(x) % (upper - lower + 1).clip(0), upper - abs(x))
        return np.where((x >= lower) & (x <= upper), x, moved)
