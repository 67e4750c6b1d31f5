"""Directives: each keyword's effect on the scope."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.declarations import Declared, declared, head_of, trait
from derivations.latex.definitions import averaged, defined
from derivations.latex.distributions import distribution, independent
from derivations.latex.errors import Unreadable
from derivations.latex.heads import latex_of
from derivations.latex.marks import MARKS
from derivations.latex.meaning.analysis import ARROWS, approached
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.events import event, has_events
from derivations.latex.meaning.chance.named import law_called
from derivations.latex.meaning.chance.parametrisations import PARAMETRISATIONS, by_density
from derivations.latex.meaning.conditions import all_of
from derivations.latex.meaning.defaults import beside_function, is_called
from derivations.latex.meaning.hypotheses import generalised, side_conditions
from derivations.latex.meaning.names import lookup, whole
from derivations.latex.meaning.tendency import checked
from derivations.latex.parse import SIGNS, parse
from derivations.latex.qualities import QUALITIES, QUALITY, SET, classed, qualities, sets
from derivations.latex.recurrences import is_member, with_layer
from derivations.latex.scope import Binding, Scope
from derivations.latex.syntax import Chain, Scripted, Syntax, base_text
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.latex.typography import is_name
from derivations.terms import (
    SCALAR,
    ZERO,
    And,
    Claim,
    Filled,
    Implies,
    Independent,
    IndependentGiven,
    Name,
    ShapeError,
    Use,
)
from derivations.terms.build import define, sqrt

ADJECTIVES = (
    *("symmetric", "positive-definite", "positive-semidefinite", "invertible", "orthogonal", "diagonal"),
    *("full-column-rank", "full-row-rank", "positive", "simplex", "random", "iid", "event"),
)
NOTATIONS = (
    *("row-gradients", "prime-transpose", "einstein", "implicit-dot", "imaginary-i"),
    *("log-2", "log-10", "log-e", "rounded", *PARAMETRISATIONS),
)
_ADJECTIVE = re.compile(rf"(?<![\w\\{{-])({'|'.join(name.replace('-', '[- ]') for name in ADJECTIVES)})(?![\w}}-]),?")
_FOR = re.compile(r",?\s+for\s+(?:all\s+)?(?![^{]*\})")
_STRAY = re.compile(r"(?<=[\w})\]]) ([a-z]{3,}(?:-[a-z]+)*)$")
_DISTRIBUTION = re.compile(r"(.+?) (distributions?|density|densities) (?:of|over) (.+?)(?:,? (markov|iid))?")
_AFTER_NAMES = SIGNS | {":"}


class Directive(Struct):
    """One directive, being carried out."""

    text: str
    scope: Scope
    tokens: Callable[[str], Tokens]
    attempt: Callable[[], Attempt]
    guess: str = ""

    def run(self) -> None:
        keyword, _, rest = self.text.partition(" ")
        if keyword not in _KEYWORDS:
            if keyword == "at":
                raise Unreadable("`at` belongs in a side file")
            bounds = "begin", "end", "local", "also", "reset"
            known = ", ".join((*_KEYWORDS, *MARKS, *bounds, "recall", "said", "macros", "include"))
            raise Unreadable(f"{keyword} is not a directive; they are {known}")
        if not rest:
            raise Unreadable(f"{keyword} needs something after it")
        _KEYWORDS[keyword](self, rest)

    def let(self, rest: str) -> None:
        if match := _DISTRIBUTION.fullmatch(rest):
            law = partial(distribution, names=self._named(match[1]), variables=self._named(match[3]))
            self._enter(*self.attempt().settle(partial(law, memory=match[4] or "", continuous="dens" in match[2])))
            return
        if (match := SET.fullmatch(rest)) and (match["space"] or ":" not in rest):
            names, where = self._named(match["names"]), self.tokens(match["space"] or "")
            self._enter(*self.attempt().settle(lambda attempt: sets(attempt, names, where, match["kind"])))
            return
        stated, rest = qualities(rest, self.tokens), " ".join(QUALITY.sub("", rest).split())
        rest = re.sub(r"(?<= )events\b", "event", rest)
        adjectives = _adjectives(rest)
        body, clause = self._clause(_ADJECTIVE.sub("", rest).strip(" ,") if adjectives else rest)
        if stray := _STRAY.search(body):
            raise Unreadable(f"{stray[1]} is not an adjective; they are {', '.join(ADJECTIVES + QUALITIES)}")
        tokens = self._named(body)

        def read(attempt: Attempt) -> list[Declared]:
            found = declared(attempt, tokens, clause, adjectives)
            for item in found if stated else ():
                item.claims += classed(attempt, item.binding, stated)
            return found

        self._enter(*self.attempt().settle(read))

    def define(self, rest: str) -> None:
        body, clause = self._clause(rest)
        sides = split(self._named(body), {"=", ":=", r"\equiv"})
        if len(sides) != 2:
            raise Unreadable("a definition is written NAME = EXPRESSION")
        self.definition(sides[0], sides[1], clause)

    def definition(self, left: Tokens, right: Tokens, clause: Tokens = ()) -> None:
        if average := averaged(self.attempt(), left, right):
            self.scope.averages = {**self.scope.averages, **average}
            return
        if self._layer(left, right, clause):
            return
        binding, attempt = defined(self.attempt(), left, right, clause)
        found = [Declared(binding)]
        head, name = binding.head, binding.name
        if head.sup == ("2",) and not (name.ranges or name.inputs) and Use(name).is_scalar:
            plain = replace(head, sup=())  # \sigma^2 = v also says what \sigma is
            if self.scope.get(plain) is None:
                found.append(Declared(Binding(plain, define(name.latex.removesuffix("^2"), sqrt(Use(name))))))
        self._enter(found, attempt)
        if (
            (law := law_called(head.base)) and name.inputs[1:] and "(" in texts(left)
        ):  # the text's own density says how it writes the law
            last = split(left[texts(left).index("(") + 1 : -1], {",", ";", "|", r"\mid"})[-1]
            self.scope.notations = by_density(self.scope.notations, law, last, right)

    def _layer(self, left: Tokens, right: Tokens, clause: Tokens) -> bool:
        """Whether it defines a layer of a declared family. An earlier definition of the first is then read again."""
        scope, base = self.scope, left[0].text if left else ""
        if self.guess or not any(each.name.ranges and each.name.body is None for each in scope.bindings.get(base, ())):
            return False
        binding, attempt = self.attempt().settle(partial(with_layer, left, right, clause, self.text))
        if binding is None or binding.layers is None:
            return False
        law = binding.layers.laws[-1]
        self._keep(attempt, set(law.claim.free))
        scope.add(binding)
        scope.assume(law.label, law.claim, self._guesses(attempt))
        for other in [each for each in scope.bindings[base] if is_member(each, binding)]:
            stale = scope.remove(other)
            for each in (other, *stale):
                replace(self, text=each.source).run()
        return True

    def assume(self, rest: str) -> None:
        if stated := qualities(rest, self.tokens):
            for binding in self._bindings(re.sub(r"\b(is|are)\b", "", QUALITY.sub("", rest))):
                claims, attempt = self.attempt().settle(partial(classed, binding=binding, stated=stated))
                self._keep(attempt)
                for claim in claims:
                    self.scope.assume(self.text, claim, self._guesses(attempt))
            return
        if adjectives := _adjectives(rest):
            for binding in self._bindings(re.sub(r"\b(is|are)\b", "", _ADJECTIVE.sub("", rest))):
                for adjective in adjectives:
                    self.scope.assume(self.text, trait(binding.name, adjective), self._guesses())
            return
        body, clause = self._clause(rest)
        statement, *remarks = split(self.tokens(body), {r"\quad", r"\forall", r"\text{for}", r"\text{for all}"})
        self.hypothesis(statement[:-1] if texts(statement[-1:]) in ((",",), (".",)) else statement, [*remarks, clause])

    def hypothesis(self, statement: Tokens, conditions: Sequence[Tokens] = (), trust: str = "") -> None:
        def read(attempt: Attempt) -> list[Claim]:
            premises = [
                claim for part in conditions if part for claim in side_conditions(attempt, (Token(r"\forall"), *part))
            ]
            if (related := _of_events(attempt, statement)) is not None:
                return [generalised(attempt, claim) for claim in related]
            node = parse(statement)
            if (definite := _definiteness(attempt, node)) is not None:
                return [definite]
            whole = attempt.claim(node)
            attempt.fill_holes(whole)
            claims = whole.claims if isinstance(whole, And) else (whole,)
            return [generalised(attempt, Implies(all_of(premises), claim) if premises else claim) for claim in claims]

        claims, attempt = self.attempt().settle(read)
        kept = {name for claim in claims for name in claim.free}
        for binding in attempt.memory.implicit.values():
            if binding.kind == "default" and binding.name not in kept:
                attempt.guesses = {note: None for note in attempt.guesses if note not in binding.guesses}
        self._keep(attempt, kept)
        for claim in claims:
            self.scope.assume(self.text, claim, self._guesses(attempt), trust)

    def independent(self, rest: str) -> None:
        listed, _, known = rest.partition(" given ")
        separate, given = self._bindings(listed), self._bindings(known) if known else []
        bindings = [*separate, *given]
        if len({binding.name for binding in bindings}) < len(bindings) or len(separate) < 2:
            raise Unreadable("list at least two different variables")
        if all(binding.name.random or binding.kind == "event" for binding in bindings):
            if any(binding.kind == "event" and not binding.source.startswith("let") for binding in bindings) or any(
                binding.kind == "event" for binding in given
            ):
                raise Unreadable("events are independent only as `let` declares them, and given no other event")
            names, known_names = (
                tuple(name for each in some for name in each.name.free if name.random) for some in (separate, given)
            )
            self.scope.assume(
                self.text, IndependentGiven(names, known_names) if given else Independent(names), self._guesses()
            )
            return
        needed = {binding.values for binding in bindings}
        laws = [item for item in self.scope if item.is_law and needed <= {own.values for own in item.variables}]
        if not laws:
            raise Unreadable("the names must all be random, or all variables of one distribution")
        self._enter([independent(self.scope, law, separate, given) for law in laws], self.attempt())

    def vary(self, rest: str) -> None:
        self.scope.vary = self._listed(rest)

    def forget(self, rest: str) -> None:
        attempt = self.attempt()
        for node in self._listed(rest):
            found, bare = lookup(attempt, node), not (node.sub or node.sup)
            for binding in [found.binding] if found else self.scope.bindings.get(base_text(node), ()) if bare else ():
                if binding in self.scope:
                    self.scope.remove(binding)

    def notation(self, rest: str) -> None:
        for name in rest.replace(",", " ").split():
            if name not in NOTATIONS:
                raise Unreadable(f"{name} is not a notation; they are {', '.join(NOTATIONS)}")
            rivals = {other for other in NOTATIONS if other.split("-")[0] == name.split("-")[0]}
            self.scope.notations = self.scope.notations - rivals | {name}

    def limit(self, rest: str) -> None:
        tokens = self.tokens(rest)
        parts = split(tokens, ARROWS)
        if len(parts) != 2 or not all(parts):
            raise Unreadable("a limit is written as n \\to \\infty, or as h \\to 0")
        node, parameters = head_of(parse(parts[0]))
        side = ARROWS[tokens[len(parts[0])].text]
        point = (*parts[1], Token(side)) if side else parts[1]
        if parameters:
            raise Unreadable("only a number or an array tends to a limit, and not a function")
        place, attempt = self.attempt().settle(lambda attempt: approached(attempt, point))
        if binding := whole(attempt, node):
            checked(attempt, binding.name, *place)
        self.scope.limit = node, point

    def _clause(self, rest: str) -> tuple[str, Tokens]:
        body, *clauses = _FOR.split(rest)
        return body, self.tokens(", ".join(clauses).replace(" and ", ", "))

    def _named(self, text: str) -> Tokens:
        """The tokens of a text that opens with names. One of several letters, such as \\Delta w, is kept for later."""
        tokens, known = self.tokens(text), self.scope.compounds
        for part in split(split(tokens, _AFTER_NAMES)[0], {","}):
            run = tuple(takewhile(is_name, texts(part)))
            self.scope.compounds |= {run} if len(run) > 1 else set()
        return tokens if self.scope.compounds == known else self.tokens(text)

    def _listed(self, rest: str) -> tuple[Scripted, ...]:
        return tuple(head_of(parse(part))[0] for part in split(self.tokens(rest), {","}))

    def _bindings(self, rest: str) -> list[Binding]:
        attempt, bindings = self.attempt(), []
        for node in self._listed(rest):
            if (binding := whole(attempt, node)) is None:
                raise Unreadable(f"{latex_of(node)} is not declared")
            bindings.append(binding)
        return bindings

    def _guesses(self, attempt: Attempt | None = None) -> tuple[str, ...]:
        return (*filter(None, [self.guess]), *(attempt.guesses if attempt else ()))

    def _keep(self, attempt: Attempt, only: set[Name] | None = None) -> None:
        """Enter the sizes and the default readings that a directive relied on."""
        for binding in attempt.memory.implicit.values():
            wanted = binding.kind != "index" and (only is None or binding.name in only)
            if wanted and self.scope.get(binding.head) is None:
                self.scope.add(binding)
        self.scope.hypotheses += tuple(attempt.hypotheses)
        self.scope.timed |= attempt.memory.timed

    def _enter(self, found: list[Declared], attempt: Attempt) -> None:
        """Enter new names. Definitions that used an earlier meaning of one are read again, or dropped."""
        scope, stale = self.scope, []
        self._keep(attempt)
        for item in found:
            binding = replace(item.binding, source=self.text, guess=self.guess, guesses=self._guesses(attempt))
            binding = replace(binding, integrated=binding.integrated | attempt.integrated)
            earlier = scope.get(binding.head)
            if earlier and earlier.kind == "size" and is_called(binding):
                scope.add(replace(earlier, head=beside_function(earlier.head)))
            elif earlier and earlier.name is not binding.name:
                stale += scope.remove(earlier)
            scope.add(binding)
            scope.letters.update(zip(binding.head.letters, binding.name.ranges, strict=False))
            for claim in item.claims:
                scope.assume(self.text, claim, binding.guesses)
        if any(item.binding.name.shape != SCALAR and item.binding.kind != "unsized" for item in found):
            for binding in [item for item in scope if item.kind == "unsized"]:
                scope.remove(binding)
                replace(self, text=binding.source, guess=binding.guess).run()
        for binding in stale:
            if binding.source.startswith("define ") and scope.get(binding.head) is None and not self.guess:
                with suppress(Unreadable, ShapeError):
                    replace(self, text=binding.source, guess=binding.guess).run()


def _adjectives(text: str) -> list[str]:
    return [match[1].replace(" ", "-") for match in _ADJECTIVE.finditer(text)]


def _of_events(attempt: Attempt, statement: Tokens) -> list[Claim] | None:
    """That two events are the same, or that one implies the other."""
    signs = {"=", r"\subset", r"\subseteq"}
    sides = split(statement, signs) if any(binding.kind == "event" for binding in attempt.scope) else []
    if len(sides) != 2 or not any(has_events(attempt, parse(side)) for side in sides):
        return None
    left, right = (event(attempt, parse(side)) for side in sides)
    return [left <= right, *[left >= right] * (statement[len(sides[0])].text == "=")]


def _definiteness(attempt: Attempt, node: Syntax) -> Claim | None:
    """`A \\succ 0` of a declared matrix."""
    if isinstance(node, Chain) and node.signs in ((r"\succ",), (r"\succeq",)):
        matrix, bound = map(attempt.term, node.sides)
        zero = ZERO in (bound, bound.value if isinstance(bound, Filled) else None)
        if zero and isinstance(matrix, Use) and matrix.name.body is None and not matrix.children:
            return trait(matrix.name, "positive-definite" if node.signs == (r"\succ",) else "positive-semidefinite")
    return None


_KEYWORDS = {
    "let": Directive.let,
    "define": Directive.define,
    "assume": Directive.assume,
    "independent": Directive.independent,
    "vary": Directive.vary,
    "as": Directive.limit,
    "forget": Directive.forget,
    "notation": Directive.notation,
}
