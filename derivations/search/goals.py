"""A goal, with what search knows while it works on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.poly import Poly
from derivations.kernel.proof import Given
from derivations.kernel.signs import Sign
from derivations.search.span import Span, settled


@dataclass(frozen=True)
class Goal:
    poly: Poly
    sign: Sign
    facts: tuple[Fact, ...]
    given: Given
    depth: int  # how many more costly tactics may nest
    solver: Callable[[Goal], Fact | None]

    def prove(self, poly: Poly, sign: Sign | None = None, *extra: Fact, cost: int = 1) -> Fact | None:
        """A fact that shows a subgoal, with its sign or a stronger one."""
        goal = replace(self, poly=poly, sign=sign or self.sign, facts=(*extra, *self.facts), depth=self.depth - cost)
        return self.solver(goal)

    def side_condition(self, poly: Poly, sign: Sign) -> Fact | None:
        """The same, with little search."""
        return self.prove(poly, sign, cost=max(self.depth, 1))

    def from_equal(self, equation: Fact, *extra: Fact, cost: int = 0) -> Fact | None:
        """The goal, from what is left of it after subtracting a side that is known to be zero."""
        rest = self.prove(self.poly - equation.poly, None, *extra, cost=cost)
        return rest and rules.combine((rest, 1), (equation, 1))

    @cached_property
    def span(self) -> Span:
        return Span(self.facts, self.discharged, self.given.universal)

    def discharged(self, fact: Fact) -> Fact | None:
        """The fact without premises, if they can be shown."""
        if not fact.premises:
            return fact
        if fact.premises and self.depth < 0:
            return settled(fact, self.facts)
        plain = replace(self, facts=tuple(each for each in self.facts if not each.premises), depth=0)
        proofs = []
        for premise in fact.premises:
            if (proof := plain.side_condition(*premise)) is None:
                return None
            proofs.append(proof)
        return rules.detach(fact, proofs)
