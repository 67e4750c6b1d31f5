"""Why a step holds: what its proof used, and its working."""

from derivations import search
from derivations.lessons.lemmas import statement_of
from derivations.lessons.material import PASSING, Position
from derivations.lessons.sheets import Answer, Row, evidence, formula, listed, stated, verdict_row
from derivations.terms import Hypothesis, relevant


def why(line: Position, working: bool) -> Answer:
    result, reading = line.result, line.reading
    lemmas = listed("lemmas", [Row("", f"{name}: {statement_of(name)}") for name in result.lemmas])
    if result.verdict == "definition":
        return Answer([Row("", "It introduces a name, so there is nothing to prove."), *lemmas])
    if result.verdict == "given":
        return Answer([Row("", "It is given and not claimed, so there is nothing to prove.")])
    if reading is None or result.verdict not in PASSING:
        return Answer([verdict_row(result), *evidence(result)])
    context, proved = relevant(reading.context, reading.claim), result.verdict == "proved"
    proof = search.prove(reading.claim, context, line.step.allowed) if proved else None
    used = proof.hypotheses if proof else context
    earlier = [label for label in result.hypotheses if label not in {item.label for item in used}]
    rows = [
        *([] if proved else [verdict_row(result)]),
        *listed(
            "uses" if proved else "tested under", [_cited(line, item) for item in used] or [Row("", "no hypothesis")]
        ),
        *listed("and rests on", [Row("", ", ".join(earlier))] if earlier else []),
        *listed("on trust", [Row("", reason) for reason in result.assumed]),
        *lemmas,
        *listed("working", [Row("", words) for words in proof.working] if proof and working else []),
    ]
    return Answer(rows)


def _cited(line: Position, hypothesis: Hypothesis) -> Row:
    if hypothesis.label in (*line.result.hypotheses, *(item.label for item in line.lesson.hypotheses)):
        return stated(hypothesis)
    source = next(
        (
            other
            for other in line.lesson.positions
            if other.number < line.number and other.statement == hypothesis.claim
        ),
        None,
    )
    return formula("", hypothesis.claim, f"step {source.number}: " if source else "shown earlier: ")
