"""What one case shows.

Rounding is told from a slip by nudging the input. The error that rounding makes then changes erratically, however
ill-conditioned the case and whatever the algorithm; the error of a slip stays nearly as it was.
"""

from itertools import islice
from typing import Literal

import numpy as np
from msgspec import Struct

from derivations.code.calls import Caller, Failure
from derivations.code.cases import Case, Cases
from derivations.falsify.arithmetic import Array

Kind = Literal[
    "agrees",
    "differs",
    "slight",  # it differs steadily, by less than `CLEAR`
    "misshapen",
    "not finite",
    "not finite here",  # but it is nearby
    "fails",  # to return numbers
    "erratic",
    "extreme",  # so that sound code may overflow, saturate or give up
]

# Errors, as shares of the size of the formula's value.
DOUBLE, SINGLE, CLEAR, JUMP = 1e-7, 2e-5, 1e-4, 1e-2
STEADY = 0.1  # the share of an error by which nudges may change it
NUDGES = 5
MAX_EXPONENT = {DOUBLE: 16, SINGLE: 8}  # beyond it, 1 - sigmoid keeps less than half of its digits
MAX_CONDITION = 1e3


class Trial(Struct, frozen=True):
    kind: Kind
    case: Case
    returned: Array | Failure
    error: float = 0.0


class Judge(Struct, frozen=True):
    cases: Cases
    caller: Caller
    usual: float  # the size of the formula's values, if less than 1. A value that cancels to 0 is measured by it

    def __call__(self, case: Case) -> Trial:
        returned = self.caller(case.inputs)
        if isinstance(returned, Failure):
            return Trial("extreme" if _is_extreme(case, SINGLE) else "fails", case, returned)
        if np.squeeze(returned).shape != np.squeeze(case.value).shape:  # nothing is ever broadcast
            return Trial("misshapen", case, returned)
        narrow = returned.dtype in (np.float32, np.complex64) or self.caller.convention.library.name != "numpy"
        precision, gap = SINGLE if narrow else DOUBLE, self._gap(case, returned)
        error = float(abs(gap).max())
        if error <= max(precision, self.cases.tolerance):
            return Trial("agrees", case, returned, error)
        return Trial(self._disagreement(case, gap, precision), case, returned, error)

    def is_telling(self, case: Case) -> bool:
        """Whether agreement here would have been lost by doubling the value."""
        return bool(abs(case.value).max() > JUMP * self.usual)

    def _gap(self, case: Case, returned: Array | Failure) -> Array:
        if isinstance(returned, Failure) or returned.size != case.value.size:
            return np.full(case.value.shape, np.nan)
        return np.asarray((returned.reshape(case.value.shape) - case.value) / max(abs(case.value).max(), self.usual))

    def _gap_at(self, case: Case) -> Array:
        return self._gap(case, self.caller(case.inputs))

    def _disagreement(self, case: Case, gap: Array, precision: float) -> Kind:
        error = abs(gap).max()
        if case.exponent > MAX_EXPONENT[precision] or (not np.isfinite(error) and _is_extreme(case, SINGLE)):
            return "extreme"
        nearby = [self._gap_at(other) for other in islice(self.cases.near(case), NUDGES)]
        if not np.isfinite(error):
            kind: Kind = "not finite here" if all(np.isfinite(x).all() for x in nearby) and nearby else "not finite"
            return kind if self.cases.precise(case.point) else "extreme"
        steady = sum(abs(other - gap).max() < STEADY * error for other in nearby) >= min(NUDGES, len(nearby) or 1)
        jumps = error > JUMP and all(abs(x).max() < SINGLE or abs(x - gap).max() < STEADY * error for x in nearby)
        if not steady and not (jumps and nearby and np.array_equal(self._gap_at(case), gap)):
            return "agrees" if error <= SINGLE else "erratic"  # float32 may hide within
        precise = self.cases.precise(case.point)
        if precise is None or not abs(self._gap_at(precise)).max() > error / 2:
            return "erratic"
        return "differs" if error > CLEAR else "slight"


def _is_extreme(case: Case, precision: float) -> bool:
    matrices = [x for x in case.inputs.values() if isinstance(x, np.ndarray) and x.ndim == 2]
    return case.exponent > MAX_EXPONENT[precision] or any(not np.linalg.cond(x) < MAX_CONDITION for x in matrices)
