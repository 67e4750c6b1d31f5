"""What the directives so far have declared and assumed."""

from __future__ import annotations

from bisect import insort_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal, TypeAlias

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.heads import Head, key
from derivations.latex.syntax import Scripted, Syntax
from derivations.latex.tokens import Tokens
from derivations.terms import (
    ZERO,
    Claim,
    Distributed,
    Hypothesis,
    Name,
    Node,
    Range,
    Shape,
    Term,
    Trait,
    Use,
    walk,
)

Kind: TypeAlias = Literal[
    "declared", "size", "index", "default", "timed", "tabulated", "unsized", "event", "law", "convex set", "finite set"
]


class Layers(Struct, frozen=True, eq=False):
    """How a family is defined layer by layer. Each name here has its indices and arguments."""

    family: Name
    slot: int  # which index is the level
    step: Name  # the member one level up
    jacobian: Name  # of that, by this member
    reach: Name  # the Jacobian, by this member, of the one whose level is one more index in front
    laws: tuple[Hypothesis, ...]  # the definitions, as equations
    chain_rule: tuple[Hypothesis, ...] = ()  # which fixes `reach`
    start: Name | None = None  # the first member

    def follows(self, name: Name) -> bool:
        """Whether the layers are made of this name, which may be a defined one."""
        rules = (rule for rule in (self.step, self.start) if rule and name not in rule.parameters)
        return any(rule.body is not None and mentions(rule.body, name) for rule in rules)


class Binding(Struct, frozen=True, eq=False):
    """What a written name means.

    Its kind is "declared" by a directive; a "size" or an "index", which need none; the "default" guess; a definition
    that is "timed" by the functions in it, or "tabulated" over a distribution's variables; a normal vector that is
    still "unsized"; an "event", whose name is defined as its indicator; a "law", defined as a draw from it;
    a "convex set"; or a "finite set", whose name is its size.
    """

    head: Head
    name: Name
    kind: Kind = "declared"
    source: str = ""  # its directive
    guesses: tuple[str, ...] = ()  # all that its meaning rests on
    guess: str = ""  # why its directive was guessed, if it was
    interval: Range | None = None  # of a real scalar
    defaults: tuple[Syntax, ...] = ()  # the arguments of a function that is written without them
    fixed: str = ""  # an argument that is part of the name, as in a random f(x)
    template: Callable[[tuple[Shape, ...]], Name] | None = None  # the same definition for arguments of other shapes
    variables: tuple[Binding, ...] = ()  # of a distribution, or of a definition over its values
    values: Name | None = None  # of a distribution's variable, whose `name` is the index of its value
    integrated: frozenset[Name] = frozenset()  # the `values` that it is a density in, or its definition integrates over
    arguments: tuple[Term, ...] = ()  # the parameters that a distribution moves with
    factors: tuple[
        tuple[tuple[Name, ...], tuple[Name, ...]], ...
    ] = ()  # of a distribution: given which `values`, which
    tables: tuple[Name, ...] = ()  # of a distribution of sequences: the law of each variable given what came before
    memory: str = ""  # of the same: "markov" or "iid"
    origin: Term | None = None  # the random term of which a bound variable is a value
    listed: Name | None = None  # of a finite set: the values of its elements
    among: Binding | None = None  # the finite set of which it numbers an element
    partial: bool = False  # whether it is a function on less than a whole space
    domains: tuple[Binding | None, ...] = ()  # of a function: the finite set of each argument that is an index
    layers: Layers | None = None
    parts: tuple[Binding, ...] = ()  # the arrays that it stands for together

    @property
    def is_law(self) -> bool:
        return bool(self.variables) and self.kind != "tabulated"

    def renamed(self, name: Name) -> Binding:
        return replace(self, name=name, guesses=())


class Scope(Struct):
    bindings: dict[str, tuple[Binding, ...]] = field(default_factory=dict)  # by base, the most specific first
    labelled: dict[tuple[str, str], tuple[Binding, ...]] = field(default_factory=dict)  # the same, by base and label
    hypotheses: tuple[Hypothesis, ...] = ()
    doubts: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the guesses behind a hypothesis, by its label
    letters: dict[str, Range] = field(default_factory=dict)  # the range that a `for` clause last gave each letter
    compounds: frozenset[tuple[str, ...]] = frozenset()  # names of several symbols, such as \Delta w
    timed: frozenset[Name] = frozenset()  # the functions that have been written without their argument
    vary: tuple[Scripted, ...] = ()  # as written, since a free index is known only within a step
    notations: frozenset[str] = frozenset()
    limit: tuple[Scripted, Tokens] | None = None  # what `as` says: a variable, and where it tends
    stand_ins: dict[object, Name] | None = None  # for what is not interpreted; None refuses it. Copies share them
    abstract: bool = False  # integrals, series and limits get stand-ins too
    averages: Mapping[str, tuple[Head, Syntax]] = {}  # the text's own, by subscript: what is averaged, and the result
    bundles: tuple[Binding, ...] = ()  # the bindings that have parts

    def copy(self) -> Scope:
        bindings, labelled = self.bindings.copy(), self.labelled.copy()
        return replace(
            self, bindings=bindings, labelled=labelled, doubts=self.doubts.copy(), letters=self.letters.copy()
        )

    def __iter__(self) -> Iterator[Binding]:
        return chain.from_iterable(self.bindings.values())

    @property
    def has_laws(self) -> bool:
        return any(isinstance(item.claim, Distributed) for item in self.hypotheses)

    @property
    def has_distributions(self) -> bool:
        return any(binding.is_law for binding in self)

    @property
    def layered(self) -> list[Layers]:
        """Those whose definitions still hold."""
        found = (binding.layers for binding in self if binding.layers)
        return [layers for layers in found if all(law in self.hypotheses for law in layers.laws)]

    def moves(self, value: Term, name: Name) -> bool:
        """Whether a value depends on a name: directly, through layers, or through the name's parts."""
        parts = (part.name for bundle in self.bundles if bundle.name is name for part in bundle.parts)
        layered = (layers.family in value.free and layers.follows(name) for layers in self.layered)
        return mentions(value, name) or any(layered) or any(self.moves(value, part) for part in parts)

    def get(self, head: Head) -> Binding | None:
        for item in self.labelled.get((head.base, head.label), ()) if head.base in self.bindings else ():
            if item.head.slots == head.slots:
                return item
        return None

    def under(self, base: str, sub: Tokens) -> Sequence[Binding]:
        """The bindings of a base whose labels begin the subscript, the most specific first."""
        bindings = self.bindings.get(base, ())
        if not bindings or (len(bindings) == 1 and not bindings[0].head.label):
            return bindings
        subscript = key(sub)
        if len(bindings) <= len(subscript) + 1:
            return [item for item in bindings if subscript.startswith(item.head.label)]
        found = [item for end in range(len(subscript) + 1) for item in self.labelled.get((base, subscript[:end]), ())]
        return sorted(found, key=bindings.index) if found[1:] else found

    def add(self, binding: Binding) -> None:
        head = binding.head
        if earlier := self.get(head):
            self._drop(earlier)
        others = list(self.bindings.get(head.base, ()))
        insort_left(others, binding, key=by_specificity)
        self.bindings[head.base] = tuple(others)
        self.bundles += (binding,) * bool(binding.parts)
        self.labelled[head.base, head.label] = (*self.labelled.get((head.base, head.label), ()), binding)

    def _drop(self, binding: Binding) -> None:
        base, label = binding.head.base, binding.head.label
        self.bindings[base] = tuple(other for other in self.bindings[base] if other is not binding)
        self.labelled[base, label] = tuple(other for other in self.labelled[base, label] if other is not binding)

    def assume(self, label: str, claim: Claim, guesses: tuple[str, ...] = (), trust: str = "") -> None:
        self.hypotheses += (Hypothesis(label, claim, trust),)
        if guesses:
            self.doubts[label] = guesses

    def remove(self, binding: Binding) -> list[Binding]:
        """Drop a name, with the hypotheses and the definitions that mention it. Returns those definitions.

        A step that was trusted under one of those hypotheses goes too.
        """
        name = binding.name
        dependents = [item for item in self if item.name.body is not None and mentions(item.name.body, name)]
        dependents = [item for item in dependents if name not in item.name.parameters]
        dependents += [item for item in self if any(part.name is name for part in item.parts)]
        for item in (binding, *dependents):
            self._drop(item)
        kept, bound = [], set[Name]()  # the names that a dropped hypothesis tied to this one
        for each in self.hypotheses:
            if mentions(each.claim, name) or (each.trust and not bound.isdisjoint(each.claim.free)):
                bound.update(other for other in each.claim.free if other not in name.free)
            else:
                kept.append(each)
        self.hypotheses = tuple(kept)
        return sorted(
            dependents, key=lambda item: sum(1 for _ in walk(item.name.body if item.name.body is not None else ZERO))
        )

    def has(self, name: Name, *adjectives: str) -> bool:
        claims = (item.claim for item in self.hypotheses)
        return any(
            isinstance(claim, Trait) and claim.name is name and claim.adjective in adjectives for claim in claims
        )

    def is_seen(self, name: Name) -> bool:
        """Whether some definition or law depends on this name, so that a binder of it must bind that very name."""
        laws = (item.claim for item in self.hypotheses if isinstance(item.claim, Distributed))
        if not name.random and any(name in law.free for law in laws):
            return True
        bodies = ((item.name.body, item.name.parameters) for item in self if item.name.body is not None)
        return any(name in body.free and name not in parameters for body, parameters in bodies)


def by_specificity(binding: Binding) -> int:
    return -binding.head.specificity


def mentions(node: Node, name: Name) -> bool:
    if name.body is None:
        return name in node.free
    return any(isinstance(item, Use | Trait) and item.name is name for item in walk(node))
