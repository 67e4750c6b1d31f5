"""Declarations: the names of a derivation, with the bounds, traits and laws that every step may use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from msgspec import Struct

from derivations.printing import plain
from derivations.proofs import facts
from derivations.proofs.facts import Fact
from derivations.proofs.substitution import ProofError
from derivations.terms import (
    Adjective,
    Claim,
    Context,
    Distributed,
    Hypothesis,
    Name,
    Operand,
    Range,
    Term,
    Trait,
    Use,
    build,
    term,
)
from derivations.terms.build import Function

Dimensions: TypeAlias = "Operand | tuple[Operand, Operand]"  # a length, or rows and columns


class Family(Struct, frozen=True):
    """A family of functions, used as `h[l, mu](t)`."""

    name: Name

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Function:
        return Function(self.name).member(*(indices if isinstance(indices, tuple) else (indices,)))


def ranges(indices: Sequence[Use]) -> tuple[Range, ...]:
    spans = tuple(index.name.within for index in indices if index.name.within)
    if len(spans) != len(indices):
        raise ProofError("a family runs over indices, which `index` declares")
    return spans


class Declarations:
    """Each method takes the name's LaTeX."""

    def __init__(self) -> None:
        self.declared: list[Fact] = []
        self.names: list[Name] = []  # that LaTeX may use; of two that look alike, the later

    def claim(self, latex: str) -> Claim:
        """One relation, written in the names so far."""
        from derivations.proofs.latex import claim_in  # the reader takes time to load

        return claim_in(latex, self.names, self._hypotheses())

    def term(self, latex: str) -> Term:
        from derivations.proofs.latex import term_in

        return term_in(latex, self.names, self._hypotheses())

    def _hypotheses(self) -> Context:
        return tuple(Hypothesis(fact.label, fact.claim) for fact in self.declared)

    def _known(self, name: Name) -> Name:
        self.names.append(name)
        return name

    def _name(
        self, latex: str, shape: Dimensions, inputs: Sequence[Term] = (), over: Sequence[Use] = (), random: bool = False
    ) -> Name:
        shape = build.shape(*(shape if isinstance(shape, tuple) else (shape,)))
        return self._known(
            Name(latex, shape, ranges=ranges(over), inputs=tuple(x.shape for x in inputs), random=random)
        )

    def _declare(self, name: Name, quality: str, claim: Claim) -> None:
        self.declared.append(facts.assume(f"{quality} {plain(name.latex)}", claim))

    def sizes(self, names: str) -> tuple[Use, ...]:
        """Any positive integers, one for each word."""
        return tuple(Use(self._known(build.size(word).name)) for word in names.split())

    def index(self, latex: str, lower: Operand, upper: Operand) -> Use:
        """Any integer from `lower` to `upper`."""
        return Use(self._known(build.index(latex, lower, upper).name))

    def real(self, latex: str) -> Use:
        return self.matrix(latex, 1, 1)

    def positive(self, latex: str) -> Use:
        value = self.real(latex)
        self._declare(value.name, "positive", value > 0)
        return value

    def vector(self, latex: str, length: Operand, *traits: Adjective) -> Use:
        return self.matrix(latex, length, 1, *traits)

    def matrix(self, latex: str, rows: Operand, columns: Operand, *traits: Adjective) -> Use:
        name = self._name(latex, (rows, columns))
        for trait in traits:
            self._declare(name, trait, Trait(name, trait))
        return Use(name)

    def family(self, latex: str, shape: Dimensions = 1, *, over: Sequence[Use]) -> Function:
        """One value for each value of the indices, used as `x[i]`."""
        return Function(self._name(latex, shape, over=over))

    def function(self, latex: str, *inputs: Term, shape: Dimensions = 1) -> Function:
        """Any smooth function of arguments shaped like `inputs`; with none, of one scalar."""
        return Function(self._name(latex, shape, inputs or (term(0),)))

    def functions(self, latex: str, *inputs: Term, shape: Dimensions = 1, over: Sequence[Use]) -> Family:
        """One smooth function for each value of the indices."""
        return Family(self._name(latex, shape, inputs or (term(0),), over))

    def random(self, latex: str, shape: Dimensions = 1, law: str | None = None, *parameters: Operand) -> Use:
        """A random value. Without a law it has any law with finite moments, and may depend on the others."""
        name = self._name(latex, shape, random=True)
        if law:
            self._declare(name, "law of", Distributed(name, law, tuple(map(term, parameters))))
        return Use(name)

    def copies(self, latex: str, shape: Dimensions = 1, *, over: Sequence[Use]) -> Function:
        """A family of independent random values with one law, which may be any law with finite moments."""
        name = self._name(latex, shape, over=over, random=True)
        self._declare(name, "iid", Trait(name, "iid"))
        return Function(name)
