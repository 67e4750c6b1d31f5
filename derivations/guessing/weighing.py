"""Makes each link of a statement a step: a definition, a claim, or perhaps a condition, with all its readings."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from derivations.guessing.calls import Aliases, plain, same_calls
from derivations.guessing.facts import Fact, definable, letters, variables
from derivations.guessing.judging import added_and_subtracted, is_closed, is_computation, restricted, unknowns
from derivations.guessing.mentions import head_of, is_capital, tree_of
from derivations.guessing.repairs import repairs
from derivations.guessing.scripts import respellings, scripts
from derivations.guessing.staging import Script, Stage, Staged
from derivations.guessing.statements import EQUALS, Statement, introduction, is_loose, record
from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import split, texts
from derivations.results import Place
from derivations.steps import Reading, Step
from derivations.terms import Name

MAX_READINGS = 16
INEQUALITIES = ("<", ">", r"\le", r"\ge")
_QUALIFIED = re.compile(r"\b(?:if|when|for|assum\w*|given|provided|since|because|independen\w*|hypothesis)\b", re.I)
_CHECKED = (*EQUALS, *INEQUALITIES, r"\ne", r"\approx", r"\propto")


@dataclass
class Weighing:
    stage: Stage
    aliases: Aliases
    statement: Statement
    previous: Fact | None  # the latest equation that may be a condition
    display: Sequence[Statement]
    closed: set[int] = field(default_factory=set)  # the links whose sides are made of the same names
    subjects: set[int] = field(default_factory=set)  # the sides that were introduced

    def __post_init__(self) -> None:
        self.facts = self.stage.facts
        self.premise = self.previous if self.previous and self.follows(self.previous) else None

    def follows(self, previous: Fact) -> bool:
        """Whether the statement seems to be derived from the equation just before: they share most of their names."""
        sides, earlier = self.statement.equal[:2], (previous.left, previous.bodies[-1])
        near = self.facts.display - previous.display < 2 and previous.section == self.facts.section
        if not (near and sides[1:]) or {plain(side.tokens) for side in sides} == {plain(s.tokens) for s in earlier}:
            return False
        unfolded = self.facts.unfolding(earlier, [], eager=True)
        before = letters([*variables(*earlier), *(use for fact in unfolded for use in fact.needs)])
        after, subject = letters(variables(*sides)), definable(sides[0])
        if subject and (subject.call or not letters([subject]) <= letters(variables(*earlier))):
            return False
        return (
            bool(after)
            and not any(map(is_loose, (*sides, *earlier)))
            and len(before & after) * 2 >= len(after) + (len(after) > 2)
        )

    def step(self, link: Link, place: Place) -> Step:
        step, position = Step(place, link.written, because=link.because), link.position
        link = replace(link, left=self.statement.sides[position], right=self.statement.sides[position + 1])
        found = introduction(self.facts, self.statement, position, derived=self.premise is not None)
        declared = [bool(head and self.stage.declared(head)) for head in map(head_of, self.statement.sides)]
        if found and not declared[found[0]]:
            self.subjects.add(found[0])
            return replace(step, settled="definition", reason=found[1])
        if not (link.is_arrow or link.sign.text in _CHECKED) or not (
            tree_of(link.left.tokens) and tree_of(link.right.tokens)
        ):
            return replace(self.stage.reader.step(link, place, define=False), written=step.written)
        errors: list[Unreadable] = []
        stagings = list(self.stagings(link, errors))
        fitting = [staged for staged in stagings if not staged.misshapen] or stagings[:1]
        if (
            not position
            and definable(link.left)
            and link.sign.text in EQUALS
            and not declared[0]
            and all(s.misshapen for s in fitting)
        ):
            return replace(step, settled="definition", reason=f"it defines {self.statement.name(0)}")
        if not fitting:
            error = min(errors, key=lambda error: str(error).startswith("in `"))
            return replace(step, settled="open", reason=self.aliases.restored(str(error)), advice=error.advice)
        if any(not staged.script.premises and is_closed(staged.readings[0]) for staged in fitting):
            self.closed.add(position)
        self.facts.habits |= {} if fitting[0].misshapen else fitting[0].ranks
        readings = [reading for staged in fitting for reading in self.readings(staged)]
        called = self.facts.unfolding([link.left], [link.right], eager=None)
        complete = any(set(called) <= set(staged.script.definitions) for staged in fitting) or same_calls(link)
        claim = complete and self.is_claim(link, fitting) and not (errors and fitting[0].misshapen)
        return replace(
            step,
            readings=tuple(readings[:MAX_READINGS]),
            advice=fitting[0].advice,
            may_be_condition=not claim,
            repairs=() if claim else self.repairs(link, fitting),
        )

    def conclude(self, steps: Sequence[Step]) -> Fact | None:
        """Keep what the statement says. Returns its last equation, if that may be a condition."""
        statement, sides = self.statement, self.statement.equal
        record(self.facts, statement, self.subjects, kind="solution" if self.premise else "definition")
        if (head := definable(sides[0])) and sides[1:] and not any(None in use.key.parts for use in variables(*sides)):
            self.aliases.densities.add(head.key.base)
        first = statement.links[0]
        if first.sign.text in INEQUALITIES and first.length == 1:
            self.facts.add(
                self.facts.made(statement.sides[0], statement.sides[1:], statement.line, sign=first.sign.text)
            )
        if first.is_arrow:
            premise = split(statement.sides[0].tokens, {"="})
            if len(premise) == 2 and not definable(Side(premise[0])):
                self.facts.add(self.facts.made(Side(premise[0]), (Side(premise[1]),), statement.line))
        unsettled = [
            n for n, step in enumerate(steps[: len(sides) - 1]) if step.may_be_condition or step.settled == "open"
        ]
        if (
            not (unsettled or (self.premise and not self.closed))
            or self.subjects
            or definable(sides[0])
            or any(map(is_loose, sides))
        ):
            return None
        zeros = [side for side in sides if not variables(side)]
        left, right = (
            (next(side for side in sides[::-1] if side not in zeros[:1]), zeros[0]) if zeros else (sides[0], sides[-1])
        )
        if not zeros and len(sides) > 2 and 0 in self.closed:
            return None
        fact = self.facts.made(left, (right,), statement.line)
        if not tree_of(left.tokens) or not tree_of(right.tokens):
            return self.premise and replace(self.premise, display=self.facts.display)
        self.facts.add(fact)
        return fact

    # Readings

    def stagings(self, link: Link, errors: list[Unreadable]) -> Iterator[Staged]:
        """The link under each plausible script."""
        done: list[tuple[object, ...]] = []
        first: Staged | None = None
        for script in scripts(self.facts, self.statement, link, self.zero(link) if link.position else self.premise):
            if (
                mark := (script.link.left, *(fact.text for fact in (*script.definitions, *script.premises)))
            ) not in done:
                done.append(mark)
                if staged := self.staged(script, errors, spare=0 if done[1:] else 2):
                    first = first if first and not first.misshapen else staged
                    yield staged
        needed = tuple(self.facts.unfolding([link.left], [link.right], eager=False))
        likeliest = first.script if first and len(first.script.definitions) >= len(needed) else Script(link, needed)
        for script in respellings(likeliest, first, self.statement):
            if staged := self.staged(script, [], spare=0):
                yield staged

    def zero(self, link: Link) -> Fact | None:
        """In a chain that opens with `0 =`, a row may have been divided by a factor."""
        zero = self.statement.sides[0]
        return self.facts.made(link.left, (zero,), "the row before") if plain(zero.tokens) == ("0",) else None

    def staged(self, script: Script, errors: list[Unreadable], spare: int) -> Staged | None:
        """Falls back on the step's own evidence of shapes, and then on doing without `spare` of its definitions."""
        misshapen: Staged | None = None
        for count in range(len(script.definitions), max(len(script.definitions) - spare - 1, 0), -1) or [0]:
            for informed in (True, False):
                try:
                    found = self.stage.read(replace(script, definitions=script.definitions[:count], informed=informed))
                except Unreadable as error:
                    errors.append(error)
                    if not any(word in str(error) for word in ("cannot", "entry", "index")):
                        break
                else:
                    if not found.misshapen:
                        return found
                    misshapen = misshapen or found
                    if not found.informed:
                        break
        return misshapen

    def readings(self, staged: Staged) -> Iterator[Reading]:
        """Each as it is and then restricted, and never without a guess unless it has no free name."""
        solving = bool(staged.script.premises and self.premise) or staged.script.link.is_arrow
        for reading in staged.readings:
            guesses = tuple(map(self.aliases.restored, (*staged.script.remarks, *reading.guesses)))
            sizes = ", ".join(name.latex for name in reading.claim.free)
            reading = replace(reading, guesses=guesses or ((f"{sizes} may be any positive integer",) if sizes else ()))
            yield reading
            if not staged.misshapen and (narrower := restricted(reading, staged, solving=solving)):
                yield replace(narrower, guesses=tuple(map(self.aliases.restored, narrower.guesses)))

    # Claims

    def is_claim(self, link: Link, found: Sequence[Staged]) -> bool:
        """Whether the link is so clearly a claim about names in sight that it deserves a flag if it is false."""
        if not variables(link.left, link.right):
            return link.length > 1 or not (head_of(link.left) or head_of(link.right))
        return (
            not _QUALIFIED.search(link.because) and not self.is_constrained(link) and any(map(self.is_decisive, found))
        )

    def repairs(self, link: Link, found: Sequence[Staged]) -> tuple[tuple[str, Reading], ...]:
        """A short lone equation, or one whose sides mirror each other, may be a condition even if it is near an identity."""
        derived = self.premise and not link.position and (link.length > 1 or len(self.display) > 2)
        old = self.facts.definition(head) if (head := definable(link.left)) and not link.position else None
        shorter, longer = sorted(len(plain(side.tokens)) for side in (link.left, link.right))
        worked = shorter > 4 and longer - shorter > 4
        if not (link.length > 1 or derived or worked) or (old and self.facts.display - old.display > 2):
            return ()
        likeliest = [staged for staged in found if bool(staged.script.premises) <= bool(derived)][:2]
        return tuple(repair for staged in likeliest for repair in repairs(staged.readings[0]))

    def is_decisive(self, staged: Staged) -> bool:
        script, reading, link = staged.script, staged.readings[0], staged.script.link
        if script.remarks or staged.doubtful or any(map(self.facts.is_stale, script.definitions)):
            return False
        if not link.position and definable(link.left) and not script.premises:
            return False
        if staged.misshapen:
            before, after = (
                letters(use for use in variables(side) if not use.has("moving")) for side in (link.left, link.right)
            )
            same = before == after or (after < before and any(use.has("moving") for use in variables(link.left)))
            return link.length > 1 and same and any(map(self.has_shape, (link.left, link.right)))
        if script.premises:
            return script.premises == (self.premise,) and self.is_solving(reading)
        return is_closed(reading, self.may_cancel(staged)) and (
            link.is_arrow or is_computation(reading.claim) or self.is_within_chain(link)
        )

    def may_cancel(self, staged: Staged) -> set[Name]:
        """The names that a side both adds and subtracts."""
        link = staged.script.link
        keys = {key for side in (link.left, link.right) for key in added_and_subtracted(side)}
        return {name for name, part in staged.parts.items() if part.key in keys and not name.inputs}

    def is_within_chain(self, link: Link) -> bool:
        return link.length > 1 and bool(link.position or not self.premise)

    def has_shape(self, side: Side) -> bool:
        with suppress(Unreadable):
            link = replace(self.statement.links[0], left=side, right=side)
            return not self.stage.read(Script(link, neighbours=self.statement.sides)).misshapen
        return False

    def is_solving(self, reading: Reading) -> bool:
        """Whether the rows of a display end by solving for a name, so that they are not a system of equations."""
        solved = [definable(row.sides[0]) is not None for row in self.display]
        if len(solved) < 3 or self.statement is self.display[0] or not solved[-1] or any(solved[:2]):
            return False
        premise = next(item.claim for item in reversed(reading.context) if item.label.startswith("assume"))
        rooted = r"\sqrt" in texts(self.statement.sides[1].tokens)
        return unknowns(premise, reading) == unknowns(reading.claim, reading) and not rooted

    def is_constrained(self, link: Link) -> bool:
        """Whether the text says something of the link's names, such as "orthonormal", that no reading includes."""
        notes = ((use.key, self.facts.note(use.key).adjectives) for use in variables(link.left, link.right))
        return any(
            "special" in said or ("related" in said and (key.lower or is_capital(key.base))) for key, said in notes
        )
