"""Doubts about an approximation whose limit comes from the prose."""

from collections.abc import Iterator

from derivations import terms as t
from derivations.reading.doubts.case import Case
from derivations.reading.links.claims import NOWHERE
from derivations.repairs import SLIPS
from derivations.steps import Doubt, Reading, Step


def of_limit(case: Case) -> Iterator[Doubt]:
    claim, limit = case.claim, case.setting.limit(case.link)
    if not isinstance(claim, t.BigO) or limit is None or claim.kind != "≈":
        return
    if limit not in case.setting.limits and not limit.guessed:
        yield Doubt("its limit is stated only in an earlier sentence", SLIPS)
    first, *others = claim.right.terms if isinstance(claim.right, t.Add) else (claim.right,)
    if limit.guessed:
        leading = Step(NOWHERE, "", (Reading(claim.having(right=first, order=first), case.reading.context),))
        yield Doubt("the text does not say where it is expanded", () if others else SLIPS, (leading,) * bool(others))
    if (case.link.sign.text == r"\sim" or "roughly" in case.setting.said) and not others and not _has_constant(first):
        yield Doubt("it may say only how its left side scales", SLIPS)
    if not others and _is_exponential(first, claim.variable):
        yield Doubt("it may be meant only to leading order in the exponent", ("factor",))
    counts = (
        name for name in claim.free if (name.field == "integer" or name.latex in "kmj") and name is not claim.variable
    )
    sizes = t.free_names(*(size for name in claim.free for size in name.sizes))
    if claim.variable.field == "integer" and any(name not in sizes for name in counts):
        yield Doubt(f"another count may grow with {claim.variable.latex}", SLIPS)
    if any(name.ranges or name.random for name in claim.free) and claim.variable.field == "integer":
        yield Doubt("it may be a law of large numbers", SLIPS)


def _has_constant(value: t.Term) -> bool:
    """Whether a factor is written that a rate of growth would leave out."""
    if isinstance(value, t.Mul | t.Div | t.Neg) or (isinstance(value, t.Apply) and value.function == "sqrt"):
        return any(map(_has_constant, value.args))
    return not value.free and value != t.ONE


def _is_exponential(value: t.Term, variable: t.Name) -> bool:
    """Whether the variable is in the exponent of every factor."""
    if isinstance(value, t.Mul | t.Div):
        return all(part == t.ONE or _is_exponential(part, variable) for part in value.args)
    if isinstance(value, t.Pow):
        return variable in value.exponent.free
    return isinstance(value, t.Apply) and value.function == "exp" and variable in value.free
