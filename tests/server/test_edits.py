"""After any edits, however they interrupt its work, the server settles on the results of a cold `check`."""

import random
import re
import sys
from contextlib import contextmanager

import pytest
from lsprotocol.types import DiagnosticSeverity as Severity

from derivations.present.wording import headline, verdict_words
from derivations.running.run import Options, run
from derivations.server import memory
from derivations.server.document import SPARE, OpenDocument
from derivations.server.messages import Version
from derivations.server.reports import BADGES, judged

PROSE = [
    "Let $A$ be a symmetric matrix.",
    "Let $A$ be a square matrix, and $\\mathbf{x}$ a vector.",
    "Let $a > 0$.",
    "Suppose that $a = 2b$.",
    "Nothing follows from this.",
    "Then",
    "Expanding gives",
    "where $c = a + b$.",
    "where",
]
FORMULAS = [
    r"(a + b)^2 = (a + b)(a + b) = a^2 + 2ab + b^2",
    "\\begin{aligned}\n(a - b)^2 &= a^2 - 2ab + b^2 \\\\\n&\\ge 0\n\\end{aligned}",
    r"f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x}",
    r"\nabla f(\mathbf{x}) = 2 A \mathbf{x} .",
    r"c = a + b",
    r"c^2 - b^2 = a (a + 2b)",
    r"= a^2 + 2ab",
    r"|a| = (\sqrt{a})^2 = a",
    r"\twice{a} = a + a",
    r"g(a) = 2a + 2",
    r"g(a) = 2(a + 1)",
    r"\unheard = 1",
]
DIRECTIVES = [
    r"let a, b \in \mathbb{R}",
    r"let A \in \mathbb{R}^{n \times n}",
    "assume a > 0",
    "define c = a - b",
    *("wrong", "wrong 2", "trust", "given", "skip", "reset", "begin", "end", "forget a", "let"),
]
ROW_EDITS = [("+", "-"), ("-", "+"), ("2", "3"), ("3", "2"), ("= ", r"\le "), ("b", "c"), (")", ""), ("= ", "= 1 + ")]


def paragraph(chance, latex):
    def display(formula):
        return f"\\[\n{formula}\n\\]" if latex else f"$$\n{formula}\n$$"

    def theorem():
        claim, proof = (f"We have\n{display(formula)}" for formula in FORMULAS[-3:-1])
        if latex:
            return f"\\begin{{theorem}}\n{claim}\n\\end{{theorem}}\n\\begin{{proof}}\n{proof}\n\\end{{proof}}"
        return f"**Theorem.** {claim}\n\n**Proof.** {proof}\n∎"

    macro, directive = rf"\def\twice#1{{{chance.choice('23')} #1}}", chance.choice(DIRECTIVES)
    choices = {
        display(chance.choice(FORMULAS)): 8,
        chance.choice(PROSE): 5,
        f"% derive {directive}" if latex else f"<!-- derive {directive} -->": 3,
        macro if latex else f"${macro}$": 1,
        r"\section{More}" if latex else "## More": 1,
        theorem(): 1,
    }
    return chance.choices(list(choices), list(choices.values()))[0]


def versions(seed, latex):
    chance = random.Random(seed)
    parts = [paragraph(chance, latex) for _ in range(12)]
    while True:
        yield "\n\n".join(parts) + "\n"
        at, kind = chance.randrange(len(parts)), chance.choice(["row", "row", "row", "add", "replace", "delete", "cut"])
        if kind == "row":
            old, new = chance.choice(ROW_EDITS)
            found = [(n, each) for n, part in enumerate(parts) for each in re.finditer(re.escape(old), part)]
            for n, each in chance.sample(found, min(1, len(found))):
                parts[n] = parts[n][: each.start()] + new + parts[n][each.end() :]
        elif kind == "add" or len(parts) < 10:
            parts.insert(at, paragraph(chance, latex))
        elif kind == "cut":
            parts[at] = parts[at][:-1]
        else:
            parts[at : at + 1] = [paragraph(chance, latex)] * (kind == "replace")


def cold(path, text):
    path.write_text(text, "utf-8")
    return run([str(path)], Options())


class Interrupted(BaseException):
    pass


class Impatient:
    """Allows only so many tasks."""

    allowed = -1

    def begin(self, uri, task):
        self.allowed -= 1
        if self.allowed == 0:
            raise Interrupted

    @contextmanager
    def interruptible(self, reading=False):
        yield


@pytest.mark.parametrize("name", ["notes.md", "notes.tex"])
@pytest.mark.parametrize("seed", range(3))
def test_a_document_settles_on_the_results_of_a_cold_run(tmp_path, name, seed):
    chance, schedule, path = random.Random(seed), Impatient(), tmp_path / name
    document = OpenDocument(Version("uri", 0, path, True, ""), Options(), schedule)
    for revision, text in zip(range(30), versions(seed, name.endswith(".tex")), strict=False):
        document.turn_to(Version("uri", revision, path, True, text))
        if revision == 15:
            memory.release()
        schedule.allowed = chance.choice([-1, chance.randint(1, 12)])
        try:
            document.glance(lambda stage: judged(document))
            document.prepare()
            document.settle(lambda stage: judged(document))
        except Interrupted:
            continue
        assert judged(document) == cold(path, text), text


@pytest.mark.parametrize("name", ["notes.md", "notes.tex"])
def test_the_editor_is_shown_what_check_finds_after_bursts_of_edits(editor, name):
    chance, texts = random.Random(name), versions(name, name.endswith(".tex"))
    for _ in range(10):
        for _ in range(chance.randint(1, 5)):
            editor.send(name, text := next(texts))
            editor.pause(chance.choice([0, 0.005, 0.03]))
        errors = [each for each in editor.settled(name) if each.severity == Severity.Error]
        hints, found = editor.hints(name), cold(editor.folder / name, text)
        failing = [found.results[position] for position in found.failures]
        assert [(each.range.start.line + 1, each.message.split("\n")[0]) for each in errors] == [
            *((problem.line, problem.message) for problem in found.errors),
            *((result.place.line, f"{result.verdict}: {headline(result)}") for result in failing),
        ]
        assert [(hint.position.line + 1, hint.tooltip) for hint in hints] == [
            (result.place.line, verdict_words(result))
            for result in found.results
            if verdict_words(result) in BADGES and result not in failing
        ]


def test_memory_is_level_over_edits(tmp_path):
    def blocks_after(numbers):
        for number in numbers:
            text = f"Let $a > 0$. Then\n\n$$ (a + {number})^2 = a^2 + {2 * number} a + {number**2} $$\n"
            document.turn_to(Version("uri", number, path, True, text))
            document.glance(lambda stage: None)
            document.prepare()
            document.settle(lambda stage: None)
        memory.release()
        return sys.getallocatedblocks()

    path = tmp_path / "notes.md"
    document = OpenDocument(Version("uri", 0, path, True, ""), Options(), Impatient())
    before = blocks_after(range(1, SPARE + 10))
    assert blocks_after(range(SPARE + 10, SPARE + 110)) - before < 1000  # one edit's steps alone take hundreds
