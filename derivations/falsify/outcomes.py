"""What the falsifier answers, and why it may stop."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from derivations.terms import Term


class Counterexample(Struct, frozen=True):
    """Values that meet every hypothesis and break the claim, confirmed in ball arithmetic."""

    values: dict[str, Any]  # JSON, by the names' LaTeX
    sides: tuple[str, str] | None = None
    hint: str = ""
    absent: Literal["", "partly", "wholly"] = ""  # a limit, which the hint explains; `partly` for some values or a side


class Failed(Struct, frozen=True):
    """A sample seemed to break the claim. That is enough to pass over a reading, and never to report one."""


class Held(Struct, frozen=True):
    samples: int  # that met the hypotheses and left both sides defined


class Undecided(Struct, frozen=True):
    reason: str
    exhausted: bool = False  # the numerics fell short, rather than the claim having no valid sample
    doubted: bool = False  # some samples seemed to fail


class Instance(Struct, frozen=True):
    """Small values that meet the hypotheses, and the claim at them."""

    values: dict[str, Any]
    sides: tuple[str, str] | None
    holds: bool | None
    value: Callable[[Term], Any]  # of any term in the same names, as a matrix of floats


Outcome = Counterexample | Held | Undecided


class SeemsFalse(Exception):
    """Ends a glance, whose outcome is then `Failed`."""


class Unevaluable(ValueError):
    """A term that the numerics cannot evaluate, or that is past a limit."""


class TooLarge(Unevaluable):
    """Past a limit that smaller sizes, or fewer samples at once, may respect."""


class OutOfWork(Unevaluable):
    """The work allowed for one step is spent."""
