"""The table of commands, and which of them a typed line means."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple

from derivations.lessons.scope import LessonError, typed
from derivations.lessons.sheets import Row, note
from derivations.stepper import answering, probing
from derivations.stepper.walk import Walk


def obey(walk: Walk, command: str) -> list[Row]:
    word, argument = [*command.strip().split(maxsplit=1), "", ""][:2]
    if word.isdecimal() and not (argument or walk.quiz):
        word, argument = "goto", word
    elif _is_answer(walk, word, argument):
        word, argument = "try", command.strip()
    return walk.run(lambda: _command(word.lower()).action(walk, argument))


def _is_answer(walk: Walk, word: str, argument: str) -> bool:
    """A formula needs no `try`. In a quiz, nor does a name that is also the start of a command."""
    if word.lower() in (*COMMANDS, "", "?", "exit", "show", "hint"):
        return False
    if not (word.isascii() and word.isalpha()) or argument.startswith(tuple("=+-−*/@^<>≤≥")):
        return True
    is_name = word in (typed(name.latex) for name in walk.lesson.names)
    is_near = any(name.startswith(word.lower()) for name in COMMANDS) or get_close_matches(word, COMMANDS, cutoff=0.75)
    return walk.quiz and ((is_name and not argument.isdecimal()) or not is_near)


def _help(walk: Walk, _: str) -> list[Row]:
    rows = [Row(f"{word} {command.usage}".strip(), command.summary) for word, command in COMMANDS.items()]
    return [*rows, note("Tab completes, and ↑ recalls. Ctrl-C cancels without losing your place.")]


class Command(NamedTuple):
    action: Callable[[Walk, str], list[Row]]
    usage: str
    summary: str


COMMANDS = {
    "next": Command(Walk.next, "", "the next step (or just Enter)"),
    "back": Command(Walk.back, "", "the step before"),
    "goto": Command(Walk.goto, "N", "step N"),
    "list": Command(Walk.overview, "", "the outline, with its names and hypotheses"),
    "unfold": Command(Walk.unfold, "", "go through the steps that are folded under this one; also `unfold all`"),
    "names": Command(Walk.names, "", "what the names in this step stand for; also `names g`"),
    "why": Command(Walk.why, "", "the hypotheses and lemmas that this step used, and its working"),
    "numbers": Command(
        probing.numbers, "", "both sides on small values; also `numbers a = 2, x = [1, 3]`, `numbers new`"
    ),
    "drop": Command(probing.drop, "HYPOTHESIS", "recheck without it, and see which step breaks"),
    "try": Command(answering.attempt, "LINE", "propose the next line, in LaTeX, as printed, or as in Python"),
    "quiz": Command(answering.toggle_quiz, "", "hide each line until you have tried it (`quiz off` stops)"),
    "reveal": Command(Walk.reveal, "", "show this step, even if the quiz hides it"),
    "help": Command(_help, "", "this list"),
    "quit": Command(Walk.quit, "", "leave (or Ctrl-D)"),
}
ALIASES = {"": "next", "n": "next", "q": "quit", "exit": "quit", "?": "help", "show": "reveal", "hint": "why"}


def _command(word: str) -> Command:
    """The command that `word` is, or alone begins."""
    begun = [name for name in COMMANDS if name.startswith(ALIASES.get(word, word))]
    if len(begun) == 1:
        return COMMANDS[begun[0]]
    close = begun or get_close_matches(word, COMMANDS, n=1)
    advice = (
        f"did you mean {' or '.join(close)}?" if close else "`help` lists them, and a line of yours goes after `try`."
    )
    raise LessonError(f"There is no command {word[:40]!r}; {advice}")
