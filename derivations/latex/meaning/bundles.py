"""One name for all of a model's parameters, whatever their number and shapes.

It is read as a vector of a length of its own. That length never reaches a step: an inner product over it becomes a sum
over the parts, and an equation between two such vectors holds for each part.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import TypeVar, cast

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import inner_product
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.derivatives import derivative_by
from derivations.latex.scope import Binding
from derivations.terms import (
    Add,
    And,
    At,
    Derivative,
    Div,
    Expectation,
    Filled,
    ForAll,
    Integral,
    Mul,
    Name,
    Neg,
    Node,
    Norm,
    Pow,
    Reduce,
    Relation,
    Term,
    Transpose,
    Use,
    term,
)
from derivations.terms.build import define, sqrt, total

N = TypeVar("N", bound=Node)
Part = tuple[tuple[Use, ...], Callable[[Term], Term]]  # a part's indices, and its share of a vector


def unbundled(attempt: Attempt, node: N) -> N:
    for bundle in attempt.scope.bundles:
        node = cast(N, _Bundle(attempt, bundle).without(node))
    return node


class _Bundle:
    def __init__(self, attempt: Attempt, binding: Binding) -> None:
        self.attempt, self.binding, self.length = attempt, binding, binding.name.shape[0]

    def is_long(self, node: Node) -> bool:
        return isinstance(node, Term) and self.length in node.shape

    def without(self, node: Node) -> Node:
        if self.length.free.keys().isdisjoint(node.free) or self.is_long(node):
            return node
        match node:
            case Mul(left, right) if left.shape[1] == self.length:
                return self.inner(left, right)
            case Pow(Norm(vector) as norm, exponent) if norm == Norm(vector) and exponent == term(2):
                return self.inner(vector, vector)
            case Norm(vector) if node == Norm(vector):
                return sqrt(self.inner(vector, vector))
            case Relation(left, "=", right) if self.is_long(left):
                each = ((indices, Relation(share(left), "=", share(right))) for indices, share in self.parts())
                return And(tuple(ForAll(tuple(i.name for i in over), claim) if over else claim for over, claim in each))
        if any(map(self.is_long, node.children)):
            raise self.refusal()
        return node.map(self.without)

    def inner(self, left: Term, right: Term) -> Term:
        sums = [
            reduce(lambda body, index: total(index, body), indices, inner_product(share(left), share(right)))
            for indices, share in self.parts()
        ]
        return Add(tuple(sums)) if sums[1:] else sums[0]

    def parts(self) -> Iterator[Part]:
        for part in self.binding.parts:
            spans = zip(part.head.letters, part.name.ranges, strict=True)
            indices = tuple(Name(letter, field="integer", within=span).use for letter, span in spans)
            yield indices, partial(self.share, part=part.name, indices=indices)

    def share(self, vector: Term, part: Name, indices: tuple[Use, ...]) -> Term:
        """What belongs to one part, in that part's shape."""

        def of(value: Term) -> Term:
            return self.share(value, part, indices) if self.is_long(value) else value

        if vector.is_vector:
            match vector:
                case Use(name, _, arguments) if name is self.binding.name:
                    return Use(part, indices, arguments)
                case Use(Name(parameters=parameters, body=Term() as body) as name, own_indices, arguments):
                    variables = (*(index.name for index in indices), *parameters)
                    own = define(name.latex, of(body), variables, (*part.ranges, *name.ranges))
                    return Use(own, (*indices, *own_indices), arguments)
                case Transpose(operand):
                    return of(operand)
                case Filled(value):
                    return Filled(value, *part.shape)
                case Derivative(body, variable) if body.is_scalar:
                    return derivative_by(self.attempt, body, of(variable))
                case Add() | Neg() | Mul() | Div() | Derivative() | Integral() | At() | Expectation() | Reduce("sum"):
                    if all(self.is_long(each) or each.is_scalar for each in vector.args):
                        return vector.map(lambda child: of(child) if isinstance(child, Term) else child)
        raise self.refusal()

    def refusal(self) -> Unreadable:
        name = self.binding.name.latex
        return Unreadable(f"{name} stands for several arrays, and is read only in inner products, norms and equations")
