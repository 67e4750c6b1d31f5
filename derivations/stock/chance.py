"""Random names as sympy's random symbols, and means that `doit` leaves true."""

from typing import Any

import sympy
from sympy.stats import Expectation
from sympy.stats.crv import SingleContinuousPSpace
from sympy.stats.drv import SingleDiscretePSpace
from sympy.stats.frv import SingleFiniteDistribution, SingleFinitePSpace
from sympy.stats.matrix_distributions import MatrixNormalDistribution, MatrixPSpace
from sympy.stats.rv import RandomMatrixSymbol, RandomSymbol, is_random

from derivations import terms as t
from derivations.stock.arrays import SCALAR
from derivations.stock.laws import LAWS


class ArraySpace(MatrixPSpace):  # type: ignore[misc]
    """Holds the law of an array, or of each of its independent entries. Sympy's own raises an error for any mean."""

    def compute_expectation(self, expression: Any, **hints: Any) -> Any:
        return _Unevaluated(expression)


class _Unevaluated(Expectation):  # type: ignore[misc]
    """Sympy calls `doit` once more on what a space returns."""

    def doit(self, **hints: Any) -> Any:
        return Expectation(*self.args)


def random_symbol(symbol: Any, shape: tuple[Any, Any], law: str | None, parameters: list[Any]) -> Any:
    """Without a law, if sympy has none like it."""
    distribution = None if law is None else _distribution(law, shape, parameters)
    if shape != SCALAR:
        symbol = type(symbol)(symbol.name, commutative=False)
        return RandomMatrixSymbol(symbol, *shape, distribution and ArraySpace(symbol, distribution, *shape))
    if law is None or distribution is None:
        return RandomSymbol(symbol)
    if isinstance(distribution, SingleFiniteDistribution):
        return SingleFinitePSpace(symbol, distribution).value
    return (SingleDiscretePSpace if t.LAWS[law].discrete else SingleContinuousPSpace)(symbol, distribution).value


def _distribution(law: str, shape: tuple[Any, Any], parameters: list[Any]) -> Any:
    if law == "normal" and shape != SCALAR:
        mean, spread = parameters
        centre = mean if mean.is_Matrix else mean * sympy.OneMatrix(*shape)
        if centre.shape == shape and (shape[1] == 1 or not spread.is_Matrix):
            across = spread if spread.is_Matrix else spread * sympy.Identity(shape[0])
            across = sympy.DiagMatrix(across) if across.cols == 1 else across
            return MatrixNormalDistribution(centre, across, sympy.Identity(shape[1]))
    if law in LAWS and not any(item.is_Matrix for item in parameters):
        return LAWS[law].distribution(*LAWS[law].theirs(*parameters))
    return None


def mean(body: Any) -> Any:
    """Sympy's `doit` drops a mean over a random product that holds another mean, so no such product is left."""
    fixed = {inner: sympy.Dummy() for inner in body.atoms(Expectation)}
    stand_ins = tuple(fixed.values())

    def is_lost(term: Any) -> bool:
        return bool(term.is_Mul and is_random(term) and term.has(*stand_ins))

    def safely(value: Any, expanded: bool = False) -> Any:
        if not any(map(is_lost, sympy.Add.make_args(value))):
            return Expectation(value)
        if value.is_Add:
            return sympy.Add(*(safely(term, expanded) for term in value.args))
        varying, constant = sympy.sift(value.args, is_random, binary=True)
        if constant:
            return sympy.Mul(*constant) * safely(sympy.Mul(*varying), expanded)
        return Expectation(value) if expanded else safely(value.expand(), expanded=True)

    return safely(body.xreplace(fixed)).xreplace({stand_in: inner for inner, stand_in in fixed.items()})
