"""The step that `code` adds to a display. It holds the display's last side as a term; nothing is imported or run."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.marks import Marks, entries, numbers
from derivations.latex.meaning.attempt import Memory
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import split, texts
from derivations.reading.blocks import Display
from derivations.reading.context import prose
from derivations.reading.context.chains import chain_of, groups, sign_of
from derivations.reading.context.environment import Environment
from derivations.reading.context.facts import Fact
from derivations.reading.context.setting import Setting
from derivations.reading.links import claims
from derivations.reading.names.mentions import definable
from derivations.reading.names.sides import side_of, typed
from derivations.results import origin_within
from derivations.steps import Code, Reading, Step
from derivations.terms import Misshapen, Relation

NOT_RUN = "code runs only with --run-code (in pytest, --derivations-run-code)"
_COLUMN = re.compile(r"\\times\s*1\s*\}")

# Which of the text's definitions to unfold. A value or a solution narrows the test, so it is a later choice.
_UNFOLDED: tuple[Callable[[Fact], bool], ...] = (
    lambda fact: fact.kind == "definition",
    lambda fact: True,
    lambda fact: not fact.names_something,
)


class _Side(NamedTuple):
    typed: Side  # which directives explain
    respelt: Side  # which inference reads


def code_steps(setting: Setting, display: Display, count: int) -> list[Step]:
    """One for each function that computes a side of this chain, which has stated nothing yet.

    They are numbered after the display's own `count` steps.
    """
    chain, found = setting.chain, []
    for number, (step, target) in enumerate(_targets(setting.marks, count), count + 1):
        if 0 < (n := step - setting.first + 1) <= len(chain.links):
            parts = {"links": chain.links[:n], "origins": chain.origins[:n]}
            cut = replace(chain, sides=chain.sides[: n + 1], written=chain.written[: n + 1], **parts)
            found.append(_compared(replace(setting, chain=cut), display, target, number))
    return found


def _targets(marks: Marks, count: int) -> list[tuple[int, str]]:
    """Each function, with the step whose right side it computes."""
    return [*{(step, target): None for steps, target in entries(marks, "code") for step in steps or [count]}]


def _compared(setting: Setting, display: Display, target: str, number: int) -> Step:
    chain, last = setting.chain, setting.chain.links[-1]
    first = _Side(chain.links[0].left, chain.sides[0])
    side = _Side(last.left, chain.sides[-2]) if last.sign.text in ("", "=:") else _Side(last.right, chain.sides[-1])
    if last.is_arrow:
        first, side = (_Side(*(side_of(split(each.tokens, SIGNS)[end]) for each in side)) for end in (0, -1))
    found = list(_readings(setting, first, side))
    readings = tuple(each for each in found if not isinstance(each, str))
    declared = [binding for binding in setting.environment.declared.scope if not binding.guesses]
    code = Code(
        target,
        readings,
        "" if readings else str(found[-1]),
        tuple(binding.name for binding in declared),
        texts(first.typed.tokens),
        tuple(binding.name for binding in declared if _COLUMN.search(binding.source)),
    )
    return _step(code, setting.marks, display, side.typed.text.strip(), last.sign.start, number)


def code_steps_apart(environment: Environment, display: Display) -> list[Step]:
    """The same for a display whose chains are not read, because it is trusted or has none."""
    marks = environment.declared.pending
    if "code" not in marks or "skip" in marks:
        return []
    try:
        links, why = environment.declared.copy().links(display.formula), "the display is empty"
    except Unreadable as error:
        links, why = [], str(error)
    if not links:
        unread = enumerate(_targets(marks, 1), 2)
        return [_step(Code(target, unread=why), marks, display, "the display", 0, n) for n, (_, target) in unread]
    if clause := display.after.clause:
        environment = prose.after_sentence(environment, clause)
    found = []
    for group in groups(links):
        own, origins = links[group.start : group.stop], [display.origin] * len(group)
        chain = chain_of(own, origins, environment.notations, environment.knowledge)
        setting = Setting(environment, chain, [chain], marks=marks, first=group.start + 1)
        found += code_steps(setting, display, len(links))
    return found


def _step(code: Code, marks: Marks, display: Display, side: str, offset: int, number: int) -> Step:
    return Step(
        claims.NOWHERE,
        f"{code.target} computes {side}",
        settled="open",
        reason=NOT_RUN,
        origin=origin_within(display.origin, offset, number),
        expected=number in numbers(marks, "wrong"),
        singled_out=number in numbers(marks, "wrong"),
        expanded=rf"\text{{the code}} = {side}" if code.readings else r"\text{the code}",
        code=code,
    )


def _readings(setting: Setting, first: _Side, side: _Side) -> Iterator[tuple[Reading, ...] | str]:
    """The side in each way that a function may take it, or why it is not read in that way.

    Beside the first side, it gets that side's names and sizes. Beside 0, all its definitions are unfolded.
    """
    from derivations.reading.links.survey import Survey  # a text without code may not need it

    lefts = [*[first] * (not definable(first.respelt)), _Side(zero := side_of(typed("0")), zero)]
    for left in lefts:
        if exact := claims.exact(_comparing(setting, left, side), len(setting.chain.sides), Memory()):
            yield _usable(exact.readings)
    for unfolded in _UNFOLDED:
        known = setting.known.revised(lambda fact: fact if unfolded(fact) else None)  # noqa: B023
        narrowed = replace(setting, environment=replace(setting.environment, knowledge=known, unsolved=None))
        for left in lefts:
            survey = Survey(_comparing(narrowed, left, side), len(setting.chain.sides))
            yield _usable(survey.readings()) if survey.found or not survey.refusal else survey.refusal.reason


def _comparing(setting: Setting, left: _Side, right: _Side) -> Setting:
    """With one more link after the chain, whose sides remain as evidence of what the names are."""
    chain = setting.chain
    link = Link(left.typed, sign_of("="), right.typed, conditions=chain.links[-1].conditions)
    longer = replace(
        chain,
        links=(*chain.links, link, link),
        sides=(*chain.sides, left.respelt, right.respelt),
        written=(*chain.written, left.respelt, right.respelt),
        origins=(*chain.origins, *chain.origins[-1:] * 2),
    )
    return replace(setting, chain=longer)


def _usable(readings: tuple[Reading, ...]) -> tuple[Reading, ...] | str:
    """The likeliest, and the other meanings of its notations."""
    if readings and isinstance(readings[0].claim, Misshapen):
        return readings[0].claim.message
    if readings and readings[0].opaque:
        return f"{readings[0].opaque[0]} is not interpreted"
    chosen = (*readings[:1], *(each for each in readings[1:] if each.notations and not (each.partial or each.leans_on)))
    if not chosen or not isinstance(chosen[0].claim, Relation):
        return "it does not stand for one value"
    return tuple(replace(each, leans_on=()) for each in chosen if isinstance(each.claim, Relation))
