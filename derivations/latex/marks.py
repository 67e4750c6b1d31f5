"""The directives that apply to the next display."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from derivations.latex.errors import DirectiveError

Marks: TypeAlias = Mapping[str, str]  # what follows each keyword, with a line for each time that it is given
MARKS = ("suppose", "wrong", "trust", "skip", "given", "claim", "definition", "by", "code", "infer")
NUMBERED = ("wrong", "trust", "code", "infer")  # which may name some steps only
_NEEDS = {"by": "a catalogue entry or an equation's label", "code": "PATH:FUNCTION"}
_SPAN = r"(\d{1,4})(?:[-–](\d{1,4}))?"
_NUMBERS = re.compile(rf"{_SPAN}(?:(?: ?, ?|,? and ){_SPAN})*(?:[:,]? |$)")


def marked(marks: Marks, keyword: str, rest: str) -> dict[str, str]:
    if (keyword in _NEEDS and not rest) or (keyword == "code" and not re.fullmatch(r".+:[\w.]+", rest)):
        raise DirectiveError(f"`{keyword}` needs {_NEEDS[keyword]}")
    adds = keyword in marks and (keyword in _NEEDS or (numbers(marks, keyword) and _NUMBERS.match(rest)))
    return {**marks, keyword: f"{marks[keyword]}\n{rest}" if adds else rest}


def narrowed(directive: str, steps: Sequence[int]) -> str:
    """The same mark for one row of its display, which has these steps."""
    keyword, *rest = directive.split()
    if keyword in ("by", "claim") or (keyword in NUMBERED and _NUMBERS.match(" ".join(rest))):
        return directive
    if keyword not in NUMBERED:
        raise DirectiveError(f"`{keyword}` is for a whole display, and this label is one row's; anchor it by number")
    if not steps:
        raise DirectiveError("the row with this label has no step")
    return " ".join([keyword, ",".join(map(str, steps[-1:] if keyword == "code" else steps)), *rest])


def entries(marks: Marks, keyword: str) -> list[tuple[list[int], str]]:
    """Each time that a mark is given: the steps that it names, and what follows them."""
    found = []
    for line in marks[keyword].split("\n") if keyword in marks else ():
        listed = match[0] if (match := _NUMBERS.match(line)) else ""
        spans = (sorted((int(first), int(last or first))) for first, last in re.findall(_SPAN, listed))
        found.append(([n for first, last in spans for n in range(first, last + 1)], line[len(listed) :]))
    return found


def numbers(marks: Marks, keyword: str) -> list[int]:
    """The steps that a mark names. With none, it is about the whole display."""
    return [number for steps, _ in entries(marks, keyword) for number in steps]


def reason(marks: Marks, keyword: str, step: int) -> str:
    return next(why for steps, why in entries(marks, keyword) if step in steps or not steps)


def is_whole(marks: Marks, keyword: str) -> bool:
    return keyword in marks and not numbers(marks, keyword)


def covers(marks: Marks, keyword: str, step: int) -> bool:
    return is_whole(marks, keyword) or step in numbers(marks, keyword)


def sources(text: str) -> list[str]:
    """The names after `by`."""
    return [name.strip() for name in re.split(r"[,\n]", text) if name.strip()]
