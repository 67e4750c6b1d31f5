"""Substitution that never captures. Trusted.

A value replaces a name in place where that is plainly safe. A derivative, a definition that uses the name and a binder
that might capture are wrapped in `At`, which evaluates the value first.
"""

from typing import TypeVar, cast

from derivations.terms import (
    And,
    At,
    Binder,
    Derivative,
    ForAll,
    Iff,
    Implies,
    Name,
    Node,
    Or,
    Relation,
    Tabulate,
    Term,
    Use,
    free_names,
)

N = TypeVar("N", bound=Node)


class ProofError(ValueError):
    """A rule was applied where it does not hold."""


def substitute(node: N, variable: Name, value: Term) -> N:
    """`node` where `variable` has `value`."""
    if value == Use(variable):
        return node
    if value.shape != variable.shape:
        raise ProofError(f"the value for {variable.latex} has another shape")
    if any(name.random for name in value.free):
        raise ProofError(f"{variable.latex} is not random, so it cannot take a random value")
    if value.complex_valued != (variable.field == "complex"):
        raise ProofError(f"{variable.latex} and its value must be both real or both complex")
    for name in node.free:
        _keep_sizes(name.sizes, variable)
    return cast(N, _replace(node, variable, value))


def _keep_sizes(sizes: tuple[Term, ...], variable: Name) -> None:
    if variable in free_names(*sizes):
        raise ProofError(f"{variable.latex} fixes a shape or a range, so it cannot take another value")


def _replace(node: Node, variable: Name, value: Term) -> Node:
    if variable not in node.free:
        return node
    if isinstance(node, Use) and node.name is variable:
        return value
    if isinstance(node, Term) and _hides(node, variable, value):
        _keep_sizes(node.shape, variable)
        return At(variable, value, node)
    if isinstance(node, ForAll):
        claim, renamed = node.claim, []
        for bound in node.variables:
            _keep_sizes(bound.sizes, variable)
            renamed.append(bound.fresh() if bound in value.free else bound)
            claim = substitute(claim, bound, Use(renamed[-1]))
        node = ForAll(tuple(renamed), claim)
    elif not isinstance(node, Term | Relation | And | Or | Implies | Iff):
        raise ProofError(f"cannot give {variable.latex} a value inside {type(node).__name__}")
    return node.map(lambda child: _replace(child, variable, value))


def _hides(term: Term, variable: Name, value: Term) -> bool:
    if isinstance(term, Use) and term.name.body is not None:
        return variable in free_names(term.name.body, bound=term.name.parameters)
    if isinstance(term, Binder):
        bound = term.variable
        return (
            bound is variable or bound in value.free or bound.body is not None or variable in free_names(*bound.sizes)
        )
    return isinstance(term, Tabulate | Derivative)
