"""A step that integrates over a distribution's variable must hold for densities, and not only for masses.

Each value gets a positive width. A density is the mass over the width, and the integral is the sum of the values times
their widths, as for a histogram. So a density may exceed 1, while means, marginals and Bayes' rule are as before.
"""

from functools import cache, reduce
from operator import truediv
from typing import Any

from msgspec.structs import replace

from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.attempt import Attempt
from derivations.terms import (
    ONE,
    Apply,
    Claim,
    Context,
    Div,
    Enumerate,
    Hypothesis,
    Mul,
    Name,
    Node,
    Reduce,
    Relation,
    Trait,
    Use,
    walk,
)


def needs_true_widths(attempt: Attempt, claim: Claim) -> bool:
    """Whether a histogram may break a claim that all densities meet.

    Its widths have nothing to do with its values. That shows where a formula in the values meets a bare density, and in
    a strict inequality, which a histogram of one value can make an equation.
    """
    values = {each.values for each in attempt.scope if each.values in attempt.integrated or each.integrated}
    laws = {name for binding in attempt.scope if binding.is_law for name in (binding.name, *binding.tables)}

    def shown(node: Node) -> set[Name]:
        if isinstance(node, Use) and node.name.body is None and node.arguments:
            return {node.name}
        inner = [*node.children, *([node.name.body] if isinstance(node, Use) and node.name.body is not None else [])]
        return {*([node.name] if isinstance(node, Use) else []), *(name for each in inner for name in shown(each))}

    if values.isdisjoint(shown(claim)):
        return False
    nodes = list(walk(claim))
    curved = [
        *(node for node in nodes if isinstance(node, Apply)),
        *(node.args[1] for node in nodes if isinstance(node, Div)),
    ]
    bare = any(not laws.isdisjoint(shown(node)) for node in curved)
    return bare or (isinstance(claim, Relation) and claim.sign in ("<", ">", "!="))


def for_densities(attempt: Attempt, claims: list[Claim], context: Context) -> tuple[list[Claim], Context]:
    """The claims, their definitions and their hypotheses, with widths for the variables that are continuous."""
    widths = {
        binding.values.ranges[0]: Name(rf"\mathrm{{width}}_{{{binding.name.latex}}}", ranges=binding.values.ranges)
        for binding in attempt.scope
        if binding.values is not None and (binding.values in attempt.integrated or binding.integrated)
    }
    if not widths:
        return claims, context
    laws = {name for binding in attempt.scope if binding.is_law for name in (binding.name, *binding.tables)}

    @cache
    def defined(name: Name) -> Name:
        return (
            name if name.body is None or weighted(name.body) == name.body else replace(name, body=weighted(name.body))
        )

    @cache
    def weighted(node: Any) -> Any:
        if isinstance(node, Use) and node.name in laws:
            pairs = zip(node.name.ranges, node.indices, strict=True)
            return reduce(truediv, (Use(widths[span], (index,)) for span, index in pairs if span in widths), node)
        node = node.map(weighted) if node.children else node
        if isinstance(node, Reduce) and node.operation == "sum" and (width := widths.get((node.lower, node.upper))):
            return node.having(body=Mul(Use(width, (Use(node.variable),)), node.body))
        if isinstance(node, Enumerate) and (width := widths.get(node.variable.within or (ONE, ONE))):
            place = counter("t")
            volume = Reduce("product", place.name, node.lower, node.upper, Use(width, (Use(node.variable, (place,)),)))
            return node.having(body=Mul(volume, node.body))
        return node.having(name=defined(node.name)) if isinstance(node, Use) else node

    positive = (Hypothesis("a density is per unit width", Trait(width, "positive")) for width in widths.values())
    hypotheses = (replace(item, claim=weighted(item.claim)) for item in context)
    return list(map(weighted, claims)), (*hypotheses, *positive)
