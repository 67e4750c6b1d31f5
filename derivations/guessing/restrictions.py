"""The usual restrictions on guessed names, to try before objecting: a variance is positive, a covariance symmetric."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from derivations import terms as t
from derivations.guessing.closure import applies, has
from derivations.guessing.notes import SQUARE
from derivations.guessing.parts import Part
from derivations.latex.declarations import trait
from derivations.latex.typography import letter
from derivations.steps import Reading
from derivations.terms import walk

_WEIGHTS = ("p", "q", r"\pi")
_POSITIVE = (r"\sigma", r"\tau", r"\lambda", r"\eta", r"\Delta", r"\epsilon", r"\varepsilon")


def restricted(reading: Reading, parts: Mapping[t.Name, Part], *, solving: bool) -> Reading | None:
    """The reading with what the prose said or convention implies, if anything. In `solving`, no factor is 0."""
    claim = t.And((reading.claim, *(item.claim for item in reading.context if item.label.startswith("assume"))))
    radicands = {name for node in walk(claim) for part in _radicands(node) for name in part.free}
    inequality = isinstance(reading.claim, t.Relation) and reading.claim.sign != "="
    signs_matter = inequality or has(claim, t.Integral, t.Limit, t.Norm) or applies(claim, "abs")
    summed, found = has(claim, t.Reduce), list[t.Hypothesis]()
    for name, part in ((name, parts[name]) for name in claim.free if name in parts):
        label, scalar = part.key.latex(), name.shape == t.SCALAR and not name.random
        if adjective := _adjective(name, part, summed=summed):
            said = "positive, with sum 1" if adjective == "simplex" else adjective
            found.append(t.Hypothesis(f"{label} is {said}", trait(name, adjective)))
        elif scalar and (name in radicands or (signs_matter and part.key.base in _POSITIVE)):
            found.append(t.Hypothesis(f"{label} is positive", trait(name, "positive")))
        elif scalar and solving and not name.ranges and not name.inputs:
            found.append(t.Hypothesis(f"{label} is not 0", t.Relation(t.Use(name), "!=", t.ZERO)))
    guesses = (*reading.guesses, *(item.label for item in found))
    return replace(reading, context=(*reading.context, *found), guesses=guesses) if found else None


def _adjective(name: t.Name, part: Part, *, summed: bool) -> str:
    stated, (rows, columns) = part.note.adjectives[::-1], name.shape
    if rows == columns != t.ONE:
        strongest = sorted((adjective for adjective in stated if adjective in SQUARE), key="symmetric".__eq__)
        return strongest[0] if strongest else "positive-definite" * (letter(part.key.base) == r"\Sigma")
    listed = columns == t.ONE and (rows != t.ONE or len(name.ranges) == 1) and not name.inputs
    return "simplex" * (listed and summed and ("simplex" in stated or letter(part.key.base) in _WEIGHTS))


def _radicands(node: t.Node) -> Sequence[t.Term]:
    """What is usually positive: under a root or a logarithm, or raised to a power that need not be whole."""
    match node:
        case t.Apply("log" | "sqrt" | "gamma", arguments) if not applies(node, "abs"):
            return arguments
        case t.Pow(base, exponent):
            size = exponent.operand if isinstance(exponent, t.Neg) else exponent
            return () if isinstance(size, t.Number) and size.value.denominator == 1 else (base,)
    return ()
