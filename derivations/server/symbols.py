"""What a symbol is at one point of a document, and which line says so: a directive, a definition or the prose."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from derivations.documents.contents import Contents
from derivations.latex.errors import Unreadable
from derivations.latex.expansion.formulas import Formula
from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.scope import Scope
from derivations.latex.tokens import Tokens, split
from derivations.present.wording import location
from derivations.reading.blocks import Directive
from derivations.reading.context.declarations import declaration
from derivations.reading.context.environment import Environment
from derivations.reading.evidence.notes import SQUARE, Note
from derivations.reading.names.mentions import Mention, mentions
from derivations.results import Result
from derivations.server.messages import Point
from derivations.terms import Name

_KINDS = ("a scalar", "a vector", "a matrix")
_SAID = SQUARE | {  # the reader has more adjectives, for its own use
    *("integer", "complex", "function", "random", "constant", "independent", "normalised", "unit"),
    *("positive", "nonnegative", "negative", "nonzero", "full-row-rank", "full-column-rank"),
}


class Meaning(NamedTuple):
    label: str
    text: str
    source: Point | None = None


def mention_at(environment: Environment, formula: Formula, offset: int) -> Mention | None:
    """The name whose letter stands at an offset of a formula."""
    found = (use for tokens in _sides(environment, formula) for use in mentions(Side(tokens)))
    return next((use for use in found if use.token.start <= offset < use.token.end), None)


def _sides(environment: Environment, formula: Formula) -> list[Tokens]:
    """Those of its links; and for a formula that is no step, such as a list of names, whatever stands between signs."""
    reader, sides = environment.declared, list[Tokens]()
    with suppress(Unreadable):
        sides += split(reader.tokens(formula), {*SIGNS, ",", ".", ":", "&", "\\\\"})
        links = reader.copy(scope=False).links(formula)
        sides[:0] = (tokens for link in links for tokens in (link.left.tokens, link.right.tokens, *link.conditions))
    return sides


def meanings(
    use: Mention, environment: Environment, contents: Contents, block: int, results: Sequence[Result]
) -> list[Meaning]:
    """`environment` is that after its block, and `results` are those of its display."""
    if use.has("bound"):
        return []
    scope = environment.declared.scope
    if (name := declaration(scope, use)) and (declared := list(_declared(name, scope, contents, block))):
        return declared
    found, rank = (
        [*_stated(use, environment, contents), *_guessed(use, results)],
        environment.knowledge.ranks.get(use.key),
    )
    return found or ([] if rank is None else [Meaning("read so far as", _KINDS[rank])])


def _declared(name: Name, scope: Scope, contents: Contents, block: int) -> Iterator[Meaning]:
    """Its directive, and those that assume more of it."""
    sources = [binding.source for binding in scope if binding.name is name]
    sources += (each.label for each in scope.hypotheses if name in each.claim.free)
    directives = ((n, each) for n, each in enumerate(contents.blocks[:block]) if isinstance(each, Directive))
    latest = {" ".join(directive.text.split()): number for number, directive in directives}
    for source in filter(latest.__contains__, dict.fromkeys(sources)):
        site = contents.sites[latest[source]]
        if site.file == contents.origins.file:
            yield Meaning(f"directive on line {site.line}", source, (site.line - 1, 0))
        else:
            yield Meaning("directive", f"{source} ({location(site.file, None, site.line)})")


def _stated(use: Mention, environment: Environment, contents: Contents) -> Iterator[Meaning]:
    def at(origin: str, label: str, text: str) -> Meaning:
        if not origin or origin not in contents.origins:
            return Meaning(label, text)
        place = contents.origins.place(origin)
        return Meaning(f"{label} on line {place.line}", text, (place.line - 1, place.column - 1))

    if fact := environment.knowledge.definition(use):
        yield at(fact.root.origin, "defined" if fact.root.origin else "by convention", fact.root.written)
    note = environment.knowledge.note(use.key)
    said = [*_shape(note), *filter(None, [", ".join(_qualities(note))])]
    if said:  # a note keeps the origin of its first part only
        yield at(note.origin, "stated", said[0])
        yield from (Meaning("also", more) for more in said[1:])


def _shape(note: Note) -> Iterator[str]:
    if note.rank is not None:
        sizes = " × ".join(size.text.strip() for size in note.sizes)
        yield (
            "a function, whose value is " * bool(note.signature) + _KINDS[note.rank] + f" of size {sizes}" * bool(sizes)
        )


def _qualities(note: Note) -> list[str]:
    law = [rf"\sim {note.law.text.strip()}"] if note.law else []
    return [*sorted(note.adjectives & _SAID), *note.qualities, *law]


def _guessed(use: Mention, results: Sequence[Result]) -> list[Meaning]:
    """How the steps of its display were read."""
    index = r"_\{[a-z,]+\}|\^\{[(\[]?[a-z,]+[)\]]?\}"
    wanted = re.sub(index, "_", use.key.latex())
    guesses = dict.fromkeys(guess for result in results for guess in result.guesses)
    return [Meaning("read as", x) for x in guesses if re.sub(index, "_", x.partition(" is ")[0]) == wanted][:1]
