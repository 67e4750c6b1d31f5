"""Eigenvalues, singular values, rank, and the norms that are made of singular values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.evaluation import algebra
from derivations.falsify.evaluation.scope import Scope, gather

NOISE = 2.0**-46  # of the largest value, below which floats cannot tell one from 0
APART = 2.0**-20  # of the largest value: a derivative is not taken nearer than this to a tie


def _flushed(scope: Scope, values: Array) -> Array:
    if scope.arithmetic.rigorous:
        return values
    return np.where(abs(values) < NOISE * abs(values).max(-1, keepdims=True), 0.0, values)


def _untied(scope: Scope, values: Array) -> Array:
    """A row in descending order. Two values that meet both have a kink, and so no derivative."""
    if not scope.moving:
        return values
    near = scope.arithmetic.floats(values)
    padded = np.pad(near, [(0, 0)] * (near.ndim - 1) + [(1, 1)], constant_values=(np.inf, -np.inf))
    gaps = padded[..., :-1] - padded[..., 1:]
    return scope.only(np.minimum(gaps[..., :-1], gaps[..., 1:]) > APART * (1 + abs(near[..., :1])), values)


def _eigenvalues(scope: Scope, matrix: t.Term) -> Array:
    return _untied(scope, _flushed(scope, algebra.eigen(scope, scope.of(matrix))[0][..., ::-1]))


def _singular_values(scope: Scope, matrix: t.Term) -> Array:
    arithmetic, value, copies = scope.arithmetic, scope.of(matrix), 1 + matrix.complex_valued
    if matrix.complex_valued:  # as a real matrix, which has each singular value twice
        re, im = arithmetic.apply("re", value), arithmetic.apply("im", value)
        value = np.concatenate([np.concatenate([re, -im], -1), np.concatenate([im, re], -1)], -2)
    value = value if value.shape[-1] <= value.shape[-2] else value.mT
    if arithmetic.rigorous:
        values = arithmetic.root(algebra.eigen(scope, value.mT @ value)[0][..., ::-1])
    else:  # the Gram matrix would lose half the digits of a small one
        scope.run.meter.work += 100 * value.size
        finite = np.isfinite(value).all((-2, -1), keepdims=True)
        values = np.where(finite, np.linalg.svd(np.where(finite, value, 0), compute_uv=False)[..., None, :], np.nan)
    values = _flushed(scope, values[..., ::copies])
    return _untied(scope, np.concatenate([values, values[..., :1] * 0], -1))[..., :-1] if scope.moving else values


def _row(scope: Scope, matrix: t.Term, singular: bool) -> Array:
    """All the values, largest first. A step often names several of one matrix."""
    if (key := (matrix, "singular" if singular else "eigen")) not in scope.memo:
        scope.memo[key] = (_singular_values if singular else _eigenvalues)(scope, matrix)
    return np.asarray(scope.memo[key])


def numbered(item: t.Eigenvalue | t.SingularValue, scope: Scope) -> Array:
    if item.matrix.complex_valued:
        return scope.filled(np.nan)
    values = _row(scope, item.matrix, isinstance(item, t.SingularValue))
    return gather(scope, values.mT[..., None], scope.index(item.index, 1, values.shape[-1]) - 1)


def rank(item: t.Rank, scope: Scope) -> Array:
    if item.matrix.complex_valued or scope.moving:
        return scope.filled(np.nan)
    return scope.arithmetic.rank(algebra.cubic(scope, item.matrix, 4))


def norm(item: t.Norm, scope: Scope) -> Array:
    if item.order not in ("spectral", "nuclear"):
        return algebra.norm(item, scope)
    values = _row(scope, item.operand, singular=True)
    return values[..., :1] if item.order == "spectral" else algebra.total(values)


RULES: dict[type, Callable[[Any, Scope], Array]] = {
    t.Eigenvalue: numbered,
    t.SingularValue: numbered,
    t.Rank: rank,
    t.Norm: norm,
}
