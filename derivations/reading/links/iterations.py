"""The readings of a step about an iterative method: its setup, with more and more of what the text states."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from derivations.latex.layout import Link
from derivations.latex.tokens import spell, texts
from derivations.reading.context import premises
from derivations.reading.context.facts import Fact, Kind
from derivations.reading.context.methods import Method
from derivations.reading.context.recurrences import retimed
from derivations.reading.context.sequences import is_projection, is_starred, steps_on
from derivations.reading.links.setups import Declarations, is_value
from derivations.reading.links.trial import Trial
from derivations.reading.names.calls import arguments
from derivations.reading.names.mentions import mentions, variables
from derivations.reading.names.sides import side_of, typed

MAX_SUPPOSED = 8
_LETTERS = "kjmil"  # for the index of a rule


def _supposed(left: str, sign: str, right: str, *, defines: bool = False) -> Fact:
    kind: Kind = "definition" if defines else "given"
    return Fact(side_of(typed(left)), sign, side_of(typed(right)), kind, f"{left} {sign} {right}", "")


class Iteration:
    def __init__(self, method: Method, link: Link, cited: Sequence[Fact]) -> None:
        self.method, self.known, self.scope, self.cited = method, method.known, method.scope, cited
        self.link = replace(link, left=method.lowered(link.left), right=method.lowered(link.right))
        self.written, self.declared = link, Declarations(method)

    def trials(self) -> Iterator[Trial]:
        """By the class alone, then with the rules and what the text supposes, and last with its claims too."""
        method = self.method
        if not method.is_in_use:
            return
        setup = self.declared.setup()
        found = premises.relations(self.known, self.written.left, self.written.right, method.named, self.cited)
        found = [self._lowered(fact) for fact in found if fact.life != "expired" and fact.kind != "recurrence"]
        supposed = (self._lowered(fact) for fact in method.supposed if not self._is_circular(fact))
        given = [*method.bounds, *supposed, *(fact for fact in found if not fact.support)][:MAX_SUPPOSED]
        given = [fact for fact in given if not self.known.is_occasional(fact)]
        general = (self._timeless(fact) if self._holds_throughout(fact) else fact for fact in _unique(given))
        stated = (*self._rules(), *general)
        claimed = [fact for fact in found if fact.support][: premises.MAX_RELATIONS]
        defined = [*map(self._lowered, method.named), *map(self._timeless, method.families.values()), *self._optima()]
        for relations in dict.fromkeys([(), stated, (*stated, *claimed)]):
            definitions = _behind(self.link, relations, premises.in_order(defined))
            within = method.projects or any(method.region in fact.written for fact in (*definitions, *relations))
            unsaid = (f"{method.region} is convex",) * bool(method.region and within and not method.is_convex)
            if unsaid and "convex" in self.known.note(mentions(side_of(typed(method.region)))[0].key).denied:
                continue
            yield Trial(self.link, definitions, relations, conditions=unsaid, setup=setup, partial=relations != stated)

    def _is_circular(self, fact: Fact) -> bool:
        """Whether it is the link itself, or a lone bound on an index."""
        letters = {time.letter for time in self.method.times}
        return premises.is_restated(fact, self.link.left, self.link.right) or all(
            use.key.latex() in letters for use in fact.uses
        )

    def _holds_throughout(self, fact: Fact) -> bool:
        """As a recurrence does, a bound on a name, and a fact whose letter is only an index, and not the link's."""
        letters = {time.letter for use in fact.uses if (time := self.method.time(use))} - {""}
        own = {use.key.base for use in fact.uses if is_value(use)}
        own.update(self.declared.fixed if len(fact.uses) > 1 else ())
        return len(letters) == 1 and r"\sum" not in fact.written and (steps_on(fact) or letters.isdisjoint(own))

    def _lowered(self, fact: Fact) -> Fact:
        left, right = self.method.lowered(fact.left), self.method.lowered(fact.right)
        return fact if (left, right) == (fact.left, fact.right) else replace(fact, left=left, right=right)

    def _timeless(self, fact: Fact) -> Fact:
        """For every index."""
        taken = {text for side in self.method.sides[:2] for text in texts(side.tokens)} | self.scope.bindings.keys()
        return retimed(self._lowered(fact), next((each for each in _LETTERS if each not in taken), "i"))

    def _optima(self) -> Iterator[Fact]:
        method = self.method
        for function in method.functions if len(method.functions) == 1 else ():
            below = rf"_{{z \in {method.region or self.declared.space}}} {function.latex()}(z)"
            if method.optimum:
                yield _supposed(method.optimum.latex(), "=", rf"\arg\min{below}", defines=True)
            values = (use for use in method.uses if is_starred(use.key) and use.key.base == function.base)
            values = (use for use in values if not (use.call or method.has_role(use, "conjugate")))
            for key in dict.fromkeys(use.key for use in values if self.declared.is_new(use)):
                yield _supposed(key.latex(), "=", rf"\inf{below}", defines=True)

    def _rules(self) -> Iterator[Fact]:
        """With where the iterates start, the signs of the steps, and what is left of a bound on the slope."""
        method = self.method
        rules = [replace(self._timeless(rule), kind="recurrence") for rule in method.rules.values()]
        yield from rules
        for rule in rules if method.own_region else ():
            if any(map(is_projection, rule.needs)) or not method.projects:
                yield _supposed(f"{rule.head.key.base}_{{{method.first}}}", r"\in", method.region)
        for fact in method.named:
            if fact.head.key.parts:
                continue
            if any(
                fact.head.key == use.key and not point and self.declared.is_step(use)
                for use, point in method.parts.items()
            ):
                yield _supposed(fact.head.key.latex(), ">", "0")
        for key in method.functions:
            sides = (*(rule.right for rule in rules), self.link.left, self.link.right)
            calls = ((side, use) for side in sides for use in variables(side))
            points = dict.fromkeys(spell(arguments(side, use)) for side, use in calls if use.has("rate") and use.call)
            for left_out in set(method.qualities(key)).difference(self.declared.qualities(key)):
                bound = left_out.removesuffix("-Lipschitz")
                yield from (_supposed(rf"\|\nabla {key.latex()}{point}\|", r"\le", bound) for point in points)


def _unique(facts: Sequence[Fact]) -> list[Fact]:
    return list({fact.written: fact for fact in facts}.values())


def _behind(link: Link, relations: Sequence[Fact], definitions: Sequence[Fact]) -> tuple[Fact, ...]:
    """Those of some ordered definitions that a link and some relations use."""
    uses = [*variables(link.left, link.right), *(use for fact in relations for use in fact.uses)]
    kept: list[Fact] = []
    for fact in reversed(definitions):
        if any(fact.head.key.covers(use.key) or fact.head.key == use.key for use in uses):
            kept.append(fact)
            uses += fact.needs
    return tuple(reversed(kept))
