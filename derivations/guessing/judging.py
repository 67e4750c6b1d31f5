"""Whether a link is so clearly a claim about names in sight that it deserves a flag if it is false as read."""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from derivations.guessing.calls import plain, same_calls
from derivations.guessing.closure import added_and_subtracted, is_closed, is_computation, unknowns
from derivations.guessing.facts import Fact, definable, letters, variables
from derivations.guessing.hedges import Hedge, hedges
from derivations.guessing.mentions import Mention, head_of
from derivations.guessing.repairs import repairs
from derivations.guessing.scripts import NEIGHBOURS
from derivations.guessing.staging import Script, Stage, Staged
from derivations.guessing.statements import Statement
from derivations.latex.heads import TRANSPOSES
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import texts
from derivations.steps import Reading
from derivations.terms import Or

_QUALIFIED = re.compile(r"\b(?:if|when|for|assum\w*|given|provided|since|because|independen\w*|hypothesis)\b", re.I)


def _unfolded(found: list[Mention], fact: Fact) -> list[Mention]:
    others = [use for use in found if not fact.head.key.covers(use.key)]
    return found if len(others) == len(found) else [*others, *fact.needs]


class Judge(Struct, frozen=True, dict=True):
    stage: Stage
    statement: Statement
    link: Link
    premise: Fact | None  # the equation that the statement seems to follow from
    rows: Sequence[Statement]  # of the display
    found: Sequence[Staged]

    @cached_property
    def hedges(self) -> list[Hedge]:
        return list(hedges(self.stage.facts, self.statement, self.link, self.found[0]))

    def is_claim(self) -> bool:
        link = self.link
        if not variables(link.left, link.right):
            named = link.length == 1 and (head_of(link.left) or head_of(link.right))
            return not named and not self.stage.facts.figures.beyond_rounding(link)
        return self._seems_claim and not self.hedges

    @cached_property
    def _seems_claim(self) -> bool:
        link = self.link
        called = set(self.stage.facts.unfolding([link.left], [link.right], "called"))
        complete = same_calls(link) or any(called <= set(staged.script.definitions) for staged in self.found)
        return complete and not _QUALIFIED.search(link.because) and any(map(self._is_decisive, self.found))

    def repairs(self) -> tuple[tuple[str, Reading], ...]:
        """What would show it to be a slip all the same.

        A lone equation that is short, or whose sides mirror each other, may be a condition however near to an identity.
        """
        link, facts = self.link, self.stage.facts
        if not variables(link.left, link.right) and (gap := facts.figures.beyond_rounding(link)):
            staged = self.stage.best(Script(gap), [])
            return (("number", replace(staged.readings[0], claim=Or((staged.readings[0].claim,)))),) if staged else ()
        derived = bool(self.premise) and not link.position and (link.length > 1 or len(self.rows) > 2)
        old = facts.definition(head) if (head := definable(link.left)) and not link.position else None
        shorter, longer = sorted(len(plain(side.tokens)) for side in (link.left, link.right))
        worked = shorter > 4 and longer - shorter > 4
        if not (link.length > 1 or derived or worked or self._seems_claim) or (old and facts.display - old.display > 2):
            return ()
        likeliest = [staged for staged in self.found if derived or not staged.script.premises][:2]
        explained = {kind for hedge in self.hedges for kind in hedge}
        return tuple(repair for staged in likeliest for repair in repairs(staged.readings[0], explained))

    def _is_decisive(self, staged: Staged) -> bool:
        script, reading, link = staged.script, staged.readings[0], self.link
        if script.remarks or staged.doubtful or any(map(self.stage.facts.is_stale, script.definitions)):
            return False
        if script.premises:
            return not staged.misshapen and script.premises == (self.premise,) and self._is_solving(reading)
        if script.laws and r"\frac" not in link.left.text + link.right.text:
            return False  # a factorisation may state an independence
        if not link.position and definable(link.left):
            return False
        if staged.misshapen and not self._has_transposes():
            return False  # two vectors side by side may be a dot product
        if staged.misshapen:
            return (
                link.length > 1
                and self._has_same_letters(script)
                and any(map(self._has_shape, (link.left, link.right)))
            )
        paired = added_and_subtracted(link.left) | added_and_subtracted(link.right)
        cancelling = {name for name, part in staged.parts.items() if part.key in paired and not name.inputs}
        in_chain = link.length > 1 and bool(link.position or not self.premise)
        return is_closed(reading, cancelling) and (in_chain or link.is_arrow or is_computation(reading.claim))

    def _has_transposes(self) -> bool:
        near = (side for row in self.rows[:NEIGHBOURS] for side in row.sides)
        return any(not set(TRANSPOSES).isdisjoint(texts(side.tokens)) for side in (*self.statement.sides, *near))

    def _has_same_letters(self, script: Script) -> bool:
        """Through the definitions, and less the variable of a derivative."""
        left, right = variables(self.link.left), variables(self.link.right)
        for fact in script.definitions:
            left, right = (_unfolded(side, fact) for side in (left, right))
        before, after = (letters(use for use in side if not use.has("moving")) for side in (left, right))
        return before == after or (
            after < before and any(use.has("moving", "rate") for use in variables(self.link.left))
        )

    def _has_shape(self, side: Side) -> bool:
        """Whether a side fits together by itself. If neither does, the guessed shapes are more likely at fault."""
        script = Script(replace(self.link, left=side, right=side), neighbours=(self.link.left, self.link.right))
        return isinstance(found := self.stage.read(script), Staged) and not found.misshapen

    def _is_solving(self, reading: Reading) -> bool:
        """Whether the rows of a display end by solving for a name, so that they are not a system of equations."""
        if len(self.rows) < 3 or self.statement is self.rows[0] or r"\sqrt" in texts(self.link.right.tokens):
            return False
        if any(definable(row.sides[0]) for row in self.rows[:2]) or not definable(self.rows[-1].sides[0]):
            return False
        premise = next(item.claim for item in reversed(reading.context) if item.label.startswith("assume"))
        return unknowns(premise, reading) == unknowns(reading.claim, reading)
