"""Lays out every term and claim as on paper, in the order written, with only the brackets that its meaning needs."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from derivations import terms as t
from derivations.printing.forms import LATEX, ONE_LINE, Form, Level, Piece, fill
from derivations.printing.plain import MARK, UNMARK, plain

SIGNS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
CONSTANTS = {"e": "e", "pi": r"\pi", "i": "i", "infinity": r"\infty"}
OPERATIONS = {"sum": r"\sum", "product": r"\prod", "max": r"\max", "min": r"\min"}
NORMS = {"1": "_{1}", "2": "", "max": r"_{\infty}", "spectral": "_{2}", "nuclear": "_{*}"}
INDEX_SLOT = r"\bullet"  # in the name of a family, where an index goes

_GROUP = re.compile(r"\{[^{}]*\}|\([^()]*\)|\[[^][]*\]|\\langle(?:(?!\\langle).)*?\\rangle")
_ONE_SYMBOL = re.compile(r"(?:\\[a-zA-Z]+ ?)*[^\s\d]?[~']*(?:[_^](?:\\[a-zA-Z]+|.)[~']*)*|\d")


def latex(node: t.Node) -> str:
    return Layout(LATEX).piece(node).tex


def text(node: t.Node, marked: Iterable[t.Node] = ()) -> str:
    """One line of Unicode. The very objects in `marked` come between `MARK` and `UNMARK`."""
    return plain(Layout(ONE_LINE, frozenset(map(id, marked))).piece(node).tex)


class Layout(Struct, frozen=True):
    forms: Mapping[str, Form]
    marked: frozenset[int] = frozenset()
    renamed: Mapping[t.Name, str] = field(default_factory=dict)

    @property
    def tidy(self) -> bool:
        """Whether to leave out what a reader does not need. LaTeX keeps it, since a baseline holds a hash of that."""
        return self.forms is ONE_LINE

    def piece(self, part: t.Node | t.Name | Piece | str) -> Piece:
        if isinstance(part, t.Node):
            piece = RULES[type(part)](self, part)
            return replace(piece, tex=MARK + piece.tex + UNMARK) if id(part) in self.marked else piece
        if isinstance(part, t.Name):
            return _verbatim(self.renamed.get(part, part.latex))
        return Piece(part) if isinstance(part, str) else part

    def form(self, key: str, *parts: t.Node | t.Name | Piece | str) -> Piece:
        return fill(self.forms[key], *map(self.piece, parts))

    def join(self, separator: str, parts: Iterable[t.Node | t.Name | Piece], level: Level = Level.ARROW) -> str:
        return separator.join(self.piece(part).at(level) for part in parts)

    def call(self, function: str, *arguments: t.Term) -> Piece:
        return self.form("call", function, self.join(", ", arguments))

    def indices(self, indices: Iterable[t.Term | t.Name]) -> str:
        written = [self.piece(index).tex for index in indices]
        return (" " if all(map(_ONE_SYMBOL.fullmatch, written)) else ", ").join(written)

    def binding(self, scope: t.Node, *variables: t.Name) -> "Layout":
        """The layout under a binder, whose variables take primes rather than look like a name in use."""
        taken = {self.piece(name).tex for name in scope.free}
        renamed = dict(self.renamed)
        for variable in variables:
            renamed[variable] = variable.latex
            while renamed[variable] in taken:
                renamed[variable] += "'"
            taken.add(renamed[variable])
        return replace(self, renamed=renamed)


def _outline(tex: str) -> str:
    """`tex` with each outermost group as one tilde."""
    count = 1
    while count:
        tex, count = _GROUP.subn("~", tex)
    return tex


def _verbatim(tex: str) -> Piece:
    """LaTeX that the author wrote, at the level that it appears to have."""
    if tex.isalpha():
        return Piece(tex)
    outline = _outline(re.sub(r"\\(left|right)\b", "", tex)).strip()
    if re.search(r"(?<![_^])[-+]", outline):
        return Piece(tex, Level.SUM)
    if not _ONE_SYMBOL.fullmatch(outline):
        return Piece(tex, Level.OPEN)
    return Piece(tex, Level.POWER if "^" in outline or outline.endswith("'") else Level.ATOM)


def _subscript(base: Piece, indices: str) -> Piece:
    if base.level < Level.POWER or "_" in _outline(base.tex):
        base = Piece(replace(base, level=Level.ARROW).at(Level.ATOM))
    return Piece(f"{base.tex}_{{{indices}}}", base.level)


def _number(p: Layout, node: t.Number) -> Piece:
    value = abs(node.value)
    places = len(str(value.denominator)) - 1
    if value.denominator == 1:
        piece = Piece(str(value))
    elif 2 * value == 1:
        piece = p.form("half")
    elif (value.denominator > 16 or (value.denominator == 10 and p.tidy)) and (
        value * 10 ** (places + 2)
    ).denominator == 1:
        digits = str(value * 10 ** (places + 2)).zfill(places + 3)
        piece = Piece(f"{digits[: -places - 2]}.{digits[-places - 2 :]}".rstrip("0"))
    else:
        piece = p.form("fraction", str(value.numerator), str(value.denominator))
    return _negative(piece) if node.value < 0 else piece


def _use(p: Layout, node: t.Use) -> Piece:
    head, indices = p.piece(node.name), list(node.indices)
    while indices and INDEX_SLOT in head.tex:
        head = replace(head, tex=head.tex.replace(INDEX_SLOT, p.piece(indices.pop(0)).tex, 1))
    if indices:
        head = _subscript(head, p.indices(indices))
    return p.call(head.tex, *node.arguments) if node.arguments else head


def _negative(piece: Piece) -> Piece:
    return Piece("-" + piece.at(Level.OPEN), Level.NEGATIVE_OPEN if piece.level == Level.OPEN else Level.NEGATIVE)


def _add(p: Layout, node: t.Add) -> Piece:
    first, *rest = map(p.piece, node.terms)
    signed = (
        item.tex.replace("-", "- ", 1) if Level.SUM < item.level < Level.OPEN else "+ " + item.at(Level.OPEN)
        for item in rest
    )
    return Piece(" ".join([first.at(Level.NEGATIVE_OPEN), *signed]), Level.SUM) if rest else first


def _mul(p: Layout, node: t.Mul) -> Piece:
    left, right = p.piece(node.left), p.piece(node.right)
    negative = left.level == Level.NEGATIVE
    grouped = isinstance(node.right, t.Hadamard | t.Kronecker) or (
        isinstance(node.right, t.Mul) and not node.left.is_scalar
    )
    slash = isinstance(node.right, t.Div | t.Number)
    after = right.at(Level.POWER if grouped or slash else Level.OPEN)
    dot = r" \cdot " if re.match(rf"{MARK}*(\\frac\{{)?[0-9½]", after) else " "
    tex = (left.tex if negative else left.at(Level.PRODUCT)) + dot + after
    if right.level == Level.OPEN and after == right.tex:
        return Piece(tex, Level.NEGATIVE_OPEN if negative else Level.OPEN)
    return Piece(tex, Level.NEGATIVE if negative else Level.PRODUCT)


def _div(p: Layout, node: t.Div) -> Piece:
    if node.args == (t.ONE, t.term(2)):
        return p.form("half")
    above = p.piece(node.numerator)
    if above.level == Level.NEGATIVE and above.tex.startswith("-"):
        return _negative(p.form("fraction", Piece(above.tex[1:], Level.PRODUCT), node.denominator))
    if above.level == Level.NEGATIVE_OPEN and above.tex.startswith("-") and p.tidy:
        return _negative(p.form("fraction", Piece(above.tex[1:], Level.OPEN), node.denominator))
    return p.form("fraction", above, node.denominator)


def _pow(p: Layout, node: t.Pow) -> Piece:
    return p.piece(node.base) if node.exponent == t.ONE and p.tidy else p.form("power", node.base, node.exponent)


def _apply(p: Layout, node: t.Apply) -> Piece:
    if node.function in p.forms:
        return p.form(node.function, *node.arguments)
    return p.call(t.FUNCTIONS[node.function].latex, *node.arguments)


def _indicator(p: Layout, node: t.Indicator) -> Piece:
    match node.condition:
        case t.Relation(t.Use(name) as left, "=", right) if name.field == "integer" and name.within:
            return p.form("delta", p.indices([left, right]))
    return p.form("indicator", node.condition)


def _cases(p: Layout, node: t.Cases) -> Piece:
    rows = [p.form("branch", value, condition) for condition, value in node.branches]
    return p.form(
        "cases", p.join(r" \\ ", rows if node.otherwise is None else [*rows, p.form("otherwise", node.otherwise)])
    )


def _entry(p: Layout, node: t.Entry) -> Piece:
    array, (rows, columns) = node.array, node.array.shape
    indices = p.indices([node.row] if columns == t.ONE else [node.column] if rows == t.ONE else [node.row, node.column])
    named = isinstance(array, t.Use) and (p.tidy or not array.arguments)
    return _subscript(p.piece(array) if named else replace(p.piece(array), level=Level.ARROW), indices)


def _filled(p: Layout, node: t.Filled) -> Piece:
    if node.value == t.ZERO:
        return Piece("0")
    column, row = p.form("ones"), p.form("transpose", p.form("ones"))
    ones = [piece for piece, size in ((column, node.rows), (row, node.columns)) if size != t.ONE]
    factors = [p.piece(node.value), *ones] if node.value != t.ONE or not ones else ones
    return factors[0] if len(factors) == 1 else Piece(p.join(" ", factors, Level.PRODUCT), Level.PRODUCT)


def _tabulate(p: Layout, node: t.Tabulate) -> Piece:
    p = p.binding(node, node.row, node.column)
    indices = [name for name, size in ((node.row, node.rows), (node.column, node.columns)) if size != t.ONE]
    return p.form("tabulate", node.body, p.indices(indices or [node.row]))


def _norm(p: Layout, node: t.Norm) -> Piece:
    matrix = t.ONE not in node.operand.shape
    return p.form("norm", node.operand, "_{F}" if matrix and node.order == "2" else NORMS[node.order])


def _numbered(letter: str) -> Callable[[Layout, t.Eigenvalue | t.SingularValue], Piece]:
    def rule(p: Layout, node: t.Eigenvalue | t.SingularValue) -> Piece:
        ends = {t.lesser_size(node.matrix): r"\min", t.ONE: r"\max"}
        return p.call(f"{letter}_{{{ends.get(node.index) or p.piece(node.index).tex}}}", node.matrix)

    return rule


def _reduce(p: Layout, node: t.Reduce) -> Piece:
    inner, sign = p.binding(node, node.variable), OPERATIONS[node.operation]
    lower, upper = p.piece(node.lower), p.piece(node.upper)
    whole = node.variable.within == (node.lower, node.upper) and node.upper != t.INFINITY and node.lower == t.ONE
    if node.where is not None:
        if whole and isinstance(node.where, t.Relation) and node.where.left == t.Use(node.variable):
            return inner.form("reduce where", sign, node.where, node.body)
        lower, whole = Piece(inner.join(r", \, ", [lower, node.where])), False
    return inner.form("reduce all" if whole else "reduce", sign, node.variable, lower, upper, node.body)


def _limit(p: Layout, node: t.Limit) -> Piece:
    point = p.form("power", node.point, node.side) if node.side else p.piece(node.point)
    return p.binding(node, node.variable).form("limit", node.variable, point, node.body)


def _optimum(p: Layout, node: t.Optimum, sign: str) -> Piece:
    inner = p.binding(node, *node.variables)
    region = " : ".join(filter(None, (inner.join(", ", node.variables), inner.join(r", \, ", node.constraints))))
    return inner.form("reduce where", sign, region, node.body)


def _classed(p: Layout, node: t.Classed) -> Piece:
    if node.quality in ("strongly-convex", "smooth", "Lipschitz"):
        return p.form("classed", node.name, node.constant, node.quality.replace("-", " "))
    return p.form("trait", node.name, node.quality)


def _derivative(p: Layout, node: t.Derivative) -> Piece:
    if node.body.is_scalar and not node.variable.is_scalar:
        return p.form("gradient", node.variable, node.body)
    by_time = isinstance(node.variable, t.Use) and node.variable.name.latex == "t"
    sign, variable, body, order = "d" if by_time else r"\partial ", p.piece(node.variable), node.body, 1
    while isinstance(body, t.Derivative) and body.variable == node.variable:
        body, order = body.body, order + 1
    above = sign if order == 1 else f"{sign.strip()}^{{{order}}}"
    below = sign + (variable if order == 1 else p.form("power", variable, str(order))).tex
    short = isinstance(body.array if isinstance(body, t.Entry) else body, t.Use)
    return p.form("derivative" if short else "derivative of", above, below, body)


def _covariance(p: Layout, node: t.Covariance) -> Piece:
    if node.left != node.right:
        return p.call(r"\operatorname{Cov}", node.left, node.right)
    return p.call(r"\operatorname{Var}" if node.is_scalar else r"\operatorname{Cov}", node.left)


def _connective(word: str) -> Callable[[Layout, t.And | t.Or], Piece]:
    return lambda p, node: Piece(p.join(rf" \text{{ {word} }} ", node.claims, Level.RELATION), Level.CONNECTIVE)


def _for_all(p: Layout, node: t.ForAll) -> Piece:
    p = p.binding(node, *node.variables)
    return p.form("for all", node.claim, p.join(", ", node.variables))


def _law(p: Layout, law: str, parameters: tuple[t.Term, ...]) -> Piece:
    return p.call(t.LAWS[law].latex, *parameters) if parameters else Piece(t.LAWS[law].latex)


def _distributed(p: Layout, node: t.Distributed) -> Piece:
    member = _subscript(p.piece(node.name), p.indices(node.indices)) if node.indices else node.name
    return p.form("distributed", member, _law(p, node.law, node.parameters))


def _observed(p: Layout, node: t.Observed) -> Piece:
    seen = p.piece(node.variable if node.variable == node.value else t.Relation(node.variable, "=", node.value))
    for index, lower, upper in node.ranges:
        seen = p.form("members", seen, index, p.piece(lower), p.piece(upper))
    return seen


def _given(p: Layout, main: Iterable[t.Node], given: tuple[t.Observed, ...]) -> str:
    return r" \mid ".join(filter(None, (p.join(", ", main), p.join(", ", given))))


def _draw(p: Layout, node: t.Draw) -> Piece:
    inner = p.binding(node, node.variable)
    return inner.form(
        "mean over", node.body, inner.form("distributed", node.variable, _law(p, node.law, node.parameters))
    )


def _enumerate(p: Layout, node: t.Enumerate) -> Piece:
    ends = dict.fromkeys(p.piece(end).tex for end in (node.lower, node.upper))
    return p.form("reduce where", r"\sum", _subscript(p.piece(node.variable), ":".join(ends)), node.body)


RULES: dict[type[t.Node], Callable[[Layout, Any], Piece]] = {
    t.Number: _number,
    t.Constant: lambda p, n: Piece(CONSTANTS[n.symbol]),
    t.Use: _use,
    t.Add: _add,
    t.Neg: lambda p, n: _negative(p.piece(n.operand)),
    t.Mul: _mul,
    t.Div: _div,
    t.Pow: _pow,
    t.Apply: _apply,
    t.Indicator: _indicator,
    t.Cases: _cases,
    t.Written: lambda p, n: _verbatim(n.latex),
    t.Entry: _entry,
    t.Transpose: lambda p, n: p.form("transpose", n.operand),
    t.Identity: lambda p, n: Piece("I"),
    t.Filled: _filled,
    t.Tabulate: _tabulate,
    t.Blocks: lambda p, n: p.form("matrix", r" \\ ".join(p.join(p.forms["column break"][1], row) for row in n.rows)),
    t.Hadamard: lambda p, n: p.form("hadamard", n.left, n.right),
    t.Kronecker: lambda p, n: p.form("kronecker", n.left, n.right),
    t.Vec: lambda p, n: p.call(r"\operatorname{vec}", n.operand),
    t.Diag: lambda p, n: p.call(r"\operatorname{diag}", n.operand),
    t.Trace: lambda p, n: p.call(r"\operatorname{tr}", n.operand),
    t.Det: lambda p, n: p.call(r"\det", n.operand),
    t.MatrixExp: lambda p, n: p.form("power", "e", n.operand),
    t.Norm: _norm,
    t.Eigenvalue: _numbered(r"\lambda"),
    t.SingularValue: _numbered(r"\sigma"),
    t.Rank: lambda p, n: p.call(r"\operatorname{rank}", n.matrix),
    t.Reduce: _reduce,
    t.Integral: lambda p, n: p.binding(n, n.variable).form(
        "integral", n.variable, p.piece(n.lower), p.piece(n.upper), n.body
    ),
    t.Limit: _limit,
    t.Optimum: lambda p, n: _optimum(p, n, r"\inf" if n.operation == "min" else r"\sup"),
    t.Optimiser: lambda p, n: _optimum(p, n.problem, r"\arg" + OPERATIONS[n.problem.operation]),
    t.Projection: lambda p, n: p.call(rf"\Pi_{{{p.piece(n.region).tex}}}", n.value),
    t.Member: lambda p, n: p.form("relation", n.value, r"\in", n.region),
    t.Classed: _classed,
    t.At: lambda p, n: p.form("at", n.variable, n.value, n.body),
    t.Derivative: _derivative,
    t.Expectation: lambda p, n: p.form("mean over" if n.over else "mean", n.body, p.join(", ", n.over)),
    t.Covariance: _covariance,
    t.Conditional: lambda p, n: p.form("mean", _given(p, [n.body], n.given)),
    t.Density: lambda p, n: p.form("call", "p", _given(p, n.observed, n.given)),
    t.Draw: _draw,
    t.Enumerate: _enumerate,
    t.Observed: _observed,
    t.Relation: lambda p, n: p.form("relation", n.left, SIGNS[n.sign], n.right),
    t.And: _connective("and"),
    t.Or: _connective("or"),
    t.Implies: lambda p, n: p.form("implies", n.premise, n.conclusion),
    t.Iff: lambda p, n: p.form("iff", n.left, n.right),
    t.ForAll: _for_all,
    t.UpTo: lambda p, n: p.form(n.kind, n.left, n.right),
    t.BigO: lambda p, n: p.form(f"order {n.kind}", n.left, n.right, n.order),
    t.Rounded: lambda p, n: p.form("relation", n.exact, r"\approx", n.decimal),
    t.Misshapen: lambda p, n: Piece(rf"\text{{{n.message}}}", Level.RELATION),
    t.Trait: lambda p, n: p.form("trait", n.name, n.adjective),
    t.Independent: lambda p, n: p.form("independent", p.join(", ", n.names)),
    t.IndependentGiven: lambda p, n: p.form("independent given", p.join(", ", n.names), p.join(", ", n.given)),
    t.Distributed: _distributed,
    t.Follows: lambda p, n: p.form("distributed", _given(p, [n.value], n.given), _law(p, n.law, n.parameters)),
}
