"""The readings of one link. Its symbols mean the same in all of them: they differ in the facts that they use."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from msgspec.structs import replace

from derivations.latex.layout import Side
from derivations.latex.meaning.expressions import SIGMOID
from derivations.latex.tokens import spell, split, texts
from derivations.latex.typography import word
from derivations.reading.context import premises
from derivations.reading.context.facts import Fact, Life
from derivations.reading.context.setting import Setting
from derivations.reading.inference.conditions import denies_independence, routine, with_stated
from derivations.reading.inference.elaborate import Elaborated, Refusal, elaborate, planned
from derivations.reading.inference.fitting import fits, fitted
from derivations.reading.inference.problems import Directives, Equation, Problem
from derivations.reading.links.drafts import draft
from derivations.reading.links.subgradients import smoothness
from derivations.reading.links.trial import Trial
from derivations.reading.links.trials import Trials
from derivations.reading.names.calls import BARS, arguments
from derivations.reading.names.mentions import Key, head_of, is_transposed, law_named, mentions, stem, variables
from derivations.reading.names.sides import plain, side_of
from derivations.steps import Reading

MAX_READINGS = 20


class Survey:
    def __init__(self, setting: Setting, position: int, cited: Sequence[Fact] = ()) -> None:
        self.setting, self.known, self.position, self.cited = setting, setting.known, position, cited
        self.trials = Trials(setting, position, cited)
        self.link, self.sides = self.trials.link, self.trials.sides
        self.found: list[tuple[Trial, Elaborated]] = []  # the likeliest first
        self.unread: list[Fact] = []  # that bear on the link, and that no reading has
        self.refusal: Refusal | None = None  # the first
        self.seen: dict[Problem, int | None] = {}  # the position of each among those found
        for trial in self.trials:
            hopeless = not self.found and self.refusal and not self.refusal.culprit and trial.link == self.link
            if not (hopeless and trial.relations):
                self._add(trial)
        for trial in () if self.found else self.trials.by_earlier_forms():
            self._add(trial)
        fitting = [(trial, each) for trial, each in self.found if not each.misshapen]
        self.found, self.unread = (fitting, self.unread + self.trials.passed_over) if fitting else (self.found[:1], [])

    def _add(self, trial: Trial, *, with_bounds: bool = True) -> None:
        """A fact that is not read is left out, unless the link needs it."""
        sides = [trial.link.left, trial.link.right, *(fact.right for fact in trial.definitions)]
        bounds = premises.bounds(self.known, sides) if trial.bounded and with_bounds else []
        problem = self._problem(trial, bounds)
        if problem in self.seen:
            if (place := self.seen[problem]) is not None and not trial.partial:
                self.found[place] = replace(self.found[place][0], partial=False), self.found[place][1]
            return
        found, self.seen[problem] = fitted(problem), None
        if isinstance(found, Elaborated) and not (found.misshapen and trial.relations):
            self.seen[problem] = len(self.found)
            self.found.append((replace(trial, applied=(*trial.applied, *bounds)), found))
            return
        optional = [fact for fact in trial.facts if fact not in self.trials.needed]
        culprit = found.culprit if isinstance(found, Refusal) else None
        if blamed := [fact for fact in optional if Equation.of(fact) == culprit][:1]:
            self._add(trial.without(blamed[0]), with_bounds=with_bounds)
        elif bounds and not culprit and isinstance(fitted(self._problem(trial, [])), Elaborated):
            self._add(trial, with_bounds=False)
            blamed = bounds
        else:
            self.refusal, blamed = self.refusal or (found if isinstance(found, Refusal) else None), optional
        self.unread += (fact for fact in blamed if not trial.partial and fact.origin and fact.kind != "solution")

    def _problem(self, trial: Trial, bounds: Sequence[Fact]) -> Problem:
        declared, link, neighbours = self.setting.environment.declared, trial.link, self.trials.neighbours
        evidence = [fact for fact in self.trials.thorough.definitions if fact.origin and not fact.head.call]
        evidence = [fact for fact in evidence if all(fact.head.key != own.head.key for own in trial.definitions)]
        sides = [
            link.left,
            link.right,
            *neighbours,
            *(side for fact in (*trial.facts, *evidence) for side in (fact.left, fact.right)),
        ]
        names = dict.fromkeys(name for side in sides for name in _stems(side))
        for name in (queue := list(names)):
            laws = [note.law for note in self.known.notes.get(name, {}).values() if note.law]
            for more in [each for law in laws for each in _stems(law)]:
                queue += [more] * (more not in names)
                names[more] = None
        stated = (fact.whole.tokens for fact in bounds)
        return Problem(
            replace(link, conditions=(*link.conditions, *stated)),
            Directives(declared.scope, declared.history),
            tuple(map(Equation.of, premises.in_order(trial.definitions[::-1]))),
            tuple(map(Equation.of, trial.relations)),
            neighbours,
            tuple((fact.left, fact.right) for fact in evidence),
            tuple(pair for name in names for pair in self.known.notes_on(name).items()),
            tuple((key, rank) for key, rank in self.known.ranks.items() if stem(key.base) in names),
            (*self.setting.extras(link), *self._varied, *self.trials.chances.extras, *trial.extras),
            trial.joint,
            trial.laws,
            trial.densities,
            tolerant=any(each.opaque and old.link == link and not old.facts for old, each in self.found[:1]),
            setup=trial.setup,
            abstract=trial.abstract,
        )

    @cached_property
    def _varied(self) -> tuple[str, ...]:
        """A bare nabla, a constant factor or a constant summand is about the first argument of the chain's function."""
        link, start = self.link, self.setting.chain.written[0]
        said = texts((*link.left.tokens, link.sign, *link.right.tokens))
        if not any(text in (r"\propto", r"\nabla") or word(text).lower().startswith("const") for text in said):
            return ()
        calls = (use for use in mentions(start) if use.call and (not use.is_builtin or law_named(use)))
        opening = next(calls, None)
        subject = split(arguments(start, opening)[1:-1], {*BARS, ";"})[0] if opening else ()
        return (f"vary {spell(subject).strip()}",) * all(head_of(side_of(part)) for part in split(subject, {","}))

    def has_fitting_side(self) -> bool:
        """Whether a side fits together by itself. If neither does, the inferred shapes are more likely at fault."""
        alone = (self._problem(Trial(replace(self.link, left=side, right=side)), []) for side in self.sides)
        return any(fits(elaborate(planned(replace(each, neighbours=tuple(self.sides))))) for each in alone)

    def is_bounded(self, key: Key, life: Life | None = None) -> bool:
        applied = (fact for trial, _ in self.found[:1] for fact in trial.applied if life in (None, fact.life))
        return any(use.key == key for fact in applied for use in fact.uses)

    def readings(self) -> tuple[Reading, ...]:
        """After the likeliest, those that lean on no claim come first."""
        found = [
            reading for number, pair in enumerate(self.found) for reading in self._readings(*pair, likely=number < 2)
        ]
        return (*found[:1], *sorted(found[1:], key=lambda reading: bool(reading.leans_on)))[:MAX_READINGS]

    def _readings(self, trial: Trial, found: Elaborated, *, likely: bool) -> Iterator[Reading]:
        remarks = ["a prime is a transpose"] * bool(self.setting.chain.notations)
        remarks += (
            *self.trials.chances.remarks,
            *trial.remarks,
            *trial.notations,
            *(fact.quoted for fact in trial.applied),
        )
        remarks += (f"{piece} is not interpreted" for piece in found.opaque)
        narrows = not found.misshapen and trial.bounded and (likely or not trial.partial)
        drafted = None if found.opaque else draft(trial, found, primes=bool(self.setting.chain.notations))
        for reading in found.readings if likely else found.readings[:2]:
            stated = reading if found.misshapen else with_stated(reading, found.symbols)
            if SIGMOID in stated.guesses and self._defines_sigma():
                continue
            if found.misshapen or not denies_independence(stated, found.symbols):
                yield replace(
                    stated,
                    guesses=(*remarks, *stated.guesses) or (_taken_for_granted(stated),),
                    conditions=(*trial.conditions, *stated.conditions, *smoothness(self.known, trial)),
                    routine=routine(stated, found.symbols, found.unknown, self._transposed, self._solved(trial))
                    if narrows
                    else (),
                    leans_on=tuple({id(step): step for fact in trial.facts for step in fact.support}.values()),
                    notations=(*stated.notations, *trial.notations),
                    opaque=found.opaque,
                    partial=trial.partial,
                    draft=drafted,
                )

    def _defines_sigma(self) -> bool:
        """Whether the text has a function of that name which some reading uses, so that the convention gives way."""
        facts = (fact for trial, _ in self.found for fact in trial.definitions if fact.life != "faded")
        return any(fact.head.call and fact.head.key == Key(r"\sigma") for fact in facts)

    @cached_property
    def _transposed(self) -> set[Key]:
        """The names that the rest of the chain transposes, which the author evidently does not take for symmetric."""
        return {use.key for use in variables(*self.setting.chain.sides[self.position + 1 :]) if is_transposed(use.node)}

    def _solved(self, trial: Trial) -> set[Key] | None:
        """The unknown, if the link is a step in solving an equation."""
        from_zero = plain(self.setting.chain.sides[0].tokens) == ("0",)
        if not (self.link.is_arrow or from_zero or self.setting.premise in trial.relations):
            return None
        return {use.key for use in mentions(self.link.right if self.link.is_arrow else self.link.left)[:1]}


@lru_cache(maxsize=1024)
def _stems(side: Side) -> list[str]:
    return list(dict.fromkeys(stem(use.key.base) for use in mentions(side)))


def _taken_for_granted(reading: Reading) -> str:
    """A reading that no directive covers always has a guess."""
    counts = ", ".join(name.latex for name in reading.claim.free)
    return f"{counts} may be any positive integer" if counts else "logarithms are natural, and decimals exact"
