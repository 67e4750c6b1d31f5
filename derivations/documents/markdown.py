"""Cuts Markdown into pieces: GitHub's, MyST, Quarto, kramdown, MDX and Obsidian, with bare amsmath environments.

`fences` says where the code is. The dialects disagree on where mathematics may stand, so it is found in the rest.
"""

import html
import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct, field

from derivations.documents.fences import Block, blocks, may_hold_code
from derivations.documents.pieces import ROWS, Piece, Source, Stretch, blank, in_comment, unclosed, unopened
from derivations.documents.references import labels_in
from derivations.documents.scripts import DEFINER
from derivations.documents.structure import Fence, structured
from derivations.latex.expansion.definitions import DISPLAYS
from derivations.latex.expansion.formulas import definitions_end

MAX_LENGTH = 20_000  # of what a bracket that may be a citation holds
FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=(?:[ \t]*(?:#[^\n]*)?\n)*+[ \t]*[\w\"'-][^\n]*:)(.*?\n)(?:---|\.\.\.)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_ENVIRONMENT = rf"(?:{'|'.join(DISPLAYS + ROWS)})(?:\\?\*)?"
_OPENING = re.compile(
    rf"""(?P<comment><!--|\{{/\*|%%)
    |^[ \t]*%+(?!%)(?P<percent>.*)
    |(?P<dollars>\$\$)
    |(?P<bracket>\\\\?\[)
    |\\begin\s*\{{(?P<environment>[\w*\\]+)\}}
    |(?P<closer>\\end\s*\{{{_ENVIRONMENT}\}})
    |(?P<liquid>\{{%\ *math\ *%\}})
    |\{{(?:%-?|\{{<)\ *(?P<template>comment|highlight|codeblock)\b
    |(?P<colons>:::+)\ *\{{math\}}
    |(?P<unseen>:::+)\ *(?:\{{(?:code[\w-]*|mermaid)\}}|(?:\{{\.)?(?:content-)?hidden\}}?\ *$)
    |<(?P<tag>pre|code|script|style)\b[^<>]*>
    |(?P<macros>{DEFINER})
    |(?:(?<!\{{)\{{\{{<\ *include\ +|\\input\{{)(?P<input>[^\s{{}}>]+)
    |\{{%-?\ *include(?:_relative)?\ +(?P<include>[^\s{{}}]+)
    |^\#{{1,6}}[ \t]+(?=(?P<heading>.*))
    |(?<=[\w?]\n)(?P<underline>===+|---+)[ \t]*$
    |(?:\{{math\}}`|\$`)(?P<role>[^`]+)`\$?
    |\\\\?\((?P<round>(?:[^\n]|\n(?![ \t]*\n)){{1,2000}}?)\\\\?\)
    |\$(?P<inline>(?:[^$\\\n]|\\.|\n(?![ \t]*\n)){{1,2000}}+)\$(?!\d|\$(?![^$\n]+\$(?!\$)))
    |(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t]*\n)){{1,2000}}?(?<!`)(?P=ticks)(?!`)
    |\\[\\$`]""",
    re.VERBOSE | re.MULTILINE,
)
_DOLLARS = re.compile(r"(?<!(?<!\\)\\)\$\$")
_NEW_PARAGRAPH = re.compile(r"\n[ \t]*\n(?:#{1,6} |[^\n\\{}=^_%]*?(?:(?:[^\W\d_]{2,} ){3}|[\u3040-\u9fff]{6}))")
_ESCAPE = re.compile(r"&(?:lt|gt|amp|nbsp);|(?<!\\)\\[_*]")
_OPTION = re.compile(r"\A\s*---\n.*?\n\s*---|^[ \t]*:[\w-]+:[^\n]*|\(\\#eq:[^()\n]*\)", re.DOTALL | re.MULTILINE)
_CONTAINERS = re.compile(r"(?:[ \t]*(?:>|[-+*:][ \t]|\d+[.)][ \t]))*")
_UNSEEN = re.compile(r"<!--|\{/\*|[ \t]*%|<s(?:cript|tyle)|\{(?:%-?|\{<) *comment|:::.*hidden")
_MYST = re.compile(r"^(?:```+|:::+)\{(?:math|code-cell|note|prf:\w+|admonition|figure)\}|^jupytext:|^\(\S+\)=$", re.M)


def scan(
    source: Source, suffix: str = ".md", myst: bool = False, stretches: list[Stretch] | None = None
) -> Iterator[Piece]:
    """With `myst`, the page belongs to a MyST project. `stretches` is filled in as the scan goes."""
    found = _pieces(source, suffix, myst, [] if stretches is None else stretches)
    return structured(found, len(source.text), latex=False)


def _pieces(source: Source, suffix: str, myst: bool, stretches: list[Stretch]) -> Iterator[Piece | Fence]:
    text = source.text
    myst = myst or source.bare or suffix == ".myst" or bool(_MYST.search(text))
    if header := FRONT_MATTER.match(text):
        text = blank(header) + text[header.end() :]
    page = _Page(text, suffix, myst, _is_kramdown(text, header[1] if header else ""), stretches)
    for block in blocks(text, suffix != ".mdx") if may_hold_code(text) and not source.bare else ():
        start, end = (min([*source.starts[line : line + 1], len(text)]) for line in (block.first, block.last))
        if block.kind == "indented" and _within_display(text[page.done : start]):
            continue
        yield from page.prose(start)
        if page.done <= start:  # or else it lies within a comment or a script
            yield from page.block(block, start, end)
            page.done = end
    yield from page.prose(len(text))


def _is_kramdown(text: str, header: str) -> bool:
    """Whether `$$` within a sentence is inline: the page is Jekyll's, or it writes lone symbols that way."""
    lone_symbols = sum(bool(re.fullmatch(r" ?\\?[A-Za-z]+ ?", inside)) for inside in text.split("$$")[1::2])
    return lone_symbols > 1 or bool(re.search(r"^layout:", header, re.MULTILINE))


def _within_display(before: str) -> bool:
    before = re.sub(r"`[^`\n]*`", "", before)
    opened = before.count("\\begin{") > before.count("\\end{") or before.rfind("\\[\n") > before.rfind("\\]")
    return opened or len(_DOLLARS.findall(before)) % 2 == 1


class _Page(Struct, dict=True):
    text: str
    suffix: str
    myst: bool
    kramdown: bool
    stretches: list[Stretch]
    done: int = 0  # how far it has been read
    end: int = 0  # of the stretch being read
    absent: set[str] = field(default_factory=set)  # what is known not to come in it, so that none is sought twice
    never: set[str] = field(default_factory=set)  # the same, for the rest of the page

    def block(self, block: Block, start: int, end: int) -> Iterator[Piece | Fence]:
        opener = self.text[start:end].partition("\n")[0]
        if block.kind == "math":
            argument = re.search(r"\{math\}|math::", opener)
            after = start + (argument.end() if argument else len(opener))
            self.stretches.append(Stretch(start, end, after))
            yield self.display(after, end, start)._replace(kind="equations" if argument else "display")
        elif block.kind in ("opener", "closer"):
            yield Fence(re.split("```+|~~~+", opener, maxsplit=1)[-1] if block.kind == "opener" else None, start)
        elif block.kind == "html":
            yield Piece("script", self.text[start:end], start)
        elif block.kind == "include":
            yield Piece("input", opener.partition("}")[2].strip(), start)
        elif block.kind == "unclosed":
            yield unclosed("fence", start)

    def prose(self, end: int) -> Iterator[Piece]:
        """The pieces of the stretch up to a code block."""
        position, self.end, self.absent = self.done, end, self.absent & self.never
        while match := _OPENING.search(self.text, position, end):
            pieces, position = self.opened(match)
            if pieces is not None:
                yield Piece("prose", self.text[self.done : match.start()], self.done)
                yield from pieces
                self.note(match, pieces, position)
                self.done = position
        if self.done < end:
            yield Piece("prose", self.text[self.done : end], self.done)
            self.done = end

    def note(self, match: re.Match[str], pieces: list[Piece], end: int) -> None:
        if pieces and pieces[0].kind in ("inline", "display", "equations"):
            self.stretches.append(Stretch(match.start(), end, pieces[0].offset))
        elif _UNSEEN.match(match[0]) or match.lastgroup == "macros":
            self.stretches.append(Stretch(match.start(), end))

    def closing(self, pattern: str, after: int, anywhere: bool = False) -> re.Match[str] | None:
        """Within the stretch, or `anywhere` later in the page."""
        end = len(self.text) if anywhere else self.end
        found = None if pattern in self.absent else re.compile(pattern).search(self.text, after, end)
        if not found:
            self.absent.add(pattern)
            self.never.update([pattern] * anywhere)
        return found

    def needs_input(self, start: int) -> bool:
        r"""Hugo has an include of its own, and a sentence may speak of \input."""
        return self.text[start - 1 : start] in "\n" if self.text[start] == "\\" else self.suffix != ".md"

    @cached_property
    def obsidian(self) -> dict[int, int]:
        """Where each of Obsidian's comments ends, by its start. Marks that do not plainly pair up are text."""
        marks = [match.start() for match in re.finditer("%%", self.text)]
        pairs = zip(marks[::2], marks[1::2], strict=True) if self.suffix == ".md" and not len(marks) % 2 else ()
        ends_line = re.compile(r"%%[ \t]*$", re.MULTILINE)
        return {a: b for a, b in pairs if ends_line.match(self.text, b) or "\n" not in self.text[a:b]}

    def opened(self, match: re.Match[str]) -> tuple[list[Piece] | None, int]:
        """What starts at a match, or None if it is only prose, and where to go on."""
        text, start, after, kind = self.text, match.start(), match.end(), match.lastgroup
        match kind:
            case "comment":
                return self.comment(match[0], start, after)
            case "percent":
                found = in_comment(match[kind], match.start(kind))
                return (found, after) if found or self.myst else (None, match.start(kind))
            case "dollars":
                close = _DOLLARS.search(text, after, self.end)
                if close is None or _NEW_PARAGRAPH.search(text, after, close.start()):
                    return [unclosed("$$", start)] if _is_near_equation(text, start) else None, after
                piece = self.display(after, close.start(), start)
                in_sentence = self.kramdown and _in_sentence(text, start, close.end())
                return [piece._replace(kind="inline") if in_sentence else piece], close.end()
            case "bracket":
                return self.bracket(match[0], start, after)
            case "environment":
                return self.environment(match[kind], start, after)
            case "closer":
                return [unopened(match[0], start)], after
            case "colons" | "liquid":
                if close := self.closing(match[kind] if kind == "colons" else r"\{% *endmath *%\}", after):
                    piece = self.display(after, close.start(), start)
                    return [piece._replace(kind="equations" if kind == "colons" else "display")], close.end()
                return [unclosed(match[0], start)], after
            case "template":  # Liquid's or Hugo's
                close = self.closing(rf"(?:\{{%-? *end|\{{\{{< */){match[kind]}\b", after, anywhere=True)
                return ([], close.end()) if close else (None, after)
            case "unseen":  # code, or a division that is there only for its macros
                close = self.closing(rf"\n[ \t]*{match[kind]}+[ \t]*(?![^\n])", after)
                hidden = [Piece("macros", text[after : close.start()], after)] if close and "hidden" in match[0] else []
                return (hidden, close.end()) if close else (None, after)
            case "tag":
                close = self.closing(f"</{match[kind]}>", after, anywhere=match[kind] == "script")
                if close and "math/tex" in match[0]:
                    piece = self.display(after, close.start(), start)
                    return [piece if "display" in match[0] else piece._replace(kind="inline")], close.end()
                script = (
                    [Piece("script", text[after : close.start()], after)] if close and match[kind] == "script" else []
                )
                return (script, close.end()) if close else (None, after)
            case "macros":
                end = None if kind in self.absent else definitions_end(text, start)
                self.absent.update([kind] * (end is None))
                return (
                    ([Piece("macros", text[start:end], start)], min(end, self.end))
                    if end and end > start
                    else (None, after)
                )
            case "input" | "include":
                needed = kind == "input" and self.needs_input(start)
                return [Piece("input" if needed else "include", match[kind], start)], after
            case "heading":
                return [Piece("heading", match[kind], start, level=match[0].count("#"))], after
            case "underline":
                title = text[text.rfind("\n", 0, start - 1) + 1 : start - 1]
                return [Piece("heading", title, start, level=1 if "=" in match[kind] else 2)], after
            case "role" | "round" | "inline":
                rows = re.match(rf"\s*(?:\\(?:displaystyle|[lL]arge)\s*)?\\begin\{{{_ENVIRONMENT}\}}", match[kind])
                if not rows and re.search(rf"<!--|\\begin\{{{_ENVIRONMENT}\}}|(?<!\\)\\\[.*=|\n *\\\[", match[kind]):
                    return None, start + 1  # a lone dollar, which reaches over something else
                return [self.display(*match.span(kind), start)._replace(kind="display" if rows else "inline")], after
        return None, after

    def comment(self, opener: str, start: int, after: int) -> tuple[list[Piece] | None, int]:
        if opener == "%%":
            end = self.obsidian.get(start)
            if end is not None:
                return in_comment(self.unquoted(after, end, start), after), end + 2
            commented = self.myst and self.text[start - 1 : start] in "\n"
            return ([], _line_end(self.text, start)) if commented else (None, after)
        if opener == "{/*" and self.suffix not in (".mdx", ".md"):
            return None, after
        close = self.closing("-?-->", after) if opener == "<!--" else self.closing(r"\*/\}", after, anywhere=True)
        if close is None:
            meant = re.compile(r"-*\s*derive\b").match(self.text, after)
            return [unclosed(f"`{opener} derive` comment", start)] if meant else None, after
        return in_comment(self.unquoted(after, close.start(), start), after), close.end()

    def bracket(self, opener: str, start: int, after: int) -> tuple[list[Piece] | None, int]:
        """A display, or an escaped bracket, as around a citation. Alone on its line it is the first."""
        text, limit = self.text, min(after + MAX_LENGTH, self.end)
        close = re.compile(re.escape(opener[:-1]) + r"[][]").search(text, after, limit)
        while close and text[close.start() - 1] == "\\" and close[0][-1] == "[":  # a row's \\[2pt]
            close = close.re.search(text, close.end(), limit)
        body = text[after : close.start()] if close and close[0][-1] == "]" else ""
        if re.compile(r"[ \t]*\n").match(text, after) and text[start - 1 : start] in "\n":
            if not body or _NEW_PARAGRAPH.search(body):
                return [unclosed(opener, start)], after
        elif not re.search(r"[=<>]|\\[A-Za-z]", body) or re.search(r"\$|\n\s*\n|://", re.sub(r"\{[^{}]*\}", "", body)):
            return None, after
        assert close
        return [self.display(after, close.start(), start)], close.end()

    def environment(self, name: str, start: int, after: int) -> tuple[list[Piece] | None, int]:
        """One that is not known to be a display may be the author's own, and is one if it holds a bare equation."""
        close, known = self.closing(rf"\\end\s*\{{{re.escape(name)}\}}", after), re.fullmatch(_ENVIRONMENT, name)
        body = self.text[after : close.start()] if close and close.start() < after + MAX_LENGTH else ""
        own = "=" in body and not re.search(r"\$|\\[\[(]|\n\s*\n|\\(?:includegraphics|caption|draw|item)", body)
        if close and (known or own) and not _NEW_PARAGRAPH.search(self.text, after, close.start()):
            return [self.display(start, close.end(), start)], close.end()
        return [unclosed(self.text[start:after], start)] if known else None, after

    def unquoted(self, start: int, end: int, opening: int) -> str:
        """A stretch without the marks of the block quotes that it opens in."""
        containers = _CONTAINERS.match(self.text, self.text.rfind("\n", 0, opening) + 1)
        depth = containers[0].count(">") if containers else 0
        if not depth:
            return self.text[start:end]
        return re.sub(rf"(?<=\n)(?:[ \t]*>){{1,{depth}}}", blank, self.text[start - 1 : end])[1:]

    def display(self, start: int, end: int, opening: int) -> Piece:
        tex = _OPTION.sub(blank, self.unquoted(start, end, opening))
        tex = _ESCAPE.sub(lambda match: html.unescape(match[0]).lstrip("\\").rjust(len(match[0])), tex)
        return Piece("display", tex, start, opening=opening, labels=labels_in(self.text[start:end]))


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def _is_near_equation(text: str, offset: int) -> bool:
    """Whether a stray delimiter's paragraph, or one that it alone adjoins, has mathematics that it could hide."""
    before, after = text[max(offset - 500, 0) : offset].rstrip(), text[offset + 2 : offset + 500].lstrip()
    return bool(re.search(r"[=<>^]|\\[A-Za-z]", before.rpartition("\n\n")[2] + after.partition("\n\n")[0]))


def _in_sentence(text: str, start: int, end: int) -> bool:
    before = text[text.rfind("\n", 0, start) + 1 : start]
    after = text[end : end + 200].partition("\n")[0]
    return bool(re.search(r"[^\W\d]|\|", re.sub(r"<[^<>]*>", "", before)) or re.match(r"[\s,.:]*[^\W\d]", after))
