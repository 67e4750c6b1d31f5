"""What the text has set up for an iterative method, besides its sequences: functions, a set, a minimiser and points."""

from collections.abc import Iterator
from functools import cached_property

from derivations.latex.syntax import Bracket, Product, Quotient, Sum, Symbol, Syntax, base_text, scripted
from derivations.latex.tokens import Token, spell
from derivations.reading.context.declarations import declaration
from derivations.reading.context.recurrences import time_of
from derivations.reading.context.sequences import PROJECTIONS, Sequences, has_time, is_projection, is_starred
from derivations.reading.evidence.notes import Note
from derivations.reading.names.mentions import (
    Key,
    Mention,
    bound_indices,
    is_set_name,
    mentions,
    tree_of,
    variables,
)
from derivations.reading.names.sides import side_of, typed
from derivations.terms import Classed


class Method(Sequences):
    def is_defined(self, use: Mention) -> bool:
        if self.time(use) and use.key.base in self.families:
            return True
        return use.key == self.optimum or any(fact.head.key.covers(use.key) for fact in self.named)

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
    def is_summed(self) -> bool:
        """Whether the link sums over the steps of a rule."""
        summed = {letter for side in self.sides[:2] for letter in bound_indices(side)}
        times = (self.time(use) for use in self.uses if self.is_ruled(use) and use in variables(*self.sides[:2]))
        return any(time and time.letter in summed for time in times)

    @cached_property
    def is_in_use(self) -> bool:
        return bool(self.functions or self.projects or self.bounds or self.is_summed)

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
        made = (fact for fact in self.known.facts() if fact.names_something and not has_time(fact.head))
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
            if not (any(fact.head.key == use.key for fact in self.named) or self.has_role(use, "obscure"))
        }
        alone = len(starred) == len(self.functions) == 1 and None not in next(iter(self.functions)).parts
        return starred.pop() if alone and not self._has_rival(next(iter(self.functions))) else None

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
    return name in (r"\nabla", r"\sum", *PROJECTIONS) or name.startswith(r"\mathrm")
