"""The table of moves, in the order in which a teacher would reach for them."""

from functools import partial

from derivations import terms as t
from derivations.lessons.working.moves import arithmetic, bounds, calculus, chance, equations, fractions, matrices, sums
from derivations.lessons.working.rewriting import PRODUCTS, Move

_POWERS = (*PRODUCTS, t.Apply)

# Before any rule.
TIDYING = [
    Move(
        arithmetic.evaluate, (t.Apply, t.Pow, t.Norm, t.Trace, t.Entry, t.Hadamard, t.Reduce, t.Integral), routine=True
    ),
    Move(arithmetic.collect, (t.Add,), routine=True),
]
# Before a definition is unfolded.
RULES = [
    Move(calculus.evaluate_at, (t.At,)),
    Move(chance.total_probability, (t.Reduce, t.Integral)),
    Move(calculus.differentiate, (t.Derivative,)),
    Move(equations.unfold_moving, (t.Derivative,), reversible=True),
    Move(calculus.limits, (t.Limit,)),
    Move(matrices.cancel_inverses, (t.Mul,)),
    Move(matrices.count_ones, (t.Mul,)),
    Move(arithmetic.decide, (t.Cases, t.Indicator)),
    Move(sums.short_sums, (t.Reduce, t.Integral)),
    Move(sums.telescope, (t.Reduce,)),
    Move(sums.split_ends, (t.Reduce,)),
    Move(chance.moments, (t.Expectation, t.Draw, t.Covariance)),
    Move(chance.independence, (t.Expectation, t.Covariance)),
    Move(chance.tower, (t.Expectation, t.Conditional)),
    Move(chance.bilinearity, (t.Covariance,)),
    Move(sums.linearity, (*sums.MEANS, t.Trace), reversible=True),
    Move(sums.split, (*sums.MEANS, t.Trace), reversible=True),
    Move(chance.copies, (t.Expectation, t.Covariance)),
    Move(equations.fold, (t.Add,), reversible=True),
    Move(arithmetic.factor_out, (t.Add,), routine=True),
]
ALGEBRA = [
    Move(matrices.symmetry, (t.Mul, t.Transpose), reversible=True),
    Move(arithmetic.logarithms, (t.Apply, t.Pow)),
    Move(arithmetic.add_exponents, _POWERS),
    Move(chance.density, (t.Density,), reversible=True),
    Move(matrices.blocks, (t.Add, t.Mul, t.Div, t.Neg, t.Det)),
    Move(matrices.entries, (t.Entry,)),
    Move(matrices.traces, (t.Trace, t.Det)),
    Move(matrices.expand_norm, (t.Pow,)),
    Move(matrices.matrix_powers, (t.Pow,)),
    Move(sums.swap, (*sums.MEANS, t.Trace), routine=True),
    Move(sums.split_exponential, (t.Integral, t.Reduce, t.Expectation), ends=(arithmetic.add_exponents,)),
    Move(sums.geometric, (t.Reduce,)),
    Move(sums.integrate, (t.Integral,)),
    Move(matrices.norm_as_product, (t.Pow,), reversible=True),
    Move(arithmetic.multiply_out, PRODUCTS, routine=True),
    Move(matrices.transposes, (t.Transpose,), routine=True),
    Move(chance.covariance, (t.Covariance,), reversible=True),
    Move(chance.quadratic_mean, (t.Expectation,)),
    Move(sums.linearity, (t.Reduce, t.Integral), routine=True),
    Move(matrices.scale_norm, (t.Norm,)),
]
# Once nothing else applies.
LAST_RESORTS = [
    Move(arithmetic.split_exponent, (t.Apply, t.Pow), routine=True, ends=(arithmetic.add_exponents,)),
    Move(arithmetic.roots, _POWERS),
    Move(fractions.simplify_numerator, PRODUCTS, routine=True),
    Move(fractions.common_denominator, (t.Add,), ends=(arithmetic.multiply_out,)),
    Move(fractions.factorise, (t.Add,), ends=(arithmetic.multiply_out, fractions.simplify_numerator)),
    Move(arithmetic.exponential_forms, (t.Apply,)),
    Move(fractions.lowest_terms, (t.Add, *PRODUCTS), cost=2.5, ends=(arithmetic.multiply_out, arithmetic.factor_out)),
    Move(sums.bring_inside, (*PRODUCTS, t.Trace), ends=(sums.linearity,)),
    Move(chance.against_density, (t.Expectation, t.Draw)),
    Move(matrices.as_sums, (t.Trace, t.Mul, t.Norm)),
]
TANGENTS = [  # which are worth trying even if the other side has nothing like their result
    *(Move(partial(bounds.by_class, quality), (t.Use,), bound=True) for quality in bounds.QUALITIES),
    *(Move(partial(bounds.markov, power), (t.Indicator,), bound=True) for power in (2, 1)),
    Move(bounds.tangent, (t.Apply, t.Pow), bound=True),
    Move(bounds.log_from_below, (t.Apply,), bound=True),
]
BOUNDS = [
    Move(bounds.jensen, (t.Apply, t.Pow, t.Use), bound=True),
    Move(bounds.triangle, (t.Norm, t.Apply), bound=True),
    Move(bounds.cauchy_schwarz, (t.Apply, t.Mul, t.Reduce, t.Integral, t.Expectation), bound=True),
    *(Move(partial(bounds.stretch, order), (t.Norm,), bound=True) for order in ("spectral", "2")),
    *TANGENTS,
]
# The rules that look at the other side.
LOOKING_ACROSS = {arithmetic.factor_out, arithmetic.multiply_out, matrices.expand_norm, sums.split_ends, equations.fold}
# With a bracket in a denominator, it is often best to go straight to lowest terms, without these.
_PIECEMEAL = (
    *(arithmetic.multiply_out, arithmetic.split_exponent, arithmetic.add_exponents),
    *(fractions.simplify_numerator, fractions.common_denominator, fractions.factorise),
)
PIECEMEAL = frozenset(move for move in (*ALGEBRA, *LAST_RESORTS) if move.rule in _PIECEMEAL)
_OPENING = (arithmetic.multiply_out, fractions.simplify_numerator, matrices.expand_norm, matrices.norm_as_product)
SQUARES = [Move(bounds.complete_square, (t.Add,), ends=_OPENING)]
