"""A chain in its surroundings: what is known there, and what its sentence does with it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from derivations.latex.layout import Link, Side
from derivations.latex.syntax import base_text
from derivations.latex.tokens import texts
from derivations.latex.typography import is_name
from derivations.reading.blocks import DECIMAL
from derivations.reading.context.chains import Chain
from derivations.reading.context.declarations import declaration
from derivations.reading.context.environment import Environment
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.limits import Limit, is_approximate, of_expansion
from derivations.reading.context.recording import is_loose
from derivations.reading.evidence.sentences import Mood
from derivations.reading.names.calls import arguments
from derivations.reading.names.laws import whole_law
from derivations.reading.names.mentions import definable, head_of, stems, variables
from derivations.reading.names.sides import plain


class Setting(Struct, frozen=True, dict=True):
    environment: Environment
    chain: Chain
    rows: Sequence[Chain] = ()  # of its display
    mood: Mood = ""
    said: frozenset[str] = frozenset()  # the meanings in its sentence
    cites: tuple[str, ...] = ()
    marks: Mapping[str, str] = {}  # the directives for its display
    mentioned: frozenset[str] = frozenset()  # the symbols in the inline formulas of its sentence
    limits: tuple[Limit, ...] = ()  # that its sentence or its display states
    first: int = 1  # the number of its first link, within its display

    @property
    def known(self) -> Knowledge:
        return self.environment.knowledge

    @property
    def division(self) -> str:
        return self.environment.division

    @property
    def concludes(self) -> bool:
        """Whether it is what a theorem asserts, rather than what it supposes or explains."""
        explains = "where" in self.said and "display" in self.said and self.mood != "conclude"
        supposes = self.mood in ("suppose", "define", "require") or (
            "suppose" in self.said and "conclude" not in self.said
        )
        return self.division == "theorem" and not explains and not supposes

    @property
    def asserts(self) -> bool:
        return self.mood == "conclude" or self.concludes or "claim" in self.marks

    @cached_property
    def evaluates(self) -> bool:
        r"""Whether its left side is a defined function or family at a particular place, like R(\hat\theta) or W_2."""
        left = self.chain.sides[0]
        if not (head := definable(left)) or not (old := self.known.definition(head)) or old.life == "faded":
            return False
        if (
            None in old.head.key.lower
            and plain(head.node.sub) != plain(old.head.node.sub)
            and not all(map(is_name, plain(head.node.sub)))
        ):
            return old.kind == "definition"
        own, new = set(texts(arguments(old.left, old.head))), variables(left)[1:]
        marked = any(
            text.startswith((r"\hat", r"\bar")) or text in ("*", "_")
            for text in set(texts(arguments(left, head))) - own
        )
        valued = any(use.key.base not in own and self.known.definition(use) for use in new)
        return len(head.arguments) == len(old.head.arguments) > 0 and (marked or valued)

    @property
    def recurrences(self) -> list[Fact]:
        """The latest of each sequence."""
        found = (fact for fact in self.known.relations[::-1] if fact.kind == "recurrence")
        found = (fact for fact in found if not self.known.is_occasional(fact))
        return list({fact.head.key.base: fact for fact in found}.values())[::-1]

    @cached_property
    def pending(self) -> set[Fact]:
        """The formulas of the theorem that is being proved."""
        origins = {origin for frame in self.environment.frames for goal in frame.goals for origin in goal.origins}
        return (
            {fact for fact in self.known.facts() if fact.origin in origins}
            if origins and self.division == "proof"
            else set()
        )

    @cached_property
    def premise(self) -> Fact | None:
        """The equation just before, if the chain seems to be derived from it: they share most of their names."""
        previous, sides = self.environment.unsolved, self.chain.equal[:2]
        if (
            previous is None
            or previous not in self.known.relations
            or not sides[1:]
            or any(map(is_loose, sides))
            or self.mood in ("suppose", "define", "require")
        ):
            return None
        earlier, subject = (previous.left, previous.right), definable(sides[0])
        if {plain(side.tokens) for side in sides} == {plain(side.tokens) for side in earlier}:
            return None
        if subject and (subject.call or not stems([subject]) <= stems(self.known.sources(*earlier))):
            return None
        before, after = stems(self.known.sources(*earlier)), stems(variables(*sides))
        return previous if after and 2 * len(before & after) >= len(after) + (len(after) > 2) else None

    def limit(self, link: Link) -> Limit | None:
        """The limit that the prose gives to an approximation or an order of growth, unless a directive does."""
        sides, earlier = (link.left, link.right), self.environment.limit
        if not is_approximate(link):
            return None
        if (declared := self.environment.declared.scope.limit) and base_text(declared[0]) in link.expanded:
            return None
        if own := {limit.directive: limit for limit in self.limits if limit.bears_on(sides)}:
            return None if len(own) > 1 else own.popitem()[1]
        if "expansion" in self.said and link.sign.text == r"\approx" and (guessed := of_expansion(link)):
            return guessed
        ordered = r"\dots" not in link.expanded and link.sign.text != r"\sim"
        return earlier if earlier and ordered and earlier.bears_on(sides) else None

    def is_asymptotic(self, position: int) -> bool:
        """Whether a tilde compares two terms in a limit, and gives no law."""
        link, right = self.chain.links[position], self.chain.written[position + 1]
        declared = self.environment.declared.scope.limit
        if link.sign.text != r"\sim" or whole_law(right) or ((head := head_of(right)) and not head.is_builtin):
            return False
        return bool(self.limit(link) or (declared and base_text(declared[0]) in link.expanded))

    def extras(self, link: Link, *, exact: bool = False) -> tuple[str, ...]:
        """What the prose has said of logarithms and of limits, as directives. It leaves no approximation `exact`."""
        environment, text = self.environment, f"{link.left.text} {link.right.text}"
        bases = [f"notation {base}" for base in ("log-2", "log-10") if base in environment.notations and "log" in text]
        limit = None if exact and link.sign.text in (r"\approx", r"\sim") else self.limit(link)
        return (*bases, limit.directive) if limit else tuple(bases)

    def has_printed(self, link: Link) -> bool:
        """Whether its left side has a decimal that was printed before, and so may be a rounded result."""
        return not set(self.environment.printed).isdisjoint(DECIMAL.findall(link.left.text))

    def is_declared(self, side: Side) -> bool:
        """Also a function such as Q(a, b), which a side of the chain has respelt as a probability."""
        written = dict(zip(self.chain.sides, self.chain.written, strict=True)).get(side, side)
        names = (
            declaration(self.environment.declared.scope, head) for each in (side, written) if (head := head_of(each))
        )
        return any(name and (written is side or name.body is not None) for name in names)
