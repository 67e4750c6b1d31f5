"""The working that a teacher would show for a step: a few lines in the step's own notation, each with its reason.

The kernel proves every line before it is shown, so nothing here is trusted, and no verdict depends on it.
"""

from itertools import takewhile

from derivations import terms as t
from derivations.lessons.working.algebra import kinds_in, product, size, summands, times, zero
from derivations.lessons.working.lines import Working, calculation, line_of, said, shortened, stated
from derivations.lessons.working.moves import LAST_RESORTS
from derivations.lessons.working.relations import directly, of_relation
from derivations.lessons.working.rewriting import Facts
from derivations.lessons.working.route import Router
from derivations.printing import plain, text
from derivations.terms import Claim, Context, Hypothesis, Term
from derivations.terms.build import equal

__all__ = ["Facts", "Working", "working_of"]

MAX_PARTS = 2  # of a claim that says several things
TAYLOR = ("its value", "its slope", "its second derivative")
MAX_VALUE = 30  # symbols


def working_of(claim: Claim, facts: Facts, hypotheses: Context, implied: bool = False) -> Working:
    """The `hypotheses` are those of the facts that may be substituted."""
    router = Router(facts, hypotheses)
    match claim:
        case t.Relation():
            return of_relation(claim, router, implied)
        case t.ForAll(variables, inner) if all(x.claim.free.keys().isdisjoint(variables) for x in facts.context):
            return working_of(inner, facts, hypotheses)
        case t.Implies(premise, conclusion) | t.Iff(premise, conclusion):
            given = Hypothesis("the premise", premise)
            working = working_of(conclusion, facts.assuming(given), (given, *hypotheses), implied=True)
            heading = said("From left to right:") if isinstance(claim, t.Iff) and working.rows else Working()
            return heading + working
        case t.And(claims):
            optimal = [each for each in claims if t.Optimum in kinds_in(each)]  # beside which the rest are constraints
            workings = [working_of(each, facts, hypotheses) for each in (optimal or claims)[:MAX_PARTS]]
            return sum((each for each in workings if each.complete), Working())
        case t.UpTo(left, kind, right, vary):
            return _constant(left / right if kind == "factor" else left - right, vary, router)
        case t.Follows(value, (), "normal", (mean, spread)) if value.shape[1] == t.ONE:
            return _normal(value, mean, spread, router)
        case t.BigO():
            return _remainder(claim, router) or _taylor(claim, router)
    return Working(complete=False)


def _constant(term: Term, vary: tuple[t.Name, ...], router: Router) -> Working:
    links = router.simplified(term, lambda each: each.free.keys().isdisjoint(vary))
    if links and links[-1].after.free.keys().isdisjoint(vary):
        lines = shortened(term, [line_of(link, "=") for link in links])
        if working := calculation(term, lines, router.facts):
            return working + said(f"That does not depend on {', '.join(plain(name.latex) for name in vary)}.")
    return Working(complete=False)


def _normal(value: Term, mean: Term, spread: Term, router: Router) -> Working:
    """The two moments that fix a normal law."""
    working = Working(complete=False)
    for words, moment, parameter in (
        ("mean", t.Expectation(value), mean),
        ("variance", t.Covariance(value, value), spread),
    ):
        if moment.shape == parameter.shape and (found := directly(equal(moment, parameter), router)):
            working += said(f"Its {words}:") + found
    return working


def _remainder(claim: t.BigO, router: Router) -> Working | None:
    """What is left over, if it comes to a few terms that are each small enough."""
    term = claim.left - claim.right if product(claim.right).number else claim.left
    links = router.simplified(term)
    links = list(takewhile(lambda link: link.move not in LAST_RESORTS, links))
    if claim.kind == "≈" or not links or size(end := links[-1].after) > MAX_VALUE:
        return None
    small = [claim.having(left=each.term, right=zero(end.shape)) for each in summands(end)]
    if not all(router.facts.proof(each) for each in small):
        return None
    working = calculation(term, shortened(term, [line_of(link, "=") for link in links]), router.facts)
    return working and working + said(f"Each term of that is {claim.kind}({text(claim.order)}).")


def _taylor(claim: t.BigO, router: Router) -> Working:
    """The first coefficients of the left side's series."""
    x, term, working = claim.variable, claim.left, Working(complete=False)
    if t.INFINITY in t.walk(claim.target) or not x.use.is_scalar:
        return working
    for words in TAYLOR:
        value = t.At(x, claim.target, term)
        links = router.simplified(value)
        ends = [link.after for link in links if not any(isinstance(part, t.At) for part in t.walk(link.after))]
        if not ends or size(end := min(ends, key=size)) > MAX_VALUE:
            break
        if not (row := stated(equal(value, times(end)), router.facts, words)):
            break
        working, term = working + row, t.Derivative(term, x.use)
    return (
        said(f"Taylor's series at {text(x.use)} = {text(claim.target)}:") + working
        if working.rows[1:]
        else Working(complete=False)
    )
