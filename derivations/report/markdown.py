"""Markdown as a flow of text. The mathematics is what the scan found, so the page and the verdicts agree.

Links and images become words, and of raw HTML only the emphasis is kept.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from derivations.documents.fences import MAX_NESTING, holds_markdown
from derivations.documents.markdown import FRONT_MATTER
from derivations.documents.pieces import Piece, Source, Stretch
from derivations.documents.references import cited, label_after
from derivations.documents.words import named
from derivations.report.flow import Flow, escaped
from derivations.report.formulas import Formulas

_STAND_IN = re.compile("\ue000(\\d{1,9})\ue001")  # for a formula, by its offset
_TITLE = re.compile(r"^title:[ \t]*[\"']?([^>|\n].*?)[\"']?[ \t]*$", re.MULTILINE)
_MATH_FENCE = re.compile(r"(?P<before>.*?)(?P<marks>```+|~~~+|\.\. math::)")
_OPTIONS = re.compile(r"\A(?:---\n.*?\n---\n|(?:[ \t]*:[\w-]+:(?!`)[^\n]*\n)+)", re.DOTALL)
_BOX = re.compile(r"(?:\{(?P<inside>[^{}]*)\}|(?:ad-)?(?P<bare>[\w-]+)[+-]?)\s*(?P<title>.*)")
_LINE = re.compile(  # a whole line that is markup
    r"""(?x):::+(?P<fence>.*)|(?:!!!|\?\?\?\+?)\ (?P<admonition>.*)|\[!(?P<callout>\w+\].*)
    |\([^()\s]+\)=\s*$|\+\+\+.*|:(?:(?:eq)?label|width|height|(?:begin|end)_tab):`[^`]*`\s*$
    |:(?:label|name|class|nonumber|hidden|width|height|align|alt|open|tags|sync|end_tab):(?:\s.*)?$"""
)
_INLINE = re.compile(
    r"""(?x)(?P<reference>\\(?:eq|auto|[cC])?ref\{[^{}]+\}|\\@ref\([^()]+\)|(?<!\w)@(?i:eq|thm|lem|cor|prp|def)[-:][\w:-]*\w)
    |[{:](?P<role>[a-z][\w:-]{0,30})[}:]`(?P<content>[^`]+)`
    |\[\^(?P<footnote>[^][\s]{1,50})\]
    |(?P<template>\{%.{0,5000}?%\}|\{\{<.{0,5000}?>\}\})
    |\{(?::\ ?[.\#\w]|\ ?[.\#][A-Za-z]|-\}|(?:width|height)=)[^{}\n]{0,300}(?:\}|(?<=\}))
    |\\(?P<side>begin|end)\{(?P<environment>\w+\*?)\}|\\label\{[^{}]*\}""",
    re.DOTALL,
)
_CITING = ("eq", "eqref", "ref", "numref", "prf:ref", "math:numref")
_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z\d]*)")
_STYLES = {"b": "strong", "i": "em"} | {tag: tag for tag in ("strong", "em", "s", "u", "sub", "sup", "code")}
_BREAKS = re.compile(r"p|div|center|h[1-6r]|[uod]l|li|d[td]|table|tr|blockquote|details|summary|fig(?:ure|caption)|pre")
_PLAIN = re.compile(r"a|span|font|small|big|mark|t(?:[dht]|head|body)|label|kbd|abbr|cite|ins|del|section|caption")
_SCRIPTING = re.compile(r"^(?:import .* from .*|export (?:const|default) .*;)$|</?[A-Z]\w*(?: [^<>\ue000]*)?/?>", re.M)
_WIDE = re.compile("[\u3000-\u9fff\uff00-\uffef]{2}")  # scripts that have no spaces


def add(
    source: Source, pieces: Sequence[Piece], stretches: Sequence[Stretch], formulas: Formulas, flow: Flow, mdx: bool
) -> None:
    found = {piece.offset: piece for piece in pieces if piece.kind in ("inline", "display")}
    text = "".join(_with_stand_ins(source.text, stretches))
    if header := FRONT_MATTER.match(text):
        title = _TITLE.search(header[1])
        text = (f"# {title[1]}\n" if title else "") + text[header.end() :]
    if mdx:
        text = _SCRIPTING.sub("", text)
    _Writer(source, found, formulas, flow).blocks(text, 0)
    flow.end_line()


def _with_stand_ins(text: str, stretches: Sequence[Stretch]) -> Iterator[str]:
    text, position = text.replace("\ue000", "\ufffd"), 0
    for start, end, formula in stretches:
        yield text[position:start]
        position = max(position, end)
        if formula is None:
            continue
        fence = _MATH_FENCE.match(text, start, formula) if text[start - 1 : start] in "\n" else None
        if fence:
            closer = re.compile(rf"[ \t>]*{re.escape(fence['marks'])}+[ \t]*\n?").match(text, end)
            position = closer.end() if closer else end
            yield f"{fence['before']}\ue000{formula}\ue001\n"
            continue
        yield f"\ue000{formula}\ue001"
        if text[end - 2 : end] == "$$" and (label := label_after(after := text[end : end + 500])):
            position += next((n for n in range(len(after), 0, -1) if after[n - 1] != label[1][n - 1]), 0)
    yield text[position:]


class _Writer:
    def __init__(self, source: Source, pieces: dict[int, Piece], formulas: Formulas, flow: Flow) -> None:
        self.source, self.pieces, self.formulas, self.flow = source, pieces, formulas, flow

    def blocks(self, text: str, depth: int) -> None:
        flow, contained = self.flow, False
        for token in _parser().parse(text):
            kind, _, side = token.type.rpartition("_")
            if kind == "heading" and side == "open":
                flow.heading(int(token.tag[1]))
            elif kind in ("heading", "paragraph"):
                flow.end_line()
                flow.styles.clear()
            elif token.nesting > 0:
                flow.open(token.tag, first=int(token.attrs.get("start", 1)))
            elif token.nesting < 0:
                flow.close(token.tag)
            elif token.type == "inline":
                self.inline(token.children or ())
            elif token.type == "hr":
                flow.start("hr")
                flow.end_line()
            elif token.type == "markup":
                self.line(token.meta["found"])
            elif depth < MAX_NESTING and holds_markdown(token.info.strip()):
                self.box(token.info.strip(), f"fence {depth}")
                self.blocks(_OPTIONS.sub("", token.content), depth + 1)
                flow.close(f"fence {depth}")
            elif depth < MAX_NESTING and not token.markup and (contained or _STAND_IN.search(token.content)):
                self.blocks(token.content, depth + 1)
            else:
                self.code(token.content)
            contained = token.type == "markup"

    def code(self, text: str) -> None:
        for number, part in enumerate(_STAND_IN.split(_OPTIONS.sub("", text))):
            if number % 2:
                self.formula(part)
            elif part.strip():
                self.flow.code(part)

    def line(self, found: re.Match[str]) -> None:
        flow = self.flow
        flow.end_line()
        if found.lastgroup == "fence":
            info = found["fence"].strip(": \t")
            self.box(info, ":::") if info else flow.close(":::")
        elif found.lastgroup:
            self.title(found[found.lastgroup].replace("]", " ", found.lastgroup == "callout").replace('"', ""))

    def box(self, info: str, name: str) -> None:
        self.flow.open("section", "box", name)
        self.title(info)

    def title(self, info: str) -> None:
        """Such as "Theorem (Bayes)", from what follows the marks of a fence."""
        found = _BOX.match(info)
        if not found:
            return self.inline(_parsed(info))
        inside = found["inside"] or found["bare"] or ""
        option = re.search(r"\b(?:name|title) ?= ?\"([^\"]*)", inside)
        title = option[1] if option else found["title"]
        words = re.findall(r"(?<![^\s.#:])(?:callout-)?([A-Za-z][\w-]*)", re.sub(r"\S+=(?:\"[^\"]*\"|\S*)", "", inside))
        kind = (words[-1] if inside.startswith("prf:") else words[0]) if words else ""
        if inside.lstrip().startswith(("#", ".")) and "callout-" not in inside:
            kind = next(filter(None, (named(word.partition("-")[0]) for word in words)), "")
        kind = (
            ""
            if kind in ("admonition", title.lower()) or kind.endswith("-end")
            else kind.removesuffix("-start").capitalize()
        )
        if said := f"{kind} ({title})" if kind and title else kind or title:
            self.flow.start("p", "title")
            self.inline(_parsed(said))
        return self.flow.end_line()

    def inline(self, tokens: Sequence[Token]) -> None:
        flow = self.flow
        for number, token in enumerate(tokens):
            if token.nesting:
                self.style("u" if token.tag == "a" else token.tag, token.nesting > 0)
            elif token.type == "code_inline":
                flow.styles.append("code")
                self.text(token.content)
                flow.styles.pop()
            elif token.type == "softbreak":
                around = "".join(each.content[-1:] for each in tokens[number - 1 : number])
                around += "".join(each.content[:1] for each in tokens[number + 1 : number + 2])
                flow.text("" if _WIDE.match(around) else " ")
            elif token.type == "hardbreak":
                self.line_break()
            elif token.type == "image":
                self.aside("image", token.children or ())
            elif token.type == "html_inline":
                self.html(token.content)
            elif token.type == "markup":
                self.markup(token.meta["found"])
            else:
                self.text(token.content)

    def text(self, text: str) -> None:
        for number, part in enumerate(_STAND_IN.split(text)):
            self.formula(part) if number % 2 else self.flow.text(part)

    def formula(self, offset: str) -> None:
        if piece := self.pieces.pop(int(offset), None):
            self.formulas.put(piece, self.source, self.flow)

    def style(self, tag: str, opens: bool) -> None:
        if opens:
            self.flow.styles.append(tag)
        elif tag in self.flow.styles:
            self.flow.styles.remove(tag)

    def line_break(self) -> None:
        if self.flow.line:
            self.flow.inline("<br>")

    def aside(self, what: str, words: Sequence[Token]) -> None:
        self.style("small", opens=True)
        self.text(f" [{what}: " if words else f" [{what}")
        self.inline(words)
        self.text("] ")
        self.style("small", opens=False)

    def html(self, source: str) -> None:
        found = _TAG.match(source)
        tag = found[2].lower() if found else ""
        if found and tag in _STYLES:
            self.style(_STYLES[tag], not found[1])
        elif tag == "br":
            self.line_break()
        elif tag == "img":
            words = re.search(r"\balt=([\"'])(.*?)\1", source)
            self.aside("image", _parsed(words[2] if words else ""))
        elif _BREAKS.fullmatch(tag):
            self.flow.end_line()
        elif tag in ("td", "th"):
            self.flow.text(" ")
        elif not _PLAIN.fullmatch(tag):
            self.text(source)

    def markup(self, found: re.Match[str]) -> None:
        flow = self.flow
        if found["reference"] or found["role"] in _CITING:
            bare = found[0].startswith((r"\ref", r"\@ref"))
            words = (found["content"] or "").partition("<")
            references = (self.formulas.reference(label, bare) for label in cited(found[0]))
            flow.inline(escaped(words[0].strip()) if words[0] and words[1] else ", ".join(references))
        elif found["role"]:
            words = found["content"].partition("<")[0].strip() or found["content"]
            self.text(f"[{words}]" if "cite" in found["role"] else words)
        elif found["footnote"]:
            flow.inline(f"<sup>{escaped(found['footnote'])}</sup>")
        elif found["template"]:
            for said in re.findall(r"\b(?:note|description|caption|content)=\"([^\"]*)\"", found[0]):
                self.aside("note", _parsed(said))
        elif found["environment"] and not named(found["environment"]):
            self.text(found[0])
        elif found["side"] == "begin":
            self.box(found["environment"].rstrip("*"), found["environment"] + " environment")
        elif found["side"]:
            flow.close(found["environment"] + " environment")


def _parsed(line: str) -> Sequence[Token]:
    return _parser().parseInline(line)[0].children or ()


@cache
def _parser() -> MarkdownIt:
    """A block of HTML would hide the Markdown within it, so tags are met one at a time."""
    parser = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"]).disable("html_block")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # no address reaches the page
    parser.block.ruler.before("table", "markup", _markup_line, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.inline.ruler.before("escape", "markup", _inline_markup)
    return parser


def _markup_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    found = _LINE.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not found or state.is_code_block(line):
        return False
    if not silent:
        state.push("markup", "", 0).meta["found"] = found
        state.line = line + 1
    return True


def _inline_markup(state: StateInline, silent: bool) -> bool:
    found = _INLINE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("markup", "", 0).meta["found"] = found
    state.pos = found.end()
    return True
