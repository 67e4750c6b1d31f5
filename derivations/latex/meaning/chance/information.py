"""Entropy, cross-entropy, divergence and mutual information, in nats. For a continuous law they are differential."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter, is_column, length
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance import distributions as tables
from derivations.latex.meaning.chance.named import Named, defined_law, density_at, is_named, law_of_name, named_law
from derivations.latex.meaning.chance.observations import (
    all_observed,
    density,
    has_laws,
    is_density,
    is_lawful,
    lawful_density,
)
from derivations.latex.meaning.chance.runs import sides, with_runs
from derivations.latex.meaning.chance.sequences import Part, summed
from derivations.latex.meaning.functions import log_base
from derivations.latex.meaning.names import lookup
from derivations.latex.parse import parse
from derivations.latex.syntax import Bracket, Chain, Listing, Syntax, base_text, items_of, scripted
from derivations.latex.tokens import Tokens, spell
from derivations.terms import (
    LAWS,
    ONE,
    At,
    Conditional,
    Density,
    Draw,
    Expectation,
    Name,
    Observed,
    Reduce,
    Shape,
    Term,
    Use,
    same_shape,
)
from derivations.terms.build import log

Score = Callable[[Term, Term], Term]  # of two densities at one point


def _in_base(attempt: Attempt, nats: Term) -> Term:
    base = log_base(attempt)
    if not base or not attempt.alternatively("a divergence or an entropy has the base of \\log"):
        return nats
    return nats / log(base)


def _law(attempt: Attempt, node: Syntax, shape: Shape | None = None) -> Named | Density | None:
    """A law that is written out, or that a variable has; or the density of some variables that have laws."""
    head, *rest = (item.node for item in items_of(node))
    if (named := defined_law(attempt, node)) is not None:
        return named
    if is_named(node) and (len(base_text(head)) > 1 or lookup(attempt, scripted(head)) is None):
        return named_law(attempt, node, shape)
    if len(rest) == 1 and isinstance(rest[0], Bracket) and is_density(attempt, scripted(head), rest[0]):
        return _as_law(attempt, lawful_density(attempt, scripted(head), rest[0]))
    if not base_text(node) or not is_lawful(attempt, node) or not has_laws(attempt, value := attempt.term(node)):
        return None
    law = law_of_name(attempt, value.name) if isinstance(value, Use) else None
    if law is not None and not (law.parents or law.indices):
        return Named(law.law, law.parameters, value.shape)
    return Density((Observed(value, value),))


def _as_law(attempt: Attempt, written: Term) -> Named | Density:
    """A density at other values of the parameters must be that of one variable with no parent."""
    if isinstance(written, Density):
        return written
    assert isinstance(written, At)
    inner = _as_law(attempt, written.body)
    if isinstance(inner, Density):
        [own, *others] = (each.variable for each in (*inner.observed, *inner.given))
        law = law_of_name(attempt, own.name) if isinstance(own, Use) and not others else None
        if law is None or law.parents or law.indices:
            raise Unreadable("laws at other values of their parameters are compared only for one variable")
        inner = Named(law.law, law.parameters, own.shape)
    return inner._replace(parameters=tuple(written.having(body=each) for each in inner.parameters))


def _at(law: Named | Density, point: Term, first: Named | Density) -> Term:
    """The density at a point that is drawn from the `first` law."""
    if isinstance(law, Named):
        same_shape("compare the laws of", point.shape, law.shape)
        return density_at(law, point, LAWS[first.law].support(*first.parameters) if isinstance(first, Named) else None)
    if len(law.observed) != 1 or law.observed[0].ranges:
        raise Unreadable("a named law is compared only with the law of one variable")
    return law.having(observed=(law.observed[0].having(value=point),))


def _between_laws(attempt: Attempt, first: Syntax, second: Syntax, score: Score) -> Term | None:
    if (own := _law(attempt, first)) is None:
        return None
    if isinstance(own, Named):
        drawn = Name("x", own.shape, "integer" if LAWS[own.law].discrete else "real")
        if (other := _law(attempt, second, own.shape)) is None:
            raise Unreadable("a named law is compared only with another")
        if isinstance(other, Named) and LAWS[other.law].discrete != LAWS[own.law].discrete:
            raise Unreadable("a discrete law is compared with a continuous one")
        return Draw(drawn, own.law, own.parameters, score(_at(own, drawn.use, own), _at(other, drawn.use, own)))
    point = own.observed[0].variable
    own = own.having(observed=tuple(each.having(value=each.variable) for each in own.observed))
    other = _law(attempt, second, point.shape)
    if other is not None and len(own.observed) == 1 and not own.observed[0].ranges:
        compared = _at(other, point, own)
    elif isinstance(other, Named):
        raise Unreadable("a named law is compared only with the law of one variable")
    else:
        compared = attempt.term(second)
    if not {each.variable for each in own.given} >= {each.variable for each in getattr(compared, "given", ())}:
        raise Unreadable("the second law is given something that the first is not")
    return Conditional(score(own, compared), own.given) if own.given else Expectation(score(own, compared))


def _between_tables(attempt: Attempt, first: Syntax, second: Syntax, score: Score) -> Term | None:
    """A distribution that is written bare takes the variables of the other."""
    laws = [tables.law(attempt, node) for node in (first, second)]
    written = tables.drawn(attempt, first) or (tables.drawn(attempt, second) if laws[0] else None)
    if not written and not laws[0]:
        return None
    variables: Sequence[Part] = written or (tables.whole(laws[0]) if laws[0] else ())
    for each in filter(None, laws):
        if not tables.covers(each, variables) or not (written or len(each.variables) == len(variables)):
            raise Unreadable("a divergence of distributions with different variables must name them")
    own, other = (
        tables.conditional(law, variables) if law else attempt.term(node)
        for law, node in zip(laws, (first, second), strict=True)
    )
    return summed(variables, own * score(own, other))


def _between(attempt: Attempt, first: Syntax, second: Syntax, score: Score) -> Term | None:
    """The mean of a score under the first of two distributions or laws."""
    found = _between_tables(attempt, first, second, score)
    return _between_laws(attempt, first, second, score) if found is None else found


def _between_vectors(own: Term, other: Term, score: Score) -> Term:
    same_shape("compare the distributions", own.shape, other.shape)
    index = counter("i")
    return Reduce("sum", index.name, ONE, length(own), own[index] * score(own[index], other[index]))


def _ratio(own: Term, other: Term) -> Term:
    return log(own / other)


def _surprise(_: Term, other: Term) -> Term:
    return -log(other)


def divergence(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    if sub:
        raise Unreadable(f"the subscript {spell(sub)} of a divergence is not read")
    if not isinstance(node, Listing) or node.separators not in ((r"\|",), (",",), (r"\mid",)):
        raise Unreadable("a divergence is written \\mathrm{KL}(q \\,\\|\\, p)")
    if (nats := _between(attempt, node.parts[0], node.parts[1], _ratio)) is None:
        own, other = map(attempt.term, node.parts)
        if not is_column(own) or has_laws(attempt, other):
            raise Unreadable("a divergence needs declared distributions", "let q distribution of x")
        nats = _between_vectors(own, other, _ratio)
    return _in_base(attempt, nats)


def _of_variables(attempt: Attempt, sub: Tokens, main: Sequence[Syntax], given: Sequence[Syntax]) -> Term | None:
    """H(main | given). It is averaged over what is given, except for what is set to a value."""
    fixed = [node for node in given if isinstance(node, Chain)]
    free = [node for node in given if not isinstance(node, Chain)]
    if (own := tables.parts(attempt, main)) and (known := tables.parts(attempt, given)) is not None:
        law = tables.law(attempt, parse(sub)) if sub else tables.only_law(attempt, [*own, *known], "an entropy")
        if law is None or not tables.covers(law, [*own, *known]):
            raise Unreadable(f"the subscript {spell(sub)} of an entropy is not a distribution of its variables")
        ranging = [*own, *(tables.parts(attempt, free) or ())]
        weight = tables.conditional(law, ranging, tables.parts(attempt, fixed) or ())
        return -summed(ranging, weight * log(tables.conditional(law, own, known)))
    if sub or not attempt.scope.has_laws or not all(is_lawful(attempt, node) for node in with_runs(main)):
        return None
    surprise = -log(density(attempt, main, given))
    return Conditional(surprise, all_observed(attempt, fixed, given=True)) if fixed else Expectation(surprise)


def entropy(attempt: Attempt, sub: Tokens, node: Syntax) -> Term | None:
    """Of variables, of a distribution, or of one against another. Nothing if these are none of those."""
    if isinstance(node, Listing) and not set(node.separators) <= {",", r"\mid"}:
        return None
    main, given = sides(node)
    nats = _of_variables(attempt, sub, main, given)
    if nats is None and not (sub or given or main[2:]):
        nats = _between(attempt, main[0], main[-1], _surprise)
        found = [lookup(attempt, scripted(each)) if base_text(each) else None for each in main]
        if nats is None and all(each and attempt.scope.has(each.binding.name, "simplex") for each in found):
            nats = _between_vectors(attempt.term(main[0]), attempt.term(main[-1]), _surprise)
    return None if nats is None else _in_base(attempt, nats)


def information(attempt: Attempt, sub: Tokens, node: Syntax) -> Term | None:
    """I(X; Y | Z), as the mean logarithm of p(X, Y | Z) over p(X | Z) p(Y | Z)."""
    if not isinstance(node, Listing) or not set(node.separators) <= {",", ";", r"\mid"}:
        return None
    signs = [
        ";" if node.separators.count(",") == 1 and ";" not in node.separators and n == 0 else each
        for n, each in enumerate(node.separators)
    ]
    if signs.count(";") != 1 or signs.count(r"\mid") > 1:
        return None
    cut, bar = signs.index(";") + 1, (*signs, r"\mid").index(r"\mid") + 1
    first, second, given = node.parts[:cut], node.parts[cut:bar], node.parts[bar:]
    alone, both = (
        (_of_variables(attempt, sub, main, given) for main in (first, (*first, *second))) if second else (None, None)
    )
    other = None if alone is None else _of_variables(attempt, sub, second, given)
    return None if alone is None or other is None or both is None else _in_base(attempt, alone + other - both)
