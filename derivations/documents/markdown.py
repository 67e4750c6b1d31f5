"""Cuts Markdown into pieces: GitHub's, MyST, Quarto and kramdown, with bare amsmath environments.

markdown-it says where the code is. The dialects disagree on where mathematics may stand, so it is found in the rest.
"""

import html
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from derivations.documents.pieces import ENVIRONMENT, MAX_LENGTH, Piece, Source, blank, directives, without_comments
from derivations.documents.tex import definition

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_NESTING = 20
FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=[ \t]*[#\w\"'-].*:|#)(.*?\n)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_CODE_CELL = re.compile(
    r"\{(?:\.|code|=(?!latex|tex)|(?:python3?|i?python|r|julia|ojs|bash|sh|sql|js|css|c|cpp|rcpp|stan|octave|matlab|dot|"
    r"mermaid|graphviz|tikz|raw|eval-rst|literalinclude|sourcecode|jupyter-execute|doctest|testcode|pyodide|webr)\b)",
    re.IGNORECASE,
)
_OPENING = re.compile(
    rf"""(?P<comment><!--)
    |(?P<dollars>\$\$)
    |(?P<bracket>\\\\?\[)
    |\\begin\s*\{{(?P<environment>{ENVIRONMENT})\}}
    |(?P<liquid>\{{%\ *math\ *%\}})
    |(?P<colons>:::+)\ *\{{math\}}.*
    |<(?P<tag>pre|code|script|style)\b[^<>]*>
    |(?P<macros>\\(?:(?:re)?newcommand|providecommand|def|let|DeclareMathOperator)\b)
    |(?:\{{\{{<\ *include\ +|\{{%-?\ *include(?:_relative)?\ +|\\input\{{)(?P<input>[^\s{{}}]+)
    |^\#{{1,6}}[ \t]+(?=(?P<heading>.*))
    |(?:\{{math\}}`|\$`)(?P<role>[^`]+)`\$?
    |\\\\?\((?P<round>(?:[^\n]|\n(?![ \t]*\n)){{1,2000}}?)\\\\?\)
    |\$(?P<inline>(?:[^$\\\n]|\\.|\n(?![ \t]*\n)){{1,2000}}+)\$(?!\d|\$(?![^$\n]+\$(?!\$)))
    |(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t]*\n)){{1,2000}}?(?<!`)(?P=ticks)(?!`)
    |\\[\\$`]""",
    re.VERBOSE | re.MULTILINE,
)
_DERIVE = re.compile(r"-*\s*derive(?![\w-]):?")
_DOLLARS = re.compile(r"(?<!(?<!\\)\\)\$\$")
_NEW_PARAGRAPH = re.compile(r"\n[ \t]*\n(?:#{1,6} |[^\n\\{}=^_]*?(?:(?:[^\W\d_]{2,} ){3}|[\u3040-\u9fff]{6}))")
_ESCAPE = re.compile(r"&(?:lt|gt|amp|nbsp);|(?<!\\)\\[_*]")
_OPTION = re.compile(r"\A\s*---\n.*?\n\s*---|^[ \t]*:[\w-]+:[^\n]*", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    """Lines that are not prose, counted from 0 and without `last`."""

    kind: Literal["code", "indented", "math", "fence"]
    first: int
    last: int


def scan(source: Source) -> Iterator[Piece]:
    text, done = source.text, 0
    header = FRONT_MATTER.match(text)
    if header:
        text = blank(header) + text[header.end() :]
    kramdown = _is_kramdown(text, header[1] if header else "")
    may_hold_code = (
        "```" in text or "~~~" in text or re.search(r"(?:\A|\n[ >\t]*\n|^#.*\n)[ >]*(?:    |\t)", text, re.M)
    )
    for block in _blocks(text) if may_hold_code else ():
        start, end = source.starts[block.first], source.starts[min(block.last, len(source.starts) - 1)]
        if block.kind == "indented" and _within_display(text[done:start]):
            continue
        yield from _prose(text, done, start, kramdown)
        if block.kind == "math":
            yield _display(text, start, end, source.starts[block.first - 1])
        done = end
    yield from _prose(text, done, len(text), kramdown)


def _is_kramdown(text: str, header: str) -> bool:
    """Whether `$$` within a sentence is inline: the page is Jekyll's, or it writes lone symbols that way."""
    lone_symbols = sum(bool(re.fullmatch(r" ?\\?[A-Za-z]+ ?", inside)) for inside in text.split("$$")[1::2])
    return lone_symbols > 1 or bool(re.search(r"^layout:", header, re.MULTILINE))


def _within_display(before: str) -> bool:
    return len(_DOLLARS.findall(before)) % 2 == 1 or before.count("\\begin{") > before.count("\\end{")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join", "reference"])


def _blocks(text: str, line: int = 0, depth: int = 0) -> Iterator[Block]:
    """Code and `math` fences, looking inside the containers that hold more Markdown."""
    lines = text.split("\n")
    for token in _parser().parse(text):
        if token.map is None or token.type not in ("fence", "code_block"):
            continue
        first, last = token.map
        info, inside = token.info.strip(), first + 1 + token.content.count("\n")
        if token.type == "code_block":
            if depth < MAX_NESTING and _in_container(lines, first):
                yield from _blocks(token.content, line + first, depth + 1)
            else:
                yield Block("indented", line + first, line + last)
        elif re.match(r"math\b|\{math\}", info):
            yield Block("fence", line + first, line + first + 1)
            yield Block("math", line + first + 1, line + inside)
            yield Block("fence", line + inside, line + last)
        elif info.startswith("{") and not _CODE_CELL.match(info) and depth < MAX_NESTING:
            yield Block("fence", line + first, line + first + 1)
            yield from _blocks(token.content, line + first + 1, depth + 1)
            yield Block("fence", line + inside, line + last)
        else:
            yield Block("code", line + first, line + last)


def _in_container(lines: list[str], first: int) -> bool:
    """Whether indented lines are the body of an admonition, a tab, a footnote or an HTML element."""
    opener = next((lines[n] for n in range(first - 1, -1, -1) if lines[n][:4].strip(" ") and lines[n][0] != "\t"), "")
    return bool(re.match(r"\s*(?:!!!|\?\?\?|=== |\[\^|: |<\w[^>]*>\s*$)", opener))


def _prose(text: str, done: int, end: int, kramdown: bool) -> Iterator[Piece]:
    """The pieces of a stretch without code blocks."""
    position, absent = done, set[str]()
    while match := _OPENING.search(text, position, end):
        pieces, position = _opened(text, match, end, kramdown, absent)
        if pieces is not None:
            yield Piece("prose", text[done : match.start()], done)
            yield from pieces
            done = position
    yield Piece("prose", text[done:end], done)


def _opened(
    text: str, match: re.Match[str], end: int, kramdown: bool, absent: set[str]
) -> tuple[list[Piece] | None, int]:
    """What starts at a match, or None if it is only prose, and where to go on.

    `absent` holds the closers that are known not to come, so that no stretch is searched for one twice.
    """
    start, after, kind = match.start(), match.end(), match.lastgroup

    def closing(pattern: str) -> re.Match[str] | None:
        found = None if pattern in absent else re.compile(pattern).search(text, after, end)
        absent.update(() if found else [pattern])
        return found

    match kind:
        case "comment":
            close, derive = closing("-?-->"), _DERIVE.match(text, after)
            if close is None:
                return [Piece("error", "this `<!-- derive` comment is never closed", start)] if derive else None, after
            body = _unquoted(text, derive.end(), close.start(), start) if derive else ""
            return directives(body, derive.end() if derive else after), close.end()
        case "dollars":
            close = _DOLLARS.search(text, after, end)
            if close is None or _NEW_PARAGRAPH.search(text, after, close.start()):
                return [Piece("unclosed", "$$", start)], after
            piece = _display(text, after, close.start(), start)
            in_sentence = kramdown and _in_sentence(text, start, close.end())
            return [piece._replace(kind="inline") if in_sentence else piece], close.end()
        case "bracket":
            close = re.compile(re.escape(match[0][:-1] + "]")).search(text, after, min(after + MAX_LENGTH, end))
            body = text[after : close.start()] if close else ""
            if close is None or not re.search(r"[=<>]|\\[A-Za-z]", body) or re.search(r"\$|\n\s*\n|://", body):
                return None, after  # an escaped bracket, as around a citation
            return [_display(text, after, close.start(), start)], close.end()
        case "environment":
            if close := closing(rf"\\end\s*\{{{re.escape(match[kind])}\}}"):
                return [_display(text, start, close.end(), start)], close.end()
            return [Piece("unclosed", match[0], start)], after
        case "colons" | "liquid":
            if close := closing(match[kind] if kind == "colons" else r"\{% *endmath *%\}"):
                return [_display(text, after, close.start(), start)], close.end()
            return [Piece("unclosed", match[0], start)], after
        case "tag":
            close = closing(f"</{match[kind]}>")
            if close and "math/tex" in match[0]:
                piece = _display(text, after, close.start(), start)
                return [piece if "display" in match[0] else piece._replace(kind="inline")], close.end()
            return ([], close.end()) if close else (None, after)
        case "macros":
            found = definition(text, start)
            return ([found[0]], min(found[1], end)) if found else (None, after)
        case "input":
            return [Piece("input", match[kind], start)], after
        case "heading":
            return [Piece("heading", match[kind], start)], after
        case "role" | "round" | "inline":
            if kind == "inline" and "<!--" in match[0]:
                return None, start + 1
            return [_display(text, *match.span(kind), start)._replace(kind="inline")], after
    return None, after


def _in_sentence(text: str, start: int, end: int) -> bool:
    before = text[text.rfind("\n", 0, start) + 1 : start]
    after = text[end : end + 200].partition("\n")[0]
    return bool(re.search(r"[^\W\d]|\|", re.sub(r"<[^<>]*>", "", before)) or re.match(r"[\s,.:]*[^\W\d]", after))


def _unquoted(text: str, start: int, end: int, opening: int) -> str:
    """A stretch without the marks of the block quote that it opens in."""
    line = text[text.rfind("\n", 0, opening) + 1 : opening + 20]
    depth = line[: len(line) - len(line.lstrip("> \t"))].count(">")
    if not depth:
        return text[start:end]
    return re.sub(rf"(?<=\n)(?:[ \t]*>){{1,{depth}}}", blank, text[start - 1 : end])[1:]


def _display(text: str, start: int, end: int, opening: int) -> Piece:
    tex = _OPTION.sub(blank, _unquoted(text, start, end, opening))
    tex = _ESCAPE.sub(lambda match: html.unescape(match[0]).lstrip("\\").rjust(len(match[0])), tex)
    return Piece("display", without_comments(tex), start)
