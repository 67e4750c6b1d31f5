"""Numbers for the parameters of a goal. They only tell search which attempts are hopeless."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from derivations.kernel.facts import Fact
from derivations.kernel.forms.poly import Atom, Poly
from derivations.kernel.forms.signs import bounds

Numbers = np.ndarray[tuple[int, ...], np.dtype[np.float64]]
DRAWN, KEPT = 2048, 10
_FUNCTIONS: dict[str, Callable[..., Numbers]] = {
    "group": lambda x: x,
    "exp": np.exp,
    "log": lambda x: np.log(abs(x)),
    "abs": abs,
    "pow": np.power,
    "delta": lambda x: (x == 0) * 1.0,
    "step": lambda x: (x >= 0) * 1.0,
}


class TrialValues:
    """A few values of each atom at which the facts hold. An atom that is no plain function is drawn on its own."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.known: dict[Atom, Numbers] = {}
        self.count = DRAWN
        met = np.ones(DRAWN, bool)
        for fact in facts:
            if (narrower := met & (self.of(fact.poly) >= 0)).sum() >= KEPT:
                met = narrower
        self.known = {item: values[met][:KEPT] for item, values in self.known.items()}
        self.count = KEPT

    def of(self, poly: Poly) -> Numbers:
        found = np.zeros(self.count)
        with np.errstate(all="ignore"):
            for monomial, number in poly.items():
                found = found + math.prod(
                    (self._atom(item) ** float(power) for item, power in monomial), start=float(number)
                )
        return np.asarray(np.nan_to_num(found))

    def _atom(self, item: Atom) -> Numbers:
        if item not in self.known:
            plain = item.head in _FUNCTIONS and item.real
            self.known[item] = _FUNCTIONS[item.head](*map(self.of, item.args)) if plain else self._drawn(item)
        return self.known[item]

    def _drawn(self, item: Atom) -> Numbers:
        random = np.random.default_rng(item.key % 2**32)
        low, high = map(float, bounds(item.poly)[:2])
        size, share = np.exp(random.normal(0, 1.2, self.count)), random.random(self.count)
        if math.isfinite(high - low):
            values = low + (high - low) * share
        else:
            values = low + size if low > -math.inf else high - size if high < math.inf else size * np.sign(share - 0.5)
        return np.asarray(np.rint(values) if item.poly.integer else values)
