"""Which names are vectors and matrices, from how they are used. Sizes are found later, by trial."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from derivations.latex.heads import key as label
from derivations.latex.layout import Side
from derivations.latex.meaning.scripts import bracket_of
from derivations.latex.meaning.spectra import ENDS
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Command,
    Grid,
    Integration,
    Item,
    Leibniz,
    Listing,
    Product,
    Quotient,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    base_text,
    items_of,
    parts_of,
    scripted,
)
from derivations.latex.tokens import Token, texts
from derivations.latex.typography import word
from derivations.reading.names.mentions import Key, Mention, is_bold, is_capital, is_transposed, mentions, tree_of
from derivations.reading.names.spectra import LETTERS, is_spectral

Form: TypeAlias = Literal["scalar", "column", "row", "matrix"]
_FORMS: tuple[Form, ...] = ("scalar", "column", "matrix")
_TRANSPOSED: dict[Form, Form] = {"column": "row", "row": "column"}
_PRODUCTS: dict[tuple[Form, Form], Form] = {
    ("row", "column"): "scalar",
    ("column", "column"): "scalar",
    ("row", "matrix"): "row",
    ("matrix", "column"): "column",
}
_OF_MATRICES = ("tr", "trace", "det", "vec", "rank", "rk", "cond")
_SECOND_MOMENTS = ("cov", "var", "corr")
_CALLED = (r"\mathcal{N}", r"\mathbb{P}", "B")
_COUNTS = tuple("NMKDLTCZ")  # capitals that stay numbers in a text that sets its arrays in bold


def rank_of(form: Form) -> int:
    return {"scalar": 0, "matrix": 2}.get(form, 1)


class Style(NamedTuple):
    """How a whole step is written, as far as that bears on the ranks in one side."""

    bold_vectors: bool
    bold_arrays: bool
    factors: frozenset[tuple[str, tuple[str, ...]]]  # each letter and subscript like an eigenvalue's that is none

    @classmethod
    def of(cls, uses: Collection[Mention]) -> "Style":
        bold = [base for base in {use.key.base for use in uses} if is_bold(base)]
        factors = (use for use in uses if use.key.base in LETTERS and not use.has("spectral"))
        return cls(
            not all(map(is_capital, bold)),
            bool(bold),
            frozenset((use.key.base, texts(use.node.sub)) for use in factors),
        )


class Named(NamedTuple):
    """A name that may be an array, at one of its places."""

    key: Key
    entrywise: bool | None  # of a function: whether it acts entry by entry
    scalar: bool  # it must stay one
    divisor: bool


class Ranks(Struct, dict=True):
    """Spreads what is evident, such as that what is transposed is an array, until nothing changes."""

    named: Mapping[Token, Named]
    style: Style
    ranks: dict[Key, int]
    spreading: bool = False  # from one term of a sum, or one side, to the others

    def __post_init__(self) -> None:
        self.functions = {each.key: each.entrywise for each in self.named.values() if each.entrywise is not None}
        self.within: dict[Side, tuple[Named | None, ...]] = {}  # for each mention

    def settle(self, equations: Sequence[Sequence[Side]]) -> None:
        for self.spreading in (False, True):
            if self.spreading and not self.ranks:
                return
            for _ in range(5):
                before = len(self.ranks)
                for sides in equations:
                    self.alike(sides)
                if before == len(self.ranks):
                    break

    def through(self, side: Side, wanted: Form | None = None) -> Form:
        if (own := self.within.get(side)) is None:
            own = self.within[side] = tuple([self.named.get(use.token) for use in mentions(side)])
        ranks = tuple([each and self.ranks.get(each.key) for each in own])
        form, found = _through(side, own, ranks, self.style, self.spreading, wanted)
        self.ranks |= found
        return form

    def form(self, node: Syntax | Side) -> Form:
        match node:
            case Side():
                return self.through(node)
            case Symbol() | Product() | Scripted(Symbol()):
                return self.product(items_of(node))
            case Sum(terms):
                return self.alike([term for _, term in terms])
            case Chain(sides, signs):
                if set(signs) <= {"=", ":="}:
                    self.alike(sides)
                else:
                    self.each(sides)
            case Bracket(r"\|", body):
                self.want(body, "column", evident=True)
            case Bracket(r"\langle", Listing(parts, (",",))):
                for part in parts:
                    self.want(part, "column", evident=True)
            case Bracket("|", body):
                self.form(body)
            case Bracket(_, body) | Integration(_, _, _, body):
                return self.form(body)
            case Listing(parts, separators):
                self.each(parts)
                return "row" if set(separators) == {","} else "scalar"
            case Quotient(numerator, denominator):
                self.form(denominator)
                return self.form(numerator)
            case Command(_, arguments):
                return self.each(arguments)[0]
            case Leibniz(_, body, variables):
                forms = [self.form(body) if body else "scalar", *self.each(variables)]
                arrays = [form for form in forms if form != "scalar"]
                return "matrix" if arrays[1:] else arrays[0] if arrays else "scalar"
            case Grid(kind, rows):
                cells = set(self.each([tree for row in rows for cell in row if (tree := tree_of(cell))]))
                tall, wide = len(rows) > 1 or "column" in cells, max(map(len, rows), default=0) > 1 or "row" in cells
                if kind not in ("cases", "vmatrix"):
                    return "matrix" if (tall and wide) or "matrix" in cells else "column" if tall else "row"
            case Scripted(base, sub, _):
                mean = isinstance(base, Bracket) and base.kind in (r"\langle", r"\|")
                if (is_transposed(node) or sub) and not mean:
                    self.want(base, "matrix" if len(sub) > 1 else "column", evident=True)
                return "scalar" if sub and not mean else _scripted(self.form(base), node)
        return "scalar"

    def each(self, nodes: Iterable[Syntax | Side]) -> list[Form]:
        return [self.form(node) for node in nodes]

    def alike(self, nodes: Sequence[Syntax | Side]) -> Form:
        forms = self.each(nodes)
        common: Form = next((form for form in forms if form != "scalar"), "scalar")
        for node, form in zip(nodes, forms, strict=True):
            if form == "scalar" != common and self.spreading:
                self.want(node, common)
        return common

    def product(self, items: tuple[Item, ...]) -> Form:
        factors = self.factors(items)
        arrays = [n for n, (_, form) in enumerate(factors) if form != "scalar"]
        total: Form = "scalar"
        for number, (node, form) in enumerate(factors):
            if form == "scalar" and arrays and (key := self.plain(node)):
                counts = self.style.bold_arrays and key.base in _COUNTS and total != "row"
                if is_capital(key.base) and not counts and None not in key.lower:
                    self.want(node, "matrix", evident=True)
            if form == "scalar" and total in ("row", "matrix") and number == len(factors) - 1:
                self.want(node, "column")
                form = self.form(node) if self.name(node) not in self.functions else form
            total = form if total == "scalar" else total if form == "scalar" else _PRODUCTS.get((total, form), "matrix")
        return total

    def factors(self, items: tuple[Item, ...]) -> list[tuple[Syntax, Form]]:
        """Each factor with its form. A function and its bracket are one factor."""
        found: list[tuple[Syntax, Form]] = []
        rest = list(items)
        while rest:
            node = rest.pop(0).node
            base, name = base_text(node), self.name(node)
            if rest and (word(base).lower() in _OF_MATRICES or self.is_spectral(node, rest[0])):
                self.want(rest.pop(0).node, "matrix", evident=True)
                found.append((node, "column" if word(base) == "vec" else "scalar"))
            elif word(base).lower() in _SECOND_MOMENTS and rest and (call := bracket_of(rest[0], "([{")):
                inputs = self.each(parts_of(call.body))
                found.append((rest.pop(0).node, "scalar" if set(inputs) == {"scalar"} else "matrix"))
            elif (
                not name
                and (base in _CALLED or word(base))
                and rest
                and (call := bracket_of(rest[0]))
                and isinstance(call.body, Listing)
            ):
                self.each(call.body.parts)  # its arguments are no row
                found.append((rest.pop(0).node, "matrix" if word(base) == "diag" else "scalar"))
            elif name and name in self.functions and rest and (call := bracket_of(rest[0])):
                after, inputs = rest.pop(0).node, self.each(parts_of(call.body))
                if (
                    is_transposed(after)
                    and not self.functions[name]
                    and not any(base_text(n) == r"\nabla" for n, _ in found)
                ):
                    self.ranks.setdefault(name, 1)
                own = inputs[0] if self.functions[name] else _FORMS[self.ranks.get(name, 0)]
                if found and base_text(found[-1][0]) == r"\nabla" and found[-1][1] == "scalar":
                    own = inputs[0]
                found.append((node, "scalar" if scripted(after).sub else _scripted(own, after)))
            elif base == r"\nabla" and (variable := tree_of(scripted(node).sub)):
                found.append((node, self.form(variable)))
            elif base:
                power = texts(scripted(node).sup) == ("T",) and not rest and not is_capital(base)
                if name and is_transposed(node) and not power:
                    self.want(node, "column", evident=True)
                own = (
                    "matrix"
                    if base in ("I", r"\mathbf{I}") and not name
                    else _FORMS[self.ranks.get(name, 0) if name else 0]
                )
                if name and scripted(node).sub and not name.lower:  # an entry, a row or a column
                    below = texts(scripted(node).sub)
                    own = "column" if below[0] == ":" else "row" if below[-1] == ":" else "scalar"
                found.append((node, own if scripted(node).sub and name and not name.lower else _scripted(own, node)))
            else:
                found.append((node, self.form(node)))
        return found

    def is_spectral(self, node: Syntax, following: Item) -> bool:
        """Where the same letter also stands as a factor, it may multiply a bracket that holds an expression."""
        written, call = scripted(node), bracket_of(following, "([{")
        if call is None or not is_spectral(written, call):
            return False
        factor = (base_text(node), texts(written.sub)) in self.style.factors
        return not factor or bool(base_text(call.body)) or label(written.sub) in ENDS

    def found(self, node: Syntax) -> Named | None:
        base = node.base if isinstance(node, Scripted) else node
        return self.named.get(base.token) if isinstance(base, Symbol) else None

    def name(self, node: Syntax) -> Key | None:
        return named.key if (named := self.found(node)) else None

    def plain(self, node: Syntax) -> Key | None:
        """The name that a node is, if nothing in its place shows that it is a scalar."""
        named = self.found(node)
        return named.key if named and not (named.scalar or named.divisor or named.key in self.functions) else None

    def want(self, node: Syntax | Side, form: Form, *, evident: bool = False) -> None:
        """Make an array of a node that seems a scalar. Beside bold vectors, a plain letter needs `evident` cause."""
        if isinstance(node, Side):
            self.through(node, form)
        elif named := self.found(node):
            key, style = named.key, self.style
            powered = scripted(node).sup and not key.upper and not is_transposed(node) and not is_capital(key.base)
            quiet = not evident and (style.bold_arrays if is_capital(key.base) else style.bold_vectors)
            entry = not evident and is_capital(key.base) and None in key.lower
            if not (named.scalar or powered or entry or quiet or named.entrywise):
                self.ranks.setdefault(key, 2 if is_capital(key.base) else 1)
        elif self.form(node) == "scalar":
            match node:
                case Sum(terms):
                    for _, term in terms:
                        self.want(term, form, evident=evident)
                case Bracket("(" | "[" | "{" | r"\{", inner) | Quotient(inner, _) | Scripted(inner, (), _):
                    self.want(inner, form, evident=evident)
                case _ if len(items_of(node)) > 1:
                    factors = self.factors(items_of(node))
                    if all(own == "scalar" for _, own in factors) and not any(word(base_text(n)) for n, _ in factors):
                        self.want(factors[-1][0], form, evident=evident)


@lru_cache(maxsize=8192)
def _through(
    side: Side,
    own: tuple[Named | None, ...],
    ranks: tuple[int | None, ...],
    style: Style,
    spreading: bool,
    wanted: Form | None,
) -> tuple[Form, dict[Key, int]]:
    """The form of a side, and the ranks that it adds. Most of the problems that have a side ask the same of it."""
    known = {each.key: rank for each, rank in zip(own, ranks, strict=True) if each and rank is not None}
    named = {use.token: each for use, each in zip(mentions(side), own, strict=True) if each}
    inference = Ranks(named, style, dict(known), spreading)
    if wanted:
        inference.want(side.tree, wanted)
    return wanted or inference.form(side.tree), {key: rank for key, rank in inference.ranks.items() if key not in known}


def _scripted(form: Form, node: Syntax) -> Form:
    return _TRANSPOSED.get(form, form) if is_transposed(node) else form
