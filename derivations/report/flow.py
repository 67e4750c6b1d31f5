"""A document's text as HTML. Whatever order the calls come in, the elements nest, and text is escaped.

Each element is as urgent as what it holds or introduces, so that a style sheet can hide the rest.
"""

import html
from collections.abc import Iterator
from enum import IntEnum
from typing import Protocol

from markupsafe import Markup
from msgspec import Struct, field

from derivations.present.safe import printable

MAX_DEPTH = 40  # what opens deeper is passed over
HEADINGS = ("h2", "h3", "h4", "h5", "h6")


class Urgency(IntEnum):
    failing = 0
    unsettled = 1
    calm = 2


class Block(Protocol):
    """What a template sets."""

    @property
    def urgency(self) -> Urgency: ...


class Element(Struct):
    tag: str
    kind: str = ""  # its class
    name: str = ""  # by which it is closed
    children: list["Element | Block | str"] = field(default_factory=list)  # a string is HTML
    urgency: Urgency = Urgency.calm
    count: int = 0  # the number of a list's latest item, or an item's own


def escaped(text: str) -> str:
    return html.escape(printable(text))


class Flow:
    """Tags and classes come from the caller's own tables, never from a document."""

    def __init__(self) -> None:
        self.boxes = [Element("article")]  # those that are open
        self.line: Element | None = None  # the paragraph or the heading being written
        self.styles: list[str] = []  # the tags around text, such as "em"

    def text(self, text: str) -> None:
        if self.line or text.strip():
            self.inline(escaped(text))

    def inline(self, markup: str) -> None:
        for tag in dict.fromkeys(self.styles):
            markup = f"<{tag}>{markup}</{tag}>"
        (self.line or self.start("p")).children.append(markup)

    def note(self, text: str) -> None:
        """Words that stand for something that is not shown, such as a picture."""
        self.inline(f'<span class="note">[{escaped(text)}]</span>')

    def code(self, text: str) -> None:
        lines = (escaped(line.expandtabs(4)) for line in text.strip("\n").split("\n"))
        self.block(Element("pre", children=["\n".join(lines)]))

    def start(self, tag: str, kind: str = "") -> Element:
        """A paragraph or a heading, which the next block ends."""
        self.block(line := Element(tag, kind))
        self.line = line
        return line

    def heading(self, level: int) -> None:
        self.start(HEADINGS[min(level, len(HEADINGS)) - 1])

    def end_line(self) -> None:
        self.line = None

    def block(self, block: Element | Block) -> None:
        self.line = None
        self.boxes[-1].children.append(block)

    def open(self, tag: str, kind: str = "", name: str = "", first: int = 1) -> None:
        """`first` is the number of a list's first item."""
        parent, box = self.boxes[-1], Element(tag, kind, name or tag, count=first - 1)
        if tag == "li" and parent.tag == "ol":
            box.count = parent.count = parent.count + 1
        self.line = None
        if len(self.boxes) < MAX_DEPTH:
            self.block(box)
            self.boxes.append(box)

    def close(self, name: str) -> None:
        """The innermost box of a name, if one is open, and those within it."""
        if depths := [depth for depth, box in enumerate(self.boxes) if box.name == name]:
            del self.boxes[depths[-1] :]
            self.line = None

    def parts(self) -> list[Markup | Block]:
        _rank(self.boxes[0])
        return [Markup(part) if isinstance(part, str) else part for part in _inside(self.boxes[0])]


def _rank(box: Element) -> None:
    """A paragraph introduces the block after it, a heading its section, and a title its box."""
    following, sections = Urgency.calm, dict.fromkeys(HEADINGS, Urgency.calm)
    for child in reversed(box.children):
        if isinstance(child, str):
            continue
        if isinstance(child, Element):
            _rank(child)
            if child.tag in HEADINGS:
                child.urgency = sections[child.tag]
                sections |= {tag: Urgency.calm for tag in HEADINGS if tag >= child.tag}
            elif child.tag == "p":
                child.urgency = box.urgency if child.kind == "title" else following
        if isinstance(child, Element) and child.tag in ("p", *HEADINGS):
            following = Urgency.calm
        elif (following := child.urgency) < Urgency.calm:
            sections = {tag: min(urgency, following) for tag, urgency in sections.items()}
            box.urgency = min(box.urgency, following)


def _inside(box: Element) -> Iterator[str | Block]:
    for child in box.children:
        if not isinstance(child, Element):
            yield child
            continue
        value = f' value="{child.count}"' if child.tag == "li" and child.count else ""
        kinds = f"{child.kind} {child.urgency.name}".strip()
        yield f'<{child.tag} class="{kinds}"{value}>'
        yield from _inside(child)
        yield f"</{child.tag}>\n" if child.tag != "hr" else "\n"
