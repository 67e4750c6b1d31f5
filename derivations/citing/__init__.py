"""`by NAME`: a step may use what a catalogue entry or an earlier equation has proved, where its hypotheses are met.

It adds only to the search for a proof. Samples are still drawn from the document's own hypotheses, so a false step is
refuted just as it is without `by`.
"""

from msgspec.structs import replace

from derivations import checker, search
from derivations.results import Result
from derivations.steps import Step


def check(step: Step, seed: int = 0, work: int = search.WORK) -> Result:
    if not step.by:
        return checker.check(step, seed, work=work)

    from derivations.citing.citation import Citation  # which loads the catalogue

    citation = Citation(step.by, seed)
    result = checker.check(step, seed, citation.prove, work)
    if result.verdict in ("tested", "open") and citation.unmet:
        return replace(result, hint="; ".join(filter(None, [result.hint, citation.unmet])))
    return result
