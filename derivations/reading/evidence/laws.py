"""Laws that a sentence gives in words: "exponentially distributed with rate $r$", "uniform on $[0, a]$"."""

from collections.abc import Sequence

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.reading.evidence.descriptions import Item
from derivations.reading.names.sides import bracketed, side_of, typed

LAWS = ("standard-normal", "normal", "exponential", "uniform", "poisson", "bernoulli")


def law_in_words(found: Sequence[Item], said: frozenset[str]) -> Side | None:
    """The one law that a sentence names, if it also gives that law's parameters."""
    kinds = [kind for kind in LAWS if kind in said]
    if len(kinds) != 1 or "not" in said or any(r"\sim" in texts(item.tokens) for item in found):
        return None
    stated = {item.moment: item.subject for item in found if item.moment}
    mean = stated.get("mean") or (typed("0") if "centred" in said else ())
    spread = (*bracketed(stated["deviation"]), *typed("^2")) if "deviation" in stated else stated.get("variance", ())
    intervals = (split(item.tokens[1:-1], {","}) for item in found if texts(item.tokens[:1]) in (("[",), ("(",)))
    name, parameters = {
        "standard-normal": (r"\mathcal{N}", [typed("0"), typed("1")]),
        "normal": (r"\mathcal{N}", [mean, spread]),
        "exponential": (r"\mathrm{Exponential}", [stated.get("parameter") or _reciprocal(mean)]),
        "uniform": (r"\mathrm{Uniform}", next((ends for ends in intervals if len(ends) == 2), [()])),
        "poisson": (r"\mathrm{Poisson}", [stated.get("parameter") or mean]),
        "bernoulli": (r"\mathrm{Bernoulli}", [stated.get("parameter") or mean]),
    }[kinds[0]]
    inside = [token for part in parameters for token in (Token(","), *part)][1:]
    return side_of((Token(name), *bracketed(inside))) if all(parameters) else None


def _reciprocal(value: Tokens) -> Tokens:
    return value and (*typed("1/"), *bracketed(value))
