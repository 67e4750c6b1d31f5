"""Claims and terms written in LaTeX, in the names that a derivation has declared. No name is ever guessed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from derivations.latex.reader import Reader, Unreadable
from derivations.proofs.substitution import ProofError
from derivations.terms import And, Claim, Context, Implies, Misshapen, Name, Node, ShapeError, Term


def claim_in(tex: str, names: Sequence[Name], context: Context) -> Claim:
    """A condition beside it, such as "for x > 0", becomes its premise."""
    with _reading(tex):
        reading = Reader.of(names, context).claim(_bare(tex))
        if isinstance(reading.claim, Misshapen):
            raise Unreadable(reading.claim.message)
        premises = tuple(each.claim for each in reading.context if each not in context)
        premise = And(premises) if premises[1:] else next(iter(premises), None)
        claim = reading.claim if premise is None else Implies(premise, reading.claim)
        _require_declared(claim, names)
    return claim


def term_in(tex: str, names: Sequence[Name], context: Context) -> Term:
    with _reading(tex):
        term = Reader.of(names, context).expression(_bare(tex))
        _require_declared(term, names)
    return term


def _bare(tex: str) -> str:
    if any(character in tex for character in "\a\b\f\v\r\t"):
        raise Unreadable("it has a control character; write LaTeX as a raw string, r'...'")
    return tex.strip().strip("$")


def _require_declared(node: Node, names: Sequence[Name]) -> None:
    known = {free for name in names for free in name.free}
    if unknown := [name for name in node.free if name not in known]:
        declared = ", ".join(dict.fromkeys(name.latex for name in names)) or "none"
        raise Unreadable(f"{unknown[0].latex} is not declared; the names are {declared}")


@contextmanager
def _reading(tex: str) -> Iterator[None]:
    try:
        yield
    except (Unreadable, ShapeError) as error:
        raise ProofError(f"cannot read `{' '.join(tex.split())}`: {error}") from error
