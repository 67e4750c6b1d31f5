"""A step in the analysis of an iterative method, read with its function's class, its set, its rules and its optimum."""

import re
from collections.abc import Iterator
from functools import cached_property

from derivations.latex.tokens import spell, split, texts
from derivations.printing import latex
from derivations.reading.context import premises
from derivations.reading.context.declarations import declaration
from derivations.reading.context.facts import Fact
from derivations.reading.context.recurrences import retimed, time_of
from derivations.reading.context.setting import Setting
from derivations.reading.links.trial import Trial
from derivations.reading.names.calls import arguments
from derivations.reading.names.mentions import Key, Mention, head_of, mentions, stem, variables
from derivations.reading.names.sides import side_of, typed
from derivations.terms import Classed

MAX_RULES = 3
_STARS = (("*",), (r"\star",), (r"\ast",))
_PROJECTIONS = (r"\Pi", r"\mathrm{proj}", r"\mathrm{Proj}", r"\mathcal{P}")
_LETTERS = "ktsjm"  # for the index of a rule


def _supposed(left: str, sign: str, right: str, defines: bool = False) -> Fact:
    return Fact(
        side_of(typed(left)),
        sign,
        side_of(typed(right)),
        "definition" if defines else "given",
        f"{left} {sign} {right}",
        "",
    )


def is_starred(key: Key) -> bool:
    return key.parts in _STARS


class Iteration:
    """What the text has set up around one link."""

    def __init__(self, setting: Setting, position: int) -> None:
        self.known, self.scope, self.link = (
            setting.known,
            setting.environment.declared.scope,
            setting.chain.link(position),
        )
        self.rules: dict[str, Fact] = {}  # by the letter of the sequence that each advances
        self.sides = [self.link.left, self.link.right]
        for side in self.sides:  # it grows by the definitions and rules behind them
            for use in variables(side):
                fact = self._rule(use) or (
                    None if is_starred(use.key) or _is_projection(use) else self.known.definition(use)
                )
                if fact and fact.right not in self.sides and len(self.sides) < 2 + premises.MAX_DEFINITIONS:
                    self.sides.append(fact.right)
        self.uses = [(side, use) for side in self.sides for use in variables(side)]

    def _rule(self, use: Mention) -> Fact | None:
        """The latest x_{t+1} = ... for a member of a sequence."""
        if len(use.key.lower) != 1 or use.call or is_starred(use.key) or declaration(self.scope, use):
            return None
        stated = [*self.known.definitions.get(stem(use.key.base), ()), *self.setting_rules]
        rules = [
            fact for fact in stated if fact.head.key.base == use.key.base and fact.life != "expired" and _advances(fact)
        ]
        rule = min(rules, key=lambda fact: fact.life == "faded", default=None)
        return (
            self.rules.setdefault(use.key.base, rule)
            if rule and len(self.rules) < MAX_RULES
            else self.rules.get(use.key.base)
        )

    @cached_property
    def setting_rules(self) -> list[Fact]:
        return [fact for fact in self.known.relations if fact.kind == "recurrence"]

    @cached_property
    def functions(self) -> dict[Key, Mention]:
        """Those that have a class."""
        classed = {item.claim.name for item in self.scope.hypotheses if isinstance(item.claim, Classed)}
        return {
            use.key: use
            for _, use in self.uses
            if len(use.arguments) == 1 and not self.known.definition(use)
            if (name in classed if (name := declaration(self.scope, use)) else self.known.note(use.key).qualities)
        }

    @cached_property
    def region(self) -> str:
        """The convex set that is projected onto, or that the function is minimised in."""
        projected = (spell(use.node.sub) for _, use in self.uses if _is_projection(use))
        homes = (
            self.known.note(use.key).home for _, use in self.uses if is_starred(use.key) or use.key in self.functions
        )
        return next(projected, "") or next(filter(None, homes), "")

    def _points(self) -> Iterator[Mention]:
        """The names that are summands in an argument of the function or the projection, and the sequences."""
        for side, use in self.uses:
            if use.key in self.functions or _is_projection(use):
                parts = split(arguments(side, use)[1:-1], {"+", "-"})
                yield from (
                    own[-1] for part in parts if (own := variables(side_of(part))) and not any(x.call for x in own[-2:])
                )
            elif use.key.base in self.rules and len(use.key.lower) == 1:
                yield use

    @cached_property
    def _space(self) -> str:
        for use in self.functions.values():
            if name := declaration(self.scope, use):
                return rf"\mathbb{{R}}^{{{latex(name.inputs[0][0])}}}"
            if self.known.note(use.key).signature == "entrywise":
                return r"\mathbb{R}"
        sizes = (self.known.note(use.key).sizes for _, use in self.uses)
        taken = {text for side in self.sides for text in texts(side.tokens)}
        size = next(
            (each[0].text for each in sizes if len(each) == 1),
            next(x for x in ("n", "d", "p", "n_0") if x not in taken),
        )
        return rf"\mathbb{{R}}^{{{size}}}"

    @cached_property
    def _first(self) -> int:
        written = " ".join(side.text for side in self.sides[:2])
        notes = (key.lower for base in self.rules for key in self.known.notes.get(stem(base), {}))
        return int(not (re.search(r"(?:_\{? ?|= ?)0|- ?1 ?\}", written) or ("0",) in notes))

    def _declarations(self) -> Iterator[str]:
        every = rf" for i = {self._first}..\infty"
        if self.region and not declaration(self.scope, mentions(side_of(typed(self.region)))[0]):
            yield rf"let {self.region} \subseteq {self._space} convex"
        for key, use in self.functions.items():
            if not declaration(self.scope, use):
                stated = self._qualities(key)
                constants = (head_of(side_of(typed(each[1 : each.rindex(")")]))) for each in stated if each[0] == "(")
                yield from (
                    f"let {x.key.latex()} > 0"
                    for x in constants
                    if x and None not in x.key.parts and not declaration(self.scope, x)
                )
                yield rf"let {key.latex()} : {self._space} \to \mathbb{{R}} {' '.join(stated)}" + every * (
                    None in key.parts
                )
        for use in self._points():
            sequence = (
                len(use.key.lower) == 1
                and (use.key.base in self.rules or time_of(use) is not None)
                and not is_starred(use.key)
            )
            key = use.key._replace(lower=(None,)) if sequence else use.key
            defined = use.key.base not in self.rules and (self.known.definition(use) or self._optimum == use.key)
            if not defined and not declaration(self.scope, use):
                inside = self.region and self.known.note(use.key).home == self.region and not sequence
                yield rf"let {key.latex()} \in {self.region if inside else self._space}" + every * sequence

    def _qualities(self, key: Key) -> list[str]:
        """Nothing is strongly convex and Lipschitz everywhere, so the second then bounds the gradients in sight."""
        stated = self.known.note(key).qualities
        strong = any(each.endswith("strongly-convex") for each in stated)
        return [each for each in stated if not (strong and each.endswith("Lipschitz"))]

    def _gradient_bounds(self) -> Iterator[Fact]:
        for key in self.functions:
            for left_out in set(self.known.note(key).qualities).difference(self._qualities(key)):
                rule = next(iter(self.rules.values()), None)
                points = (
                    [f"{rule.head.key.base}_{{{self._letter}}}"]
                    if rule
                    else [
                        spell(arguments(side, use)[1:-1])
                        for side, use in self.uses
                        if use.key == key and use.has("rate")
                    ]
                )
                yield from (
                    _supposed(rf"\|\nabla {key.latex()}({point})\|", r"\le", left_out.removesuffix("-Lipschitz"))
                    for point in points
                )

    @cached_property
    def _optimum(self) -> Key | None:
        """A starred point is a minimiser of the only function, by convention."""
        starred = {
            use.key for _, use in self.uses if is_starred(use.key) and not use.call and not declaration(self.scope, use)
        }
        starred = {key for key in starred if all(key.base != each.base for each in self.functions)}
        return (
            starred.pop()
            if len(starred) == len(self.functions) == 1 and None not in next(iter(self.functions)).parts
            else None
        )

    def _conventions(self) -> Iterator[Fact]:
        for function in self.functions if len(self.functions) == 1 else ():
            below = rf"_{{z \in {self.region or self._space}}} {function.latex()}(z)"
            if self._optimum:
                yield _supposed(self._optimum.latex(), "=", rf"\arg\min{below}", defines=True)
            values = {
                use.key
                for _, use in self.uses
                if is_starred(use.key) and use.key.base == function.base and not use.call
            }
            yield from (_supposed(key.latex(), "=", rf"\inf{below}", defines=True) for key in values)

    @cached_property
    def _letter(self) -> str:
        taken = {text for side in self.sides[:2] for text in texts(side.tokens)} | self.scope.bindings.keys()
        return next((each for each in _LETTERS if each not in taken), "i")

    def _stated(self) -> Iterator[Fact]:
        """The rules, for every index, and where the iterates start."""
        yield from (retimed(rule, self._letter) for rule in self.rules.values())
        yield from self._gradient_bounds()
        for base, rule in self.rules.items() if self.region else ():
            if any(use.key.base == base for fact in self.rules.values() for use in fact.needs) and (
                any(map(_is_projection, rule.needs)) or not any(_is_projection(use) for _, use in self.uses)
            ):
                yield _supposed(f"{base}_{{{self._first}}}", r"\in", self.region)

    def trials(self) -> Iterator[Trial]:
        """By the class alone, and then with the rules too."""
        if not self.functions and not any(_is_projection(use) for _, use in self.uses):
            return
        declared, conventions = tuple(dict.fromkeys(self._declarations())), list(self._conventions())
        barred = [fact.head.key for fact in self.known.facts() if fact.names_something and self._is_replaced(fact.head)]
        stated = tuple(self._stated())
        for relations in dict.fromkeys([(), stated]):
            sides = [side for fact in relations for side in (fact.left, fact.right)]
            chosen = premises.definitions(
                self.known, [self.link.left, *sides], [self.link.right], "changed", barred=barred, first=True
            )
            definitions = premises.in_order([*chosen, *conventions])
            yield Trial(self.link, tuple(definitions), relations, declarations=declared, partial=relations != stated)

    def _is_replaced(self, head: Mention) -> bool:
        return (
            head.key.base in self.rules
            or _is_projection(head)
            or is_starred(head.key)
            or head.key.latex() == self.region
        )


def _is_projection(use: Mention) -> bool:
    return (
        use.key.base in _PROJECTIONS and bool(use.node.sub and use.call) and head_of(side_of(use.node.sub)) is not None
    )


def _advances(fact: Fact) -> bool:
    """Whether it gives a member of a sequence from earlier ones, of its own or of another, or from that of a rule."""
    own = time_of(fact.head)
    if own is None or not own.letter or fact.head.call:
        return False
    times = [time for use in fact.needs if (time := time_of(use)) and time.letter == own.letter]
    return bool(times) and (own.shift > 0 or min(time.shift for time in times) < own.shift)
