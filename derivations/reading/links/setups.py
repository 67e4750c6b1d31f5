"""The directives that an author would write for an iterative method: its set, functions, bounds and points."""

from collections.abc import Iterator
from functools import cached_property

from derivations.latex.tokens import texts
from derivations.printing import latex
from derivations.reading.context.declarations import declaration
from derivations.reading.context.methods import Method
from derivations.reading.context.sequences import grades
from derivations.reading.inference.problems import Setup
from derivations.reading.names.mentions import Key, Mention, bound_indices, is_capital, mentions, variables
from derivations.reading.names.sides import side_of, typed


class Declarations:
    def __init__(self, method: Method) -> None:
        self.method, self.known, self.scope = method, method.known, method.scope

    def setup(self) -> Setup:
        method = self.method
        directives = (*self._set_and_times(), *self._functions(), *self._bounds(), *self._points_and_steps())
        timed = frozenset(use.key.base for use in method.uses if (time := method.time(use)) and time.letter)
        return Setup(tuple(dict.fromkeys(directives)), timed, method.first)

    @property
    def _every(self) -> str:
        return rf" for i = {self.method.first}..\infty"

    def _set_and_times(self) -> Iterator[str]:
        region, naturals = self.method.region, r"\mathbb{N}" + "_0" * (not self.method.first)
        if region and self.is_new(mentions(side_of(typed(region)))[0]):
            yield rf"let {region} \subseteq {self.space} convex"
        yield from (rf"let {letter} \in {naturals}" for letter in self.fixed if letter not in self.scope.bindings)

    def _functions(self) -> Iterator[str]:
        method = self.method
        for key, use in method.functions.items():
            if declaration(self.scope, use):
                continue
            stated = self.qualities(key)
            constants = (each for each in variables(*grades(stated)) if None not in each.key.parts)
            yield from map(self._grade, filter(self.is_new, constants))
            domain = method.region if method.region and method.home(use) == method.region else self.space
            kind = rf"{domain} \to \mathbb{{R}} {' '.join(stated)}"
            yield f"let {key.latex()} : {kind}" + self._every * (None in key.parts)
            if method.has_role(use, "nonnegative", "positive") and not key.parts:
                yield self._bounded_below(key, "0")

    def _bounded_below(self, function: Key, bound: str) -> str:
        return rf"assume {function.latex()}(z_0) \ge {bound} for all z_0 \in {self.method.region or self.space}"

    def _bounds(self) -> Iterator[str]:
        method = self.method
        for use in filter(self.is_new, method.uses):
            name = use.key.latex()
            if method.has_role(use, "diameter") and method.home(use) == method.region != "":
                yield f"let {name} > 0"
                yield rf"assume \|u_0 - v_0\| \le {name} for all u_0, v_0 \in {method.region}"
            elif method.has_role(use, "lower-bound") and len(method.functions) == 1:
                yield rf"let {name} \in \mathbb{{R}}"
                yield self._bounded_below(next(iter(method.functions)), name)

    def _points_and_steps(self) -> Iterator[str]:
        method, letters = self.method, {time.letter for time in self.method.times}
        for use, is_point in method.parts.items():
            name = Key(use.key.base, lower=(None,)).latex() if (timed := self._is_timed(use)) else use.key.latex()
            if not self.is_new(use) or use.key.latex() in letters or use.has("bound", "size", "matrix"):
                continue
            if is_point and (method.functions or method.projects):
                inside = method.region and method.home(use) == method.region and not method.is_ruled(use)
                yield rf"let {name} \in {method.region if inside else self.space}" + self._every * timed
            elif self.is_step(use) and not is_point and method.functions:
                yield f"let {name} > 0" + self._every * timed

    @cached_property
    def fixed(self) -> list[str]:
        """The letters of the times that the link is about. What is supposed of such a time holds of it alone."""
        sides = self.method.sides[:2]
        stated = (*self.method.rules.values(), *self.method.families.values(), *self.method.bounds)
        bases = {use.key.base for fact in stated for use in fact.uses}
        times = (time.letter for use in variables(*sides) if use.key.base in bases and (time := self.method.time(use)))
        valued = (use.key.latex() for use in variables(*sides) if is_value(use) and not use.has("bound"))
        letters = {time.letter for time in self.method.times} - {"", "i"}
        bound = {letter for side in sides for letter in bound_indices(side)}
        return [each for each in dict.fromkeys((*times, *valued)) if each in letters - bound]

    @cached_property
    def space(self) -> str:
        for use in self.method.functions.values():
            if name := declaration(self.scope, use):
                return rf"\mathbb{{R}}^{{{latex(name.inputs[0][0])}}}"
            if self.known.note(use.key).signature == "entrywise":
                return r"\mathbb{R}"
        sizes = (self.known.note(use.key).sizes for use in self.method.uses)
        taken = {text for side in self.method.sides for text in texts(side.tokens)}
        unused = next(each for each in ("n", "d", "p", "n_0") if each not in taken)
        return rf"\mathbb{{R}}^{{{next((each[0].text for each in sizes if len(each) == 1), unused)}}}"

    def is_new(self, use: Mention) -> bool:
        return not (declaration(self.scope, use) or self.method.is_defined(use))

    def _grade(self, use: Mention) -> str:
        """The constant of a class is positive, unless the text allows it to be 0."""
        may_vanish = any(fact.written.replace(" ", "") == rf"{use.key.latex()}\ge0" for fact in self.known.relations)
        return rf"let {use.key.latex()} \ge 0" if may_vanish else f"let {use.key.latex()} > 0"

    def _is_timed(self, use: Mention) -> bool:
        others = (self.method.time(other) for other in self.method.uses if other.key.base == use.key.base)
        return self.method.time(use) is not None and any(time and time.letter for time in others)

    def is_step(self, use: Mention) -> bool:
        """A coefficient in a rule is positive, unless the text says what it ranges over."""
        in_rule = any(use in rule.needs for rule in self.method.rules.values())
        note = self.known.note(use.key)
        free = note.rank or note.binding or self.method.has_role(use, "arbitrary", "either-sign", "negative")
        return in_rule and not (free or "positive" in note.denied or is_capital(use.key.base))

    def qualities(self, key: Key) -> list[str]:
        """Nothing is strongly convex and Lipschitz everywhere, so the second then bounds the gradients in sight."""
        stated = self.method.qualities(key)
        strong = any(each.endswith("strongly-convex") for each in stated)
        return [each for each in stated if not (strong and each.endswith("Lipschitz"))]


def is_value(use: Mention) -> bool:
    return not use.has("index") and not use.key.parts
