"""The untyped syntax tree. It needs no declarations, so f(x), a(b + c), \\log x and \\sum_i x_i are all flat products.

Scripts stay tokens, because only a declaration tells a label from an index or a power.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from derivations.latex.tokens import Token, Tokens


class Syntax:
    """A node of the tree."""


@dataclass(frozen=True)
class Numeral(Syntax):
    text: str


@dataclass(frozen=True)
class Symbol(Syntax):
    """A name, or an operator such as \\sum, \\nabla or \\dots."""

    token: Token

    @property
    def text(self) -> str:
        return self.token.text


@dataclass(frozen=True)
class Scripted(Syntax):
    base: Syntax
    sub: Tokens = ()
    sup: Tokens = ()
    primes: int = 0


@dataclass(frozen=True)
class Sum(Syntax):
    terms: tuple[tuple[str, Syntax], ...]  # each after its sign: +, -, \pm or \mp


class Item(NamedTuple):
    operator: str  # before it: nothing, a printed space "\,", or a sign such as \cdot or /
    node: Syntax


@dataclass(frozen=True)
class Product(Syntax):
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Quotient(Syntax):
    numerator: Syntax
    denominator: Syntax


@dataclass(frozen=True)
class Command(Syntax):
    """A root, a binomial, an accent over an expression, or a postfix ! or \\%."""

    name: str
    arguments: tuple[Syntax, ...]


@dataclass(frozen=True)
class Bracket(Syntax):
    kind: str  # its opener; "|" and "\|" for bars, "{" for invisible braces, "(]" and "[)" for intervals
    body: Syntax


@dataclass(frozen=True)
class Listing(Syntax):
    parts: tuple[Syntax, ...]
    separators: tuple[str, ...]  # a comma, a semicolon, a colon, \mid, \|, \land or \lor


@dataclass(frozen=True)
class Chain(Syntax):
    sides: tuple[Syntax, ...]
    signs: tuple[str, ...]


@dataclass(frozen=True)
class Leibniz(Syntax):
    """A derivative written as a fraction. With no body it acts on what follows."""

    order: Tokens
    body: Syntax | None
    variables: tuple[Syntax, ...]
    fraction: tuple[Tokens, Tokens]  # as written, in case d turns out to be a name


@dataclass(frozen=True)
class Integration(Syntax):
    lower: Tokens
    upper: Tokens
    variables: tuple[Syntax, ...]
    body: Syntax


@dataclass(frozen=True)
class Evaluated(Syntax):
    """An expression before an evaluation bar."""

    body: Syntax
    sub: Tokens
    sup: Tokens


@dataclass(frozen=True)
class Grid(Syntax):
    """A matrix or a list of cases."""

    kind: str
    rows: tuple[tuple[Tokens, ...], ...]


def scripted(node: Syntax) -> Scripted:
    """Any node as a base with scripts, which may be empty."""
    return node if isinstance(node, Scripted) else Scripted(node)


def base_text(node: Syntax) -> str:
    """The symbol that carries the scripts, or nothing."""
    base = node.base if isinstance(node, Scripted) else node
    return base.token.text if isinstance(base, Symbol) else ""


def items_of(node: Syntax) -> tuple[Item, ...]:
    return node.items if isinstance(node, Product) else (Item("", node),)


def parts_of(node: Syntax) -> tuple[Syntax, ...]:
    """The parts between commas or semicolons."""
    return node.parts if isinstance(node, Listing) and set(node.separators) <= {",", ";"} else (node,)


def product_of(items: Sequence[Item]) -> Syntax:
    return Product(tuple(items)) if len(items) > 1 else items[0].node if items else Numeral("1")


def unwrapped(node: Syntax) -> Syntax:
    """The node without the round brackets or braces around it."""
    while isinstance(node, Bracket) and node.kind in ("(", "{"):
        node = node.body
    return node


def descend(part: object) -> Iterator[Syntax]:
    """A node and all those below it, except in scripts."""
    stack = [part]
    while stack:
        part = stack.pop()
        if isinstance(part, Syntax):
            yield part
            stack += reversed(vars(part).values())
        elif isinstance(part, tuple):
            stack += reversed(part)
