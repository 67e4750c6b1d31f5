import subprocess
import sys
from pathlib import Path

import pytest

from derivations.running.units import Source


class Project:
    """A folder to work in, with a cache of its own beside it."""

    TRUE = "(a + b)^2 = a^2 + 2ab + b^2"
    FALSE = "(a + b)^2 = a^2 + b^2"
    OPEN = r"a + b = \mystery{b}"

    def __init__(self, cache):
        self.cache = cache

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
        return name

    def notes(self, *displays, name="notes.md", directives=r"let a, b \in \mathbb{R}"):
        """The first display is on line 5, and each other two lines further."""
        return self.write(name, f"<!-- derive\n{directives}\n-->\n\n" + "".join(f"$${tex}$$\n\n" for tex in displays))

    def proof(self, body="", name="proof.py", head="", right="2 * x"):
        return self.write(name, PROOF.format(head=head, right=right, body=body))

    def start(self, *arguments, program=("-m", "derivations"), **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen([sys.executable, *program, *arguments], **pipes | options)

    def command(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            output = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, *output)


PROOF = '''\
from derivations.proofs import derivation
from derivations.terms.build import equal
{head}

@derivation(source="a test")
def doubling(d):
    """Adding a number to itself doubles it."""
    x = d.real("x")
    d.show(equal(x + x, {right}), "collect")
{body}
'''


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "book" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "book")
    monkeypatch.setenv("DERIVATIONS_CACHE_DIR", str(tmp_path / "cache"))
    return Project(tmp_path / "cache")


@pytest.fixture
def checked(monkeypatch):
    """The steps and derivations that have really been checked in this process, as written."""
    seen, check = [], Source.check

    def counting(source, number, seed):
        seen.append(source.outline.units[number].written)
        return check(source, number, seed)

    monkeypatch.setattr(Source, "check", counting)
    return seen
