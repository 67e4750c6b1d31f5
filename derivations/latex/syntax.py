"""The untyped syntax tree. It needs no declarations, so f(x), a(b + c), \\log x and \\sum_i x_i are all flat products.

Scripts stay tokens, because only a declaration tells a label from an index or a power.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from derivations.latex.tokens import Token, Tokens


class Syntax(Struct, frozen=True, cache_hash=True):
    """A node of the tree."""


class Numeral(Syntax, frozen=True):
    text: str


class Symbol(Syntax, frozen=True):
    """A name, or an operator such as \\sum, \\nabla or \\dots."""

    token: Token

    @property
    def text(self) -> str:
        return self.token.text


class Scripted(Syntax, frozen=True):
    base: Syntax
    sub: Tokens = ()
    sup: Tokens = ()
    primes: int = 0


class Sum(Syntax, frozen=True):
    terms: tuple[tuple[str, Syntax], ...]  # each after its sign: +, -, \pm or \mp


class Item(NamedTuple):
    operator: str  # before it: nothing, a printed space "\,", or a sign such as \cdot or /
    node: Syntax


class Product(Syntax, frozen=True):
    items: tuple[Item, ...]


class Quotient(Syntax, frozen=True):
    numerator: Syntax
    denominator: Syntax


class Command(Syntax, frozen=True):
    """A root, a binomial, an accent over an expression, or a postfix ! or \\%."""

    name: str
    arguments: tuple[Syntax, ...]


class Bracket(Syntax, frozen=True):
    kind: str  # its opener; "|" and "\|" for bars, "{" for invisible braces, "(]" and "[)" for intervals
    body: Syntax


class Unparsed(Syntax, frozen=True):
    """The inside of a bracket that does not parse."""

    tokens: Tokens
    reason: str
    advice: str = ""


class Listing(Syntax, frozen=True):
    parts: tuple[Syntax, ...]
    separators: tuple[str, ...]  # a comma, a semicolon, a colon, \mid, \|, \land or \lor


class Chain(Syntax, frozen=True):
    sides: tuple[Syntax, ...]
    signs: tuple[str, ...]


class Leibniz(Syntax, frozen=True):
    """A derivative written as a fraction. With no body it acts on what follows."""

    order: Tokens
    body: Syntax | None
    variables: tuple[Syntax, ...]
    fraction: tuple[Tokens, Tokens]  # as written, in case d turns out to be a name


class Integration(Syntax, frozen=True):
    lower: Tokens
    upper: Tokens
    variables: tuple[Syntax, ...]
    body: Syntax


class Evaluated(Syntax, frozen=True):
    """An expression before an evaluation bar."""

    body: Syntax
    sub: Tokens
    sup: Tokens


class Grid(Syntax, frozen=True):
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


def arguments_of(function: str, node: Syntax) -> tuple[Syntax, ...]:
    r"""A bar is one more comma, unless p(x | y) and p(x, y) would differ. So is the sign of a preference, a \succ b."""
    if not isinstance(node, Listing) or not set(node.separators) <= {",", ";", r"\mid"}:
        return (node,)
    first, *rest = node.parts
    if isinstance(first, Chain) and first.signs == (r"\succ",):
        return (*first.sides, *rest)
    return parts_of(node) if function in ("p", "q", "P", "Q") else node.parts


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
            stack += reversed(astuple(part))
        elif isinstance(part, tuple):
            stack += reversed(part)
