"""How each construction is written, and where it needs brackets.

A form is a level and a LaTeX template. `#1` stands for the first operand, and `#1:product` brackets it unless it
binds at least as tightly as a product.
"""

import re
from enum import IntEnum

from msgspec import Struct


class Level(IntEnum):
    """How tightly a piece of notation holds together."""

    ARROW = 0
    CONNECTIVE = 1
    RELATION = 2
    SUM = 3
    NEGATIVE_OPEN = 4
    NEGATIVE = 5
    OPEN = 6  # it would swallow a factor on its right, as a sum sign or a slash does
    PRODUCT = 7
    POWER = 8
    ATOM = 9


class Piece(Struct, frozen=True):
    tex: str
    level: Level = Level.ATOM

    def at(self, level: Level) -> str:
        """The LaTeX, in brackets unless it binds at least at `level`."""
        return self.tex if self.level >= level else fill((Level.ATOM, r"\left(#1\right)"), self).tex


Form = tuple[Level, str]

_SLOT = re.compile(r"#(\d)(?::([a-z]+))?")
_TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|begin)(?![a-z])")
_SIZING = re.compile(r"\\(?:left|right)(?![a-z])\.?")


def fill(form: Form, *operands: Piece) -> Piece:
    """A form with its operands in place. Its brackets grow only around something tall."""
    level, template = form
    if not any(_TALL.search(operand.tex) for operand in operands):
        template = _SIZING.sub("", template)
    return Piece(
        _SLOT.sub(lambda slot: operands[int(slot[1]) - 1].at(Level[(slot[2] or "arrow").upper()]), template), level
    )


LATEX: dict[str, Form] = {
    "fraction": (Level.POWER, r"\frac{#1}{#2}"),
    "half": (Level.POWER, r"\frac{1}{2}"),
    "power": (Level.POWER, "#1:atom^{#2}"),
    "transpose": (Level.POWER, r"#1:atom^{\top}"),
    "call": (Level.ATOM, r"#1\left(#2\right)"),
    "sqrt": (Level.POWER, r"\sqrt{#1}"),
    "abs": (Level.ATOM, r"\left|#1\right|"),
    "floor": (Level.ATOM, r"\left\lfloor #1\right\rfloor"),
    "ceil": (Level.ATOM, r"\left\lceil #1\right\rceil"),
    "conjugate": (Level.ATOM, r"\overline{#1}"),
    "factorial": (Level.POWER, "#1:atom!"),
    "binomial": (Level.ATOM, r"\binom{#1}{#2}"),
    "delta": (Level.ATOM, r"\delta_{#1}"),
    "indicator": (Level.ATOM, r"\mathbb{1}\left[#1\right]"),
    "branch": (Level.ATOM, r"#1 & \text{if } #2"),
    "otherwise": (Level.ATOM, r"#1 & \text{otherwise}"),
    "cases": (Level.OPEN, r"\begin{cases} #1 \end{cases}"),
    "matrix": (Level.ATOM, r"\begin{pmatrix} #1 \end{pmatrix}"),
    "column break": (Level.ATOM, " & "),
    "ones": (Level.ATOM, r"\mathbf{1}"),
    "tabulate": (Level.POWER, r"\left[#1\right]_{#2}"),
    "hadamard": (Level.OPEN, r"#1:power \odot #2:power"),
    "kronecker": (Level.OPEN, r"#1:power \otimes #2:power"),
    "norm": (Level.ATOM, r"\left\|#1\right\|#2"),
    "reduce": (Level.OPEN, "#1_{#2 = #3}^{#4} #5:open"),
    "reduce all": (Level.OPEN, "#1_{#2 = #3}^{#4} #5:open"),
    "reduce where": (Level.OPEN, "#1_{#2} #3:open"),
    "integral": (Level.OPEN, r"\int_{#2}^{#3} #4:open \, d#1"),
    "limit": (Level.OPEN, r"\lim_{#1 \to #2} #3:open"),
    "at": (Level.SUM, r"\left.#3:product\right|_{#1 = #2}"),
    "derivative": (Level.POWER, r"\frac{#1#3}{#2}"),
    "derivative of": (Level.OPEN, r"\frac{#1}{#2} #3:power"),
    "gradient": (Level.OPEN, r"\nabla_{#1} #2:power"),
    "mean": (Level.ATOM, r"\mathbb{E}\left[#1\right]"),
    "mean over": (Level.ATOM, r"\mathbb{E}_{#2}\left[#1\right]"),
    "relation": (Level.RELATION, "#1 #2 #3"),
    "implies": (Level.ARROW, r"#1:connective \implies #2:connective"),
    "iff": (Level.ARROW, r"#1:connective \iff #2:connective"),
    "for all": (Level.ARROW, r"#1 \quad \text{for all } #2"),
    "factor": (Level.RELATION, r"#1 \propto #2"),
    "summand": (Level.RELATION, r"#1 = #2 + \text{const}"),
    "order O": (Level.RELATION, r"#1 = #2 + O\left(#3\right)"),
    "order o": (Level.RELATION, r"#1 = #2 + o\left(#3\right)"),
    "order ≈": (Level.RELATION, r"#1 \approx #2"),
    "trait": (Level.RELATION, r"#1 \text{ is #2}"),
    "classed": (Level.RELATION, r"#1 \text{ is } #2:power\text{-#3}"),
    "independent": (Level.RELATION, r"#1 \text{ are independent}"),
    "independent given": (Level.RELATION, r"#1 \text{ are independent given } #2"),
    "members": (Level.POWER, r"(#1)_{#2 = #3}^{#4}"),
    "distributed": (Level.RELATION, r"#1 \sim #2"),
}

# On one line, a fraction is a slash, and a sum over the whole range of its index drops the limits.
ONE_LINE: dict[str, Form] = LATEX | {
    "fraction": (Level.OPEN, "#1:product/#2:power"),
    "half": (Level.POWER, "½"),
    "ones": (Level.ATOM, "𝟏"),
    "conjugate": (Level.ATOM, "conj(#1)"),
    "binomial": (Level.ATOM, "C(#1, #2)"),
    "branch": (Level.ATOM, "#1 if #2"),
    "otherwise": (Level.ATOM, "#1 otherwise"),
    "cases": (Level.ATOM, r"\{#1\}"),
    "matrix": (Level.ATOM, "[#1]"),
    "column break": (Level.ATOM, ", "),
    "reduce all": (Level.OPEN, "#1_{#2} #5:open"),
    "derivative": (Level.OPEN, "#1#3/#2"),
    "derivative of": (Level.OPEN, "#1/#2 #3:power"),
}
