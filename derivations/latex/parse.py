"""A recursive-descent parser from clean tokens to syntax. It uses every token, or refuses."""

from functools import lru_cache

from derivations.latex.cursor import DIGITS, Budget, Cursor
from derivations.latex.errors import MAX_HEIGHT, MAX_NESTING, OverLimit, Unreadable, over_limit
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
    Sum,
    Symbol,
    Syntax,
    Unparsed,
    base_text,
    items_of,
    product_of,
)
from derivations.latex.tokens import CLOSERS, OPENERS, Token, Tokens, argument, closing, outermost, split, texts
from derivations.latex.typography import UPRIGHT_D, is_name
from derivations.terms import Sign

COMPARISONS: dict[str, Sign] = {"=": "=", r"\ne": "!=", "<": "<", r"\le": "<=", ">": ">", r"\ge": ">="}
ORDERS = (r"\succ", r"\succeq", r"\prec", r"\preceq")
SIGNS = frozenset(
    (
        *COMPARISONS,
        *ORDERS,
        *(":=", "=:", r"\equiv", r"\approx", r"\propto", r"\sim", r"\in", r"\notin", r"\to", r"\gets", r"\mapsto"),
        *(r"\ll", r"\gg", r"\lesssim", r"\gtrsim", r"\asymp", r"\subset", r"\subseteq"),
        *(r"\overset{!}{=}", r"\overset{d}{=}"),
    )
)
ADDITIVE = frozenset(("+", "-", r"\pm", r"\mp"))
MULTIPLICATIVE = frozenset((r"\cdot", r"\times", "/", "*", r"\odot", r"\circ", r"\otimes", r"\oslash"))
_SEPARATORS = {",": ",", ";": ";", ":": ":", "|": r"\mid", r"\mid": r"\mid", r"\|": r"\|"}
_SEPARATORS |= {r"\land": r"\land", r"\cap": r"\land", r"\text{and}": r"\land", r"\lor": r"\lor", r"\text{or}": r"\lor"}
_SEPARATORS |= {r"\curlywedge": r"\land", r"\curlyvee": r"\lor", r"\cup": r"\lor", r"\setminus": r"\setminus"}
SUBJECT_TO = frozenset(rf"\text{{{words}}}" for words in ("s.t.", "s.t", "s. t.", "subject to", "such that"))
_SEPARATORS |= dict.fromkeys(SUBJECT_TO, ":")
_EXTREMES = (r"\wedge", r"\vee")
_ENDS = SIGNS | ADDITIVE | CLOSERS | {"", r"\over", r"\choose", *_EXTREMES} | _SEPARATORS.keys() - {"|", r"\|"}
_AFTER_PLACEHOLDER = ("", ",", ";", "|", r"\mid", r"\|")
_OF_EVENTS = (r"\bigcup", r"\bigcap", r"\neg", r"\emptyset")
_OPERATORS = frozenset((r"\sum", r"\prod", r"\nabla", r"\partial", r"\infty", r"\dots", *_OF_EVENTS))
_WORDS = ("lim", "exp", "max", "min", "sup", "inf", "argmax", "argmin")
_PREFIXES = (r"\sum", r"\prod", r"\nabla", *(rf"\mathrm{{{word}}}" for word in _WORDS))
_ACCENTS = frozenset((r"\dot", r"\ddot", r"\bar", r"\hat", r"\tilde", r"\vec"))
_INTEGRALS = frozenset((r"\int", r"\iint", r"\iiint"))
_PAIRS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\langle": r"\rangle", r"\lvert": r"\rvert"}
_PAIRS |= {r"\lVert": r"\rVert", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil", r"\left.": r"\right|"}
_BARS = {r"\lvert": "|", r"\lVert": r"\|"}
_INVISIBLE = ("{", r"\left.")
DIFFERENTIALS = ("d", UPRIGHT_D)
_D = (*DIFFERENTIALS, r"\partial")
_BETWEEN_DIFFERENTIALS = (",", r"\dots", r"\cdot", r"\times")


@lru_cache(maxsize=2048)
def parse(tokens: Tokens) -> Syntax:
    if len(tokens) == 1 and is_name(tokens[0].text):
        return Symbol(tokens[0])
    return _Parser(tokens, Budget()).whole()


class _Parser(Cursor):
    bar = ""  # the bar that would close the innermost bracket
    integrals = 0  # how many wait for their differential

    def inner(self, tokens: Tokens) -> Syntax:
        return _Parser(tokens, self.budget).whole()

    def whole(self) -> Syntax:
        node = self.listing()
        if self.next in (r"\over", r"\choose"):
            cut = self.position
            above, below = self.tokens[:cut], self.tokens[cut + 1 :]
            if {r"\over", r"\choose"} & {text for _, text in outermost(below)}:
                raise Unreadable(f"{self.next} is ambiguous without braces")
            return (
                self.fraction(above, below) if self.next == r"\over" else Command(r"\binom", (node, self.inner(below)))
            )
        if self.next:
            raise _unexpected(self.next)
        return node

    def listing(self) -> Syntax:
        parts, separators = [self.chain()], []
        while self.next in _SEPARATORS and not self.closes():
            double = self.ahead("|", "|")
            separators.append(r"\|" if double else _SEPARATORS[self.next])
            self.position += 1 + double
            parts.append(self.chain())
        return Listing(tuple(parts), tuple(separators)) if separators else parts[0]

    def chain(self) -> Syntax:
        sides, signs = [self.sum()], []
        while self.next in SIGNS:
            signs.append(self.take().text)
            self.position += self.next.startswith(r"\because{")
            sides.append(self.sum())
        return Chain(tuple(sides), tuple(signs)) if signs else sides[0]

    def sum(self) -> Syntax:
        terms = [] if self.next in ADDITIVE else [("+", self.product())]
        if terms and (sign := self.next) in _EXTREMES:  # beside any other sign, its reach is not agreed
            parts = [terms[0][1]]
            while self.next == sign and self.take():
                parts.append(self.product())
            return Command(sign, tuple(parts))
        if terms and self.next not in ADDITIVE:
            return terms[0][1]
        while self.next in ADDITIVE:
            sign = self.take().text
            while self.next in ("+", "-") and sign in ("+", "-"):
                sign = "+" if self.take().text == sign else "-"
            terms.append((sign, self.product()))
        return Sum(tuple(terms))

    def product(self) -> Syntax:
        items = [Item("", self.factor())]
        while self.next not in _ENDS or self.next == "-" or (self.next == r"\rvert" and self.at_evaluation()):
            if self.next == "-":
                if _awaits_operand(items[-1].node):  # as in \sum_i -x_i
                    items.append(Item("", Sum(((self.take().text, self.nested(self.product)),))))
                break
            if len(items) > MAX_HEIGHT:
                raise over_limit("factors in a product", MAX_HEIGHT)
            if self.next in ("|", r"\rvert") and self.at_evaluation():
                self.take()
                scripts = self.scripts(product_of(items))
                last = items[-1].node
                if _awaits_operand(last):  # the bar stands between a derivative and what it acts on
                    items[-1] = Item(
                        "",
                        Evaluated(
                            Product((Item("", last), *items_of(self.nested(self.product)))), scripts.sub, scripts.sup
                        ),
                    )
                else:
                    items = [Item("", Evaluated(scripts.base, scripts.sub, scripts.sup))]
            elif self.closes() or self.separates() or (self.integrals and self.next_differential() is not None):
                break
            elif self.next in MULTIPLICATIVE:
                operator = self.take().text
                self.position += self.next == operator != "*"  # a sign repeated after a line break
                if self.next == "-":
                    items.append(Item(operator, Sum(((self.take().text, self.factor()),))))
                else:
                    items.append(Item(operator, self.factor()))
            else:
                items.append(Item(self.tokens[self.position].space.strip(), self.factor()))
        last = items[-1].node
        if (
            isinstance(last, Scripted)
            and isinstance(last.base, Bracket)
            and "=" in texts(last.sub)
            and last.base.kind == "["
        ):
            return Evaluated(product_of([*items[:-1], items[-1]._replace(node=last.base)]), last.sub, last.sup)
        return product_of(items)

    # Bars open, close, separate or evaluate, according to their neighbours.

    def closes(self) -> bool:
        return self.ahead("|", "|") if self.bar == "||" else self.next == self.bar

    def bars_left(self) -> int:
        return sum(text == self.next for _, text in outermost(self.tokens[self.position :]))

    def separates(self) -> bool:
        if self.next not in ("|", r"\|"):
            return False
        count = self.bars_left()
        return not self.bar and (count % 2 == 1 or (count == 2 and self.ahead("|", "|")))

    def at_evaluation(self) -> bool:
        return self.texts[self.position + 1] in ("_", "^") and not self.bar

    def barred(self) -> Syntax:
        start = self.position
        if self.ahead("|", "|"):
            try:
                return self.between("||", r"\|", 2)
            except Unreadable:
                self.position = start
        return self.between(self.next, self.next, 1)

    def between(self, bar: str, kind: str, width: int) -> Syntax:
        outer, depth = (self.bar, self.integrals), self.budget.depth
        self.bar, self.integrals, self.position = bar, 0, self.position + width
        try:
            body = self.sum()
            if not self.closes():
                raise Unreadable(f"the bar {bar} is never closed")
        finally:
            (self.bar, self.integrals), self.budget.depth = outer, depth
        self.position += width
        return Bracket(kind, body)

    # Factors

    def factor(self) -> Syntax:
        node = self.nested(self.atom)
        for _ in range(MAX_NESTING):
            text, start = self.next, self.position
            if text in ("_", "^", "'"):
                node = self.scripts(node)
            elif text in ("!", r"\%"):
                node = Command("!!" if self.ahead("!", "!") else text, (node,))
                self.position += 2 if node.name == "!!" else 1
            elif text == "[" and (self.ahead("[", ":", ",") or self.texts[start + 2 : start + 5] == (",", ":", "]")):
                self.position = closing(self.tokens, start) + 1  # as in X[:, i]
                node = Scripted(node, self.tokens[start + 1 : self.position - 1])
            else:
                break
        return node

    def atom(self) -> Syntax:
        text = self.next
        if text in DIGITS or (text == "." and self.texts[self.position + 1] in DIGITS):
            return self.numeral()
        if text in _D and (derivative := self.slashed_derivative()):
            return derivative
        if text in OPENERS:
            return self.grouped()
        if text in ("|", r"\|"):
            return self.barred()
        if text.startswith(r"\begin{"):
            start, self.position = self.position, closing(self.tokens, self.position) + 1
            rows = [row for row in split(self.tokens[start + 1 : self.position - 1], {"\\\\"}) if row]
            return Grid(text[7:-1], tuple(tuple(split(row, {"&"})) for row in rows))
        token = self.take()
        if text == UPRIGHT_D:
            return self.upright_d(token)
        if is_name(text) or text in _OPERATORS or (text == r"\cdot" and self.next in _AFTER_PLACEHOLDER):
            return Symbol(token)
        if text == r"\frac":
            return self.fraction(self.argument(), self.argument())
        if text == r"\binom":
            return Command(text, (self.inner(self.argument()), self.inner(self.argument())))
        if text == r"\sqrt":
            degree = (self.bracket().body,) if self.next == "[" else ()
            return Command(text, (self.bracket() if self.next == "(" else self.inner(self.argument()), *degree))
        if text in _ACCENTS:
            return Command(text, (self.inner(self.argument()),))
        if text in _INTEGRALS:
            return self.integral()
        raise _unexpected(text)

    def upright_d(self, token: Token) -> Symbol:
        """A plain name if it acts on nothing, or on several things as a distance does."""
        inside = self.tokens[self.position + 1 : closing(self.tokens, self.position)] if self.next == "(" else ()
        if self.next in _ENDS or self.next in (*MULTIPLICATIVE, "_") or split(inside, {","})[1:]:
            return Symbol(token.spelt("d"))
        raise Unreadable("an upright d is a differential, which is read only in a derivative or an integral")

    def grouped(self) -> Syntax:
        bracket = self.bracket()
        if bracket.kind == r"\left.":
            scripts = self.scripts(bracket)
            return Evaluated(bracket.body, scripts.sub, scripts.sup)
        return bracket.body if bracket.kind == "{" and not isinstance(bracket.body, Sum | Product) else bracket

    def bracket(self) -> Bracket:
        start, kind = self.position, self.next
        end = closing(self.tokens, start)
        self.position = end + 1
        if kind + self.texts[end] in ("(]", "[)"):
            kind += self.texts[end]
        elif self.texts[end] != _PAIRS[kind]:
            raise Unreadable(f"the bracket {kind} is closed by {self.texts[end]}")
        inside, depth = self.tokens[start + 1 : end], self.budget.depth
        try:
            body = self.inner(inside)
        except Unreadable as error:
            if kind in _INVISIBLE or isinstance(error, OverLimit):
                raise
            body, self.budget.depth = Unparsed(inside, str(error), error.advice), depth
        return Bracket(_BARS.get(kind, kind), body)

    # Derivatives and integrals

    def fraction(self, above: Tokens, below: Tokens) -> Syntax:
        if texts(below[:2]) == ("(", r"\partial"):  # as in (\partial h)_i
            below = (below[1], below[0], *below[2:])
        marks = texts(above[:1] + below[:2])
        if len(marks) < 3 or marks[0] not in _D or marks[1] not in _D or not _starts_variable(marks[2]):
            return Quotient(self.inner(above), self.inner(below))
        order, start = argument(above, 2) if texts(above[1:2]) == ("^",) else ((), 1)
        pieces = split(below[1:], _alike(marks[1]))
        if not all(pieces):
            return Quotient(self.inner(above), self.inner(below))
        variables = tuple(map(self.inner, pieces))
        return Leibniz(order, self.inner(above[start:]) if above[start:] else None, variables, (above, below))

    def slashed_derivative(self) -> Syntax | None:
        """A derivative such as dy/dx."""
        marks, start = _alike(self.next), self.position
        if "/" not in self.texts or self.texts[start + 1] == "_":
            return None
        for offset, text in outermost(self.tokens[start : start + 30]):
            cut = start + offset
            if text == "/" and self.texts[cut + 1] in marks and _starts_variable(self.texts[cut + 2]):
                self.position = cut + 1
                while self.next in marks:
                    self.take()
                    self.factor()
                return self.fraction(self.tokens[start:cut], self.tokens[cut + 1 : self.position])
            if text in _ENDS or text in MULTIPLICATIVE:
                break
        return None

    def is_differential(self, position: int) -> bool:
        mark, variable = self.texts[position : position + 2]
        if mark == UPRIGHT_D:
            return _starts_variable(variable) or variable == "^"
        if mark != "d" or variable == UPRIGHT_D or not (is_name(variable) or variable in ("^", "{")):
            return False
        if self.tokens[position + 1].space == r"\," and not set(DIFFERENTIALS).isdisjoint(self.texts[position + 1 :]):
            return False  # a factor d, before the true differential
        return variable != "^" or self.tokens[position].space == r"\,"

    def next_differential(self) -> int | None:
        """The position of a differential here, or after only a product sign or dots."""
        position = self.position
        while self.texts[position] in _BETWEEN_DIFFERENTIALS and self.texts[position] != self.texts[position + 1]:
            position += 1
        skipped = self.texts[self.position : position]
        if "," in skipped and r"\dots" not in skipped:
            return None
        return position if self.is_differential(position) else None

    def differentials(self, many: bool) -> tuple[Syntax, ...]:
        """Dots between them are kept as one of them."""
        found: list[Syntax] = []
        while (many or not found) and (position := self.next_differential()) is not None:
            found += (Symbol(token) for token in self.tokens[self.position : position] if token.text == r"\dots")
            self.position = position + 1
            if self.next == "^":  # as in d^n x
                self.take()
                self.argument()
            found.append(self.factor())
        return tuple(found)

    def integral(self) -> Syntax:
        limits = self.scripts(Numeral("1"))
        many = not self.integrals
        variables = self.differentials(many=True) if self.is_differential(self.position) else ()
        leading: list[Item] = []
        if not variables and self.next == r"\frac":
            variables, leading = self.differential_above()
        if variables:
            if self.next not in _ENDS:
                self.position += self.next in (r"\cdot", r"\times")
                leading += items_of(self.product())
            return Integration(limits.sub, limits.sup, variables, product_of(leading))
        self.integrals += 1
        body = self.sum()
        self.integrals -= 1
        variables = self.differentials(many)
        if not variables:
            raise Unreadable("an integral has no differential such as dx")
        return Integration(limits.sub, limits.sup, variables, body)

    def differential_above(self) -> tuple[tuple[Syntax, ...], list[Item]]:
        """The variable and the rest of a fraction such as \\frac{x \\, dx}{1 + x}."""
        start = self.position
        self.take()
        above = tuple(token.spelt("d") if token.text == UPRIGHT_D else token for token in self.argument())
        fraction = self.fraction(above, self.argument())
        if isinstance(fraction, Quotient):
            items = items_of(fraction.numerator)
            if len(items) > 1 and isinstance(items[-2].node, Symbol) and base_text(items[-2].node) == "d":
                return (items[-1].node,), [Item("", Quotient(product_of(items[:-2]), fraction.denominator))]
        self.position = start
        return (), []


def _awaits_operand(node: Syntax) -> bool:
    return base_text(node) in _PREFIXES or (isinstance(node, Leibniz) and node.body is None)


def _alike(mark: str) -> tuple[str, ...]:
    return DIFFERENTIALS if mark in DIFFERENTIALS else (mark,)


def _starts_variable(text: str) -> bool:
    return is_name(text) or text in ("(", "{", r"\dot")


def _unexpected(text: str) -> Unreadable:
    if text[0] == "\\" and text[1:].isalpha() and text not in _ENDS | MULTIPLICATIVE | {r"\top", r"\dagger", r"\quad"}:
        return Unreadable(f"the command {text} is not known; if it is a macro, say where it is defined", "macros FILE")
    return Unreadable(f"{text} was not expected here")
