"""Sets of consecutive integers and the limits of sums; and the declared sets, finite or convex."""

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import POSITIVE, Attempt
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.regions import loosely
from derivations.latex.meaning.sizes import gap
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Scripted, Sum, Symbol, Syntax, base_text, parts_of, scripted
from derivations.latex.typography import word
from derivations.terms import INFINITY, ONE, Filled, Norm, Projection, Range, Term, Use

_PROJECTIONS = (r"\Pi", r"\pi", "P", r"\mathcal{P}", r"\mathbf{P}", "p", "proj")
_DISTANCES = ("d", "dist")


def limit(attempt: Attempt, node: Syntax) -> Term:
    with attempt.reading("size"):
        limit = attempt.term(node)
    if isinstance(limit, Use) and limit.name.field != "integer" and limit.name.body is None:
        latex = limit.name.latex
        raise Unreadable(f"{latex} is a limit here, but is not an integer", rf"let {latex} \in \mathbb{{N}}")
    return limit


def integer_set(attempt: Attempt, node: Syntax) -> Range:
    """The ends of [n], \\{1, \\dots, n\\}, \\{0, 1\\} the natural numbers or a declared finite set."""
    if found := named_set(attempt, node, "finite set"):
        attempt.guess(*found.guesses)
        return ONE, found.name.use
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


def named_set(attempt: Attempt, node: Syntax, *kinds: str) -> Binding | None:
    """The declared set of one of these kinds that the node names, if it does."""
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    return found.binding if found and found.binding.kind in kinds and not any(found.match) else None


def as_element(attempt: Attempt, binding: Binding, node: Syntax) -> Binding:
    """The binding of an integer, as that of an element if the node names a finite set."""
    found = named_set(attempt, node, "finite set")
    return replace(binding, among=found) if found else binding


def element(attempt: Attempt, binding: Binding, place: Term, following: Bracket | None) -> Term:
    """An element of a finite set is its number as an index, and otherwise any value."""
    assert binding.among and binding.among.listed
    if following and following.kind == "(" and not isinstance(following.body, Sum) and attempt.role == "value":
        raise Unreadable(f"{binding.name.latex} is an element of a finite set, and is not read as a function")
    return Use(binding.among.listed, (place,)) if attempt.role == "value" else place


def projection(attempt: Attempt, node: Scripted, call: Bracket | None) -> Term | None:
    """Π_C(y), or the distance d(y, C), for a declared convex set."""
    if call is None or not any(binding.kind == "convex set" for binding in attempt.scope):
        return None
    name, (point, *others) = word(base_text(node)).lower() or base_text(node), parts_of(call.body)
    sets = [*others, *([loosely(node.sub)] if node.sub else [])]
    if (
        len(sets) != 1
        or not (found := named_set(attempt, sets[0], "convex set"))
        or name not in _PROJECTIONS + _DISTANCES
    ):
        return None
    attempt.guess(*found.guesses)
    value = fitted(attempt, [Filled(ONE, *found.name.shape), attempt.term(point)], spread=False)[1]
    nearest = Projection(found.name, value)
    return nearest if name in _PROJECTIONS else Norm(value - nearest)
