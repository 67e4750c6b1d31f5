"""What names, constants and functions are called on either side."""

import re
from typing import Any

import sympy

from derivations import terms as t

CONSTANTS = {"e": sympy.E, "pi": sympy.pi, "i": sympy.I, "infinity": sympy.oo}
_RENAMED = {"abs": "Abs", "ceil": "ceiling", "max": "Max", "min": "Min", "arsinh": "asinh", "artanh": "atanh"}
FUNCTIONS = {name: getattr(sympy, _RENAMED.get(name, name.replace("arc", "a"))) for name in t.FUNCTIONS}
ANALYTIC = (
    sympy.exp,
    sympy.sin,
    sympy.cos,
    sympy.tan,
    sympy.cot,
    sympy.sec,
    sympy.csc,
    sympy.sinh,
    sympy.cosh,
    sympy.tanh,
)
SIGNS: dict[str, t.Sign] = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_BULLET = re.compile(r"[\^_]\{?\(?\\bullet\)?\}?")


class NoStockForm(ValueError):
    """Something that stock sympy has no way to say."""


class Untranslatable(ValueError):
    """A piece of sympy that has no faithful meaning as a term. The message names it."""


class SympyName(t.Name, frozen=True, eq=False, dict=True):
    """A name that was made for a sympy symbol, and that keeps sympy's conventions."""

    symbol: Any = None
    narrowed: bool = False  # it is real here, though sympy lets it be complex


def label(name: t.Name) -> str:
    r"""The name as sympy spells it: `theta` for `\theta`, and `fhat` for `\hat{f}`."""
    if isinstance(name, SympyName):
        return str(name.symbol.name)
    latex = _BULLET.sub("", name.latex)
    plain = re.fullmatch(r"(?:\\(hat|bar|tilde)\b ?\{?)?\\?([a-zA-Z]+)\}?", latex)
    word = plain[2] + (plain[1] or "") if plain else latex
    return word if spelling(latex_of(word)) == spelling(latex) else latex


def latex_of(word: str) -> str:
    """The LaTeX for a symbol of this name."""
    return word if "\\" in word else str(sympy.latex(sympy.Symbol(word)))


def spelling(latex: str) -> str:
    """What is left of a name without its fonts and braces, by which a symbol is matched to it."""
    return re.sub(r"\\(?:math[a-z]+|boldsymbol|bm)\b|[\\{} ]", "", _BULLET.sub("", latex))


def axes(shape: t.Shape) -> tuple[t.Term, ...]:
    """The sizes for which an entry of a family or a function's value takes an index: one for a column."""
    return () if shape == t.SCALAR else shape[:1] if shape[1] == t.ONE else shape
