"""Declarations: the names of a derivation, with the bounds, traits and laws that every step may use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Never, TypeAlias, cast

from msgspec import Struct

from derivations.printing import plain
from derivations.proofs import arguments, facts
from derivations.proofs.facts import Fact
from derivations.proofs.substitution import ProofError
from derivations.terms import (
    Adjective,
    Claim,
    Context,
    Distributed,
    Hypothesis,
    Name,
    Node,
    Operand,
    Range,
    Term,
    Trait,
    Use,
    build,
    term,
    usage,
)
from derivations.terms.build import Function

Dimensions: TypeAlias = "Operand | tuple[Operand, Operand]"  # a length, or rows and columns
Written: TypeAlias = Any  # a term, a number or a claim; or one in LaTeX or in sympy


class Family(Struct, frozen=True):
    """A family of functions, used as `h[l, mu](t)`."""

    name: Name

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Function:
        return Function(self.name).member(*(indices if isinstance(indices, tuple) else (indices,)))

    def __call__(self, *arguments: Operand) -> Never:
        raise ProofError(usage(self.name))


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

    def claim(self, written: Written, given: Sequence[Fact] = ()) -> Claim:
        """One relation, in LaTeX or sympy. The `given` facts may show that one of sympy's roots is real."""
        if not isinstance(claim := self._read(written, given, claim=True), Claim):
            advice = "cite it after by=" if isinstance(written, Fact) else "write equal(a, b), or a <= b"
            raise arguments.wrong("a claim", claim, "" if isinstance(claim, bool) else advice)
        return arguments.well_made(claim)

    def term(self, written: Written, given: Sequence[Fact] = ()) -> Term:
        value = self._read(written, given)
        if isinstance(value, bool | Claim | Fact):
            raise arguments.wrong("a term", value, "for a whole claim, write d.show" * isinstance(value, Claim))
        return arguments.well_made(term(value))

    def _read(self, written: Any, given: Sequence[Fact] = (), claim: bool = False, assumed: bool = False) -> Any:
        """The readers take time to load, so each is imported when it is first needed."""
        if isinstance(written, str):
            from derivations.proofs.latex import claim_in, term_in

            return (claim_in if claim else term_in)(written, self.names, self._hypotheses())
        if isinstance(written, Node) or not hasattr(written, "free_symbols"):
            return written
        from derivations.stock import Untranslatable
        from derivations.stock.problems import in_derivation

        context = (*self._hypotheses(), *(Hypothesis(fact.label, fact.claim) for fact in given))
        try:
            node, names, declared = in_derivation(written, self.names[::-1], context, assumed)
        except Untranslatable as error:
            raise ProofError(str(error)) from None
        self.names += names
        self.declared += [facts.assume(item.label, item.claim) for item in declared]
        return node

    def _variables(self, values: Sequence[Written], what: str) -> tuple[Use, ...]:
        """Plain names, each of which a definition or a quantifier can bind."""
        if not isinstance(values, Sequence):
            raise arguments.wrong(f"a list for {what}", values, f"write {what}=[{values}]")
        found = tuple(map(self.term, values))
        for value in found:
            if not isinstance(value, Use) or value.children:
                raise arguments.wrong(f"a declared name in {what}", value)
        return cast(tuple[Use, ...], found)

    def _hypotheses(self) -> Context:
        return tuple(Hypothesis(fact.label, fact.claim) for fact in self.declared)

    def _known(self, name: Name) -> Name:
        self.names.append(name)
        return name

    def _name(
        self, latex: str, shape: Dimensions, inputs: Sequence[Term] = (), over: Sequence[Use] = (), random: bool = False
    ) -> Name:
        arguments.words(latex, "a name's LaTeX", 'd.real("x")')
        lengths = shape if isinstance(shape, tuple) else (shape,)
        shape = build.shape(*(arguments.size(self._read(x) if not isinstance(x, str) else x) for x in lengths))
        over = self._variables(over, "over")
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
            arguments.adjective(trait, name)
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
