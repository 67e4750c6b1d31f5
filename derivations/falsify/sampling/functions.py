"""The functions that stand for an arbitrary smooth one."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array
from derivations.falsify.classes.curves import Curves
from derivations.falsify.classes.regions import Region
from derivations.falsify.evaluation.scope import Scope, matmul

BENDS: dict[str, tuple[str, Callable[[Array], Array], str]] = {  # a function, what it is applied to, and both as text
    "sin": ("sin", lambda z: z, "sin({})"),
    "exp": ("exp", lambda z: z, "exp({})"),
    "hyperbola": ("sqrt", lambda z: 1 + z * z, "sqrt(1 + ({})²)"),
    "bump": ("exp", lambda z: -z * z, "exp(-({})²)"),
}


class Form(Struct, frozen=True):
    """x ↦ c + L x + xᵀ H x / 2 + A bend(b + W x), without the terms of the polynomial beyond its `degree`.

    A member's free numbers are the matrix [[b, W, unused], [c, L, A], [unused, H, unused]]. The usual form is
    nonlinear, not monotone, and of linear growth, so that its means are finite. A hyperbola, √(1 + z²), is convex, and
    has bounded slope and curvature.
    """

    degree: int = 1  # 2 only if the value is a scalar
    bend: Literal["sin", "hyperbola", "exp", "bump", ""] = "sin"
    bends: int = 3

    def shape(self, inputs: int, outputs: int) -> tuple[int, int]:
        return self.bends + outputs + inputs * (self.degree == 2), 1 + inputs + self.bends

    def value(self, scope: Scope, numbers: Array, x: Array) -> Array:
        """At a column."""
        arithmetic, bends, end = scope.arithmetic, self.bends, 1 + x.shape[-2]
        linear = matmul(numbers[..., 1:end], x)
        affine = numbers[..., :1] + linear
        outputs = slice(bends, bends + 1 if self.degree == 2 else None)
        value = affine[..., outputs, :] if self.degree else numbers[..., outputs, :1] + 0 * linear[..., outputs, :]
        if self.degree == 2:
            value = value + (x * linear[..., bends + 1 :, :]).sum(-2, keepdims=True) / 2
        z = affine[..., :bends, :]
        if self.bend:
            function, inner = BENDS[self.bend][:2]
            bent = arithmetic.apply(function, inner(z))
            value = value + matmul(numbers[..., outputs, end:], bent)
        scope.run.meter.work += 8_000 + (8 * z.size + affine.size * (x.shape[-2] + bends)) * arithmetic.cost
        return np.asarray(value)

    def shaped(self, random: np.random.Generator, numbers: Array) -> Array:
        """The numbers of a batch, with half of its functions made convex and some concave."""
        numbers, end = numbers.copy(), numbers.shape[-1] - self.bends
        sign = random.choice([1, 1, 1, -1, 0, 0], (len(numbers), 1, 1, 1))
        weights = numbers[..., self.bends :, end:]
        weights[...] = np.where(sign, sign * abs(weights), weights)
        if self.degree == 2:
            square = numbers[..., self.bends + 1 :, 1:end]
            square[...] = np.where(sign, sign * square @ square.mT / square.shape[-1], square)
        return numbers

    def formula(self, scope: Scope, numbers: Array) -> str:
        end = numbers.shape[1] - self.bends
        inputs = ["u"] if end == 2 else [f"u{n}" for n in range(1, end)]
        pattern = BENDS[self.bend or "sin"][2]
        bends = [pattern.format(_combination(row[:end], ["", *inputs])) for row in numbers[: self.bends].tolist()]
        outputs = numbers[self.bends : self.bends + 1 if self.degree == 2 else None].copy()
        outputs[:, 1:end] *= self.degree > 0
        rows, words = outputs.tolist(), ["", *inputs, *bends]
        if self.degree == 2:
            square = numbers[self.bends + 1 :, 1:end]
            for i, j in zip(*np.triu_indices(end - 1), strict=True):
                rows[0].append((square[i, j] + square[j, i]) / (4 if i == j else 2))
                words.append(f"{inputs[i]}²" if i == j else f"{inputs[i]} {inputs[j]}")
        entries = [_combination(row, words) for row in rows]
        return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"


def _combination(weights: list[float], words: list[str]) -> str:
    parts = [
        f"{'' if weight == 1 and word else f'{weight:.6g}'} {word}".strip()
        for weight, word in zip(weights, words, strict=True)
        if weight
    ]
    return " + ".join(parts).replace("+ -", "- ") or "0"


USUAL = Form()
BOUNDED = Form(0, "bump")  # for a function whose extremes are taken
AnyForm: TypeAlias = Form | Curves | Region


def polynomial(form: AnyForm) -> int | None:
    """The degree, if the members are polynomials."""
    if isinstance(form, Form):
        return None if form.bend else form.degree
    return 2 if isinstance(form, Curves) and form.quadratic else None
