"""Suprema over real variables, and what is said of functions and sets, as atoms. Trusted.

An "optimum" atom binds numbers or arrays. It is the supremum of its first argument over the values within their bounds
at which each later argument, in every entry, has the sign that the atom's data lists for it. Those arguments must say
all that makes the others defined, or a factor that cancels would widen the set. Lowering sees to that, and search can
show no atom of its own making to be defined.
"""

from collections.abc import Iterator, Sequence

from derivations.kernel.forms.binding import bind, builds, opened
from derivations.kernel.forms.poly import Atom, Poly, Symbol, atom, single
from derivations.kernel.forms.signs import Sign, inhabited

Constraint = tuple[Poly, Sign]
SIGNS = ("=", ">=", ">", "!=")


@builds("optimum")
def _supremum(variables: Sequence[Symbol], signs: str, body: Poly, *constraints: Poly) -> Poly:
    """Even with nothing to vary, the atom stays if other symbols decide whether any value is allowed."""
    fixed = Poly({monomial: c for monomial, c in body.items() if single(monomial).free.isdisjoint(variables)})
    if body == fixed and all(each.free.issubset(variables) for each in constraints):
        return fixed
    return fixed + bind("optimum", variables, body - fixed, *constraints, data=signs)


def supremum(variables: Sequence[Symbol], body: Poly, constraints: Sequence[Constraint]) -> Poly:
    return _supremum(variables, " ".join(sign for _, sign in constraints), body, *(poly for poly, _ in constraints))


def problem(item: Atom) -> tuple[tuple[Symbol, ...], Poly, list[Constraint]]:
    """Fresh variables, the objective and the constraints."""
    variables, (body, *constraints) = opened(item)
    return variables, body, list(zip(constraints, str(item.data).split(), strict=True))  # type: ignore[arg-type]


def entrywise(constraints: Sequence[Constraint]) -> Iterator[tuple[tuple[Symbol, ...], Poly, Sign]]:
    """Each constraint as a relation that holds for all values of some indices."""
    for poly, sign in constraints:
        indices, [entry] = opened(poly.atom) if poly.atom and poly.atom.head == "array" else ((), [poly])
        yield tuple(each for each in indices if each in entry.free or not inhabited(each)), entry, sign


def nowhere_positive(variables: Sequence[Symbol], body: Poly, constraints: Sequence[Constraint]) -> Poly:
    """Not zero if the body is positive at no allowed point. No rule makes such an atom."""
    return _nowhere(variables, " ".join(sign for _, sign in constraints), body, *(poly for poly, _ in constraints))


@builds("nowhere")
def _nowhere(variables: Sequence[Symbol], signs: str, *args: Poly) -> Poly:
    return bind("nowhere", variables, *args, data=signs)


def quality(kind: str, function: Symbol, constant: Poly, *member: Poly) -> Poly:
    """Not zero if a member of the function has the quality. No rule makes such an atom, so it comes from a hypothesis.

    The kinds are those of `Classed`, and "projection", whose constant names the distance from the same convex set.
    """
    return atom("quality", function.poly, constant, *member, data=kind)
