"""From a problem to terms. Inferred symbols enter the author's scope beside the declared ones, and are read alike."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.heads import Head
from derivations.latex.layout import Side
from derivations.latex.meaning import opaque
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.expressions import GRAMMAR
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Symbol as Letter
from derivations.latex.syntax import scripted
from derivations.latex.tokens import Token, Tokens, texts
from derivations.reading.context.chains import spelt
from derivations.reading.inference.dependence import check_dependence
from derivations.reading.inference.explain import explained, index_letters, law_explained
from derivations.reading.inference.plans import Plan
from derivations.reading.inference.problems import Equation, Problem
from derivations.reading.inference.sizes import Sizes
from derivations.reading.inference.symbols import Symbol
from derivations.reading.names.laws import whole_law
from derivations.reading.names.mentions import Key, mentions
from derivations.reading.names.sides import typed
from derivations.steps import Reading
from derivations.terms import INFINITY, ONE, ZERO, Misshapen, Name, Range, ShapeError, Term, term

MAX_PASSES = 30
T = TypeVar("T")


class Elaborated(Struct, frozen=True):
    readings: tuple[Reading, ...]  # one for each meaning of its notations
    symbols: dict[Name, Symbol]
    ranks: dict[Key, int]
    advice: str  # the directives that say the same
    opaque: tuple[str, ...]  # the pieces that were not interpreted
    lawless: bool  # a law that the text gave was not read
    unknown: tuple[Name, ...]  # the sizes that nothing states
    idle: bool  # a derivative is 0 only because no definition says otherwise
    invented: tuple[str, ...]  # the names of all such sizes in its advice
    blocked: str = ""  # why it is not read without stand-ins

    @property
    def misshapen(self) -> bool:
        return isinstance(self.readings[0].claim, Misshapen)


class Refusal(Struct, frozen=True):
    """Why something was not read. An exception kept instead would hold all its frames until the next collection."""

    reason: str
    advice: str = ""
    culprit: Equation | None = None  # the fact that was not read, if the link is not at fault


def planned(problem: Problem) -> Plan | Refusal:
    return _or_refusal(lambda: Plan(problem))


def elaborate(plan: Plan | Refusal, *, tolerant: bool = False) -> Elaborated | Refusal:
    """What is not read gets a stand-in if this or the plan's problem is `tolerant`."""
    return plan if isinstance(plan, Refusal) else _or_refusal(lambda: _Elaborator(plan, tolerant).settled())


def _or_refusal(make: Callable[[], T]) -> T | Refusal:
    try:
        return make()
    except Unreadable as error:
        return Refusal(str(error), error.advice)
    except DirectiveError as error:
        return Refusal(str(error))


class _Elaborator:
    """Terms check their shapes as they are built. So each pass either succeeds, or shows two sizes to be one."""

    def __init__(self, plan: Plan, tolerant: bool) -> None:
        self.problem, self.base, self.link, self.equations = plan.problem, plan.base, plan.link, plan.equations
        self.setup, self.kinds, self.counts = plan.setup, plan.kinds, plan.counts
        self.tolerant = tolerant or self.problem.tolerant or self.problem.abstract
        self.advice: list[str] = []
        self.sizes = Sizes({*self.kinds.taken, *self.base.scope.bindings})
        self.fixed = {letter: self.sizes.fresh() for letter in plan.fixed}
        self.slots = {symbol: self._slots(symbol) for symbol in self.kinds.symbols}
        self.declared: dict[tuple[Symbol, tuple[Term, ...]], Binding] = {}  # a pass changes the sizes of few

    def _slots(self, symbol: Symbol) -> list[Term]:
        """The end of each index's range, then its shape, then those of its inputs."""
        fresh = self.sizes.fresh
        ends, shape = [fresh() for _ in range(symbol.arity)], [fresh() for _ in range(symbol.rank)]
        if symbol.sizes and (stated := self._stated(symbol.sizes)):
            shape = stated
        elif symbol.is_square:
            shape[1] = shape[0]
        elif symbol.may_be_vector:
            self.sizes.optional.add(shape[1])
        return [*ends, *shape, *(fresh() for _ in range(sum(symbol.inputs)))]

    def _stated(self, sizes: Sequence[Side]) -> list[Term]:
        attempt = Attempt(self.base.scope, GRAMMAR)
        try:
            found = [attempt.size(each.tree) for each in sizes]
        except (Unreadable, ShapeError):
            return []
        known = {binding.name for binding in self.base.scope if binding.name.field == "integer"}
        return found if all(name in known for each in found for name in each.free) else []

    def settled(self) -> Elaborated | Refusal:
        lasting = {binding.name for binding in self.base.scope}
        for _ in range(MAX_PASSES):
            self.reader = self.base.copy()
            self.reader.scope.abstract = self.problem.abstract
            self.reader.scope.stand_ins = {} if self.tolerant else None
            self.advice = [rf"let {', '.join(self.counts)} \in \mathbb{{N}}"] * bool(self.counts)
            symbols = {self._declare(symbol): symbol for symbol in self.slots}
            for letter, end in self.fixed.items():
                self.reader.scope.add(
                    Binding(Head(letter), Name(letter, field="integer", within=(ONE, self.sizes.find(end))))
                )
            self._give_extras()
            clashes, lawless = self._give_laws(symbols)
            if self.sizes.join(_lasting(clashes, lasting, self.sizes)):
                continue
            refusal, clashes = self._state_facts()
            if self.sizes.join(_lasting(clashes, lasting, self.sizes)):
                continue
            if refusal:
                return refusal
            readings = self.reader.readings(self.link)
            claim, context = readings[0].claim, readings[0].context[len(self.base.scope.hypotheses) :]
            claims = [claim, *(item.claim for item in context)]
            clashes = claim.clashes if isinstance(claim, Misshapen) else self.sizes.demands(claims, lasting)
            if not self.sizes.join(_lasting(clashes, lasting, self.sizes)):
                readings = tuple(
                    replace(each, claim=opaque.admitted(self.reader.scope, each.claim)) for each in readings
                )
                if isinstance(claim, Misshapen) and any(
                    self.sizes.is_unknown(name) and name.use != each
                    for pair in clashes
                    for each in pair
                    for name in each.free
                ):
                    raise Unreadable("its sizes cannot be inferred; declare them")
                own = {binding.name.latex: binding.name for binding in self.reader.scope}
                symbols = {own.get(name.latex, name) if name.random else name: each for name, each in symbols.items()}
                advice = "\n".join([*self.problem.joint, *self.setup.directives, *self.advice])
                pieces = opaque.pieces_in(self.reader.scope, *claims)
                return Elaborated(
                    readings,
                    symbols,
                    self.kinds.ranks,
                    advice,
                    pieces,
                    lawless,
                    tuple(filter(self.sizes.is_unknown, claim.free)),
                    check_dependence(claims),
                    self.sizes.invented,
                )
        raise Unreadable(f"past the limit of {MAX_PASSES} passes to find the sizes")

    def _declare(self, symbol: Symbol) -> Name:
        sizes = tuple(map(self.sizes.find, self.slots[symbol]))
        if (binding := self.declared.get((symbol, sizes))) is None:
            binding = self.declared[symbol, sizes] = self._binding(symbol, iter(sizes))
        self.reader.scope.add(binding)
        self.reader.scope.letters.update(zip(binding.head.letters, binding.name.ranges, strict=False))
        self.advice.append(binding.source)
        return binding.name

    def _binding(self, symbol: Symbol, sizes: Iterator[Term]) -> Binding:
        ranges: tuple[Range, ...] = tuple([(ONE if symbol.first else ZERO, next(sizes)) for _ in range(symbol.arity)])
        if symbol.arity == 1 and symbol.key.base in self.setup.sequences:
            ranges = ((term(self.setup.first), INFINITY),)
        shape, *inputs = [
            (next(sizes) if rank else ONE, next(sizes) if rank > 1 else ONE) for rank in (symbol.rank, *symbol.inputs)
        ]
        field: Literal["complex", "real"] = "complex" if symbol.is_complex else "real"
        name = Name("", shape, field, ranges=ranges, inputs=tuple(inputs), random=symbol.random)
        head, latex = _head(symbol.key, index_letters(name))
        name = replace(name, latex=latex)
        sentence, directive = explained(symbol, name)
        return Binding(head, name, source=directive, guesses=(sentence,), guess=sentence)

    def _give_laws(self, symbols: dict[Name, Symbol]) -> tuple[Sequence[tuple[Term, Term]], bool]:
        """The clashes that the laws show, and whether one is left out because it is not read."""
        lawless = False
        for name, symbol in _parents_first(symbols):
            if symbol.random and symbol.note.law and self.problem.laws:
                sentence, directive = law_explained(symbol, name)
                try:
                    self.reader.law(name, symbol.note.law.tokens, sentence)
                except ShapeError as error:
                    if error.clashes and any(side in self.sizes.unknown for pair in error.clashes for side in pair):
                        return error.clashes, True
                    lawless = True
                except Unreadable:
                    lawless = True
                else:
                    self.advice.append(directive)
        return (), lawless

    def _state_facts(self) -> tuple[Refusal | None, Sequence[tuple[Term, Term]]]:
        originals = (*self.problem.definitions, *self.problem.premises)
        for number, (equation, original) in enumerate(zip(self.equations, originals, strict=True)):
            left, right, defines = equation.left.tokens, equation.right.tokens, number < len(self.problem.definitions)
            text = f"{'define' if defines else 'assume'} {equation.left.text} {equation.sign} {equation.right.text}"
            directive = self.reader.carrying_out(text if defines else equation.quoted, equation.quoted)
            try:
                directive.definition(left, right, self._clause(equation.left)) if defines else directive.hypothesis(
                    (*left, Token(equation.sign), *right)
                )
            except (Unreadable, ShapeError) as error:
                clashes = error.clashes if isinstance(error, ShapeError) else ()
                return Refusal(f"in {equation.quoted}: {error}", culprit=original), clashes
            self.advice.append(text)
        return None, ()

    def _clause(self, head: Side) -> Tokens:
        """A count that a defined name carries as its index is that name's own, as the n of W_n is."""
        use = mentions(head)[0]
        if use.key.base in self.setup.sequences and use.key.lower == (None,):
            return (*use.node.sub, *typed(rf"= {self.setup.first}..\infty"))
        counted = [text for text in texts(use.node.sub) if None in use.key.lower and text in self.counts]
        return typed(", ".join(rf"{text} = 0..\infty" for text in counted)) if len(use.node.sub) == len(counted) else ()

    def _give_extras(self) -> None:
        for text in self.problem.extras:
            with suppress(DirectiveError, Unreadable, ShapeError):
                if text.startswith("as "):  # its variable may be a change, such as \Delta t
                    directive = self.reader.carrying_out(text, "")
                    replace(directive, tokens=lambda tex: spelt(self.reader.tokens(tex)).tokens).run()
                else:
                    self.reader.directive(text)
                self.advice.append(text)


def _parents_first(symbols: dict[Name, Symbol]) -> list[tuple[Name, Symbol]]:
    """Nothing, if none has a law. Laws that depend on each other in a circle make no model."""

    def parents(symbol: Symbol) -> list[Name]:
        uses = mentions(whole.side if (whole := whole_law(law)) else law) if (law := symbol.note.law) else ()
        return [
            name for name, other in symbols.items() if name.random and any(other.key.covers(use.key) for use in uses)
        ]

    if not any(name.random and symbol.note.law for name, symbol in symbols.items()):
        return []
    graph = {name: parents(symbol) if name.random else [] for name, symbol in symbols.items()}
    try:
        return [(name, symbols[name]) for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        raise Unreadable(f"the law of {error.args[1][0].latex} depends on itself") from error


def _lasting(pairs: Sequence[tuple[Term, Term]], names: set[Name], sizes: Sizes) -> Iterator[tuple[Term, Term]]:
    """The pairs whose names every pass shares."""
    return (
        pair for pair in pairs if all(name in names or sizes.is_unknown(name) for each in pair for name in each.free)
    )


@lru_cache(maxsize=1024)
def _head(key: Key, letters: str) -> tuple[Head, str]:
    """The name as a directive would declare it, and as it is printed."""
    node = replace(scripted(parse(typed(key._replace(base="x").latex(letters)))), base=Letter(Token(key.base)))
    head = Head.of(node, tuple(letters))
    return head, head.latex(node)
