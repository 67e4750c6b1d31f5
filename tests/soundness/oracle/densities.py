"""The density or mass of each named law, and which parameters it takes, from the textbook formulas."""

import math

import numpy as np
from flint import acb, acb_mat
from soundness.oracle.numbers import TINY, Unknown, integer, is_integer, size


def sign(x):
    """Of a real number. Rules of quadrature come very near to the ends of a support, so noise does not count."""
    if size(x.imag) > TINY:
        raise Unknown
    return 0 if size(x) < TINY else 1 if x.real.mid() > 0 else -1


def _positive(*xs):
    return all(sign(x) > 0 for x in xs)


def _chance(p):
    return sign(p) >= 0 and sign(1 - p) >= 0


def _count(n):
    return is_integer(n) and integer(n) >= 0


def _chances(p):
    return all(map(_chance, p.flat)) and sign(p.sum() - 1) == 0


def _det(matrix):
    return acb_mat(matrix.tolist()).det()


def _solved(matrix, right):
    return np.array(acb_mat(matrix.tolist()).solve(acb_mat(right.tolist())).tolist(), object)


def _definite(matrix):
    return size(matrix - matrix.T) < TINY and _positive(*(_det(matrix[:n, :n]) for n in range(1, len(matrix) + 1)))


VALID = {
    "normal": lambda mean, variance: sign(variance) >= 0,
    "uniform": lambda a, b: _positive(b - a),
    **dict.fromkeys(("exponential", "gamma", "inverse-gamma", "chi-squared", "beta", "student-t"), _positive),
    **dict.fromkeys(("laplace", "log-normal", "cauchy"), lambda centre, scale: _positive(scale)),
    "bernoulli": _chance,
    "rademacher": lambda: True,
    "binomial": lambda n, p: _count(n) and _chance(p),
    "poisson": lambda rate: sign(rate) >= 0,
    "geometric": lambda p: _chance(p) and _positive(p),
    "failures": lambda p: _chance(p) and _positive(p),
    "joint normal": lambda mean, covariance: _definite(covariance),
    "categorical": _chances,
    "multinomial": lambda n, p: _count(n[0, 0]) and _chances(p),
    "dirichlet": lambda a: _positive(*a.flat),
    "wishart": lambda scale, n: _definite(scale) and _positive(n[0, 0] - len(scale) + 1),
}


def _inside(*gaps):
    """Whether a point is in a support, given how far it is from each end. At an end a density is a convention."""
    if 0 in (signs := [*map(sign, gaps)]):
        raise Unknown
    return min(signs) > 0


def _beta_function(*weights):
    return math.prod(a.gamma() for a in weights) / sum(weights).gamma()


def _normal(x, mean, variance):
    return _inside(variance) and (-((x - mean) ** 2) / variance / 2).exp() / (2 * acb.pi() * variance).sqrt()


def _gamma(x, shape, rate):
    return _inside(x) and (rate * x) ** shape * (-rate * x).exp() / x / shape.gamma()


def _student(x, n):
    return (n / (n + x * x)) ** ((n + 1) / 2) / n.sqrt() / _beta_function(n / 2, acb(0.5))


def _multinomial(counts, n, chances):
    if not all(map(_count, counts)) or sign(sum(counts) - n):
        return 0
    parts = (p ** integer(k) / acb(k + 1).gamma() for p, k in zip(chances, counts, strict=True))
    return acb(n + 1).gamma() * math.prod(parts)


def _dirichlet(shares, weights):
    inside = _inside(*shares) and sign(sum(shares) - 1) == 0
    return inside and math.prod(x ** (a - 1) for x, a in zip(shares, weights, strict=True)) / _beta_function(*weights)


def _joint_normal(x, mean, covariance):
    distance = ((x - mean).T @ _solved(covariance, x - mean))[0, 0]
    return (-distance / 2).exp() / _det(covariance * (2 * acb.pi())).sqrt()


def _wishart(x, scale, degrees):
    d, half = len(x), degrees[0, 0] / 2
    gammas = math.prod(acb.pi() ** (k / 2) * (half - k / 2).gamma() for k in range(d))
    ratio = _solved(scale * 2, x)
    return _definite(x) and _det(ratio) ** half * (-ratio.trace()).exp() / _det(x) ** ((d + 1) / 2) / gammas


# A law of one entry takes numbers, and a joint one matrices. Outside the support the value is 0, or False.
DENSITIES = {
    "normal": _normal,
    "uniform": lambda x, a, b: _inside(x - a, b - x) and 1 / (b - a),
    "exponential": lambda x, rate: _gamma(x, acb(1), rate),
    "gamma": _gamma,
    "inverse-gamma": lambda x, shape, scale: _inside(x) and _gamma(1 / x, shape, scale) / x**2,
    "chi-squared": lambda x, n: _gamma(x / 2, n / 2, 1) / 2,
    "beta": lambda x, a, b: _dirichlet((x, 1 - x), (a, b)),
    "student-t": _student,
    "laplace": lambda x, centre, scale: (-sign(x - centre) * (x - centre) / scale).exp() / scale / 2,
    "log-normal": lambda x, mean, variance: _inside(x) and _normal(x.log(), mean, variance) / x,
    "cauchy": lambda x, centre, scale: _student((x - centre) / scale, acb(1)) / scale,
    "bernoulli": lambda x, p: _multinomial((x, 1 - x), acb(1), (p, 1 - p)),
    "rademacher": lambda x: sign(x * x - 1) == 0 and 0.5,
    "binomial": lambda x, n, p: _multinomial((x, n - x), n, (p, 1 - p)),
    "poisson": lambda x, rate: _count(x) and rate ** integer(x) / rate.exp() / (x + 1).gamma(),
    "geometric": lambda x, p: _count(x - 1) and (1 - p) ** integer(x - 1) * p,
    "failures": lambda x, p: _count(x) and (1 - p) ** integer(x) * p,
    "joint normal": _joint_normal,
    "categorical": lambda x, p: sum(chance for k, chance in enumerate(p.flat, 1) if sign(x[0, 0] - k) == 0),
    "multinomial": lambda x, n, p: _multinomial([*x.flat], n[0, 0], [*p.flat]),
    "dirichlet": lambda x, a: _dirichlet([*x.flat], [*a.flat]),
    "wishart": _wishart,
}
JOINT = {"joint normal", "categorical", "multinomial", "dirichlet", "wishart"}
FINITE = {"bernoulli", "rademacher", "binomial", "categorical", "multinomial"}
DISCRETE = FINITE | {"poisson", "geometric", "failures"}


def parts(law, parameters, shape):
    """The law of each independent part of a draw, and the parameters of each: of the whole, or of every entry."""
    if law == "normal" and parameters[1].shape[1] > 1 and shape[1] == 1:
        law = "joint normal"
    if law in ("multinomial", "dirichlet", "wishart") and shape not in [each.shape for each in parameters]:
        raise Unknown
    entries = ([np.broadcast_to(each, shape)[place] for each in parameters] for place in np.ndindex(shape))
    own = [parameters] if law in JOINT else [*entries]
    real = all(size(x.imag) < TINY for each in parameters for x in each.flat)
    if not all(VALID[law](*each) for each in own) or not real:
        raise Unknown
    return law, own


def density(law, point, parameters):
    law, own = parts(law, parameters, point.shape)
    points = [point] if law in JOINT else point.flat
    return math.prod(acb(0) + DENSITIES[law](x, *each) for x, each in zip(points, own, strict=True))
