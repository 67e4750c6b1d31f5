"""Short ways to write names, terms and claims."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from derivations.terms.arrays import Filled
from derivations.terms.binders import Derivative, Reduce
from derivations.terms.functions import FUNCTIONS
from derivations.terms.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Apply,
    Indicator,
    Name,
    Operand,
    Range,
    Relation,
    Shape,
    Sign,
    Term,
    Use,
    term,
)
from derivations.terms.sizes import dimension


def size(latex: str) -> Use:
    """Any positive integer."""
    return Use(Name(latex, field="integer", within=(ONE, INFINITY)))


def index(latex: str, lower: Operand, upper: Operand) -> Use:
    """Any integer from `lower` to `upper`."""
    return Use(Name(latex, field="integer", within=(term(lower), term(upper))))


def shape(rows: Operand = 1, columns: Operand = 1) -> Shape:
    return dimension(rows), dimension(columns)


def variable(latex: str, rows: Operand = 1, columns: Operand = 1, *, random: bool = False) -> Use:
    """Any real scalar, column or matrix."""
    return Use(Name(latex, shape(rows, columns), random=random))


class Function(Struct, frozen=True):
    """A family or a function, waiting for `[indices]` and then `(arguments)`."""

    name: Name
    indices: tuple[Term, ...] = ()

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Term:
        """A member of a family of values. For a family of functions, see `member`."""
        return self.member(*(indices if isinstance(indices, tuple) else (indices,)))()

    def member(self, *indices: Operand) -> Function:
        return replace(self, indices=tuple(map(term, indices)))

    def __call__(self, *arguments: Operand) -> Use:
        return Use(self.name, self.indices, tuple(map(term, arguments)))

    def prime(self, slot: int = 0, latex: str = "") -> Function:
        """The derivative or gradient by one argument, as a function."""
        indices = [index("i", *span) for span in self.name.ranges]
        arguments = [variable("u", *shape) for shape in self.name.inputs]
        body = Derivative(self.member(*indices)(*arguments), arguments[slot])
        parameters = tuple(use.name for use in (*indices, *arguments))
        return Function(define(latex or self.name.latex + "'", body, parameters, self.name.ranges), self.indices)


def define(latex: str, body: Term, parameters: tuple[Name, ...] = (), ranges: tuple[Range, ...] = ()) -> Name:
    """A name for `body`. Its first parameters index a family, one for each of `ranges`; the others are arguments."""
    inputs = tuple(parameter.shape for parameter in parameters[len(ranges) :])
    return Name(latex, body.shape, ranges=ranges, inputs=inputs, parameters=parameters, body=body)


def relate(left: Operand, sign: Sign, right: Operand) -> Relation:
    """A relation in which a bare 0 takes the shape of the other side."""
    left, right = term(left), term(right)
    if left.shape != right.shape and ZERO in (left, right):
        left, right = (left, Filled(ZERO, *left.shape)) if right == ZERO else (Filled(ZERO, *right.shape), right)
    return Relation(left, sign, right)


def equal(left: Operand, right: Operand) -> Relation:
    return relate(left, "=", right)


def delta(left: Operand, right: Operand) -> Term:
    return Indicator(equal(left, right))


def total(variable: Use, body: Operand) -> Term:
    """The sum of `body` over the range of an index."""
    if not isinstance(variable, Use) or variable.name.within is None:
        raise TypeError(f'{variable} is not an index; write total(i, term), with i = d.index("i", 1, n)')
    return Reduce("sum", variable.name, *variable.name.within, term(body))


def apply(function: str, *arguments: Operand) -> Term:
    if function not in FUNCTIONS:
        raise TypeError(f"there is no function {function!r}; the functions are {', '.join(FUNCTIONS)}")
    if len(arguments) != (arity := FUNCTIONS[function].arity):
        raise TypeError(f"{function} takes {arity} argument{'s' * (arity > 1)}, and is given {len(arguments)}")
    return Apply(function, tuple(map(term, arguments)))


exp: Callable[[Operand], Term] = partial(apply, "exp")
log: Callable[[Operand], Term] = partial(apply, "log")
sqrt: Callable[[Operand], Term] = partial(apply, "sqrt")
