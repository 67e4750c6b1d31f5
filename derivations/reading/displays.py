"""Reads one display: finds its chains, and what the sentence around it says of them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link
from derivations.latex.marks import Marks, is_whole, numbers, sources
from derivations.latex.parse import SIGNS
from derivations.latex.reader import Reader
from derivations.latex.tokens import Tokens, split, texts
from derivations.reading.blocks import DECIMAL, Display
from derivations.reading.code import code_steps, code_steps_apart
from derivations.reading.context import limits, prose, scopes
from derivations.reading.context.chains import chain_of, groups, spelt
from derivations.reading.context.environment import Environment
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.setting import Setting
from derivations.reading.evidence.denials import denies_next, separated
from derivations.reading.evidence.descriptions import items
from derivations.reading.evidence.notes import declared
from derivations.reading.evidence.sentences import DISPLAYED, Sentence, mood
from derivations.reading.labels import citing, labelling
from derivations.reading.links.claims import NOWHERE
from derivations.reading.links.sequence import read_chain
from derivations.reading.names.mentions import definable, variables
from derivations.reading.names.sides import same
from derivations.results import origin_within
from derivations.steps import Step


class Surroundings(NamedTuple):
    """What the text gives to a display, with the clause after it and its own remarks."""

    known: Knowledge
    notations: frozenset[str]
    said: frozenset[str]  # the meanings in its sentence
    limits: tuple[limits.Limit, ...]


def surroundings(environment: Environment, display: Display) -> Surroundings:
    """They are the same with any directives as with none."""
    try:
        found, stated = _without_limits(environment.declared.copy(scope=False).links(display.formula))
    except Unreadable:
        found, stated = [], []
    lead, clause = environment.sentence, display.after.clause
    environment = replace(_with_clause(environment, display, clause), directed=True)
    known = _with_remarks(environment, found, [display.origin] * len(found))[0].knowledge
    for link in (link for link in found if link.sign.text == r"\in"):
        for key, note in declared((*link.left.tokens, link.sign, *link.right.tokens), display.origin):
            known = known.noting(key, note)
    own = (*stated, *_limits(environment, lead, display), *filter(None, [environment.limit]))
    return Surroundings(known, environment.notations, lead.meanings | (clause or lead).meanings, own)


def read_display(environment: Environment, display: Display) -> tuple[list[Step], Environment]:
    before = environment
    reader = environment.declared.copy(scope=not environment.declared.pending.keys().isdisjoint({"trust", "given"}))
    environment, marks = replace(environment, declared=reader), reader.pending
    try:
        found = [] if "skip" in marks or is_whole(marks, "trust") else reader.links(display.formula)
    except Unreadable:
        found = []
    if not found:
        coded = code_steps_apart(environment, display)
        steps = reader.display(display.formula, lambda offset: replace(NOWHERE, column=offset))
        steps = [replace(x, origin=origin_within(display.origin, x.place.column, x.place.step)) for x in steps]
        return steps + coded, labelling(before, environment, display.labels, steps)
    if _goes_on(reader, display, found[-1]) and not (found := found[:-1]):
        return [], environment
    reader.pending = {}
    found, stated_limits = _without_limits(found)
    origins = [origin_within(display.origin, link.sign.start, number) for number, link in enumerate(found, 1)]
    lead, clause, denied = environment.sentence, display.after.clause, denies_next(environment.sentence)
    environment, found = _with_remarks(_with_clause(environment, display, clause), found, origins)
    for group in groups(found):
        environment = prose.with_habits(environment, found[group.start : group.stop])
    rows = [
        chain_of(
            found[each.start : each.stop], origins[each.start : each.stop], environment.notations, environment.knowledge
        )
        for each in groups(found)
    ]
    said = lead.meanings | (clause.meanings - {"where", "conclude", "suppose"} if clause else frozenset())
    said |= {"argued"} if clause and "case" in clause.meanings and not clause.formulas else set()
    said |= {"doubted"} if denied else set()
    mentioned = frozenset(
        text
        for sentence in (lead, clause or lead)
        for phrase in sentence.formulas
        for text in texts(prose.tokens_of(environment, phrase))
    )
    objective = not found[0].sign.text and any(
        text.endswith(("min}", "max}")) for text in texts(found[0].left.tokens[:1])
    )
    around = Setting(
        environment,
        rows[0],
        rows,
        "require" if objective else mood(lead, display.after),
        said,
        lead.cites,
        marks,
        mentioned,
        (*stated_limits, *_limits(environment, lead, display)) if any(map(limits.is_approximate, found)) else (),
    )
    steps, cited, before = [], sources(marks.get("by", "")), replace(before, knowledge=environment.knowledge)
    coded = []
    for chain in rows:
        setting = replace(around, environment=environment, chain=chain, first=len(steps) + 1)
        coded += code_steps(setting, display, len(found))
        made, after = read_chain(setting)
        made = [_marked(citing(step, cited, before), n, marks) for n, step in enumerate(made, len(steps) + 1)]
        steps += made
        environment = environment if denied or any(step.expected for step in made) else after
    return steps + coded, _after_display(labelling(before, environment, display.labels, steps), display, lead)


def _marked(step: Step, number: int, marks: Marks) -> Step:
    if "wrong" not in marks:
        return step
    singled_out = number in numbers(marks, "wrong")
    return replace(step, expected=singled_out or is_whole(marks, "wrong"), singled_out=singled_out)


def _without_limits(found: list[Link]) -> tuple[list[Link], list[limits.Limit]]:
    """A limit beside an approximation is neither a step nor a condition."""
    if not any(map(limits.is_approximate, found)):
        return found, []
    stated, kept = list[limits.Limit](), list[Link]()
    for link in found:
        if link.length == 1 and kept and link.sign.text != r"\approx" and (own := limits.in_link(link)):
            stated.append(own)
            continue
        remarks = [limits.in_remark(link.because), *map(limits.in_condition, link.conditions)]
        stated += filter(None, remarks)
        conditions = tuple(each for each, limit in zip(link.conditions, remarks[1:], strict=True) if not limit)
        kept.append(replace(link, conditions=conditions))
    return kept, stated


def _limits(environment: Environment, lead: Sentence, display: Display) -> Iterator[limits.Limit]:
    """Those of its sentence, which may go on after it."""
    for sentence in (lead,) if display.ends_sentence else (lead, display.after.rest):
        tokens = partial(prose.tokens_of, environment)
        yield from limits.stated(items(separated(sentence, tokens)[0], tokens))


def _goes_on(reader: Reader, display: Display, last: Link) -> bool:
    """Whether the next display has the rest of this one's last side, so that the link is checked there."""
    following = display.following
    try:
        if following is None or not SIGNS.isdisjoint(texts(reader.tokens(following.formula))):
            return False
        whole = reader.copy(scope=False).links(following.formula)
    except Unreadable:
        return False
    return bool(whole and last.sign.text) and whole[0].sign.text == last.sign.text and same(whole[0].left, last.left)


def _with_clause(environment: Environment, display: Display, clause: Sentence | None) -> Environment:
    """With what the clause after a display says of its names, be that inline or in a display of its own."""
    if clause is None:
        return environment
    environment = prose.after_sentence(environment, clause)
    if display.after.leads_on and display.following and not display.following.formula.error:
        tokens = environment.declared.tokens(display.following.formula)
        known = prose.after_relations(
            environment, tokens, origin_within(display.following.origin, 0, 1), "scope", early=True
        ).knowledge
        environment = replace(environment, knowledge=known)
    return environment


def _with_remarks(
    environment: Environment, found: list[Link], origins: Sequence[str]
) -> tuple[Environment, list[Link]]:
    """A remark beside a link that declares or defines a name does so for the text. Any other is a condition."""
    kept = []
    for link, origin in zip(found, origins, strict=True):
        conditions = []
        for remark in link.conditions:
            parts = [
                part
                for part in split(remark, {token.text for token in remark if token.text.startswith(r"\text{")})
                if part
            ]
            defining = [part for part in parts if _defines(environment, part)]
            for part in parts:
                for key, note in declared(part, origin):
                    environment = replace(environment, knowledge=environment.knowledge.noting(key, note))
            for part in defining:
                environment = prose.after_relations(environment, part, origin, "scope")
            conditions += [remark] if len(defining) < len(parts) or not parts else []
        kept.append(replace(link, conditions=tuple(conditions)) if link.conditions else link)
    return environment, kept


def _defines(environment: Environment, tokens: Tokens) -> bool:
    sides = split(tokens, {"=", ":="})
    if environment.directed or len(sides) != 2 or "," in texts(sides[0]):
        return False
    return (
        bool(definable(spelt(sides[0])) and variables(spelt(sides[1])))
        and r"\dots" not in texts(tokens)
        and not definable(spelt(sides[1]))
    )


def _after_display(environment: Environment, display: Display, lead: Sentence) -> Environment:
    known = environment.knowledge
    environment = replace(
        environment.printing(DECIMAL.findall(display.formula.text)),
        knowledge=replace(known, clock=known.clock + (environment.division not in ("theorem", "proof"))),
        topic=(),
    )
    if display.ends_sentence:
        return replace(environment, sentence=Sentence(), knowledge=scopes.without_sentence(environment.knowledge))
    return replace(environment, sentence=replace(lead, parts=(*lead.parts, DISPLAYED), cites=()))
