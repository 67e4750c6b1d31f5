"""Makes each link of a statement a step: a definition, a claim, or perhaps a condition, with all its readings."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.guessing.calls import Aliases, plain
from derivations.guessing.closure import is_closed
from derivations.guessing.facts import Fact, definable, letters, variables
from derivations.guessing.judging import Judge
from derivations.guessing.mentions import head_of, tree_of
from derivations.guessing.restrictions import restricted
from derivations.guessing.scripts import respellings, scripts
from derivations.guessing.staging import Refusal, Script, Stage, Staged
from derivations.guessing.statements import EQUALS, INEQUALITIES, Statement, introduction, is_loose, record
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import split
from derivations.results import Place
from derivations.steps import Reading, Step

MAX_READINGS = 16
_CHECKED = (*EQUALS, *INEQUALITIES, r"\ne", r"\approx", r"\propto")


class Weighing(Struct, dict=True):
    stage: Stage
    aliases: Aliases
    statement: Statement
    previous: Fact | None  # the latest equation that may be a condition
    rows: Sequence[Statement]  # of the display
    closed: set[int] = field(default_factory=set)  # the links whose sides are made of the same names
    subjects: set[int] = field(default_factory=set)  # the sides that were introduced

    def __post_init__(self) -> None:
        self.facts = self.stage.facts
        self.premise = self.previous if self.previous and self.follows(self.previous) else None

    def follows(self, previous: Fact) -> bool:
        """Whether the statement seems to be derived from the equation just before: they share most of their names."""
        facts, sides, earlier = self.facts, self.statement.equal[:2], (previous.left, previous.bodies[-1])
        near = facts.display - previous.display < 2 and previous.section == facts.section
        repeated = {plain(side.tokens) for side in sides} == {plain(side.tokens) for side in earlier}
        if not near or not sides[1:] or repeated or any(map(is_loose, sides)):
            return False
        subject = definable(sides[0])
        if subject and (subject.call or not letters([subject]) <= letters(variables(*earlier))):
            return False
        before, after = letters(facts.sources(*earlier)), letters(variables(*sides))
        return bool(after) and 2 * len(before & after) >= len(after) + (len(after) > 2)

    def step(self, link: Link, place: Place) -> Step:
        step, position, statement = (
            Step(place, link.written, because=link.because, expanded=link.expanded),
            link.position,
            self.statement,
        )
        link = replace(link, left=statement.sides[position], right=statement.sides[position + 1])
        found = introduction(self.facts, statement, position, derived=self.premise is not None)
        parsed = tree_of(link.left.tokens) and tree_of(link.right.tokens)
        if found and not self.is_declared(statement.sides[found[0]]):
            self.subjects.add(found[0])
            if parsed:  # what cannot be read must not pass, but it still ends the name's earlier meaning
                return replace(step, settled="definition", reason=found[1])
        if not parsed or not (link.is_arrow or link.sign.text in _CHECKED):
            return replace(
                self.stage.reader.step(link, place, define=False),
                written=step.written,
                expanded=step.expanded,
                may_be_condition=True,
            )
        errors: list[Refusal] = []
        stagings = list(self.stagings(link, errors))
        fitting = [staged for staged in stagings if not staged.misshapen]
        if fitting:
            self.facts.habits |= fitting[0].ranks
        elif not position and link.sign.text in EQUALS and definable(link.left) and not self.is_declared(link.left):
            return replace(step, settled="definition", reason=f"it defines {statement.name(0)}")
        elif not stagings:
            error = min(errors, key=lambda each: each.of_context)
            return replace(step, settled="open", reason=self.aliases.restored(error.reason), advice=error.advice)
        if any(not staged.script.premises and is_closed(staged.readings[0]) for staged in fitting):
            self.closed.add(position)
        judge = Judge(self.stage, statement, link, self.premise, self.rows, fitting or stagings[:1])
        claim = judge.is_claim() and (bool(fitting) or all(error.of_context for error in errors))
        readings = tuple(reading for staged in judge.found for reading in self.readings(staged))[:MAX_READINGS]
        advice = [*(text for text, _ in statement.notations), judge.found[0].advice]
        step = replace(step, readings=readings, advice="\n".join(advice) if advice[-1] else "")
        return step if claim else replace(step, may_be_condition=True, repairs=judge.repairs())

    def is_declared(self, side: Side) -> bool:
        return bool((head := head_of(side)) and self.stage.declared(head))

    def stagings(self, link: Link, errors: list[Refusal]) -> Iterator[Staged]:
        """The link under each plausible script."""
        facts, zero = self.facts, self.statement.sides[0]
        premise = self.premise
        if link.position:  # in a chain that opens with `0 =`, a row may have been divided by a factor
            premise = facts.made(link.left, (zero,), "the row before") if plain(zero.tokens) == ("0",) else None
        distinct: dict[object, Script] = {}
        for script in scripts(facts, self.statement, link, premise):
            distinct.setdefault(
                (script.link.left, *(fact.text for fact in (*script.definitions, *script.premises))), script
            )
        first: Staged | None = None
        for number, script in enumerate(distinct.values()):
            if staged := self.stage.best(script, errors, spare=0 if number else 2):
                first = first if first and not first.misshapen else staged
                yield staged
        needed = tuple(facts.unfolding([link.left], [link.right], "unshared"))
        likeliest = first.script if first and len(first.script.definitions) >= len(needed) else Script(link, needed)
        others = list(respellings(likeliest, first, self.statement))
        if not variables(link.left, link.right) and (based := facts.figures.in_bits(link)):
            others.append(Script(based, remarks=("logarithms have base 2",)))
        yield from filter(None, (self.stage.best(script, []) for script in others))

    def readings(self, staged: Staged) -> Iterator[Reading]:
        """Each as it is and then restricted, and never without a guess unless it has no free name."""
        link, remarks = staged.script.link, (*(said for _, said in self.statement.notations), *staged.script.remarks)
        solving = bool(staged.script.premises and self.premise) or link.is_arrow
        remarks = remarks if variables(link.left, link.right) else (*remarks, *self.facts.figures.doubts(link))
        for reading in staged.readings:
            free = ", ".join(name.latex for name in reading.claim.free)
            guesses = (*remarks, *reading.guesses) or (f"{free} may be any positive integer",) * bool(free)
            reading = replace(reading, guesses=guesses)
            narrower = None if staged.misshapen else restricted(reading, staged.parts, solving=solving)
            for each in filter(None, (reading, narrower)):
                yield replace(each, guesses=tuple(map(self.aliases.restored, each.guesses)))

    def conclude(self, steps: Sequence[Step]) -> Fact | None:
        """Keep what the statement says. Returns its equation, if that may be a condition."""
        facts, statement, first = self.facts, self.statement, self.statement.links[0]
        sides, line = statement.equal, statement.line
        record(facts, statement, self.subjects, kind="solution" if self.premise else "definition")
        head = definable(sides[0])
        if head and sides[1:] and not any(None in use.key.parts for use in variables(*sides)):
            self.aliases.densities.add(head.key.base)
        if first.sign.text in INEQUALITIES and first.length == 1:
            facts.add(facts.made(sides[0], statement.sides[1:], line, sign=first.sign.text))
        given = [Side(tokens) for tokens in split(sides[0].tokens, {"="})] if first.is_arrow else []
        if len(given) == 2 and not definable(given[0]):
            facts.add(facts.made(given[0], (given[1],), line))
        unsettled = any(step.may_be_condition or step.settled == "open" for step in steps[: len(sides) - 1])
        if not (unsettled or (self.premise and not self.closed)) or self.subjects or head or any(map(is_loose, sides)):
            return None
        left, right = sides[0], sides[-1]
        if constant := next((side for side in sides if not variables(side)), None):
            left, right = next(side for side in sides[::-1] if side is not constant), constant
        elif sides[2:] and 0 in self.closed:
            return None
        if not (tree_of(left.tokens) and tree_of(right.tokens)):
            return self.premise and replace(self.premise, display=facts.display)  # the next row may follow from it too
        fact = facts.made(left, (right,), line)
        facts.add(fact)
        return fact
