"""The commands `try` and `quiz`: which step a student's line is meant for, and what follows from its mark."""

from contextlib import suppress

from derivations.lessons.attempts import Attempt
from derivations.lessons.line import Line
from derivations.lessons.scope import LessonError
from derivations.lessons.sheets import Row, note
from derivations.stepper.walk import Walk


def attempt(walk: Walk, answer: str) -> list[Row]:
    if not answer:
        raise LessonError("try needs a line, such as `try a^2 + 2ab + b^2` or `try <= 2 a**2 + 2 b**2`")
    if walk.hides(walk.line):
        attempt = walk.line.attempt(answer)
        walk.tries[walk.number] = attempt.answers
        return [*attempt.rows, *(walk.reveal("") if attempt.answers else [note("Try again, or Enter to see it.")])]
    attempt, meant = _set_against(walk.line, walk.following, answer)
    if meant is None or not (attempt.answers or (attempt.helps and not walk.hides(meant))):
        return attempt.rows
    if walk.hides(meant):
        walk.tries[meant.number] = True
    walk.seen.add(meant.number)
    return [*attempt.rows, *walk.move(meant.number)]


def _set_against(line: Line, following: Line | None, answer: str) -> tuple[Attempt, Line | None]:
    """The mark, and the next step if the answer is meant for that.

    Where the next step starts afresh, an answer that is true only as a sequel to this line is taken as one. So is a
    false one before a definition, which nobody is asked to foresee.
    """
    if following is None or following.step.expected:
        return line.extend(answer), None
    try:
        attempt = following.attempt(answer)
    except LessonError as error:
        try:
            return line.extend(answer), None
        except LessonError:
            raise error from None
    before, after = line.relation, following.relation
    if not attempt.helps and (before is None or after is None or before.right != after.left):
        with suppress(LessonError):
            onward = line.extend(answer)
            repeats = onward.idle and not attempt.correct and onward.claim.free
            if onward.answers or repeats or following.step.settled:
                return onward, None
    return attempt, following


def toggle_quiz(walk: Walk, argument: str) -> list[Row]:
    walk.quiz = {"on": True, "off": False}.get(argument, not walk.quiz)
    if not walk.quiz:
        return [note("The quiz is off."), *walk.move(walk.number)]
    walk.seen, walk.tries = set(range(1, walk.number + 1)), {}
    if walk.following is None:
        walk.seen, walk.number = set(), 0
    ahead = [entry.line for entry in walk.lesson.entries if entry.line.number > walk.number]
    if (first := next(filter(walk.hides, ahead), None)) is None:
        walk.quiz = False
        raise LessonError("no step is left that would make a question")
    rows = [note("Each line is now hidden until you have tried it. `quiz off` ends the quiz.")]
    return rows + [row for line in ahead if line.number <= first.number for row in walk.move(line.number)]
