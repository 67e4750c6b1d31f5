"""Reads one link under one set of guesses, by writing them as directives for a copy of the author's reader."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from derivations.guessing.calls import arguments, plain, rewritten
from derivations.guessing.cast import Cast
from derivations.guessing.facts import Fact, Facts, in_order
from derivations.guessing.mentions import INDICES, Key, Mention, mentions
from derivations.guessing.parts import Directive, Part
from derivations.guessing.sizing import Sizes, demands
from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.expressions import GRAMMAR
from derivations.latex.meaning.names import kindred, lookup
from derivations.latex.reader import Reader
from derivations.latex.scope import walk
from derivations.latex.tokens import Token, Tokens, texts
from derivations.results import Place
from derivations.steps import Reading
from derivations.terms import Claim, Derivative, Entry, Misshapen, Name, ShapeError, Use

MAX_TRIALS = 30
MAX_NAMES = 60


@dataclass(frozen=True)
class Script:
    """A link, and what to read it with."""

    link: Link
    definitions: tuple[Fact, ...] = ()
    premises: tuple[Fact, ...] = ()
    extras: tuple[Directive, ...] = ()
    laws: tuple[Directive, ...] = ()  # which come before the guessed names, and spare those that they declare
    remarks: tuple[str, ...] = ()  # guesses that no directive states
    neighbours: tuple[Side, ...] = ()
    informed: bool = True  # by the shapes that the prose and earlier displays gave


@dataclass(frozen=True)
class Staged:
    script: Script
    readings: tuple[Reading, ...]
    directives: tuple[str, ...]
    parts: dict[Name, Part]
    ranks: dict[Key, int]
    doubtful: bool  # a law was left out, or a derivative is 0 only because no definition says otherwise
    informed: bool  # earlier text says something of its names

    @property
    def advice(self) -> str:
        """The directives, unless they are about names that the text does not have."""
        text = "\n".join(self.directives)
        return "" if re.search(r"\\mathrm\{\w\d+\}", text) else text

    @property
    def misshapen(self) -> bool:
        return isinstance(self.readings[0].claim, Misshapen)


@dataclass
class Stage:
    reader: Reader
    facts: Facts
    scopes: dict[tuple[Directive, ...], Reader | DirectiveError] = field(default_factory=dict)

    def declared(self, mention: Mention) -> Name | None:
        """What the author's directives make of a name."""
        if not self.reader.scope.bindings:
            return None
        attempt = Attempt(self.reader.scope, GRAMMAR)
        try:
            found = lookup(attempt, mention.node) or kindred(attempt, mention.node)
        except Unreadable:
            return None
        return found.binding.name if found else None

    def read(self, script: Script) -> Staged:
        """Raises `Unreadable` if the link, or anything that it is to be read with, cannot be read."""
        if script.laws:
            if isinstance(reader := self.scope(script.laws), DirectiveError):
                raise Unreadable(str(reader))
            staged = Stage(reader, self.facts).read(replace(script, laws=()))
            return replace(staged, directives=(*(text for text, _ in script.laws), *staged.directives))
        if re.search(r"\\frac\{ ?\\delta[^_].*\}\{ ?\\delta[^_]", script.link.left.text + script.link.right.text):
            raise Unreadable("a functional derivative is not read")
        link, definitions, premises = _with_calls_settled(script)
        equations = [(link.left, link.right), *((fact.left, fact.bodies[-1]) for fact in (*definitions, *premises))]
        note = (
            self.facts.note
            if script.informed
            else lambda key: replace(self.facts.note(key), rank=None, sizes=(), signature="")
        )
        defined = [fact.head.key for fact in definitions]
        cast = Cast(
            equations, defined, self.declared, note, self.facts.habits if script.informed else {}, script.neighbours
        )
        if len(cast.parts) > MAX_NAMES:
            raise Unreadable(f"past the limit of {MAX_NAMES} undeclared names in a step")
        sizes = Sizes()
        sizes.assign(cast.parts, cast.placeholders(self.reader.scope.bindings.__contains__))
        said = [
            *((f"define {fact.text}", fact.quoted) for fact in in_order(definitions)),
            *((f"assume {fact.text}", fact.quoted) for fact in premises),
            *script.extras,
        ]
        for _ in range(MAX_TRIALS):
            directives = (*self.lets(cast, sizes), *said)
            reader = self.scope(directives)
            if isinstance(reader, DirectiveError):
                if isinstance(reader.__cause__, ShapeError) and sizes.join(reader.__cause__.clashes):
                    continue
                raise Unreadable(str(reader))
            step = reader.step(link, Place("", 0), define=False)
            if not step.readings:
                raise Unreadable(step.reason, step.advice)
            claim, context = step.readings[0].claim, step.readings[0].context
            claims = [claim, *(item.claim for item in context[len(self.reader.scope.hypotheses) :])]
            if not sizes.join(claim.clashes if isinstance(claim, Misshapen) else demands(claims)):
                informed = any(key in self.facts.notes or key in self.facts.habits for key in cast.uses)
                lawless = any(law and law not in directives for law in (part.law(sizes) for part in cast.parts))
                doubtful = _has_idle_derivative(claims) or lawless
                parts = {
                    b.name: part
                    for part in cast.parts
                    for b in reader.scope.bindings.get(part.key.base, ())
                    if len(b.name.ranges) == part.arity and len(b.head.sub) == len(part.key.lower)
                }
                return Staged(
                    script, step.readings, tuple(text for text, _ in directives), parts, cast.ranks, doubtful, informed
                )
        raise Unreadable(f"past the limit of {MAX_TRIALS} trials to find the sizes")

    def lets(self, cast: Cast, sizes: Sizes) -> list[Directive]:
        """Sizes and scalars first, so that trials share the scope that they make. A law that is not read is left out."""
        defined = {key.latex() for key in cast.defined}
        counts = [name for name in cast.counts if name not in self.reader.scope.bindings and name not in defined]
        found = [(rf"let {', '.join(counts)} \in \mathbb{{N}}", "")] if counts else []
        if scalars := [part.key.latex() for part in cast.parts if part.is_plain]:
            names, said = ", ".join(scalars), "are real scalars" if scalars[1:] else "is a real scalar"
            found.append((rf"let {names} \in \mathbb{{R}}", f"{names} {said}"))
        found += [part.directive(sizes) for part in cast.parts if not part.is_plain]
        for law in filter(None, (part.law(sizes) for part in cast.parts)):
            made = self.scope((*found, law))
            if isinstance(made, Reader) or isinstance(made.__cause__, ShapeError):
                found.append(law)
        return found

    def scope(self, directives: tuple[Directive, ...]) -> Reader | DirectiveError:
        if not directives:
            return self.reader
        if directives not in self.scopes:
            made = self.scope(directives[:-1])
            if isinstance(made, Reader):
                made = made.copy()
                try:
                    made.directive(directives[-1][0], directives[-1][1])
                except DirectiveError as error:
                    made = error
            self.scopes[directives] = made
        return self.scopes[directives]


def _has_idle_derivative(claims: Iterable[Claim]) -> bool:
    """Whether a defined name is differentiated by what it does not depend on, beside a derivative that is not so.

    Any other such derivative is refused: it is 0 as read, and then any slip would pass.
    """
    found = [node for claim in claims for node in walk(claim) if isinstance(node, Derivative) and node.body.free]
    idle = [
        node
        for node in found
        if not any(isinstance(part, Use) and part.name is _moving(node) for part in walk(node.body))
    ]
    for node in idle:
        if len(idle) == len(found) or (isinstance(node.body, Use) and node.body.name.body is None):
            name = next((name.latex for name in node.body.free if name.field != "integer"), "it")
            raise Unreadable(f"nothing says how {name} depends on {_moving(node).latex}", f"define {name} = ...")
    return bool(idle)


def _moving(node: Derivative) -> Name:
    variable = node.variable.array if isinstance(node.variable, Entry) else node.variable
    assert isinstance(variable, Use)
    return variable.name


def _with_calls_settled(script: Script) -> tuple[Link, list[Fact], list[Fact]]:
    """A defined function that is only ever used at its own parameters is a value. Any other gets its arguments."""
    link, facts = script.link, [*script.definitions, *script.premises]
    for number, fact in enumerate(script.definitions):
        own = arguments(facts[number].left, facts[number].head)
        if not own:
            continue
        sides = [link.left, link.right, *(side for item in facts for side in (item.left, item.bodies[-1]))]
        key = fact.head.key
        uses = [(side, use) for side in sides for use in mentions(side) if key.covers(use.key)]
        valued = all(_is_at(own, side, use) for side, use in uses)

        def change(
            use: Mention, name: Tokens, bracket: Tokens, key: Key = key, own: Tokens = own, valued: bool = valued
        ) -> Sequence[Token] | None:
            if not key.covers(use.key):
                return None
            if valued:
                return (*name, *_index_script(own if not key.parts else ()))
            return None if bracket else (*name, *(token.spelt(token.text) for token in own))

        link = replace(link, left=rewritten(link.left, change), right=rewritten(link.right, change))
        facts = [
            replace(item, left=rewritten(item.left, change), bodies=(rewritten(item.bodies[-1], change),))
            for item in facts
        ]
    return link, facts[: len(script.definitions)], facts[len(script.definitions) :]


def _is_at(own: Tokens, side: Side, use: Mention) -> bool:
    """Whether a use can do without its arguments: they are the parameters, and no prime or bare nabla needs them."""
    before = side.tokens[: side.tokens.index(use.token)] if use.token in side.tokens else ()
    bare_nabla = (
        r"\nabla" in texts(before[-1:])
        or texts(before[-3:-1]) == (r"\nabla", "^")
        or texts(before[-2:]) == (r"\nabla", r"\mathrm{log}")
    )
    return not bare_nabla and not use.node.primes and plain(arguments(side, use)) in ((), plain(own))


def _index_script(bracket: Tokens) -> list[Token]:
    """The indices among some arguments, as a subscript."""
    said = plain(bracket)
    found = dict.fromkeys(
        text
        for n, text in enumerate(said)
        if text in INDICES and ("_" in said[n - 1 : n] or "^" in said[max(n - 2, 0) : n])
    )
    return [Token(text) for text in ("_", "{", *found, "}")] if found else []
