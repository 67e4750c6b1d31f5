"""`derivations step`: a walk through a derivation, in a terminal or from a pipe. No slip loses the place."""

import sys
from pathlib import Path

from derivations.lessons.opening import open_lesson
from derivations.lessons.scope import LessonError
from derivations.running.outcome import UsageError
from derivations.stepper import terminal
from derivations.stepper.commands import obey
from derivations.stepper.walk import Walk


def main(target: str, seed: int = 0, side_files: Path | None = None) -> int:
    try:
        walk = Walk(open_lesson(target, seed, side_files))
    except LessonError as error:
        raise UsageError(str(error)) from error
    if not walk.lesson.steps:
        raise UsageError(f"{walk.lesson.title} has no steps to walk through; `derivations check` runs its experiments")
    commands = (
        terminal.typed_commands(walk) if sys.stdin.isatty() and sys.stdout.isatty() else terminal.piped_commands()
    )
    terminal.show(walk.run(walk.welcome))
    for command in commands:
        terminal.show(obey(walk, command))
        if walk.finished:
            break
    return 0
