"""The stepper's keyboard and screen: line editing and colour in a terminal, plain lines through a pipe."""

import io
import re
import shutil
import sys
from collections.abc import Iterator

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.styles import Style
from prompt_toolkit.utils import get_cwidth

from derivations.lessons.numbers import variables
from derivations.lessons.scope import typed
from derivations.lessons.sheets import Row, lay_out
from derivations.present.safe import printable
from derivations.stepper.commands import COMMANDS
from derivations.stepper.walk import Walk

STYLE = Style.from_dict(
    {
        **dict.fromkeys(("proved", "tested"), "ansigreen"),
        **dict.fromkeys(("refuted", "suspect"), "ansired"),
        **dict.fromkeys(("open", "conditional", "assumed"), "ansiyellow"),
        **dict.fromkeys(("label", "given", "definition"), "ansicyan"),
        "heading": "bold",
        "changed": "bold underline ansimagenta",
        "faint": "italic",
        "prompt": "bold ansicyan",
    }
)
PIPED_WIDTH = 100
LATEX_COMMANDS = (r"\frac{", r"\sqrt{", r"\sum_", r"\exp(", r"\log", r"\top", r"\mathbb{E}[", r"\operatorname{tr}(")


def show(rows: list[Row]) -> None:
    if sys.stdout.isatty():
        lines = lay_out(rows, shutil.get_terminal_size().columns - 1)
        pieces = [(f"class:{style}", words) for line in lines for style, words in (*line, ("", "\n"))]
        print_formatted_text(FormattedText(pieces), style=STYLE)
        return
    for line in lay_out(rows, PIPED_WIDTH):
        print("".join(words for _, words in line))
        if any(style == "changed" for style, _ in line):
            print("".join((" ", "^")[style == "changed"] * get_cwidth(words) for style, words in line).rstrip())
    print(flush=True)


def piped_commands() -> Iterator[str]:
    """The lines of standard input, each echoed so that the output reads as a transcript."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    for line in sys.stdin:
        print(f"> {printable(line.strip())}".rstrip())
        yield line


def typed_commands(walk: Walk) -> Iterator[str]:
    session: PromptSession[str] = PromptSession(
        completer=Completions(walk), complete_while_typing=False, style=STYLE, reserve_space_for_menu=4
    )
    while True:
        try:
            yield session.prompt([("class:prompt", f"{'quiz ' * walk.quiz}{walk.number}/{len(walk.lesson)}> ")])
        except KeyboardInterrupt:
            show([Row("", f"You are still on step {walk.number}. `quit` or Ctrl-D leaves.", style="faint")])
        except EOFError:
            return


class Completions(Completer):
    """Commands, then hypotheses after `drop`, names after `numbers`, and LaTeX after `try`."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        word, space, rest = document.text_before_cursor.lstrip().partition(" ")
        begun, options = self.options(word, rest) if space else (word, list(COMMANDS))
        for option in dict.fromkeys(options):
            if option.startswith(begun):
                yield Completion(
                    printable(option), -len(begun), display_meta=None if space else COMMANDS[option].summary
                )

    def options(self, command: str, rest: str) -> tuple[str, list[str]]:
        """The word that is being typed, and what it may become."""
        lesson = self.walk.lesson
        match command:
            case "drop":
                return rest.rpartition(";")[2].lstrip(), [item.label for item in lesson.hypotheses]
            case "numbers":
                names = [f"{typed(name.latex)} = " for name in variables(self.walk.line)]
                return re.split(r"[\s,]", rest)[-1], [*names, "new", "reset"]
            case "try" if begun := re.search(r"\\[a-zA-Z]*(\{[a-zA-Z]*)?$", rest):
                return begun[0], [*(name.latex.replace(r"\bullet", "l") for name in lesson.names), *LATEX_COMMANDS]
            case "quiz":
                return rest, ["on", "off"]
        return rest, []
