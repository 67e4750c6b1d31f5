"""Shapes that do not fit are the author's fault only if they are stated, or one side fits by itself."""

import re
from collections.abc import Iterator

from derivations import terms as t
from derivations.reading.context.chains import EQUALS
from derivations.reading.doubts.case import Case
from derivations.reading.names.mentions import is_transposed, stems, variables
from derivations.steps import Doubt

_ARITHMETIC = re.compile("cannot (add|multiply(?! copies)|divide|raise|take)")


def of_shapes(case: Case) -> Iterator[Doubt]:
    if not _is_plain_arithmetic(case):
        yield Doubt("its notation may have another meaning")
    if not (_are_stated(case) or _is_isolated(case)):
        yield Doubt("its shapes are guessed")


def is_broadcast(claim: t.Misshapen) -> bool:
    """Whether a row is added to a matrix, as array libraries allow."""
    return claim.message.startswith("cannot add an array") and len(claim.clashes) == 1 and t.ONE in claim.clashes[0]


def _is_plain_arithmetic(case: Case) -> bool:
    """With no blocks, rows, columns or upper labels, whose shapes are easily misread."""
    claim, written = case.claim, case.link.left.text + case.link.right.text
    assert isinstance(claim, t.Misshapen)
    factors = {use.key for use in variables(*case.setting.chain.sides) if not use.has("exponent")}
    labelled = any(use.key.upper or (use.has("exponent") and use.key not in factors) for use in case.uses)
    if (
        labelled
        or is_broadcast(claim)
        or r"\begin" in written
        or r"\cdot}" in written
        or case.link.sign.text not in EQUALS
    ):
        return False
    return bool(_ARITHMETIC.match(claim.message)) or any(use.has("moving") for use in case.uses)


def _are_stated(case: Case) -> bool:
    """Whether the text gives the rank of every name, and the sizes of every matrix. Those of vectors then follow."""
    notes = [symbol.note for name, symbol in case.found.symbols.items() if name.field != "integer"]
    return bool(notes) and all(note.binding and (note.rank == 1 or len(note.sizes) == note.rank) for note in notes)


def _is_isolated(case: Case) -> bool:
    """Whether it is a link of a chain between the same names, in a text that writes transposes, and one side fits."""
    known, near = case.known, (side for row in case.setting.rows[:6] for side in row.sides)
    before, after = (
        stems(use for use in known.sources(side) if not (use.has("moving") or known.definition(use)))
        for side in case.survey.sides
    )
    differentiated = any(use.has("moving", "rate") for use in variables(case.link.left))
    same_names = before == after or (after < before and differentiated)
    transposes = any(is_transposed(use.node) for use in variables(*near))
    return case.chained and same_names and transposes and case.survey.has_fitting_side()
