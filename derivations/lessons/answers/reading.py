"""The claims in a student's answer, which may be text or a sympy object, and may lack its left side."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from msgspec.structs import replace

from derivations.latex.expansion.formulas import expand
from derivations.latex.expansion.snapshots import Macros
from derivations.latex.heads import Head
from derivations.latex.layout import ARROWS
from derivations.latex.meaning.attempt import Memory
from derivations.latex.parse import SIGNS as READ_SIGNS
from derivations.latex.reader import Reader, Unreadable
from derivations.latex.scope import Binding
from derivations.latex.tokens import outermost, spell
from derivations.lessons.answers.spelling import Spelling
from derivations.lessons.scope import LessonError, typed
from derivations.printing.layout import SIGNS
from derivations.steps import Reading
from derivations.terms import ONE, And, Filled, Implies, Misshapen, Name, Node, Relation, Rounded, ShapeError, Term, Use
from derivations.terms.build import define, relate

Link: TypeAlias = tuple[Reading, ...]  # the meanings of one relation, the likeliest first
_LEFT = r"\mathrm{leftside}"
_SHAPES = "the shapes do not fit: {}; check each transpose, and the order of each product"


def links_in(answer: Any, spelling: Spelling, start: Relation | None, macros: Macros | None = None) -> list[Link]:
    """An answer without a left side takes that of `start`, and its sign if it has none."""
    try:
        if not isinstance(answer, str):
            return [(_of_object(answer, spelling, start),)]
        if macros and "\\" in answer:
            answer = spell(expand(answer, macros.expander()).whole())
        return _of_text(answer, spelling, start)
    except Unreadable as error:
        raise LessonError(f"cannot read that: {error}") from error
    except ShapeError as error:
        raise LessonError(_SHAPES.format(error)) from error


def _of_object(answer: Any, spelling: Spelling, start: Relation | None) -> Reading:
    from derivations.stock import Untranslatable, from_sympy  # sympy takes time to load

    try:
        node = from_sympy(answer, spelling.names, spelling.context)
    except Untranslatable as error:
        raise LessonError(f"cannot read that: {error}") from error
    if isinstance(node, Term):
        node = relate(_needed(start).left, _needed(start).sign, node)
    return _known(Reading(node), spelling.names)


def _needed(start: Relation | None) -> Relation:
    if start is None:
        raise LessonError("there is no left side to carry on from here; write a whole statement, such as a = b")
    return start


def _of_text(text: str, spelling: Spelling, start: Relation | None) -> list[Link]:
    """By the first way to spell it that can be read."""
    errors: list[ValueError] = []
    for meanings in spelling.meanings(text):
        found = []
        for tex in meanings:
            try:
                found.append(_links(tex, spelling, start))
            except (Unreadable, ShapeError, LessonError) as error:
                errors.append(error)
        if found:
            return [sum(link, ()) for link in zip(*found, strict=True)]
    raise errors[-1]


def _links(tex: str, spelling: Spelling, start: Relation | None) -> list[Link]:
    reader: Reader = spelling.reader.copy()
    tokens = [token for token in reader.tokens(tex) if token.text != "&"]
    signs = [position for position, text in outermost(tokens) if text in READ_SIGNS or text in ARROWS]
    words = [position for position, text in outermost(tokens) if text.startswith((r"\text{", r"\quad"))]
    left = None
    if not tokens:
        raise Unreadable("there is no formula")
    if not signs or not signs[0] or (words and 0 < words[0] < signs[0]):
        left = define(_LEFT, _needed(start).left)
        reader.scope.add(Binding(Head(_LEFT), left))
        tex = f"{_LEFT} {SIGNS[_needed(start).sign] * (signs[:1] != [0])} {tex}"
    memory, links = Memory(), []
    for link in reader.links(tex):
        memory = memory if link.position else Memory()
        memory.begin_step()
        if link.sign.text == r"\approx" and link.right.text.isdecimal():  # the reader rounds only to a decimal
            readings: Link = (
                Reading(Rounded(reader.expression(link.left.text), reader.expression(link.right.text), ONE)),
            )
        else:
            readings = reader.readings(link, memory)
        links.append(tuple(_finished(reading, spelling, left) for reading in readings))
    if not links:
        raise Unreadable("there is no formula")
    return links


def _finished(reading: Reading, spelling: Spelling, left: Name | None) -> Reading:
    """With the true left side, and with any condition beside it as its premise."""

    def restored(node: Node) -> Any:
        return node.name.body if isinstance(node, Use) and node.name is left else node.map(restored)

    claim = reading.claim
    if isinstance(claim, Relation) and isinstance(claim.left, Filled) and left and claim.left.value == left.use:
        raise ShapeError("compare", left.shape, claim.right.shape)
    claim = restored(claim)
    if isinstance(claim, Misshapen):
        raise LessonError(_SHAPES.format(claim.message))
    if premises := tuple(item.claim for item in reading.context if item not in spelling.context):
        claim = Implies(And(premises) if premises[1:] else premises[0], claim)
    return _known(replace(reading, claim=claim, context=(), guesses=(), notations=()), spelling.names)


def _known(reading: Reading, names: Sequence[Name]) -> Reading:
    """A name that the lesson lacks is far more often a slip than a new variable."""
    if unknown := [name for name in reading.claim.free if name not in names and name.field != "integer"]:
        stem = typed(unknown[0].latex).partition("_")[0].partition("^")[0]
        if family := next((name for name in names if name.ranges and typed(name.latex) == stem), None):
            raise LessonError(f"{stem} needs {len(family.ranges)} {'indices' if family.ranges[1:] else 'index'} here")
        known = ", ".join(dict.fromkeys(typed(name.latex) for name in names))
        raise LessonError(f"{typed(unknown[0].latex)} is not a name here; the names are {known}")
    return reading
