"""Cuts LaTeX into pieces. Comments, verbatim text and the bodies of definitions hold no displays."""

import re
from collections.abc import Iterable, Iterator, Mapping

from derivations.documents.pieces import ENVIRONMENT, MAX_LENGTH, Piece, Source, blank, group_end

INPUT = r"\\(?:input|include|subfile|usepackage|RequirePackage|(?:sub)?import\*?\s*\{(?P<folder>[^{}]*)\})(?![A-Za-z])"
_HIDDEN = re.compile(
    r"""\\begin\{(?P<verbatim>[vV]erbatim\*?|lstlisting|minted|comment|alltt)\}.*?(?:\\end\{(?P=verbatim)\}|\Z)
    |\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[])[^\n]*?(?P=mark)
    |^[ \t]*\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)
    |\\(?:url|href)\{[^{}]*\}
    |^[ \t]*\\end\{document\}.*
    |(?P<escape>\\[\\%])
    |%+[^\S\n]*derive(?![\w-]):?(?P<directive>[^\n]*)
    |%[^\n]*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DEFINITION = (
    r"\\(?:(?:re)?new(?:command|(?P<twice>environment))|(?P<paired>DeclarePairedDelimiter)|"
    r"providecommand|DeclareMathOperator|DeclareRobustCommand|[gex]?def)\*?\s*(?:\{(?P<braced>[^{}]*)\}|(?P<bare>\\[A-Za-z@]+|\\.))"
    r"(?P<arguments>(?:\s*\[[^\]]*\]|[^{}\\\n])*)\s*(?=\{)"
)
_LET = r"\\let\s*\\[A-Za-z@]+\s*=?\s*\\[A-Za-z@]+"
_OPENING = rf"""(?P<definition>{_DEFINITION}|{_LET})
    |{INPUT}\s*(?:\[[^\]]{{0,2000}}+\])?\s*\{{?(?P<input>[^{{}}\s\\][^{{}}\n\\]*)\}}?
    |(?P<display>\$\$|\\\[|\\begin\s*\{{{ENVIRONMENT}\}}SHORTHANDS)
    |\\(?:chapter|(?:sub)*section|paragraph)\*?\s*(?=\{{(?P<heading>[^\n]{{0,200}}))
    |\\\((?P<round>(?s:.){{1,2000}}?)\\\)
    |\$(?P<inline>(?:[^$\\]|\\(?s:.)){{1,2000}}+)\$
    |\\[\\$]"""


def visible(text: str) -> str:
    """The text with all that is not typeset as prose or mathematics blanked."""
    return _HIDDEN.sub(lambda match: match["escape"] or blank(match), text)


def definition(text: str, start: int) -> tuple[Piece, int] | None:
    """The definition of a macro or an environment that starts at an offset, and where it ends."""
    if match := re.compile(_DEFINITION).match(text, start):
        end = group_end(text, match.end())
        if (match["twice"] or match["paired"]) and (second := re.compile(r"\s*\{").match(text, end)):
            end = group_end(text, second.end() - 1)
    elif match := re.compile(_LET).match(text, start):
        end = match.end()
    return (Piece("macros", text[start:end], start), end) if match and end - start <= MAX_LENGTH else None


def shorthands(definitions: Iterable[str]) -> dict[str, str]:
    r"""The author's own ways to open a display, such as \be for \begin{equation}, and what closes each."""
    text = "\n".join(
        item for item in definitions if "\\begin" in item or "\\end" in item or "\\[" in item or "\\]" in item
    )
    opens: dict[str, str] = {}
    closes: dict[str, str] = {}
    found: dict[str, str] = {}
    for match in re.finditer(_DEFINITION, text):
        name, body = match["braced"] or match["bare"], text[match.end() : group_end(text, match.end())]
        begin = re.match(rf"\{{\s*(?:\\begin\{{({ENVIRONMENT})\}}|\\\[)", body)
        end = re.search(rf"(?:\\end\{{({ENVIRONMENT})\}}|\\\])\s*\}}$", body)
        if begin and match["twice"]:
            found[f"\\begin{{{name}}}"] = f"\\end{{{name}}}"
        elif begin and end and re.fullmatch(r"\s*(?:\[1\]|#1)\s*", match["arguments"]):
            found[name] = "}"
        elif begin and not end:
            opens[name] = begin[1]
        elif end and not begin:
            closes[end[1]] = name
    return found | {name: closes.get(kind, f"\\end{{{kind}}}") for name, kind in opens.items()}


def scan(source: Source, own: Mapping[str, str]) -> list[Piece]:
    """The pieces in order, given the author's `own` shorthands. A directive within a display comes before it."""
    directives = [
        Piece("directive", match["directive"].strip(), match.start())
        for match in _HIDDEN.finditer(source.text)
        if (match["directive"] or "").strip()
    ]
    pieces = [*directives, *_pieces(visible(source.text), own)]
    return sorted(pieces, key=lambda piece: piece.offset + (len(piece.text) if piece.kind == "display" else 0))


def _pieces(text: str, own: Mapping[str, str]) -> Iterator[Piece]:
    extra = "".join(f"|{re.escape(name)}" + "(?![A-Za-z])" * name[-1].isalpha() for name in own)
    opening = re.compile(_OPENING.replace("\n    ", "").replace("SHORTHANDS", extra))
    done = position = 0
    while match := opening.search(text, position):
        kind, start, position = match.lastgroup, match.start(), match.end()
        if kind is None:
            continue
        yield Piece("prose", text[done:start], done)
        if kind == "definition" and (found := definition(text, start)):
            piece, position = found
            yield piece
        elif kind == "definition":  # it is never closed
            position = start + MAX_LENGTH
            yield Piece("unclosed", match[0], start)
        elif kind == "input":
            suffix = ".sty" if "ackage" in match[0].partition("{")[0] else ""
            for name in match[kind].split(","):
                yield Piece("input", (match["folder"] or "") + name.strip() + suffix, start)
        elif kind == "display":
            piece, position = _display(text, match, own)
            yield piece
        else:
            yield Piece("heading" if kind == "heading" else "inline", match[kind], match.start(kind))
        done = position
    yield Piece("prose", text[done:], done)


def _display(text: str, match: re.Match[str], own: Mapping[str, str]) -> tuple[Piece, int]:
    opener, (start, after) = "".join(match[0].split()), match.span()
    closer = own.get(opener) or {"$$": "$$", "\\[": "\\]"}.get(opener) or opener.replace("begin", "end", 1)
    if closer == "}" and text.startswith("{", after):
        end = group_end(text, after)
        return Piece("display", text[after + 1 : end - 1], after + 1), end
    pattern = re.escape(closer).replace(r"end\{", r"end\s*\{") + "(?![A-Za-z])" * closer[-1].isalpha()
    close = re.compile(pattern).search(text, after)
    if close is None or ("$$" in opener and re.search(r"\n\s*\n", text[after : close.start()].strip())):
        return Piece("unclosed", opener, start), after
    if opener.startswith("\\begin") and opener not in own:
        return Piece("display", text[start : close.end()], start), close.end()
    return Piece("display", text[after : close.start()], after), close.end()
