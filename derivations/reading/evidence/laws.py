"""Laws that a sentence gives in words: "exponentially distributed with rate $r$", "uniform on $[0, a]$"."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.reading.evidence.descriptions import Item, joined, random_names
from derivations.reading.names.calls import listed
from derivations.reading.names.laws import whole_law
from derivations.reading.names.mentions import Key
from derivations.reading.names.sides import bracketed, side_of, typed
from derivations.terms import LAWS as RECORDS

EVIDENT = (
    *("standard-normal", "normal", "exponential", "uniform", "poisson", "bernoulli", "chi-squared", "log-normal"),
    "rademacher",
)
LAWS = (  # the words for the others have other uses, and count only with the law's parameters
    *EVIDENT,
    *("gamma", "inverse-gamma", "beta", "student-t", "laplace", "cauchy", "binomial", "geometric", "dirichlet"),
)


def predicated(found: Sequence[Item]) -> Iterator[tuple[list[Key], Side]]:
    """The names and the law in "$x$ and $y$ are iid $N(0, 1)$"."""
    lists = joined(found)
    for subjects, (item, *_) in pairwise(lists):
        law, meanings = whole_law(side_of(item.tokens)) if item.tokens else None, [w.meanings for w in item.before]
        stated = any(each & {"is", "iid"} for each in meanings) and not any("not" in each for each in meanings)
        if law and not law.point and stated and len(meanings) < 7:
            yield random_names(subjects), law.side


def law_in_words(found: Sequence[Item], said: frozenset[str]) -> Side | None:
    """The one law that a sentence names, if it also gives that law's parameters."""
    kinds = [kind for kind in LAWS if kind in said]
    if len(kinds) != 1:
        return None
    stated = {item.moment: item.subject for item in found if item.moment}
    mean = stated.get("mean") or (typed("0") if "centred" in said else ())
    spread = (*bracketed(stated["deviation"]), *typed("^2")) if "deviation" in stated else stated.get("variance", ())
    intervals = (split(item.tokens[1:-1], {","}) for item in found if texts(item.tokens[:1]) in (("[",), ("(",)))
    shape, scale, plain = stated.get("shape", ()), stated.get("scale", ()), _parameters(found)
    rate = stated.get("parameter") or _reciprocal(scale)
    by_role = {
        "standard-normal": [typed("0"), typed("1")],
        "normal": [mean, spread or _reciprocal(stated.get("precision", ()))],
        "exponential": [rate or _reciprocal(mean)],
        "uniform": next((ends for ends in intervals if len(ends) == 2), [()]),
        "gamma": [shape, rate],
        "inverse-gamma": [shape, scale],
        **{kind: [stated.get("parameter") or mean] for kind in ("poisson", "bernoulli")},
        **{kind: [stated.get("location") or mean, scale] for kind in ("laplace", "cauchy")},
        **{kind: [item.subject for item in found if "degrees" in _next(item)] for kind in ("chi-squared", "student-t")},
    }.get(kinds[0], [()])
    law = RECORDS[kinds[0].removeprefix("standard-")]
    parameters = by_role if by_role and all(by_role) else plain
    fitting = len(parameters) == len(law.parameters) and all(parameters)
    if not law.parameters:
        return side_of([Token(law.latex)])
    return side_of((Token(law.latex), *bracketed(listed(parameters)))) if fitting else None


def _next(item: Item) -> frozenset[str]:
    return item.after[0].meanings if item.after else frozenset()


def _parameters(found: Sequence[Item]) -> list[Tokens]:
    """Those of "with parameters $n$ and $p$", in order."""
    start = next((n for n, item in enumerate(found) if item.moment == "parameter"), len(found))
    joined = found[start : start + 1]
    joined = [*joined, *(item for item in found[start + 1 : start + 2] if [w.text for w in item.before] == ["and"])]
    return [part for item in joined for part in split(item.subject, {","})]


def _reciprocal(value: Tokens) -> Tokens:
    return value and (*typed("1/"), *bracketed(value))
