"""The laws that texts write in two ways. A `notation` chooses the less usual one."""

from collections.abc import Callable
from typing import NamedTuple

from derivations.terms import Term


class Parametrisation(NamedTuple):
    law: str  # as it is written
    remark: str
    last: Callable[[Term], Term]  # the usual last parameter, from the written one
    meant: str = ""  # another law that it then stands for


PARAMETRISATIONS = {
    "gamma-scale": Parametrisation("gamma", "a gamma law is written with its scale", lambda scale: 1 / scale),
    "exponential-mean": Parametrisation("exponential", "an exponential law is written with its mean", lambda m: 1 / m),
    "normal-deviation": Parametrisation("normal", "a normal law is written with its deviation", lambda s: s**2),
    "normal-precision": Parametrisation("normal", "a normal law is written with its precision", lambda p: p**-1),
    "lognormal-deviation": Parametrisation(
        "log-normal", "a log-normal law is written with a deviation", lambda s: s**2
    ),
    "geometric-failures": Parametrisation("geometric", "a geometric law counts failures", lambda p: p, "failures"),
}


def as_usual(law: str, parameters: list[Term], notations: frozenset[str]) -> tuple[str, list[Term]]:
    for name, other in PARAMETRISATIONS.items():
        if other.law == law and name in notations:
            return other.meant or law, [*parameters[:-1], other.last(parameters[-1])]
    return law, parameters
