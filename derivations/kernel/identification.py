"""That a term has a law, from a transform that no two laws share. Trusted."""

from collections.abc import Callable

from derivations import terms as t
from derivations.terms import Name, Term
from derivations.terms.build import exp, index, log, total


def _laplace(x: Term, s: Term) -> Term:
    return exp(-(s * x))


def _generating(x: Term, s: Term) -> Term:
    return exp(s * x if x.is_scalar else t.Trace(s.T * x))


def _characteristic(x: Term, s: Term) -> Term:
    return exp(t.IMAGINARY * s * x)


def _powers(x: Term, s: Term) -> Term:
    k = index("k", 1, x.shape[0])
    return exp(s * log(x) if x.is_scalar else total(k, s[k] * log(x[k])))


# The function whose mean, for all s or for all positive s, fixes each law.
TRANSFORMS: dict[str, tuple[Callable[[Term, Term], Term], bool] | None] = {
    "normal": (_generating, False),
    **dict.fromkeys(("exponential", "gamma", "chi-squared", "uniform"), (_laplace, True)),
    **dict.fromkeys(("bernoulli", "rademacher", "binomial", "categorical"), (_laplace, True)),
    **dict.fromkeys(("poisson", "geometric", "failures"), (_laplace, True)),
    **dict.fromkeys(("beta", "dirichlet"), (_powers, True)),
    "inverse-gamma": (lambda x, s: _powers(x, -s), True),
    "log-normal": (_powers, False),
    "laplace": (_characteristic, False),
    **dict.fromkeys(("student-t", "cauchy", "multinomial", "wishart")),  # no lemma finds their transforms
}


def identified(claim: t.Follows) -> tuple[t.Claim, t.Context] | None:
    """An equation that implies the claim, with what it assumes of its new variable."""
    value, found = claim.value, TRANSFORMS[claim.law]
    if found is None or value.complex_valued or not (value.is_scalar or claim.law in ("normal", "dirichlet")):
        return None
    (transform, positive), s, drawn = found, Name("s", value.shape).use, Name("x", value.shape)
    own = t.Conditional(transform(value, s), claim.given) if claim.given else t.Expectation(transform(value, s))
    wanted: Term = t.Draw(drawn, claim.law, claim.parameters, transform(drawn.use, s))
    claims: list[t.Claim] = [
        t.Relation(log(own), "=", log(wanted)) if claim.law == "normal" else t.Relation(own, "=", wanted)
    ]
    if claim.law == "normal" and claim.parameters[1].shape[1] != t.ONE:
        claims.append(t.Relation(claim.parameters[1], "=", claim.parameters[1].T))
    if claim.law in ("beta", "dirichlet", "inverse-gamma", "log-normal"):  # a logarithm would hide the sign
        claims.append(t.Relation(value, ">", t.Filled(t.ZERO, *value.shape)))
    return t.And(tuple(claims)), (t.Hypothesis("", t.Trait(s.name, "positive")),) * positive
