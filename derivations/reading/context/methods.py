"""What the text has set up around a step in the analysis of an iterative method: functions, a set, rules and points."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from derivations.latex.layout import Side
from derivations.latex.syntax import Bracket, Product, Quotient, Sum, Symbol, Syntax, base_text, scripted
from derivations.latex.tokens import Token, Tokens, spell, texts
from derivations.reading.context import premises
from derivations.reading.context.declarations import declaration
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import FRESH
from derivations.reading.context.recurrences import Time, time_of
from derivations.reading.context.setting import Setting
from derivations.reading.evidence.notes import Note
from derivations.reading.names.calls import rewritten
from derivations.reading.names.mentions import (
    Key,
    Mention,
    bound_indices,
    head_of,
    is_set_name,
    mentions,
    stem,
    tree_of,
    variables,
)
from derivations.reading.names.sides import side_of, typed
from derivations.terms import Claim, Classed, Name, Relation, Use, walk

MAX_RULES = 3
_STARS = (("*",), (r"\star",), (r"\ast",))
_STEPS = (r"\eta", r"\alpha", r"\gamma")
_PROJECTIONS = (r"\Pi", r"\mathrm{proj}", r"\mathrm{Proj}", r"\mathcal{P}", "P")


def is_starred(key: Key) -> bool:
    return key.parts in _STARS


def is_projection(use: Mention) -> bool:
    onto = head_of(side_of(use.node.sub)) if use.key.base in _PROJECTIONS and use.call and use.node.sub else None
    return onto is not None and is_set_name(onto.key.base) and len(use.arguments) == 1


class Method:
    def __init__(self, setting: Setting, link: list[Side]) -> None:
        self.known, self.scope = setting.known, setting.environment.declared.scope
        self.rules: dict[str, Fact] = {}  # by the letter of the sequence that each advances
        self.families: dict[str, Fact] = {}  # likewise, the definitions of a member from others of its time
        self.named: list[Fact] = []  # the other definitions
        bases = {use.key.base for use in variables(*link) if time_of(use)}
        supposed = (fact for fact in self.known.relations if fact.kind == "given" and fact.life == "scope")
        self.bounds = [fact for fact in supposed if steps_on(fact) and fact.uses[0].key.base in bases][:MAX_RULES]
        self.sides = [*link, *(side for fact in self.bounds for side in (fact.left, fact.right))]
        for side in self.sides:  # it grows by the definitions and rules behind them
            for fact in filter(None, map(self._behind, _free(side))):
                if fact.right not in self.sides and len(self.sides) < len(link) + premises.MAX_DEFINITIONS:
                    self.sides.append(fact.right)
        self.uses = [use for side in self.sides for use in _free(side)]

    def _behind(self, use: Mention) -> Fact | None:
        base = use.key.base
        declared = declaration(self.scope, use)
        if is_projection(use) or (declared and declared.body is not None) or self.has_role(use, "diameter"):
            return None
        if declared and any(_is_rule_for(declared, item.claim) for item in self.scope.hypotheses):
            return None
        stated = (*self.known.definitions.get(stem(base), ()), *self._recurrences)
        timed = [fact for fact in stated if fact.head.key.base == base and fact.life != "expired" and not fact.support]
        timed = [fact for fact in timed if _any_time(use) and not use.call and not _is_alias(fact)]
        timed = [fact for fact in timed if mentions(fact.right)]  # a number is the value at one time
        timed.sort(key=lambda fact: (not _advances(fact), fact.life == "faded"))
        for fact in timed:
            if _advances(fact) and (base in self.rules or len(self.rules) < MAX_RULES):
                return self.rules.setdefault(base, fact)
            if (own := self.time(fact.head)) and own.letter and not own.shift and self.time(use) and not fact.head.call:
                return None if declared else self.families.setdefault(base, fact)
        if not declared and (found := self.known.definition(use)) and found.root not in self.named:
            if (
                _is_alias(found)
                or (is_starred(use.key) and found.life == "faded")
                or (base in self._timed and self.time(use))
            ):
                return None
            self.named.append(found.root)
            return found.root
        return None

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
        return None if is_starred(use.key) else time_of(use, above=above)

    def lowered(self, side: Side) -> Side:
        """With every time as a subscript."""

        def change(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
            time = None if use.node.sub else self.time(use)
            return time and (use.token, Token("_"), Token("{"), *time.tokens, Token("}"), *bracket)

        return rewritten(side, change) if any(self.time(use) and not use.node.sub for use in variables(side)) else side

    def is_defined(self, use: Mention) -> bool:
        if self.time(use) and use.key.base in self.families:
            return True
        return use.key == self.optimum or any(fact.head.key.covers(use.key) for fact in self.named)

    @cached_property
    def supposed(self) -> list[Fact]:
        """What the text supposes of the names in sight, and of them alone."""
        bases = dict.fromkeys((*(use.key.base for use in self.uses), *(time.letter for time in self.times))).keys()
        found = (fact for fact in self.known.relations if fact.kind == "given" and fact.life in ("scope", "sentence"))
        starts = (fact for base in bases for fact in self.known.definitions.get(stem(base), ()) if _is_start(fact))
        unknowns = (use for use in self.uses if (name := declaration(self.scope, use)) and name.body is None)
        values = (fact for fact in self.known.behind(unknowns) if fact.life == "scope" and not _any_time(fact.head))
        return [*values] + [
            fact
            for fact in (*starts, *found)
            if fact.uses and {use.key.base for use in (*_free(fact.left), *_free(fact.right))} <= bases
        ]

    @cached_property
    def functions(self) -> dict[Key, Mention]:
        """Those that have a class."""
        classed = {item.claim.name for item in self.scope.hypotheses if isinstance(item.claim, Classed)}
        return {
            use.key._replace(lower=(None,)) if time_of(use) else use.key._replace(primes=0): use
            for use in self.uses
            if len(use.arguments) == 1 and not self.known.definition(use)
            if (name in classed if (name := declaration(self.scope, use)) else self.qualities(use.key))
        }

    def qualities(self, key: Key) -> tuple[str, ...]:
        """Those of a family are said of any one member."""
        notes = self.known.notes_on(stem(key.base))
        alike = (note for other, note in notes.items() if other.layout == key._replace(primes=0).layout)
        return next((note.qualities for note in alike if note.qualities), ())

    @cached_property
    def projects(self) -> bool:
        return any(map(is_projection, self.uses))

    @cached_property
    def own_region(self) -> str:
        """The convex set that is projected onto, or that the function is minimised in."""
        projected = (spell(use.node.sub).strip() for use in self.uses if is_projection(use))
        roles = ("minimiser", "diameter")
        placed = (use for use in self.uses if is_starred(use.key) or any(self.has_role(use, each) for each in roles))
        homes = [*map(self.home, (*placed, *self.functions.values()))]
        return next(filter(None, (*projected, *homes)), "")

    @cached_property
    def region(self) -> str:
        """Failing that, any convex set in scope, or that of a point. A minimiser in it is the weaker hypothesis."""
        stated = (key for key, note in self._classed.items() if note.qualities == ("convex",) and self._is_set(key))
        names = (self.own_region, *(key.latex() for key in stated), *map(self.home, self.uses))
        return next(filter(None, names), "") if self.functions or self.projects else ""

    @cached_property
    def is_convex(self) -> bool:
        """Whether the text says so of the region, or of a function on it."""
        [use] = mentions(side_of(typed(self.region)))[:1]
        on_it = (key for key, function in self.functions.items() if self.home(function) == self.region)
        said = (each for key in (use.key, *on_it) for each in self.qualities(key))
        return declaration(self.scope, use) is not None or any(each.endswith("convex") for each in said)

    @cached_property
    def is_only(self) -> bool:
        """Whether the text has given its sequences no other rules, and these not long ago."""
        stated = {fact.written for fact in self._recurrences if fact.head.key.base in self.rules}
        old = any(self.known.is_old(fact.origin, FRESH) for fact in (*self.rules.values(), *self.families.values()))
        return len({text.replace(" ", "") for text in stated}) == len(self.rules) > 0 and not old

    @cached_property
    def is_in_use(self) -> bool:
        """Whether the link needs more than one step of a rule, written into it."""
        summed = {letter for side in self.sides[:2] for letter in bound_indices(side)}
        times = (self.time(use) for use in self.uses if self.is_ruled(use) and use in variables(*self.sides[:2]))
        return bool(
            self.functions or self.projects or self.bounds or any(time and time.letter in summed for time in times)
        )

    @cached_property
    def _classed(self) -> dict[Key, Note]:
        return {key: note for notes in self.known.notes.values() for key, note in notes.items() if note.qualities}

    def _is_set(self, key: Key) -> bool:
        note = self.known.note(key)
        called = note.signature or "function" in note.adjectives or key in self.functions
        return is_set_name(key.base) and not called and key.base not in ("F", "L")

    def _has_rival(self, function: Key) -> bool:
        """Whether another function in scope, such as a sum with this one, may be what is minimised."""
        others = (key for key in self._classed if key.base != function.base and not self._is_set(key))
        made = (fact for fact in self.known.facts() if fact.names_something and not _any_time(fact.head))
        made = (fact for fact in made if fact.life != "faded" and (fact.head.call or is_set_name(fact.head.key.base)))
        sums = (use for fact in made for use in fact.needs if use.key.base == function.base and not use.has("rate"))
        return any(others) or any(sums)

    @cached_property
    def optimum(self) -> Key | None:
        """The minimiser of the only function. A star marks it, by convention."""
        bases = {key.base for key in self.functions}
        starred = {
            use.key
            for use in self.uses
            if is_starred(use.key) or self.has_role(use, "minimiser")
            if not (use.call or use.key.base in bases or declaration(self.scope, use))
            if not any(fact.head.key == use.key for fact in self.named)
        }
        alone = len(starred) == len(self.functions) == 1 and None not in next(iter(self.functions)).parts
        return starred.pop() if alone and not self._has_rival(next(iter(self.functions))) else None

    @cached_property
    def times(self) -> list[Time]:
        return [time for use in self.uses if (time := self.time(use))]

    @cached_property
    def first(self) -> int:
        """The time at which the sequences start."""
        times = [time for use in variables(*self.sides[:2]) if (time := self.time(use))]
        notes = [key.parts for base in self.rules for key in self.known.notes.get(stem(base), {})]
        notes += (fact.head.key.parts for fact in self.supposed if _is_start(fact))
        summed = any("=0}" in side.text.replace(" ", "") for side in self.sides[:2])
        return int(not (summed or ("0",) in notes or any(time.shift < (not time.letter) for time in times)))

    @cached_property
    def parts(self) -> dict[Mention, bool]:
        """The names in the arguments and the rules, and whether each is a point rather than a coefficient."""
        uses = {use.token: use for use in self.uses}
        trees = [use.arguments[0] for use in self.uses if is_projection(use) or use in self.functions.values()]
        trees += (use.arguments[0] for use in self.uses if use.arguments and self.qualities(use.key))
        trees += filter(None, (tree_of(rule.right.tokens) for rule in self.rules.values()))
        found = {uses[token]: point for tree in trees for token, point in _combined(tree, True) if token in uses}
        homes = (use for use in self.uses if self.region and not use.call and self.home(use) == self.region)
        homes = (use for use in homes if not self.has_role(use, "diameter"))
        return found | dict.fromkeys((*homes, *(use for use in self.uses if self.is_ruled(use))), True)

    def is_ruled(self, use: Mention) -> bool:
        return use.key.base in self.rules and self.time(use) is not None

    def has_role(self, use: Mention, role: str) -> bool:
        return role in self.known.note(use.key).adjectives

    def home(self, use: Mention) -> str:
        """The set that a name is said to be in, or else that on which a function that takes it is defined."""
        taking = (
            other
            for other in self.uses
            if [scripted(each) for each in other.arguments] == [use.node] and self.qualities(other.key)
        )
        return self.known.note(use.key).home or next((self.known.note(other.key).home for other in taking), "")


def _combined(tree: Syntax, point: bool) -> Iterator[tuple[Token, bool]]:
    """In a linear combination the last factor of each term is a point."""
    match tree:
        case Sum():
            yield from (pair for _, term in tree.terms for pair in _combined(term, point))
        case Bracket() if tree.kind in "([{":
            yield from _combined(tree.body, point)
        case Quotient():
            yield from (*_combined(tree.numerator, point), *_combined(tree.denominator, False))
        case Product():
            nodes = [item.node for item in tree.items]
            end = next((n for n, node in enumerate(nodes) if _is_operator(base_text(node))), len(nodes))
            for number, node in enumerate(nodes[:end], 1):
                yield from _combined(node, point and number == len(nodes))
        case _ if isinstance(base := scripted(tree).base, Symbol):
            yield base.token, point


def _is_operator(name: str) -> bool:
    return name in (r"\nabla", r"\sum", *_PROJECTIONS) or name.startswith(r"\mathrm")


def _free(side: Side) -> list[Mention]:
    bound = {use.key for use in variables(side) if use.has("bound")}
    bound |= {Key(name) for name, sign in pairwise(texts(side.tokens)) if sign == r"\in"}
    return [use for use in variables(side) if use.key not in bound]


def _is_rule_for(name: Name, claim: Claim) -> bool:
    """Whether a directive has given the members of a sequence."""
    equations = (part for part in walk(claim) if isinstance(part, Relation) and part.sign == "=")
    return any(isinstance(each.left, Use) and each.left.name is name for each in equations)


def _is_start(fact: Fact) -> bool:
    """As x_0 = 0 is."""
    time = fact.kind == "value" and time_of(fact.head, above=fact.head.key.wrap == "(")
    return fact.life == "scope" and bool(time and not time.letter) and not fact.needs


def _is_alias(fact: Fact) -> bool:
    """As in "take x = x_t" and "from s = 1 to s = t", which hold for a moment."""
    return fact.kind == "value" and fact.head.key.base not in _STEPS and any(not use.call for use in fact.needs[:1])


def steps_on(fact: Fact) -> bool:
    """Whether it bounds a member of a sequence by an earlier one."""
    times = {(use.key.base, time) for use in fact.uses if (time := time_of(use)) and time.letter}
    return fact.sign != "=" and len(times) > len({(base, time.letter) for base, time in times})


def _any_time(use: Mention) -> bool:
    return bool(time_of(use) or time_of(use, above=True))


def _advances(fact: Fact) -> bool:
    """Whether it gives a member of a sequence from earlier ones, of its own or of another, or from that of a rule."""
    above = not fact.head.node.sub
    own = time_of(fact.head, above=above)
    if own is None or not own.letter or fact.head.call:
        return False
    times = [time for use in fact.needs if (time := time_of(use, above=above)) and time.letter == own.letter]
    return bool(times) and (own.shift > 0 or min(time.shift for time in times) < own.shift)
