"""The shape of a lesson: its parts, the steps that are folded under its main line, and what its names mean."""

from collections.abc import Mapping
from itertools import groupby

from msgspec import Struct, field

from derivations.lessons.glossary import Glossary
from derivations.proofs.outline import Layout, Part
from derivations.proofs.writing import Proof, Row
from derivations.terms import Context, ForAll, Hypothesis, Name, Relation, Use


class Fold(Struct, frozen=True):
    title: str
    numbers: range  # of its steps

    def __str__(self) -> str:
        first, last = self.numbers[0], self.numbers[-1]
        return (f"step {first}" if first == last else f"steps {first}–{last}") + f": {self.title}"


class Outline(Struct, frozen=True):
    """Steps go by their numbers. A document's outline is empty."""

    parts: Mapping[int, Part] = {}
    folds: tuple[Fold, ...] = ()
    announced: Mapping[int, tuple[Name, ...]] = {}  # the names that the author introduces before a step
    assumed: Mapping[int, Context] = {}  # all the hypotheses that a step rests on
    declared: Context = ()  # the bounds, adjectives and laws that come with names
    defined: Mapping[int, Name] = {}
    glossary: Glossary = field(default_factory=Glossary)


def outline_of(proof: Proof) -> Outline:
    rows = dict(enumerate(proof.rows, 1))
    layouts = {number: row.layout for number, row in rows.items()}
    return Outline(
        {number: layout.part for number, layout in layouts.items() if layout.part},
        _folds(layouts),
        {number: layout.announced for number, layout in layouts.items()},
        {number: _assumed(row) for number, row in rows.items()},
        tuple(Hypothesis(fact.label, fact.claim) for fact in proof.declared),
        {number: name for number, row in rows.items() if (name := _defined(row))},
        _glossary([*(other.written[0] for other in proof.cited), proof]),
    )


def _folds(layouts: Mapping[int, Layout]) -> tuple[Fold, ...]:
    """Lines fold only under a later one of their own part."""
    last_shown = {layout.part: number for number, layout in layouts.items() if not layout.fold}
    folds = []
    for (part, title), run in groupby(layouts, lambda number: (layouts[number].part, layouts[number].fold)):
        numbers = list(run)
        if title and numbers[-1] < last_shown.get(part, 0):
            folds.append(Fold(title, range(numbers[0], numbers[-1] + 1)))
    return tuple(folds)


def _assumed(row: Row) -> Context:
    assumptions = row.fact.hypotheses if row.fact else ()
    return tuple(Hypothesis(item.label, item.claim) for item in assumptions if item.kind == "hypothesis")


def _defined(row: Row) -> Name | None:
    match row.kind, row.shown:
        case "definition", Relation(Use(name)) | ForAll(_, Relation(Use(name))):
            return name
    return None


def _glossary(proofs: list[Proof]) -> Glossary:
    rows = {name: row for proof in proofs for row in proof.rows if (name := _defined(row))}
    described = {name: words for proof in proofs for name, words in proof.meanings.items()}
    equations = {name: row.shown for name, row in rows.items() if not isinstance(row.shown, str)}
    reasons = {name: row.because for name, row in rows.items() if row.because and name not in described}
    return Glossary(described | reasons, equations, frozenset(described))
