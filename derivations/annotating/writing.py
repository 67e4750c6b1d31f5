"""Puts planned directives into a file's text, or into a side file's. Every other character stays as it is."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import msgspec

from derivations.annotating.planning import Plan
from derivations.documents.anchors import anchors_of
from derivations.documents.contents import Contents
from derivations.documents.insertion import Insertion, insertion

_LINE_END = re.compile(r"\r\n|\r|\n")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"', re.DOTALL)


def insertions(contents: Contents, plan: Plan) -> list[Insertion]:
    found = (insertion(contents, display, lines) for display, lines in sorted(plan.items()))
    return sorted(filter(None, found), key=lambda each: (each.source.cell or 0, each.offset))


def in_place(text: str, contents: Contents, plan: Plan) -> str:
    """`text` is the file's own, with its line ends and any byte order mark."""
    found = insertions(contents, plan)
    if not contents.origins.file.lower().endswith(".ipynb"):
        return _inserted(text, found)
    sources = list(_sources(text))
    for cell, own in groupby(reversed(found), lambda each: each.source.cell):
        start, end = sources[(cell or 0) - 1]
        text = text[:start] + _in_cell(text[start:end], list(own)[::-1]) + text[end:]
    return text


def side_text(contents: Contents, plan: Plan) -> str:
    anchors = anchors_of([piece for _, piece in contents.displays], sorted(plan))
    return "".join("\n".join([f"\nat {anchors[display]}", *plan[display], ""]) for display in sorted(plan))


def _inserted(text: str, found: Sequence[Insertion]) -> str:
    """New lines end as the line does on which they stand."""
    ends = list(_LINE_END.finditer(text))
    starts, parts, done = [text.startswith("\ufeff"), *(end.end() for end in ends)], list[str](), 0
    for each in found:
        line, column = each.source.position(each.offset)
        offset, ending = starts[line - 1] + column - 1, ends[min(line, len(ends)) - 1][0] if ends else "\n"
        parts += text[done:offset], each.text.replace("\n", ending)
        done = offset
    return "".join([*parts, text[done:]])


class _Cell(msgspec.Struct):
    source: msgspec.Raw = msgspec.Raw(b'""')


class _Notebook(msgspec.Struct):
    cells: list[msgspec.Raw]


def _sources(text: str) -> Iterator[tuple[int, int]]:
    """Where the source of each of a notebook's cells stands in its JSON."""
    start = 0
    for raw in msgspec.json.decode(text.removeprefix("\ufeff"), type=_Notebook).cells:
        cell, source = bytes(raw).decode(), bytes(msgspec.json.decode(raw, type=_Cell).source).decode()
        start = text.index(cell, start)
        found = re.search(rf'"source"\s*:\s*({re.escape(source)})', cell)
        yield (start + found.start(1), start + found.end(1)) if found else (start, start)
        start += len(cell)


def _in_cell(raw: str, found: Sequence[Insertion]) -> str:
    """A source is one string, or a list with one for each line. The lines that do not change keep their spelling."""
    strings = list(_STRING.finditer(raw))
    values = [json.loads(string[0]) for string in strings]
    new, ascii_only = _inserted("".join(values), found), raw.isascii()
    if not raw.startswith("["):
        return json.dumps(new, ensure_ascii=ascii_only)
    spelt = {value: string[0] for value, string in zip(values, strings, strict=True)}
    lines = (spelt.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in re.findall(r".*\n|.+", new))
    between = raw[strings[0].end() : strings[1].start()] if strings[1:] else f",{raw[1 : strings[0].start()]}"
    return raw[: strings[0].start()] + between.join(lines) + raw[strings[-1].end() :]
