"""The values that names have where a term is evaluated, and the limits on what evaluating may cost.

The third axis from the end runs over samples. Each binder puts its variable on a new axis further to the left, so one
walk of a term evaluates every summand, node and outcome, and broadcasting lines them up.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

import numpy as np
from msgspec import Struct, field

from derivations.falsify.arithmetic import Arithmetic, Array
from derivations.falsify.arithmetic.balls import shortened
from derivations.falsify.network import Network
from derivations.falsify.outcomes import OutOfWork, TooLarge, Unevaluable
from derivations.terms import Claim, Conditional, Name, Node, Number, Observed, Shape, Term

# A family or a function. Its indices are floats without the matrix axes, and NaN where they are out of range.
Source: TypeAlias = Callable[["Scope", Sequence[Array], Sequence[Array]], Array]
Value: TypeAlias = Array | Source

MAX_WORK = 150_000_000  # for one step, in operations on a float
MAX_POINTS = 400_000  # samples, summands and nodes evaluated at once
MAX_ENTRIES = 40_000  # of one array
NODE_COST = 1_000


class Chance(Protocol):
    """The joint law of the random names."""

    def mean(self, scope: Scope, body: Term, names: tuple[Name, ...]) -> Array: ...

    def conditional(self, scope: Scope, item: Conditional) -> Array: ...

    def density(self, scope: Scope, observations: Sequence[Observed]) -> Array: ...

    def outcomes(self, scope: Scope, item: Node) -> Scope:
        """A deeper scope whose new axes run over values that the random names in a term or a claim can take."""


class Meter(Struct):
    """Counts work rather than time, so that a verdict is the same on any machine."""

    limit: float = MAX_WORK
    points: float = MAX_POINTS
    entries: float = MAX_ENTRIES
    work: int = 0
    unsure: bool = False  # some numerical method failed to converge
    doubt: str = ""  # why the step must not pass, even if it holds on other samples


class Counter(Struct):
    """A value that is known to hold integers from `least` to `most`, or NaN."""

    value: Array
    whole: Array
    least: float
    most: float


class Run(Struct):
    """What all the scopes of one evaluation share."""

    rules: Mapping[type, Callable[[Any, Scope], Array]]
    meter: Meter
    order: int = 1  # how deeply derivatives nest
    effort: int = 0  # each step up doubles the nodes of a quadrature
    hypotheses: tuple[Claim, ...] = ()
    chance: Chance | None = None
    network: Network = field(default_factory=Network)
    sample: Scope | None = None  # the outermost scope, if rules need it
    range: float = 0  # the largest binary exponent, of either sign, among the powers and exponentials
    scale: float = 0  # the same among the constants
    slip: float = -math.inf  # the binary exponent of the largest error of a difference quotient
    outside: list[Array] | None = None  # where an index fell out of range, if anyone is asking
    notes: dict[Any, Any] = field(default_factory=dict)
    counters: dict[int, Counter] = field(default_factory=dict)  # by the identity of their values


class Scope:
    """Values by name, under `depth` batch axes that hold `width` points in all."""

    __slots__ = ("arithmetic", "depth", "memo", "moving", "nested", "rooted", "run", "switches", "values", "width")

    def __init__(self, run: Run, arithmetic: Arithmetic, values: dict[Name, Value], width: int = 1) -> None:
        self.run, self.arithmetic, self.values, self.width = run, arithmetic, values, width
        self.depth = 1
        self.rooted: Scope | None = None  # None for itself, since a cycle would keep its arrays from being freed
        self.moving: tuple[int, ...] = ()  # the axes along which derivatives step
        self.switches: list[tuple[Array, bool]] | None = None  # collects what decides a branch or a peak
        self.nested = False  # inside an integral
        self.memo: dict[Any, Any] = {}

    @property
    def root(self) -> Scope:
        """Where the hypotheses hold: no binder or derivative has moved a name."""
        return self.rooted or self

    def of(self, term: Term) -> Array:
        value = self.run.rules[type(term)](term, self)
        meter = self.run.meter
        meter.work += NODE_COST + value.size * self.arithmetic.cost
        if meter.work > meter.limit:
            raise OutOfWork(f"the step needs more than the limit of {MAX_WORK:,} operations")
        return shortened(value) if self.arithmetic.rational else value

    def bind(self, values: Mapping[Name, Value], base: Scope | None = None) -> Scope:
        """This scope with more values, on top of its own or those of `base`."""
        inner = Scope(self.run, self.arithmetic, {**(base or self).values, **values}, self.width)
        inner.depth, inner.rooted, inner.moving = self.depth, self.root, self.moving
        inner.switches, inner.nested = self.switches, self.nested
        return inner

    def deeper(self, length: int) -> Scope:
        """A scope with one more batch axis, which `axis` fills."""
        if self.width * length * (3 if self.arithmetic.rigorous else 1) > self.run.meter.points or self.depth > 24:
            raise TooLarge(f"the step needs more than the limit of {MAX_POINTS:,} points at once")
        inner = self.bind({})
        inner.depth, inner.width = self.depth + 1, self.width * length
        return inner

    def axis(self, items: Array) -> Array:
        """Numbers or matrices laid along the next batch axis."""
        return self.arithmetic.cast(items.reshape(len(items), *(1,) * self.depth, *(items.shape[1:] or (1, 1))))

    def along(self, value: Array, length: int) -> Array:
        """A value from one level deeper, with that level's axis spelt out in front."""
        value = padded(value, self.depth + 3)
        return value if len(value) == length else np.broadcast_to(value, (length, *value.shape[1:]))

    def counter(self, integers: Array, least: float = -math.inf, most: float = math.inf) -> Array:
        """Scalars that are integers or NaN, as a value that need not be tested again each time that it is an index."""
        value = self.arithmetic.cast(integers)
        self.run.counters[id(value)] = Counter(value, integers[..., 0, 0], least, most)
        return value

    def _counted(self, term: Term) -> tuple[Array, float, float]:
        if type(term) is Number and term.value.denominator == 1 and abs(number := term.value.numerator) < 2**53:
            return np.array(float(number)), number, number
        if known := self.run.counters.get(id(value := self.of(term))):
            return known.whole, known.least, known.most
        return self.arithmetic.whole(value)[..., 0, 0], -math.inf, math.inf

    def whole(self, term: Term) -> Array:
        """An integer scalar as floats without the matrix axes."""
        return self._counted(term)[0]

    def index(self, term: Term, lower: float, upper: float) -> Array:
        """As `whole`, with NaN where it is out of range."""
        if (known := self.memo.get(key := (term, lower, upper))) is None:
            index, least, most = self._counted(term)
            known = index, None
            if (least < lower or most > upper) and np.count_nonzero(outside := (index < lower) | (index > upper)):
                known = np.where(outside, np.nan, index), outside
            self.memo[key] = known
        if known[1] is not None and self.run.outside is not None:
            self.run.outside.append(known[1])
        result: Array = known[0]
        return result

    def size(self, term: Term) -> int:
        """An integer that is the same throughout the batch."""
        if type(term) is Number:
            return term.value.numerator
        if (known := self.run.notes.get(term)) is None:
            values, least, most = self._counted(term)
            if least != most and not (values == values.flat[0]).all():
                raise Unevaluable("a size is not one fixed integer")
            known = self.run.notes[term] = int(values.flat[0])
        return int(known)

    def shape(self, shape: Shape) -> tuple[int, int]:
        rows, columns = self.size(shape[0]), self.size(shape[1])
        if min(rows, columns) < 1:
            raise TooLarge("an array has no entries")
        if rows * columns > self.run.meter.entries:
            raise TooLarge(f"an array is larger than the limit of {MAX_ENTRIES:,} entries")
        return rows, columns

    def filled(self, value: float, shape: tuple[int, int] = (1, 1)) -> Array:
        return self.arithmetic.cast(np.full(shape, float(value)))

    def only(self, keep: Array | np.bool, value: Array) -> Array:
        """`value` where `keep`, and undefined elsewhere."""
        return value if keep.all() else np.where(keep, value, self.arithmetic.nan)

    def converged(self, good: Array | np.bool, value: Array, error: Array) -> Array:
        """The result of a method that truncates: `value` give or take `error` where `good`, and unknown elsewhere."""
        self.run.meter.unsure |= not good.all()
        return self.only(good, self.arithmetic.widen(value, error))

    def branch(self, switch: Array, value: Array) -> Array:
        """`value`, which has a kink where `switch` changes sign; undefined if a derivative steps across it."""
        if self.switches is not None:
            self.switches.append((switch, True))
        if self.moving:
            signs = self.arithmetic.sign(switch)
            for axis in self.moving:
                if signs.ndim >= -axis and signs.shape[axis] > 1:
                    steady = signs.max(axis, keepdims=True) == signs.min(axis, keepdims=True)
                    same = steady.shape[-2:] == value.shape[-2:]
                    value = self.only(steady if same else steady.all((-2, -1), keepdims=True), value)
        return value


def padded(value: Array, dimensions: int) -> Array:
    return value.reshape((1,) * (dimensions - value.ndim) + value.shape)


def trimmed(value: Array) -> Array:
    """Without leading axes of length 1, so that a value found in a deep scope serves in a shallow one."""
    while value.ndim > 2 and len(value) == 1:
        value = value[0]
    return value


def aligned(arrays: Sequence[Array], tail: int = 2) -> list[Array]:
    """The arrays with one batch shape, each keeping its last `tail` axes."""
    if len(batches := {x.shape[:-tail] for x in arrays}) == 1:
        return list(arrays)
    batch = np.broadcast_shapes(*batches)
    return [x if x.shape[:-tail] == batch else np.broadcast_to(x, batch + x.shape[-tail:]) for x in arrays]


def matmul(left: Array, right: Array) -> Array:
    """For many small matrices times columns, `@` spends its time on calling BLAS."""
    if right.shape[-1] > 1 or right.size < 1500 or object in (left.dtype, right.dtype):
        return np.asarray(left @ right)
    left, right = padded(left, right.ndim), padded(right, left.ndim)
    own = [axis for axis in range(left.ndim - 2) if left.shape[axis] > 1]
    shared = [axis for axis in range(left.ndim - 2) if axis not in own]
    count = math.prod(right.shape[axis] for axis in shared)
    if count < 8:
        return np.asarray(np.einsum("...ij,...jk->...ik", left, right))
    order = [*own, left.ndim - 2, *shared, left.ndim - 1]  # the columns that share a matrix go side by side
    columns = right.transpose(order)
    product = left.squeeze(tuple(shared)) @ columns.reshape(*columns.shape[: len(own) + 1], count)
    return np.asarray(product.reshape(product.shape[:-1] + columns.shape[len(own) + 1 :]).transpose(np.argsort(order)))


def column(x: Array, tail: int = 2) -> Array:
    """The last `tail` axes as one column."""
    return x.reshape(*x.shape[:-tail], -1, 1)


@lru_cache(maxsize=256)
def _grid(batch: tuple[int, ...]) -> tuple[Array | int, ...]:
    return tuple(np.arange(n).reshape(n, *(1,) * (len(batch) - 1 - k)) if n > 1 else 0 for k, n in enumerate(batch))


def gather(scope: Scope, table: Array, position: Array) -> Array:
    """The matrices that `position` picks from the third axis from the end of `table`; undefined at NaN."""
    if position.size == 1 and (only := position.item()) == only:
        return table[..., int(only), :, :]
    missing = np.isnan(position)
    if not np.count_nonzero(missing):
        return np.asarray(table[(*_grid(table.shape[:-3]), position.astype(np.intp))])
    chosen = table[(*_grid(table.shape[:-3]), np.where(missing, 0, position).astype(np.intp))]
    return scope.only(~missing[..., None, None], scope.arithmetic.cast(chosen))
