"""Reads the values that a student gives to `numbers`. They are parsed as data, and never run."""

import json
import re
from fractions import Fraction
from typing import Any

from derivations.lessons.scope import LessonError

_ASSIGNMENT = re.compile(r"[\s,;]*([^=]+?)\s*=\s*(\[[^=]*\]|[^\s,;]+)[\s,;]*")
_NUMBER = re.compile(r"[-+]?(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)")


def read_values(text: str) -> dict[str, Any]:
    """From `a = 1/2, x = [1, 3], A = [[1, 0], [2, 1]]`."""
    values, position, text = {}, 0, text.replace("−", "-")
    try:
        while position < len(text):
            if not (found := _ASSIGNMENT.match(text, position)):
                raise ValueError
            values[found[1]], position = json.loads(_NUMBER.sub(_decimal, found[2])), found.end()
    except (ValueError, ArithmeticError, RecursionError):
        raise LessonError("write values like this: numbers a = 1/2, x = [1, 3], A = [[1, 0], [2, 1]]") from None
    return values


def _decimal(number: re.Match[str]) -> str:
    value = Fraction(number[0])
    return str(value if value.denominator == 1 else float(value))
