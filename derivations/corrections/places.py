"""Where in the text a part of a term may stand. A term keeps the order of its text, but not always its spelling."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

from derivations import printing
from derivations import terms as t
from derivations.corrections.changes import Change
from derivations.corrections.spans import Span
from derivations.latex.expansion.stream import tokenise
from derivations.latex.tokens import Token, texts
from derivations.latex.typography import clean
from derivations.repairs import Site

MAX_PLACES = 3  # at which one change is tried
_SILENT = frozenset("(){}[]^_,/|") | {r"\cdot", r"\times", r"\frac", r"\|", r"\lvert", r"\rvert", r"\lVert", r"\rVert"}
_ALIKE = {"T": r"\top", r"\mathrm{T}": r"\top", r"\mathrm{exp}": "e", r"\mathrm{ln}": r"\mathrm{log}"}


def spans_of(change: Change, sites: Sequence[Site], spans: Sequence[Span]) -> list[Span]:
    """The likeliest first. The sites and the spans are those of its side."""
    site, part = change.site, change.of
    script = "_" if change.how == "swap" and part.is_scalar else _script(site)
    earlier = takewhile(lambda other: other is not site, sites)
    repeats = sum(other.node == part and _script(other) == script for other in earlier)
    loose = site.node is part and change.how in ("negate", "scale", "replace") and not site.is_added
    return like(part, spans, repeats, script, bracketed=isinstance(part, t.Add) and not loose)


def like(
    part: t.Term, spans: Sequence[Span], repeats: int = 0, script: str = "", bracketed: bool = False
) -> list[Span]:
    """Those with its symbols. Of several, the one that has as many `repeats` before it comes first."""
    wanted, equals = _symbols(clean(tokenise(printing.latex(part)))), defaultdict[float, list[Span]](list)
    for span in spans:
        found = _symbols(span.tokens)
        if shared := (found & wanted).total():
            misfit: float = found.total() + wanted.total() - 2 * shared
            misfit += (span.script != script) / 2 + (span.is_bracket != bracketed) / 4
            if not any(span.tokens[0] in other.tokens for other in equals[misfit]):
                equals[misfit].append(span)
    ranked = [(misfit, abs(n - repeats), span) for misfit, group in equals.items() for n, span in enumerate(group)]
    ranked.sort(key=lambda each: each[:2])
    return [span for misfit, _, span in ranked[:MAX_PLACES] if misfit <= ranked[0][0] + 1]


def _symbols(tokens: Sequence[Token]) -> Counter[str]:
    """What two spellings of one term have in common."""
    return Counter([_ALIKE.get(text, text) for text in texts(tokens) if text not in _SILENT])


def _script(site: Site) -> str:
    """The mark of the script that it is written in, if any."""
    while site.parent and isinstance(site.parent.node, t.Add | t.Mul | t.Neg):
        site = site.parent
    if site.role == "exponent" or (site.role == "limit" and site.position):
        return "^"
    return "_" if site.role in ("index", "limit") else ""
