"""Measures the language server through a real client, and prints the tables of docs/editors.md.

    pip install ".[benchmark]"
    python benchmarks/server.py [DOCUMENT ...] [--edits N] [--memory-edits N]

Each edit adds a number to the right side of a random step, and nothing is saved. With no document, one is generated.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from speed import COLD, once

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from editor import Editor

SIGN = re.compile(r"(?:=|<|>|\\[lg]eq?(?![A-Za-z]))(?:\s*&)?")
SECTION = r"""
## Section {n}

Let $A$ be a symmetric matrix, let $\mathbf{{b}}$ be a vector, and define
$$ f(\mathbf{{x}}) = {k} \mathbf{{x}}^\top A \mathbf{{x}} + \mathbf{{b}}^\top \mathbf{{x}} . $$
Its gradient is then
$$ \nabla f(\mathbf{{x}}) = {twice} A \mathbf{{x}} + \mathbf{{b}} . $$
For real numbers $u$ and $v$, we expand the square:
$$
\begin{{aligned}}
(u + {k} v)^2 - u^2 &= (u + {k} v)(u + {k} v) - u^2 \\
&= {twice} u v + {square} v^2 \\
&\ge {twice} u v .
\end{{aligned}}
$$
"""


def chapter(sections: int) -> str:
    return "".join(SECTION.format(n=n, k=n + 1, twice=2 * n + 2, square=(n + 1) ** 2) for n in range(1, sections + 1))


def processes(editor: Editor) -> list[psutil.Process]:
    """The server, and then its worker."""
    server = psutil.Process(editor.process.pid)
    return [server, max(server.children(), key=lambda child: child.memory_info().rss)]


def cpu(both: list[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in both)


def latency(path: Path, edits: int, chance: random.Random) -> str:
    """From an edit to the diagnostics of its display, and to those of the whole document."""
    cold, lines = once([*COLD, str(path)]), path.read_text("utf-8-sig").split("\n")
    steps = [step for step in json.loads(cold.output)["steps"] if step["file"] == str(path)]
    signs = {step["line"] - 1: SIGN.match(lines[step["line"] - 1], step["column"] - 1) for step in steps}
    rows = [(line, sign.end()) for line, sign in signs.items() if sign]
    shown, walls, settled = [], [], []
    with Editor(path.parent, "--no-cache") as editor:
        editor.write(path.name, "\n".join(lines))
        both, uri = processes(editor), editor.uri(path.name)
        for line, column in chance.choices(rows, k=edits):
            lines[line] = f"{lines[line][:column]} {chance.randint(2, 99)} +{lines[line][column:]}"
            used, started = cpu(both), time.perf_counter()
            editor.send(path.name, "\n".join(lines))
            editor.until(lambda: editor.stages[uri].keys() & {"edited", "settled"})
            walls.append(time.perf_counter() - started)
            shown.append(cpu(both) - used)
            editor.settled(path.name)
            settled.append(cpu(both) - used)
    ratios = median(shown) / cold.cpu, median(walls) / cold.wall, max(shown) / cold.cpu, median(settled) / cold.cpu
    figures = f"{len(steps)} | {cold.cpu:.1f} s | {1000 * median(shown):.0f} ms"
    return f"| {path.name} | {figures} | {' | '.join(f'{ratio:.3f}' for ratio in ratios)} |"


def memory(folder: Path, edits: int, chance: random.Random) -> None:
    """No edit gives a text that has been seen before."""
    text = chapter(1)
    with Editor(folder, "--no-cache") as editor:
        editor.write("memory.md", text)
        both = processes(editor)
        for number in range(1, edits + 1):
            end = chance.choice([sign.end() for sign in SIGN.finditer(text)])
            editor.write("memory.md", f"{text[:end]} {number} - {number} +{text[end:]}")
            editor.hints("memory.md")
            if number % max(1, edits // 5) == 0 or number == edits // 10:
                print(f"| {number} | {' | '.join(f'{each.memory_info().rss / 2**20:.0f} MB' for each in both)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("documents", nargs="*", type=Path)
    parser.add_argument("--edits", type=int, default=21, help="of each document (default: 21)")
    parser.add_argument("--memory-edits", type=int, default=1000, help="of a small one (default: 1000)")
    call = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (generated := Path(folder, "generated.md")).write_text(chapter(40), "utf-8")
        if call.edits:
            print("| document | steps | cold `check` | an edit | ratio | on the clock | slowest edit | until settled |")
            print("| --- " * 8 + "|")
            for path in call.documents or [generated]:
                print(latency(path.absolute(), call.edits, random.Random(0)), flush=True)
        if call.memory_edits:
            print("\n| edits | server | worker |\n| --- | --- | --- |")
            memory(Path(folder), call.memory_edits, random.Random(0))


if __name__ == "__main__":
    main()
