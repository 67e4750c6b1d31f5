"""The sets of facts to read a link with. Any fact in scope may help it, but it fails only with all that bears on it."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from derivations.latex.layout import Side
from derivations.latex.tokens import texts
from derivations.reading.context import premises
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.conventions import conventions, slices
from derivations.reading.context.facts import Fact
from derivations.reading.context.methods import Method
from derivations.reading.context.recurrences import unrolled
from derivations.reading.context.setting import Setting
from derivations.reading.links.chances import Chances
from derivations.reading.links.iterations import Iteration
from derivations.reading.links.respelling import by_own_variable, repeats_index, unadorned
from derivations.reading.links.trial import Trial
from derivations.reading.names.mentions import definable, variables
from derivations.reading.names.sides import plain

NEIGHBOURS = 6  # sides of a chain, either way, that are evidence for a link
_OPERATORS = ("lim", "min", "max", "inf", "sup", "argmin", "argmax")
_ANALYSIS = frozenset((r"\int", r"\iint", r"\infty", *(rf"\mathrm{{{name}}}" for name in _OPERATORS)))


class Trials:
    def __init__(self, setting: Setting, position: int, cited: Sequence[Fact]) -> None:
        self.setting, self.known, self.position, self.cited = setting, setting.known, position, cited
        self.link = setting.chain.link(position)
        self.sides = [self.link.left, self.link.right]
        near = setting.chain.sides[max(position - NEIGHBOURS, 0) : position + 2 + NEIGHBOURS]
        self.neighbours = tuple(side for side in near if side not in self.sides)
        self.defined: dict[tuple[premises.Reach, Side, Side, bool], Trial] = {}
        self.needed = tuple(premises.definitions(self.known, self.sides[:1], self.sides[1:], "needed", first=True))
        self.thorough = self._defining("changed", first=True)
        self.passed_over: list[Fact] = []  # that bear on the link, but have expired or are past the limit
        self.method = Method(setting, self.sides)
        self.chances = Chances(setting, position, partial(self._defining, "unshared"))

    def __iter__(self) -> Iterator[Trial]:
        """The likeliest first. If laws or classes say what the link means, all other trials are partial."""
        own = list(self.chances.by_laws()) or list(self._by_method())
        yield from own
        decisive = any(not trial.setup or not trial.partial for trial in own)
        yield from (replace(trial, partial=True) if decisive else trial for trial in self._by_algebra())

    def _by_method(self) -> Iterator[Trial]:
        """An equation is plain algebra, unless it has a minimiser, a projection or a sum over steps."""
        method = self.method
        for trial in Iteration(method, self.link, self.cited).trials():
            algebraic = self.link.sign.text in EQUALS and not (method.optimum or method.projects or method.is_summed)
            yield replace(trial, partial=True) if algebraic else trial

    def _by_algebra(self) -> Iterator[Trial]:
        solving = [*self._solving()]
        if solving and (definable(self.link.left) or not all(map(variables, self.sides))):
            yield from solving
            return
        usual = self._defining("unshared", first=True)
        yield from self.chances.in_each_way(usual)
        yield from self.chances.by_joint_law()
        yield replace(self.thorough, partial=any(fact.life == "faded" for fact in self.thorough.definitions))
        yield from (self._defining("unshared"), self._defining("changed"), Trial(self.link, self.needed, bounded=False))
        if any(self.known.note(use.key).law for use in self.known.sources(*self.sides)) and self._averages():
            yield replace(usual, laws=False)
        later = [
            replace(self._defining("unshared", sides, first=True), applied=tuple(used), partial=False)
            for sides, used in unrolled(self.sides, self.setting.recurrences)
        ]
        yield from (*solving, *later)
        for trial in (self.thorough, *later[:1]):
            yield from self._with_relations(trial)
        yield from self._in_other_notations(usual)
        yield from self.chances.by_form()
        if not _ANALYSIS.isdisjoint(texts((*self.link.left.tokens, *self.link.right.tokens))):
            yield from (replace(usual, abstract=True), Trial(self.link, self.needed, abstract=True))

    def by_earlier_forms(self) -> Iterator[Trial]:
        """A function that is differentiated by a name which only its earlier definition has."""
        rated, moving = ({use.key for use in variables(*self.sides) if use.has(role)} for role in ("rate", "moving"))
        functions = (fact for fact in self.needed if fact.head.call and fact.head.key in rated)
        if latest := [fact for fact in functions if fact.parameters.isdisjoint(moving)]:
            before = self.known.revised(lambda fact: None if fact.root in latest else fact)
            if found := premises.definitions(before, self.sides[:1], self.sides[1:], "unshared"):
                yield Trial(self.link, tuple(found), partial=False)

    def _averages(self) -> bool:
        return any(use.has("averaged") for use in self.known.sources(*self.sides))

    def _defining(self, reach: premises.Reach, sides: Sequence[Side] = (), *, first: bool = False) -> Trial:
        left, right = sides or self.sides
        if (asked := (reach, left, right, first)) not in self.defined:
            chosen = premises.definitions(self.known, [left], [right], reach, first=first)
            chosen += self._conventions([left, right], chosen)
            self.defined[asked] = Trial(replace(self.link, left=left, right=right), tuple(chosen))
        return self.defined[asked]

    def _conventions(self, sides: Sequence[Side], chosen: Sequence[Fact]) -> list[Fact]:
        """For the names that the text does not define in its own way."""
        found = conventions(sides, self.neighbours, chosen)
        return [each for each in found if not (own := self.known.definition(each.head)) or own.life == "faded"]

    def _solving(self) -> Iterator[Trial]:
        """From the equation before. In a chain that opens with `0 =`, a row may have been divided by a factor."""
        chain, left, premise = self.setting.chain, self.link.left, self.setting.premise
        if self.position and plain(chain.sides[0].tokens) == ("0",):
            row = Fact(
                left,
                "=",
                chain.sides[0],
                "given",
                f"{chain.typed(self.position)} = 0",
                chain.origins[self.position - 1],
            )
            yield replace(self._defining("unshared"), relations=(row,), partial=False)
        elif premise and not self.position:
            before, solved = [premise.left, premise.right], definable(left)
            barred = [use.key for use in (*variables(*before), solved) if use and (use is solved or use.has("moving"))]
            chosen = premises.definitions(self.known, before, self.sides, "unshared", barred=barred, first=True)
            chosen += self._conventions([*self.sides, *before], chosen)
            yield Trial(self.link, tuple(chosen), (premise,), partial=False)

    def _with_relations(self, trial: Trial) -> Iterator[Trial]:
        """The likeliest relation alone, those that rest on no claim, and then all. An arrow has its own premise."""
        link = trial.link
        found = premises.relations(self.known, link.left, link.right, trial.definitions, self.cited)
        found = [fact for fact in found if fact in self.cited or not link.is_arrow]
        usable = tuple(fact for fact in found if fact.life != "expired")[: premises.MAX_RELATIONS]
        self.passed_over += (fact for fact in found if fact not in usable)
        given = tuple(fact for fact in usable if not fact.support)
        if usable:
            yield Trial(link, self.needed, (given or usable)[:1], trial.applied)
        for chosen in filter(None, dict.fromkeys((given, usable))):
            sides = [side for fact in chosen for side in (fact.left, fact.right)]
            more = premises.definitions(self.known, [link.left, *sides], [link.right], "changed", first=True)
            more += self._conventions([*self.sides, *sides], more)
            yield Trial(link, tuple(more), chosen, trial.applied, partial=chosen != usable)

    def _in_other_notations(self, usual: Trial) -> Iterator[Trial]:
        numbers = not variables(*self.sides)
        if repeats_index(self.link):
            yield replace(usual, extras=("notation einstein",), remarks=("repeated indices are summed",))
        if numbers and "bits" in self.setting.environment.notations:
            yield replace(usual, extras=("notation log-2",), remarks=("logarithms have base 2",))
        if numbers and self.setting.has_printed(self.link):
            yield replace(usual, extras=("notation rounded",), conditions=("its decimals are rounded",))
        if (plainer := [by_own_variable(side, self.link) for side in self.sides]) != self.sides:
            remarks = ("the limits of an integral are those of the variable within its differential",)
            yield replace(self._defining("unshared", plainer, first=True), remarks=remarks)
        for more in slices(self.sides, usual.definitions):
            yield replace(usual, definitions=(*usual.definitions, *more))
        if swapped := unadorned(self.link, usual.definitions):
            yield Trial(swapped[0], swapped[1], remarks=swapped[2])
