"""Why a step holds: what its proof used, and its working."""

from functools import cache, partial

from derivations import search
from derivations.catalogue import ENTRIES
from derivations.lessons.lemmas import by_rule, statement_of
from derivations.lessons.material import PASSING, Position, relation_in
from derivations.lessons.sheets import Answer, Row, evidence, formula, listed, stated, verdict_row
from derivations.lessons.working import Facts, working_of
from derivations.lessons.working.algebra import key, parts_of, size
from derivations.lessons.working.moves.equations import matched, relations_in
from derivations.printing import text
from derivations.terms import Claim, ForAll, Hypothesis, Implies, Relation, Term, relevant

BY_LEMMAS = "It comes from what is stated below."
NOT_FOUND = "No short working was found. `numbers` shows a case."


def why(line: Position, working: bool) -> Answer:
    """Without its `working` it is a hint, which does not show the step's right side."""
    result, reading, rule = line.result, line.reading, line.step.rule
    cite = cache(partial(_name, line))
    if result.verdict == "definition":
        return Answer([Row("", "It introduces a name, so there is nothing to prove.")])
    if result.verdict == "given":
        return Answer([Row("", "It is given and not claimed, so there is nothing to prove.")])
    if reading is None or result.verdict not in PASSING:
        return Answer([verdict_row(result), *evidence(result)])
    context, proved = relevant(reading.context, reading.claim), result.verdict == "proved"
    shown: list[Row] = []
    if rule:
        used, own = reading.context, list[str]()
        names = [*[f"the lemma {rule.name}"] * (rule.name in result.lemmas), *map(cite, used)]
        uses = [] if working else [Row("", name) for name in dict.fromkeys(names)]
        shown = by_rule(rule, reading, partial(_with_reason, line) if rule.name == "chain" else cite) if working else []
    else:
        proof = search.prove(reading.claim, context, line.step.allowed) if proved else None
        used, own = (proof.hypotheses, list(proof.lemmas)) if proof else (context, list(result.lemmas))
        if working:
            facts = Facts(context, line.step.allowed, cite, {reading.claim: proof} if proof else {})
            # What a derivation cites is worth showing, even where the kernel can do without it.
            found = working_of(reading.claim, facts, context if line.step.place.derivation else used)
            used = tuple(item for item in context if item in (*used, *found.uses))
            shown = [*found.rows] or [Row("", BY_LEMMAS if proof and own else NOT_FOUND)]
        uses = [_cited(line, item, hint=not working) for item in used] or [Row("", "no hypothesis")]
    said = {"naming", *own, *(item.label for item in used), *([rule.name] if rule else [])}
    earlier = [name for name in (*result.hypotheses, *result.lemmas) if name not in said]
    return Answer(
        [
            *([] if proved else [verdict_row(result)]),
            *listed("uses" if proved else "tested under", uses),
            *listed("working", shown),
            *listed("lemmas", [Row("", f"{name}: {statement_of(name)}") for name in own]),
            *listed("rests on", [Row("", ", ".join(earlier))] if earlier else []),
            *listed("on trust", [Row("", reason) for reason in result.assumed]),
        ]
    )


def _cited(line: Position, hypothesis: Hypothesis, hint: bool) -> Row:
    name = _name(line, hypothesis)
    if hint and line.relation is not None and _gives_away(hypothesis.claim, line.relation):
        return Row("", "one of the hypotheses" if name == text(hypothesis.claim) else name)
    return stated(hypothesis) if name == hypothesis.label else formula("", hypothesis.claim, f"{name}: ")


def _gives_away(claim: Claim, hidden: Relation) -> bool:
    """Whether it has the hidden right side in it. A lone symbol tells only if it stands opposite the left side."""
    for variables, known in relations_in(claim):
        for own, other in ((known.right, known.left), (known.left, known.right)):
            if matched(Relation(other, hidden.sign, own), hidden, variables) is not None:
                return True
    return size(hidden.right) > 1 and key(hidden.right) in map(key, parts_of(claim))


def _with_reason(line: Position, link: Hypothesis) -> str:
    reasons = [other.because for other in line.lesson.positions if other.statement == link.claim and other.because]
    return ": ".join([_name(line, link), *reasons[:1]])


def _name(line: Position, hypothesis: Hypothesis) -> str:
    """A hypothesis by its label, or a fact by the steps that showed it."""
    if hypothesis.label in (*line.result.hypotheses, *(item.label for item in line.lesson.hypotheses)):
        return hypothesis.label
    earlier = [other for other in line.lesson.positions if other.number < line.number and not other.step.expected]
    claim, own = _core(hypothesis.claim), relation_in(hypothesis.claim)
    claims = {other.number: _core(said) for other in earlier if not isinstance(said := other.statement, str)}
    for number in reversed(claims):
        if claims[number] == claim:
            return f"step {number}"
    for last in reversed(earlier):
        if own is not None and last.relation is not None and last.relation.right == own.right:
            first = last
            while first.continues and _left(first) != own.left:
                first = Position(line.lesson, first.number - 1)
            if _left(first) == own.left:
                return f"steps {first.number} to {last.number}"
    for other in reversed(earlier):
        if isinstance(general := other.statement, ForAll) and matched(_core(general), claim, general.variables):
            return f"step {other.number}"
    if not hypothesis.label.startswith("step-"):
        return hypothesis.label
    cited = [name for name in line.result.lemmas if name in ENTRIES]
    return f"a result of {cited[0]}" if len(cited) == 1 else "a cited result"


def _left(line: Position) -> Term | None:
    return None if line.relation is None else line.relation.left


def _core(claim: Claim) -> Claim:
    """Without what a rule of logic puts around a step."""
    match claim:
        case ForAll(_, inner) | Implies(_, inner):
            return _core(inner)
    return claim
