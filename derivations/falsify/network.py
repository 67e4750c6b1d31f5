"""How the names that have laws depend on each other, read off the way their parameters are written."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache

from msgspec import Struct

from derivations import terms as t
from derivations.falsify.survey import degree
from derivations.terms import Distributed, Name, Node, Observed, bare_random, unwritten


class Network(Struct, frozen=True, dict=True):
    declared: tuple[Distributed, ...] = ()

    @cached_property
    def laws(self) -> dict[Name, Distributed]:
        return {law.name: law for law in self.declared}

    def parents(self, name: Name) -> tuple[Name, ...]:
        return self.laws[name].parents if name in self.laws else ()

    def ancestry(self, names: Iterable[Name]) -> list[Name]:
        """The names and all that their laws depend on, parents first."""
        found: dict[Name, None] = {}

        def visit(name: Name, path: frozenset[Name]) -> None:
            if name not in found and name not in path:
                for parent in self.parents(name):
                    visit(parent, path | {name})
                found[name] = None

        for name in names:
            visit(name, frozenset())
        return list(found)

    def normal_block(self, names: Sequence[Name], fixed: Collection[Name] = ()) -> list[Name]:
        """Those of an ancestry that are jointly normal given the rest, and that none of the rest depends on.

        A name that is `fixed` along with all its ancestors is left out, so that the others may use it in any way.
        """
        block = [name for name in names if name in self.laws and self.laws[name].law == "normal"]
        block = [name for name in block if any(each not in fixed for each in self.ancestry([name]))]
        while outer := {
            parent
            for name in names
            for parent in self.parents(name)
            if parent in block and not (name in block and self._is_linear(name, parent, tuple(block)))
        }:
            block = [name for name in block if name not in outer]
        return block

    def _is_linear(self, name: Name, parent: Name, block: tuple[Name, ...]) -> bool:
        mean, spread = self.laws[name].parameters
        return not self.degree(spread, (parent,)) and (
            not self.degree(mean, (parent,)) or self.degree(mean, block) <= 1
        )

    def degree(self, root: Node, names: tuple[Name, ...]) -> float:
        """The degree in some names. That in random names counts only outside the means that average them."""
        return _degree(self, root, names)

    def is_normal_in(self, moving: Sequence[Observed], still: Sequence[Observed], *more: Node) -> bool:
        """Whether some observations, and `more`, use only names that are jointly normal given the `still` ones."""
        variables = [each.variable for each in (*moving, *still)]
        fixed = [name for each in still if (name := whole_name(each))]
        names = self.ancestry(bare_random(*variables, *more))
        block = tuple(self.normal_block(names, fixed))
        affine = all(self.degree(each, block) <= 1 for each in variables)
        within = all(name in block for each in moving for name in bare_random(each.variable))
        return affine and within and all(name in block or name in fixed for name in names)


def whole_name(observed: Observed) -> Name | None:
    """The name of which every member is observed, if that is what this is."""
    if not isinstance(use := unwritten(observed.variable), t.Use) or not use.name.random:
        return None
    spans: dict[t.Term, t.Range] = {index.use: (lower, upper) for index, lower, upper in observed.ranges}
    whole = len(spans) == len(use.indices) and tuple(spans.get(each) for each in use.indices) == use.name.ranges
    return use.name if whole else None


@lru_cache(maxsize=1024)
def _degree(network: Network, root: Node, names: tuple[Name, ...]) -> float:
    plain = tuple(name for name in names if not name.random)
    in_laws = any(name in law.free for law in network.declared for name in plain)

    def of_values(observations: Sequence[Observed]) -> tuple[float, list[Observed], list[Observed]]:
        degrees = {each: network.degree(each.value, names) for each in observations}
        moving, still = ([each for each in degrees if bool(degrees[each]) is kind] for kind in (True, False))
        return max(degrees.values(), default=0), moving, still

    def unknown(item: Node) -> float | None:
        if in_laws and isinstance(item, t.Expectation | t.Covariance | t.Conditional | t.Density):
            return math.inf
        match item:
            case t.Use(name, indices, arguments) if name in names:
                return math.inf if any(network.degree(part, names) for part in indices + arguments) else 1
            case t.Expectation(body, over):
                held = tuple(name for name in names if name not in over) if over else plain
                return network.degree(body, held) if held else 0
            case t.Covariance(left, right):
                return network.degree(left * right.T, plain) if plain else 0
            case t.Conditional(body, given):
                most, moving, still = of_values(given)
                if not most:
                    return network.degree(body, plain)
                normal = network.is_normal_in(moving, still, body)
                return most * network.degree(body, (*plain, *bare_random(body))) if normal else math.inf
            case t.Density(observed, given):
                return math.inf if of_values(observed + given)[0] else 0
            case t.Apply("log", (t.Density(observed, given),)) if not in_laws:
                most, moving, still = of_values(observed + given)
                return 2 * most if not most or network.is_normal_in(moving, still) else math.inf
        return None

    return degree(root, unknown)
