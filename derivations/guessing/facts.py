"""What the text has said so far: definitions, other equations and notes on names. The latest prevails."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from derivations.guessing.calls import plain
from derivations.guessing.figures import Figures
from derivations.guessing.mentions import Key, Mention, head_of, is_bold, mentions
from derivations.guessing.notes import Note, names_in
from derivations.latex.layout import Side
from derivations.latex.syntax import base_text, scripted
from derivations.latex.tokens import Tokens
from derivations.latex.typography import letter

MAX_DEFINITIONS = 12  # behind one step
MAX_RECALL = 60  # equations searched for one step
FRESH = 8  # displays for which what an earlier section said can still decide a step
VALUE_LIFE = 1  # displays for which a particular value, such as t = 0, holds
Reach: TypeAlias = Literal["called", "unshared", "all"]
Kind: TypeAlias = Literal["definition", "solution", "value", "convention", "equation"]


class Fact(Struct, frozen=True, eq=False, dict=True):
    left: Side
    bodies: tuple[Side, ...]  # what it equals, in the order written
    line: str
    section: int = 0
    display: int = 0  # the latest at that point
    kind: Kind = "equation"
    sign: str = "="
    inline: bool = False

    @cached_property
    def head(self) -> Mention:
        return mentions(self.left)[0]

    @cached_property
    def text(self) -> str:
        return f"{self.left.text.strip()} {self.sign} {self.bodies[-1].text.strip()}"

    @property
    def quoted(self) -> str:
        return f"{self.text}, {'by' if self.kind == 'convention' else 'from'} {self.line}"

    @cached_property
    def parameters(self) -> set[Key]:
        return {mention.key for mention in mentions(self.left)[1:]}

    @cached_property
    def needs(self) -> list[Mention]:
        """The mentions in its body, less its parameters."""
        return [mention for mention in variables(self.bodies[-1]) if mention.key not in self.parameters]


def variables(*sides: Side) -> list[Mention]:
    """The mentions that have no standard meaning."""
    return [mention for side in sides for mention in mentions(side) if not mention.is_builtin]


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
    standard = head.is_builtin and head.key.base not in ("B", r"\pi", r"\sigma")
    simple = all(base_text(part) and not scripted(part).primes for part in head.arguments)
    return head if simple and not standard else None


class Facts(Struct):
    definitions: dict[str, list[Fact]] = field(default_factory=dict)  # by letter
    equations: list[Fact] = field(default_factory=list)
    notes: dict[Key, Note] = field(default_factory=dict)
    habits: dict[Key, int] = field(default_factory=dict)
    respelt: dict[Fact, Fact] = field(default_factory=dict)
    figures: Figures = field(default_factory=Figures)
    section: int = 0
    display: int = 0
    lead: str = ""  # the words next to the latest display

    def made(
        self,
        left: Side,
        bodies: tuple[Side, ...],
        line: str,
        kind: Kind = "equation",
        *,
        sign: str = "=",
        inline: bool = False,
    ) -> Fact:
        return Fact(left, bodies, line, self.section, self.display, kind, sign, inline)

    def add(self, fact: Fact) -> None:
        if fact.kind == "equation":
            self.equations = [*self.equations[-MAX_RECALL:], fact]
        else:
            name = letter(fact.head.key.base).lower()
            self.definitions[name] = [*self.definitions.get(name, [])[-MAX_RECALL:], fact]

    def remark(self, key: Key, note: Note) -> None:
        """A new shape replaces what was known of a name, and ends its definition unless that is recent."""
        old = self.notes.get(key, Note())
        if note.rank is not None and old.rank not in (None, note.rank):
            old = Note()
        if note.sizes or note.signature:
            self._drop(key, before=self.display - 1)
        changes: dict[str, Any] = {name: value for name, value in asdict(note).items() if value}
        changes["adjectives"] = tuple(dict.fromkeys((*old.adjectives, *note.adjectives)))
        self.notes[key] = replace(old, **changes) if note.rank != 0 else replace(old, **changes, rank=0)

    def forget(self, tokens: Tokens, *, notes: bool = False) -> None:
        for key in names_in(tokens):
            self._drop(key, before=self.display + 1)
            if notes:
                self.notes.pop(key, None)
                self.habits.pop(key, None)

    def _drop(self, key: Key, before: int) -> None:
        name = letter(key.base).lower()
        known = self.definitions.get(name, ())
        self.definitions[name] = [fact for fact in known if fact.head.key != key or fact.display >= before]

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
        found = (fact for test in (self._is_of, self._is_of_array) for fact in alive if test(fact, mention))
        fact = next(found, None)
        if mention.call and base_text(mention.call.body) and not (fact and fact.head.call):
            return self._without_accent(mention, alive) or fact
        return fact

    def _is_of(self, fact: Fact, mention: Mention) -> bool:
        """A function's letter without a bracket or a derivative is likely another name once the section has ended."""
        used_alike = not fact.head.call or mention.call or mention.has("rate") or fact.section == self.section
        return fact.head.key.covers(mention.key) and bool(used_alike)

    def _is_of_array(self, fact: Fact, mention: Mention) -> bool:
        own, key = fact.head.key, mention.key
        array = own in (Key(key.base), Key(rf"\mathbf{{{key.base}}}")) and (is_bold(own.base) or own in self.habits)
        entry = set(key.parts) == {None} and not is_bold(key.base)
        return array and entry and not fact.head.call and fact.section == self.section

    def _without_accent(self, mention: Mention, alive: list[Fact]) -> Fact | None:
        hatted = mention.key._replace(base=rf"\hat{{{mention.key.base}}}")
        fact = next((fact for fact in alive if mention.call and fact.head.call and fact.head.key == hatted), None)
        if fact and fact not in self.respelt:
            self.respelt[fact] = replace(
                fact, left=Side((mention.token.spelt(mention.key.base), *fact.left.tokens[1:]))
            )
        return fact and self.respelt[fact]

    def sources(self, *sides: Side) -> list[Mention]:
        """The names that some sides are made of, through definitions and laws."""
        found = [*variables(*sides), *(use for fact in self.unfolding(sides, [], "all") for use in fact.needs)]
        return [*found, *(use for mention in found if (law := self.note(mention.key).law) for use in variables(law))]

    def unfolding(
        self,
        left: Sequence[Side],
        right: Sequence[Side],
        reach: Reach,
        *,
        barred: Collection[Key] = (),
        first: bool = False,
    ) -> list[Fact]:
        """The definitions that a comparison needs, in their last or `first` form.

        They are of what is called or differentiated; then of the names that the sides do not share; then of all names,
        except those that have particular values or that only tie names in sight together, which would hide a slip.
        """
        pools, chosen = [variables(*left), variables(*right)], dict[Fact, Fact]()
        in_sight = letters(variables(*left, *right))
        while len(chosen) < MAX_DEFINITIONS:
            found = [
                fact
                for fact in self._wanted(pools, reach, in_sight)
                if fact not in chosen and fact.head.key not in barred
            ]
            found = [fact for fact in dict.fromkeys(found) if not _is_circular(fact, list(chosen.values()))]
            if not found:
                break
            fact = max(found, key=lambda item: item.display)
            in_sight |= letters(fact.needs)
            chosen[fact] = replace(fact, bodies=fact.bodies[:1]) if first else fact
            for pool in pools:
                if own := [mention for mention in pool if self.definition(mention) is fact]:
                    pool[:] = [*(mention for mention in pool if mention not in own), *chosen[fact].needs]
                    pool += mentions(fact.left)[1:] if any(use.has("rate") for use in own) else ()
        return list(chosen.values())

    def _wanted(self, pools: list[list[Mention]], reach: Reach, in_sight: set[str]) -> Iterator[Fact]:
        moving = {mention.key for pool in pools for mention in pool if mention.has("moving", "bound")}
        for pool, others in (pools, pools[::-1]):
            for mention in pool:
                if fact := self.definition(mention):
                    shared = any(fact.head.key.covers(other.key) or other.key == mention.key for other in others)
                    lasting = fact.kind == "definition" and self.display - fact.display <= (
                        2 * FRESH if fact.section == self.section and not fact.inline else 3
                    )
                    between = mention.key not in moving and not moving.isdisjoint(fact.parameters)
                    called = mention.has("rate") or (fact.head.call and mention.call) or between
                    lasting &= mention.key.base.startswith(r"\bar") or not letters(fact.needs) <= in_sight
                    wanted = {"called": False, "unshared": not shared, "all": not shared or lasting}[reach]
                    if called or (wanted and mention.key not in moving):
                        yield fact

    def in_terms_of(self, fact: Fact, keys: Collection[Key]) -> "Facts | None":
        """What was known of a function when it last had one of some names as a parameter, if it now has none."""
        name = letter(fact.head.key.base).lower()
        known = self.definitions.get(name, [])
        fitting = [old for old in known if old.head.key == fact.head.key and not old.parameters.isdisjoint(keys)]
        if not fitting or not fact.parameters or not fact.parameters.isdisjoint(keys):
            return None
        return replace(self, definitions={**self.definitions, name: fitting})

    def is_stale(self, fact: Fact) -> bool:
        return fact.kind != "convention" and fact.section != self.section and self.display - fact.display > FRESH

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
        ready = next((fact for fact in rest if not any(_uses(fact, other) for other in rest)), rest[0])
        rest.remove(ready)
        done.append(ready)
    return done


def _uses(fact: Fact, other: Fact) -> bool:
    """Whether a definition mentions the name that another defines, or an entry of it."""
    key = other.head.key
    entries = (use for use in fact.needs if use.key.lower and not key.parts)
    return other is not fact and (
        any(key.covers(use.key) for use in fact.needs)
        or any(key.base in (use.key.base, rf"\mathbf{{{use.key.base}}}") for use in entries)
    )
