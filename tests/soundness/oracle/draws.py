"""Each named law as a short list of values and their chances, which is exact only if the law is finite."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from flint import acb
from soundness.oracle.densities import DENSITIES, JOINT, parts, sign
from soundness.oracle.numbers import Unknown, array, integer, size

MAX_OPTIONS = 3_000


@dataclass(frozen=True)
class Rule:
    """Levels 0 and 1 are Gauss's rules, and 2 and 3 the double-exponential ones. Each pair should agree."""

    level: int
    moving: bool  # a derivative is being taken, and Gauss's nodes are too rough to move with a shape

    def normal(self):
        if self.level < 2:
            return _gauss(self.level, _hermite)
        return self._spread("normal", lambda t: (3 * t, 3), acb(0), acb(1))

    def gamma(self, shape):
        if self.level < 2 and (not self.moving or shape == 1):
            return _gauss(self.level, _laguerre, float(shape.real))
        return self._spread("gamma", lambda t: (x := (t - (-t).exp()).exp(), x * (1 + (-t).exp())), shape, acb(1))

    def beta(self, a, b):
        if self.level < 2 and (not self.moving or a == b == 1):
            return _gauss(self.level, _jacobi, float(a.real), float(b.real))
        return self._spread("beta", lambda t: (x := 1 / (1 + (-2 * t.sinh()).exp()), 2 * x * (1 - x) * t.cosh()), a, b)

    def student(self, degrees):
        return self._spread("student-t", lambda t: (t.sinh().sinh(), t.sinh().cosh() * t.cosh()), degrees)

    def _spread(self, law, change, *parameters):
        """Even steps in a changed variable. They are lopsided, so that tails which diverge do not cancel."""
        steps = (6, 9)[self.level % 2]
        nodes = (change(acb(3 * k + 1) / (3 * steps)) for k in range(-9 * steps // 2, 9 * steps // 2))
        options = [(x, DENSITIES[law](x, *parameters) * slope / steps) for x, slope in nodes]
        if size(sum(chance for _, chance in options) - 1) > 1e-8:
            raise Unknown
        return [(x, chance) for x, chance in options if size(chance) > 1e-36]

    def counted(self, law, *parameters):
        """The whole numbers, until next to no chance is left."""
        options, left = [], acb(1)
        for k in range(200):
            if size(left) < (1e-16, 1e-20, 1e-28, 1e-36)[self.level]:
                return options
            options.append((acb(k), chance := acb(0) + DENSITIES[law](acb(k), *parameters)))
            left -= chance
        raise Unknown


# The diagonal of each family's Jacobi matrix, and the square of what stands beside it.


def _hermite(k):
    return 0, k + 1


def _laguerre(k, a):
    return 2 * k + a, (k + 1) * (k + a)


def _jacobi(k, a, b):
    def odd(k):
        return (k + a) / (2 * k + a + b) * ((k + a + b - 1) / (2 * k + a + b - 1) if k else 1)

    def even(k):
        return k and k * (k + b - 1) / (2 * k + a + b - 2) / (2 * k + a + b - 1)

    return even(k) + odd(k), odd(k) * even(k + 1)


@lru_cache(maxsize=256)
def _gauss(level, family, *shapes):
    """By the method of Golub and Welsch."""
    diagonal, beside = np.array([family(k, *shapes) for k in range((7, 10)[level])], float).T
    nodes, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(np.sqrt(beside[:-1]), -1))
    return [(acb(x), acb(root) ** 2) for x, root in zip(nodes.tolist(), vectors[0].tolist(), strict=True)]


def _made(make, *sources):
    """What comes of independent draws."""
    if math.prod(map(len, sources)) > MAX_OPTIONS:
        raise Unknown
    return [(make(*(x for x, _ in each)), math.prod(p for _, p in each)) for each in product(*sources)]


def _column(*entries):
    return array([[x] for x in entries])


def _root(matrix):
    """Cholesky's factor."""
    root = matrix * 0
    for i, j in zip(*np.tril_indices(len(matrix)), strict=True):
        rest = matrix[i, j] - sum(root[i, :j] * root[j, :j])
        root[i, j] = rest.sqrt() if i == j else rest / root[j, j]
    return root


def _normal(rule, mean, variance):
    return _made(lambda z: mean + variance.sqrt() * z, rule.normal()) if sign(variance) else [(mean, acb(1))]


def _joint_normal(rule, mean, covariance):
    root = _root(covariance)
    return _made(lambda *z: mean + root @ _column(*z), *[rule.normal()] * len(root))


def _each(law, points, *parameters):
    return [(x, acb(0) + DENSITIES[law](x, *parameters)) for x in points]


def _binomial(_, n, p):
    if integer(n) > 200:
        raise Unknown
    return _each("binomial", map(acb, range(integer(n) + 1)), n, p)


def _multinomial(_, n, p):
    if (trials := integer(n[0, 0]) + 1) ** len(p) > MAX_OPTIONS:
        raise Unknown
    return _each("multinomial", (_column(*map(acb, each)) for each in product(range(trials), repeat=len(p))), n, p)


def _dirichlet(rule, a):
    """Each entry takes its share of what those before it leave."""

    def shared(*shares):
        return _column(*(x * math.prod(1 - y for y in shares[:k]) for k, x in enumerate((*shares, acb(1)))))

    return _made(shared, *(rule.beta(a[k, 0], a[k + 1 :].sum()) for k in range(len(a) - 1)))


def _wishart(rule, scale, degrees):
    """By Bartlett's decomposition."""
    root, below = _root(scale), np.tril_indices(len(scale))

    def squared(*entries):
        factor = root * 0
        factor[below] = entries
        return (root @ factor) @ (root @ factor).T

    def chi(row):
        return _made(lambda x: (2 * x).sqrt(), rule.gamma((degrees[0, 0] - int(row)) / 2))

    return _made(squared, *(chi(i) if i == j else rule.normal() for i, j in zip(*below, strict=True)))


ONE, SIGNS = acb(1), [(acb(-1), acb(0.5)), (acb(1), acb(0.5))]
DRAWS = {
    "normal": _normal,
    "uniform": lambda rule, a, b: _made(lambda x: a + (b - a) * x, rule.beta(ONE, ONE)),
    "exponential": lambda rule, rate: _made(lambda x: x / rate, rule.gamma(ONE)),
    "gamma": lambda rule, shape, rate: _made(lambda x: x / rate, rule.gamma(shape)),
    "inverse-gamma": lambda rule, shape, scale: _made(lambda x: scale / x, rule.gamma(shape)),
    "chi-squared": lambda rule, n: _made(lambda x: 2 * x, rule.gamma(n / 2)),
    "beta": Rule.beta,
    "student-t": Rule.student,
    "laplace": lambda rule, centre, scale: _made(lambda side, x: centre + side * scale * x, SIGNS, rule.gamma(ONE)),
    "log-normal": lambda rule, mean, variance: _made(acb.exp, _normal(rule, mean, variance)),
    "cauchy": lambda rule, centre, scale: _made(lambda x: centre + scale * x, rule.student(ONE)),
    "bernoulli": lambda rule, p: _binomial(rule, ONE, p),
    "rademacher": lambda _: SIGNS,
    "binomial": _binomial,
    "poisson": lambda rule, rate: rule.counted("poisson", rate),
    "geometric": lambda rule, p: rule.counted("geometric", p),
    "failures": lambda rule, p: rule.counted("failures", p),
    "joint normal": _joint_normal,
    "categorical": lambda _, p: [(_column(acb(k)), chance) for k, chance in enumerate(p.flat, 1)],
    "multinomial": _multinomial,
    "dirichlet": _dirichlet,
    "wishart": _wishart,
}


def options(law, parameters, shape, rule):
    """The matrices that a draw may be, with their chances."""
    law, own = parts(law, parameters, shape)
    sources = [[(x, chance) for x, chance in DRAWS[law](rule, *each) if sign(acb(chance))] for each in own]
    return sources[0] if law in JOINT else _made(lambda *entries: array(entries).reshape(shape), *sources)
