"""Lays out a plot of `Result.figures` in the coordinates of an SVG. Points that the axes cannot show are left out."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from derivations.printing import plain

WIDTH, HEIGHT = 420, 280
LEFT, RIGHT, TOP, BOTTOM = 62, 404, 10, 234
STYLES = 7  # of colour, marker and dash, in the style sheet


class Axis(Struct, frozen=True):
    label: str
    log: bool
    low: float  # like `high`, a power of ten on a log axis
    high: float
    start: float
    end: float

    def position(self, value: float) -> float:
        share = ((math.log10(value) if self.log else value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        if self.log and span > 0.7:
            powers = range(math.floor(self.low), math.ceil(self.high), math.ceil(span / 6))
            values = [digit * 10.0**power for power in powers for digit in ((1, 2, 5) if span < 2.5 else (1,))]
            values = [value for value in values if self.low <= math.log10(value) <= self.high]
        else:
            low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
            unit = 10.0 ** math.floor(math.log10((high - low) / 6))
            step = next(digit * unit for digit in (1, 2, 5, 10) if (high - low) / (digit * unit) <= 7)
            values = [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [(self.position(value), number(value)) for value in values]


class Series(Struct, frozen=True):
    label: str
    role: str  # "theory" or "network"
    joined: bool
    style: int
    points: list[tuple[float, float]]

    @property
    def key(self) -> tuple[str, str]:
        """The branches of one curve share an entry in the legend."""
        return self.label, self.role


class Plot(Struct, frozen=True):
    x: Axis
    y: Axis
    series: list[Series]


def lay_out(figure: Mapping[str, Any]) -> Plot:
    logs = [axis in figure.get("log", "") for axis in "xy"]
    points = [
        [point for point in zip(series["x"], series["y"], strict=True) if all(map(_drawable, point, logs))]
        for series in figure["series"]
    ]
    x = _axis(figure.get("x", ""), logs[0], [x for line in points for x, _ in line], LEFT, RIGHT)
    y = _axis(figure.get("y", ""), logs[1], [y for line in points for _, y in line], BOTTOM, TOP)
    labels = list(dict.fromkeys(series.get("label", "") for series in figure["series"]))
    drawn = []
    for series, line in zip(figure["series"], points, strict=True):
        label, role = series.get("label", ""), "theory" if series.get("role") == "theory" else "network"
        joined = role == "theory" or bool(series.get("joined"))
        placed = [(x.position(a), y.position(b)) for a, b in line]
        drawn.append(Series(label, role, joined, labels.index(label) % STYLES, placed))
    return Plot(x, y, drawn)


def number(value: float, style: str = ".4g") -> str:
    """Four significant digits, with a power of ten where it is far from 1."""
    digits, _, power = format(value, style).partition("e")
    if not power:
        return digits.replace("-", "−")
    return plain(("" if digits == "1" else digits + "×") + f"10^{{{int(power)}}}")


def cell(value: object) -> str:
    """A measured value, or a cell of a table."""
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    if isinstance(value, dict):
        return "; ".join(f"{key}: {cell(item)}" for key, item in value.items())
    return number(value, "#.4g").rstrip(".") if isinstance(value, float) else str(value)


def _drawable(value: object, log: bool) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e200 and (value > 1e-200 or not log)


def _axis(label: str, log: bool, values: Sequence[float], start: float, end: float) -> Axis:
    scaled = [math.log10(value) if log else value for value in values] or [0]
    low, high = min(scaled), max(scaled)
    flat = high - low <= 1e-9 * max(abs(low), abs(high), 1e-200)
    margin = max(abs(low) / 10, 1) if flat else (high - low) / 25
    return Axis(label, log, low - margin, high + margin, start, end)
