"""A step as a reader hands it to the checker."""

from typing import Literal

from msgspec import Struct

from derivations.results import ORIGIN, Place
from derivations.terms.context import Context
from derivations.terms.nodes import Claim, Name, Term


class Drafted(Struct, frozen=True):
    """A directive that says what the reader inferred."""

    text: str
    label: str = ""  # of its hypothesis
    stated: str = ""  # the relation in the text that it repeats
    origin: str = ""  # of that relation
    first: bool = False  # whether that is the first expression for a name, which the name alone then recalls
    brief: bool = False  # whether that holds for one sentence only


class Draft(Struct, frozen=True):
    lines: tuple[Drafted, ...]
    sizes: tuple[str, ...]  # the names in them that the reader made up
    whole: bool = True  # or else some probabilities were read as functions of their own, which it may not say


class Reading(Struct, frozen=True):
    """One meaning of a step, with some of the facts in scope."""

    claim: Claim
    context: Context = ()
    guesses: tuple[str, ...] = ()  # what no directive covers; with any, a false step is only `suspect`
    notations: tuple[str, ...] = ()  # those with two common meanings that take their second one here
    conditions: tuple[str, ...] = ()  # routine ones that its context supplies
    routine: Context = ()  # more that may be supplied, if it fails without them
    leans_on: tuple["Step", ...] = ()  # the claims that its context takes to be true
    opaque: tuple[str, ...] = ()  # the pieces that it does not interpret, so that its failure shows nothing
    partial: bool = False  # it leaves out facts that bear on the step, to the same effect
    inexact: str = ""  # why it may fail although the step is true, if it says more than the step does
    weaker: str = ""  # why it may hold although the step is false, if it says less
    draft: Draft | None = None  # for its symbols and its facts


class Doubt(Struct, frozen=True):
    """Why a step that fails under a guess may be true all the same."""

    reason: str
    explains: tuple[str, ...] = ()  # the kinds of small edit that show no slip, even if one makes the step true
    unless: tuple["Step", ...] = ()  # if these are all established, it lapses


class Ends(Struct, frozen=True):
    """The chain of a link, as three claims that reach its last side."""

    whole: Reading  # from its first side
    from_left: Reading  # from the link's left side
    from_right: Reading


class Code(Struct, frozen=True):
    """A function that is said to compute a display's last side, which is the right side of each reading."""

    target: str  # PATH:FUNCTION
    readings: tuple[tuple[Reading, ...], ...] = ()  # by how many definitions they unfold, then by notation
    unread: str = ""  # why there is none
    declared: tuple[Name, ...] = ()  # the function may take these too
    first_side: tuple[str, ...] = ()  # its tokens, which put the free indices in order
    columns: tuple[Name, ...] = ()  # the vectors that are declared as n × 1


class Rule(Struct, frozen=True):
    """What gives a line of a Python derivation that is no goal for the checker."""

    name: str  # of a lemma, or "chain", "fact", "induction" or "cases"
    terms: tuple[Term, ...] = ()  # the lemma's arguments, or the index of an induction


class Step(Struct, frozen=True):
    place: Place
    written: str  # in LaTeX
    readings: tuple[Reading, ...] = ()  # likeliest first; the step passes if any does
    settled: Literal["open", "given", "definition", "assumed"] | None = None  # a verdict that needs no check
    reason: str = ""  # for `settled`
    because: str = ""  # the author's reason for the step
    advice: str = ""  # directives, ready to paste, that would settle an `open` or `suspect` verdict
    role: Literal["claim", "given", "definition"] = "claim"  # the readings of a definition say that it is well made
    doubts: tuple[Doubt, ...] = ()  # a refuted step with one gets a hint
    failure: str = ""  # what a failure means, if more than that the sides differ
    beside: tuple["Step", ...] = ()  # the links that must agree to its second meaning of a notation
    precedents: tuple["Step", ...] = ()  # earlier steps, of which the first that tells settles its parametrisation
    origin: str = ""  # by which other steps name it
    expected: bool = False  # false on purpose
    singled_out: bool = False  # as false, so that it must itself be refuted, and not just some step of its display
    assumed: tuple[str, ...] = ()  # the reasons of the trusted links through which it is read
    by: tuple["str | Step", ...] = ()  # the catalogue entries and the earlier steps that it cites
    allowed: frozenset[str] | None = None  # the kernel's lemmas that the proof may use; None for all
    total: bool = False  # the proof must also show that the terms are defined
    continues: bool = False  # its left side is the right side of the step before
    ends: Ends | None = None  # if its right side may be defined for fewer values than its left
    expanded: str = ""  # `written` with the document's macros expanded, to typeset
    typed: tuple[str, str] = ("", "")  # its exact text before its sign, and from there on, in which a repair counts
    code: Code | None = None  # to compare with its display, if the user asks for that
    rule: Rule | None = None  # its premises are the context of the reading

    @property
    def choices(self) -> set[str]:
        """The notations that its readings take in two ways."""
        return {notation for reading in self.readings for notation in reading.notations}

    @property
    def quoted(self) -> tuple[str, ...]:
        """The origins that its result may name."""
        texts = [self.reason, self.failure, *(doubt.reason for doubt in self.doubts)]
        for reading in sum(self.code.readings if self.code else (), self.readings):
            texts += (*reading.guesses, *(other.origin for other in reading.leans_on))
        return tuple(dict.fromkeys(ORIGIN.findall("".join(texts))))
