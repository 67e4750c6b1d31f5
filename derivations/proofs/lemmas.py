"""The general theorems that a derivation may cite and the kernel cannot derive. Trusted, and each tested numerically.

A lemma turns terms into premises and conclusions. A premise also says that its terms are defined. Where a lemma takes
a variable such as `t`, the other terms are read as functions of it.
"""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature

from msgspec import Struct

from derivations.proofs.substitution import ProofError, substitute
from derivations.terms import (
    INFINITY,
    ONE,
    PI,
    ZERO,
    Add,
    At,
    Claim,
    Derivative,
    Det,
    Distributed,
    Div,
    Expectation,
    ForAll,
    Implies,
    Integral,
    Limit,
    Mul,
    Name,
    Neg,
    Norm,
    Operand,
    Term,
    Trait,
    Transpose,
    Use,
    free_names,
    term,
)
from derivations.terms.build import equal, exp, log, sqrt, total, variable


class Statement(Struct, frozen=True):
    """The premises give the conclusions, for some values of the fresh `names`."""

    premises: tuple[Claim, ...]
    conclusions: tuple[Claim, ...]
    names: tuple[Use, ...] = ()


class Lemma(Struct, frozen=True):
    name: str
    statement: str
    state: Callable[..., Statement]

    @property
    def usage(self) -> str:
        parameters = signature(self.state).parameters.values()
        return f"{self.state.__name__}({', '.join('*' * (p.kind == p.VAR_POSITIONAL) + p.name for p in parameters)})"

    def __call__(self, *arguments: Operand) -> Citation:
        try:
            signature(self.state).bind(*arguments)
        except TypeError:
            raise ProofError(f"{self.usage} is given {len(arguments)} arguments. It says: {self.statement}") from None
        terms = tuple(map(term, arguments))
        _need(not any(item.complex_valued for item in terms), f"{self.name} is about real terms")
        return Citation(self, terms)


class Citation(Struct, frozen=True):
    """A lemma with its terms, for `Proof.apply` or `Proof.obtain`."""

    lemma: Lemma
    arguments: tuple[Term, ...]


LEMMAS: dict[str, Lemma] = {}


def _lemma(state: Callable[..., Statement]) -> Lemma:
    name = state.__name__.replace("_", "-")
    LEMMAS[name] = Lemma(name, " ".join((state.__doc__ or "").split()), state)
    return LEMMAS[name]


def _need(condition: bool, message: str) -> None:
    if not condition:
        raise ProofError(message)


def _defined(value: Term) -> Claim:
    return equal(value, value)


def _plain(x: Term, *constants: Term) -> Name:
    """The name of a variable on which the constants do not depend."""
    if not isinstance(x, Use) or x.children or x.name.body is not None or x.name.random:
        raise ProofError(f"the lemma needs a plain variable, not {x}")
    _need(all(x.name not in item.free for item in constants), f"the lemma's other terms depend on {x.name.latex}")
    return x.name


def _variable(t: Term, *constants: Term, integer: bool = False) -> Name:
    """The name of a real scalar, or of an index from 0 to infinity, on which the constants do not depend."""
    name = _plain(t, *constants)
    if integer:
        _need(name.within == (ZERO, INFINITY), f"{name.latex} must be an index from 0 to infinity")
    else:
        _need(name.field == "real" and t.is_scalar, f"{name.latex} must be a real scalar")
    return name


def _fixed(*terms: Term) -> None:
    _need(not any(name.random for item in terms for name in item.free), "the lemma's terms must not be random")


def _from_zero(t: Name, claim: Claim) -> Claim:
    return ForAll((t,), claim if t.field == "integer" else Implies(Use(t) >= 0, claim))


@_lemma
def naming(template: Term, value: Term) -> Statement:
    """A defined value may be given a fresh name, and so may a family of smooth functions."""
    _fixed(value)
    if not isinstance(template, Use):
        raise ProofError("the lemma needs a name to copy")
    indices, arguments = ([_plain(item) for item in part] for part in (template.indices, template.arguments))
    variables = (*indices, *arguments)
    _need(len(set(variables)) == len(variables), "each index and argument needs its own variable")
    _need(all(name.field == "real" for name in arguments), "a function's arguments must be real")
    _need(_smooth(value, set(arguments)), "a function must be built from smooth ones by sums and products")
    ranges, inputs = tuple(name.within for name in indices if name.within), tuple(name.shape for name in arguments)
    name = Name(template.name.latex, value.shape, ranges=ranges, inputs=inputs)
    _need(free_names(*name.sizes).keys().isdisjoint(variables), "the members of a family must have one shape")
    fresh = Use(name, template.indices, template.arguments)
    premise, equation = (ForAll(variables, c) if variables else c for c in (_defined(value), equal(fresh, value)))
    return Statement((premise,), (equation,), (fresh,))


# Linear algebra


@_lemma
def row_space_split(X: Term, w: Term) -> Statement:
    """Every vector w is Xᵀα + v for some α, and some v with Xv = 0."""
    _fixed(X, w)
    alpha, v = variable(r"\alpha", X.shape[0]), variable("v", X.shape[1])
    return Statement((_defined(X), _defined(w)), (equal(w, X.T @ alpha + v), equal(X @ v, 0)), (alpha, v))


@_lemma
def spectral_gap(X: Term) -> Statement:
    """For some c > 0, every u = Xᵀa has ‖Xu‖² ≥ c‖u‖²: take the least non-zero eigenvalue of XᵀX."""
    _fixed(X)
    c, a = variable("c"), variable("a", X.shape[0])
    gap = ForAll((a.name,), Norm(X @ (X.T @ a)) ** 2 >= c * Norm(X.T @ a) ** 2)
    return Statement((_defined(X),), (c > 0, gap), (c,))


@_lemma
def operator_norm(X: Term, u: Term) -> Statement:
    """‖Xᵀu‖² ≤ ‖X‖₂² ‖u‖², where ‖X‖₂² is the largest eigenvalue of XᵀX."""
    return Statement((_defined(X), _defined(u)), (Norm(X.T @ u) ** 2 <= Norm(X, "spectral") ** 2 * Norm(u) ** 2,))


@_lemma
def zero_norm(v: Term) -> Statement:
    """If ‖v‖² ≤ 0 then v = 0."""
    return Statement((Norm(v) ** 2 <= 0,), (equal(v, 0),))


# Calculus


@_lemma
def equal_derivatives(u: Term, v: Term, x: Term) -> Statement:
    """If u = v for all x, and both are differentiable, then ∂u/∂x = ∂v/∂x. The variable x may be an array."""
    point = _plain(x)
    _need(point.field == "real", f"{point.latex} must be real")
    slopes = Derivative(u, x), Derivative(v, x)
    premises = tuple(ForAll((point,), claim) for claim in (equal(u, v), *map(_defined, slopes)))
    return Statement(premises, (ForAll((point,), equal(*slopes)),))


@_lemma
def zero_derivative(u: Term, t: Term) -> Statement:
    """If du/dt = 0 for all t, then u(t) = u(0)."""
    time = _variable(t)
    still = ForAll((time,), equal(Derivative(u, t), 0))
    return Statement((still,), (ForAll((time,), equal(u, substitute(u, time, ZERO))),))


@_lemma
def fundamental_theorem(u: Term, rate: Term, t: Term, s: Term) -> Statement:
    """If du/dt = r(t) for all t, then u(t) = u(0) + ∫₀ᵗ r(s) ds."""
    time, earlier = _variable(t), _variable(s, u, rate, t)
    integral = Integral(earlier, ZERO, t, substitute(rate, time, s))
    flow = ForAll((time,), equal(Derivative(u, t), rate))
    return Statement((flow,), (ForAll((time,), equal(u, substitute(u, time, ZERO) + integral)),))


@_lemma
def ode_uniqueness(t: Term, *system: Term) -> Statement:
    """If u and v solve dx/dt = F(t, x) for all t, F is a polynomial in x with smooth coefficients and u(0) = v(0),
    then u = v. The state x may have several parts."""
    _need(len(system) % 4 == 0, "give x, F, u and v for each part of the state")
    states, fields, *paths = (system[n::4] for n in range(4))
    time = _variable(t)
    names = [_plain(x, t, *paths[0], *paths[1]) for x in states]
    _need(len({name for name in names if name.field == "real"}) == len(names), "each part needs its own real variable")
    _need(all(_smooth(field, {time, *names}) for field in fields), "the equation must be a polynomial in its state")

    def rate(field: Term, path: tuple[Term, ...]) -> Term:
        for name, value in zip(names, path, strict=True):
            field = substitute(field, name, value)
        return field

    def solves(part: Term, velocity: Term) -> Claim:
        return equal(Derivative(part, t), velocity) if time in part.free else equal(velocity, 0)

    solved = [
        ForAll((time,), solves(part, rate(field, path)))
        for path in paths
        for part, field in zip(path, fields, strict=True)
    ]
    pairs = list(zip(*paths, strict=True))
    starts = [equal(substitute(u, time, ZERO), substitute(v, time, ZERO)) for u, v in pairs]
    return Statement((*solved, *starts), tuple(ForAll((time,), equal(u, v)) for u, v in pairs))


def _smooth(value: Term, variables: set[Name]) -> bool:
    """Whether it is built from the variables by sums, products, derivatives and smooth functions."""
    if variables.isdisjoint(value.free):
        return True
    match value:
        case Use(name, indices, arguments) if variables.isdisjoint(free_names(*indices)):
            inside = name.body is None or _smooth(name.body, variables | set(name.parameters[len(indices) :]))
            return inside and all(_smooth(argument, variables) for argument in arguments)
        case Derivative(body, Use(name) as moving) if name.body is None:
            return _smooth(body, variables | {name}) and _smooth(moving, variables)
        case Div(numerator, denominator):
            return _smooth(numerator, variables) and variables.isdisjoint(denominator.free)
    return isinstance(value, Add | Neg | Mul | Transpose) and all(_smooth(part, variables) for part in value.args)


@_lemma
def gronwall(u: Term, rate: Term, t: Term) -> Statement:
    """If du/dt ≤ −ru for all t, then u(t) ≤ u(0) exp(−rt) for t ≥ 0."""
    time = _variable(t, rate)
    _need(u.shape == rate.shape == (ONE, ONE), "Grönwall's inequality is about scalars")
    bound = u <= substitute(u, time, ZERO) * exp(-rate * t)
    return Statement((ForAll((time,), Derivative(u, t) <= -rate * u),), (_from_zero(time, bound),))


@_lemma
def discrete_gronwall(u: Term, rate: Term, k: Term) -> Statement:
    """If u(k) ≥ 0 and u(k + 1) ≤ (1 − r) u(k) for all k ≥ 0, then u(k) ≤ u(0) exp(−rk)."""
    count = _variable(k, rate, integer=True)
    _need(u.shape == rate.shape == (ONE, ONE), "Grönwall's inequality is about scalars")
    premises = ForAll((count,), u >= 0), ForAll((count,), substitute(u, count, k + 1) <= (1 - rate) * u)
    return Statement(premises, (_from_zero(count, u <= substitute(u, count, ZERO) * exp(-rate * k)),))


@_lemma
def squeeze(u: Term, target: Term, bound: Term, t: Term) -> Statement:
    """If ‖u(t) − a‖² ≤ b(t) for t ≥ 0 and b tends to 0, then u tends to a. The time t is real or an integer."""
    time = _variable(t, target, integer=isinstance(t, Use) and t.name.field == "integer")
    premises = _from_zero(time, Norm(u - target) ** 2 <= bound), equal(Limit(time, INFINITY, bound), 0)
    return Statement(premises, (equal(Limit(time, INFINITY, u), target),))


# Probability


def bell(u: Term, mean: Term, covariance: Term) -> Term:
    """The exponent of the normal density at the column u."""
    offset = u if equal(u, mean) == equal(u, 0) else u - mean
    return -offset.T @ covariance**-1 @ offset / 2


def _gaussian(exponent: Term, u: Term, covariance: Term, *constants: Term) -> tuple[Claim, Term]:
    """That the covariance is positive-definite, and the integral of exp(exponent) / √((2π)ⁿ det Σ) over all u."""
    point = _plain(u, covariance, *constants)
    _need(point.field == "real" and exponent.is_scalar, "the lemma needs a real variable and a scalar exponent")
    integrand = exp(exponent) / sqrt((2 * PI) ** u.shape[0] * Det(covariance))
    return Trait(_plain(covariance), "positive-definite"), Integral(point, -INFINITY, INFINITY, integrand)


@_lemma
def normaliser(exponent: Term, constant: Term, u: Term, mean: Term, covariance: Term) -> Statement:
    """A normal density integrates to 1: if q(u) = c − (u − m)ᵀΣ⁻¹(u − m)/2 for all u, with Σ positive-definite, then
    ∫ exp q(u) du / √((2π)ⁿ det Σ) = exp c."""
    definite, integral = _gaussian(exponent, u, covariance, constant, mean)
    shaped = ForAll((_plain(u),), equal(exponent, constant + bell(u, mean, covariance)))
    return Statement((definite, shaped), (equal(integral, exp(constant)),))


@_lemma
def normal_density(body: Term, value: Term, u: Term, x: Term, mean: Term, covariance: Term) -> Statement:
    """If x ~ N(m, Σ), with Σ positive-definite, then E exp g(x) is the integral of exp g against the density."""
    definite, integral = _gaussian(body + bell(u, mean, covariance), u, covariance, value, mean)
    _fixed(body, value, mean, covariance)
    if not isinstance(x, Use) or x.children:
        raise ProofError("the lemma needs a random name")
    premises = Distributed(x.name, "normal", (mean, covariance)), definite, equal(integral, value)
    return Statement(premises, (equal(Expectation(At(_plain(u), x, exp(body))), value),))


@_lemma
def independent_sum(body: Term, u: Term, member: Term) -> Statement:
    """Cumulants of independent terms add: if the xᵢ are iid and each E exp gᵢ(xᵢ) is finite, then
    E exp Σ gᵢ(xᵢ) = exp Σ ln E exp gᵢ(xᵢ)."""
    point = _plain(u)
    _fixed(body)
    match member:
        case Use(family, (Use(index) as i,), ()) if body.is_scalar and family.ranges == (_plain(i).within,):
            _need(all(end not in (INFINITY, -INFINITY) for end in family.ranges[0]), "the family must be finite")
            own = At(point, member, body)
            premises = Trait(family, "iid"), ForAll((index,), Expectation(exp(own)) > 0)
            factorised = equal(Expectation(exp(total(i, own))), exp(total(i, log(Expectation(exp(own))))))
            return Statement(premises, (factorised,))
    raise ProofError("the lemma needs a scalar term, and a random family at an index that runs over all its members")
