"""Reads a document's displays in order, with whatever its directives leave unsaid guessed from the text so far.

A step that directives cover is read exactly as the reader reads it. Any other carries its guesses, so that it can
be `suspect` but never `refuted`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from derivations.guessing.calls import Aliases, worded
from derivations.guessing.facts import Facts, variables
from derivations.guessing.mentions import head_of
from derivations.guessing.notes import Phrase, declared, described
from derivations.guessing.recording import Statement, record
from derivations.guessing.staging import Stage
from derivations.guessing.weighing import Weighing
from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side, links, statements
from derivations.latex.meaning.attempt import Memory
from derivations.latex.reader import Reader
from derivations.latex.tokens import Tokens
from derivations.results import Place
from derivations.steps import Step

MAX_PHRASES = 200  # of the prose before one display


@dataclass
class Guesser:
    reader: Reader = field(default_factory=Reader)
    facts: Facts = field(default_factory=Facts)
    aliases: Aliases = field(default_factory=Aliases)
    unread: list[Phrase] = field(default_factory=list)  # prose is read only if a step turns out to need guesses
    previous: Statement | None = None
    directed: bool = False

    def directive(self, text: str) -> None:
        self.reader.directive(text)
        self.directed = True
        word, *rest = text.split(maxsplit=1)
        if word == "reset":
            self.facts, self.unread, self.previous = Facts(), [], None
        elif word == "forget":
            self.read_prose()
            self.facts.forget(self.tokens(rest[0]))

    def prose(self, phrase: Phrase) -> None:
        self.unread.append(phrase)

    def heading(self) -> None:
        self.read_prose()
        self.facts.section += 1
        self.previous = None

    def tokens(self, tex: str) -> Tokens:
        with suppress(Unreadable):
            return worded(self.reader.tokens(tex))
        return ()

    def read_prose(self, more: Sequence[Phrase] = ()) -> None:
        phrases, self.unread = [*self.unread, *more][-MAX_PHRASES:], []
        if not any(phrase.is_math for phrase in phrases):
            return
        for key, note in described(phrases, self.tokens):
            self.facts.remark(key, note)
        for phrase in phrases:
            if phrase.is_math and any(
                sign in phrase.text for sign in ("=", "\\in", "\\sim", ":", "perp", "∈", "equiv", ">")
            ):
                tokens = self.tokens(phrase.text)
                for key, note in declared(tokens, phrase.line):
                    self.facts.remark(key, note)
                with suppress(Unreadable):
                    for statement in self.statements(links(statements(tokens), phrase.text)):
                        record(self.facts, statement, phrase.line, inline=True)

    def statements(self, found: list[Link]) -> Iterator[Statement]:
        """The chains among some links, each with its words joined and its probabilities named."""
        starts = [number for number, link in enumerate(found) if not link.position]
        for start, end in pairwise([*starts, len(found)]):
            chain = found[start:end]
            written = [Side(worded(side.tokens)) for side in (chain[0].left, *(link.right for link in chain))]
            yield Statement(tuple(chain), tuple(written), tuple(map(self.aliases, written)))

    def display(self, tex: str, locate: Callable[[int], Place], where: Sequence[Phrase] = ()) -> list[Step]:
        """The steps of a display. `where` is the clause after it that explains its names."""
        reader = self.reader
        if reader.pending.keys() & {"skip", "trust"}:
            return reader.display(tex, locate)
        try:
            found = reader.links(tex)
        except Unreadable:
            return reader.display(tex, locate)
        marks, reader.pending = reader.pending, {}
        places = [replace(locate(link.sign.start), step=number) for number, link in enumerate(found, 1)]
        exact = self.exact(found, places)
        if found:
            self.read_prose(where)
            self.facts.display += 1
        stage, steps = Stage(reader, self.facts), list[Step]()
        chains = list(self.statements(found))
        for statement in chains:
            weighing = Weighing(stage, self.aliases, statement, self.previous, chains)
            for link in statement.links:
                steps.append(exact[len(steps)] or weighing.step(link, places[len(steps)]))
            line = line_name(steps[-len(statement.links)].place)
            if not all(exact[len(steps) - len(statement.links) : len(steps)]):
                record(self.facts, statement, line, solved=weighing.follows, checked=weighing.checked)
            self.previous = (
                replace(statement, line=line, display=self.facts.display) if statement.is_equation else self.previous
            )
        return [replace(step, expected=True) for step in steps] if "wrong" in marks else steps

    def exact(self, found: list[Link], places: list[Place]) -> list[Step | None]:
        """The steps that need no guess."""
        steps: list[Step | None] = []
        memory = Memory()
        for link, place in zip(found, places, strict=True):
            memory = memory if link.position else Memory()
            steps.append(self.exactly(link, place, memory))
        return steps

    def exactly(self, link: Link, place: Place, memory: Memory) -> Step | None:
        """Without directives, only numbers and sums over integers are exact."""
        sides = link.left, link.right
        if self.directed and link.sign.text in (":=", "=:", r"\equiv"):
            trial = self.reader.copy()
            step = trial.step(link, place)
            new = set(trial.scope) - set(self.reader.scope)
            if step.settled == "definition" and new and not any(binding.guesses for binding in new):
                self.reader.scope = trial.scope
                return step
        names = [{use.key.base for use in variables(side)} for side in sides]
        if (
            (not self.directed
            and (names[0] | names[1]).difference("ijkmnN"))
            or (not self.directed and head_of(link.left))
        ):
            return None
        step = self.reader.step(link, place, define=False, memory=memory)
        if not step.readings or step.readings[0].guesses:
            return None
        return step if self.directed or bool(names[0]) == bool(names[1]) else None


def line_name(place: Place) -> str:
    return f"line {place.line}" + (f" of cell {place.cell}" if place.cell else "")
