"""The directives that would take the place of a passing step's guesses."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from derivations.documents.origins import formula_of
from derivations.latex.meaning.expressions import SIGMOID
from derivations.reading.links.drafts import assumptions
from derivations.results import Result
from derivations.steps import Draft, Drafted, Reading, Step

MAX_OTHERS = 2
PASSING = ("proved", "tested", "conditional")
DECLARATION = re.compile(r"let (?P<name>.+?) (?P<rest>(?:\\in|:|\\sim|\\subseteq|>) .*)")
_INFERRED = re.compile(r"(?:\\in|:) \\mathbb\{[RC]\}(?!.*(?:convex|concave|smooth|Lipschitz|creasing))")  # a bare shape
_FOR_GUESS = {
    SIGMOID: r"define \sigma(u) = \frac{1}{1 + e^{-u}}",
    "logarithms are natural, and decimals exact": "notation log-e",
}


def is_guessed(result: Result) -> bool:
    return result.verdict in PASSING and bool(result.guesses or result.conditions)


def is_named(name: str, text: str) -> bool:
    """Whether some LaTeX, or a directive, may mention a name."""
    base = re.split(r"[_^]", name)[0]
    return base in (text if base[1:] else re.sub(r"\\[A-Za-z]+|^[a-z]+ | [a-z-]{3,}\b", " ", text))


def needs_of(step: Step, result: Result) -> list[Draft]:
    """For the reading that passed. If that takes probabilities for functions, one with a joint law goes first."""
    if any("converges" in condition for condition in result.conditions):  # which no directive says
        return []
    own = [reading for reading in step.readings if reading.guesses == result.guesses][:1]
    lacking = any(reading.draft and not reading.draft.whole for reading in own)
    modest = (each for each in step.readings if lacking and not (each.leans_on or each.conditions or each.notations))
    others = (each for each in modest if each.draft and each.draft.whole)
    return [_need(step, reading, result) for reading in (*islice(others, MAX_OTHERS), *own) if reading.draft]


def _need(step: Step, reading: Reading, result: Result) -> Draft:
    assert reading.draft
    display = formula_of(step.origin)
    lines = [line for line in reading.draft.lines if not line.origin or formula_of(line.origin) != display]
    marks = [Drafted("definition")] * any(
        line.text.startswith("define ") for line in reading.draft.lines if line not in lines
    )
    lines += assumptions(reading, result.conditions)
    lines = [line for line in lines if _is_used(line, reading, result, lines)]
    usual = (Drafted(_FOR_GUESS[guess]) for guess in reading.guesses if guess in _FOR_GUESS)
    return Draft((*usual, *_one_name_each(lines), *marks), reading.draft.sizes)


def _is_used(line: Drafted, reading: Reading, result: Result, lines: list[Drafted]) -> bool:
    """A proof names the hypotheses that it needs, and a reading the symbols."""
    if declared := DECLARATION.fullmatch(line.text):
        name = declared["name"]
        stated = (other.text for other in lines if not DECLARATION.fullmatch(other.text) or r"\sim" in other.text)
        guessed = any(guess.removeprefix(r"\mathrm{").startswith((f"{name} ", f"{name}(")) for guess in reading.guesses)
        return guessed or not _INFERRED.match(declared["rest"]) or any(is_named(name, text) for text in stated)
    said_in_words = line.label and not line.stated and not line.label.endswith("by convention")
    if said_in_words and result.verdict == "proved" and reading.guesses == result.guesses:
        return line.label in result.hypotheses
    return True


def _one_name_each(lines: list[Drafted]) -> Iterator[Drafted]:
    for line in lines:
        counts = re.fullmatch(r"let (.+) (\\in \\mathbb\{N\})", line.text)
        names = re.split(r", (?![^{]*\})", counts[1]) if counts else ()
        yield from (replace(line, text=f"let {name} {counts[2]}") for name in names) if counts else [line]
