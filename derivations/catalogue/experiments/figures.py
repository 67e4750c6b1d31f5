"""The plots and tables of the experiments, as the plain data that the report draws."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Figure: TypeAlias = dict[str, Any]


def measured(label: str, x: ArrayLike, y: ArrayLike, joined: bool = False) -> Figure:
    """A series drawn as markers."""
    return theory(label, x, y) | {"role": "network", "joined": joined}


def theory(label: str, x: ArrayLike, y: ArrayLike) -> Figure:
    """A series drawn as a line."""
    return {"label": label, "role": "theory", "x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}


def power(label: str, x: ArrayLike, y: ArrayLike, exponent: float) -> Figure:
    """The line c xᵖ of the given exponent that lies closest to the points."""
    shape = np.asarray(x, float) ** exponent
    return theory(label, x, shape * np.exp(np.log(np.asarray(y) / shape).mean()))


def plot(x: str, y: str, series: Iterable[Figure], caption: str, log: str = "") -> Figure:
    return {"x": x, "y": y, "series": list(series), "caption": caption} | ({"log": log} if log else {})


def table(columns: Sequence[str], rows: Iterable[Iterable[Any]], caption: str) -> Figure:
    cells = [[round(float(cell), 4) if isinstance(cell, float | np.floating) else cell for cell in row] for row in rows]
    return {"columns": list(columns), "rows": cells, "caption": caption}


def listed(values: Iterable[float], form: str = ".3f") -> str:
    return ", ".join(format(value, form) for value in values)
