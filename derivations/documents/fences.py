"""Where a Markdown page has code, and fences of mathematics. markdown-it finds them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_NESTING = 20
_CODE_DIRECTIVE = (
    r"(?i:\{(?:\.|code|=(?!latex|tex)|(?:python3?|i?python|r|julia|ojs|bash|sh|sql|js|css|c|cpp|rcpp|stan|octave|matlab|"
    r"dot|mermaid|graphviz|tikz|raw(?!\} *latex)|eval-rst|literalinclude|sourcecode|jupyter-execute|doctest|testcode|"
    r"pyodide|webr)\b))"
)
_DISPLAY = re.compile(r"\$\$|^[ >]*(?:\\begin\{|\\\[|```\{?math)", re.MULTILINE)
_RST_MATH = re.compile(r"^( *)\.\. math::.*(?:\n(?:\1 +\S.*| *$))*", re.MULTILINE)


class Block(NamedTuple):
    """Lines that are not prose, counted from 0 and without `last`."""

    kind: Literal["code", "indented", "math", "fence", "opener", "closer", "html", "include", "unclosed"]
    first: int
    last: int


def may_hold_code(text: str) -> bool:
    return "```" in text or "~~~" in text or bool(re.search(r"(?:\A|\n[ >\t]*\n|^#.*\n)[ >]*(?:    |\t)", text, re.M))


def holds_markdown(info: str) -> bool:
    """Of a fence, by what follows its opening marks."""
    return info.startswith(("{", "ad-")) and not re.match(_CODE_DIRECTIVE, info)


@cache
def _parser(indented_code: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    unused = ["inline", "text_join", "reference", *["code"] * (not indented_code)]
    return MarkdownIt("commonmark", {"html": True}).disable(unused)


def blocks(text: str, indented_code: bool, line: int = 0, depth: int = 0) -> Iterator[Block]:
    """In order, looking inside the containers that hold more Markdown. A block of mathematics includes its opener."""
    lines, hidden = text.split("\n"), False
    commented, end, rest = text.rpartition("-->")  # of HTML, only a closed comment hides a fence
    for token in _parser(indented_code).parse(re.sub("<(?!!--)", "‹", commented) + end + rest.replace("<", "‹")):
        if token.map is None or token.type not in ("fence", "code_block"):
            continue
        first, last = token.map
        info, content = token.info.strip(), token.content.replace("‹", "<")
        inside = first + 1 + content.count("\n") + (not content.endswith("\n") and bool(content))
        if token.type == "code_block":
            if depth < MAX_NESTING and _in_container(lines, first):
                yield from blocks(content, indented_code, line + first, depth + 1)
            else:
                yield Block("indented", line + first, line + last)
        elif re.match(r"math\b|\{math\}", info):
            yield Block("math", line + first, line + inside)
            yield Block("fence", line + inside, line + last)
        elif re.match(r"\{=html\}|\{raw\} *html|\{include\}", info):
            yield Block("include" if "include" in info else "html", line + first, line + last)
        elif holds_markdown(info) and depth < MAX_NESTING:
            yield Block("opener", line + first, line + first + 1)
            yield from blocks(content, indented_code, line + first + 1, depth + 1)
            yield Block("closer", line + inside, line + last)
        else:
            start, display = first, _DISPLAY.search(content)
            for match in _RST_MATH.finditer(content) if info == "{eval-rst}" else ():
                opening = first + 1 + content.count("\n", 0, match.start())
                yield Block("code", line + start, line + opening)
                start = min(opening + match[0].count("\n") + 1, inside)
                yield Block("math", line + opening, line + start)
            hidden |= bool(display)
            reopened = display and re.compile(rf"^{token.markup}[\w{{]", re.M).search(content, display.start())
            runs_on = (inside >= last and (display or (hidden and not info))) or (
                reopened and info not in ("", "md", "markdown")
            )
            yield Block("unclosed" if runs_on else "code", line + start, line + last)


def _in_container(lines: list[str], first: int) -> bool:
    """Whether indented lines are the body of an admonition, a tab, a footnote or an HTML element."""
    opener = next((lines[n] for n in range(first - 1, -1, -1) if lines[n][:4].strip(" ") and lines[n][0] != "\t"), "")
    return bool(re.match(r"\s*(?:!!!|\?\?\?|=== |\[\^|: |<\w.*>\s*$)", opener))
