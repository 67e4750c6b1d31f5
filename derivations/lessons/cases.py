"""The values of an instance or a counterexample, as a student would write them down."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from derivations.present.wording import shown
from derivations.printing import plain

DIGITS = 4


def written_out(values: Mapping[str, Any], spelt: Callable[[str], str] = plain) -> list[str]:
    """A line for each name, and for each outcome of the random ones: `Pr(x = 0, y = 1) = 1/3`."""
    laws = {key: names for key in values if (names := _outcomes_of(key, values))}
    tabled = {*laws, *(name for names in laws.values() for name in names)}
    lines = [line for name, value in values.items() if name not in tabled for line in _assigned(name, value, spelt)]
    return [*lines, *(line for key, names in laws.items() for line in _law(values[key], names, values, spelt))]


def _assigned(name: str, value: Any, spelt: Callable[[str], str]) -> list[str]:
    """A function may be given by its values, under keys such as `at 0`."""
    if isinstance(value, dict) and value and all(key.startswith("at ") for key in value):
        return [f"{spelt(name)}({key.removeprefix('at ')}) = {short(each)}" for key, each in value.items()]
    return [f"{spelt(name)} = {short(value)}"]


def _outcomes_of(key: str, values: Mapping[str, Any]) -> list[str]:
    """If `key` holds the probabilities of some names that each list one value for each: those names."""
    names = key.removeprefix(r"\Pr(").removesuffix(")").split(", ") if key.startswith(r"\Pr(") else []
    columns = [values.get(name) for name in (key, *names)]
    flat = all(isinstance(column, list) and not any(isinstance(x, list) for x in column) for column in columns)
    return names if flat and all(len(values[name]) == len(values[key]) for name in names) else []


def _law(
    weights: list[float], names: list[str], values: Mapping[str, Any], spelt: Callable[[str], str]
) -> Iterator[str]:
    chances: dict[str, float] = defaultdict(float)
    for outcome, weight in enumerate(weights):
        chances[", ".join(f"{spelt(name)} = {short(values[name][outcome])}" for name in names)] += weight
    return (f"Pr({event}) = {short(chance)}" for event, chance in chances.items() if chance)


def short(value: Any) -> str:
    """A long decimal as the simple fraction that it is, or else cut short."""
    if isinstance(value, list):
        return f"[{', '.join(map(short, value))}]"
    if not (isinstance(value, float) and math.isfinite(value)):
        return shown(value)
    exact, rounded, fraction = f"{value:.12g}", f"{value:.6g}", Fraction(value).limit_denominator(30)
    if exact == rounded:
        return rounded
    return str(fraction) if f"{float(fraction):.12g}" == exact else exact if len(rounded) < 6 else rounded + "…"


def rounded(matrix: ArrayLike, digits: int = DIGITS, noise: float = 0) -> str:
    """A number, a column or a matrix to a few digits. What is below the `noise`, or lost beside the rest, is 0."""
    array = np.atleast_2d(matrix)
    noise = max(noise, 1e-12 * abs(array[np.isfinite(array)]).max(initial=1))
    rows = [", ".join(_number(x, digits, noise) for x in row) for row in array.tolist()]
    return rows[0] if array.size == 1 else f"[{', '.join(rows)}]" if array.shape[1] == 1 else f"[[{'], ['.join(rows)}]]"


def _number(x: complex, digits: int, noise: float) -> str:
    """A number that is exact in a few more digits gets them."""
    if not np.isfinite(x):
        return "undefined"
    if abs(x.imag) > noise:
        return f"{_number(x.real, digits, noise)} + {_number(x.imag, digits, noise)}i".replace("+ -", "- ")
    if abs(x) <= noise:
        return "0"
    whole = len(f"{abs(x):.0f}") if abs(x) < 1e9 else 0  # digits before the point are never rounded away
    longer = f"{x.real:.{max(digits + 2, whole)}g}"
    return longer if abs(float(longer) - x.real) <= 1e-13 * abs(x) else f"{x.real:.{max(digits, whole)}g}"
