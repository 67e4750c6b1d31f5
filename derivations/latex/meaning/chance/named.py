"""A law that is written by name, as in Gamma(a, b), and its density, as in Gamma(s; a, b)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.parametrisations import as_usual
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.sets import integer_set
from derivations.latex.meaning.spelling import words
from derivations.latex.parse import parse
from derivations.latex.syntax import Bracket, Listing, Scripted, Syntax, base_text, items_of, parts_of, scripted
from derivations.latex.tokens import texts
from derivations.latex.typography import word
from derivations.terms import (
    LAWS,
    ONE,
    SCALAR,
    ZERO,
    And,
    Cases,
    Distributed,
    Draw,
    Filled,
    Identity,
    Name,
    Range,
    Relation,
    Shape,
    Term,
    Use,
    same_shape,
)
from derivations.terms.laws import density, shape_of_draw, within

_SPELLINGS = {spelling: name for name, law in LAWS.items() for spelling in law.spellings}
_SIGNS = {
    ("-", "1", ",", "1"),
    ("-", "1", ",", "+", "1"),
    ("+", "1", ",", "-", "1"),
    ("1", ",", "-", "1"),
    (r"\pm", "1"),
}


class Named(NamedTuple):
    law: str
    parameters: tuple[Term, ...]
    shape: Shape  # of a draw


def law_called(text: str) -> str | None:
    said = re.sub(r"[\W_]", "", word(text))
    return _SPELLINGS.get(text) or _SPELLINGS.get(said) or _SPELLINGS.get(said.lower())


def _law_of(head: Scripted) -> str | None:
    law = law_called(base_text(head))
    squared = law == "chi-squared" and not word(base_text(head))
    return law if texts(head.sup) == ("2",) * squared and not head.primes else None


def _subscripted(law: str, head: Scripted) -> list[Syntax]:
    """The degrees of freedom may stand below. Any other law has only its dimension there."""
    return [parse(head.sub)] if head.sub and law in ("chi-squared", "student-t") else []


def _listed(law: str, head: Scripted, body: Syntax) -> list[Syntax]:
    parts = body.parts if isinstance(body, Listing) else (body,)
    return [*parts, *_subscripted(law, head)]


def _written(node: Syntax) -> tuple[str, Sequence[Syntax]] | None:
    """The law and its parameters, less the point if it is written as a density."""
    head, *rest = (item.node for item in items_of(node))
    if (law := _law_of(scripted(head))) is None or rest[1:] or (rest and not isinstance(rest[0], Bracket)):
        return None
    if not rest:
        parts = _subscripted(law, scripted(head))
        return (law, parts) if parts or not LAWS[law].parameters else None
    bracket = rest[0]
    assert isinstance(bracket, Bracket)
    body = bracket.body
    if law == "uniform" and (bracket.kind == r"\{" or not isinstance(body, Listing)):
        inside = body if isinstance(body, Bracket) and bracket.kind == "(" else bracket
        return law, parts_of(inside.body) if inside.kind != r"\{" and parts_of(inside.body)[1:] else [inside]
    parts = _listed(law, scripted(head), body)
    pointed = isinstance(body, Listing) and body.separators[0] != "," and len(parts) > len(LAWS[law].parameters)
    return law, parts[pointed:]


def is_named(node: Syntax) -> bool:
    return _written(node) is not None


def is_law(attempt: Attempt, node: Syntax) -> bool:
    """Whether it can be nothing but a named law with its parameters: no density, and no function such as Γ."""
    head, *rest = (item.node for item in items_of(node))
    text, found = base_text(head), _written(node)
    if not found or not rest or not isinstance(call := rest[0], Bracket) or lookup(attempt, scripted(head)):
        return False
    evident = text == r"\mathcal{N}" or (bool(word(text)[2:]) and word(text).lower() not in ("exp", "beta", "binom"))
    return evident and len(_listed(found[0], scripted(head), call.body)) == len(LAWS[found[0]].parameters)


def defined_law(attempt: Attempt, node: Syntax) -> Named | None:
    """The law that a name was defined as."""
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    if found is None or found.binding.kind != "law" or any(found.match):
        return None
    draw = found.binding.name.body
    assert isinstance(draw, Draw)
    attempt.guess(*found.binding.guesses)
    return Named(draw.law, draw.parameters, draw.variable.shape)


def named_law(attempt: Attempt, node: Syntax, shape: Shape | None = None) -> Named:
    """A law such as N(m, S). The shape of a draw may be known already."""
    if (defined := defined_law(attempt, node)) is not None:
        return defined
    if (found := _written(node)) is None:
        known = ", ".join(word(law.latex) or law.latex for law in LAWS.values())
        raise Unreadable(f"the laws that are read are {known}")
    law, parts = found
    if law == "uniform" and len(parts) == 1:
        return _on_a_set(attempt, parts[0], shape or SCALAR)
    return _with_parameters(attempt, law, parts, shape)


def _on_a_set(attempt: Attempt, node: Syntax, shape: Shape) -> Named:
    if isinstance(node, Bracket) and words(node.body) in _SIGNS:
        return Named("rademacher", (), shape)
    lower, upper = integer_set(attempt, node)
    if (lower, upper) == (ZERO, ONE):
        return Named("bernoulli", (ONE / 2,), shape)
    if lower != ONE:
        raise Unreadable("a uniform law is read on an interval, on the two signs, or on 1 to n")
    return Named("categorical", (Filled(1 / upper, upper, ONE),), SCALAR)


def _with_parameters(attempt: Attempt, law: str, parts: Sequence[Syntax], shape: Shape | None) -> Named:
    ranks = list(LAWS[law].parameters.values())
    if "vector" in ranks and len(parts) > len(ranks):  # the entries are written out
        entries = tuple(parts[len(ranks) - 1 :])
        parts = [*parts[: len(ranks) - 1], Bracket("(", Listing(entries, (",",) * (len(entries) - 1)))]
    parameters = [attempt.term(part) for part in parts]
    if len(parameters) != len(ranks):
        raise Unreadable(f"the {law} law takes {len(ranks)} parameters, not {len(parameters)}")
    law, parameters = as_usual(law, parameters, attempt.scope.notations)
    if law == "dirichlet" and parameters[0].is_scalar and shape:
        parameters[0] = Filled(parameters[0], *shape)
    if "vector" in ranks and parameters[-1].is_scalar:
        raise Unreadable(f"the {law} law takes a vector, and this is not declared to be one")
    if "vector" in ranks and parameters[-1].shape[0] == ONE:
        parameters[-1] = parameters[-1].T
    if law == "normal" and not all(parameter.is_scalar for parameter in parameters):
        rows = shape[0] if shape and shape != SCALAR else next(p.shape[0] for p in parameters if not p.is_scalar)
        parameters = _gaussian(attempt, Filled(ONE, rows, ONE), *parameters)
    own = shape_of_draw(law, tuple(parameters))
    return Named(law, tuple(parameters), own if own != SCALAR or not LAWS[law].entrywise else shape or SCALAR)


def _gaussian(attempt: Attempt, point: Term, mean: Term, covariance: Term) -> list[Term]:
    """A mean and a covariance that fit the point."""
    rows = point.shape[0]
    mean = fitted(attempt, [point, mean], spread=True)[1]
    if covariance.is_scalar and not point.is_scalar:
        covariance = covariance * Identity(rows)
    same_shape("match a point with its mean:", point.shape, mean.shape, (rows, ONE))
    same_shape("match a mean with its covariance:", (rows, rows), covariance.shape)
    return [mean, covariance]


def written_density(attempt: Attempt, head: Scripted, call: Bracket) -> Term | None:
    """The density, if this is the name of a law before a point and its parameters."""
    body, text = call.body, base_text(head)
    if (law := _law_of(head)) is None:
        return None
    point, *parts = _listed(law, head, body)
    marked = isinstance(body, Listing) and body.separators[0] in (";", r"\mid") and set(body.separators[1:]) <= {","}
    fitting = len(parts) == len(LAWS[law].parameters)
    if not marked and not (fitting and (law == "normal" or word(text)[2:] or text == r"\chi")):
        if law == "normal" and text != "N":
            raise Unreadable("a normal density is written \\mathcal{N}(x; \\mu, \\Sigma)")
        return None
    if not fitting and len(text) == 1:
        return None
    value = attempt.term(point)
    if law == "normal" and fitting and not (found := [attempt.term(part) for part in parts])[0].is_scalar:
        value = fitted(attempt, [found[0], value], spread=False)[1]
    named = _with_parameters(attempt, law, parts, value.shape)
    same_shape("match a point with its law:", value.shape, named.shape)
    return density_at(named, value, known_range(attempt, value))


def density_at(named: Named, point: Term, known: Range | None) -> Term:
    """It is 0 outside the support, which a point in the `known` range may evidently never be."""
    law, parameters, _ = named
    formula, support = density(law, point, parameters), LAWS[law].support(*parameters)
    bounds: list[Relation] = within(law, point, parameters) if point.is_scalar else []
    bounds = [each for each in bounds if not (known and _implies(known, support, each))]
    return Cases(((And(tuple(bounds)), formula),), ZERO) if bounds else formula


def _implies(known: Range, support: Range, bound: Relation) -> bool:
    end = known[bound.sign == "<="]
    return end == support[bound.sign == "<="] or (bound.sign, end, bound.right) == (">=", ONE, ZERO)


def known_range(attempt: Attempt, value: Term) -> Range | None:
    """The ends between which a name is declared to lie."""
    if not isinstance(value, Use):
        return None
    if (law := law_of_name(attempt, value.name)) is not None:
        return LAWS[law.law].support(*law.parameters)
    own = next((each for each in (*attempt.local, *attempt.scope) if each.name is value.name), None)
    return value.name.within or (own.interval if own else None)


def law_of_name(attempt: Attempt, name: Name) -> Distributed | None:
    claims = (item.claim for item in attempt.scope.hypotheses) if name.random else ()
    return next((claim for claim in claims if isinstance(claim, Distributed) and claim.name is name), None)
