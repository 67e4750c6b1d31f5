"""What was observed, one member and one value at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from msgspec import Struct

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation.names import bounds
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.outcomes import Unevaluable
from derivations.terms import Name, Observed, Term, unwritten

Member = tuple[int, ...]


class Seen(Struct, frozen=True, eq=False):
    variable: Term
    indices: Mapping[Name, int]
    value: Array
    name: Name | None  # if the variable is just a `member` of this random name
    member: Member

    def now(self, scope: Scope) -> Array:
        """The variable, at the outcomes of this scope."""
        return _with(scope, self.indices).of(self.variable)

    def happened(self, scope: Scope) -> Array:
        """1 where the variable has its value, else 0."""
        arithmetic = scope.arithmetic
        excess = arithmetic.excess(self.now(scope), "=", arithmetic.cast(self.value)).max((-2, -1), keepdims=True)
        return arithmetic.cast(np.where(np.isnan(excess), np.nan, excess < 0))


def _with(scope: Scope, indices: Mapping[Name, int]) -> Scope:
    return scope.bind({name: scope.filled(value) for name, value in indices.items()}) if indices else scope


def _direct(observed: Observed) -> t.Use | None:
    use = unwritten(observed.variable)
    return use if isinstance(use, t.Use) and use.name.random and not use.arguments else None


def _deciding(observed: Observed) -> list[Term]:
    """The integers that say which members are observed."""
    use, own = _direct(observed), [index.use for index, _, _ in observed.ranges]
    places = [place for place in (use.indices if use is not None else ()) if place not in own]
    if t.bare_random(*places) or any(index.name in place.free for index in own for place in places):
        raise Unevaluable("it is not clear which member of a family is observed")
    return [*(end for _, *ends in observed.ranges for end in ends), *places]


def _seen(scope: Scope, observed: Observed, integers: Mapping[Term, int]) -> Iterator[Seen]:
    use = _direct(observed)
    for values in product(*(range(integers[lower], integers[upper] + 1) for _, lower, upper in observed.ranges)):
        indices = {index: value for (index, _, _), value in zip(observed.ranges, values, strict=True)}
        known = dict(integers) | {index.use: value for index, value in indices.items()}
        member = tuple(known[place] for place in use.indices) if use is not None else ()
        value = _with(scope, indices).of(observed.value)
        yield Seen(observed.variable, indices, value, None if use is None else use.name, member)


def _in_range(scope: Scope, seen: Seen) -> bool:
    ends = (bounds(scope, span) for span in (seen.name.ranges if seen.name else ()))
    return all(lower <= place <= upper for place, (lower, upper) in zip(seen.member, ends, strict=True))


def for_each_choice(
    scope: Scope, observations: Sequence[Observed], shape: tuple[int, int], action: Callable[[list[Seen]], Array]
) -> Array:
    """What `action` gives for the members that are observed, which may differ between samples or summands."""
    deciding = list(dict.fromkeys(term for each in observations for term in _deciding(each)))
    grid = np.stack(np.broadcast_arrays(np.zeros(()), *map(scope.whole, deciding)), -1)
    rows = sorted(set(map(tuple, grid[np.isfinite(grid).all(-1)].reshape(-1, grid.shape[-1]).tolist())))
    result = scope.filled(np.nan, shape)
    for row in rows:
        integers = dict(zip(deciding, map(int, row[1:]), strict=True))
        seen = [each for observed in observations for each in _seen(scope, observed, integers)]
        members = [(each.name, each.member) for each in seen if each.name]
        if len(set(members)) == len(members) and all(_in_range(scope, each) for each in seen):
            result = np.where((grid == row).all(-1)[..., None, None], action(seen), result)
    return result
