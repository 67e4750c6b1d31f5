"""Derivatives and means that are trivial as read, only because nothing says what varies."""

from collections.abc import Sequence

from derivations.latex.errors import Unreadable
from derivations.terms import (
    Claim,
    Covariance,
    Derivative,
    Entry,
    Expectation,
    Mul,
    Name,
    Neg,
    Relation,
    Term,
    Transpose,
    Use,
    walk,
)

_MEANS = (Expectation, Covariance)


def check_dependence(claims: Sequence[Claim]) -> bool:
    """Whether a defined name is differentiated by what it does not depend on, beside a derivative that is not so.

    Any other such derivative is refused, as is one that is a factor of a whole side or a link of a chain rule: with
    it any slip would pass.
    """
    nodes = list(walk(claims[0]))
    means = [node for node in nodes if isinstance(node, _MEANS)]
    nodes += (node for claim in claims[1:] for node in walk(claim))
    if means and not any(name.random for node in means for part in node.args for name in part.free):
        raise Unreadable("nothing says what is random under its means", r"let X \in \mathbb{R} random")
    found = [node for node in nodes if isinstance(node, Derivative) and node.body.free]
    if not (idle := [node for node in found if not _moves(node)]):
        return False
    sides = (side for claim in claims if isinstance(claim, Relation) for side in (claim.left, claim.right))
    factors = [factor for side in sides for factor in _factors(side)]
    for product in (node for node in nodes if isinstance(node, Mul)):
        links = [factor for factor in _factors(product) if isinstance(factor, Derivative)]
        factors += links if len(links) > 1 else []
    for node in idle:
        if len(idle) == len(found) or node in factors or (isinstance(node.body, Use) and node.body.name.body is None):
            name = next((name.latex for name in node.body.free if name.field != "integer"), "it")
            raise Unreadable(f"nothing says how {name} depends on {_moving(node).latex}", f"define {name} = ...")
    return True


def _moves(node: Derivative) -> bool:
    return any(isinstance(part, Use) and part.name is _moving(node) for part in walk(node.body))


def _factors(node: Term) -> list[Term]:
    if isinstance(node, Mul | Neg | Transpose):
        return [factor for part in node.args for factor in _factors(part)]
    return [node]


def _moving(node: Derivative) -> Name:
    variable = node.variable.array if isinstance(node.variable, Entry) else node.variable
    assert isinstance(variable, Use)
    return variable.name
