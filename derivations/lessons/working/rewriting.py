"""What a move is, what it may ask, and how it is applied throughout a term. No move is trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from derivations import search
from derivations import terms as t
from derivations.falsify import Counterexample, Failed, glance
from derivations.kernel.sequent import Proof
from derivations.lessons.working.algebra import added, as_slope, inside, kinds_in, parts_of, product, summands, unsigned
from derivations.terms import Claim, Context, Hypothesis, Name, Node, Term

N = TypeVar("N", bound=Node)
B = TypeVar("B", bound=t.Binder)
CONDITION_WORK, LINE_WORK = 4_000, 30_000  # the kernel's, for a move's condition and for a line
TOTAL_WORK = 40_000  # for one step, after which only lines are proved, and those until it is spent three times
LETTERS = "ijklmpqrabc"


class Change(Struct, frozen=True):
    """What a move makes of one term."""

    term: Term
    reason: str
    uses: Context = ()
    verbatim: bool = False  # it is put in as it stands, so that the reader sees where
    definition: t.Relation | None = None  # that it unfolds


class Facts:
    """What a step may assume, and the kernel's answers under it."""

    def __init__(
        self,
        context: Context,
        allowed: frozenset[str] | None,
        cite: Callable[[Hypothesis], str],
        proved: Mapping[Claim, Proof] | None = None,
    ) -> None:
        self.context, self.allowed, self.cite, self.proved = context, allowed, cite, dict(proved or {})
        self.failed: dict[Claim, int] = {}  # with the work that was allowed
        self.work = 0

    def proof(self, claim: Claim, work: int = CONDITION_WORK, uses: Context | None = None) -> Proof | None:
        """It is looked for first without the equations and classes that are not among the `uses`, which is quicker."""
        spent = self.work > TOTAL_WORK * (1 if work < LINE_WORK else 3)
        if claim in self.proved or work <= self.failed.get(claim, 0) or spent:
            return self.proved.get(claim)
        context = t.relevant(self.context, claim)
        fewer = tuple(x for x in context if uses is None or x in uses or not _is_dear(x.claim))
        for hypotheses in dict.fromkeys([fewer, context]):
            found = search.prove(claim, hypotheses, self.allowed, work=work)
            self.work += found.work if found else work // 2
            if found:
                return self.proved.setdefault(claim, found)
        self.failed[claim] = work
        return None

    def likely(self, claim: Claim) -> bool:
        """Whether it survives a few samples, which is far quicker than failing to prove it."""
        return self.work <= TOTAL_WORK and not isinstance(
            glance(claim, t.relevant(self.context, claim), 0), Failed | Counterexample
        )

    def assuming(self, premise: Hypothesis) -> Facts:
        def cite(hypothesis: Hypothesis) -> str:
            return premise.label if hypothesis == premise else self.cite(hypothesis)

        return Facts((*self.context, premise), self.allowed, cite)

    def traits(self, *adjectives: str) -> dict[Name, Hypothesis]:
        return {
            each.claim.name: each
            for each in self.context
            if isinstance(each.claim, t.Trait) and each.claim.adjective in adjectives
        }

    @cached_property
    def symmetric(self) -> dict[Name, Hypothesis]:
        found = self.traits("symmetric", "positive-definite", "positive-semidefinite", "diagonal")
        return {name: each for name, each in found.items() if name.shape[0] == name.shape[1]}


def _is_dear(claim: Claim) -> bool:
    """Whether search spends much on it as a hypothesis."""
    core = claim.claim if isinstance(claim, t.ForAll) else claim
    return isinstance(core, t.Classed) or (isinstance(core, t.Relation) and core.sign == "=")


class Scene(Struct, frozen=True):
    """Where a move is made."""

    facts: Facts
    other: Term  # the side to be reached
    kept: frozenset[str] = frozenset()  # the parts that the other side has too, by their unsigned keys
    moving: tuple[Term, ...] = ()  # the variables of the derivatives around this place
    indices: tuple[str, ...] = ()  # the letters of the sums around it

    def keeps(self, term: Term) -> bool:
        return bool(self.kept) and unsigned(term) in self.kept

    @property
    def brackets(self) -> list[t.Add]:
        """Those of the other side and of its names, while its parts are being kept."""
        parts = (unfolded(x) if isinstance(x, t.Use) and is_defined(x) else x for x in parts_of(self.other))
        return [part for part in parts if isinstance(part, t.Add)] if self.kept else []


Rule: TypeAlias = Callable[[Any, Scene], Change | None]


class Move(Struct, frozen=True, eq=False):
    rule: Rule
    kinds: tuple[type[Term], ...]  # of the nodes that it looks at
    routine: bool = False  # its line may be left out of a long working
    reversible: bool = False  # its reason also fits the line before
    bound: bool = False  # it gives an inequality
    source: Hypothesis | None = None  # which is used in one direction only
    needs: frozenset[Name] = frozenset()  # the names without which a term is of no interest
    cost: float = 1  # against which a route is chosen
    ends: tuple[Rule, ...] = ()  # the moves that would undo it


PRODUCTS = (t.Mul, t.Div, t.Neg, t.Pow, t.Transpose)
Changes: TypeAlias = list[tuple[Term, Change]]


def rewritten(node: N, move: Move, scene: Scene, changes: Changes) -> N | Term:
    """With the move made at each outermost place where it applies. Those are added to `changes`."""
    if kinds_in(node).isdisjoint(move.kinds) or not node.free.keys() >= move.needs:
        return node
    if isinstance(node, Term):
        if node in scene.moving or scene.keeps(node):
            return node
        if type(node) in move.kinds and (change := move.rule(node, scene)) and change.term != node:
            changes.append((node, change))
            return _relettered(change.term, scene.indices) if change.verbatim else change.term
    if isinstance(node, t.Derivative):
        scene = replace(scene, moving=(*scene.moving, node.variable))
    if isinstance(node, t.Reduce):
        scene = replace(scene, indices=(*scene.indices, node.variable.latex))
    before = len(changes)
    new = {child: rewritten(child, move, scene, changes) for child in inside(node)}
    if len(changes) == before:
        return node
    rebuilt = node.map(lambda child: new.get(child, child))
    if changes[-1][1].verbatim or not isinstance(rebuilt, Term):
        return rebuilt
    if isinstance(rebuilt, t.Add):
        parts = ([part] if part in node.children else summands(part, scene.keeps) for part in rebuilt.terms)
        return added((each for part in parts for each in part), rebuilt.shape)
    return product(rebuilt).term if isinstance(rebuilt, PRODUCTS) else rebuilt


def _relettered(node: Any, taken: tuple[str, ...]) -> Any:
    """With other letters for the indices of its sums, where theirs are taken."""
    if not taken or t.Reduce not in kinds_in(node):
        return node
    if isinstance(node, t.Reduce) and node.variable.latex in taken:
        used = {part.name.latex for part in t.walk(node) if isinstance(part, t.Use)}
        node = renamed(node, next((each for each in LETTERS if each not in (*taken, *used)), "i'"))
    return node.map(lambda child: _relettered(child, taken) if child in inside(node) else child)


def renamed(binder: B, latex: str = "") -> B:
    """With a new variable, which nothing else can mention."""
    fresh = replace(binder.variable, latex=latex or binder.variable.latex)
    return binder.map(lambda child: put(child, {binder.variable: fresh.use})).having(variable=fresh)


def put(node: N, values: Mapping[Name, Term]) -> N:
    """With values in the place of names, all at once. What hides a name is unfolded, or else evaluated `At` it."""
    values = {name: value for name, value in values.items() if value != name.use}
    result: Any = _put(node, values)
    return result  # type: ignore[no-any-return]


def _put(node: Any, values: Mapping[Name, Term]) -> Any:
    if not (values := {name: value for name, value in values.items() if name in node.free}):
        return node
    match node:
        case t.Use(name, (), ()) if name in values:
            return values[name]
        case t.Use(name) if name.body is not None and not values.keys().isdisjoint(name.free):
            return _put(unfolded(node), values)
        case t.Use(name, indices, arguments):
            indices = tuple(t.dimension(_put(each, values)) for each in indices)
            return t.Use(name, indices, tuple(_put(each, values) for each in arguments))
        case t.Neg(operand):
            inner = _put(operand, values)
            return (-product(inner)).term if product(inner).number < 0 < product(operand).number else -inner
        case t.Written(_, body):
            return _put(body, values)
        case t.Derivative(body, t.Use(name, (), ())) if name in values:
            value, others = values[name], {each: own for each, own in values.items() if each is not name}
            if isinstance(value, t.Use) and value.name not in t.free_names(body, *others.values()):
                return t.Derivative(_put(body, values), value)
            return t.At(name, value, _put(node, others))
        case t.Binder() if node.variable in t.free_names(*values.values()) and not isinstance(node, t.At):
            return _put(renamed(node), values)
        case t.Reduce(_, _, lower, upper) if not values.keys().isdisjoint(t.free_names(lower, upper)):
            whole = node.map(lambda child: _put(child, values))
            return whole.having(lower=t.dimension(whole.lower), upper=t.dimension(whole.upper))
        case t.At(name, value, body):
            return t.At(name, _put(value, values), _put(body, {k: v for k, v in values.items() if k is not name}))
    return node.map(lambda child: _put(child, values))


def is_defined(use: t.Use) -> bool:
    """Whether it can be unfolded. The slope of a function that has no definition is as plain as it gets."""
    return use.name.body is not None and not as_slope(use) and (use.is_scalar or not use.name.entrywise)


def unfolded(use: t.Use) -> Term:
    assert use.name.body is not None
    return put(use.name.body, dict(zip(use.name.parameters, (*use.indices, *use.arguments), strict=True)))


def new_indices(*around: Node) -> Iterator[Callable[[Term], t.Use]]:
    """Makers of an index up to a size, each with a letter that the nodes do not use."""
    taken = {part.name.latex for part in t.walk(*around) if isinstance(part, t.Use)}
    letters = [letter for letter in LETTERS if letter not in taken] or ["i"]
    for n in range(1000):
        letter = letters[n % len(letters)]
        yield lambda size, letter=letter: Name(letter, field="integer", within=(t.ONE, size)).use  # type: ignore[misc]
