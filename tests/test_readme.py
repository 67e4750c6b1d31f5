"""The README's example, and the links between the pages."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from derivations.kernel.lemmas import LEMMAS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_example_prints_what_the_readme_shows(tmp_path):
    pattern = r"```markdown\n(.*?)```\n\n```console\n\$ derivations check notes.md\n(.*?)```"
    notes, shown = re.search(pattern, PAGES[0].read_text("utf-8"), re.S).groups()
    (tmp_path / "notes.md").write_text(notes, "utf-8")
    command = [sys.executable, "-m", "derivations", "check", "notes.md"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (1, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!http)([\w./-]+)(?:#[\w-]+)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_architecture_lists_the_kernels_lemmas():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8").replace("\\|", "|")
    assert [name for name, statement in LEMMAS.items() if f"| `{name}` | {statement} |" not in page] == []
