"""Signs that a link may rest on something that no reading includes, such as a symmetry or a dropped constant.

A hedged link is flagged only if one small edit makes it true, and not by an edit that the hedge itself explains.
"""

import re
from collections.abc import Iterator

from derivations import terms as t
from derivations.guessing.calls import arguments, plain
from derivations.guessing.closure import has
from derivations.guessing.facts import Facts, letters, variables
from derivations.guessing.mentions import is_capital, is_transposed
from derivations.guessing.notes import SQUARE
from derivations.guessing.staging import Staged
from derivations.guessing.statements import Statement
from derivations.latex.layout import Link, Side
from derivations.latex.typography import letter

Hedge = tuple[str, ...]  # the kinds of slip that it explains
_ANY: Hedge = ("sign", "factor", "exponent", "transpose", "index")

_WORDS: tuple[tuple[str, Hedge], ...] = (
    (
        r"\b(?:ignor|neglect|omit|drop|discard|absorb|disregard)|up to (?:an? |the )?(?:\w+ )?(?:const|factor|scal)|"
        r"忽略|省略|無視|négli|vernachl",
        ("factor",),
    ),
    (
        r"orthogonality|orthonormal|idempot|linearity|symmetry|\bis (?:even|odd)\b|vanish|cross[- ]terms?|"
        r"(?:sum|add|integrate)s? (?:up )?to (?:0|1|zero|one)|\bcent(?:er|re)|\bsetting\b.{1,30}\bto zero,|"
        r"(?:first|second|leading)[- ]order in|for (?:\w+ )?(?:large|small)\b|对称性|対称性|正交性|直交性",
        (),
    ),
)
_SYMMETRIC = ("C", "G", "H", "K", "L", "M", "P", "Q", "R", "S", "V", "W", r"\Omega", r"\Psi")
_DIAGONAL = ("D", r"\Lambda", r"\Sigma")
_ORTHOGONAL = ("O", "P", "Q", "U", "V")


def hedges(facts: Facts, statement: Statement, link: Link, staged: Staged) -> Iterator[Hedge]:
    """`staged` is the likeliest reading of the link."""
    yield from (hedge for words, hedge in _WORDS if re.search(words, f"{facts.lead} {link.because}", re.IGNORECASE))
    yield from () if staged.misshapen else _of_matrices(link, staged)
    yield from _of_adjectives(facts, link)
    if _is_one_case(link) or _has_tied_names(link, staged) or _swaps_arguments(link):
        yield ()
    if [plain(side.tokens) for side in statement.equal[link.position + 2 :]] == [("0",)]:
        yield ("factor",)  # what is set to 0 may have been divided
    if _loses_normaliser(link) or _substitutes(link):
        yield ()
    if _has_differentials(link):
        yield _ANY


def _of_adjectives(facts: Facts, link: Link) -> Iterator[Hedge]:
    """What the text says of the link's names, such as "orthonormal". A binary name is its own square."""
    for use in variables(link.left, link.right):
        said = facts.note(use.key).adjectives
        if "special" in said:
            yield ("exponent",)
        elif "related" in said and (use.key.lower or is_capital(use.key.base)):
            yield ()


def _of_matrices(link: Link, staged: Staged) -> Iterator[Hedge]:
    """Some letters are usually diagonal, symmetric or orthogonal. One that is seen transposed is not symmetric."""
    sides = (link.left, link.right, *(fact.bodies[-1] for fact in staged.script.definitions))
    transposed = {use.key for use in variables(*sides) if is_transposed(use.node)}
    moving = {use.key for use in variables(*sides) if use.has("moving")}
    for name, part in staged.parts.items():
        if part.key in moving or not SQUARE.isdisjoint(part.note.adjectives):
            continue
        base, (rows, columns) = letter(part.key.base), name.shape
        if rows == columns != t.ONE and part.key not in transposed and base in (*_DIAGONAL, *_SYMMETRIC):
            yield ("transpose",) if base in _DIAGONAL else ()
        elif columns != t.ONE and part.key in transposed and base in _ORTHOGONAL:
            yield ()
        elif len(name.ranges) == 2 and name.ranges[0] == name.ranges[1] and base.upper() in ("K", "S", "W"):
            yield ("index",)


def _is_one_case(link: Link) -> bool:
    """Whether one member is differentiated by another with no delta in sight, as in the case i ≠ j."""
    used, written = variables(link.left), link.left.text + link.right.text
    moving, others = (
        {plain(use.node.sub) for use in used if use.key.lower == (None,) and use.has("moving") is role}
        for role in (True, False)
    )
    summed = {(index,) for index in re.findall(r"\\(?:sum|prod) ?_\{? ?(\w)", link.left.text)}
    return bool(moving and others - moving - summed) and not re.search(r"\\delta|cases|\\mathb[bf]\{[1I]", written)


def _has_tied_names(link: Link, staged: Staged) -> bool:
    """A random name may have known moments, μ may be the mean of a sample, q may be 1 - p, and a may be σ(z)."""
    reading = staged.readings[0]
    lawful = {item.claim.name for item in reading.context if isinstance(item.claim, t.Distributed)}
    bases = {letter(part.key.base) for name, part in staged.parts.items() if not name.inputs}
    primed = [Side(arguments(link.left, use)) for use in variables(link.left) if use.call and use.node.primes]
    return (
        any(name.random and name not in lawful for name in reading.claim.free)
        or (r"\mu" in bases and has(reading.claim, t.Reduce) and not has(reading.claim, t.Derivative, t.Apply))
        or {"p", "q"} <= bases
        or not letters(variables(*primed)) <= letters(variables(link.right))
    )


def _swaps_arguments(link: Link) -> bool:
    """Whether one side has both k(x, y) and k(y, x), which may be equal."""
    calls = {(use.key, plain(arguments(link.left, use))[1:-1]) for use in variables(link.left) if use.call}
    return any(len(inside) > 2 and inside != inside[::-1] and (key, inside[::-1]) in calls for key, inside in calls)


def _loses_normaliser(link: Link) -> bool:
    """The logarithm of a density is often written without its constant."""
    before, after = (set(plain(side.tokens)) for side in (link.left, link.right))
    return r"\pi" in before - after and not before.isdisjoint((r"\mathrm{log}", r"\mathrm{ln}"))


def _substitutes(link: Link) -> bool:
    """Whether an inference loses a name, as when a value is put in its place."""
    return link.is_arrow and not letters(variables(link.left)) <= letters(variables(link.right))


def _has_differentials(link: Link) -> bool:
    """Whether d always stands before a name or a bracket, outside any derivative or integral."""
    found = [(side, use) for side in (link.left, link.right) for use in variables(side) if use.key.latex() == "d"]
    return len(found) > 2 and all(
        use.call or any(other.token.start == use.token.end for other in variables(side)) for side, use in found
    )
