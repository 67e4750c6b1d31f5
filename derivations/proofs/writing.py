"""What an author writes with. It records steps and checks nothing; every fact comes from the rules in `facts`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any, Generic, Literal, TypeAlias, TypeVar, overload

from msgspec import Struct
from msgspec.structs import replace

from derivations.kernel.lemmas import LEMMAS as KERNEL_LEMMAS
from derivations.proofs import arguments as check
from derivations.proofs import facts
from derivations.proofs.examples import Example
from derivations.proofs.facts import Fact, Goal
from derivations.proofs.lemmas import Citation, Lemma, naming
from derivations.proofs.mistakes import in_plain_words
from derivations.proofs.names import Family, Written, ranges
from derivations.proofs.outline import Layout, Outlining
from derivations.proofs.substitution import ProofError, substitute
from derivations.proofs.witness import Experiment, Trial, Witness
from derivations.steps import Rule
from derivations.terms import And, Claim, ForAll, Hypothesis, Implies, Or, Relation, Sign, Term, Use, build, relevant
from derivations.terms.build import Function

Exports = TypeVar("Exports", covariant=True)
Kind: TypeAlias = Literal["step", "rule", "definition", "assumed"]
Reason: TypeAlias = "Fact | Chain | str"  # a string names one of the kernel's lemmas
Reasons: TypeAlias = "Reason | Sequence[Reason]"


class Derivation(Struct, Generic[Exports], frozen=True, eq=False, dict=True):
    """A function that writes a proof. What it returns is what other derivations get by citing it."""

    name: str
    summary: str
    source: str
    slow: bool
    requires: tuple[str, ...]
    write: Callable[[Proof], Exports]

    @property
    def file(self) -> str:
        return self.write.__code__.co_filename

    @cached_property
    def written(self) -> tuple[Proof, Exports]:
        proof = Proof()
        with in_plain_words(self.file):
            return proof, self.write(proof)


def derivation(
    *, source: str = "", slow: bool = False, requires: tuple[str, ...] = ()
) -> Callable[[Callable[[Proof], Exports]], Derivation[Exports]]:
    """Marks a function of a `Proof` as a derivation, named after the function with hyphens."""

    def mark(write: Callable[[Proof], Exports]) -> Derivation[Exports]:
        summary = (inspect.getdoc(write) or "").partition("\n")[0]
        return Derivation(write.__name__.replace("_", "-"), summary, source, slow, requires, write)

    return mark


class Row(Struct, frozen=True):
    """One line of a proof: a goal for the checker, a rule's conclusion, a definition or something taken on trust."""

    kind: Kind
    shown: Claim | str
    because: str
    fact: Fact | None
    cited: tuple[Fact, ...]
    file: str
    line: int
    display: int
    expected: bool
    layout: Layout
    printed_at: str = ""
    rule: Rule | None = None

    @property
    def goal(self) -> Goal | None:
        return self.fact.goals[-1] if self.fact and self.kind == "step" else None


class Chain(Struct, frozen=True):
    """A calculation so far. Cited in `by=`, it is the relation between its two ends."""

    proof: Proof
    last: Term
    links: tuple[Fact, ...] = ()

    @property
    def fact(self) -> Fact:
        if not self.links:
            raise ProofError("this calculation has no step yet")
        return reduce(facts.join, self.links)

    def named(self, label: str) -> Fact:
        return self.fact.named(label)

    def _link(self, sign: Sign, value: Written, because: str, by: Reasons) -> Chain:
        claim = build.relate(self.last, sign, self.proof.term(value, _split(by)[0]))
        link = self.proof._step(check.well_made(claim), because, by, continued=bool(self.links))
        return Chain(self.proof, claim.right, (*self.links, link))

    def eq(self, value: Written, because: str, by: Reasons = ()) -> Chain:
        return self._link("=", value, because, by)

    def le(self, value: Written, because: str, by: Reasons = ()) -> Chain:
        return self._link("<=", value, because, by)

    def lt(self, value: Written, because: str, by: Reasons = ()) -> Chain:
        return self._link("<", value, because, by)

    def ge(self, value: Written, because: str, by: Reasons = ()) -> Chain:
        return self._link(">=", value, because, by)

    def gt(self, value: Written, because: str, by: Reasons = ()) -> Chain:
        return self._link(">", value, because, by)


def _fact(reason: Fact | Chain) -> Fact:
    if not isinstance(reason, Fact | Chain):
        advice = "make it one with d.assume or d.show" if isinstance(reason, Claim) else ""
        advice = "d.apply gives its conclusion" if isinstance(reason, Citation | Lemma) else advice
        wrong = f"a step cites facts, calculations and lemma names, not {check.kind_of(reason)}"
        raise ProofError(f"{wrong}; {advice}" if advice else wrong)
    return reason.fact if isinstance(reason, Chain) else reason


def _split(by: Reasons) -> tuple[list[Fact], frozenset[str]]:
    reasons = by if isinstance(by, Sequence) and not isinstance(by, str) else [by]
    names = frozenset(reason for reason in reasons if isinstance(reason, str))
    return [_fact(reason) for reason in reasons if not isinstance(reason, str)], names


def _caller() -> tuple[str, int]:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    assert frame is not None
    return frame.f_code.co_filename, frame.f_lineno


class Proof(Outlining):
    """A derivation being written. A step sees the declarations and the facts that it cites, and nothing else."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.cited: list[Derivation[Any]] = []
        self.witnesses: list[Witness] = []
        self.experiments: list[Callable[[Experiment], None]] = []
        self.examples: list[Callable[[Example], None]] = []
        self._labels: set[str] = set()  # of the hypotheses
        self._erratum: tuple[str, int] | None = None

    def _record(
        self,
        kind: Kind,
        shown: Claim | str,
        because: str,
        fact: Fact | None = None,
        cited: Iterable[Fact] = (),
        continued: bool = False,
        rule: Rule | None = None,
    ) -> None:
        check.reason(because)
        latest = self.rows[-1].display if self.rows else 0
        display = latest if continued else latest + 1
        if self._erratum:
            because, display = f"{because} ({self._erratum[0]})", self._erratum[1]
        expected = bool(self._erratum) and kind == "step"
        place = *_caller(), display
        self.rows.append(Row(kind, shown, because, fact, tuple(cited), *place, expected, self._layout(), rule=rule))

    def _context(self, claim: Claim, cited: Sequence[Fact]) -> list[Fact]:
        declared = {Hypothesis(fact.label, fact.claim): fact for fact in self.declared}
        bearing = relevant(declared, And((claim, *(fact.claim for fact in cited))))
        return list(dict.fromkeys([*(declared[item] for item in bearing), *cited]))

    def _step(self, claim: Claim, because: str, by: Reasons, continued: bool = False) -> Fact:
        cited, allowed = _split(by)
        if named := allowed & self._labels - KERNEL_LEMMAS.keys():
            raise ProofError(f"'{min(named)}' is a hypothesis; cite the fact that d.assume returned, and not its name")
        context = self._context(claim, cited)
        fact = facts.step(claim, context, allowed).named(f"step-{len(self.rows) + 1}")
        self._record("step", claim, because, fact, context, continued)
        return fact

    def _meet(self, claim: Claim, because: str, by: Reasons) -> Fact:
        """A fact for a rule's premise: a cited one, or its generalisation, or else a new step."""
        cited, _ = _split(by)
        if same := [fact for fact in (*cited, *self.declared) if fact.claim == claim]:
            return same[0]
        if isinstance(claim, ForAll):
            return self.generalise(self._meet(claim.claim, because, by), *map(Use, claim.variables))
        if _only_defines(claim):
            return facts.step(claim, self._context(claim, ()))
        with self.details((self.rows[-1].layout.fold if self.rows else "") or "side conditions"):
            return self._step(claim, because, by)

    # Hypotheses and definitions

    def assume(self, name: str, claim: Written, for_all: Sequence[Written] = ()) -> Fact:
        """A hypothesis under a short name. Steps use it only by citing it."""
        self._labels.add(check.words(name, "the hypothesis's name first", 'd.assume("name", claim)'))
        stated = self.claim(self._read(claim, claim=True, assumed=True))
        variables = tuple(item.name for item in self._variables(for_all, "for_all"))
        symbols = {name for name, item in zip(variables, for_all, strict=True) if not isinstance(item, Term)}
        bounds = tuple(fact.claim for fact in self.declared if symbols and fact.claim.free.keys() <= symbols)
        stated = Implies(And(bounds) if bounds[1:] else bounds[0], stated) if bounds else stated
        return facts.assume(name, ForAll(variables, stated) if variables else stated)

    @overload
    def trust(self, claim: Claim, reason: str) -> Fact: ...
    @overload
    def trust(self, claim: str, reason: str) -> None: ...
    def trust(self, claim: Claim | str, reason: str) -> Fact | None:
        """An `assumed` step. Give LaTeX where no term can say it; then nothing can cite it."""
        claim = claim if isinstance(claim, str) else self.claim(claim)
        fact = None if isinstance(claim, str) else facts.trust(reason, claim).named(f"step-{len(self.rows) + 1}")
        self._record("assumed", claim, reason, fact)
        return fact

    @overload
    def define(self, latex: str, body: Written, /, *, because: str = "") -> Use: ...
    @overload
    def define(self, latex: str, body: Written, /, *, over: Sequence[Use], because: str = "") -> Function: ...
    @overload
    def define(self, latex: str, body: Written, first: Use, /, *rest: Use, because: str = "") -> Function: ...
    @overload
    def define(
        self, latex: str, body: Written, first: Use, /, *rest: Use, over: Sequence[Use], because: str = ""
    ) -> Family: ...
    def define(
        self, latex: str, body: Written, /, *arguments: Use, over: Sequence[Use] = (), because: str = ""
    ) -> Use | Function | Family:
        """A name for `body`: a function of the given variables, and a family `over` the given indices."""
        check.words(latex, "the new name first", 'd.define("g", term)')
        body, over = self.term(body), self._variables(over, "over")
        arguments = self._variables(arguments, "the arguments of a definition")
        name = self._known(build.define(latex, body, tuple(item.name for item in (*over, *arguments)), ranges(over)))
        self._record("definition", build.equal(Use(name, tuple(over), arguments), body), because)
        return Family(name) if over and arguments else Function(name) if over or arguments else Use(name)

    def name(self, latex: str, value: Written, because: str = "") -> tuple[Use, Fact]:
        """A name for `value`, and the equation. Unlike a definition, a step sees through it only by citing that."""
        check.words(latex, "the new name first", 'd.name("r", term)')
        value = self.term(value)
        (name,), (equation,) = self.obtain(naming(build.variable(latex), value), because)
        return name, equation

    def name_functions(
        self, latex: str, value: Term, *arguments: Use, over: Sequence[Use], because: str = ""
    ) -> tuple[Family, Fact]:
        """The same for a family of smooth functions. The equation holds for all indices and arguments."""
        template = self.functions(latex, *arguments, over=over)[tuple(over)](*arguments)
        (member,), (equation,) = self.obtain(naming(template, value), because)
        return Family(member.name), equation

    def cite(self, other: Derivation[Exports]) -> Exports:
        """What another derivation returns: its names and facts. Its declarations hold here too."""
        proof, exports = other.written
        self.declared += [fact for fact in proof.declared if fact not in self.declared]
        self.names[:0] = proof.names
        self.cited += [other, *proof.cited]
        return exports

    # Steps

    def show(self, claim: Written, because: str, by: Reasons = ()) -> Fact:
        """One step."""
        return self._step(self.claim(claim, _split(by)[0]), because, by)

    def calc(self, start: Written) -> Chain:
        """A chain of steps from `start`."""
        return Chain(self, self.term(start))

    def conclude(self, result: Fact | Chain, because: str) -> Fact:
        """A line that states a fact, such as the two ends of a chain, with all that it rests on."""
        fact = _fact(result).named(f"step-{len(self.rows) + 1}")
        rule, premises = ("chain", result.links) if isinstance(result, Chain) else ("fact", (result,))
        self._record("rule", fact.claim, because, fact, premises, rule=Rule(rule))
        return fact

    def printed_at(self, place: str) -> None:
        """Says where a text prints the latest line or calculation, as FILE:LINE."""
        if not self.rows:
            raise ProofError("`printed_at` comes after the line that it is about")
        latest = self.rows[-1].display
        self.rows = [replace(row, printed_at=place) if row.display == latest else row for row in self.rows]

    @contextmanager
    def erratum(self, reason: str) -> Iterator[None]:
        """Steps that are false on purpose. The check fails unless one of them is refuted."""
        self._erratum = reason, (self.rows[-1].display if self.rows else 0) + 1
        start = len(self.rows)
        yield
        self._erratum = None
        if not any(row.expected for row in self.rows[start:]):
            raise ProofError("this erratum has no step to refute")

    # Rules

    def generalise(self, fact: Fact | Chain, *variables: Use) -> Fact:
        """The fact for all values of variables about which it assumes nothing."""
        return reduce(facts.generalise, (x.name for x in self._variables(variables, "generalise")[::-1]), _fact(fact))

    def discharge(self, fact: Fact | Chain, hypothesis: Fact) -> Fact:
        """The fact as an implication, which no longer rests on the hypothesis."""
        return facts.discharge(_fact(fact), hypothesis := _fact(hypothesis), self._context(hypothesis.claim, ()))

    def obtain(self, citation: Citation, because: str, by: Reasons = ()) -> tuple[tuple[Use, ...], tuple[Fact, ...]]:
        """A lemma's fresh names and its conclusions. Each premise is a cited fact, or becomes a step."""
        premises: list[Fact] = []
        check.citation(citation)

        def prove(claims: Sequence[Claim]) -> list[Fact]:
            cited, allowed = _split(by)
            spare = [fact for fact in cited if all(_core(fact.claim) != _core(claim) for claim in claims)]
            for claim in claims:
                own = [fact for fact in cited if _core(fact.claim) == _core(claim)]
                premises.append(
                    self._meet(claim, f"the lemma {citation.lemma.name} needs this", own or [*spare, *allowed])
                )
            return premises

        names, conclusions = facts.obtain(citation, prove)
        self.names += [each.name for each in names]
        rule = Rule(citation.lemma.name, citation.arguments)
        for fact in conclusions:
            needed = [item for item in premises if not _only_defines(item.claim)]
            kind: Kind = "definition" if citation.lemma is naming else "rule"
            self._record(kind, fact.claim, because, fact, needed, rule=rule)
        return names, conclusions

    def apply(self, citation: Citation, because: str, by: Reasons = ()) -> Fact:
        """The conclusion of a lemma that has one, and no fresh name."""
        names, conclusions = self.obtain(citation, because, by)
        if names or len(conclusions) != 1:
            raise ProofError(f"{citation.lemma.name} gives fresh names; use `obtain`")
        return conclusions[0]

    def induct(self, claim: Claim, index: Use, because: str, *, base: Reasons, given: Fact, step: Fact | Chain) -> Fact:
        """The claim for all values of `index`. `step` shows it at j + 1 from the hypothesis `given`, the claim at j."""
        claim, given, (index,) = self.claim(claim), _fact(given), self._variables([index], "induct")
        (lower, _), *_ = ranges([index])
        others = [name for name in given.claim.free if name not in claim.free and name.within]
        j = Use(others[0]) if others else index
        first = self._meet(substitute(claim, index.name, lower), "the base case", base)
        following = self._meet(substitute(claim, index.name, j + 1), "the inductive step", step)
        successor = self.generalise(self.discharge(following, given), j)
        fact = facts.induct(claim, index.name, first, successor).named(f"step-{len(self.rows) + 1}")
        self._record("rule", fact.claim, because, fact, (first, successor), rule=Rule("induction", (index,)))
        return fact

    def cases(self, because: str, *branches: tuple[Fact, Fact | Chain], by: Reasons = ()) -> Fact:
        """What follows in every case. A branch is a hypothesis and its consequence.

        The hypotheses are a relation and its opposite, or else the alternatives of a fact in `by`.
        """
        first = _fact(branches[0][0]).claim
        known = [facts.either(first, self._context(first, ()))] if isinstance(first, Relation) and not by else by
        covered = self._meet(Or(tuple(case.claim for case, _ in branches)), "the cases cover everything", known)
        implications = [self.discharge(consequence, case) for case, consequence in branches]
        fact = facts.cases(covered, implications).named(f"step-{len(self.rows) + 1}")
        self._record("rule", fact.claim, because, fact, (covered, *implications), rule=Rule("cases"))
        return fact

    # Networks

    def witness(self, text: str, examples: int = 10) -> Callable[[Callable[[Trial], None]], None]:
        """Marks a property test, run on `examples` drawn cases."""
        return lambda test: self.witnesses.append(Witness(text, test, examples))

    def experiment(self, run: Callable[[Experiment], None]) -> None:
        """Marks a function that runs once and records measured claims."""
        self.experiments.append(run)

    def example(self, bind: Callable[[Example], None]) -> None:
        """Marks a function that gives the names small values, for the stepper's `numbers` and `drop`."""
        self.examples.append(bind)


def _core(claim: Claim) -> Claim:
    return claim.claim if isinstance(claim, ForAll) else claim


def _only_defines(claim: Claim) -> bool:
    return isinstance(core := _core(claim), Relation) and core.left == core.right
