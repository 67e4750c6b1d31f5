"""Finds the divisions, labels and references in a scanner's pieces. Only prose is changed: it is cut, and blanked."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct, field

from derivations.documents.outline import Outline
from derivations.documents.pieces import Division, Piece, blank
from derivations.documents.references import CODE, cited, label_after, plain, without_references
from derivations.documents.words import MAX_HEAD, Head, named, proof_end, run_in, subject, titled

_SHARED = r"""\\label\ ?(?:\[\w*\])?\{(?P<label>[^{}\n]{1,200})\}|(?P<caption>\\caption(?:of)?\b)
    |\\(?P<side>begin|end)\ ?\{(?P<environment>[^{}\n]{1,50})\}|(?P<proof>\\proof\b)"""
_LATEX = rf"(?x){_SHARED}|(?P<line>\A|(?<=\\\\)|(?<=\\newline))(?!\\(?:label|begin|end|proof|caption))"
_MARKDOWN = rf"""(?xm){_SHARED}|{CODE}
    |^(?P<quotes>[ \t>]*+)(?:
        :::++(?P<fence>.*)
        |(?:(?<=>)|(?<=>\ ))\[!(?P<callout>.*)
        |:(?:label|name):[ \t]*(?P<option>.*)
        |:(?:class|nonumber|hidden):.*(?P<setting>)
        |\((?P<target>[^()\s]+)\)=[ \t]*$
        |(?P<empty>\n)
        |(?P<line>)(?!\\(?:label|begin|end|proof|caption)|`))"""
_INFO = (
    r"\s*(?:\{\s*(?P<name>[\w:-]+)(?P<options>[^{}]*)\}|\{(?P<attributes>.*)\}|(?:ad-)?(?P<bare>[\w-]+))(?P<title>.*)"
)


class Fence(NamedTuple):
    """The edge of a Markdown fence that holds more Markdown."""

    info: str | None  # what follows the opening marks; None at the closing ones
    offset: int


class Environment(NamedTuple):
    """The edge of a LaTeX environment that is a division."""

    name: str
    division: Division | None  # None at its end
    offset: int
    prefix: str | None = None  # of its label, if that is its second argument
    title: str = ""  # that it was declared with


def structured(found: Iterable[Piece | Fence | Environment], length: int, latex: bool) -> Iterator[Piece]:
    """A directive is handed on at once, since its macros are those of the moment. The rest may wait for labels."""
    reader = _Reader(latex)
    for item in found:
        if isinstance(item, Fence):
            reader.fence(item.info, item.offset, "```")
        elif isinstance(item, Environment):
            reader.environment(item)
        else:
            reader.piece(item)
            if item.kind == "directive":
                yield from reader.outline.hand_on()
    reader.outline.close_to(0, length)
    yield from reader.outline.hand_on()


class _Reader(Struct):
    latex: bool
    outline: Outline = field(default_factory=Outline)
    previous: Piece | Environment | None = None
    mid_sentence: bool = False
    captioned: bool = False  # the next label is a figure's
    targets: tuple[str, ...] = ()  # labels that stand before what they name
    group: tuple[str, ...] | None = None  # the labels of the `subequations` that is open
    text: str = ""  # of the prose being read
    offset: int = 0
    done: int = 0  # how much of it has been added

    def piece(self, piece: Piece) -> None:
        outline, kind = self.outline, piece.kind
        if kind == "prose":
            self.prose(piece)
        elif kind == "heading":
            self.heading(piece)
        elif kind in ("display", "equations"):
            labels = dict.fromkeys((*piece.labels, *self.targets, *(self.group or ())))
            outline.add(piece._replace(labels=tuple(labels)))
            self.targets, self.mid_sentence = (), False
        else:
            outline.add(piece)
            self.mid_sentence |= kind == "inline"
        if kind == "inline" and re.match(r"\$*\s*(?:\(?\\(?:eq)?ref\b|\([^()]*\)\$*$)", piece.text):
            outline.add(Piece("prose", "", piece.offset, cites=cited(piece.text)))
        if kind in ("inline", "display", "equations") and outline.run_in() == "proof" and _ends_proof(piece):
            outline.end_run_in(piece.offset + len(piece.text))
        if kind != "directive" and piece.text:
            self.previous = piece

    def heading(self, piece: Piece) -> None:
        self.outline.end_run_in(piece.offset)
        self.outline.add(piece)
        if not self.latex and (head := titled(piece.text)):
            self.open(head, piece.offset)
        self.targets = ()

    def open(self, head: Head | None, offset: int, closer: str = "", quotes: int = 0) -> None:
        self.outline.open(head, offset, closer, quotes)
        if head:
            self.outline.name(self.targets)
        self.targets = ()

    def environment(self, edge: Environment) -> None:
        if edge.division:
            self.open(Head(edge.division), edge.offset, edge.name)
        else:
            self.outline.close(edge.name, edge.offset)
        self.previous, self.mid_sentence = edge, False

    def fence(self, info: str | None, offset: int, closer: str, quotes: int = 0) -> None:
        self.mid_sentence = False
        if info is None:
            self.outline.close(closer, offset)
            return
        name, head = _fenced(info[:MAX_HEAD])
        if head and name.endswith("-start"):  # it lasts until another fence, and this one holds only its options
            self.open(head, offset, name.removesuffix("start") + "end")
            self.outline.share(closer)
        elif name.endswith("-end"):
            self.outline.close(name, offset)
            self.open(None, offset, closer)
        else:
            self.open(head, offset, closer, quotes)

    # Prose

    def prose(self, piece: Piece) -> None:
        self.text, self.offset, self.done = piece.text, piece.offset, 0
        previous, pieces = self.previous, self.outline.pieces
        if isinstance(previous, Environment) and previous.division:
            self.arguments(previous, 0)
        elif isinstance(previous, Piece) and previous.kind == "heading":
            title = re.match(r"\s*\*?(?:\[[^][]*\])?\s*\{((?:\{[^{}]*\}|[^{}])*)", self.text[:MAX_HEAD])
            if self.latex and title and (head := titled(title[1])):
                self.open(head, previous.offset)
            self.mid_sentence = True
        elif not self.latex and pieces and pieces[-1].kind == "display" and (after := label_after(self.text)):
            pieces[-1], self.text = pieces[-1]._replace(labels=(*pieces[-1].labels, after[0])), after[1]
        blanked: list[re.Match[str]] = []
        for found in re.finditer(_LATEX if self.latex else _MARKDOWN, self.text):
            if self.marked(found, blanked):
                blanked.append(found)
        self.cut(len(self.text), blanked)
        if self.text.strip() or "\n\n" in self.text:
            self.mid_sentence = not self.text.rstrip(" ").endswith(("\n", ".", "\\\\"))

    def marked(self, found: re.Match[str], blanked: list[re.Match[str]]) -> bool:
        """Acts on a piece of markup, and says whether to blank it."""
        kind, outline = found.lastgroup or "", self.outline
        quotes = 0 if self.latex else (found["quotes"] or "").count(">")

        def here() -> int:
            self.cut(found.start(), blanked)
            return self.place(found.start())

        match kind:
            case "line":
                line = self.text[found.end() : found.end() + MAX_HEAD].partition("\n")[0]
                if (head := run_in(line)) and self.starts_paragraph(found.start()):
                    self.open(head, here(), quotes=quotes)
            case "empty" if found.start():
                depths = [depth for depth, frame in enumerate(outline.frames) if frame.quotes > quotes]
                if depths:
                    outline.close_to(depths[0], here())
            case "fence":
                self.fence(found[kind].strip(": \t") or None, here(), ":::")
            case "callout":
                name, _, title = found[kind].partition("]")
                self.fence(f"{{{name}}} {title.lstrip('+-')}", here(), ">", quotes)
            case "target":
                self.targets = (found[kind],)
            case "caption":
                self.captioned = True
            case "label" | "option":
                self.label(plain(found[kind].strip("` ")), in_fence=kind == "option")
            case "proof":
                self.open(Head("proof"), here())
            case "environment":
                name, begins = found[kind], found["side"] == "begin"
                self.captioned &= begins
                if name == "subequations":
                    self.group = () if begins else None
                if self.latex or not (division := named(name)):  # in LaTeX, the scanner has found them
                    return False
                edge = Environment(name, division if begins else None, here())
                self.environment(edge)
                if begins:
                    self.arguments(edge, found.end())
        return kind in ("fence", "target", "label", "option", "setting", "proof", "environment")

    def label(self, label: str, in_fence: bool) -> None:
        if self.group is not None:
            self.group = self.group or (label,)
        elif not self.captioned and not (in_fence and self.outline.run_in()):
            self.outline.name((label,))
        self.captioned = False

    def arguments(self, edge: Environment, start: int) -> None:
        """Takes in the title or the label that follows the beginning of an environment."""
        text = self.text[start : start + MAX_HEAD]
        if edge.prefix is not None and (label := re.match(r"\s*(?:\[.*?\])?\{.*?\}\s*\{([^{}]+)\}", text)):
            self.outline.name((f"{edge.prefix}:{label[1]}".lstrip(":"),))
        if edge.division in ("proof", "solution") and (
            title := re.match(r" ?(\[(?:\[[^][]*\]|[^]])*|\{(?:\{.*?\}|[^{}])*)", text)
        ):
            self.outline.name(cites=subject(title[1]))

    def starts_paragraph(self, start: int) -> bool:
        """A line does too, unless a sentence runs on into it."""
        if not start:
            return not self.mid_sentence
        before = self.text[max(start - MAX_HEAD, 0) : start - 1].rstrip(" \t>")
        if not before:
            return not self.mid_sentence or (isinstance(self.previous, Piece) and self.previous.kind != "inline")
        line = before.rpartition("\n")[2].lstrip(" >")
        after_title = line == before and isinstance(self.previous, Piece) and self.previous.kind == "heading"
        runs_on = before[-1].isascii() and (before[-1].isalpha() or before[-1] == ",")
        return self.latex or after_title or line.startswith(":") or not runs_on

    def place(self, position: int) -> int:
        """LaTeX's prose is not spelt as its source is, but it comes a paragraph at a time."""
        return self.offset + (0 if self.latex else position)

    def cut(self, end: int, blanked: list[re.Match[str]]) -> None:
        """Adds the prose up to a position, with spaces in place of some matches."""
        parts, start = list[str](), self.done
        for found in blanked:
            parts += self.text[self.done : found.start()], blank(found)
            self.done = found.end()
        text, self.done = "".join(parts) + self.text[self.done : end], end
        blanked.clear()
        if self.outline.run_in() == "proof" and (qed := proof_end(text)):
            self.add(text[: qed.end()], start)
            text, start = text[qed.end() :], start + qed.end()
            self.outline.end_run_in(self.place(start))
        self.add(text, start)

    def add(self, text: str, start: int) -> None:
        if text:
            text, cites = without_references(text)
            self.outline.add(Piece("prose", text, self.place(start), cites=cites))


def _ends_proof(formula: Piece) -> bool:
    """Whether a proof's last sign is all of an inline formula, or the last thing in a display."""
    text = re.sub(r"\\end\{\w+\*?\}|\\(?:hfill|q?quad|tag\*?|text|[][(),;])|[\s${}.]", " ", formula.text[-MAX_HEAD:])
    words = text.replace("\\", " \\").split()
    return bool(words and (formula.kind != "inline" or len(words) == 1) and proof_end(words[-1]))


def _fenced(info: str) -> tuple[str, Head | None]:
    """The name of a fence or a callout, and the division that it opens."""
    found = re.match(_INFO, info)
    if not found:
        return "", None
    name, title, attributes = found["name"] or found["bare"] or "", found["title"].strip(), found["attributes"] or ""
    labels = re.findall(r"(?<!\S)#([\w:.-]+)", attributes)
    labels += re.findall(r"^[ ,]+(?:label ?= ?)?[\"']?([\w-]+)[\"']? *(?:,|$)", found["options"] or "")
    classes = re.findall(r"(?<!\S)\.([\w-]+)", attributes)
    names = (name.removesuffix("-start"), *classes, *(label.partition("-")[0] for label in labels if "-" in label))
    if option := re.search(r"\b(?:name|title) ?= ?\"([^\"]*)", info):
        title = option[1]
    division, head = next(filter(None, map(named, names)), None), titled(title)
    if head and division in (None, "remark", head.division):  # a plain box takes its kind from its title
        return name, head._replace(labels=(*labels, *head.labels))
    if division in ("proof", "solution"):
        is_label = name.startswith("solution") and title and " " not in title
        return name, Head(division, tuple(labels), (title,) if is_label else subject(title))
    number = re.match(r"\d+(?:\.\d+)*", title)
    return name, Head(division, (*labels, *([number[0]] if number else ()))) if division else None
