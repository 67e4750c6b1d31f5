"""A goal, with what search knows while it works on it."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.frozen import cached
from derivations.kernel.forms.poly import Monomial, Poly, Symbol
from derivations.kernel.forms.signs import Sign
from derivations.kernel.settlement import Given
from derivations.search.span import Span, settled


class DeadEnd(Exception):
    """A tactic turned the goal into an equivalent one and failed on that, so the other tactics would fail too."""


def surely(fact: Fact | None) -> Fact:
    if fact is None:
        raise DeadEnd
    return fact


def sides(poly: Poly) -> tuple[Poly, Poly]:
    """P and Q, with positive coefficients, such that the form is P - Q."""
    left = Poly({monomial: number for monomial, number in poly.items() if number > 0})
    return left, left - poly


def has_root(monomial: Monomial) -> bool:
    """Whether squaring would simplify it."""
    return any((power.denominator != 1 and item.head != "exp") or item.head == "abs" for item, power in monomial)


class Goal(Struct, frozen=True, dict=True):
    poly: Poly
    sign: Sign
    facts: tuple[Fact, ...]
    given: Given
    depth: int  # how many more costly tactics may nest
    solver: Callable[[Goal], Fact | None]
    rivals: tuple[Symbol, ...] = ()  # the variables of suprema, for all of whose values it is being shown
    classed: bool = False  # whether the inequalities of its functions' classes are being tried already
    termwise: bool = False  # whether it comes from taking the written sums term by term

    def prove(self, poly: Poly, sign: Sign | None = None, *extra: Fact, cost: int = 1) -> Fact | None:
        """A fact that shows a subgoal, with its sign or a stronger one."""
        goal = replace(
            self, poly=poly, sign=sign or self.sign, facts=(*extra, *self.facts), depth=max(self.depth - cost, -1)
        )
        return self.solver(goal)

    def side_condition(self, poly: Poly, sign: Sign) -> Fact | None:
        """The same, with little search."""
        return self.prove(poly, sign, cost=max(self.depth, 1))

    def from_equal(self, equation: Fact, *extra: Fact, cost: int = 0) -> Fact | None:
        """The goal, from what is left of it after subtracting a side that is known to be zero."""
        rest = self.prove(self.poly - equation.poly, None, *extra, cost=cost)
        return rest and rules.combine((rest, 1), (equation, 1))

    def from_like(self, fact: Fact | None) -> Fact | None:
        """The goal, from a fact whose form differs from it only until denominators are cleared."""
        rounding = fact and rules.by_algebra(self.poly - fact.poly)
        found = fact and rounding and rules.combine((fact, 1), (rounding, 1))
        return found if found and found.shows(self.poly, self.sign) else None

    def entries_of(self, poly: Poly) -> list[Symbol]:
        """The indices in the form that stand for any entry."""
        return sorted(poly.free & self.given.universal, key=lambda symbol: symbol.key)

    @cached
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
