"""One pass over the syntax of a step, and the loop that repeats it until sizes, ranges and times have settled.

Terms check their shapes as they are built, so inference works by trial: the size of I starts as a hole, a clash of
shapes tells what it must be, and the step is read again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.errors import MAX_HEIGHT, MAX_NESTING, MAX_PASSES, MAX_WORK, Unreadable, over_limit
from derivations.latex.heads import Head
from derivations.latex.meaning.sizes import expanded, meet, offset, shifted, solution
from derivations.latex.parse import parse
from derivations.latex.scope import Binding, Scope
from derivations.latex.syntax import Item, Syntax
from derivations.latex.tokens import Token, Tokens
from derivations.terms import (
    INFINITY,
    ONE,
    Claim,
    Hypothesis,
    Name,
    Node,
    Range,
    ShapeError,
    Term,
    Use,
    free_names,
)
from derivations.terms.build import size

T = TypeVar("T")
N = TypeVar("N", bound=Node)
POSITIVE: Range = (ONE, INFINITY)
Role = Literal["value", "index", "size"]


class Again(Exception):
    """Something was learnt that changes how the step reads."""


class Factor(Struct, frozen=True):
    operator: str
    term: Term
    kind: Literal["plain", "bracket", "call", "bare", "function", "big", "derivative"] = "plain"


class Padding(NamedTuple):
    """The owner of a hole that is the size of a line of zero blocks. It is 1 unless the step shows otherwise."""

    place: object


class Given(Syntax, frozen=True):
    """A term in the place of syntax."""

    term: Term


class Grammar(Struct, frozen=True):
    """The rules, passed in so that the modules that state them need not import each other."""

    terms: Mapping[type, Callable[[Attempt, Any], Term]]
    factors: Callable[[Attempt, Sequence[Item]], list[Factor]]
    claim: Callable[[Attempt, Syntax], Claim]
    unbundled: Callable[[Attempt, Any], Any]


class Memory(Struct):
    """What the passes over the steps of one chain have learnt."""

    holes: dict[object, Use] = field(default_factory=dict)  # by the token whose size is unknown
    solved: dict[Name, Term] = field(default_factory=dict)
    implicit: dict[Head, Binding] = field(default_factory=dict)  # sizes, free indices and default readings
    ranges: dict[str, Range] = field(default_factory=dict)  # that each index letter was seen to have
    time: Name | None = None  # what an omitted argument stands for
    timed: set[Name] = field(default_factory=set)  # the functions seen without their argument
    moving: list[Term] = field(default_factory=list)  # the variables of the derivatives so far
    integrand: Syntax | None = None  # the variable of the latest integral
    summed: dict[Syntax, Token] = field(default_factory=dict)  # the index of each sum that names none
    work: int = 0

    def begin_step(self) -> None:
        self.work = 0
        self.implicit = {head: binding for head, binding in self.implicit.items() if binding.kind != "index"}


class Attempt(Struct, dict=True):
    scope: Scope
    grammar: Grammar
    memory: Memory = field(default_factory=Memory)
    flipped: frozenset[str] = frozenset()  # the ambiguities that take their second reading
    depth: int = 0

    def __post_init__(self) -> None:
        self.local: list[Binding] = []  # bound variables, the innermost first
        self.role: Role = "value"
        self.guesses: dict[str, None] = {}
        self.ambiguities: dict[str, None] = {}
        self.hypotheses: list[Hypothesis] = []  # the laws of variables that the step itself introduces
        self.spans: dict[Name, list[Range]] = {}  # the ranges in which each index must stay
        self.ties: list[tuple[Name, Name]] = []  # indices that are compared, and so share a range
        self.rangeless: list[str] = []  # summed letters whose range is still unknown
        self.presumed: list[Head] = []  # letters read on the presumption that they are not free indices
        self.used: list[Name] = []  # each name as it is read
        self.quantified: set[Name] = set()  # the names after "for all"
        self.universal: set[str] = set()  # the same, as letters, which may be indices that are not yet read
        self.sides: tuple[Syntax, ...] = ()  # of the step, if it is a comparison
        self.decimals: dict[str, None] = {}  # each as it is read
        self.nudges: dict[str, Fraction] = {}  # what is added to a decimal, to see how its rounding spreads
        self.integrated: set[Name] = set()  # the values of the distributions' variables that are integrated over
        self.dotted = False  # whether dots have been seen, which make any short subscript an index
        self.omissions = 0  # how often a function's argument was left out
        self.clocks: list[Name] = []  # the scalars that are differentiated by, and so may be the time
        self.moments: list[Name] = []  # the scalars that are written as a function's argument
        self.composed: set[Name] = set()  # the functions whose argument is another function's value
        self.omitted: Name | None = None  # the time, if it was needed
        self.calls: set[Name] = set()  # the functions before a bracket that might be a factor
        self.unbounded: list[Head] = []  # the variables of integrals without limits
        self.plus: bool | None = None  # how \pm is read; None refuses it
        self.orders: dict[Name, tuple[str, Term]] | None = None  # what stands for each O(...); None refuses them
        self.primitives: dict[Name, tuple[Term, Term]] | None = None  # the same for indefinite integrals
        self.weaker: dict[Claim, str] = {}  # the claims that say less than the step may mean, and why
        self.inexact = ""  # why the claim may fail although the step is true
        self.sufficient: dict[Claim, str] = {}  # the claims that say more than the step, and why each may fail
        self.heights: dict[int, tuple[Node, int]] = {}

    def afresh(self, memory: Memory, flipped: frozenset[str]) -> Attempt:
        return Attempt(self.scope, self.grammar, memory, flipped, self.depth)

    def term(self, node: Syntax) -> Term:
        self._descend()
        try:
            term = self.grammar.terms[type(node)](self, node)
        finally:
            self.depth -= 1
        if self.memory.work > MAX_HEIGHT // 2 and self._height(term) > MAX_HEIGHT:
            raise over_limit("levels in an expression", MAX_HEIGHT)
        return self.unbundled(term)

    def unbundled(self, node: N) -> N:
        return self.grammar.unbundled(self, node) if self.scope.bundles else node

    def factors(self, items: Sequence[Item]) -> list[Factor]:
        self._descend()
        try:
            return self.grammar.factors(self, items)
        finally:
            self.depth -= 1

    def claim(self, node: Syntax) -> Claim:
        self._descend()
        try:
            with self.reading("value"):
                return self.grammar.claim(self, node)
        finally:
            self.depth -= 1

    def _descend(self) -> None:
        self.depth += 1
        self.memory.work += 1
        if self.depth > 2 * MAX_NESTING:
            raise over_limit("levels of nesting", MAX_NESTING)
        if self.memory.work > MAX_WORK:
            raise over_limit("pieces of syntax", MAX_WORK)

    def _height(self, node: Node) -> int:
        if id(node) not in self.heights:
            self.heights[id(node)] = node, 1 + max(map(self._height, node.children), default=0)
        return self.heights[id(node)][1]

    @contextmanager
    def reading(self, role: Role) -> Iterator[None]:
        """Within this, an undeclared letter is a value, a free index or a size."""
        outer, self.role = self.role, role
        try:
            yield
        finally:
            self.role = outer

    @contextmanager
    def binding(self, *bindings: Binding) -> Iterator[None]:
        outer, self.local = self.local, [*bindings, *self.local]
        try:
            yield
        finally:
            self.local = outer

    def guess(self, *notes: str) -> None:
        for note in notes:
            self.guesses[note] = None

    def alternatively(self, note: str) -> bool:
        """Whether to take the less usual reading of an ambiguity, which `note` describes. Both will be tried."""
        self.ambiguities[note] = None
        if note in self.flipped:
            self.guess(note)
        return note in self.flipped

    # Sizes

    def size(self, node: Syntax) -> Term:
        with self.reading("size"):
            found = self.term(node)
        if not found.is_scalar:
            raise Unreadable("a size must be a scalar")
        return expanded(found)

    def hole(self, owner: object) -> Term:
        """A size that is yet to be found."""
        if owner not in self.memory.holes:
            self.memory.holes[owner] = size("n")
        return expanded(self._resolved(self.memory.holes[owner]))

    def _resolved(self, size: Term) -> Term:
        if isinstance(size, Use) and size.name in self.memory.solved:
            return self._resolved(self.memory.solved[size.name])
        return size.map(self._resolved) if size.children else size

    def is_hole(self, item: Term) -> bool:
        return isinstance(item, Use) and item.name not in self.memory.solved and item in self.memory.holes.values()

    def holes_in(self, *nodes: Node) -> list[Use]:
        holes = [hole for hole in self.memory.holes.values() if hole.name not in self.memory.solved]
        free = free_names(*nodes) if holes else {}
        return [hole for hole in holes if hole.name in free]

    def unify(self, clashes: Sequence[tuple[Term, Term]]) -> bool:
        """Fill the holes among sizes that should have been equal. Returns whether there was one."""
        solved = self.memory.solved
        before = len(solved)
        for left, right in clashes:
            for hole in self.holes_in(left, right) if solved.keys().isdisjoint(left.free | right.free) else ():
                value = solution(hole, *((left, right) if hole.name in left.free else (right, left)))
                if value is not None:
                    solved[hole.name] = value
                    break
        return len(solved) > before

    # Indices

    def index(self, written: Tokens | Syntax, span: Range | None = None) -> Term:
        """An index that must stay within `span`."""
        with self.reading("index"):
            found = self.term(written if isinstance(written, Syntax) else parse(written))
        if isinstance(found, Use) and found.name.body is None and found.name.field != "integer":
            raise Unreadable(f"{found.name.latex} is an index here, but it is not declared an integer")
        if span and (place := offset(found)):
            name, by = place
            self.spans.setdefault(name, []).append((shifted(span[0], -by), shifted(span[1], -by)))
        return found

    def spans_of(self, name: Name) -> list[Range]:
        """The ranges that an index must stay in, or failing those the ones of an index that it is compared with."""
        group = [name]
        for member in group:
            spans = self.spans.get(member) or ([member.within] if member.within and member is not name else [])
            if spans := [span for span in spans if name not in span[0].free | span[1].free and span != POSITIVE]:
                return spans
            group += [b for pair in self.ties for a, b in (pair, pair[::-1]) if a is member and b not in group]
        return []

    def usual_span(self, letter: str) -> Range | None:
        letter = letter.rstrip("'")
        return self.memory.ranges.get(letter) or self.scope.letters.get(letter)

    def revised(self) -> bool:
        """Record what this pass showed about free indices and the time. Returns whether it changes the reading."""
        memory, changed = self.memory, False
        for head, binding in list(memory.implicit.items()):
            name = binding.name
            spans = self.spans_of(name) if name in self.used else []
            if binding.kind == "index" and name in self.used:
                within = meet(spans) if spans else self.usual_span(name.latex) or POSITIVE
                if within != name.within:
                    memory.implicit[head], changed = binding.renamed(replace(name, within=within)), True
                if spans:
                    memory.ranges.setdefault(name.latex, within)
            elif binding.kind == "size" and spans and len(spans) == len(self.spans.get(name, ())):
                memory.implicit[head], changed = replace(binding, kind="index"), True
        if self.omitted and (clock := self._clock(self.omitted)) is not memory.time:
            memory.time, changed = clock, True
        changed |= any(head in memory.implicit for head in self.presumed) or any(map(self.usual_span, self.rangeless))
        return changed or not self.calls.isdisjoint(memory.timed)

    def _clock(self, usual: Name) -> Name:
        """The time that the step suggests. A declared one gives way only to a derivative's variable."""
        declared = any(binding.name is usual and binding.kind == "declared" for binding in self.scope)
        if usual in self.clocks or (declared and not self.scope.timed.isdisjoint(self.memory.timed)):
            return usual
        candidates = self.clocks or ([] if declared or usual in self.moments else self.moments)
        return candidates[0] if candidates else usual

    def settle(self, read: Callable[[Attempt], T]) -> tuple[T, Attempt]:
        """What `read` makes of the step once nothing more is learnt, and the last attempt."""
        for _ in range(MAX_PASSES):
            attempt = self.afresh(self.memory, self.flipped)
            try:
                result = read(attempt)
            except Again:
                continue
            except ShapeError as error:
                if attempt.unify(error.clashes) or attempt.revised():
                    continue
                self.guesses, self.ambiguities = attempt.guesses, attempt.ambiguities
                raise
            except TypeError as error:  # how terms refuse what has no meaning
                raise Unreadable(str(error)) from error
            if attempt.revised():
                continue
            for letter in attempt.rangeless:
                raise Unreadable(f"nothing gives the range of {letter}; write its limits")
            for name in attempt.used:
                if name in attempt.composed and name in self.memory.timed:
                    attempt.guess(f"{name.latex} without an argument is not taken at the one that it has elsewhere")
            return result, attempt
        raise over_limit("passes to infer sizes and ranges", MAX_PASSES)

    def fill_holes(self, node: Node, keep: Sequence[Term] = ()) -> None:
        """Give the only size in sight to the holes that nothing decided. Those in `keep` may have any size."""
        holes = self.holes_in(node)
        if not (undecided := [hole for hole in holes if hole not in keep]):
            return
        for owner, hole in self.memory.holes.items():
            if isinstance(owner, Padding) and hole in undecided:
                self.memory.solved[hole.name] = ONE
                raise Again
        sizes = [name for name in node.free if name.within == POSITIVE and Use(name) not in holes]
        sizes = sizes or [binding.name for binding in self.scope if binding.kind == "size"]
        sizes = sizes or [binding.name for binding in self.scope if self.dotted and binding.name.within == POSITIVE]
        if len(sizes) != 1:
            raise Unreadable("the size of I, 1 or 0 does not follow from the step; give it, as in I_n")
        self.memory.solved[undecided[0].name] = Use(sizes[0])
        raise Again
