"""Checks what a writer hands to a derivation, and says what to write instead."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from derivations import terms as t
from derivations.printing import plain, text
from derivations.proofs.facts import Fact
from derivations.proofs.lemmas import LEMMAS, Citation, Lemma
from derivations.proofs.substitution import ProofError
from derivations.terms.indices import Subscript, subscripts

N = TypeVar("N", bound=t.Node)


def kind_of(value: object) -> str:
    """What a writer would call it."""
    match value:
        case bool():
            return f"{value}, which is what == and != give; write equal(a, b), or relate(a, '!=', b)"
        case Fact():
            return f"the fact '{value.label}'"
        case t.Claim() | t.Term():
            return f"the {'term' if isinstance(value, t.Term) else 'claim'} {text(value)}"
        case Citation(Lemma(name)) | Lemma(name):
            return f"the lemma {name}"
        case str() | int() | float() | None:
            return repr(value)
    return "a calculation" if hasattr(value, "links") else t.described(value)


def wrong(wanted: str, value: object, advice: str = "") -> ProofError:
    return ProofError(f"expected {wanted}, not {kind_of(value)}" + (f"; {advice}" if advice else ""))


def words(value: object, what: str, example: str) -> str:
    if not isinstance(value, str):
        raise wrong(what, value[0] if isinstance(value, list) and value else value, f"write {example}")
    return value


def reason(value: object) -> str:
    return words(value, "the reason in words", 'it first and then the facts, as in "why it holds", by=fact')


def citation(value: object) -> Citation:
    if isinstance(value, Citation):
        try:
            value.lemma.state(*value.arguments)
        except (t.ShapeError, ProofError) as error:
            raise ProofError(f"in {value.lemma.usage}, {error}. It says: {value.lemma.statement}") from None
        return value
    lemma = value if isinstance(value, Lemma) else LEMMAS.get(value) if isinstance(value, str) else None
    call = f"write {lemma.usage}, from derivations.proofs.lemmas" if lemma else "see derivations.proofs.lemmas"
    raise wrong("a lemma with its arguments", value, call)


def adjective(word: object, name: t.Name) -> None:
    known = get_args(t.Adjective)
    if word not in known:
        close = get_close_matches(str(word), known, n=1)
        advice = f"did you mean '{close[0]}'?" if close else f"they are {', '.join(known)}"
        raise ProofError(f"{word!r} is not one of the adjectives; {advice}")
    if word in known[:6] and name.shape[0] != name.shape[1]:
        raise ProofError(f"{plain(name.latex)} is {t.describe(name.shape)}, and only a square matrix can be {word}")


def size(value: Any) -> t.Term:
    length = t.dimension(value)
    if not _may_be_whole(length) or (isinstance(length, t.Number) and length.value < 1):
        raise wrong("a size", length, 'give a positive integer, or a name from n, m = d.sizes("n m")')
    return length


def _may_be_whole(value: t.Term) -> bool:
    match value:
        case t.Number(number):
            return number.denominator == 1
        case t.Use(name, (), ()):
            return name.field == "integer" or name.body is not None or name.random
    return True


def well_made(node: N) -> N:
    """The node, unless it plainly has no value."""
    for part in t.walk(node):
        if isinstance(part, t.Binder) and not isinstance(part.variable, t.Name):
            kind = type(part).__name__
            raise ProofError(f"{kind} takes the name of its variable: write t.name in the place of t")
        if not isinstance(part, t.Number) and any(isinstance(item, int | float) for item in part.parts):
            raise ProofError(f"{type(part).__name__} takes terms: write a number as term(0), from derivations.terms")
        if isinstance(part, t.Relation) and part.sign not in ("=", "!=") and (loose := list(_complex(part))):
            raise ProofError(f"{text(part)} orders complex numbers; make {loose[0]} real, as in Symbol('x', real=True)")
    for index in subscripts(node):
        if not _may_be_whole(index.value):
            raise wrong(f"an integer index in {text(index.owner)}", index.value, 'declare one with d.index("i", 1, n)')
        if index.is_beyond(-1) or index.is_beyond(1):
            raise out_of_range(index, index.extreme(-1 if index.is_beyond(-1) else 1))
    return node


def _complex(relation: t.Relation) -> Iterator[str]:
    if relation.left.complex_valued or relation.right.complex_valued:
        yield from (plain(name.latex) for name in relation.free if name.field == "complex")


def out_of_range(index: Subscript, reached: object) -> ProofError:
    lower, upper = index.allowed
    verb = "is" if not index.spans else "reaches"
    where = (
        "" if reached is None or str(reached) == text(index.value) else f", where {text(index.value)} {verb} {reached}"
    )
    counting = "; indices count from 1, so the first is [1]" * (lower == t.ONE and str(reached)[:1] in "0-−")
    return ProofError(f"{text(index.owner)} is out of range{where}: its index runs from {lower} to {upper}{counting}")


def require_in_range(node: t.Node, value_of: Callable[[t.Term], Any]) -> None:
    """On numbers, for a term that has come out undefined."""
    for index in subscripts(node):
        for direction, limit in zip((-1, 1), index.allowed, strict=True):
            end = None if index.guarded or t.INFINITY in t.walk(limit) else index.extreme(direction)
            if end is not None and end.free.keys() <= node.free.keys() and direction * value_of(end - limit) > 0:
                raise out_of_range(index, f"{value_of(end):g}")
