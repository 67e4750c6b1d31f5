"""The functions of Python, numpy and sympy, as LaTeX. `#1` is the first argument, and `#2.3` a part of a tuple."""

import re
from collections.abc import Sequence

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.functions import STANDARD

_FORMS = {
    "sqrt": [r"\sqrt{#1}"],
    "abs": [r"\lvert #1\rvert "],
    "norm": [r"\lVert #1\rVert ", r"\lVert #1\rVert_{#2}"],
    "square": ["(#1)^{2}"],
    "pow power matpow": ["(#1)^{#2}"],
    "inv inverse": ["(#1)^{-1}"],
    "transpose": [r"(#1)^{\top}"],
    "rational frac": [r"\frac{#1}{#2}"],
    "integer": ["(#1)"],
    "binomial comb": [r"\binom{#1}{#2}"],
    "dot matmul": [r"((#1) \cdot (#2))"],
    "inner": [r"\langle #1, #2\rangle "],
    "outer": [r"((#1) (#2)^{\top})"],
    "hadamard hadamardproduct multiply": [r"((#1) \odot (#2))"],
    "kron kroneckerproduct": [r"((#1) \otimes (#2))"],
    "kroneckerdelta": [r"\delta_{#1, #2}"],
    "eye identity": ["I_{#1}"],
    "zeromatrix": [r"\mathbf{0}_{#1 \times #2}"],
    "determinant": [r"\det(#1)"],
    "expectation mean": [r"\mathbb{E}[#1]"],
    "variance": [r"\operatorname{Var}(#1)"],
    "covariance": [r"\operatorname{Cov}(#1, #2)"],
    "sum summation": [r"(\sum (#1))", r"(\sum_{#2} (#1))", r"(\sum_{#2.1 = #2.2}^{#2.3} (#1))"],
    "prod product": [r"(\prod_{#2.1 = #2.2}^{#2.3} (#1))"],
    "integral integrate": [r"(\int_{#2.2}^{#2.3} (#1) \, d{#2.1})"],
    "derivative diff": [
        r"(\frac{\partial}{\partial {#2}} (#1))",
        r"(\frac{\partial^{#3}}{\partial {#2}^{#3}} (#1))",
        r"(\frac{\partial^{#2.2}}{\partial {#2.1}^{#2.2}} (#1))",
    ],
    "limit": [r"(\lim_{#2 \to #3} (#1))"],
    "subs": [r"(\left.(#1)\right|_{#2 = #3})"],
    "eq": ["#1 = #2"],
    "ne": [r"#1 \ne #2"],
    "le": [r"#1 \le #2"],
    "ge": [r"#1 \ge #2"],
    "lt": ["#1 < #2"],
    "gt": ["#1 > #2"],
}
CALLS = {name: forms for names, forms in _FORMS.items() for name in names.split()}
FUNCTIONS = frozenset(name for name in (*STANDARD, "var", "cov") if name.isalpha() and name.islower()) - {"re", "im"}
_SLOT = re.compile(r"#(\d(?:\.\d)?)")


def called(name: str, arguments: Sequence[Sequence[str]]) -> str:
    """Each argument is the parts of a tuple, or else one part."""
    slots = {
        f"{place}.{within}" if parts[1:] else str(place): part
        for place, parts in enumerate(arguments, 1)
        for within, part in enumerate(parts, 1)
    }
    for form in CALLS[name.lower()]:
        if set(_SLOT.findall(form)) == slots.keys():
            return _SLOT.sub(lambda slot: slots[slot[1]].strip(), form)
    raise Unreadable(f"{name} is not read with these arguments")
