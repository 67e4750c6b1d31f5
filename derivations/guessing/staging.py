"""Reads one link under one set of guesses, by writing them as directives for a copy of the author's reader."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.guessing.cast import Cast
from derivations.guessing.facts import Fact, Facts, in_order
from derivations.guessing.mentions import Key, Mention
from derivations.guessing.notes import Note
from derivations.guessing.parts import Directive, Part
from derivations.guessing.sizing import Sizes, demands
from derivations.guessing.valuing import with_calls_settled
from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.layout import Link, Side
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.expressions import GRAMMAR
from derivations.latex.meaning.names import kindred, lookup
from derivations.latex.reader import Reader
from derivations.results import Place
from derivations.steps import Reading
from derivations.terms import (
    Claim,
    Derivative,
    Entry,
    Misshapen,
    Mul,
    Name,
    Neg,
    Relation,
    ShapeError,
    Term,
    Transpose,
    Use,
    walk,
)

MAX_TRIALS = 30
MAX_NAMES = 60
_ABOUT_SHAPES = re.compile("cannot|entry|index")
_FUNCTIONAL = re.compile(r"\\frac\{ ?\\delta[^_].*?\}\{ ?\\delta[^_]")


class Script(Struct, frozen=True):
    """A link, and what to read it with."""

    link: Link
    definitions: tuple[Fact, ...] = ()
    premises: tuple[Fact, ...] = ()
    extras: tuple[Directive, ...] = ()
    laws: tuple[Directive, ...] = ()  # which come before the guessed names, and spare those that they declare
    remarks: tuple[str, ...] = ()  # guesses that no directive states
    neighbours: tuple[Side, ...] = ()
    informed: bool = True  # by the shapes that the prose and earlier displays gave
    columns: frozenset[Key] = frozenset()  # bold capitals to read as vectors


class Staged(Struct, frozen=True):
    script: Script
    readings: tuple[Reading, ...]
    directives: tuple[Directive, ...]
    parts: dict[Name, Part]
    ranks: dict[Key, int]
    doubtful: bool  # a law was left out, or a derivative is 0 only because no definition says otherwise

    @property
    def advice(self) -> str:
        """The directives, unless they are about names that the text does not have."""
        text = "\n".join(text for text, _ in self.directives)
        return "" if re.search(r"\\mathrm\{\w\d+\}", text) else text

    @property
    def misshapen(self) -> bool:
        return isinstance(self.readings[0].claim, Misshapen)


class Refusal(Struct, frozen=True):
    """Why something was not read. An exception kept instead would hold all its frames until the next collection."""

    reason: str
    advice: str = ""
    of_context: bool = False  # a guessed directive is at fault, rather than the link
    clashes: tuple[tuple[Term, Term], ...] | None = None  # if its shapes are


class Stage(Struct):
    reader: Reader
    facts: Facts
    scopes: dict[tuple[Directive, ...], Reader | Refusal] = field(default_factory=dict)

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

    def best(self, script: Script, errors: list[Refusal], spare: int = 0) -> Staged | None:
        """Falls back on the step's own evidence of shapes, and then on doing without `spare` of its definitions."""
        misshapen: Staged | None = None
        total = len(script.definitions)
        for count in range(total, max(total - spare - 1, 0), -1) or [0]:
            for informed in (True, False):
                found = self.read(replace(script, definitions=script.definitions[:count], informed=informed))
                if isinstance(found, Refusal):
                    errors.append(found)
                    if _ABOUT_SHAPES.search(found.reason):
                        continue
                    break
                if not found.misshapen:
                    return found
                misshapen = misshapen or found
        return misshapen

    def read(self, script: Script) -> Staged | Refusal:
        """A refusal, if the link or anything that it is to be read with cannot be read."""
        try:
            return self._after_laws(script) if script.laws else self._sized(script)
        except Unreadable as error:
            return Refusal(str(error), error.advice)

    def _after_laws(self, script: Script) -> Staged | Refusal:
        if isinstance(reader := self.scope(script.laws), Refusal):
            return reader
        if isinstance(staged := Stage(reader, self.facts).read(replace(script, laws=())), Refusal):
            return staged
        return replace(staged, script=script, directives=(*script.laws, *staged.directives))

    def _sized(self, script: Script) -> Staged | Refusal:
        if _FUNCTIONAL.search(script.link.left.text + script.link.right.text):
            raise Unreadable("a functional derivative is not read")
        link, facts = with_calls_settled(script.link, (*script.definitions, *script.premises))
        cast = self.cast(script, link, facts)
        definitions, premises = facts[: len(script.definitions)], facts[len(script.definitions) :]
        said = [(f"define {fact.text}", fact.quoted) for fact in in_order(definitions)]
        said += [*((f"assume {fact.text}", fact.quoted) for fact in premises), *script.extras]
        sizes = Sizes()
        sizes.assign(cast.parts, cast.placeholders(self.reader.scope.bindings.__contains__))
        for _ in range(MAX_TRIALS):
            directives = (*self.lets(cast, sizes), *said)
            reader = self.scope(directives)
            if isinstance(reader, Refusal):
                if reader.clashes and sizes.join(reader.clashes):
                    continue
                return reader
            step = reader.step(link, Place("", 0), define=False)
            if not step.readings:
                raise Unreadable(step.reason, step.advice)
            claim, context = step.readings[0].claim, step.readings[0].context
            claims = [claim, *(item.claim for item in context[len(self.reader.scope.hypotheses) :])]
            if not sizes.join(claim.clashes if isinstance(claim, Misshapen) else demands(claims, sizes.unknown)):
                lawless = any(law and law not in directives for law in (part.law(sizes) for part in cast.parts))
                doubtful = _has_idle_derivative(claims) or lawless
                return Staged(script, step.readings, directives, _named(cast.parts, reader), cast.ranks, doubtful)
        raise Unreadable(f"past the limit of {MAX_TRIALS} trials to find the sizes")

    def cast(self, script: Script, link: Link, facts: Sequence[Fact]) -> Cast:
        def note(key: Key) -> Note:
            found = self.facts.note(key)
            if key in script.columns:
                return Note(rank=1)
            return found if script.informed else replace(found, rank=None, sizes=(), signature="")

        equations = [(link.left, link.right), *((fact.left, fact.bodies[-1]) for fact in facts)]
        defined = [fact.head.key for fact in facts[: len(script.definitions)]]
        habits = self.facts.habits if script.informed else {}
        cast = Cast(equations, defined, self.declared, note, habits, script.neighbours)
        if len(cast.parts) > MAX_NAMES:
            raise Unreadable(f"past the limit of {MAX_NAMES} undeclared names in a step")
        return cast

    def lets(self, cast: Cast, sizes: Sizes) -> list[Directive]:
        """Sizes and scalars first, so that trials share their scope. A law that is not read is left out."""
        defined = {key.latex() for key in cast.defined}
        counts = [name for name in cast.counts if name not in self.reader.scope.bindings and name not in defined]
        found = [(rf"let {', '.join(counts)} \in \mathbb{{N}}", "")] if counts else []
        if scalars := [part.key.latex() for part in cast.parts if part.is_plain]:
            names, said = ", ".join(scalars), "are real scalars" if scalars[1:] else "is a real scalar"
            found.append((rf"let {names} \in \mathbb{{R}}", f"{names} {said}"))
        found += [part.directive(sizes) for part in cast.parts if not part.is_plain]
        for law in filter(None, (part.law(sizes) for part in cast.parts)):
            made = self.scope((*found, law))
            if isinstance(made, Reader) or made.clashes is not None:
                found.append(law)
        return found

    def scope(self, directives: tuple[Directive, ...]) -> Reader | Refusal:
        if not directives:
            return self.reader
        if directives not in self.scopes:
            made = self.scope(directives[:-1])
            if isinstance(made, Reader):
                made = made.copy()
                try:
                    made.directive(directives[-1][0], directives[-1][1])
                except DirectiveError as error:
                    clashes = error.__cause__.clashes if isinstance(error.__cause__, ShapeError) else None
                    made = Refusal(str(error), of_context=True, clashes=clashes)
            self.scopes[directives] = made
        return self.scopes[directives]


def _named(parts: Iterable[Part], reader: Reader) -> dict[Name, Part]:
    return {
        binding.name: part
        for part in parts
        for binding in reader.scope.bindings.get(part.key.base, ())
        if (len(binding.name.ranges), len(binding.head.sub)) == (part.arity, len(part.key.lower))
    }


def _has_idle_derivative(claims: Sequence[Claim]) -> bool:
    """Whether a defined name is differentiated by what it does not depend on, beside a derivative that is not so.

    Any other such derivative is refused, as is one that is a factor of a whole side or a link of a chain rule: it is
    0 as read, and then any slip would pass.
    """
    sides = (side for claim in claims if isinstance(claim, Relation) for side in (claim.left, claim.right))
    factors = [factor for side in sides for factor in _factors(side)]
    for product in (node for claim in claims for node in walk(claim) if isinstance(node, Mul)):
        links = [factor for factor in _factors(product) if isinstance(factor, Derivative)]
        factors += links if len(links) > 1 else []
    found = [node for claim in claims for node in walk(claim) if isinstance(node, Derivative) and node.body.free]
    idle = [
        node
        for node in found
        if not any(isinstance(part, Use) and part.name is _moving(node) for part in walk(node.body))
    ]
    for node in idle:
        if len(idle) == len(found) or node in factors or (isinstance(node.body, Use) and node.body.name.body is None):
            name = next((name.latex for name in node.body.free if name.field != "integer"), "it")
            raise Unreadable(f"nothing says how {name} depends on {_moving(node).latex}", f"define {name} = ...")
    return bool(idle)


def _factors(node: Term) -> list[Term]:
    if isinstance(node, Mul | Neg | Transpose):
        return [factor for part in node.args for factor in _factors(part)]
    return [node]


def _moving(node: Derivative) -> Name:
    variable = node.variable.array if isinstance(node.variable, Entry) else node.variable
    assert isinstance(variable, Use)
    return variable.name
