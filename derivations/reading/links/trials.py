"""The sets of facts to read a link with. Any fact in scope may help it, but it fails only with all that bears on it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.layout import Link, Side
from derivations.latex.meaning.chance.parametrisations import PARAMETRISATIONS
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import texts
from derivations.reading.context import premises
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.conventions import conventions, slices
from derivations.reading.context.facts import Fact
from derivations.reading.context.parametrisations import choices
from derivations.reading.context.recurrences import unrolled
from derivations.reading.context.setting import Setting
from derivations.reading.links.models import are_densities, with_laws
from derivations.reading.links.respelling import by_own_variable, repeats_index, unadorned
from derivations.reading.names.calls import aliased, is_alias
from derivations.reading.names.joints import Joint, as_events, events, has_sets, joint_law, without_source
from derivations.reading.names.laws import density_of
from derivations.reading.names.mentions import Mention, definable, variables
from derivations.reading.names.probabilities import as_joint, marginalised, probabilities
from derivations.reading.names.sides import plain

NEIGHBOURS = 6  # sides of a chain, either way, that are evidence for a link
_MEMORIES = {"markov": "the sequence is a Markov chain", "iid": "the members of the sequence are iid"}
_ANALYSIS = frozenset((r"\int", r"\iint", r"\infty", r"\mathrm{lim}"))


class Trial(Struct, frozen=True):
    """A link, and some facts to read it with."""

    link: Link
    definitions: tuple[Fact, ...] = ()
    relations: tuple[Fact, ...] = ()
    applied: tuple[Fact, ...] = ()  # that were written into the link
    remarks: tuple[str, ...] = ()  # guesses that no directive states
    conditions: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    notations: tuple[str, ...] = ()  # the less usual parametrisations that it takes, in words
    joint: tuple[str, ...] = ()
    laws: bool = True
    densities: bool = False
    abstract: bool = False
    bounded: bool = True  # whether the bounds that the text states are applied
    partial: bool = True  # its failure shows nothing

    @property
    def facts(self) -> tuple[Fact, ...]:
        return (*self.definitions, *self.relations, *self.applied)

    def without(self, fact: Fact) -> "Trial":
        definitions, relations = (
            tuple(each for each in own if each is not fact) for own in (self.definitions, self.relations)
        )
        return replace(self, definitions=definitions, relations=relations)


class Trials:
    def __init__(self, setting: Setting, position: int, cited: Sequence[Fact]) -> None:
        self.setting, self.known, self.position, self.cited = setting, setting.known, position, cited
        self.link = setting.chain.link(position)
        self.sides, self.written = [self.link.left, self.link.right], setting.chain.written[position : position + 2]
        near = setting.chain.sides[max(position - NEIGHBOURS, 0) : position + 2 + NEIGHBOURS]
        self.neighbours = tuple(side for side in near if side not in self.sides)
        self.needed = tuple(premises.definitions(self.known, self.sides[:1], self.sides[1:], "needed", first=True))
        self.thorough = self._defining("changed", first=True)
        self.passed_over: list[Fact] = []  # that bear on the link, but have expired or are past the limit

        chosen, self.possible = choices(self.known, setting.environment.notations, self.written)
        self.chosen = [f"notation {name}" for name in chosen]
        self.remarks = [PARAMETRISATIONS[name].remark for name in chosen]

    def __iter__(self) -> Iterator[Trial]:
        """The likeliest first. Where the model gives densities that no equation does, all others are partial."""
        undefined = any(is_alias(use.key.base) and not self.known.definition(use) for use in variables(*self.sides))
        defining = not self.position and density_of(self.written[0]) and self.link.sign.text in EQUALS
        if (undefined or defining or self.sides == [*self.written]) and are_densities(self.known, self.written):
            yield from self._in_each_way(replace(self._defining("unshared", self.written, first=True), densities=True))
            yield from (replace(trial, partial=True) for trial in self._by_algebra())
        elif (lawful := [with_laws(self.known, side) for side in self.sides]) != self.sides:
            yield from self._in_each_way(self._defining("unshared", lawful, first=True))
            yield from (replace(trial, partial=True) for trial in self._by_algebra())
        elif sourceless := self._without_source():
            yield sourceless
            yield from (replace(trial, partial=True) for trial in self._by_algebra())
        else:
            yield from self._by_algebra()

    def _without_source(self) -> Trial | None:
        facts = self._defining("unshared", first=True).definitions
        if not (found := without_source([*self.sides, *(fact.right for fact in facts)])):
            return None
        (left, right, *bodies), remark = found
        facts = tuple(replace(fact, right=body) for fact, body in zip(facts, bodies, strict=True))
        return Trial(replace(self.link, left=left, right=right), facts, remarks=(remark,), partial=False)

    def _in_each_way(self, trial: Trial) -> Iterator[Trial]:
        """With its laws as usual, and then as the text may also mean them. A precision is too rare to be presumed."""
        yield replace(trial, partial=False)
        for name in self.possible:
            remark = (PARAMETRISATIONS[name].remark,)
            conditions = remark * name.endswith("precision")
            yield replace(trial, extras=(f"notation {name}",), notations=remark, conditions=conditions, partial=False)

    def _by_algebra(self) -> Iterator[Trial]:
        solving = [*self._solving()]
        if solving and (definable(self.link.left) or not all(map(variables, self.sides))):
            yield from solving
            return
        usual = self._defining("unshared", first=True)
        yield from self._in_each_way(usual)
        yield from self._by_joint_law()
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
        yield from self._by_probability()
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
        chosen = premises.definitions(self.known, [left], [right], reach, first=first)
        return Trial(
            replace(self.link, left=left, right=right), (*chosen, *conventions([left, right], self.neighbours, chosen))
        )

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
            chosen += conventions([*self.sides, *before], self.neighbours, chosen)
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
            more += conventions([*self.sides, *sides], self.neighbours, more)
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

    def _by_probability(self) -> Iterator[Trial]:
        """What holds of probabilities by their form."""
        link, written = self.link, self.written
        (left, first), (right, second) = map(marginalised, written)
        if (left, right) != written:
            yield replace(
                self._defining("unshared", [aliased(left, ()), aliased(right, ())]), conditions=first + second
            )
        if len(probabilities(left, right)) > 1:
            joint = replace(link, left=aliased(as_joint(left), ()), right=aliased(as_joint(right), ()))
            yield Trial(joint, remarks=("its probabilities are of one joint law",), conditions=first + second)
        if any(not SIGNS.isdisjoint(texts(bracket)) for _, bracket in probabilities(*written)):
            yield self._defining("unshared", written)  # as events of random variables

    def _by_joint_law(self) -> Iterator[Trial]:
        names = events(self.written)
        if names and (has_sets(self.written) or all("event" in self.known.note(use.key).adjectives for use in names)):
            yield from self._of_events(names)
            return
        if found := joint_law(self.written):
            yield from self._with_memory(found, ())
        defined = self._defining("unshared", first=True).definitions
        facts = [fact for fact in defined if fact.unaliased and not is_alias(fact.head.key.base)]
        if facts and (found := joint_law([*self.written, *(fact.unaliased or fact.right for fact in facts)])):
            bodies = zip(facts, found.sides[2:], strict=True)
            yield from self._with_memory(found, tuple(replace(fact, right=body) for fact, body in bodies))

    def _with_memory(self, joint: Joint, facts: tuple[Fact, ...]) -> Iterator[Trial]:
        """A sequence may be a Markov chain, or iid. That is a condition, unless the sentence says so."""
        trial = Trial(replace(self.link, left=joint.sides[0], right=joint.sides[1]), facts, joint=joint.directives)
        yield trial
        for memory, wording in _MEMORIES.items() if joint.sequential else ():
            directives = (*joint.directives[:-1], f"{joint.directives[-1]} {memory}")
            yield replace(trial, joint=directives, conditions=(wording,) * (memory not in self.setting.said))

    def _of_events(self, names: Sequence[Mention]) -> Iterator[Trial]:
        trial = Trial(
            replace(self.link, left=self.written[0], right=self.written[1]), joint=as_events(names, self.written)
        )
        yield trial
        if len(keys := dict.fromkeys(use.key._replace(upper=()) for use in names)) > 1 or names[0].key.parts:
            listed = ", ".join(key.latex() for key in keys)
            stated = all("independent" in self.known.note(key).adjectives for key in keys)
            conditions = (f"{listed} are independent",) * (not stated)
            yield replace(trial, extras=(f"independent {listed}",), conditions=conditions)
