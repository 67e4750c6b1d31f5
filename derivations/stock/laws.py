"""The laws that both sides have, and how their parameters correspond."""

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy
from sympy.stats import crv_types, drv_types, frv_types
from sympy.stats.compound_rv import CompoundDistribution


class Counterpart(NamedTuple):
    distribution: Any
    theirs: Callable[..., tuple[Any, ...]] = lambda *ours: ours  # sympy's parameters, from ours
    ours: Callable[..., tuple[Any, ...]] = lambda *theirs: theirs


def distribution_of(symbol: Any) -> Any:
    """That of a random symbol, if it has one. Its parameters may be random too."""
    if not symbol.pspace.args:
        return None
    distribution = getattr(symbol.pspace, "distribution", symbol.pspace)
    return distribution.args[0] if isinstance(distribution, CompoundDistribution) else distribution


def _deviation(mean: Any, variance: Any) -> tuple[Any, ...]:
    return mean, sympy.sqrt(variance)


def _variance(mean: Any, deviation: Any) -> tuple[Any, ...]:
    return mean, deviation**2


def _reciprocal(shape: Any, rate_or_scale: Any) -> tuple[Any, ...]:
    return shape, 1 / rate_or_scale


def _with_outcomes(*ours: Any) -> tuple[Any, ...]:
    return *ours, sympy.S.One, sympy.S.Zero


def _without_outcomes(*theirs: Any) -> tuple[Any, ...]:
    return theirs[:-2]


LAWS = {
    "normal": Counterpart(crv_types.NormalDistribution, _deviation, _variance),
    "log-normal": Counterpart(crv_types.LogNormalDistribution, _deviation, _variance),
    "gamma": Counterpart(crv_types.GammaDistribution, _reciprocal, _reciprocal),
    "uniform": Counterpart(crv_types.UniformDistribution),
    "exponential": Counterpart(crv_types.ExponentialDistribution),
    "inverse-gamma": Counterpart(crv_types.GammaInverseDistribution),
    "chi-squared": Counterpart(crv_types.ChiSquaredDistribution),
    "beta": Counterpart(crv_types.BetaDistribution),
    "student-t": Counterpart(crv_types.StudentTDistribution),
    "laplace": Counterpart(crv_types.LaplaceDistribution),
    "cauchy": Counterpart(crv_types.CauchyDistribution),
    "bernoulli": Counterpart(frv_types.BernoulliDistribution, _with_outcomes, _without_outcomes),
    "binomial": Counterpart(frv_types.BinomialDistribution, _with_outcomes, _without_outcomes),
    "rademacher": Counterpart(frv_types.RademacherDistribution),
    "poisson": Counterpart(drv_types.PoissonDistribution),
    "geometric": Counterpart(drv_types.GeometricDistribution),
}
