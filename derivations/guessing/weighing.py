"""Decides what each link of a statement is (a definition, a claim, or perhaps a condition) and gathers its readings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from derivations.guessing.calls import Aliases, plain
from derivations.guessing.facts import Fact, definable, letters, variables
from derivations.guessing.judging import is_closed, is_computation, restricted, unknowns
from derivations.guessing.mentions import Key, head_of, mentions, tree_of
from derivations.guessing.recording import EQUALS, Statement
from derivations.guessing.staging import Script, Stage, Staged
from derivations.guessing.variations import conventions, respellings
from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import texts
from derivations.results import Place
from derivations.steps import Reading, Step

MAX_READINGS = 12
FRESH = 8  # displays for which a definition from an earlier section can still make a step suspect
_CHECKED = (*EQUALS, "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\propto")


@dataclass
class Weighing:
    stage: Stage
    aliases: Aliases
    statement: Statement
    previous: Statement | None
    display: Sequence[Statement]
    checked: set[int] = field(default_factory=set)  # the positions of the links that were clearly claims

    def __post_init__(self) -> None:
        self.facts = self.stage.facts
        self.premise = self._premise()
        self.follows = self.premise is not None

    def step(self, link: Link, place: Place) -> Step:
        step = Step(place, link.written, because=link.because)
        left, right = self.statement.sides[link.position : link.position + 2]
        link = replace(link, left=left, right=right)
        if reason := self.introduction(link):
            return replace(step, settled="definition", reason=reason)
        if not link.is_arrow and link.sign.text not in _CHECKED:
            return replace(self.stage.reader.step(link, place, define=False), written=step.written)
        errors: list[Unreadable] = []
        found = list(self.stagings(link, errors))
        fitting = [staged for staged in found if not staged.misshapen] or found[:1]
        if not fitting:
            if not link.position and definable(left) and link.sign.text in EQUALS:
                return replace(step, settled="definition", reason=f"it defines {self.name(0)}")
            return replace(step, settled="open", reason=str(errors[0]), advice=errors[0].advice)
        clear = self.is_claim(link, fitting)
        if clear or (is_closed(fitting[0].readings[0]) and link.length > 1):
            self.checked.add(link.position)
        self.facts.habits |= fitting[0].ranks if not fitting[0].misshapen else {}
        readings = [self.explained(reading) for staged in fitting for reading in self.readings(staged)]
        return replace(
            step,
            readings=tuple(readings[:MAX_READINGS]),
            advice="\n".join(fitting[0].directives),
            may_be_condition=not clear,
        )

    def name(self, position: int) -> str:
        return self.statement.written[position].text.strip()

    # What is not a claim

    def introduction(self, link: Link) -> str:
        """Why the link only introduces or restates something, if it does."""
        sign, left, right = link.sign.text, link.left, link.right
        if sign in (r"\sim", r"\in", r"\gets") and (head_of(left) or link.position):
            verb = "updates" if sign == r"\gets" else "declares"
            return f"it {verb} {self.name(link.position if head_of(left) else 0)}"
        if sign in (":=", "=:"):
            return (
                f"it defines {self.name(link.position + (sign == '=:' or not (head_of(left) or not head_of(right))))}"
            )
        if sign not in EQUALS:
            return ""
        for position, side, other in ((link.position, left, right), (link.position + 1, right, left)):
            head = definable(side)
            if head is None or self.stage.declared(head) or (self.premise and not link.position and side is left):
                continue
            old = self.facts.definition(head) or next(iter(conventions([side], self.statement.sides, self.facts)), None)
            if old is None:
                unfolded = self.facts.unfolding([other], [], eager=True)
                seen = [*variables(other), *(mention for fact in unfolded for mention in fact.needs)]
                seen += [mention for use in seen if (law := self.facts.note(use.key).law) for mention in variables(law)]
                known = any(head.key.covers(use.key) for use in seen) or (position and letters([head]) <= letters(seen))
                if not known and (not position or not definable(other) or link.position):
                    return f"it defines {self.name(position)}"
            elif plain(other.tokens) in [plain(body.tokens) for body in old.bodies] and old.kind != "convention":
                return f"it restates {old.line}"
            elif not position and not self.shares_names(left, right):
                return f"it defines {self.name(0)} anew"
        return ""

    def shares_names(self, left: Side, right: Side) -> bool:
        """Whether the right side brings in no name that the definition of the left lacks."""
        unfolded = self.facts.unfolding([left], [right], eager=False)
        own = self.facts.unfolding([left], [], eager=True)
        known = letters([*variables(left), *(use for fact in own for use in fact.needs)])
        new = letters(use for use in variables(right) if not any(fact.head.key.covers(use.key) for fact in unfolded))
        return bool(variables(right)) and {name.replace(r"\bar", "") for name in new} <= known | {
            name.replace(r"\bar", "") for name in known
        }

    def _premise(self) -> Fact | None:
        """The equation just before, if this one seems to be derived from it."""
        previous, statement = self.previous, self.statement
        if previous is None or not statement.equal[1:] or self.facts.display - previous.display > 1:
            return None
        left, right = (
            previous.sides[-2:] if not definable(previous.sides[0]) else (previous.sides[0], previous.sides[-1])
        )
        if plain(previous.sides[0].tokens) == ("0",):
            left = previous.sides[0]
        if definable(left) or (len(previous.links) > 1 and variables(left) and variables(right)):
            return None  # a definition is unfolded instead, and a chain of identities says nothing
        if not (tree_of(left.tokens) and tree_of(right.tokens)) or {plain(left.tokens), plain(right.tokens)} == {
            plain(side.tokens) for side in statement.sides[:2]
        }:
            return None
        before, after = letters(variables(left, right)), letters(variables(*statement.sides[:2]))
        subject = definable(statement.sides[0])
        if subject and not letters([subject]) <= before:
            return None
        related = after and len(before & after) * 2 >= len(after) + (len(after) > 2)
        return Fact(left, (right,), previous.line, self.facts.section, previous.display) if related else None

    # Readings

    def stagings(self, link: Link, errors: list[Unreadable]) -> Iterator[Staged]:
        """The link under each plausible script."""
        done: set[tuple[object, ...]] = set()
        first: Staged | None = None
        for script in self.scripts(link):
            if (
                mark := (
                    script.link.left,
                    script.link.right,
                    *(fact.text for fact in (*script.definitions, *script.premises)),
                )
            ) not in done:
                done.add(mark)
                if staged := self.staged(script, errors):
                    first = first or staged
                    yield staged
        base = first.script if first else Script(link)
        for script in respellings(base, first, self.statement, self.aliases):
            if staged := self.staged(script, errors, shorten=False):
                yield staged

    def staged(self, script: Script, errors: list[Unreadable], *, shorten: bool = True) -> Staged | None:
        """Falls back on the step's own evidence of shapes, and then on fewer definitions."""
        misshapen: Staged | None = None
        counts = range(len(script.definitions), max(len(script.definitions) - 4, 0), -1) if shorten else ()
        for count in counts or [len(script.definitions)]:
            for informed in (True, False):
                try:
                    found = self.stage.read(replace(script, definitions=script.definitions[:count], informed=informed))
                except Unreadable as error:
                    errors.append(error)
                    if "shape" not in str(error) and "cannot" not in str(error) and "entry" not in str(error):
                        break
                    continue
                if not found.misshapen:
                    return found
                misshapen = misshapen or found
        return misshapen

    def scripts(self, link: Link) -> Iterator[Script]:
        facts, sides = self.facts, self.statement.sides
        base = Script(link, neighbours=tuple(side for side in sides if side not in (link.left, link.right)))
        moving = [use.key for side in sides for use in mentions(side) if use.has("moving")]
        premise = self.premise if not link.position else self.zero_premise(link)
        if premise and not link.position:
            before, own = [premise.left, *premise.bodies], [link.left, link.right]
            barred: list[Key] = [head.key for side in own[:1] if (head := head_of(side))]
            definitions = [
                fact
                for fact in facts.unfolding(before, own, eager=False, barred=barred)
                if fact.kind != "solution" or fact.display < facts.display
            ]
            yield replace(
                base,
                definitions=(*definitions, *conventions(before + own, sides, facts, definitions)),
                premises=(premise,),
            )
            if head_of(link.left):
                return
        needed = facts.unfolding([link.left], [link.right], eager=False)
        eager = facts.unfolding([link.left], [link.right], eager=True)
        eager = [fact for fact in eager if fact in needed or fact.head.key not in moving]
        for chosen in (needed, eager):
            means = conventions([link.left, link.right], sides, facts, chosen)
            yield replace(base, definitions=(*chosen, *means))
        yield replace(base, definitions=tuple(replace(fact, bodies=fact.bodies[:1]) for fact in needed))
        yield base
        if premises := [*([premise] if premise and link.position else []), *self.hypotheses(link)]:
            yield replace(base, definitions=tuple(needed), premises=tuple(premises))
        if (
            (earlier := facts.stated(link.left))
            and not link.position
            and plain(earlier.bodies[-1].tokens) != plain(link.right.tokens)
            and variables(earlier.bodies[-1])
        ):
            chosen = facts.unfolding(earlier.bodies[-1:], [link.right], eager=False)
            yield replace(
                base,
                link=replace(link, left=earlier.bodies[-1]),
                definitions=tuple(chosen),
                remarks=(f"{earlier.text}, from {earlier.line}",),
            )

    def zero_premise(self, link: Link) -> Fact | None:
        """In a chain that opens with `0 =`, a row may have been divided by a factor."""
        zero = self.statement.sides[0]
        if plain(zero.tokens) != ("0",):
            return None
        return Fact(link.left, (zero,), "the row before", self.facts.section, self.facts.display)

    def hypotheses(self, link: Link) -> list[Fact]:
        """The earlier equations that the link may use: one of whose sides it holds, or that stand beside it."""
        own = letters(variables(link.left, link.right))
        spelt = [" ".join(("", *plain(side.tokens), "")) for side in (link.left, link.right)]
        found: dict[str, Fact] = {}
        for fact in self.facts.equations:
            sides = (fact.left, fact.bodies[-1])
            used = variables(*sides)
            quoted = any(
                len(side.tokens) > 2 and sum(" ".join(("", *plain(side.tokens), "")) in text for text in spelt) == 1
                for side in sides
            )
            near = fact.display == self.facts.display - 1 and fact.inline and letters(used) <= own
            itself = {plain(side.tokens) for side in sides} == {plain(link.left.tokens), plain(link.right.tokens)}
            indices = {text for use in used for text in texts(use.node.sub) if None in use.key.lower} - {","}
            loose = len(indices) > 1 and r"\sum" not in fact.text and r"\delta" not in fact.text
            if (
                used
                and (near or (quoted and fact.section == self.facts.section))
                and not itself
                and not loose
                and not any(use.has("moving") for use in used)
            ):
                found[fact.left.text] = fact
        return list(found.values())[-2:]

    def readings(self, staged: Staged) -> Iterator[Reading]:
        solving = bool(staged.script.premises and self.premise) or staged.script.link.is_arrow
        for reading in staged.readings:
            reading = replace(reading, guesses=(*staged.script.remarks, *reading.guesses))
            yield reading
            if not staged.misshapen and (narrower := restricted(reading, staged, solving=solving)):
                yield narrower

    def explained(self, reading: Reading) -> Reading:
        """The reading with its probabilities spelt as in the text, and with a guess if it has any free name."""
        guesses = [re.sub(r"\\mathrm\{\w\d+\}(?:\([^()]*\))?", self.meaning, guess) for guess in reading.guesses]
        sizes = [name.latex for name in reading.claim.free]
        return replace(
            reading, guesses=tuple(guesses) or ((f"{', '.join(sizes)} may be any positive integer",) if sizes else ())
        )

    def meaning(self, match: re.Match[str]) -> str:
        return self.aliases.meanings.get(match[0].partition("(")[0], match[0])

    # Claims

    def is_claim(self, link: Link, found: Sequence[Staged]) -> bool:
        """Whether the link is so clearly a claim about names in sight that it deserves a flag if it is false."""
        used = variables(link.left, link.right)
        if not used:
            return not any(head_of(side) for side in (link.left, link.right)) or link.length > 1
        if link.conditions or self.is_constrained(link):
            return False
        return any(self.is_decisive(link, staged) for staged in found[:2])

    def is_decisive(self, link: Link, staged: Staged) -> bool:
        script, reading = staged.script, staged.readings[0]
        stale = any(
            fact.section != self.facts.section and self.facts.display - fact.display > FRESH
            for fact in script.definitions
        )
        if stale or script.remarks or script.extras:
            return False
        if staged.misshapen:
            return (
                link.length > 1
                and not script.premises
                and letters(variables(link.left)) == letters(variables(link.right))
            )
        if script.premises:
            return script.premises == (self.premise,) and self.is_solving(reading)
        if not is_closed(reading) or (not link.position and (definable(link.left) or self.premise)):
            return False
        return link.length > 1 or link.is_arrow or is_computation(reading.claim)

    def is_solving(self, reading: Reading) -> bool:
        """Whether the rows of a display end by solving for a name, so that they are not a system of equations."""
        rows = self.display
        if (
            len(rows) < 3
            or self.statement is rows[0]
            or not definable(rows[-1].sides[0])
            or any(definable(row.sides[0]) for row in rows[:2])
        ):
            return False
        premise = next(item.claim for item in reversed(reading.context) if item.label.startswith("assume"))
        return unknowns(premise, reading) == unknowns(reading.claim, reading) and r"\sqrt" not in texts(
            self.statement.sides[1].tokens
        )

    def is_constrained(self, link: Link) -> bool:
        """Whether the text says something of the link's names that no reading includes."""
        used = variables(link.left, link.right)
        return any("constrained" in self.facts.note(use.key).adjectives for use in used)
