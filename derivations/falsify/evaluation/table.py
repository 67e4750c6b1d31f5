"""One rule for each kind of term."""

from collections.abc import Callable
from typing import Any

import numpy as np

from derivations import terms as t
from derivations.falsify.arithmetic import Array
from derivations.falsify.classes import landmarks
from derivations.falsify.evaluation import (
    algebra,
    differences,
    forms,
    limits,
    names,
    optima,
    quadrature,
    reductions,
    spectra,
)
from derivations.falsify.evaluation.scope import Scope
from derivations.falsify.laws import gaussian
from derivations.falsify.laws.rules import Method
from derivations.falsify.laws.table import BUILDERS, dimensions
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.survey import is_kinked
from derivations.terms import bare_random

Rule = Callable[[Any, Scope], Array]


def remembered(rule: Rule) -> Rule:
    def lookup(item: t.Term, scope: Scope) -> Array:
        value: Array | None = scope.memo.get(item)
        if value is None:
            value = scope.memo[item] = rule(item, scope)
        return value

    return lookup


def expectation(item: t.Expectation, scope: Scope) -> Array:
    averaged = tuple(name for name in bare_random(item.body) if not item.over or name in item.over)
    if not averaged or scope.run.chance is None:
        return scope.of(item.body)
    return scope.run.chance.mean(scope, item.body, averaged)


def covariance(item: t.Covariance, scope: Scope) -> Array:
    left, right = scope.of(t.Expectation(item.left)), scope.of(t.Expectation(item.right))
    result: Array = scope.of(t.Expectation(item.left * item.right.T)) - left * right.mT
    return result


def conditional(item: t.Conditional, scope: Scope) -> Array:
    return scope.of(item.body) if scope.run.chance is None else scope.run.chance.conditional(scope, item)


def density(item: t.Density, scope: Scope) -> Array:
    if (chance := scope.run.chance) is None:
        raise Unevaluable("a density is of nothing random")
    joint = chance.density(scope, item.observed + item.given)
    return scope.arithmetic.divide(joint, chance.density(scope, item.given)) if item.given else joint


def draw(item: t.Draw, scope: Scope) -> Array:
    shape, degree = (1, *scope.shape(item.variable.shape)), scope.run.network.degree(item.body, (item.variable,))
    continuous, endless = dimensions(item.law, shape, degree)
    inner = any(isinstance(part, t.Integral | t.Draw) for part in t.walk(item.body))
    method = Method(degree, is_kinked(item.body), continuous + (inner and continuous == 1), endless)

    def body(inner: Scope, values: Array) -> Array:
        return inner.bind({item.variable: values[..., 0, :, :]}).of(item.body)

    parameters = [scope.of(each)[..., None, :, :] for each in item.parameters]
    return np.asarray(BUILDERS[item.law](scope, parameters, shape, method, body))


def integral(item: t.Integral, scope: Scope) -> Array:
    exact = gaussian.integral(item, scope) if scope.nested or item.variable.shape != t.SCALAR else None
    return quadrature.integral(item, scope) if exact is None else exact


RULES: dict[type, Rule] = {
    **algebra.RULES,
    t.Use: names.use,
    t.Entry: remembered(algebra.entry),
    **{kind: remembered(algebra.RULES[kind]) for kind in (t.Pow, t.Apply, t.Det, t.MatrixExp)},
    **{kind: remembered(rule) for kind, rule in spectra.RULES.items()},
    t.Indicator: reductions.indicator,
    t.Cases: reductions.cases,
    t.Reduce: remembered(reductions.reduction),
    t.Integral: remembered(integral),
    t.Enumerate: remembered(reductions.enumeration),
    t.Limit: remembered(limits.limit),
    t.Derivative: remembered(differences.derivative),
    t.Expectation: remembered(expectation),
    t.Covariance: remembered(covariance),
    t.Conditional: remembered(conditional),
    t.Density: remembered(density),
    t.Draw: remembered(draw),
    t.Optimum: lambda item, scope: optima.solution(item, scope)[1],
    t.Optimiser: lambda item, scope: optima.solution(item.problem, scope)[0],
    t.Projection: remembered(landmarks.projection),
    landmarks.Centre: landmarks.centre,
    landmarks.Reach: landmarks.reach,
    forms.Spectrum: forms.spectrum,
}
