"""What the text has said so far: definitions, other equations and notes on names. The latest prevails."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from derivations.guessing.calls import plain
from derivations.guessing.mentions import Key, Mention, head_of, is_bold, letter, mentions
from derivations.guessing.notes import Note, names_in
from derivations.latex.layout import Side
from derivations.latex.meaning.expressions import is_standard
from derivations.latex.syntax import base_text, scripted
from derivations.latex.tokens import Tokens

MAX_DEFINITIONS = 12  # behind one step
MAX_RECALL = 60  # equations searched for one step
VALUE_LIFE = 1  # displays for which a particular value, such as t = 0, holds


@dataclass(frozen=True, eq=False)
class Fact:
    left: Side
    bodies: tuple[Side, ...]  # what it equals, in the order written
    line: str
    section: int
    display: int  # the latest at that point
    kind: Literal["definition", "solution", "value", "convention", "equation"] = "equation"
    sign: str = "="
    inline: bool = False

    @property
    def head(self) -> Mention:
        return mentions(self.left)[0]

    @property
    def text(self) -> str:
        return f"{self.left.text.strip()} {self.sign} {self.bodies[-1].text.strip()}"

    @property
    def needs(self) -> list[Mention]:
        """The mentions in its body, less its parameters."""
        parameters = {mention.key for mention in mentions(self.left)[1:]}
        return [mention for mention in variables(self.bodies[-1]) if mention.key not in parameters]


def variables(*sides: Side) -> list[Mention]:
    """The mentions that have no standard meaning."""
    return [mention for side in sides for mention in mentions(side) if not is_standard(mention.node)]


def letters(found: Iterable[Mention]) -> set[str]:
    """A rough identity of names, which ignores their scripts, weight and case."""
    return {
        mention.key.base.replace(r"\mathbf", "").replace("{", "").replace("}", "").lower()
        for mention in found
        if not mention.has("size", "index")
    }


def definable(side: Side) -> Mention | None:
    """The name that an equation with this side could define."""
    head = head_of(side)
    if head is None or head.key.base.startswith((r"\mathbb", r"\mathbf{0", r"\mathbf{1", r"\text")):
        return None
    standard = is_standard(head.node) and not (head.key.base == "e" or head.key.lower or head.key.base in ("B", r"\pi"))
    simple = all(base_text(part) and not scripted(part).primes for part in head.arguments)
    return head if simple and not standard else None


@dataclass
class Facts:
    definitions: dict[str, list[Fact]] = field(default_factory=dict)  # by letter
    equations: list[Fact] = field(default_factory=list)
    notes: dict[Key, Note] = field(default_factory=dict)
    habits: dict[Key, int] = field(default_factory=dict)
    section: int = 0
    display: int = 0

    def add(self, fact: Fact) -> None:
        if fact.kind == "equation":
            self.equations = [*self.equations[-MAX_RECALL:], fact]
        else:
            name = letter(fact.head.key.base).lower()
            self.definitions[name] = [*self.definitions.get(name, [])[-MAX_RECALL:], fact]

    def remark(self, key: Key, note: Note) -> None:
        """A new shape replaces what was known of a name, and ends a definition from an earlier section."""
        old = self.notes.get(key, Note())
        if note.rank is not None and old.rank not in (None, note.rank):
            old = Note()
        if note.sizes or note.signature:
            name = letter(key.base).lower()
            kept = (
                fact for fact in self.definitions.get(name, ()) if fact.head.key != key or fact.section == self.section
            )
            self.definitions[name] = list(kept)
        changes = {name: value for name, value in vars(note).items() if value or (name == "rank" and value == 0)}
        self.notes[key] = replace(old, **changes | {"adjectives": (*old.adjectives, *note.adjectives)})

    def forget(self, tokens: Tokens) -> None:
        for key in names_in(tokens):
            name = letter(key.base).lower()
            self.definitions[name] = [fact for fact in self.definitions.get(name, ()) if fact.head.key != key]

    def note(self, key: Key) -> Note:
        if key in self.notes:
            return self.notes[key]
        return next(
            (note for other, note in self.notes.items() if other.base == key.base and other.covers(key)), Note()
        )

    def definition(self, mention: Mention) -> Fact | None:
        """The latest that holds of a name, or of the array that it is an entry of. A call may have lost its accent."""
        key = mention.key
        alive = [
            fact
            for fact in reversed(self.definitions.get(letter(key.base).lower(), ()))
            if fact.kind != "value" or self.display - fact.display <= VALUE_LIFE
        ]
        for fact in alive:
            if fact.head.key.covers(key) and (
                not fact.head.call or mention.call or mention.has("rate") or not fact.section < self.section
            ):
                return fact
        for fact in alive:
            own = fact.head.key
            entry = key.lower and own == Key(own.base) and own.base in (key.base, rf"\mathbf{{{key.base}}}")
            if (
                entry
                and not fact.head.call
                and not is_bold(key.base)
                and set(key.lower) == {None}
                and fact.section == self.section
                and (is_bold(own.base) or own in self.habits)
            ):
                return fact
        return None

    def unfolding(
        self, left: Sequence[Side], right: Sequence[Side], *, eager: bool, barred: Iterable[Key] = ()
    ) -> list[Fact]:
        """The definitions that a comparison needs, each before those that it uses.

        These are the names on one side only, and what is called or differentiated. With `eager` they are all names,
        except those whose values are particular, since a value such as 0 would hide a slip.
        """
        pools, chosen, barred = [variables(*left), variables(*right)], list[Fact](), list(barred)
        while len(chosen) < MAX_DEFINITIONS:
            found = [fact for fact in self._wanted(pools, eager) if fact not in chosen and fact.head.key not in barred]
            found = [fact for fact in found if not _is_circular(fact, chosen)]
            if not found:
                break
            fact = max(found, key=lambda item: item.display)
            chosen.append(fact)
            for pool in pools:
                if own := [mention for mention in pool if self.definition(mention) is fact]:
                    pool[:] = [*(mention for mention in pool if mention not in own), *fact.needs]
        return chosen

    def _wanted(self, pools: list[list[Mention]], eager: bool) -> Iterator[Fact]:
        moving = {mention.key for pool in pools for mention in pool if mention.has("moving", "bound")}
        for pool, others in (pools, pools[::-1]):
            for mention in pool:
                if fact := self.definition(mention):
                    shared = any(fact.head.key.covers(other.key) or other.key == mention.key for other in others)
                    if mention.has("rate") or (fact.head.call and mention.call) or (mention.key not in moving and (
                        not shared or (eager and fact.kind in ("definition", "convention"))
                    )):
                        yield fact

    def recent(self) -> list[Fact]:
        """The equations since the display before this one, that one included."""
        return [fact for fact in self.equations if self.display - fact.display <= 1 and fact.section == self.section]

    def stated(self, side: Side) -> Fact | None:
        """The latest equation with the same left side."""
        return next(
            (
                fact
                for fact in self.equations[::-1]
                if fact.sign == "=" and plain(fact.left.tokens) == plain(side.tokens)
            ),
            None,
        )


def _is_circular(fact: Fact, chosen: Sequence[Fact]) -> bool:
    pending, seen = [fact], {fact}
    for item in pending:
        for mention in item.needs:
            if fact.head.key.covers(mention.key):
                return True
            fresh = [other for other in chosen if other not in seen and other.head.key.covers(mention.key)]
            pending += fresh
            seen.update(fresh)
    return False


def in_order(facts: Sequence[Fact]) -> list[Fact]:
    """Definitions, each after those that it uses."""
    done: list[Fact] = []
    rest = list(reversed(facts))
    while rest:
        used = lambda fact: any(  # noqa: E731
            other is not fact
            and letter(other.head.key.base).lower() == letter(mention.key.base).lower()
            and (other.head.key.covers(mention.key) or not other.head.key.parts)
            for mention in fact.needs
            for other in rest
        )
        ready = next((fact for fact in rest if not used(fact)), rest[0])
        rest.remove(ready)
        done.append(ready)
    return done
