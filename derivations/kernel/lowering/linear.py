"""The normal forms of inverses, powers, determinants and exponentials of matrices. Trusted."""

from derivations import terms as t
from derivations.kernel.forms import matrices
from derivations.kernel.forms.poly import (
    ONE,
    ZERO,
    Poly,
    atom,
    product,
)
from derivations.kernel.forms.scalars import (
    exp,
    general_power,
)
from derivations.kernel.forms.signs import evident
from derivations.kernel.lowering.state import Instance, Lowering, Scope, lowers
from derivations.kernel.lowering.structure import Structure, product_of
from derivations.kernel.lowering.symbols import matrix_factors


def _square_factors(low: Lowering, term: t.Term, scope: Scope) -> list[t.Term]:
    """The factors of a product if they are all square, else the term alone."""
    factors = matrix_factors(Structure(low, scope).unfolded(term))
    return factors if all(factor.is_square for factor in factors) else [term]


def _matrix(low: Lowering, term: t.Term, scope: Scope) -> Poly:
    """The array, noting its definiteness."""
    value = low.array(term, scope)
    if low.guard is None and (level := Structure(low, scope).level(term)):
        low.definite[value] = level
        low.indebted_arrays.update([value] * low.indebted)
    return value


def power_of_matrix(low: Lowering, base: t.Term, exponent: Poly, scope: Scope, i: Poly, j: Poly) -> Poly:
    number, base = exponent.number, Structure(low, scope).unfolded(base)
    if isinstance(number, int) and 2 <= abs(number) <= 8:
        factor = base if number > 0 else base**-1
        return low.entry(t.Mul(factor, factor ** (abs(number) - 1)), scope, i, j)
    if number == 1:
        return low.entry(base, scope, i, j)
    if number == -1 and (simpler := _simpler_inverse(low, base, scope)) is not None:
        return low.entry(simpler, scope, i, j)
    value = _matrix(low, base, scope)
    if low.definite.get(value) != 2 and not (exponent.integer and evident(exponent, ">=")):
        low.require(matrices.determinant(value) if exponent.integer else ZERO, "!=", certain=number == -1)
    return matrices.matrix_power(value, exponent, i, j)


def _simpler_inverse(low: Lowering, base: t.Term, scope: Scope) -> t.Term | None:
    first, *rest = _square_factors(low, base, scope)
    if rest:
        return product_of([factor**-1 for factor in (*reversed(rest), first)])
    match base:
        case t.Pow(inner, exponent) if low.scalar(exponent, scope).number is not None:
            low.entry(base, scope, ONE, ONE)  # for its conditions
            return inner**-exponent
        case t.Transpose(inner):
            return (inner**-1).T
        case t.MatrixExp(inner):
            return t.MatrixExp(-inner)
        case t.Kronecker(left, right) if left.is_square and right.is_square:
            return t.Kronecker(left**-1, right**-1)
        case t.Blocks(((a, b), (c, d))) if a.is_square and d.is_square and low.shape(base, scope)[0].number is None:
            return _block_inverse(Structure(low, scope), a, b, c, d)
        case t.Use(name) if name not in scope.values and low.symbols.has(name, "orthogonal"):
            return base.T
    return None


def _block_inverse(structure: Structure, a: t.Term, b: t.Term, c: t.Term, d: t.Term) -> t.Term | None:
    """Around a corner that is invertible whenever the whole is. The whole is then just if its Schur complement is."""
    triangular = any(isinstance(each, t.Filled) and each.value == t.ZERO for each in (b, c))
    if triangular or structure.injective(a):
        inner = (d - c * a**-1 * b) ** -1
        left, right = inner * c * a**-1, a**-1 * b
        return t.Blocks(((a**-1 + right * left, -(right * inner)), (-left, inner)))
    if structure.injective(d):
        inner = (a - b * d**-1 * c) ** -1
        left, right = d**-1 * c, inner * b * d**-1
        return t.Blocks(((inner, -right), (-(left * inner), d**-1 + left * right)))
    return None


@lowers(t.Det)
def _det(low: Lowering, term: t.Det, scope: Scope, i: Poly, j: Poly) -> Poly:
    operand = Structure(low, scope).unfolded(term.operand)
    size, factors = low.shape(operand, scope)[0], _square_factors(low, operand, scope)

    def det(matrix: t.Term) -> Poly:
        return low.scalar(t.Det(matrix), scope)

    if operand.is_scalar:
        return low.scalar(operand, scope)
    if len(factors) > 1:
        return product([general_power(det(each), size if each.is_scalar else ONE) for each in factors])
    match operand:
        case t.Transpose(inner):
            return det(inner)
        case t.Pow(inner, exponent):
            return low.scalar(t.Det(inner) ** exponent, scope)
        case t.MatrixExp(inner):
            return exp(low.scalar(t.Trace(inner), scope))
        case t.Kronecker(left, right) if left.is_square and right.is_square:
            return low.scalar(t.Det(left) ** right.shape[0] * t.Det(right) ** left.shape[0], scope)
        case t.Blocks(((a, b), (c, d))) if a.is_square and d.is_square and size.number is None:
            corners = [low.array(block, scope) for block in (a, b, c, d)]
            if not all(corner.atoms[0].args[0] for corner in corners[1:3]):
                return det(a) * det(d)
            for schur in (t.Det(a) * t.Det(d - c * a**-1 * b), t.Det(d) * t.Det(a - b * d**-1 * c)):
                if low.guard is None and low.may_use("determinant-lemma"):
                    low.instances.append(Instance("determinant-lemma", t.Relation(term, "=", schur), scope))
            return atom("blocks", *corners)
        case t.Add((first, second)) if low.guard is None:
            for fixed, update in ((first, second), (second, first)):
                if (value := _updated_determinant(low, fixed, update, scope)) is not None and low.may_use(
                    "determinant-lemma"
                ):
                    low.instances.append(Instance("determinant-lemma", t.Relation(term, "=", value), scope))
    return matrices.determinant(_matrix(low, operand, scope))


def _updated_determinant(low: Lowering, fixed: t.Term, update: t.Term, scope: Scope) -> t.Term | None:
    """det(fixed + update) by the determinant lemma, if the update is a product. It needs the inverses that it names."""
    scale: t.Term = t.ONE
    update = Structure(low, scope).unfolded(update)
    while isinstance(update, t.Neg) or (isinstance(update, t.Div) and update.denominator.is_scalar):
        scale, update = (
            (-scale, update.operand) if isinstance(update, t.Neg) else (scale / update.denominator, update.numerator)
        )
    factors = [factor for factor in matrix_factors(update) if not factor.is_scalar]
    if len(factors) < 2:
        return None
    scale = product_of([scale, *(factor for factor in matrix_factors(update) if factor.is_scalar)])
    first, *middle, last = factors
    core = scale * (last * fixed**-1 * first)
    if len(middle) == 1 and middle[0].is_square:
        return t.Det(fixed) * t.Det(middle[0]) * t.Det(middle[0] ** -1 + core)
    return t.Det(fixed) * t.Det(t.Identity(first.shape[1]) + product_of([*middle, core]))


@lowers(t.MatrixExp)
def _matrix_exp(low: Lowering, term: t.MatrixExp, scope: Scope, i: Poly, j: Poly) -> Poly:
    if term.is_scalar:
        return exp(low.scalar(term.operand, scope))
    return matrices.exponential(low.array(term.operand, scope), ONE, i, j)
