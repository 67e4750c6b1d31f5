"""The readings of a step about an iterative method: the directives that an author would write for it, and its rules."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from derivations.latex.layout import Link
from derivations.latex.tokens import spell, texts
from derivations.printing import latex
from derivations.reading.context import premises
from derivations.reading.context.declarations import declaration
from derivations.reading.context.facts import Fact, Kind
from derivations.reading.context.methods import Method
from derivations.reading.context.recurrences import retimed
from derivations.reading.context.sequences import grades, is_projection, is_starred, steps_on
from derivations.reading.inference.problems import Setup
from derivations.reading.links.trial import Trial
from derivations.reading.names.calls import arguments
from derivations.reading.names.mentions import Key, Mention, bound_indices, is_capital, mentions, variables
from derivations.reading.names.sides import plain, side_of, typed

MAX_SUPPOSED = 8
_LETTERS = "kjmil"  # for the index of a rule


def _supposed(left: str, sign: str, right: str, *, defines: bool = False) -> Fact:
    kind: Kind = "definition" if defines else "given"
    return Fact(side_of(typed(left)), sign, side_of(typed(right)), kind, f"{left} {sign} {right}", "")


class Iteration:
    def __init__(self, method: Method, link: Link, cited: Sequence[Fact]) -> None:
        self.method, self.known, self.scope, self.cited = method, method.known, method.scope, cited
        self.link = replace(link, left=method.lowered(link.left), right=method.lowered(link.right))
        self.written = link

    def trials(self) -> Iterator[Trial]:
        """By the class alone, then with the rules and what the text supposes, and last with its claims too."""
        method = self.method
        if not method.is_in_use:
            return
        timed = frozenset(use.key.base for use in method.uses if (time := method.time(use)) and time.letter)
        setup = Setup(tuple(dict.fromkeys(self._declarations())), timed, method.first)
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
            yield Trial(self.link, definitions, relations, conditions=unsaid, setup=setup, partial=relations != stated)

    @cached_property
    def _fixed(self) -> list[str]:
        """The letters of the times that the link is about. What is supposed of such a time holds of it alone."""
        sides = self.method.sides[:2]
        times = (time.letter for use in variables(*sides) if (time := self.method.time(use)))
        valued = (use.key.latex() for use in variables(*sides) if _is_value(use) and not use.has("bound"))
        letters = {time.letter for time in self.method.times} - {"", "i"}
        bound = {letter for side in sides for letter in bound_indices(side)}
        return [each for each in dict.fromkeys((*times, *valued)) if each in letters - bound]

    def _is_circular(self, fact: Fact) -> bool:
        """Whether it is the link itself, or a lone bound on an index."""
        restated = {plain(fact.left.tokens), plain(fact.right.tokens)} == {
            plain(x.tokens) for x in self.method.sides[:2]
        }
        letters = {time.letter for time in self.method.times}
        return restated or all(use.key.latex() in letters for use in fact.uses)

    def _holds_throughout(self, fact: Fact) -> bool:
        """As a recurrence does, a bound on a name, and a fact whose letter is only an index, and not the link's."""
        letters = {time.letter for use in fact.uses if (time := self.method.time(use))} - {""}
        own = {use.key.base for use in fact.uses if _is_value(use)}
        own.update(self._fixed if len(fact.uses) > 1 else ())
        return len(letters) == 1 and r"\sum" not in fact.written and (steps_on(fact) or letters.isdisjoint(own))

    def _lowered(self, fact: Fact) -> Fact:
        left, right = self.method.lowered(fact.left), self.method.lowered(fact.right)
        return fact if (left, right) == (fact.left, fact.right) else replace(fact, left=left, right=right)

    def _timeless(self, fact: Fact) -> Fact:
        """For every index."""
        taken = {text for side in self.method.sides[:2] for text in texts(side.tokens)} | self.scope.bindings.keys()
        return retimed(self._lowered(fact), next((each for each in _LETTERS if each not in taken), "i"))

    @cached_property
    def _space(self) -> str:
        for use in self.method.functions.values():
            if name := declaration(self.scope, use):
                return rf"\mathbb{{R}}^{{{latex(name.inputs[0][0])}}}"
            if self.known.note(use.key).signature == "entrywise":
                return r"\mathbb{R}"
        sizes = (self.known.note(use.key).sizes for use in self.method.uses)
        taken = {text for side in self.method.sides for text in texts(side.tokens)}
        unused = next(each for each in ("n", "d", "p", "n_0") if each not in taken)
        return rf"\mathbb{{R}}^{{{next((each[0].text for each in sizes if len(each) == 1), unused)}}}"

    def _is_new(self, use: Mention) -> bool:
        return not (declaration(self.scope, use) or self.method.is_defined(use))

    def _declarations(self) -> Iterator[str]:
        method, every = self.method, rf" for i = {self.method.first}..\infty"
        if method.region and self._is_new(mentions(side_of(typed(method.region)))[0]):
            yield rf"let {method.region} \subseteq {self._space} convex"
        letters = {time.letter for time in method.times}
        naturals = r"\mathbb{N}" + "_0" * (not method.first)
        yield from (rf"let {letter} \in {naturals}" for letter in self._fixed if letter not in self.scope.bindings)
        for key, use in method.functions.items():
            if not declaration(self.scope, use):
                stated = self._qualities(key)
                yield from (
                    self._grade(x) for x in variables(*grades(stated)) if self._is_new(x) and None not in x.key.parts
                )
                domain = method.region if method.region and method.home(use) == method.region else self._space
                kind = rf"{domain} \to \mathbb{{R}} {' '.join(stated)}"
                yield f"let {key.latex()} : {kind}" + every * (None in key.parts)
        for key, use in method.functions.items():
            if (
                self._is_new(use)
                and not key.parts
                and (method.has_role(use, "nonnegative") or method.has_role(use, "positive"))
            ):
                yield rf"assume {key.latex()}(z_0) \ge 0 for all z_0 \in {method.region or self._space}"
        for use in filter(self._is_new, method.uses):
            name = use.key.latex()
            if method.has_role(use, "diameter") and method.home(use) == method.region != "":
                yield f"let {name} > 0"
                yield rf"assume \|u_0 - v_0\| \le {name} for all u_0, v_0 \in {method.region}"
            elif method.has_role(use, "lower-bound") and len(method.functions) == 1:
                function = next(iter(method.functions)).latex()
                yield rf"let {name} \in \mathbb{{R}}"
                yield rf"assume {function}(z_0) \ge {name} for all z_0 \in {method.region or self._space}"
        for use, is_point in method.parts.items():
            name = Key(use.key.base, lower=(None,)).latex() if (timed := self._is_timed(use)) else use.key.latex()
            if not self._is_new(use) or use.key.latex() in letters or use.has("bound", "size", "matrix"):
                continue
            if is_point and (method.functions or method.projects):
                inside = method.region and method.home(use) == method.region and not method.is_ruled(use)
                yield rf"let {name} \in {method.region if inside else self._space}" + every * timed
            elif self._is_step(use) and not is_point and method.functions:
                yield f"let {name} > 0" + every * timed

    def _grade(self, use: Mention) -> str:
        """The constant of a class is positive, unless the text allows it to be 0."""
        may_vanish = any(fact.written.replace(" ", "") == rf"{use.key.latex()}\ge0" for fact in self.known.relations)
        return rf"let {use.key.latex()} \ge 0" if may_vanish else f"let {use.key.latex()} > 0"

    def _is_timed(self, use: Mention) -> bool:
        others = (self.method.time(other) for other in self.method.uses if other.key.base == use.key.base)
        return self.method.time(use) is not None and any(time and time.letter for time in others)

    def _is_step(self, use: Mention) -> bool:
        """A coefficient in a rule is positive."""
        in_rule = any(use in rule.needs for rule in self.method.rules.values())
        return in_rule and not is_capital(use.key.base) and not self.known.note(use.key).rank

    def _qualities(self, key: Key) -> list[str]:
        """Nothing is strongly convex and Lipschitz everywhere, so the second then bounds the gradients in sight."""
        stated = self.method.qualities(key)
        strong = any(each.endswith("strongly-convex") for each in stated)
        return [each for each in stated if not (strong and each.endswith("Lipschitz"))]

    def _optima(self) -> Iterator[Fact]:
        method = self.method
        for function in method.functions if len(method.functions) == 1 else ():
            below = rf"_{{z \in {method.region or self._space}}} {function.latex()}(z)"
            if method.optimum:
                yield _supposed(method.optimum.latex(), "=", rf"\arg\min{below}", defines=True)
            values = (use for use in method.uses if is_starred(use.key) and use.key.base == function.base)
            for key in {
                use.key for use in values if not (use.call or method.has_role(use, "conjugate")) and self._is_new(use)
            }:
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
                fact.head.key == use.key and not point and self._is_step(use) for use, point in method.parts.items()
            ):
                yield _supposed(fact.head.key.latex(), ">", "0")
        for key in method.functions:
            sides = (*(rule.right for rule in rules), self.link.left, self.link.right)
            calls = ((side, use) for side in sides for use in variables(side))
            points = dict.fromkeys(spell(arguments(side, use)) for side, use in calls if use.has("rate") and use.call)
            for left_out in set(method.qualities(key)).difference(self._qualities(key)):
                bound = left_out.removesuffix("-Lipschitz")
                yield from (_supposed(rf"\|\nabla {key.latex()}{point}\|", r"\le", bound) for point in points)


def _unique(facts: Sequence[Fact]) -> list[Fact]:
    return list({fact.written: fact for fact in facts}.values())


def _is_value(use: Mention) -> bool:
    return not use.has("index") and not use.key.parts


def _behind(link: Link, relations: Sequence[Fact], definitions: Sequence[Fact]) -> tuple[Fact, ...]:
    """Those of some ordered definitions that a link and some relations use."""
    uses = [*variables(link.left, link.right), *(use for fact in relations for use in fact.uses)]
    kept: list[Fact] = []
    for fact in reversed(definitions):
        if any(fact.head.key.covers(use.key) or fact.head.key == use.key for use in uses):
            kept.append(fact)
            uses += fact.needs
    return tuple(reversed(kept))
