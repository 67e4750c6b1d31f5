"""Measures the command's speed beside its peers, and prints the table of docs/performance.md.

    pip install ".[benchmark]"
    python benchmarks/speed.py [CASES.jsonl ...]

Every figure is of whole processes, workers included. It needs Linux or macOS, for `wait4`.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
COMMAND = [sys.executable, "-m", "derivations"]
CHECK = [*COMMAND, "check", "--format", "json"]
COLD = [*CHECK, "--no-cache", "--jobs", "1"]
Row = tuple[str, str, str, float, str]  # the measure, ours, the other, their ratio, the target


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    output: str


def once(command: list[str]) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    if not output:
        sys.exit(f"no output, and status {os.waitstatus_to_exitcode(status)}, from {' '.join(command[:6])}")
    return Cost(
        usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output
    )


def measure(repeats: int, *commands: list[str]) -> list[Cost]:
    """The medians of each command, run in turn so that they share the machine's moods."""
    rounds = [[once(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(*(median(getattr(cost, name) for cost in costs) for name in ("cpu", "wall", "megabytes")), costs[0].output)
        for costs in zip(*rounds, strict=True)
    ]


def write(name: str, text: str) -> str:
    Path(name).write_text(text, "utf-8")
    return name


def markdown(directives: list[str], tex: str) -> str:
    return "<!-- derive\n" + "\n".join(["reset", *directives]) + f"\n-->\n\n$$\n{tex}\n$$\n\n"


def files_of(cases: list[dict]) -> list[str]:
    return [write(f"case{case['number']}.md", markdown(case["context"], case["tex"])) for case in cases]


def book(cases: list[dict], steps: int) -> str:
    """The cases one after another, and round again, until there are that many steps."""
    text, endless = [], cycle(cases)
    while steps > 0:
        case = next(endless)
        text.append(markdown(case["context"], case["tex"]))
        steps -= case["steps"]
    return "".join(text)


def growing(steps: int) -> str:
    """A file in which every step declares one more name and forgets none."""
    return "<!-- derive let b > 0 -->\n\n" + "".join(
        f"<!-- derive let a_{{{n}}} > 0 -->\n\n$$ (a_{{{n}}} + b)^2 \\ge a_{{{n}}}^2 + b^2 - {n} $$\n\n"
        for n in range(1, steps + 1)
    )


def we_get_right(cases: list[dict]) -> list[dict]:
    names, verdicts = files_of(cases), defaultdict(list)
    for step in json.loads(once([*COLD, *names]).output)["steps"]:
        verdicts[step["file"]].append(step["verdict"])

    def is_right(case: dict, found: list[str]) -> bool:
        unpassed = [(n, verdict) for n, verdict in enumerate(found, 1) if verdict not in ("proved", "tested")]
        wrong = case["wrong_step"]
        return len(found) == case["steps"] and unpassed[:1] == ([(wrong, "refuted")] if wrong else [])

    return [case for case, name in zip(cases, names, strict=True) if is_right(case, verdicts[name])]


def against_peers(cases: list[dict], options: argparse.Namespace) -> Iterator[Row]:
    def peer_command(peer: str, chosen: list[dict]) -> list[str]:
        return [options.peers, str(HERE / "peers.py"), peer, write("cases.jsonl", "\n".join(map(json.dumps, chosen)))]

    ours = we_get_right(cases)
    for peer in ("Math-Verify", "sympy"):
        theirs = json.loads(once(peer_command(peer, cases)).output)
        shared = [case for case in ours if case["id"] in theirs]
        print(f"Of {len(cases)} cases, we get {len(ours)} right and {peer} {len(theirs)}.", file=sys.stderr)
        if shared:
            us, them = measure(options.repeats, [*COLD, *files_of(shared)], peer_command(peer, shared))
            steps = sum(case["steps"] for case in shared)
            name = f"CPU of {peer} over ours, on the {len(shared)} cases ({steps} steps) that both get right"
            yield name, f"{us.cpu:.2f} s", f"{them.cpu:.2f} s", them.cpu / us.cpu, "≥ 10"


def start_up(cases: list[dict], options: argparse.Namespace) -> Iterator[Row]:
    one = write("one.md", markdown([r"let a, b \in \mathbb{R}"], "(a + b)^2 = a^2 + 2ab + b^2"))
    cached = [*CHECK, write("cached.md", book(cases, 300))]
    once(cached)
    commands = {
        "first verdict on a one-step file": ([*CHECK, "--no-cache", one], "≤ 1.5"),
        "unchanged 300-step file, cached": (cached, "≤ 0.6"),
        "`--help`": ([*COMMAND, "--help"], "≤ 0.6"),
    }
    imports = [sys.executable, "-c", "import sympy, numpy; print()"]
    base, *costs = measure(5 * options.repeats, imports, *(command for command, _ in commands.values()))
    for (name, (_, target)), cost in zip(commands.items(), costs, strict=True):
        for clock, label in (("wall", "wall time"), ("cpu", "CPU")):
            ours, other = getattr(cost, clock), getattr(base, clock)
            yield (
                f"{name}, over importing sympy and numpy ({label})",
                f"{ours:.3f} s",
                f"{other:.3f} s",
                ours / other,
                target,
            )


def editing(cases: list[dict], options: argparse.Namespace) -> Iterator[Row]:
    halves, cached, edited = [book(cases[start::2] or cases, 150) for start in (0, 1)], [*CHECK, "edited.md"], []
    for number in range(options.repeats + 1):
        write("edited.md", markdown([r"let a \in \mathbb{R}"], f"a + {number} = {number} + a").join(halves))
        edited.append(once(cached).cpu)
    whole, again = edited[0], median(edited[1:])
    yield (
        "a 300-step file after one step is edited, over its first check (CPU)",
        f"{again:.2f} s",
        f"{whole:.2f} s",
        again / whole,
        "",
    )


def scaling(cases: list[dict], options: argparse.Namespace) -> Iterator[Row]:
    for kind, text in (("the cases", lambda steps: book(cases, steps)), ("a growing context", growing)):
        commands = ([*COLD, write(f"scale{steps}.md", text(steps))] for steps in (300, 3000))
        small, large = map(once, commands)
        name = f"3,000 steps over 300 in one file, of {kind}"
        yield f"{name} (CPU)", f"{large.cpu:.2f} s", f"{small.cpu:.2f} s", large.cpu / small.cpu, "≤ 11"
        sizes = large.megabytes, small.megabytes
        yield f"{name} (peak memory)", f"{sizes[0]:.0f} MB", f"{sizes[1]:.0f} MB", sizes[0] / sizes[1], "≤ 10"


def jobs(cases: list[dict], options: argparse.Namespace) -> Iterator[Row]:
    chapters = [write(f"chapter{number}.md", book(cases[number::10] or cases, 100)) for number in range(10)]
    for kind, files in (("one file", [write("long.md", book(cases, 1000))]), ("ten files", chapters)):
        one, two = measure(options.repeats, *([*CHECK, "--no-cache", "--jobs", count, *files] for count in "12"))
        if one.output != two.output:
            sys.exit(f"one job and two gave different reports on {kind}")
        name = f"one job over two, on 1,000 steps in {kind} (wall time)"
        yield name, f"{two.wall:.2f} s", f"{one.wall:.2f} s", one.wall / two.wall, "≥ 1.6"
        yield (
            f"two jobs over one, on the same {kind} (CPU)",
            f"{two.cpu:.2f} s",
            f"{one.cpu:.2f} s",
            two.cpu / one.cpu,
            "",
        )


PARTS = {"peers": against_peers, "start-up": start_up, "editing": editing, "scaling": scaling, "jobs": jobs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path, help="default: tests/cases/*.jsonl")
    parser.add_argument("--only", choices=PARTS, action="append", help="measure this part alone; may be repeated")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind a median; five times as many for start-up")
    parser.add_argument("--peers", default=sys.executable, type=os.path.abspath, help="the Python that has the peers")
    options = parser.parse_args()
    paths = options.cases or sorted((HERE.parent / "tests" / "cases").glob("*.jsonl"))
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    cases = [json.loads(line) | {"number": number} for number, line in enumerate(lines)]
    if not cases:
        parser.error("no cases")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| measure | ours | compared with | ratio | target |\n| --- | --- | --- | --- | --- |", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["DERIVATIONS_CACHE_DIR"] = os.path.join(folder, "cache")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        for part in options.only or PARTS:
            for name, ours, other, ratio, target in PARTS[part](cases, options):
                print(f"| {name} | {ours} | {other} | {ratio:.2f} | {target} |", flush=True)


if __name__ == "__main__":
    main()
