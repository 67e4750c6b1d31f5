"""The laws that texts write in two ways. A `notation` chooses the less usual one."""

from collections.abc import Callable
from typing import NamedTuple

from derivations.latex.tokens import Tokens, argument, closing, texts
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
# The notation that each role of a law's last parameter stands for. The law's own name is the usual one.
ROLES = {
    "gamma": {"rate": "gamma", "scale": "gamma-scale"},
    "exponential": {"rate": "exponential", "scale": "exponential-mean", "mean": "exponential-mean"},
    "normal": {"variance": "normal", "precision": "normal-precision", "deviation": "normal-deviation"},
    "log-normal": {"variance": "log-normal", "deviation": "lognormal-deviation"},
    "geometric": {"failures": "geometric-failures", "trials": "geometric"},
}


def as_usual(law: str, parameters: list[Term], notations: frozenset[str]) -> tuple[str, list[Term]]:
    for name, other in PARAMETRISATIONS.items():
        if other.law == law and name in notations:
            return other.meant or law, [*parameters[:-1], other.last(parameters[-1])]
    return law, parameters


def choosing(habits: frozenset[str], kind: str, role: str) -> frozenset[str]:
    roles = ROLES.get(kind, {})
    return habits - set(roles.values()) | {roles[role]} if role in roles else habits


def by_density(notations: frozenset[str], law: str, parameter: Tokens, formula: Tokens) -> frozenset[str]:
    """With the notation that a formula for the density shows, by how the last parameter stands in its exponent."""
    said = texts(formula)
    for n in range(len(said) - 2):
        if law == "geometric" and said[n : n + 2] == (")", "^"):
            notations = choosing(notations, law, "trials" if "-" in texts(argument(formula, n + 2)[0]) else "failures")
        elif said[n : n + 2] == ("e", "^") or (said[n] == r"\mathrm{exp}" and said[n + 1] in ("(", "[", r"\{")):
            inside = argument(formula, n + 2)[0] if said[n] == "e" else formula[n + 2 : closing(formula, n + 1)]
            for role in _roles(inside, _spelt(parameter)):
                notations = choosing(notations, law, role)
    return notations


def _roles(exponent: Tokens, name: str) -> tuple[str, ...]:
    said = texts(exponent)
    below = [argument(exponent, argument(exponent, n + 1)[1])[0] for n, text in enumerate(said) if text == r"\frac"]
    below += [exponent[n + 1 :] for n, text in enumerate(said) if text == "/"]
    if any(name in _spelt(part) for part in below):
        return "scale", "deviation" if f"{name}^ 2 " in _spelt(exponent) else "variance"
    return ("rate", "precision") if name in _spelt(exponent) else ()


def _spelt(tokens: Tokens) -> str:
    return " ".join(["", *(text for text in texts(tokens) if text not in "{}"), ""])
