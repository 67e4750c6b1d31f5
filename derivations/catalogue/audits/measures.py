"""The audit of the measures in which experiments state their claims."""

from math import dist, hypot
from statistics import linear_regression

import numpy as np

from derivations.catalogue import library
from derivations.catalogue.audits import defines, same
from derivations.proofs import Trial


@defines("Relative errors and fitted exponents are as defined")
def errors_and_slopes(w: Trial) -> None:
    x, y = w.rng.uniform(0.1, 9, (2, 6))
    error = library.relative_error((x - 5).reshape(2, 3), (y - 5).reshape(2, 3))
    same(w, "the relative error", error, dist(x, y) / hypot(*y - 5))
    same(w, "the exponent", library.power_law(x, y), linear_regression(np.log(x).tolist(), np.log(y).tolist()).slope)
