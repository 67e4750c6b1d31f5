"""What a section, a theorem, a proof or an example takes in, and what outlasts it.

A theorem's hypotheses reach its proof and then expire. Shapes outlast any scope, as habits. Definitions fade.
"""

from msgspec.structs import replace

from derivations.reading.blocks import Opening
from derivations.reading.context.environment import Environment, Frame
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import MAX_RECALL, Knowledge
from derivations.reading.evidence.notes import Note
from derivations.reading.evidence.sentences import Sentence

MAX_CLOSED = 40  # theorems and examples that may still get a proof or a solution
_RESUMED = {"proof": ("theorem", "example"), "solution": ("example",)}
_LASTING = ("definition", "remark")  # what these say holds in the scope around them


def opened(environment: Environment, block: Opening) -> Environment:
    """A proof resumes the theorem that it names, or else the latest that has had none. A solution does likewise."""
    frame, inside = Frame(block.division, environment.knowledge, labels=block.labels), environment.knowledge
    inside = _without_examples(inside, environment) if block.division in ("theorem", "proof") else inside
    candidates = [each for each in environment.closed if each.division in _RESUMED.get(block.division, ())]
    named = [each for each in candidates if not set(block.cites).isdisjoint(each.labels)]
    waiting = [each for each in candidates if not each.proved]
    closed = environment.closed
    if earlier := next(iter(named or waiting or candidates), None):
        inside = inside.revised(lambda fact: None if fact in earlier.forgotten else fact)
        inside, frame = _joined(earlier.knowledge, inside), replace(frame, goals=earlier.goals)
        done = replace(earlier, goals=(), proved=block.division == "proof")
        closed = (done, *(each for each in closed if each is not earlier))
    return _afresh(replace(environment, frames=(*environment.frames, frame), closed=closed), inside)


def resumed(environment: Environment, cites: tuple[str, ...]) -> Environment:
    """With the hypotheses of a theorem that is cited, or else of the latest."""
    theorems = [each for each in environment.closed if each.division == "theorem"]
    found = next(
        (each for each in theorems if not set(cites).isdisjoint(each.labels)), theorems[0] if theorems else None
    )
    return replace(environment, knowledge=_joined(found.knowledge, environment.knowledge)) if found else environment


def closed(environment: Environment) -> Environment:
    """After the end of the innermost frame."""
    *others, frame = environment.frames
    inside, outside, waiting = environment.knowledge, frame.knowledge, environment.closed
    if frame.division in ("theorem", "example"):
        kept = {fact.written for fact in inside.facts()}
        forgotten = frozenset(fact for fact in outside.facts() if fact.written not in kept)
        waiting = (replace(frame, knowledge=inside, forgotten=forgotten), *waiting[:MAX_CLOSED])
    elif frame.division == "solution" and waiting and waiting[0].division == "example":
        waiting = (replace(waiting[0], knowledge=inside), *waiting[1:])
    inside = _without_examples(inside, environment, outside) if frame.division == "remark" else inside
    after = inside if frame.division in _LASTING else _outlasting(inside, outside, frame.division)
    return _afresh(replace(environment, frames=tuple(others), closed=waiting), after)


def sectioned(environment: Environment, level: int) -> Environment:
    while environment.frames and environment.frames[-1].division == "section" and environment.frames[-1].level >= level:
        environment = closed(environment)
    frames = (*environment.frames, Frame("section", environment.knowledge, level))
    return _afresh(replace(environment, frames=frames, limit=None), environment.knowledge)


def _without_examples(known: Knowledge, environment: Environment, kept: Knowledge | None = None) -> Knowledge:
    """A function that is given as an example is not what a theorem is about, and ends with its remark."""
    earlier = set(kept.facts() if kept else ())
    for fact in list(known.facts()) if environment.examples else ():
        if fact.origin in environment.examples and fact.names_something and fact.head.call and fact not in earlier:
            known = known.undefining(fact.head.key) if known.definition(fact.head) is fact else known
    return known


def _afresh(environment: Environment, knowledge: Knowledge) -> Environment:
    return replace(environment, knowledge=without_sentence(knowledge), sentence=Sentence(), topic=(), unsolved=None)


def without_sentence(knowledge: Knowledge) -> Knowledge:
    """With the facts and the classes expired that held only in one sentence, and with what it set aside."""
    knowledge = knowledge.resuming()
    if any("brief" in note.adjectives for notes in knowledge.notes.values() for note in notes.values()):
        notes = {name: {key: _unclassed(note) for key, note in own.items()} for name, own in knowledge.notes.items()}
        knowledge = replace(knowledge, notes=notes)
    brief = [fact for fact in knowledge.facts() if fact.life == "sentence"]
    return (
        knowledge.revised(lambda fact: replace(fact, life="expired") if fact in brief else fact) if brief else knowledge
    )


def _unclassed(note: Note) -> Note:
    return replace(note, qualities=(), adjectives=note.adjectives - {"brief"}) if "brief" in note.adjectives else note


def _outlasting(inside: Knowledge, outside: Knowledge, division: str) -> Knowledge:
    earlier, section = set(outside.facts()), division == "section"

    def left(fact: Fact) -> Fact | None:
        if fact in earlier or fact.life == "faded":
            return fact if section or fact not in earlier else None
        if fact.life != "scope" or fact.kind == "value" or division in ("example", "solution"):
            return None
        if fact.names_something or fact.kind == "recurrence":
            return replace(fact, life="faded")
        return replace(fact, life="expired") if section else None

    notes = {
        name: {
            key: note
            if (old := outside.notes.get(name, {}).get(key)) is note
            else note.expired(keeping_law=section)
            if old is None or section
            else old
            for key, note in known.items()
        }
        for name, known in inside.notes.items()
    }
    rest = replace(inside.revised(left), notes=notes)
    return rest if section else _joined(replace(outside, ranks=inside.ranks), rest)


def _joined(first: Knowledge, second: Knowledge) -> Knowledge:
    """Where the two differ, the first prevails."""

    def both(own: tuple[Fact, ...], others: tuple[Fact, ...]) -> tuple[Fact, ...]:
        return tuple(dict.fromkeys((*own, *others)))[:MAX_RECALL]

    return Knowledge(
        {name: {**second.notes.get(name, {}), **first.notes.get(name, {})} for name in {**second.notes, **first.notes}},
        {
            name: both(first.definitions.get(name, ()), second.definitions.get(name, ()))
            for name in {**second.definitions, **first.definitions}
        },
        both(first.relations, second.relations),
        {**second.ranks, **first.ranks},
        max(first.clock, second.clock),
        {**first.stated_at, **second.stated_at},
    )
