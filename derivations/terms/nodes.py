"""The core of the closed set of terms: inert sympy nodes that check shapes and never rewrite what was written.

Every value is a matrix. A scalar is 1 by 1 and a vector is n by 1. A node's docstring is its meaning, which the
kernel and the falsifier each implement on their own.

A binder gives its variable a value throughout its body, inside the definitions that the body uses as well. Names are
compared by identity, so a new `Name` can capture nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from numbers import Rational
from typing import Any, ClassVar, Literal, Self, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from derivations.terms.base import Expression
from derivations.terms.functions import FUNCTIONS
from derivations.terms.records import Record, leaves, node

Shape: TypeAlias = "tuple[Term, Term]"
Range: TypeAlias = "tuple[Term, Term]"  # both ends included
Operand: TypeAlias = "Term | int | float | Fraction"
Sign: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">="]


class ShapeError(ValueError):
    """Shapes that do not fit. They would if each pair of sizes in `clashes` were equal."""

    def __init__(self, action: str, *shapes: Shape, clashes: Iterable[tuple[Term, Term]] = ()) -> None:
        super().__init__(f"cannot {action} " + " and ".join(map(describe, shapes)))
        self.action, self.shapes = action, shapes
        self.clashes = tuple((a, b) for a, b in clashes if a != b)


class Node(Record):
    """What terms and claims share: children, free names and printing."""

    printers: ClassVar[dict[str, Callable[[Node], str]]] = {}  # "text" and "latex", once `printing` is imported

    def __repr__(self) -> str:
        return self.printers.get("text", structure)(self)

    __str__ = __repr__

    def _repr_latex_(self) -> str | None:
        return f"$\\displaystyle {self.printers['latex'](self)}$" if self.printers else None

    @cached_property
    def children(self) -> tuple[Node, ...]:
        return tuple(leaves(self.parts, Node))

    @cached_property
    def free(self) -> dict[Name, None]:
        """The undefined names that the value depends on, sizes included, in order of appearance."""
        if not (names := dict.fromkeys(leaves(self.parts, Name))):
            return free_names(*self.children)
        return free_names(*self.children, *(size for name in names for size in name.sizes)) | names

    def map(self, change: Callable[[Any], Any]) -> Self:
        """This node with `change` applied to each child."""
        return type(self)(*_mapped(self.parts, change))


def _mapped(part: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(part, tuple):
        return tuple([_mapped(each, change) for each in part])
    return change(part) if isinstance(part, Node) else part


def structure(part: Any) -> str:
    """A node spelled out as a tree, which orders nodes the same way on every run."""
    if isinstance(part, Node):
        return type(part).__name__ + structure(part.parts)
    return f"({', '.join(map(structure, part))})" if isinstance(part, tuple) else repr(part)


def free_names(*nodes: Node, bound: Iterable[Name] = ()) -> dict[Name, None]:
    names: dict[Name, None] = {}
    for item in nodes:
        names |= item.free
    for name in bound:
        names.pop(name, None)
    return names


class Claim(Node):
    """Something true or false."""

    def __bool__(self) -> bool:
        raise TypeError(
            "a claim has no truth value until it is checked, so `if`, `and` and `a < b < c` cannot take it; write "
            "And((a < b, b < c)) for two claims, Cases for a value that depends on one, and d.cases to argue by cases"
        )


class Term(Node, Expression):
    """A matrix-valued expression. `*` and `@` are both the matrix product, and indices count from 1."""

    shape: Shape
    is_scalar: bool
    __iter__ = None
    __array_ufunc__ = None
    __hash__ = Node.__hash__

    def __post_init__(self) -> None:
        shape = self.__dict__["shape"] = self._shape()
        self.__dict__["is_scalar"] = shape[0] is self or shape == SCALAR

    def _shape(self) -> Shape:
        return SCALAR

    @property
    def args(self) -> tuple[Term, ...]:
        return tuple(child for child in self.children if isinstance(child, Term))

    @property
    def func(self) -> Callable[..., Term]:
        def rebuild(*args: Term) -> Term:
            rest = iter(args)
            return self.map(lambda child: next(rest) if isinstance(child, Term) else child)

        return rebuild

    @property
    def is_vector(self) -> bool:
        """A column or a row, but not a scalar."""
        return (self.shape[0] == ONE) != (self.shape[1] == ONE)

    @property
    def is_square(self) -> bool:
        return self.shape[0] == self.shape[1]

    @cached_property
    def complex_valued(self) -> bool:
        """Whether log, sqrt and powers of this term take principal branches, rather than having to stay real."""
        return any(child.complex_valued for child in self.args)

    @property
    def T(self) -> Term:
        return Transpose(self)

    def __add__(self, other: Operand) -> Term:
        return Add((*(self.terms if isinstance(self, Add) else (self,)), term(other)))

    def __radd__(self, other: Operand) -> Term:
        return term(other) + self

    def __sub__(self, other: Operand) -> Term:
        return self + Neg(term(other))

    def __rsub__(self, other: Operand) -> Term:
        return term(other) - self

    def __neg__(self) -> Term:
        return Neg(self)

    def __mul__(self, other: Operand) -> Term:
        return Mul(self, term(other))

    def __rmul__(self, other: Operand) -> Term:
        return Mul(term(other), self)

    __matmul__, __rmatmul__ = __mul__, __rmul__

    def __truediv__(self, other: Operand) -> Term:
        return Div(self, term(other))

    def __rtruediv__(self, other: Operand) -> Term:
        return Div(term(other), self)

    def __pow__(self, other: Operand) -> Term:
        return Pow(self, term(other))

    def __rpow__(self, other: Operand) -> Term:
        return Pow(term(other), self)

    def __abs__(self) -> Term:
        return Apply("abs", (self,))

    def __getitem__(self, index: Operand | tuple[Operand, Operand]) -> Term:
        if isinstance(index, tuple):
            if len(index) != 2:
                raise TypeError(f"an entry takes a row and a column, and not {len(index)} indices")
            return Entry(self, term(index[0]), term(index[1]))
        if not self.is_vector:
            raise ShapeError("put one index on", self.shape)
        return Entry(self, term(index), ONE) if self.shape[1] == ONE else Entry(self, ONE, term(index))

    def __lt__(self, other: Operand) -> Relation:
        return Relation(self, "<", term(other))

    def __le__(self, other: Operand) -> Relation:
        return Relation(self, "<=", term(other))

    def __gt__(self, other: Operand) -> Relation:
        return Relation(self, ">", term(other))

    def __ge__(self, other: Operand) -> Relation:
        return Relation(self, ">=", term(other))


@node
class Number(Term):
    """An exact rational."""

    value: Fraction

    def _shape(self) -> Shape:
        return (self, self) if self.value == 1 else SCALAR


ONE = Number(Fraction(1))
SCALAR: Shape = (ONE, ONE)
ZERO = Number(Fraction(0))


def term(value: Operand) -> Term:
    """A Python number as a term. A float is the decimal that it prints as."""
    if isinstance(value, Term):
        return value
    if not isinstance(value, int | float | Rational):
        raise TypeError(f"expected a term or a number, not {described(value)}")
    return Number(Fraction(value) if isinstance(value, int | Fraction) else Fraction(str(value)))


def described(value: object) -> str:
    """Something that is not a term, and what to write for it."""
    kind = type(value)
    if isinstance(name := getattr(value, "name", None), Name):
        return f"{name.latex} alone: {usage(name)}"
    if isinstance(value, Claim):
        return f"the claim {value}"
    if kind.__module__ and kind.__module__.startswith("sympy"):
        return f"sympy's {value}; make it a term with d.term"
    advice = {
        "Fact": "a fact; cite it after by=",
        "slice": "a slice; take one entry, as in v[i]",
        "tuple": 'a tuple; d.sizes gives one even for a single name, so write (n,) = d.sizes("n")',
        "ndarray": "a numpy array; declare a name for it, and give it values in a witness",
        "str": f"the string {value!r}; make it a term with d.term",
    }
    return advice.get(kind.__name__, f"a {kind.__name__}")


def usage(name: Name) -> str:
    """How a family or a function is written."""
    indices = f"[{', '.join('ijklm'[: len(name.ranges)])}]" * bool(name.ranges)
    arguments = f"({', '.join('tuvwx'[: len(name.inputs)])})" * bool(name.inputs)
    return f"{name.latex} takes {wanted(name)}, as in {name.latex}{indices}{arguments}"


def wanted(name: Name) -> str:
    counts = (len(name.ranges), "index", "indices"), (len(name.inputs), "argument", "arguments")
    return " and ".join(f"{count} {one if count == 1 else more}" for count, one, more in counts if count) or "no index"


@node
class Constant(Term):
    """A named constant. Infinity belongs only in the limits of sums, integrals and limits."""

    symbol: Literal["e", "pi", "i", "infinity"]

    @cached_property
    def complex_valued(self) -> bool:
        return self.symbol == "i"


E, PI, IMAGINARY, INFINITY = Constant("e"), Constant("pi"), Constant("i"), Constant("infinity")


# Names


class Name(Struct, frozen=True, eq=False, dict=True):
    """A variable, a family of them (`ranges`), a smooth function (`inputs`), or a family of functions.

    What else is known of it, such as a bound or symmetry, is a hypothesis of the context.
    """

    latex: str
    shape: Shape = SCALAR
    field: Literal["real", "complex", "integer"] = "real"
    within: Range | None = None  # the values of an integer scalar: (1, infinity) for a size, (1, n) for an index
    ranges: tuple[Range, ...] = ()
    inputs: tuple[Shape, ...] = ()
    random: bool = False
    parameters: tuple[Name, ...] = ()  # of a definition: one for each range, then one for each input
    body: Term | None = None  # of a definition

    def __repr__(self) -> str:
        return f"<{self.latex}>"

    @cached_property
    def sizes(self) -> tuple[Term, ...]:
        """The terms in its shapes and ranges."""
        return tuple(leaves((self.shape, self.within, self.ranges, self.inputs), Term))

    @cached_property
    def free(self) -> dict[Name, None]:
        """What any use of it depends on."""
        own = {self: None} if self.body is None else free_names(self.body, bound=self.parameters)
        return free_names(*self.sizes) | own

    @cached_property
    def use(self) -> Use:
        """The one node for a name without indices or arguments, which is the quickest to compare."""
        return Use(self)

    @cached_property
    def entrywise(self) -> bool:
        """Whether it is a scalar function of scalars, which acts on arrays entry by entry."""
        return bool(self.inputs) and all(shape == SCALAR for shape in (self.shape, *self.inputs))

    @cached_property
    def derivatives(self) -> dict[int, Name]:
        """The names that its derivatives have been given, by argument, so that each has only one."""
        return {}

    def fresh(self) -> Name:
        """A distinct name that looks the same."""
        return replace(self)


@node
class Use(Term):
    """The value of a name. An index outside its range is undefined.

    A scalar function of scalars acts on arrays entry by entry. Arguments are evaluated before parameters are bound.
    """

    name: Name
    indices: tuple[Term, ...] = ()
    arguments: tuple[Term, ...] = ()

    def _shape(self) -> Shape:
        name = self.name
        if len(self.indices) != len(name.ranges) or len(self.arguments) != len(name.inputs):
            raise TypeError(usage(name))
        if not name.ranges and not name.inputs:
            return name.shape
        scalar_shape("use as an index", *self.indices)
        if name.entrywise:
            return broadcast_shape(f"apply {name.latex} to", self.arguments)
        for shape, argument in zip(name.inputs, self.arguments, strict=True):
            same_shape(f"match the input of {name.latex} with its argument:", shape, argument.shape)
        return name.shape

    @cached_property
    def free(self) -> dict[Name, None]:
        own = self.name.free
        return own | free_names(*self.indices, *self.arguments) if self.indices or self.arguments else own

    @cached_property
    def complex_valued(self) -> bool:
        own = self.name.field == "complex" if self.name.body is None else self.name.body.complex_valued
        return own or any(argument.complex_valued for argument in self.arguments)


# Arithmetic


@node
class Add(Term):
    """A sum of terms of one shape."""

    terms: tuple[Term, ...]

    def _shape(self) -> Shape:
        return same_shape("add", *(item.shape for item in self.terms))


@node
class Neg(Term):
    """The negative."""

    operand: Term

    def _shape(self) -> Shape:
        return self.operand.shape


@node
class Mul(Term):
    """The matrix product, or scaling when either side is a scalar."""

    left: Term
    right: Term

    def _shape(self) -> Shape:
        if self.left.is_scalar or self.right.is_scalar:
            return self.right.shape if self.left.is_scalar else self.left.shape
        (rows, inner), (other, columns) = self.left.shape, self.right.shape
        if inner != other:
            raise ShapeError("multiply", self.left.shape, self.right.shape, clashes=[(inner, other)])
        return rows, columns


@node
class Div(Term):
    """Division entry by entry, where either side may be a scalar. Undefined at a zero denominator."""

    numerator: Term
    denominator: Term

    def _shape(self) -> Shape:
        return broadcast_shape("divide", (self.numerator, self.denominator))


@node
class Pow(Term):
    """A power, where 0^0 = 1, and a real negative base needs an exponent whose value is an integer.

    Of a vector it is taken entry by entry. Of a square matrix it is the matrix power: -1 gives the inverse, and an
    exponent that is not an integer needs a positive-definite matrix.
    """

    base: Term
    exponent: Term

    def _shape(self) -> Shape:
        scalar_shape("raise to a power that is", self.exponent)
        return self.base.shape if self.base.is_vector else square_shape("take a power or the inverse of", self.base)


@node
class Apply(Term):
    """One of `FUNCTIONS`, entry by entry. Of real arguments it is defined only where its value is real."""

    function: str
    arguments: tuple[Term, ...]

    def _shape(self) -> Shape:
        if self.function not in FUNCTIONS or FUNCTIONS[self.function].arity != len(self.arguments):
            raise TypeError(f"no function {self.function} of {len(self.arguments)} arguments")
        return broadcast_shape(f"apply {self.function} to", self.arguments)

    @cached_property
    def complex_valued(self) -> bool:
        return self.function not in ("abs", "re", "im") and any(item.complex_valued for item in self.arguments)


@node
class Indicator(Term):
    """1 where the condition holds, else 0. Kronecker's delta is the indicator of an equation between indices."""

    condition: Claim


@node
class Cases(Term):
    """The value of the first branch whose condition holds, else `otherwise`; undefined if there is none."""

    branches: tuple[tuple[Claim, Term], ...]
    otherwise: Term | None = None

    def _shape(self) -> Shape:
        return same_shape("choose between", *(value.shape for value in leaves(self.parts, Term)))

    @cached_property
    def complex_valued(self) -> bool:
        return any(value.complex_valued for value in leaves(self.parts, Term))


@node
class Written(Term):
    """`body`, printed as `latex`: notation such as p(x | z) that is read as other nodes."""

    latex: str
    body: Term

    def _shape(self) -> Shape:
        return self.body.shape


@node
class Entry(Term):
    """One entry; undefined outside the array."""

    array: Term
    row: Term
    column: Term

    def _shape(self) -> Shape:
        return scalar_shape("use as an index", self.row, self.column)


@node
class Transpose(Term):
    """The transpose, without conjugation."""

    operand: Term

    def _shape(self) -> Shape:
        return self.operand.shape[1], self.operand.shape[0]


@node
class Relation(Claim):
    """A comparison, wherever both sides are defined. Arrays compare in every entry, and "!=" in some entry."""

    left: Term
    sign: Sign
    right: Term

    def __post_init__(self) -> None:
        same_shape("compare", self.left.shape, self.right.shape)


# Shapes


def describe(shape: Shape) -> str:
    """A shape in words: "a scalar", "a vector of length n" or "an array of m × n"."""
    if shape[1] == ONE:
        return "a scalar" if shape[0] == ONE else f"a vector of length {_word(shape[0])}"
    return f"an array of {_word(shape[0])} × {_word(shape[1])}"


def _word(size: Node) -> str:
    if isinstance(size, Number | Use):
        return str(size.value) if isinstance(size, Number) else size.name.latex
    return f"({(' + ' if isinstance(size, Add) else ' ').join(map(_word, size.children))})"


def same_shape(action: str, first: Shape, *others: Shape) -> Shape:
    for other in others:
        if other != first:
            raise ShapeError(action, first, other, clashes=zip(first, other, strict=True))
    return first


def broadcast_shape(action: str, operands: Iterable[Term]) -> Shape:
    return same_shape(action, *([item.shape for item in operands if not item.is_scalar] or [SCALAR]))


def scalar_shape(action: str, *operands: Term) -> Shape:
    for item in operands:
        if not item.is_scalar:
            raise ShapeError(action, item.shape, clashes=zip(item.shape, SCALAR, strict=True))
    return SCALAR


def square_shape(action: str, operand: Term) -> Shape:
    if not operand.is_square:
        raise ShapeError(action, operand.shape, clashes=[operand.shape])
    return operand.shape
