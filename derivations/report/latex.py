"""LaTeX's prose as a flow of text, from what the scan handed on: the author's macros are expanded already.

A command that is not known here is left out, and its arguments are kept as words.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from derivations.documents.pieces import Piece, Source
from derivations.documents.references import plain
from derivations.documents.structure import Environment
from derivations.documents.tex import Printed
from derivations.latex.expansion.control import PICTURES
from derivations.latex.expansion.definitions import HEADINGS, VERBATIM
from derivations.latex.expansion.stream import PARAGRAPH
from derivations.latex.tokens import Token
from derivations.report.flow import MAX_DEPTH, Flow, escaped
from derivations.report.formulas import Formulas


def _table(rows: dict[str, str]) -> dict[str, str]:
    return {f"\\{name}": value for names, value in rows.items() for name in names.split()}


_STYLES = _table({"emph textit textsl": "em", "textbf": "strong", "texttt": "code", "underline uline": "u"})
_STYLES |= _table({"textsuperscript": "sup", "textsubscript": "sub"})
_SWITCHES = _table({"em it itshape sl slshape": "em", "bf bfseries": "strong", "tt ttfamily": "code"})
_WORDS = _table(
    {"ldots dots textellipsis": "…", "LaTeX": "LaTeX", "TeX": "TeX", "S": "§", "P": "¶", "qed qedsymbol": " ∎"}
    | {"quad qquad hfill , ; : enspace space": " ", "textbackslash": "\\", "textendash": "–", "textemdash": "—"}
    | {"ss": "ß", "o": "ø", "O": "Ø", "l": "ł", "L": "Ł", "ae": "æ", "aa": "å", "AA": "Å", "i": "ı", "dag": "†"}
    | {"For FOR": "for ", "While WHILE": "while ", "If IF": "if ", "Else ELSE": "else ", "Return RETURN": "return "}
    | {"Require REQUIRE": "Require: ", "Ensure ENSURE": "Ensure: ", "Comment COMMENT": " ▷ "}
    | {sign: sign for sign in "%&#_${}"}
) | {"~": "\xa0", "\\ ": " ", "\\\n": " "}
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "~": "\xa0"}
_ACCENTS = dict(
    zip("'`^\"~=.cvuHr", "\u0301\u0300\u0302\u0308\u0303\u0304\u0307\u0327\u030c\u0306\u030b\u030a", strict=True)
)
_UNPRINTED = _table(  # with the number of arguments that print nothing
    {
        "label index vspace hspace color textcolor colorbox pagestyle thispagestyle bibliography bibliographystyle "
        "graphicspath hypertarget hyperlink parbox phantom vphantom hphantom stepcounter refstepcounter nocite cline "
        "cmidrule rowcolor cellcolor theoremstyle tikzset tikzstyle lstset captionsetup setlist pagenumbering "
        "markright author date linespread selectlanguage bibitem": "1",
        "setcounter addtocounter numberwithin markboth addtocontents fontsize multirow": "2",
        "addcontentsline definecolor pdfbookmark": "3",
        "hyperref pagebreak linebreak nopagebreak footnotemark printbibliography toprule midrule bottomrule": "0",
    }
)
_ARGUMENTS = {"minipage": 1, "subfigure": 1, "wrapfigure": 2, "tabular": 1, "tabularx": 2, "longtable": 1}
_ARGUMENTS |= {"multicols": 1, "thebibliography": 1, "adjustbox": 1, "column": 1, "boxedminipage": 1}
_EDGE = re.compile(r"\\(begin|end)\{(.+?)\*?\}")
_REFERENCE = re.compile(r"\\(?!hyper)\w*ref")
_CITATION = re.compile(r"\\\w*[cC]ite\w*")
_NEW_LINE = re.compile(r"\\(?i:state|statex|for|while|if|else|require|ensure|function|procedure)")
_LENGTH = re.compile(r"\\(?:[vh]skip|kern|parindent|parskip|itemsep|baselineskip|tabcolsep)")
_WORKINGS = re.compile(r"\\(?:\w*@|(?:setbox|[hv]box|wd|ifdim|advance|[hv]skip|[hv]rule|kern|penalty)$)")
_STRUCTURE = re.compile(r"[{}]|\\(?:begin|end)\{")
_DRAWN = frozenset(rf"\end{{{name}}}" for name in PICTURES)
_ALONE = re.compile(r"\\[A-Za-z]+(?:\[[^]\n]*\])?\{[^{}\n]*\}[ \t]*\n")
_CODE = re.compile(r"(\s*)\\(?:verb\*?|url|lstinline|nolinkurl)(?:\{([^{}\n]*)\}|([^\w\s{])(.*?)\3)")


def add(source: Source, printed: Sequence[Printed], formulas: Formulas, flow: Flow) -> None:
    starts = (n + 1 for n, item in enumerate(printed) if _text(item) == r"\begin{document}")
    shown = _without_workings(_without_drawings(printed[next(starts, 0) :], source.text), source.text)
    items = [part for item in shown for part in _parts(item)]
    _Writer(source, items, formulas, flow).write(0, len(items))


def _without_drawings(items: Sequence[Printed], source: str) -> list[Printed]:
    """Of a drawing, the scan hands on only its formulas and its end."""
    kept: list[Printed] = []
    for item in items:
        if isinstance(item, Token) and item.text in _DRAWN:
            start = source.rfind(item.text.replace("end", "begin", 1), 0, item.start)
            while kept and isinstance(last := kept[-1], Piece) and last.kind == "inline" and 0 <= start < last.offset:
                kept.pop()
        kept.append(item)
    return kept


def _without_workings(items: Sequence[Printed], source: str) -> Iterator[Printed]:
    """A macro that measures and places boxes leaves lengths among its words, so only its arguments are kept."""
    calls = {item.start for item in items if isinstance(item, Token) and _WORKINGS.match(item.text)}
    for item in items:
        made = isinstance(item, Token) and item.start in calls and not source.startswith(item.text, item.start)
        if not made or _STRUCTURE.match(_text(item)) or _text(item) in _ACTIONS:
            yield item


def _parts(item: Printed) -> Sequence[Printed]:
    """A run of words is one token, though a bracket in it may close an option, or an ampersand a cell."""
    if not isinstance(item, Token) or not item.text[0].isalnum():
        return [item]
    parts = filter(None, re.split(r"([][&])", item.text))
    return [Token(part, item.start, item.end, item.space * (not number)) for number, part in enumerate(parts)]


def _text(item: Printed) -> str:
    return item.text if isinstance(item, Token) else ""


class _Writer:
    def __init__(self, source: Source, items: Sequence[Printed], formulas: Formulas, flow: Flow) -> None:
        self.source, self.items, self.formulas, self.flow = source, items, formulas, flow
        self.position = self.depth = 0
        self.end = len(items)  # of the group being written
        self.reached = 0  # in the source
        self.closers = _closers(items)
        self.numbers: dict[int, int] = {}  # of the divisions that have labels, by position
        for position, edge, label in self.labelled():
            number = self.numbers.setdefault(position, len(self.numbers) + 1)
            formulas.name(label, _title(edge), number, f"division-{number}")

    def labelled(self) -> Iterator[tuple[int, Environment, str]]:
        """Each label that stands directly in a division, with the division and its position."""
        innermost = None
        for position, item in enumerate(self.items):
            if isinstance(item, Environment):
                innermost = (position, item) if item.division else None
            elif _EDGE.match(_text(item)):
                innermost = None
            elif _text(item) == r"\label" and innermost and position + 1 in self.closers:
                yield *innermost, plain(self.words((position + 2, self.closers[position + 1])))

    def write(self, start: int, end: int, style: str = "") -> None:
        """A group. Its styles end with it."""
        if self.depth >= MAX_DEPTH:
            return
        flow, outer = self.flow, (self.position, self.end, self.flow.styles)
        self.position, self.end, flow.styles = start, end, [*flow.styles, *[style] * bool(style)]
        self.depth += 1
        while self.position < end:
            item, self.position = self.items[self.position], self.position + 1
            if isinstance(item, Token):
                self.gap(item.start, item.end, bool(item.space))
                self.token(item)
            elif isinstance(item, Piece):
                self.gap(item.offset, item.offset + len(item.text), self.source.text[item.offset - 1].isspace())
                self.formulas.put(item, self.source, flow)
            else:
                self.division(item)
        if start < end < len(self.items) and isinstance(closer := self.items[end], Token):
            self.gap(closer.start, closer.end, bool(closer.space))
        self.depth -= 1
        self.position, self.end, flow.styles = outer

    def gap(self, start: int, end: int, spaced: bool) -> None:
        """What stands before an item. Inline code makes no token, so it is taken from the source."""
        if code := _CODE.match(self.source.text, self.reached, start):
            self.flow.text(code[1][:1])
            self.flow.inline(f"<code>{escaped(code[2] or code[4] or '')}</code>")
        self.reached = max(self.reached, end)
        if spaced:
            self.flow.text(" ")

    # Arguments

    def following(self) -> str:
        return _text(self.items[self.position]) if self.position < self.end else ""

    def group(self, opener: str = "{") -> tuple[int, int]:
        """The span within the brackets that come next, which are passed over; or else an empty one."""
        start = self.position
        if self.following() == opener and self.closers.get(start, self.end) < self.end:
            self.position = self.closers[start] + 1
            return start + 1, self.position - 1
        return start, start

    def options(self) -> tuple[int, int]:
        """The last, after any star."""
        self.position += self.following() == "*"
        last = self.group("[")
        while (another := self.group("["))[0] < self.position:
            last = another
        return last

    def words(self, span: tuple[int, int]) -> str:
        return "".join(item.space + item.text for item in self.items[slice(*span)] if isinstance(item, Token)).strip()

    def within(self, before: str, span: tuple[int, int], after: str, style: str = "") -> None:
        if span[0] < span[1]:
            self.flow.styles += [style] * bool(style)
            self.flow.text(before)
            self.write(*span)
            self.flow.text(after)
            del self.flow.styles[len(self.flow.styles) - bool(style) :]

    # Commands

    def token(self, token: Token) -> None:
        flow, text = self.flow, token.text
        if text == "{":
            self.position -= 1
            span = self.group()
            self.write(*span)
            self.position += span[0] == self.position  # it is never closed
        elif text == "&" and flow.boxes[-1].tag == "td":
            flow.close("td")
            flow.open("td")
        elif text[0] != "\\" and text != "~":
            while text[-1] in "-`'" and self.following() == text[-1]:
                text, self.position = text + text[-1], self.position + 1
            flow.text(re.sub("---?|``?|''|~", lambda found: _LIGATURES[found[0]], text.strip("}")))
        elif text in _DRAWN:
            flow.note("drawing")
        elif edge := _EDGE.fullmatch(text):
            self.begin(edge[2], token) if edge[1] == "begin" else flow.close(f"\\{edge[2]}")
        elif action := _ACTIONS.get(text):
            action(self, token)
        else:
            self.command(token)

    def command(self, token: Token) -> None:
        flow, text = self.flow, token.text
        if _NEW_LINE.fullmatch(text):
            flow.end_line()
        if text in _STYLES:
            self.write(*self.group(), _STYLES[text])
        elif text in _SWITCHES:
            flow.styles.append(_SWITCHES[text])
        elif text in _WORDS:
            flow.text(_WORDS[text])
        elif text in _UNPRINTED:
            self.options()
            for _ in range(int(_UNPRINTED[text])):
                self.group()
        elif text[1:] in _ACCENTS:
            self.accent(_ACCENTS[text[1:]])
        elif _REFERENCE.fullmatch(text):
            self.options()
            labels = self.words(self.group()).split(",")
            flow.inline(", ".join(self.formulas.reference(label, bare=text == r"\ref") for label in labels))
        elif _CITATION.fullmatch(text):
            note = self.options()
            flow.text(f"[{self.words(self.group())}")
            self.within(", ", note, "")
            flow.text("]")
        elif _LENGTH.fullmatch(text):
            while re.fullmatch(r"[-=.]|[\d.]+ ?[a-z]{2} *", self.following()):
                self.position += 1
        elif _ALONE.match(self.source.text, token.start) and self.source.text[token.start - 1 : token.start] in "\n":
            flow.end_line()  # such as a heading of a class that is not known
            self.options()
            self.write(*self.group())
            flow.end_line()

    def accent(self, mark: str) -> None:
        letters = self.words(self.group()).lstrip("\\")
        if not letters and (letters := self.following().lstrip("\\")):
            self.position += 1
        self.flow.text(unicodedata.normalize("NFC", letters[:1] + mark + letters[1:]) if letters else "")

    def heading(self, token: Token) -> None:
        self.options()
        self.flow.heading(max(HEADINGS.index(token.text), 1) if token.text in HEADINGS else 1)
        self.write(*self.group())
        self.flow.end_line()

    def item(self, token: Token) -> None:
        flow = self.flow
        lists = [box for box in flow.boxes if box.tag in ("ul", "ol")]
        if lists and flow.boxes[-1] is not lists[-1]:
            flow.close(flow.boxes[[box is lists[-1] for box in flow.boxes].index(True) + 1].name)
        flow.open("li") if lists else flow.end_line()
        self.within("", self.options(), " ", "strong")

    def line_break(self, token: Token) -> None:
        flow = self.flow
        self.options()
        if flow.boxes[-1].tag == "td" and token.text == "\\\\":
            flow.close("tr")
            flow.open("tr")
            flow.open("td")
        elif flow.line:
            flow.inline("<br>")

    def footnote(self, token: Token) -> None:
        self.options()
        self.within(" [note: ", self.group(), "]", "small")

    def caption(self, token: Token) -> None:
        self.options()
        self.flow.start("p", "note")
        self.write(*self.group())
        self.flow.end_line()

    def image(self, token: Token) -> None:
        self.options()
        self.flow.note(f"image: {self.words(self.group()).rpartition('/')[2]}")

    # Environments

    def begin(self, name: str, token: Token) -> None:
        flow = self.flow
        if name in VERBATIM:
            code, end, _ = self.source.text[token.end :].partition(rf"\end{{{name}")
            if (
                end
                and name not in ("comment", "filecontents", "CCSXML")
                and self.source.text.startswith(token.text, token.start)
            ):
                flow.code(code.partition("\n")[2])
            return
        self.options()
        for _ in range(_ARGUMENTS.get(name, 0)):
            self.group()
        if re.search("enum|itemize|description|list$", name):
            flow.open("ol" if "enum" in name else "ul", name=f"\\{name}")
        elif re.match("tabular|longtable", name):
            flow.open("table", name=f"\\{name}")
            flow.open("tr")
            flow.open("td")
        else:
            flow.open("blockquote" if name in ("quote", "quotation", "abstract") else "div", name=f"\\{name}")

    def division(self, edge: Environment) -> None:
        flow = self.flow
        if not edge.division:
            flow.close(f"\\{edge.name}")
            return
        flow.open("section", "box", f"\\{edge.name}")
        flow.start("p", "title")
        flow.text(_title(edge))
        if number := self.numbers.get(self.position - 1):
            flow.inline(f' <span id="division-{number}">{number}</span>')
        self.within(" (", self.options(), ")")
        for _ in range(2 * (edge.name.startswith("restatable") or edge.prefix is not None)):
            self.group()
        flow.end_line()


_ACTIONS: dict[str, Callable[[_Writer, Token], None]] = {
    **dict.fromkeys((*HEADINGS, r"\title", r"\frametitle"), _Writer.heading),
    **dict.fromkeys(("\\\\", r"\newline"), _Writer.line_break),
    **dict.fromkeys((r"\footnote", r"\footnotetext", r"\marginpar", r"\thanks"), _Writer.footnote),
    PARAGRAPH: lambda writer, token: writer.flow.end_line(),
    r"\item": _Writer.item,
    r"\caption": _Writer.caption,
    r"\includegraphics": _Writer.image,
}


def _title(edge: Environment) -> str:
    """A short name, such as `thm`, is no word to print."""
    name = edge.name.rstrip("*")
    word = name if len(name) > 4 and name != "restatable" else edge.division or ""
    return re.sub(r"\\[A-Za-z@]+|[{}]", "", edge.title).strip() or word.capitalize()


def _closers(items: Sequence[Printed]) -> dict[int, int]:
    """The position of the bracket that closes each one. A square one closes within its group and its paragraph."""
    closers, groups = {}, [(-1, list[int]())]  # each open brace, with the square brackets that are open in it
    for position, item in enumerate(items):
        text, squares = _text(item), groups[-1][1]
        if text == "{":
            groups.append((position, []))
        elif text == "}" and groups[1:]:
            closers[groups.pop()[0]] = position
        elif text == "[":
            squares.append(position)
        elif text == "]" and squares:
            closers[squares.pop()] = position
        elif text == PARAGRAPH:
            squares.clear()
    return closers
