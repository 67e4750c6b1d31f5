"""The sequences behind a link: their rules, the definitions that those use, and what is supposed of them."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, texts
from derivations.reading.context import premises
from derivations.reading.context.declarations import declaration
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import FRESH
from derivations.reading.context.recurrences import Time, time_of
from derivations.reading.context.setting import Setting
from derivations.reading.names.calls import rewritten
from derivations.reading.names.mentions import (
    Key,
    Mention,
    head_of,
    is_set_name,
    mentions,
    stem,
    variables,
)
from derivations.reading.names.sides import side_of, typed
from derivations.terms import Name, Relation, Use, walk

MAX_RULES = 3
_STARS = (("*",), (r"\star",), (r"\ast",))
_STEPS = (r"\eta", r"\alpha", r"\gamma")
PROJECTIONS = (r"\Pi", r"\mathrm{proj}", r"\mathrm{Proj}", r"\mathcal{P}", "P")


def is_starred(key: Key) -> bool:
    return key.parts in _STARS


def is_projection(use: Mention) -> bool:
    onto = head_of(side_of(use.node.sub)) if use.key.base in PROJECTIONS and use.call and use.node.sub else None
    return onto is not None and is_set_name(onto.key.base) and len(use.arguments) == 1


def grades(qualities: Sequence[str]) -> list[Side]:
    """The constants of some classes, as the L of (L)-smooth."""
    return [side_of(typed(each[1 : each.rindex(")")])) for each in qualities if each.startswith("(")]


def steps_on(fact: Fact) -> bool:
    """Whether it bounds a member of a sequence by an earlier one."""
    times = {(use.key.base, time) for use in fact.uses if (time := time_of(use)) and time.letter}
    return fact.sign != "=" and len(times) > len({(base, time.letter) for base, time in times})


class Sequences:
    def __init__(self, setting: Setting, link: list[Side]) -> None:
        self.known, self.scope = setting.known, setting.environment.declared.scope
        self.rules: dict[str, Fact] = {}  # by the letter of the sequence that each advances
        self.families: dict[str, Fact] = {}  # likewise, the definitions of a member from others of its time
        self.named: list[Fact] = []  # the other definitions
        bases = {use.key.base for use in variables(*link) if time_of(use)}
        supposed = (fact for fact in self.known.relations if fact.kind == "given" and fact.life == "scope")
        supposed = (fact for fact in supposed if not self.known.is_occasional(fact))
        self.bounds = [fact for fact in supposed if steps_on(fact) and fact.uses[0].key.base in bases][:MAX_RULES]
        self.sides = [*link, *(side for fact in self.bounds for side in (fact.left, fact.right))]
        for side in self.sides:  # it grows by the constants, definitions and rules behind them
            graded = (each for use in _free(side) for each in grades(self.qualities(use.key)))
            self.sides += (each for each in dict.fromkeys(graded) if each not in self.sides)
            for fact in filter(None, map(self._behind, _free(side))):
                if fact.right not in self.sides and len(self.sides) < len(link) + premises.MAX_DEFINITIONS:
                    self.sides.append(fact.right)
        self.uses = [use for side in self.sides for use in _free(side)]

    def _behind(self, use: Mention) -> Fact | None:
        """The rule or the definition of a name, unless a directive has given it."""
        declared = declaration(self.scope, use)
        if is_projection(use) or self.has_role(use, "diameter", "grade") or (declared and self.is_directed(declared)):
            return None
        for fact in self._about_members(use):
            if _advances(fact) and (use.key.base in self.rules or len(self.rules) < MAX_RULES):
                return self.rules.setdefault(use.key.base, fact)
            if (own := self.time(fact.head)) and own.letter and not own.shift and self.time(use) and not fact.head.call:
                return None if declared else self.families.setdefault(use.key.base, fact)
        found = None if declared or (use.key.base in self._timed and self.time(use)) else self.known.definition(use)
        if not found or found.root in self.named or _is_alias(found) or (is_starred(use.key) and found.life == "faded"):
            return None
        self.named.append(found.root)
        return found.root

    def is_directed(self, name: Name) -> bool:
        claims = (part for item in self.scope.hypotheses for part in walk(item.claim) if isinstance(part, Relation))
        given = (each.left.name for each in claims if each.sign == "=" and isinstance(each.left, Use))
        return name.body is not None or name in given

    def _about_members(self, use: Mention) -> list[Fact]:
        """The formulas for the members of its sequence, the rules first. A number is the value at one time."""
        base = use.key.base
        stated = (
            (*self.known.definitions.get(stem(base), ()), *self._recurrences) if has_time(use) and not use.call else ()
        )
        own = (fact for fact in stated if fact.head.key.base == base and fact.life != "expired" and not fact.support)
        general = (
            fact for fact in own if mentions(fact.right) and not (_is_alias(fact) or self.known.is_occasional(fact))
        )
        return sorted(general, key=lambda fact: (not _advances(fact), fact.life == "faded"))

    @cached_property
    def _timed(self) -> set[str]:
        heads = (fact.head for facts in self.known.definitions.values() for fact in facts if not fact.support)
        return {head.key.base for head in heads if (time := self.time(head)) and time.letter}

    @cached_property
    def _recurrences(self) -> list[Fact]:
        return [fact for fact in self.known.relations if fact.kind == "recurrence"]

    def time(self, use: Mention) -> Time | None:
        """That of a member of a sequence. A bare superscript is a power, unless the sequence has a rule."""
        above = use.key.wrap == "(" or (use.key.base in self.rules and not self.rules[use.key.base].head.node.sub)
        return None if is_starred(use.key) or is_projection(use) else time_of(use, above=above)

    @cached_property
    def times(self) -> list[Time]:
        return [time for use in self.uses if (time := self.time(use))]

    def lowered(self, side: Side) -> Side:
        """With every time as a subscript."""

        def change(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
            time = None if use.node.sub else self.time(use)
            return time and (use.token, Token("_"), Token("{"), *time.tokens, Token("}"), *bracket)

        return rewritten(side, change) if any(self.time(use) and not use.node.sub for use in variables(side)) else side

    def qualities(self, key: Key) -> tuple[str, ...]:
        """Those of a family are said of any one member."""
        notes = self.known.notes_on(stem(key.base))
        alike = (note for other, note in notes.items() if other.layout == key._replace(primes=0).layout)
        return next((note.qualities for note in alike if note.qualities), ())

    def is_ruled(self, use: Mention) -> bool:
        return use.key.base in self.rules and self.time(use) is not None

    def has_role(self, use: Mention, *roles: str) -> bool:
        return not self.known.note(use.key).adjectives.isdisjoint(roles)

    @cached_property
    def supposed(self) -> list[Fact]:
        """What the text supposes of the names in sight, and of them alone."""
        bases = dict.fromkeys((*(use.key.base for use in self.uses), *(time.letter for time in self.times))).keys()
        found = (fact for fact in self.known.relations if fact.kind == "given" and fact.life in ("scope", "sentence"))
        starts = (fact for base in bases for fact in self.known.definitions.get(stem(base), ()) if _is_start(fact))
        unknowns = [use for use in self.uses if (name := declaration(self.scope, use)) and name.body is None]
        unknowns += (use for use in self.uses if self.has_role(use, "grade"))
        values = (fact for fact in self.known.behind(unknowns) if fact.life == "scope" and not has_time(fact.head))
        return [*values, *(fact for fact in (*starts, *found) if self._is_about(fact, bases))]

    def _is_about(self, fact: Fact, bases: Collection[str]) -> bool:
        """A bound may also have constants that are out of sight, as the L of a step below 1/L is."""
        uses = [*_free(fact.left), *_free(fact.right)]
        strangers = [use for use in uses if use.key.base not in bases]
        constants = all(self.has_role(use, "positive", "grade") or declaration(self.scope, use) for use in strangers)
        return len(strangers) < len(uses) and (not strangers or (constants and premises.is_bound(fact)))

    @cached_property
    def first(self) -> int:
        """The time at which the sequences start."""
        times = [time for use in variables(*self.sides[:2]) if (time := self.time(use))]
        notes = [key.parts for base in self.rules for key in self.known.notes.get(stem(base), {})]
        notes += (fact.head.key.parts for fact in self.supposed if _is_start(fact))
        summed = any("=0}" in side.text.replace(" ", "") for side in self.sides[:2])
        return int(not (summed or ("0",) in notes or any(time.shift < (not time.letter) for time in times)))

    @cached_property
    def is_only(self) -> bool:
        """Whether the text has given its sequences no other rules, and these not long ago."""
        stated = {fact.written for fact in self._recurrences if fact.head.key.base in self.rules}
        old = any(self.known.is_old(fact.origin, FRESH) for fact in (*self.rules.values(), *self.families.values()))
        return len({text.replace(" ", "") for text in stated}) == len(self.rules) > 0 and not old


def _free(side: Side) -> list[Mention]:
    bound = {use.key for use in variables(side) if use.has("bound")}
    bound |= {Key(name) for name, sign in pairwise(texts(side.tokens)) if sign == r"\in"}
    return [use for use in variables(side) if use.key not in bound]


def _is_start(fact: Fact) -> bool:
    """As x_0 = 0 is."""
    time = fact.kind == "value" and time_of(fact.head, above=fact.head.key.wrap == "(")
    return fact.life == "scope" and bool(time and not time.letter) and not fact.needs


def _is_alias(fact: Fact) -> bool:
    """As in "take x = x_t" and "from s = 1 to s = t", which hold for a moment."""
    return fact.kind == "value" and fact.head.key.base not in _STEPS and any(not use.call for use in fact.needs[:1])


def has_time(use: Mention) -> bool:
    return bool(time_of(use) or time_of(use, above=True))


def _advances(fact: Fact) -> bool:
    """Whether it gives a member of a sequence from earlier ones, of its own or of another, or from that of a rule."""
    above = not fact.head.node.sub
    own = time_of(fact.head, above=above)
    if own is None or not own.letter or fact.head.call:
        return False
    times = [time for use in fact.needs if (time := time_of(use, above=above)) and time.letter == own.letter]
    return bool(times) and (own.shift > 0 or min(time.shift for time in times) < own.shift)
