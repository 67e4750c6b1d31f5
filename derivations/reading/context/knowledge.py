"""What the text has said so far of its names. It is immutable: each change gives new knowledge."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.layout import Side
from derivations.reading.context.facts import Fact
from derivations.reading.context.recurrences import time_of
from derivations.reading.evidence.notes import Note
from derivations.reading.names.mentions import Key, Mention, is_bold, is_capital, mentions, stem, variables
from derivations.reading.names.sides import same

MAX_RECALL = 60  # relations, and definitions of one letter
FIRM = 5  # displays for which a stated shape is binding
FRESH = 15  # displays for which a definition is enough to call a step false
NOTHING = Note()


class Knowledge(Struct, frozen=True, dict=True):
    notes: Mapping[str, Mapping[Key, Note]] = {}  # by stem
    definitions: Mapping[str, tuple[Fact, ...]] = {}  # by stem, the latest first
    relations: tuple[Fact, ...] = ()  # the latest first
    ranks: Mapping[Key, int] = {}  # that names had in earlier steps

    clock: int = 0  # the displays so far; it stands still within a theorem or a proof
    stated_at: Mapping[str, int] = {}  # the clock when each origin was read
    suspended: tuple[Fact | tuple[Key, Note], ...] = ()  # what the sentence does without

    def is_old(self, origin: str, displays: int) -> bool:
        return self.clock - self.stated_at.get(origin, self.clock) > displays

    def notes_on(self, name: str) -> dict[Key, Note]:
        """By stem. A shape that was stated long ago gives way if a step contradicts it."""
        notes = self.notes.get(name, {}).items()
        return {
            key: replace(note, binding=False, adjectives=note.adjectives - {"arbitrary"})
            if (note.binding or "arbitrary" in note.adjectives) and self.is_old(note.origin, FIRM)
            else note
            for key, note in notes
        }

    def note(self, key: Key) -> Note:
        return note_among(self.notes_on(name), key) if (name := stem(key.base)) in self.notes else NOTHING

    def dating(self, origin: str) -> "Knowledge":
        return self if origin in self.stated_at else replace(self, stated_at={**self.stated_at, origin: self.clock})

    def noting(self, key: Key, note: Note) -> "Knowledge":
        """Another law ends what was worked out from the last."""
        old = self.notes.get(stem(key.base), {}).get(key, NOTHING)
        known = self.without_consequences(key) if old.law and note.law and not same(old.law, note.law) else self
        return known.dating(note.origin).renoting(key, old | note)

    def renoting(self, key: Key, note: Note) -> "Knowledge":
        """With this note in the place of the name's own."""
        return replace(self, notes={**self.notes, stem(key.base): {**self.notes.get(stem(key.base), {}), key: note}})

    def stating(self, fact: Fact) -> "Knowledge":
        if not fact.names_something:
            return replace(self, relations=(fact, *self.relations[: MAX_RECALL - 1]))
        name = stem(fact.head.key.base)
        known = self.definitions.get(name, ())[: MAX_RECALL - 1]
        return replace(self.dating(fact.origin), definitions={**self.definitions, name: (fact, *known)})

    def revised(self, change: Callable[[Fact], Fact | None], names: Collection[str] | None = None) -> "Knowledge":
        """With each fact changed or dropped. Of the definitions, only those of some `names` if they are given."""

        def each(facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
            return tuple(filter(None, map(change, facts)))

        changed = {
            name: each(self.definitions.get(name, ())) for name in (self.definitions if names is None else names)
        }
        return replace(self, definitions={**self.definitions, **changed}, relations=each(self.relations))

    def undefining(self, key: Key) -> "Knowledge":
        """Without a name's definitions and their consequences, nor the relations that it stands in."""

        def kept(fact: Fact) -> Fact | None:
            uses = [fact.head] if fact.names_something else fact.uses
            return None if any(key.covers(use.key) for use in uses) else fact

        return self.without_consequences(key).revised(kept, [stem(key.base)])

    def without_consequences(self, key: Key) -> "Knowledge":
        """Without what was worked out from a name, or from names made of it, now that the text says otherwise."""
        worked = [fact for fact in self.facts() if fact.support or fact.earlier]
        changed = self._made_of(key) if worked else {}
        stale = {
            fact
            for fact in worked
            if not (fact.names_something and fact.head.key == key)
            if any(_is_among(use.key, changed) for form in fact.forms for use in form.uses)
        }

        def kept(fact: Fact) -> Fact | None:
            if fact not in stale:
                return fact
            if not fact.names_something:  # it can prove nothing now, but may still explain a failure
                return replace(fact, life="expired")
            return fact.root if fact.earlier and not fact.root.support else None

        return self.revised(kept) if stale else self

    def _made_of(self, key: Key) -> dict[str, list[Key]]:
        """By stem: a name, and all whose definitions or laws lead to it. Any form of a definition counts."""
        latest = {fact.head.key: fact for facts in self.definitions.values() for fact in facts[::-1]}
        parts = [(own, [use for form in fact.forms for use in form.needs]) for own, fact in latest.items()]
        laws = ((own, note.law) for notes in self.notes.values() for own, note in notes.items())
        parts += ((own, variables(law)) for own, law in laws if law)
        found, new = dict[str, list[Key]](), [key]
        while new:
            for own in new:
                found.setdefault(stem(own.base), []).append(own)
            new = [own for own, uses in parts if any(_is_among(use.key, found) for use in uses)]
            parts = [pair for pair in parts if pair[0] not in new]
        return found

    def suspending(self, rest: "Knowledge", keys: Iterable[Key] = ()) -> "Knowledge":
        """The `rest` of this knowledge, until the sentence ends. Then its facts return, and its notes on some names."""
        kept = set(rest.facts())
        aside = (*(fact for fact in self.facts() if fact not in kept), *((key, self.note(key)) for key in keys))
        return replace(rest, suspended=(*aside[::-1], *rest.suspended))

    def resuming(self) -> "Knowledge":
        known = self
        for each in self.suspended:
            if not isinstance(each, Fact):
                known = known.renoting(*each)
            elif not (each.names_something and (new := self.definition(each.head)) and new.root is not each.root):
                known = known.stating(each)
        return replace(known, suspended=()) if self.suspended else self

    def forgetting(self, key: Key) -> "Knowledge":
        """With the name free to stand for a new symbol."""
        notes = {other: note for other, note in self.notes.get(stem(key.base), {}).items() if other != key}
        ranks = {other: rank for other, rank in self.ranks.items() if other != key}
        return replace(self.undefining(key), notes={**self.notes, stem(key.base): notes}, ranks=ranks)

    def facts(self) -> Iterator[Fact]:
        yield from self.relations
        yield from (fact for facts in self.definitions.values() for fact in facts)

    def definition(self, mention: Mention) -> Fact | None:
        """The latest that holds of a name, or of the array that it is an entry of."""
        if not (facts := self.definitions.get(stem(mention.key.base))):
            return None
        asked = mention.key, mention.call is not None or "rate" in mention.roles
        if asked not in self._answers:
            alive = [fact for fact in facts if fact.life != "expired"]
            tests = _is_of, self._is_of_array, _is_of_primitive
            self._answers[asked] = next((fact for test in tests for fact in alive if test(fact, mention)), None)
        return self._answers[asked]

    @cached_property
    def _answers(self) -> dict[tuple[Key, bool], Fact | None]:
        """The definitions that were asked for, by the name and whether it was used as a function."""
        return {}

    def _is_of_array(self, fact: Fact, mention: Mention) -> bool:
        own, key = fact.head.key, mention.key
        array = own in (Key(key.base), Key(rf"\mathbf{{{key.base}}}")) and (is_bold(own.base) or own in self.ranks)
        entry = set(key.parts) == {None} and not is_bold(key.base)
        return array and entry and not fact.head.call and fact.life != "faded"

    def names(self, *sides: Side) -> list[Mention]:
        """The mentions that have no standard meaning, or that the text has given another, as it may to I or e."""
        uses = (use for side in sides for use in mentions(side))
        return [
            use
            for use in uses
            if not use.is_builtin or (use.key.base != "e" and (fact := self.definition(use)) and fact.life != "faded")
        ]

    def is_occasional(self, fact: Fact) -> bool:
        """Whether the text states it of only some members of a sequence."""
        times = ((use.key.base, time.letter) for use in fact.uses if (time := time_of(use)) and time.letter)
        return any("occasional" in self.note(Key(name)).adjectives for pair in times for name in pair)

    def behind(self, uses: Iterable[Mention]) -> list[Fact]:
        return list(dict.fromkeys(filter(None, map(self.definition, uses))))

    def sources(self, *sides: Side) -> list[Mention]:
        """The names in some sides, and those that they are made of through definitions and laws."""
        found, seen = self.names(*sides), set[Key]()
        for use in found:
            if use.key not in seen and len(seen) < MAX_RECALL:
                seen.add(use.key)
                found += fact.needs if (fact := self.definition(use)) else ()
                found += variables(law) if (law := self.note(use.key).law) else ()
        return found


def note_among(notes: Mapping[Key, Note], key: Key) -> Note:
    """A member of a family has the family's note."""
    return notes.get(key) or next((note for other, note in notes.items() if other.covers(key)), NOTHING)


def _is_among(key: Key, keys: Mapping[str, list[Key]]) -> bool:
    """An entry counts as its array. A capital is otherwise not its small letter."""
    alike = keys.get(stem(key.base), ())
    return any(key.parts or other.parts or is_capital(key.base) == is_capital(other.base) for other in alike)


def _is_of_primitive(fact: Fact, mention: Mention) -> bool:
    """A prime on a name that is defined in one variable is its derivative."""
    unprimed = mention.key.primes and fact.head.key == mention.key._replace(primes=0)
    return bool(unprimed) and fact.life != "faded" and len({use.key for use in variables(fact.right)}) == 1


def _is_of(fact: Fact, mention: Mention) -> bool:
    """Once its scope has closed, a function's letter without a bracket or a derivative is another name."""
    used_alike = not fact.head.call or mention.call or mention.has("rate") or fact.life != "faded"
    return bool(used_alike) and fact.head.key.covers(mention.key)
