"""A goal as a sum of facts and squares, whose multipliers are polynomials in the parameters.

This is how a proof of convergence goes: each inequality cancels one quantity, and what is left is a quadratic form in
gradients and distances. The sum is found at trial values of the parameters, and then replayed exactly.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from functools import reduce

import numpy as np

from derivations.kernel import axioms
from derivations.kernel import facts as rules
from derivations.kernel.facts import Fact
from derivations.kernel.forms.factors import factored, scaled
from derivations.kernel.forms.poly import ONE, ZERO, Monomial, Poly, Symbol, reduced, single, total
from derivations.kernel.forms.signs import evident
from derivations.kernel.forms.workspace import spend
from derivations.search.goals import Goal
from derivations.search.tables import as_product, is_quantity, table
from derivations.search.trial_values import Numbers, TrialValues

MAX_FACTS, MAX_VISITS, MAX_REPLAYS = 6, 400, 3
HUGE = 1e30  # an entry past which a row is given up
SMALL = 1e-9
Move = tuple[int, int]  # a fact, and the quantity that it cancels


class Elimination:
    def __init__(self, goal: Goal, poly: Poly, facts: Sequence[Fact], unknowns: Collection[Symbol]) -> None:
        self.goal, self.poly, self.facts, self.unknowns = goal, poly, facts, unknowns
        tables = [table(each, unknowns) for each in (poly, *(fact.poly for fact in facts))]
        self.quantities = list(dict.fromkeys([(), *(quantity for each in tables for quantity in each)]))
        plain = (fact for fact in goal.facts if ">" in fact.sign and not fact.premises)
        self.values = TrialValues(fact for fact in plain if not any(is_quantity(x, unknowns) for x in fact.poly.atoms))
        self.rows = np.zeros((len(tables), len(self.quantities), self.values.count))
        for row, each in zip(self.rows, tables, strict=True):
            for quantity, coefficient in each.items():
                row[self.quantities.index(quantity)] = self.values.of(coefficient)
        products = [as_product(quantity) for quantity in self.quantities]
        self.factors = list(dict.fromkeys((each.indices, half) for each in products for half in each[1:]))
        self.cells = np.array([[self.factors.index((each.indices, half)) for half in each[1:]] for each in products]).T
        squares = {left: number for number, (left, right) in enumerate(self.cells.T.tolist()) if left == right}
        self.squares = np.array([[squares.get(half, -1) for half in cell] for cell in self.cells.tolist()])
        self.signed = np.array(
            [
                bool(each) and evident(single(each), ">=") and p.right == ONE
                for each, p in zip(self.quantities, products, strict=True)
            ]
        )

    def _obstacles(self, row: Numbers) -> np.ndarray[tuple[int, ...], np.dtype[np.intp]]:
        """The quantities that no sum of squares can have as they stand."""
        positive = np.append((row > 0).any(1), False)
        negative = (row < 0).any(1)
        alone = (row != 0).any(1) & ~positive[self.squares].all(0)
        return np.flatnonzero(np.where(self.signed | (self.cells[0] == self.cells[1]), negative, alone))

    def _is_sum_of_squares(self, row: Numbers) -> bool:
        gram = np.zeros((row.shape[1], len(self.factors), len(self.factors)))
        gram[:, self.cells[0], self.cells[1]] = (row * ~self.signed[:, None]).T
        return bool((np.linalg.eigvalsh(gram + gram.mT)[:, 0] >= -SMALL * abs(row).max(0)).all())

    def sums(self) -> Iterator[list[Move]]:
        """Ways to leave a sum of squares, the shortest and most promising first."""
        facts, count = self.rows[1:], 0
        pending: list[tuple[int, int, Numbers, list[Move]]] = [(0, 0, self.rows[0], [])]
        seen: set[bytes] = set()
        for _ in range(MAX_VISITS):
            if not pending:
                return
            spend(20)
            *_, row, moves = heapq.heappop(pending)
            obstacles = self._obstacles(row)
            if not len(obstacles) and self._is_sum_of_squares(row):
                yield moves
                continue
            targets = obstacles if len(obstacles) else np.flatnonzero(row.any(1))
            usable = (np.sign(facts[:, targets]) * np.sign(row[targets]) >= 0).all(2) & (facts[:, targets] != 0).all(2)
            usable[[fact for fact, _ in moves]] = False
            for fact, place in zip(*np.nonzero(usable), strict=True) if len(moves) < MAX_FACTS else ():
                with np.errstate(all="ignore"):
                    taken = facts[fact] * (row[targets[place]] / facts[fact, targets[place]])
                    rest = np.where(abs(row - taken) <= SMALL * abs(row), 0, row - taken)
                if abs(rest).max() < HUGE and (key := rest[:, 0].astype(np.float32).tobytes()) not in seen:
                    seen.add(key)
                    count += 1
                    score = 2 * len(moves) + len(self._obstacles(rest))
                    heapq.heappush(pending, (score, count, rest, [*moves, (int(fact), int(targets[place]))]))

    def replayed(self, moves: Sequence[Move]) -> Fact | None:
        return self._after(self.poly, moves)

    def _after(self, poly: Poly, moves: Sequence[Move]) -> Fact | None:
        own = table(poly, self.unknowns)
        if moves:
            fact, quantity = self.facts[moves[0][0]], self.quantities[moves[0][1]]
            above, below = self._ratio(own.get(quantity, ZERO), table(fact.poly, self.unknowns)[quantity])
            return self._less(poly, below, above, fact, moves[1:])
        products = [(as_product(quantity), coefficient) for quantity, coefficient in own.items() if quantity]
        squares = [
            (each, weight) for each, weight in products if each.left == each.right and self.values.of(weight).any()
        ]
        if not squares:
            return self._signed(own)
        (indices, pivot, _), weight = max(
            squares, key=lambda pair: (-len(pair[1].terms), self.values.of(pair[1]).min() > 0)
        )
        beside = [
            (each.right if each.left == pivot else each.left, c)
            for each, c in products
            if each.indices == indices and pivot in each[1:]
        ]
        ratios = [(other, *self._ratio(c, weight * 2, signed=False)) for other, c in beside if other != pivot]
        below = reduce(lambda a, b: a * b, dict.fromkeys(each for _, _, each in ratios), ONE)
        root = pivot * below + total([other * above * self._ratio(below, each)[0] for other, above, each in ratios])
        return self._less(poly, below * below, weight, rules.summed(axioms.square(root), indices), ())

    def _signed(self, rest: dict[Monomial, Poly]) -> Fact | None:
        """What is left, quantity by quantity."""
        parts = []
        for quantity, coefficient in rest.items():
            sign, factor = rules.by_intervals(single(quantity), ">="), self._shown(coefficient, ">=")
            if not sign or not factor:
                return None
            parts.append((rules.multiply(sign, factor), 1))
        return rules.combine(*parts)

    def _ratio(self, above: Poly, below: Poly, signed: bool = True) -> tuple[Poly, Poly]:
        """In lowest terms, over a positive denominator, which is 1 if dividing is evidently allowed."""
        if not above:
            return ZERO, ONE
        (top, upper), (bottom, lower) = factored(above), factored(below)
        powers = {item: upper.get(item, 0) - lower.get(item, 0) for item in upper | lower}
        kept = {
            item: -n for item, n in powers.items() if n < 0 and (item.head == "group" or not evident(item.poly, "!="))
        }
        above, below = reduced({item: n for item, n in powers.items() if item not in kept}, top / bottom), reduced(kept)
        return (-above, -below) if (self.values.of(below) < 0).all() else (above, below)

    def _shown(self, poly: Poly, sign: str) -> Fact | None:
        return self.goal.prove(poly, sign, cost=max(self.goal.depth - 1, 1))  # type: ignore[arg-type]

    def _less(self, poly: Poly, scale: Poly, weight: Poly, fact: Fact, moves: Sequence[Move]) -> Fact | None:
        """The form, from what is left of a positive multiple of it after a multiple of the fact."""
        positive, sign = self._shown(scale, ">"), self._shown(weight, ">=")
        if not positive or not sign:
            return None
        taken = rules.multiply(sign, fact)
        if (left := poly * scale - taken.poly) == poly or not (rest := self._after(left, moves)):
            return None
        whole = rules.combine((rest, 1), (taken, 1))
        return whole if scale == ONE else rules.cancel(whole, poly, positive)


def eliminated(goal: Goal, poly: Poly, facts: Sequence[Fact], unknowns: Collection[Symbol] = ()) -> Fact | None:
    """That the form is not negative."""
    whole = scaled(poly, rules.clearing(poly, ">="))
    search = Elimination(goal, whole, [*map(rules.without_denominators, facts)], unknowns)
    for moves, _ in zip(search.sums(), range(MAX_REPLAYS), strict=False):
        if fact := search.replayed(moves):
            return rules.with_denominators(fact, poly, ">=")
    return None
