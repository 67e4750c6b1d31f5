"""The names in a piece of mathematics and how each is used, as far as the syntax alone shows it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from derivations.latex.errors import MAX_NESTING, Unreadable
from derivations.latex.heads import TRANSPOSES, index_parts, key
from derivations.latex.layout import Side
from derivations.latex.meaning.chance.named import law_called
from derivations.latex.meaning.expressions import is_standard
from derivations.latex.meaning.scripts import bracket_of, is_operation
from derivations.latex.meaning.spectra import ENDS
from derivations.latex.parse import SIGNS, parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Command,
    Evaluated,
    Grid,
    Integration,
    Item,
    Leibniz,
    Listing,
    Numeral,
    Product,
    Quotient,
    Scripted,
    Symbol,
    Syntax,
    Unparsed,
    base_text,
    descend,
    items_of,
    parts_of,
    scripted,
    unwrapped,
)
from derivations.latex.tokens import Token, Tokens, depth_change, spell, split, texts
from derivations.latex.typography import is_name, letter, word
from derivations.reading.names.spectra import SIZES, is_spectral
from derivations.terms import LAWS

MAX_TOKENS = 2000  # in a side
INDICES = frozenset(("i", "j", "k", "l", "m", "n", r"\ell"))
_MEANS = (r"\mathbb{E}", r"\mathbb{V}", r"\mathrm{Var}", r"\mathrm{var}", r"\mathrm{Cov}", r"\mathrm{cov}")
CHANCES = ("P", r"\mathbb{P}", r"\mathrm{Pr}")
_CALLED = ("O", r"\mathcal{O}", r"\tilde{O}", r"\tilde{\mathcal{O}}", r"\mathcal{N}", r"\Gamma", "o")
_BIG = (r"\sum", r"\prod", r"\bigcup", r"\bigcap")


class Key(NamedTuple):
    """What the mentions of one name share. None stands where an index does."""

    base: str
    upper: tuple[str | None, ...] = ()
    lower: tuple[str | None, ...] = ()
    wrap: str = ""
    primes: int = 0

    @property
    def parts(self) -> tuple[str | None, ...]:
        return self.upper + self.lower

    @property
    def layout(self) -> tuple[object, ...]:
        return self.base, self.wrap, self.primes, len(self.upper), len(self.lower)

    def covers(self, other: "Key") -> bool:
        """Whether the other is this name, or a member of this family."""
        if self == other:
            return True
        if self.base != other.base or None not in self.parts or self.layout != other.layout:
            return False
        return all(a == b or (a is None and _may_index(b)) for a, b in zip(self.parts, other.parts, strict=True))

    def latex(self, letters: str = "ijklmn") -> str:
        return _latex(self, letters)


@lru_cache(maxsize=4096)
def _latex(key: Key, letters: str) -> str:
    unused = iter(letters * 2)
    upper, lower = (",".join(part or next(unused) for part in parts) for parts in (key.upper, key.lower))
    upper = {"(": f"({upper})", "[": f"[{upper}]"}.get(key.wrap, upper)
    return key.base + "'" * key.primes + (f"_{{{lower}}}" if lower else "") + (f"^{{{upper}}}" if upper else "")


@lru_cache(maxsize=1024)
def _may_index(part: str | None) -> bool:
    return part is None or bool(re.fullmatch(r"[1-9]\d*|\\?[A-Za-z]+(?: ?[+-] ?\d)?", part))


class Mention(Struct, frozen=True, dict=True):
    node: Scripted
    key: Key
    call: Bracket | None = None  # the bracket after it, which may hold its arguments
    # Among size, index, exponent, divisor, bound, moving, rate, derived, averaged, mean, matrix, normed, dotted
    # and spectral.
    roles: frozenset[str] = frozenset()

    @cached_property
    def token(self) -> Token:
        assert isinstance(self.node.base, Symbol)
        return self.node.base.token

    @cached_property
    def arguments(self) -> tuple[Syntax, ...]:
        return parts_of(self.call.body) if self.call else ()

    @cached_property
    def is_builtin(self) -> bool:
        """Whether a standard meaning holds. Local use beats it: e(t) is a function, and I_{nk} a family."""
        key, base, sup = self.key, self.key.base, texts(self.node.sup)
        if self.has("spectral"):
            return True
        if base == "e":
            return not key.parts and bool(sup) and sup not in (("2",), (r"\top",))
        if base == "B":
            return len(self.arguments) == 2
        if letter(base) == "I" and (
            len(key.lower) == 2 or (base == "I" and self.call and isinstance(self.call.body, Symbol))
        ):
            return False
        if base == r"\delta":
            return len(key.lower) == 2 and all(part is None or len(part) > 1 for part in key.lower)
        called = self.call is not None and (base in _CALLED or bool(law_named(self)))
        return called or is_standard(self.node) or base.startswith(r"\mathbb") or base == r"\mathbf{0}"

    def has(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


def law_named(use: Mention, *, alone: bool = False) -> str | None:
    """The law whose name it is, before a point and parameters or before parameters. A letter is one only `alone`."""
    body = use.call.body if use.call else None
    base, count = use.key.base, len(body.parts) if isinstance(body, Listing) else 1
    kind = law_called(base) if alone or base == r"\mathcal{N}" or (word(base)[2:] and count > 1) else None
    return kind if kind and not use.key.upper and 0 <= count - len(LAWS[kind].parameters) <= 1 else None


def is_bold(base: str) -> bool:
    return r"\mathbf" in base or r"\vec{" in base


@lru_cache(maxsize=4096)
def is_capital(base: str) -> bool:
    return not word(base) and letter(base).lstrip("\\").removeprefix("var")[:1].isupper()


def is_set_name(base: str) -> bool:
    return base.startswith((r"\mathcal", r"\mathscr")) or (is_capital(base) and "mathb" not in base)


def is_transposed(node: Syntax) -> bool:
    if not (isinstance(node, Scripted) and node.sup and node.sup[-1].text in TRANSPOSES):
        return False
    said = texts(node.sup)
    return said[-1] != "T" or said[:-1] in ((), ("-",)) or said[-2] in ")*"


@lru_cache(maxsize=4096)
def tree_of(tokens: Tokens) -> Syntax | None:
    """None for what does not parse, or is too large to guess about."""
    if len(tokens) > MAX_TOKENS or max(accumulate(map(depth_change, texts(tokens))), default=0) > MAX_NESTING:
        return None
    with suppress(Unreadable):
        tree = parse(tokens)
        return None if any(isinstance(node, Unparsed) for node in descend(tree)) else tree
    return None


@lru_cache(maxsize=4096)
def mentions(side: Side) -> tuple[Mention, ...]:
    """Nothing, for a side that does not parse."""
    with suppress(Unreadable):  # a script may not parse either
        if tree := tree_of(side.tokens):
            return tuple(_Walk(INDICES | bound_indices(side), bound_indices(side)).visit(tree, frozenset()))
    return ()


def variables(*sides: Side) -> list[Mention]:
    """The mentions that have no standard meaning."""
    return [mention for side in sides for mention in mentions(side) if not mention.is_builtin]


@lru_cache(maxsize=4096)
def stem(base: str) -> str:
    """A rough identity of names, which a vector shares with its entries: it ignores weight and case."""
    return base.replace(r"\mathbf", "").replace("{", "").replace("}", "").lower()


def letters(found: Iterable[Mention]) -> set[str]:
    """As `stems`, but a capital differs from its small letter unless one has two indices."""
    return {
        stem(use.key.base) if len(use.key.lower) > 1 or not is_capital(use.key.base) else stem(use.key.base).upper()
        for use in found
        if not use.has("size", "index")
    }


def stems(found: Iterable[Mention]) -> set[str]:
    return {stem(mention.key.base) for mention in found if not mention.has("size", "index")}


def definable(side: Side) -> Mention | None:
    """The name that an equation with this side could define."""
    head = head_of(side)
    if head is None or head.key.base.startswith((r"\mathbb", r"\mathbf{0", r"\mathbf{1", r"\text")):
        return None
    standard = head.is_builtin and head.key.base not in ("B", r"\pi", r"\sigma", "I", r"\kappa")
    standard |= head.has("spectral") and head.key.base != r"\kappa"
    simple = all(base_text(part) and not scripted(part).primes for part in head.arguments)
    return head if simple and not standard else None


@lru_cache(maxsize=1024)
def head_of(side: Side) -> Mention | None:
    """The name that a side consists of, with its arguments if it has any. A square, as in a variance, may follow."""
    tree, found = tree_of(side.tokens), mentions(side)
    if tree is None or not found or not is_name(base_text(items_of(tree)[0].node)):
        return None
    first, items = found[0], items_of(tree)
    powered = first.node.sup and not first.key.upper and (texts(first.node.sup) != ("2",) or first.call)
    whole = len(items) == 1 or (len(items) == 2 and items[1].node == first.call)
    return first if whole and not powered and first.node.base == scripted(items[0].node).base else None


@lru_cache(maxsize=1024)
def bound_indices(side: Side) -> frozenset[str]:
    """The letters that its sums and products bind."""
    found, tokens = set(), side.tokens
    for position, token in enumerate(tokens):
        if token.text in _BIG:
            with suppress(Unreadable):
                end = next((n for n in range(position, len(tokens)) if tokens[n].text == "_"), position)
                script = tokens[end + 1 : end + 12] if end - position < 8 else ()
                for text in texts(script[1:] if texts(script[:1]) == ("{",) else script[:1]):
                    if text in SIGNS or text == "}":
                        break
                    found.add(text)
    return frozenset(filter(is_name, found))


class _Walk(Struct, frozen=True):
    indices: frozenset[str]
    bound: frozenset[str]

    def visit(self, node: Syntax, roles: frozenset[str]) -> Iterator[Mention]:
        match node:
            case Product(items):
                yield from self.product(items, roles)
            case Symbol() | Scripted(Symbol()):
                yield from self.product((Item("", node),), roles)
            case Scripted(base, sub, sup):
                yield from self.visit(base, roles)
                yield from self.script(
                    _sizes(sub) if isinstance(base, Numeral) else sub,
                    roles | {"mean" if _is_average(base) else "size" if isinstance(base, Numeral) else "index"},
                )
                yield from self.script(() if is_transposed(node) else sup, roles | {"exponent"})
            case Quotient(numerator, denominator):
                yield from self.visit(numerator, roles)
                yield from self.visit(denominator, roles | {"divisor"})
            case Leibniz(_, body, variables):
                yield from self.operand(items_of(unwrapped(body)), roles) if body else ()
                for variable in variables:
                    yield from self.visit(variable, roles | {"moving"})
            case Integration(lower, upper, variables, body):
                yield from (*self.script(lower, roles), *self.script(upper, roles), *self.visit(body, roles))
                for variable in variables:
                    yield from self.visit(variable, roles | {"bound"})
            case Evaluated(body, sub, sup):
                yield from (*self.visit(body, roles), *self.script(sub, roles), *self.script(sup, roles))
            case Command(r"\dot" | r"\ddot", (inner,)):
                yield from self.visit(inner, roles | {"dotted"} if base_text(inner) else roles)
            case Grid(_, rows):
                for cell in (cell for row in rows for cell in row):
                    yield from self.script(
                        tuple(token for token in cell if not token.text.startswith(r"\text{")), roles
                    )
            case _:
                for child in _children(astuple(node)):
                    normed = isinstance(node, Bracket) and node.kind == r"\|" and base_text(child)
                    yield from self.visit(
                        child, roles | ({"averaged"} if _is_average(node) else {"normed"} if normed else set())
                    )

    def script(self, tokens: Tokens, roles: frozenset[str]) -> Iterator[Mention]:
        tree = tree_of(tokens) if tokens else None
        return self.visit(tree, roles) if tree else iter(())

    def operand(self, items: Sequence[Item], roles: frozenset[str]) -> Iterator[Mention]:
        """What a derivative acts on. A name that stands alone there has a `rate`."""
        found = list(self.product(items, roles | {"derived"}))
        alone = len(items) == 1 or (len(items) > 1 and bracket_of(items[1]) is not None)
        if found and alone and is_name(base_text(items[0].node)):
            found[0] = replace(found[0], roles=roles | {"rate", "derived"})
        return iter(found)

    def product(self, items: Sequence[Item], roles: frozenset[str]) -> Iterator[Mention]:
        for position, (operator, node) in enumerate(items):
            base, written, rest = base_text(node), scripted(node), items[position + 1 :]
            call = bracket_of(rest[0] if rest else None, "([{")
            if base in (r"\nabla", r"\partial") or (isinstance(node, Leibniz) and node.body is None):
                yield from self.script(written.sub, roles | {"moving"}) if base else self.visit(node, roles)
                yield from self.operand(rest, roles)
                return
            if isinstance(node, Leibniz) and node.body and base_text(node.body) and call and _is_point(call):
                yield from self.operand([Item("", node.body), rest[0]], roles)  # as in df/dx (a)
                for variable in node.variables:
                    yield from self.visit(variable, roles | {"moving"})
                yield from self.product(rest[1:], roles)
                return
            if base in _BIG:
                _, *limits = split(written.sub, SIGNS)
                for limit in (*limits, written.sup):
                    yield from self.script(limit, roles | {"size"})
            elif base in _MEANS or (letter(base) == "E" and call and _is_mean(base, call)):
                yield from self.script(written.sub, roles | {"mean"})
                yield from self.product(rest[:1] if call else rest, roles | {"averaged"})
                yield from self.product(rest[1:] if call else (), roles)
                return
            elif base in CHANCES and call and _is_event(call.body):
                yield self.mention(written, call, roles)
                yield from self.product(rest[:1], roles | {"averaged"})
                yield from self.product(rest[1:], roles)
                return
            elif is_spectral(written, call):
                yield self.mention(written, call, roles | {"spectral"})
                last = key(written.sub) in set(SIZES) - self.bound
                yield from self.script(
                    written.sub * (key(written.sub) not in ENDS), roles | {"size" if last else "index"}
                )
                yield from self.script(written.sup, roles | {"exponent"})
            elif is_name(base):
                found = self.mention(written, call if call and call.kind != r"\{" else None, roles)
                yield replace(found, roles=roles | {"divisor"}) if operator == "/" else found
                if found.is_builtin and letter(base) in ("I", "1", "0") and SIGNS.isdisjoint(texts(written.sub)):
                    yield from self.script(_sizes(written.sub), roles | {"size"})
                if found.has("matrix"):
                    for part in split(written.sub, {",", ":"}):
                        yield from self.script(part, roles | {"index"})
                if word(base) == "lim":
                    yield from self.script(written.sub, roles | {"bound"})
                if not found.key.upper and not is_transposed(written):
                    yield from self.script(written.sup, roles | {"exponent"})
            elif not base:
                yield from self.visit(node, roles)

    def mention(self, node: Scripted, call: Bracket | None, roles: frozenset[str]) -> Mention:
        base = base_text(node)
        sup = node.sup[:-1] if is_transposed(node) else node.sup
        wrap = sup[0].text if len(sup) > 2 and sup[0].text + sup[-1].text in ("()", "[]") else ""
        layer = any(text in ("l", r"\ell") for text in texts(sup)) and base != "e"
        vector = is_bold(base) and not is_capital(base) and texts(sup) not in (("2",), ("-", "1"), ("-",))
        named = (
            sup
            and (layer or vector or not is_operation(sup))
            and (base != "e" or wrap or texts(sup) in (("+",), ("*",)))
            and key(sup) != "-"
        )
        upper = self.parts(sup[1:-1] if wrap else sup) if named else ()
        found = Key(base, upper, self.parts(node.sub), wrap if upper else "", 0 if call else node.primes)
        if ":" in texts(node.sub) or (is_transposed(node) and is_capital(base) and len(found.lower) == 2):
            return Mention(node, found._replace(lower=()), call, roles | {"matrix"})
        return Mention(node, found, call, roles)

    def parts(self, script: Tokens) -> tuple[str | None, ...]:
        parts = index_parts(script, 2)
        indexed = [not self.indices.isdisjoint(texts(part)) for part in parts]
        spelt = len(parts) > 2 and not all(indexed) and "," not in texts(script)  # a word such as "min"
        if spelt or not (any(indexed) or len(script) == 2):
            return (spell(script).strip(),) if script else ()
        return tuple(None if index else spell(part).strip() for part, index in zip(parts, indexed, strict=True))


def _is_point(bracket: Bracket) -> bool:
    return bracket.kind == "(" and (bool(base_text(bracket.body)) or isinstance(bracket.body, Numeral | Listing))


def _is_mean(base: str, call: Bracket) -> bool:
    """Whether a plain E is an expectation: before square brackets, or before a capital or a member of a family."""
    first = items_of(call.body)[0].node
    random = is_capital(base_text(first)) or bool(scripted(first).sub)
    return call.kind == "[" or (base == "E" and random and not is_transposed(first))


def _sizes(script: Tokens) -> Tokens:
    """The subscript of I, 1 or 0, unless it is a condition or a set."""
    return () if any(text in SIGNS or word(text) or "mathcal" in text for text in texts(script)) else script


def _is_event(node: Syntax) -> bool:
    return any(isinstance(part, Chain) for part in descend(node))


def _is_average(node: Syntax) -> bool:
    return isinstance(node, Bracket) and node.kind == r"\langle" and not isinstance(node.body, Listing)


def _children(part: object) -> Iterator[Syntax]:
    if isinstance(part, Syntax):
        yield part
    elif isinstance(part, tuple):
        for item in part:
            yield from _children(item)
