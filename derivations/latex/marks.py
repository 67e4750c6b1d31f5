"""The directives that apply to the next display."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from derivations.latex.errors import DirectiveError

Marks: TypeAlias = Mapping[str, str]  # what follows each keyword
MARKS = ("suppose", "wrong", "trust", "skip", "given", "claim", "definition", "by", "code")
NUMBERED = ("wrong", "trust")  # which may name some steps only
_NEEDS = {"by": "a catalogue entry or an equation's label", "code": "PATH:FUNCTION"}  # these may be repeated
_NUMBERS = re.compile(r"(\d{1,4}(?: ?, ?\d{1,4})*)(?:[:,]? |$)")


def marked(marks: Marks, keyword: str, rest: str) -> dict[str, str]:
    if (keyword in _NEEDS and not rest) or (keyword == "code" and not re.fullmatch(r".+:[\w.]+", rest)):
        raise DirectiveError(f"`{keyword}` needs {_NEEDS[keyword]}")
    return {**marks, keyword: f"{marks[keyword]}\n{rest}" if keyword in _NEEDS and keyword in marks else rest}


def numbers(marks: Marks, keyword: str) -> list[int]:
    """The steps that a mark names. With none, it is about the whole display."""
    found = _NUMBERS.match(marks.get(keyword, ""))
    return [int(number) for number in found[1].split(",")] if found else []


def reason(marks: Marks, keyword: str) -> str:
    found = _NUMBERS.match(marks[keyword])
    return marks[keyword][found.end() if found else 0 :]


def is_whole(marks: Marks, keyword: str) -> bool:
    return keyword in marks and not numbers(marks, keyword)


def sources(text: str) -> list[str]:
    """The names after `by`."""
    return [name.strip() for name in re.split(r"[,\n]", text) if name.strip()]
