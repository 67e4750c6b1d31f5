"""Finds the one slip, if there is just one, that makes a student's line false.

A hint quotes only what the student wrote, since a quiz may be hiding the author's line.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from derivations import terms as t
from derivations.corrections.changes import TIERS, Change, only_cancels
from derivations.corrections.samples import against
from derivations.judging import holds
from derivations.lessons.answers.ranges import out_of_range
from derivations.lessons.likeness import same
from derivations.printing import text
from derivations.repairs import Site, sites
from derivations.steps import Reading

MOST_SITES = 120
MOST_SCREENED = 600  # edits that are tried on a few samples in floats
MOST_CHECKED = 4  # edits that are tried in full
SIGN, FACTOR = "check the sign of", "check the factor of"

Edit = tuple[t.Term | None, str]  # a whole right side, unless its shapes do not fit, and the hint that it gives


def slip(claim: t.Relation, author: t.Term | None, context: t.Context, seed: int, careless: bool = False) -> str:
    """What to change in its right side. If `careless`, only a sign or a numerical factor is looked for."""
    samples = against(Reading(claim, context), seed) if out_of_range(claim) is None else None
    edits = (
        (claim.having(right=side), hint)
        for side, hint in islice(_edits(claim, author), MOST_SCREENED)
        if side is not None and side.shape == claim.right.shape and (not careless or hint.startswith((SIGN, FACTOR)))
    )
    likely = (each for each in edits if samples is None or (samples.allow(each[0]) and samples.allow_again(each[0])))
    if samples is None:  # then only the author's own side is worth a full check
        return next((hint for new, hint in likely if author is not None and same(new.right, author)), "")
    return next((hint for new, hint in islice(likely, MOST_CHECKED) if holds(Reading(new, context), seed)), "")


def _edits(claim: t.Relation, author: t.Term | None) -> Iterator[Edit]:
    """The likeliest first."""
    if not claim.right.free and (author is None or author.free):
        return
    places = list(islice(sites(claim.right), MOST_SITES))
    known = list(islice(sites(author), MOST_SITES)) if author is not None else []
    uses = (site.node for site in (*known, *places) if isinstance(site.node, t.Use) and not site.node.arguments)
    names, free = list(dict.fromkeys(uses)), t.free_names(claim, *(site.node for site in known[:1])).keys()
    (signs,), middle, (missing,) = TIERS
    *small, symbols, parts = middle

    def changed(families: Sequence[Callable[[Sequence[Site], Sequence[t.Use]], Iterator[Change]]]) -> Iterator[Edit]:
        for change in (change for family in families for change in family(places, names)):
            side = change.site.replaced(change.node)
            if side is not None and not only_cancels(change, claim.right, side):
                yield side, _hint(change)

    edits = (changed([signs, *small]), _with_term(places, known), changed([parts]), _with_factor(places, known))
    for group in (*edits, changed([symbols, missing])):
        yield from (edit for edit in group if edit[0] is not None and edit[0].free.keys() <= free)


def _hint(change: Change) -> str:
    site, part = change.site, text(change.of)
    outer = site.parent.node if site.parent else site.node
    match change.how:
        case "negate":
            return f"{SIGN} {part}"
        case "scale":
            return f"{FACTOR} {part}" if not getattr(change.given, "free", ()) else f"a factor is missing from {part}"
        case "swap" if isinstance(site.node, t.Mul | t.Kronecker):
            return f"check the order of the product {text(site.node)}"
        case "swap":
            return f"check the order of the indices in {text(site.node)}"
        case "raise" | "lower" if t.Transpose in (type(change.node), type(site.node)) and not site.node.is_scalar:
            return (
                f"check the transpose of {text(site.node.operand if isinstance(site.node, t.Transpose) else site.node)}"
            )
        case "raise" | "lower" | "unwrap":
            return f"check the power of {text(site.node.args[0]) if change.how != 'raise' else part}"
        case "invert":
            return f"check which way up {part} is"
        case "drop" if isinstance(change.of, t.Number) and not isinstance(site.node, t.Add):
            return f"{FACTOR} {text(site.node)}"
        case "drop":
            return f"the {'term' if isinstance(site.node, t.Add) else 'factor'} {part} does not belong"
    if site.role in ("index", "limit"):
        return f"check the {'limits of' if site.role == 'limit' else 'index in'} {text(outer)}"
    if site.role == "exponent":
        return f"check the power in {text(outer)}"
    return f"{FACTOR} {text(outer)}" if isinstance(site.node, t.Number) else f"check whether {part} is the right name"


def _with_term(places: Sequence[Site], known: Sequence[Site]) -> Iterator[Edit]:
    """With one of the author's summands, in the whole or in an inner sum."""
    summands = dict.fromkeys(site.node for site in known if site.is_added)
    for site in (site for site in places if site.role not in ("index", "padding", "limit") and not site.is_added):
        for summand in summands if site.parent is None or isinstance(site.node, t.Add) else ():
            with suppress(t.ShapeError):
                where = f" from {text(site.node)}" if site.parent else ""
                yield site.replaced(site.node + summand), f"one term is missing{where}"


def _with_factor(places: Sequence[Site], known: Sequence[Site]) -> Iterator[Edit]:
    """With one of the author's scalar factors or divisors, on the whole or on one of its terms."""
    inner = (site for site in known if site.parent and isinstance(site.parent.node, t.Mul | t.Div))
    factors = dict.fromkeys(site.node for site in inner if site.node.is_scalar)
    for site in (site for site in places if site.parent is None or site.is_added):
        for new in (each for factor in factors for each in (factor * site.node, site.node / factor)):
            yield site.replaced(new), f"a factor is missing from {text(site.node)}"
