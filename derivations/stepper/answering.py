"""The commands `try` and `quiz`: which step a student's line is meant for, and what follows from its mark."""

from contextlib import suppress

from derivations.lessons.attempts import Attempt
from derivations.lessons.line import Line
from derivations.lessons.scope import LessonError
from derivations.lessons.sheets import Row, note
from derivations.stepper.walk import Walk


def attempt(walk: Walk, tex: str) -> list[Row]:
    if not tex:
        raise LessonError(r"try needs a line of LaTeX, such as `try a^2 + 2ab + b^2` or `try \le 2 a^2 + 2 b^2`")
    if walk.hides(walk.line):
        attempt = walk.line.attempt(tex)
        walk.tries[walk.number] = _advances(attempt)
        return [
            *attempt.rows,
            *(walk.reveal("") if _advances(attempt) else [note("Try again, or Enter to see it.")]),
        ]
    following = walk.lesson.step(walk.number + 1) if walk.number < len(walk.lesson) else None
    if following is not None and following.continues:
        attempt = following.attempt(tex)
    else:
        attempt, following = _between_chains(walk, tex, following)
    if following is None or not _advances(attempt):
        return attempt.rows
    walk.seen.add(following.number)
    return [*attempt.rows, *walk.move(following.number)]


def _between_chains(walk: Walk, tex: str, following: Line | None) -> tuple[Attempt, Line | None]:
    """Where the next step starts afresh, the line may be meant for it, or may carry on from this one."""
    attempt = None
    if following is not None and following.relation is not None and not following.step.settled:
        with suppress(LessonError):
            attempt = following.attempt(tex)
    if attempt is None:
        return walk.line.extend(tex), None
    if not _advances(attempt):
        with suppress(LessonError):
            if (onward := walk.line.extend(tex)).correct or not walk.line.step.settled:
                return onward, None
    return attempt, following


def toggle_quiz(walk: Walk, argument: str) -> list[Row]:
    walk.quiz = {"on": True, "off": False}.get(argument, not walk.quiz)
    if not walk.quiz:
        return [note("The quiz is off."), *walk.move(walk.number)]
    walk.seen, walk.tries = set(range(1, walk.number + 1)), {}
    if walk.number == len(walk.lesson):
        walk.seen, walk.number = set(), 0
    ahead = (line.number for line in walk.lesson if line.number > walk.number and walk.hides(line))
    if (first := next(ahead, None)) is None:
        walk.quiz = False
        raise LessonError("no step is left that would make a question")
    rows = [note("Each line is now hidden until you have tried it. `quiz off` ends the quiz.")]
    return rows + [row for number in range(walk.number + 1, first + 1) for row in walk.move(number)]


def _advances(attempt: Attempt) -> bool:
    return attempt.correct and not attempt.idle
