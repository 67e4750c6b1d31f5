"""The directives that would take the place of a passing step's guesses."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from derivations import terms as t
from derivations.documents.origins import formula_of
from derivations.printing import latex
from derivations.results import Result
from derivations.steps import Draft, Drafted, Reading, Step
from derivations.terms.build import index

PASSING = ("proved", "tested", "conditional")
DECLARATION = re.compile(r"let (?P<name>.+?) (?P<rest>(?:\\in|:|\\sim) .*)")
_FOR_GUESS = {
    r"\sigma is the logistic sigmoid": r"define \sigma(u) = \frac{1}{1 + e^{-u}}",
    "logarithms are natural, and decimals exact": "notation log-e",
}


def is_guessed(result: Result) -> bool:
    return result.verdict in PASSING and bool(result.guesses or result.conditions)


def need_of(step: Step, result: Result) -> Draft | None:
    """Nothing, if no directives can say what the step was read with."""
    reading = next((each for each in step.readings if each.guesses == result.guesses), None)
    if not (reading and reading.draft):
        return None
    display = formula_of(step.origin)
    lines = [line for line in reading.draft.lines if not line.origin or formula_of(line.origin) != display]
    marks = [Drafted("definition")] * any(
        line.text.startswith("define ") for line in reading.draft.lines if line not in lines
    )
    lines += _assumptions(reading, result)
    lines = [line for line in lines if _is_used(line, result, lines)]
    usual = (Drafted(_FOR_GUESS[guess]) for guess in reading.guesses if guess in _FOR_GUESS)
    return Draft((*usual, *_one_name_each(lines), *marks), reading.draft.sizes)


def _assumptions(reading: Reading, result: Result) -> Iterator[Drafted]:
    """What the text says of its symbols in words, and the conditions that it leaves unsaid."""
    assert reading.draft
    wanted = {*result.guesses, *result.conditions} - {line.label for line in reading.draft.lines}
    for hypothesis in (*reading.context, *reading.routine):
        if hypothesis.label in wanted and (text := _stating(hypothesis.claim)):
            yield Drafted(text, hypothesis.label)


def _stating(claim: t.Claim) -> str:
    match claim:
        case t.Trait(name, "positive") if name.shape == t.SCALAR:
            return f"assume {_member(name)} > 0"
        case t.Trait(name, adjective):
            return f"assume {_member(name)} {'simplex' if adjective == 'joint' else adjective}"
        case t.Independent(names):
            return f"independent {', '.join(map(_member, names))}"
        case t.ForAll(_, t.Implies(premise, conclusion)):
            return f"assume {latex(conclusion)} for {latex(premise)}"
        case t.ForAll(_, inner):
            return f"assume {latex(inner)}"
    return f"assume {latex(claim)}" if isinstance(claim, t.Relation) else ""


def _member(name: t.Name) -> str:
    return latex(t.Use(name, tuple(index(letter, *span) for letter, span in zip("ijklmn", name.ranges, strict=False))))


def _is_used(line: Drafted, result: Result, lines: list[Drafted]) -> bool:
    """A proof names the hypotheses that it needs, and a reading the symbols."""
    if declared := DECLARATION.fullmatch(line.text):
        name = declared["name"]
        others = (other.text for other in lines if not other.text.startswith(f"let {name} "))
        base = re.split(r"[_^]", name)[0]
        return r"\mathbb{N}" in line.text or any(base in text for text in (*result.guesses, *others))
    said_in_words = line.label and not line.stated and not line.label.endswith("by convention")
    if said_in_words and result.verdict == "proved":
        return line.label in result.hypotheses
    return True


def _one_name_each(lines: list[Drafted]) -> Iterator[Drafted]:
    for line in lines:
        counts = re.fullmatch(r"let (.+) (\\in \\mathbb\{N\})", line.text)
        names = re.split(r", (?![^{]*\})", counts[1]) if counts else ()
        yield from (replace(line, text=f"let {name} {counts[2]}") for name in names) if counts else [line]
