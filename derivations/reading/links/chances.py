"""The trials of a link that is about chance: under the text's laws, under any joint law, or by its form alone."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from derivations.latex.meaning.chance.parametrisations import PARAMETRISATIONS
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import texts
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.facts import Fact
from derivations.reading.context.parametrisations import choices, is_customary
from derivations.reading.context.setting import Setting
from derivations.reading.links.models import are_densities, are_entropies, with_laws
from derivations.reading.links.trial import Trial
from derivations.reading.names.calls import aliased, is_alias
from derivations.reading.names.joints import Joint, as_events, events, has_sets, joint_law, without_source
from derivations.reading.names.laws import density_of
from derivations.reading.names.mentions import Mention, stem, variables
from derivations.reading.names.probabilities import as_joint, marginalised, probabilities

_MEMORIES = {"markov": "the sequence is a Markov chain", "iid": "the members of the sequence are iid"}


class Chances:
    def __init__(self, setting: Setting, position: int, defining: Callable[..., Trial]) -> None:
        """`defining` gives the trial of the link, or of other sides, with the definitions that it needs."""
        self.setting, self.known, self.position, self.defining = setting, setting.known, position, defining
        self.link = setting.chain.link(position)
        self.sides, self.written = [self.link.left, self.link.right], setting.chain.written[position : position + 2]
        chosen, self.possible = choices(self.known, setting.environment.notations, self.written)
        self.extras = [f"notation {name}" for name in chosen]
        self.extras += filter(None, dict.fromkeys(self.known.note(use.key).tails for use in variables(*self.written)))
        self.remarks = [PARAMETRISATIONS[name].remark for name in chosen]

    def by_laws(self) -> Iterator[Trial]:
        """Nothing, unless the text's laws give a meaning to densities, entropies or means that no equation does."""
        undefined = any(is_alias(use.key.base) and not self.known.definition(use) for use in variables(*self.sides))
        restated = not self.position and density_of(self.written[0]) and self.link.sign.text in EQUALS
        modelled = (undefined or restated or self.sides == [*self.written]) and are_densities(self.known, self.written)
        if modelled or (are_entropies(self.known, self.written) and not probabilities(*self.written)):
            yield from self.in_each_way(replace(self.defining(self.written, first=True), densities=True))
        elif (lawful := [with_laws(self.known, side) for side in self.sides]) != self.sides:
            yield from self.in_each_way(self.defining(lawful, first=True))
        elif r"\mathbb{E}" in texts((*self.link.left.tokens, *self.link.right.tokens)):
            yield from filter(None, [self._without_source()])

    def _without_source(self) -> Trial | None:
        facts = self.defining(first=True).definitions
        if not (found := without_source([*self.sides, *(fact.right for fact in facts)])):
            return None
        (left, right, *bodies), remark = found
        facts = tuple(replace(fact, right=body) for fact, body in zip(facts, bodies, strict=True))
        return Trial(replace(self.link, left=left, right=right), facts, remarks=(remark,), partial=False)

    def in_each_way(self, trial: Trial) -> Iterator[Trial]:
        """With its laws as usual, and then as the text may also mean them, which is a condition unless customary."""
        yield replace(trial, partial=False)
        for name in self.possible:
            remark = (PARAMETRISATIONS[name].remark,)
            conditions = remark * (not is_customary(self.known, self.written, name))
            yield replace(trial, extras=(f"notation {name}",), notations=remark, conditions=conditions, partial=False)

    def by_joint_law(self) -> Iterator[Trial]:
        names = events(self.written)
        if names and (has_sets(self.written) or all("event" in self.known.note(use.key).adjectives for use in names)):
            yield from self._of_events(names)
            return
        if found := joint_law(self.written):
            yield from self._with_memory(found, ())
        defined = self.defining(first=True).definitions
        facts = [fact for fact in defined if fact.unaliased and not is_alias(fact.head.key.base)]
        if facts and (found := joint_law([*self.written, *(fact.unaliased or fact.right for fact in facts)])):
            bodies = zip(facts, found.sides[2:], strict=True)
            yield from self._with_memory(found, tuple(replace(fact, right=body) for fact, body in bodies))

    def _with_memory(self, joint: Joint, facts: tuple[Fact, ...]) -> Iterator[Trial]:
        """A sequence may be a Markov chain, or iid. That is a condition, unless the sentence says so."""
        trial = Trial(replace(self.link, left=joint.sides[0], right=joint.sides[1]), facts, joint=joint.directives)
        yield trial
        for memory, wording in _MEMORIES.items() if joint.sequential else ():
            if self._is_denied(memory):
                continue
            directives = (*joint.directives[:-1], f"{joint.directives[-1]} {memory}")
            yield replace(trial, joint=directives, conditions=(wording,) * (memory not in self.setting.said))

    def _is_denied(self, condition: str) -> bool:
        """Whether the text denies it of any name with a letter that the link has."""
        letters = {stem(token.text) for side in self.written for token in side.tokens}
        return any(condition in note.denied for name in letters for note in self.known.notes.get(name, {}).values())

    def _of_events(self, names: Sequence[Mention]) -> Iterator[Trial]:
        trial = Trial(
            replace(self.link, left=self.written[0], right=self.written[1]), joint=as_events(names, self.written)
        )
        yield trial
        keys = dict.fromkeys(use.key._replace(upper=()) for use in names)
        if (len(keys) > 1 or names[0].key.parts) and not self._is_denied("independent"):
            listed = ", ".join(key.latex() for key in keys)
            stated = all("independent" in self.known.note(key).adjectives for key in keys)
            conditions = (f"{listed} are independent",) * (not stated)
            yield replace(trial, extras=(f"independent {listed}",), conditions=conditions)

    def by_form(self) -> Iterator[Trial]:
        """What holds of probabilities by their form."""
        link, written = self.link, self.written
        (left, first), (right, second) = map(marginalised, written)
        if (left, right) != written:
            yield replace(self.defining([aliased(left, ()), aliased(right, ())]), conditions=first + second)
        if len(probabilities(left, right)) > 1:
            joint = replace(link, left=aliased(as_joint(left), ()), right=aliased(as_joint(right), ()))
            yield Trial(joint, remarks=("its probabilities are of one joint law",), conditions=first + second)
        if any(not SIGNS.isdisjoint(texts(bracket)) for _, bracket in probabilities(*written)):
            yield self.defining(written)  # as events of random variables
