"""Cuts LaTeX into pieces, from the tokens that the expander hands on. So it sees just what TeX would typeset."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import TypeAlias

from derivations.documents.pieces import BARE_DERIVE, ROWS, Piece, in_comment, unclosed, unopened
from derivations.documents.references import labels_in
from derivations.documents.structure import Environment, structured
from derivations.documents.words import named, titled
from derivations.latex.errors import MAX_NESTING, Unreadable
from derivations.latex.expansion.control import PICTURES
from derivations.latex.expansion.definitions import DISPLAYS, HEADINGS
from derivations.latex.expansion.environments import OWN, recorded
from derivations.latex.expansion.expander import Exhausted, Expander, Failure
from derivations.latex.expansion.formulas import Formula
from derivations.latex.expansion.stream import PARAGRAPH, Unclosed, UnclosedEnvironment, joined
from derivations.latex.tokens import Token

_ENVIRONMENTS = {rf"\begin{{{name}{star}}}": rf"\end{{{name}{star}}}" for name in DISPLAYS + ROWS for star in ("", "*")}
_DISPLAYS = {"$$": "$$", r"\[": r"\]", **_ENVIRONMENTS}
_INLINE = {"$": "$", r"\(": r"\)", r"\begin{math}": r"\end{math}"}
_ROWS = frozenset(rf"\begin{{{name}}}" for name in ROWS)
_OUTERMOST = _DISPLAYS.keys() - _ROWS
_CLOSERS = frozenset(_DISPLAYS.values()) - {"$$"}
_ONLY_IN_MATH = frozenset(("^", r"\frac", r"\sum", r"\int", r"\sqrt", r"\prod", r"\nabla", r"\partial", r"\left"))
_EDGE = re.compile(r"\\(begin|end)\{(.+)\}")
_COMMENT = re.compile(r"\\.|%+(.*)")

Printed: TypeAlias = Token | Piece | Environment  # a token of prose, a formula, or the edge of a division


class Missing(Unreadable):
    """A file that the document inputs cannot be read."""


def scan(text: str, expander: Expander, printed: list[Printed] | None = None) -> Iterator[Piece]:
    """The pieces in order. A directive is given while the expander stands just after it, and before its display.

    `printed` is filled in as the scan goes.
    """
    return structured(_pieces(text, expander, [] if printed is None else printed), len(text), latex=True)


def _pieces(text: str, expander: Expander, printed: list[Printed]) -> Iterator[Piece | Environment]:
    for comment in _COMMENT.finditer(text):
        if comment[1] and not re.match(r"\s*derive(?![\w-])", comment[1]):
            yield from in_comment(comment[1], comment.start(1))
    for comment in BARE_DERIVE.finditer(text):
        yield Piece("error", "each directive needs `% derive` on its own line", comment.start())
    with expander.apart(text, own=True):
        try:
            for item in _Scanner(text, expander, printed).pieces():
                if isinstance(item, Environment) or item.kind in ("inline", "display", "stray"):
                    printed.append(item)
                yield item
        except Exhausted as error:
            yield Piece("error", f"the rest is not read: {error}", min(expander.end, len(text)) * (expander.end > 0))


class _Scanner:
    def __init__(self, text: str, expander: Expander, printed: list[Printed]) -> None:
        self.text, self.expander, self.printed = text, expander, printed
        self.prose: list[Token] = []
        self.depth = 0  # of formulas within formulas
        self.held: Token | None = None  # it ended a formula too early, and is read again

    def pieces(self) -> Iterator[Piece | Environment]:
        while token := self.held or self.expander.next(words=True):
            self.held, text = None, token.text
            if token.start < 0:  # of another file, which is checked by itself
                continue
            if isinstance(token, Failure):
                yield from self.failed(token)
            elif text in _INLINE or text in _DISPLAYS:
                yield from self.flushed()
                yield from self.formula(self.doubled(token))
            elif text[0] == "%":
                yield from self.flushed()
                yield from in_comment(text.lstrip("%"), token.end - len(text.lstrip("%")))
            elif text in HEADINGS:
                yield from self.flushed()
                self.printed.append(token)
                yield Piece("heading", text, token.start, level=HEADINGS.index(text) + 1)
            elif text in _CLOSERS:
                self.prose.clear()
                yield unopened(text, token.start)
            elif text == r"\ensuremath" and self.expander.peek() == "{":
                self.expander.push((token.spelt("$"), *self.argument(), token.spelt("$")))
            elif edge := self.division(token):
                yield from self.flushed()
                yield edge
            elif not text.startswith(OWN) and not any(group.name in PICTURES for group in self.expander.groups[-20:]):
                self.prose.append(token)
                self.printed.append(token)
        yield from self.flushed()

    def division(self, token: Token) -> Environment | None:
        """The edge of a theorem or the like, known by the title that it was declared with, or else by its name."""
        edge = _EDGE.fullmatch(token.text.removeprefix(OWN))
        if not edge:
            return None
        name, begins = edge[2], edge[1] == "begin"
        if name.rstrip("*") == "restatable" and not begins:
            return Environment(name, None, token.start)
        kind = self.restated() if name.rstrip("*") == "restatable" else name
        title = recorded(self.expander, "title", kind) or recorded(self.expander, "title", kind.rstrip("*")) or ""
        division = head.division if (head := titled(title)) else named(title) or named(kind)
        prefix = recorded(self.expander, "prefix", kind)
        return Environment(name, division if begins else None, token.start, prefix, title) if division else None

    def restated(self) -> str:
        """The environment that a `restatable` stands for. Its arguments are left to be read."""
        taken: list[Token] = []
        kind = None
        with suppress(Unreadable):
            for brackets in ("[]", "{}"):
                kind = self.expander.between(brackets[0], brackets[1])
                taken += self.expander.latest if kind is not None else ()
        self.expander.push(taken)
        return joined(kind or ())

    def argument(self) -> tuple[Token, ...]:
        try:
            return self.expander.argument() or (Token(r"\relax"),)
        except Unreadable:
            return (Token(r"\relax"),)

    def doubled(self, token: Token) -> Token:
        """A dollar, with the one that follows it at once."""
        if token.text == "$" and not self.expander.at_space() and self.expander.skip("$"):
            return Token("$$", token.start, self.expander.end)
        return token

    def failed(self, call: Failure) -> Iterator[Piece]:
        """Only a failure that may hide mathematics is the author's concern."""
        written = self.text.startswith(call.text, call.start) or isinstance(call.error, UnclosedEnvironment)
        if isinstance(call.error, Missing):
            yield Piece("error", str(call.error), call.start)
        elif isinstance(call.error, Unclosed) and written:
            yield Piece("error", f"in {call.text}: {call.error}", call.start)

    def flushed(self) -> Iterator[Piece]:
        """The prose so far, by paragraphs. An equation in it comes of a display whose delimiters are not known."""
        tokens, self.prose = self.prose, []
        sign, mathematics = None, False
        for token in (*tokens, Token(PARAGRAPH)):
            if token.text != PARAGRAPH:
                mathematics |= token.text in _ONLY_IN_MATH
                sign = sign or (token if "=" in token.text else None)
                continue
            if sign and mathematics and not self.expander.text.preamble:
                start, end = self.text.rfind("\n", 0, sign.start) + 1, self.text.find("\n", sign.start)
                yield Piece("stray", self.text[start : end if end >= 0 else None], sign.start)
            sign, mathematics = None, False
        yield from _paragraphs(tokens)

    def formula(self, opener: Token) -> Iterator[Piece]:
        expander, tokens = self.expander, [opener] * (opener.text in _ENVIRONMENTS)
        expander.open("$")
        expander.in_math, self.depth = True, self.depth + 1
        collect = self.display if opener.text in _DISPLAYS else self.inline
        closer = (yield from collect(opener, tokens)) if self.depth < MAX_NESTING else None
        self.depth -= 1
        expander.in_math = bool(self.depth)
        expander.close("$")
        if closer is None:
            yield unclosed(opener.text, opener.start)
            return
        own = [token for token in (opener, *tokens, closer) if token.start >= 0]
        start, end = min(token.start for token in own), max(token.end for token in own)
        for token in tokens:  # the text of a file that it inputs stands at its start
            token.start, token.end = max(token.start - start, 0), max(token.end - start, 0)
        formula = Formula.of(self.text[start:end], tokens)
        framed = closer.start != opener.start and self.text.startswith((r"\begin", r"\["), opener.start)
        shown = (
            opener.text in _DISPLAYS
            or (framed and opener.text == "$")
            or not _ROWS.isdisjoint([token.text for token in tokens])
        )
        labels = labels_in("".join([token.space + token.text for token in tokens])) if shown else ()
        yield Piece("display" if shown else "inline", formula.text, start, formula, labels=labels)

    def inline(self, opener: Token, tokens: list[Token]) -> Generator[Piece, None, Token | None]:
        """Adds the formula's tokens, and gives its closer. It ends with its group, as in a table's columns."""
        depth, boxes = 0, self.boxes()
        while token := self.expander.next():
            text = token.text
            if text in _OUTERMOST and self.boxes() > boxes:
                yield from self.formula(token)
                continue
            if text in _OUTERMOST or (text == PARAGRAPH and self.boxes() <= boxes):
                break
            if text == _INLINE[opener.text] and not depth:
                return token
            depth += (text == "{" or text.startswith(r"\begin{")) - (text == "}" or text.startswith(r"\end{"))
            if depth < 0:
                return token
            yield from self.added(token, tokens)
        self.held = token
        return None

    def display(self, opener: Token, tokens: list[Token]) -> Generator[Piece, None, Token | None]:
        """As `inline`. A blank line within it is forgiven, unless prose or another display follows."""
        closers, boxes = [_DISPLAYS[opener.text]], self.boxes()
        broken = in_text = False
        aside = 0  # the depth of braces within \intertext
        while (token := self.expander.next()) and token.text not in HEADINGS:
            token = token if in_text or opener.text != "$$" else self.doubled(token)
            text, again = token.text, token.text in _DISPLAYS and _DISPLAYS[token.text] in closers
            if text in _OUTERMOST and text != "$$" and (aside or self.boxes() > boxes):
                yield from self.formula(token)
                continue
            if text == closers[-1]:
                closers.pop()
                if not closers:
                    tokens += [token] * (opener.text in _ENVIRONMENTS)
                    return token
            elif text in _CLOSERS or (text in _OUTERMOST and (broken or again)) or (broken and opener.text == "$$"):
                break
            elif text in _ENVIRONMENTS:
                closers.append(_ENVIRONMENTS[text])
            if aside or (tokens and tokens[-1].text == r"\intertext"):
                aside = max(0, aside + (text == "{") - (text == "}"))
            broken |= text == PARAGRAPH and bool(tokens)
            in_text ^= text == "$"
            yield from self.added(token, tokens) if text != PARAGRAPH else ()
        self.held = None if token and token.text in _CLOSERS else token
        return None

    def boxes(self) -> int:
        """How many pages within the page are open. A display may stand in one, even inside a formula."""
        return [group.name for group in self.expander.groups].count("minipage")

    def added(self, token: Token, tokens: list[Token]) -> Iterator[Piece]:
        if token.text[0] != "%":
            tokens.append(token.spelt(token.text) if type(token) is Token else token)
        elif token.start >= 0:
            yield from in_comment(token.text.lstrip("%"), token.start)


def _paragraphs(tokens: list[Token]) -> Iterator[Piece]:
    r"""Each with the break that ends it. An \item is one too."""
    words, start = list[str](), 0
    for token in tokens:
        start = start if words else token.start
        if token.text in (PARAGRAPH, r"\item"):
            yield Piece("prose", "".join(words) + "\n\n", start)
            words = []
        else:
            words += token.space, token.text
    if tokens:
        yield Piece("prose", "".join(words) + " ", start if words else tokens[-1].start)
