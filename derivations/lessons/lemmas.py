"""What each name in `Result.lemmas` says, and the working of a line that a lemma or a rule of logic gives."""

import inspect
from collections.abc import Callable, Iterator

from derivations.catalogue import ENTRIES
from derivations.kernel import lemmas as kernel
from derivations.lessons.sheets import Row, formula
from derivations.lessons.working.algebra import size
from derivations.lessons.working.lines import continued, opening
from derivations.printing import latex, text
from derivations.proofs import lemmas as proofs
from derivations.steps import Reading, Rule
from derivations.terms import Hypothesis, Relation, Term

MAX_PREMISES = 4  # that are written out
LONGEST = 40  # symbols, in a premise or an argument that is written out again
# The letter by which a lemma's statement calls a parameter, where that is not its name. An empty one is not mentioned.
LETTERS = {
    "rate": "r",
    "target": "a",
    "bound": "b",
    "exponent": "q(u)",
    "constant": "c",
    "mean": "m",
    "covariance": "Σ",
    "body": "g",
    "member": "xᵢ",
    "system": "x F u v",
    "template": "",
    "value": "",
}


def statement_of(name: str) -> str:
    if name in proofs.LEMMAS:
        return proofs.LEMMAS[name].statement
    if name in kernel.LEMMAS:
        return kernel.LEMMAS[name]
    return ENTRIES[name].summary if name in ENTRIES else "an earlier derivation"


def by_rule(rule: Rule, reading: Reading, cite: Callable[[Hypothesis], str]) -> list[Row]:
    premises = reading.context

    def premise(item: Hypothesis, words: str = "") -> Row:
        if size(item.claim) > LONGEST:
            return Row("", f"{words}{cite(item)}")
        return Row("", words, text(item.claim), latex(item.claim), aside=cite(item))

    match rule.name, premises:
        case "chain", _:
            return [Row("", "Join the ends of the calculation:"), *_chain(premises, cite)]
        case "fact", (only,):
            return [Row("", f"It states again what is known from {cite(only)}.")]
        case "induction", (base, successor):
            heading = formula("", rule.terms[0], "By induction on ")
            return [heading, premise(base, "the base case: "), premise(successor, "each case gives the next: ")]
        case "cases", (covered, *branches):
            return [premise(covered, "One of these holds: "), *(premise(each, "and ") for each in branches)]
        case "induction" | "cases" | "fact", _:
            return [Row("", f"By {rule.name}, from:"), *map(premise, premises)]
    rows = [Row("", f"The lemma {rule.name}: {statement_of(rule.name)}"), *_meanings(rule)]
    if len(premises) > MAX_PREMISES:
        return [*rows, Row("", f"Its premises hold: {', '.join(dict.fromkeys(map(cite, premises)))}")]
    return [*rows, *[Row("", "Its premises hold:")] * bool(premises), *map(premise, premises)]


def _chain(links: tuple[Hypothesis, ...], cite: Callable[[Hypothesis], str]) -> Iterator[Row]:
    """The two ends in full. A long line between them is left as dots."""
    for n, link in enumerate(links, 1):
        claim = link.claim
        assert isinstance(claim, Relation)
        if n == 1:
            yield opening(claim.left)
        yield continued(
            claim.sign, claim.right if size(claim.right) <= LONGEST or n == len(links) else None, cite(link)
        )


def _meanings(rule: Rule) -> Iterator[Row]:
    """What each letter of a lemma's statement stands for, unless that is the letter itself."""
    signature = inspect.signature(proofs.LEMMAS[rule.name].state)
    for parameter, given in signature.bind(*rule.terms).arguments.items():
        letters = LETTERS.get(parameter, parameter).split()
        terms: tuple[Term, ...] = given if isinstance(given, tuple) else (given,)
        for n, letter in enumerate(letters):
            own = terms[n :: len(letters)]
            shown, tex = (", ".join(map(write, own)) for write in (text, latex))
            if shown != letter and sum(map(size, own)) <= LONGEST:
                yield Row("", f"its {letter} is ", shown, tex)
