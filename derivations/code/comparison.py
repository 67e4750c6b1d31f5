"""A function against one binding of a formula: find how it is called, try many cases, and shrink a mismatch."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from inspect import Signature
from typing import get_args

import numpy as np
from msgspec.structs import replace

from derivations import proofs
from derivations.code.binding import Binding
from derivations.code.calls import Caller, Convention, Failure, Layout, conventions
from derivations.code.cases import Case, Cases, Style
from derivations.code.libraries import Library, libraries
from derivations.code.trials import Judge, Kind, Trial
from derivations.falsify.sampling.space import Space
from derivations.proofs.values import Mismatch
from derivations.proofs.witness import Witness
from derivations.results import Place

EXAMPLES = 120
PROBES = 3  # cases at each choice of sizes, before any is left to chance
MAX_WORK = 200_000_000  # after which a dear formula is drawn no further
SMALLER = 24  # choices of sizes at which to look for a smaller mismatch
SHRUNK = 24  # the most numbers that are shrunk one by one
SIMPLEST = (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, 10.0)
LARGE = (3.5, 7.5, 15.0, 45.0)  # one lies just within each limit of saturation
STYLES: tuple[Style, ...] = ("generic", "small", "wide", "generic")
UNFLAT: tuple[Layout, ...] = ("columns", "rows")
MISMATCHES: tuple[Kind, ...] = ("differs", "misshapen")

Trials = defaultdict[Kind, list[Trial]]


class Comparison:
    def __init__(self, function: Callable[..., object], signature: Signature, binding: Binding, seed: int) -> None:
        self.binding, self.seed = binding, seed
        self.cases = cases = Cases(binding, seed)
        self.spaces = cases.usual_spaces()
        drawn = (cases.drawn(space, "generic", cases.random) for space in self.spaces for _ in range(PROBES))
        self.probes = list(filter(None, drawn))
        self._caller = Caller(function, signature, binding, Convention(libraries(function)[0]))
        sizes = [size for case in self.probes if (size := cases.size(case))]
        self._usual = min(1.0, float(np.median(sizes))) if sizes else 1.0

    def judge_with(self, convention: Convention) -> Judge:
        return Judge(self.cases, replace(self._caller, convention=convention), self._usual)

    @cached_property
    def _libraries(self) -> list[Library]:
        returned = (self._caller(case.inputs) for case in self.probes[:1])
        return libraries(self._caller.function, any(isinstance(x, Failure) and x.foreign for x in returned))

    def _working(self, vectors: Layout, cases: Sequence[Case] = ()) -> Judge | None:
        """The first convention in which the function returns numbers: by default, where the sizes are unequal."""
        for judge in map(self.judge_with, conventions(self._libraries, vectors)):
            if any(not isinstance(judge.caller(case.inputs), Failure) for case in cases or self.probes[:PROBES]):
                return judge
        return None

    def agreeing(self, vectors: Layout) -> Judge | None:
        judge = self._working(vectors)
        return judge if judge and all(judge(case).kind in ("agrees", "extreme") for case in self.probes) else None

    @cached_property
    def judge(self) -> Judge:
        """Vectors are flat unless the function refuses that, since a column could hide a slip in broadcasting."""
        found = self._working("flat") or self.agreeing("columns") or self.agreeing("rows")
        found = found or self._working("flat", [case for case in self.probes[::PROBES] if 1 not in case.point.sizes])
        others = filter(None, map(self._working, UNFLAT))
        return found or next(filter(self.fits, others), self.judge_with(self._caller.convention))

    def fits(self, judge: Judge) -> bool:
        """Whether the function returns the formula's shape."""
        return any(judge(case).kind not in ("misshapen", "fails", "extreme") for case in self.probes[:PROBES])

    def trials(self, judge: Judge) -> Trials:
        """By kind, up to the first mismatch."""
        found: Trials = defaultdict(list, {kind: [] for kind in get_args(Kind)})
        seen: set[object] = set()

        def note(case: Case | None) -> None:
            if case and (key := (case.point.space, case.point.row.tobytes(), case.value.tobytes())) not in seen:
                seen.add(key)
                trial = judge(case)
                found[trial.kind].append(trial)

        def going() -> bool:
            return not any(found[kind] for kind in MISMATCHES)

        def draw(source: proofs.Trial) -> None:
            space, style = source.choice("sizes", self.spaces), source.choice("style", STYLES)
            if going() and self.cases.work < MAX_WORK:
                note(self.cases.drawn(space, style, source.rng))

        levels = [(space, x) for space in self.spaces for x in (0.0, 1.0)]
        levels += [(space, sign * x) for space in self.cases.smallest_spaces(1) for x in LARGE for sign in (1, -1)]
        for case in (*self.probes, *(self.cases.level(*each) for each in levels)):
            note(case if going() else None)
        if self.spaces and going():
            self._run(draw, EXAMPLES)
        return found

    def _run(self, test: Callable[[proofs.Trial], None], examples: int) -> None:
        Witness("", test, examples).run(Place("", 0), self.seed)

    def smallest(self, judge: Judge, trial: Trial) -> Trial:
        """A trial of the same kind: at the least sizes that show one, and then with the simplest numbers."""
        trial = next(self._at_smaller_sizes(judge, trial), trial)
        space, found = trial.case.point.space, [trial]
        known: dict[tuple[float, ...], Trial | None] = {}

        def draw(source: proofs.Trial) -> None:
            row = tuple(source.choice("number", SIMPLEST) for _ in range(space.length))
            if row not in known:
                case = self.cases.fitted(space, np.array([row]), "small", np.random.default_rng(self.seed))
                known[row] = judge(case) if case else None
            if (other := known[row]) and other.kind == trial.kind:
                found.append(other)
                raise Mismatch(other.kind)

        if space.length <= SHRUNK and self.cases.work < MAX_WORK:
            self._run(draw, EXAMPLES)
        return found[-1]

    def _at_smaller_sizes(self, judge: Judge, trial: Trial) -> Iterator[Trial]:
        own = trial.case.point.space
        smaller: Sequence[Space] = [x for x in self.cases.smallest_spaces(SMALLER) if _total(x) < _total(own)]
        for space in (*smaller, own):
            for style in (*STYLES[1:2] * 4, *STYLES * 2):
                case = self.cases.drawn(space, style, self.cases.random) if self.cases.work < MAX_WORK else None
                if case and (other := judge(case)).kind == trial.kind:
                    yield other


def _total(space: Space) -> int:
    return sum(space.sizes.values())
