"""Sets of consecutive integers, and the limits of sums."""

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import POSITIVE, Attempt
from derivations.latex.meaning.sizes import gap
from derivations.latex.syntax import Bracket, Symbol, Syntax, base_text, parts_of
from derivations.terms import INFINITY, ONE, Range, Term, Use


def limit(attempt: Attempt, node: Syntax) -> Term:
    with attempt.reading("size"):
        limit = attempt.term(node)
    if isinstance(limit, Use) and limit.name.field != "integer" and limit.name.body is None:
        latex = limit.name.latex
        raise Unreadable(f"{latex} is a limit here, but is not an integer", rf"let {latex} \in \mathbb{{N}}")
    return limit


def integer_set(attempt: Attempt, node: Syntax) -> Range:
    """The ends of [n], \\{1, \\dots, n\\}, \\{0, 1\\} or the natural numbers."""
    if base_text(node) in (r"\mathbb{N}", r"\mathbb{Z}") and isinstance(node, Symbol):
        return POSITIVE if "N" in node.text else (-INFINITY, INFINITY)
    if isinstance(node, Bracket) and node.kind in ("[", r"\{"):
        parts = parts_of(node.body)
        if len(parts) == 1 and node.kind == "[":
            return ONE, limit(attempt, parts[0])
        dotted = len(parts) > 2 and base_text(parts[-2]) == r"\dots"
        ends = [limit(attempt, part) for part in (parts[:-2] if dotted else parts)]
        if node.kind != "[" and all(gap(end, ends[0]) == n for n, end in enumerate(ends)):
            return ends[0], limit(attempt, parts[-1])
    raise Unreadable("the only sets of indices that are read are [n] and \\{1, \\dots, n\\}")
