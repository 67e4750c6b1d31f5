"""Eigenvalues, singular values and rank, by mpmath's tridiagonal method, which neither engine uses."""

import mpmath
from flint import acb, arb
from soundness.oracle.numbers import BITS, Undefined, Unknown, entrywise, integer, is_integer

ARBITRARY = 5 / 7  # any value must do where the kernel leaves one open


def real(world, matrix):
    if not all(world.is_zero(x.imag) for x in matrix.flat):
        raise Undefined
    return matrix


def eigenvalues(world, matrix):
    """Of a real symmetric matrix, largest first."""
    if not world.is_zero(matrix - matrix.T):
        raise Undefined
    if world.moving:  # they have kinks at ties
        raise Unknown
    world.turns += 1
    with mpmath.workprec(BITS):
        rows = [[mpmath.mpf(tuple(map(int, x.real.mid().man_exp()))) for x in row] for row in matrix]
        found = sorted(mpmath.eigsy(mpmath.matrix(rows), eigvals_only=True), reverse=True)
        values = [acb(arb(int(mpmath.nint(mpmath.ldexp(x, BITS)))) / arb(2) ** BITS) for x in found]
    return [acb(0) if world.is_zero(x) else x for x in values]


def singular_values(world, matrix):
    if not all(world.is_zero(x.imag) for x in matrix.flat):
        raise Unknown
    return [world.apply("sqrt", x) for x in eigenvalues(world, matrix.T @ matrix)[: min(matrix.shape)]]


def rank(world, matrix):
    return acb(sum(not world.is_zero(x) for x in singular_values(world, matrix)))


def atom(world, head, sign, matrix, place):
    """The kernel's atom, which has a value for every real array and index."""
    if head == "eigenvalue" and not all(world.is_zero(x.imag) for x in matrix.flat):
        raise Unknown
    half = entrywise(lambda x: x / 2, matrix)
    values = eigenvalues(world, half + half.T) if head == "eigenvalue" else singular_values(world, matrix)
    position = integer(place) if is_integer(place) else 0
    past = head == "singular" and position > len(values)
    value = values[position - 1] if 1 <= position <= len(values) else acb(0 if past else ARBITRARY)
    return acb(1) if sign and world.sign(value) < (sign == "positive") else value
