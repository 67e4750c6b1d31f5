"""How expressions use their symbols, which in sympy are complex unless they say otherwise.

An equation between analytic functions of a symbol holds for its complex values if it does for its real ones. So such a
symbol may be taken as real, which gives better proofs and plainer counterexamples.
"""

from collections import defaultdict
from typing import Any, Literal, TypeAlias

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.stats import Expectation
from sympy.stats.frv_types import BinomialDistribution
from sympy.stats.rv import RandomSymbol

from derivations import terms as t
from derivations.stock.laws import distribution_of
from derivations.stock.naming import ANALYTIC, SIGNS

# Where a symbol stands. One that is "varied" is differentiated by, and one that is "said real" must be so for a
# hypothesis to have a meaning.
Role: TypeAlias = Literal["analytic", "complex", "conjugated", "varied", "real", "said real", "integer", "size"]
_ARITHMETIC = (sympy.Add, sympy.Mul, sympy.MatrixExpr, sympy.MatrixBase, sympy.Trace, sympy.Determinant, sympy.Tuple)
_CONJUGATING = (sympy.conjugate, sympy.re, sympy.im, sympy.arg, sympy.Adjoint, sympy.adjoint)
_OF_COMPLEX = (sympy.log, sympy.Pow, sympy.Piecewise, sympy.Lambda, sympy.KroneckerDelta, Expectation)
_PREDICATES: dict[str, Role] = {"integer": "integer", **dict.fromkeys(("real", "real_elements", *SIGNS), "said real")}


def is_beyond_analysis(roles: set[Role]) -> bool:
    return bool(roles - {"analytic", "varied"})


class Usage:
    def __init__(self) -> None:
        self.roles: dict[Any, set[Role]] = defaultdict(set)  # of the free symbols, functions and indexed bases
        self.bound: set[Any] = set()

    def of_claim(self, claim: Any) -> None:
        for part in claim.args if isinstance(claim, sympy.And) else [claim]:
            for side in part.args if isinstance(part, sympy.Eq) else [part]:
                self.visit(side, "analytic")

    def of_hypothesis(self, hypothesis: Any) -> None:
        for part in hypothesis.args if isinstance(hypothesis, sympy.And) else [hypothesis]:
            if isinstance(part, sympy.AppliedPredicate):
                if role := _PREDICATES.get(part.function.name):
                    self._say(part.arguments, role)
            elif isinstance(part, Relational) and part.rel_op not in ("==", "!="):
                self._say(part.args, "said real")
            for side in part.args if isinstance(part, sympy.Ne) else [part]:
                self.visit(side, "analytic" if isinstance(part, sympy.Ne) else "complex")

    def _say(self, values: Any, role: Role) -> None:
        for value in values:
            if isinstance(value, sympy.Symbol | sympy.MatrixSymbol | sympy.Indexed):
                self.roles[getattr(value, "base", value)].add(role)

    def visit(self, item: Any, role: Role, bound: frozenset[Any] = frozenset()) -> None:
        if isinstance(item, t.Node) or not isinstance(item, sympy.Basic | sympy.MatrixBase):
            return
        head = item.func if isinstance(item, AppliedUndef) else item.base if isinstance(item, sympy.Indexed) else item
        if head is not item or isinstance(item, sympy.Symbol | sympy.Idx | sympy.MatrixSymbol | RandomSymbol):
            self.roles[head].update([role] if head not in bound else [])
        own = frozenset(_bound_by(item))
        self.bound |= own
        for part, its_role, is_inside in _parts(item, role):
            self.visit(part, its_role, bound | own if is_inside else bound)


def _bound_by(item: Any) -> tuple[Any, ...]:
    if isinstance(item, sympy.Limit):
        return (item.args[1],)
    has_variables = isinstance(item, sympy.Sum | sympy.Product | sympy.Integral | sympy.Subs | sympy.Lambda)
    return tuple(item.variables) if has_variables else ()


def _parts(item: Any, role: Role) -> list[tuple[Any, Role, bool]]:
    """Each part, its role, and whether the item's bound variables are bound in it."""

    def each(parts: Any, its_role: Role, is_inside: bool = True) -> list[tuple[Any, Role, bool]]:
        return [(part, its_role, is_inside) for part in parts]

    if role in ("integer", "size") and isinstance(item, sympy.Add | sympy.Mul):
        return each(item.args, "integer")
    role = "real" if role in ("integer", "size", "said real") else role
    wider: Role = "complex" if role in ("analytic", "varied") else role
    sizes = each(item.shape, "size") if isinstance(item, sympy.MatrixExpr) and not item.is_MatMul else []
    match item:
        case RandomSymbol():
            law = distribution_of(item)
            counts = law.args[:1] if isinstance(law, BinomialDistribution) else ()
            return sizes + each(counts, "size") + each(law.args if law else (), "said real")
        case sympy.MatrixSymbol() | sympy.Symbol():
            return sizes
        case sympy.Idx():
            return each(item.args[1] if item.args[1:] else (), "integer")
        case sympy.Indexed():
            return each(item.indices, "integer") + each(item.base.shape or (), "size")
        case MatrixElement():
            return each([item.parent], role) + each(item.indices, "integer")
        case sympy.Sum() | sympy.Product() | sympy.Integral():
            is_integral = isinstance(item, sympy.Integral)
            *inner, outer = item.limits
            limits = each([end for span in inner for end in span[1:]], "real" if is_integral else "integer")
            limits += each(outer[1:], "real" if is_integral else "integer", False)
            return limits + each([item.function], wider if is_integral or item.has(sympy.oo, -sympy.oo) else role)
        case sympy.Limit():
            return each(item.args[:1], wider) + each(item.args[2:3], "real", False)
        case sympy.Derivative():
            return each([item.expr], role) + each([variable for variable, _ in item.variable_count], "varied")
        case sympy.Subs():
            is_slope = isinstance(item.expr, sympy.Derivative) and isinstance(item.expr.expr, AppliedUndef)
            return each([item.expr], role) + each(item.point, "varied" if is_slope else "real", False)
        case sympy.AppliedPredicate():
            return each(item.arguments, role)
        case Relational():
            return each(item.args, "complex" if item.rel_op in ("==", "!=") else "real")
        case sympy.Abs():
            return each(item.args, "complex")
        case _ if isinstance(item, _CONJUGATING):
            return each(item.args, "conjugated")
        case sympy.Pow() if not item.has(t.Term) and (item.exp.is_integer or item.base.is_positive):
            return each(item.args, role)
        case _ if isinstance(item, (AppliedUndef, *_ARITHMETIC, *ANALYTIC)):
            return sizes + each(item if isinstance(item, sympy.MatrixBase) else item.args, role)
    return each(item.args, wider if isinstance(item, _OF_COMPLEX) or not item.is_Function else "real")
