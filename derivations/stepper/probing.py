"""The commands `numbers` and `drop`, which put a step to the test."""

from derivations.lessons.numbers import variables
from derivations.lessons.scope import LessonError, named, typed
from derivations.lessons.sheets import Row, note
from derivations.stepper.values import read_values
from derivations.stepper.walk import Walk


def numbers(walk: Walk, argument: str) -> list[Row]:
    """Values that were set stay set on later steps, for as long as they meet those steps' hypotheses."""
    if argument in ("new", "reset"):
        walk.chosen, walk.draw, argument = {}, walk.draw + 1 if argument == "new" else 0, ""
    names = variables(walk.line)
    given = {named(word, names).latex: value for word, value in read_values(argument).items()}
    kept = {name.latex: walk.chosen[name.latex] for name in names if name.latex in walk.chosen}
    try:
        answer = walk.line.numbers(kept | given, seed=walk.draw)
    except LessonError:
        if kept.keys() <= given.keys():
            raise
        answer, walk.chosen = walk.line.numbers(given, seed=walk.draw), {}
    walk.chosen |= {} if answer.broken else given
    example = next((name for name in names if not (name.inputs or name.within)), None)
    advice = (
        f"Set a value with `numbers {typed(example.latex)} = …`, or draw others with `numbers new`." if example else ""
    )
    return [*answer.rows, note(advice)] if advice and not (given or walk.chosen) else answer.rows


def drop(walk: Walk, argument: str) -> list[Row]:
    labels = list(dict.fromkeys(item.label for item in walk.lesson.hypotheses))
    if labels and not argument:
        raise LessonError(f"drop which hypothesis? There {'are' if len(labels) > 1 else 'is'}: {'; '.join(labels)}")
    dropped = walk.lesson.drop(*map(str.strip, argument.split(";")))
    return dropped.shown(hidden={line.number for line, _ in dropped.broken if walk.hides(line)})
