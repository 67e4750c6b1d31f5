"""Tests of a derivation's own terms against real computations: drawn trials, and experiments that run once."""

from __future__ import annotations

import inspect
import itertools
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from derivations.proofs.values import Mismatch, Values
from derivations.results import Place, Result

T = TypeVar("T")


def _plain(value: Any) -> Any:
    """The same data without numpy, ready for JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


class Trial(Values):
    """One drawn case. When it fails, hypothesis shrinks the draws."""

    def __init__(self, bits: Callable[[int], int]) -> None:
        super().__init__(bits(16))
        self._bits = bits
        self.drawn: dict[str, Any] = {"seed": self.seed}

    def choice(self, name: str, options: Sequence[T]) -> T:
        """One of the options, of which the first is the simplest."""
        bits = (len(options) - 1).bit_length() + 1
        option = options[self._bits(bits) * len(options) >> bits]
        self.drawn[name] = option if isinstance(option, int | float | str) else getattr(option, "name", str(option))
        return option

    def integer(self, name: str, low: int, high: int) -> int:
        return self.choice(name, range(low, high + 1))

    def real(self, name: str, low: float, high: float) -> float:
        return self.choice(name, [low + (high - low) * k / 63 for k in range(64)])


class Witness(Struct, frozen=True):
    text: str
    test: Callable[[Trial], None]
    examples: int

    def run(self, place: Place, seed: int) -> Result:
        import hypothesis
        from hypothesis import strategies

        trials: list[Trial] = []

        # Only booleans are drawn. For other types hypothesis also tries constants from whatever modules are loaded,
        # which would make the draws depend on more than the seed, and write a cache into the working directory.
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=self.examples,
            database=None,
            deadline=None,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(strategies.data())
        def test(data: strategies.DataObject) -> None:
            def bits(count: int) -> int:
                drawn = data.draw(strategies.tuples(*[strategies.booleans()] * count))
                return sum(bit << position for position, bit in enumerate(reversed(drawn)))

            trials.append(Trial(bits))
            self.test(trials[-1])

        result = Result(place, self.text, "tested", witness=True)
        try:
            test()
        except Mismatch as error:
            return replace(_refuted(result, error), counterexample=trials[-1].drawn)
        if not (compared := sum(trial.comparisons > 0 for trial in trials)):
            return replace(result, verdict="open", reason="the witness compared nothing; call agree, holds or require")
        return replace(result, samples=compared)


def _refuted(result: Result, error: Mismatch) -> Result:
    return replace(result, verdict="refuted", reason=str(error), values=error.values)


class Experiment(Values):
    """One seeded run, and the claims that it measures."""

    def __init__(self, seed: int, locate: Callable[[], Place]) -> None:
        super().__init__(seed)
        self._locate = locate
        self.results: list[Result] = []

    def claim(
        self, text: str, holds: object, measured: str = "", samples: int = 1, figures: Mapping[str, Any] | None = None
    ) -> None:
        """A claim that is `tested` if it holds and `refuted` if not."""
        result = Result(self._locate(), text, "tested", measured, samples=samples, witness=True)
        result = replace(result, figures=_plain(figures or {}))
        self.results.append(result if holds else replace(result, verdict="refuted", counterexample={"seed": self.seed}))

    def erratum(
        self,
        text: str,
        holds: object,
        measured: str = "",
        right: str = "",
        samples: int = 1,
        figures: Mapping[str, Any] | None = None,
    ) -> None:
        """A printed claim that is expected not to hold, with its `right` form."""
        self.claim(text, holds, measured, samples, figures)
        self.results[-1] = replace(self.results[-1], expected=True, hint=right)


def run_all(
    name: str, witnesses: Sequence[Witness], experiments: Sequence[Callable[[Experiment], None]], first: int, seed: int
) -> Iterator[Result]:
    """The results of a derivation's witnesses and experiments, numbered from `first`."""
    numbers = itertools.count(first)

    def locate(function: Callable[..., None]) -> Place:
        """The line that the function has reached, or else its first."""
        code, number = function.__code__, next(numbers)
        lines = [line for frame, line in traceback.walk_stack(inspect.currentframe()) if frame.f_code is code]
        line = lines[0] if lines else code.co_firstlineno
        return Place(code.co_filename, line, number, display=number, derivation=name)

    for witness in witnesses:
        yield _witness(witness, locate(witness.test), seed)
    for experiment in experiments:
        yield from _experiment(experiment, locate, seed)


def _witness(witness: Witness, place: Place, seed: int) -> Result:
    try:
        return witness.run(place, seed)
    except Exception as error:  # the author's code may raise anything
        return _stopped(error, place, witness.text)


def _experiment(
    run: Callable[[Experiment], None], locate: Callable[[Callable[..., None]], Place], seed: int
) -> Iterator[Result]:
    experiment, text = Experiment(seed, lambda: locate(run)), "The experiment runs to its end"
    try:
        run(experiment)
    except Mismatch as error:
        stopped = Result(locate(run), text, "open", counterexample={"seed": seed}, witness=True)
        experiment.results.append(_refuted(stopped, error))
    except Exception as error:  # the author's code may raise anything
        experiment.results.append(_stopped(error, locate(run), text))
    yield from experiment.results or [Result(locate(run), text, "open", "it recorded no claim", witness=True)]


def _stopped(error: Exception, place: Place, text: str) -> Result:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == place.file]
    place = replace(place, line=lines[-1] or place.line) if lines else place
    return Result(place, text, "open", f"it stopped with {type(error).__name__}: {error}", witness=True)
