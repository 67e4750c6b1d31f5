"""The step that `code` adds to a display. It holds the display's last side as a term; nothing is imported or run."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.marks import Marks, numbers
from derivations.latex.meaning.attempt import Memory
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import split, texts
from derivations.reading.blocks import Display
from derivations.reading.context import prose
from derivations.reading.context.chains import chain_of, groups, sign_of
from derivations.reading.context.environment import Environment
from derivations.reading.context.facts import Fact
from derivations.reading.context.setting import Setting
from derivations.reading.evidence.sentences import explaining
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


def code_steps(setting: Setting, display: Display) -> list[Step]:
    """One for each function. The setting is that of the last chain, before that chain has stated anything."""
    if "code" not in setting.marks:
        return []
    chain, last = setting.chain, setting.chain.links[-1]
    first = _Side(chain.links[0].left, chain.sides[0])
    side = _Side(last.left, chain.sides[-2]) if last.sign.text in ("", "=:") else _Side(last.right, chain.sides[-1])
    if last.is_arrow:
        first, side = (_Side(*(side_of(split(each.tokens, SIGNS)[end]) for each in side)) for end in (0, -1))
    found = list(_readings(setting, first, side))
    readings = tuple(each for each in found if not isinstance(each, str))
    declared = [binding for binding in setting.environment.declared.scope if not binding.guesses]
    code = Code(
        "",
        readings,
        "" if readings else str(found[-1]),
        tuple(binding.name for binding in declared),
        texts(first.typed.tokens),
        tuple(binding.name for binding in declared if _COLUMN.search(binding.source)),
    )
    return _steps(
        code, setting.marks, display, side.typed.text.strip(), last.sign.start, setting.first + len(chain.links)
    )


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
        return _steps(Code("", unread=why), marks, display, "the display", 0, 2)
    if clause := explaining(display.after):
        environment = prose.after_sentence(environment, clause)
    start = list(groups(links))[-1].start
    origins = [display.origin] * len(links[start:])
    chain = chain_of(links[start:], origins, environment.notations, environment.knowledge)
    return code_steps(Setting(environment, chain, [chain], marks=marks, first=start + 1), display)


def _steps(code: Code, marks: Marks, display: Display, side: str, offset: int, first: int) -> list[Step]:
    return [
        Step(
            claims.NOWHERE,
            f"{target} computes {side}",
            settled="open",
            reason=NOT_RUN,
            origin=origin_within(display.origin, offset, number),
            expected=number in numbers(marks, "wrong"),
            singled_out=number in numbers(marks, "wrong"),
            expanded=rf"\text{{the code}} = {side}" if code.readings else r"\text{the code}",
            code=replace(code, target=target),
        )
        for number, target in enumerate(dict.fromkeys(marks["code"].split("\n")), first)
    ]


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
