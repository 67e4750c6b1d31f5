"""Plant single faults in a copy of `numeric/`, and count those that the catalogue catches.

`python benchmarks/mutants.py [--sample N] [--seed S] [module ...]` needs Linux and the extras `benchmark` and
`experiments`.

A fault meets the witnesses and experiments that call its function, cheapest first, until one of them is "refuted" or
has "crashed". If one runs far too long, and none fails, the fault has "stalled". One that passes them all is "missed"
if it changed a value that `numeric` handed to them, and "silent" if it changed none. The last three kinds are listed.
"""

import argparse
import compileall
import multiprocessing
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, is_dataclass
from difflib import ndiff
from functools import cache, partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

T = TypeVar("T")
ROOT = Path(__file__).parents[1]
SIX = "bias-variance min-norm-limit representer-theorem deep-linear-logistic ntk-decomposition gaussian-mgf".split()  # noqa: SIM905
VERDICTS = "refuted", "crashed", "stalled", "missed", "silent"
# Bitwise operators only crash, and `is` makes no sense on arrays. The variable operators need a list of names.
UNUSED = re.compile(r"_Bit|Shift$|_Is$|_IsNot$|Variable")
SWAPS = {
    "sum": "mean",
    "mean": "sum",
    "max": "min",
    "maximum": "minimum",
    "any": "all",
    "argmax": "argmin",
    "sqrt": "abs",
    "abs": "np.real",
    "exp": "expm1",
    "expm1": "exp",
    "log": "log1p",
    "log1p": "log",
    "tanh": "sin",
    "ceil": "round",
    "zeros": "ones",
    "zeros_like": "ones_like",
    "ones_like": "zeros_like",
    "hstack": "vstack",
    "standard_normal": "random",
    "cumsum": "cumprod",
    "repeat": "tile",
    "T": "real",
    "mT": "real",
    "copy": "view",
}


class Fault(NamedTuple):
    file: str
    line: int
    plant: Callable[[], str]  # gives the faulty source


def slips(node: Any) -> Iterator[str]:
    """What cosmic-ray lacks: a related function, another local variable, and a value that is 1% too large."""
    if node.type == "name" and node.value in SWAPS:
        yield SWAPS[node.value] if node.get_previous_leaf() != "." else SWAPS[node.value].removeprefix("np.")
    function = node.search_ancestor("funcdef", "lambdef")
    if node.type == "name" and function and not node.is_definition() and node.get_previous_leaf() != ".":
        leaves = [leaf for leaf in ast_nodes(function) if leaf.type == "name" and leaf.start_pos < node.start_pos]
        known = list(dict.fromkeys(leaf.value for leaf in leaves if leaf.is_definition()))[1:]
        if node.value in known[1:] and node.get_next_leaf() != "=":
            yield known[known.index(node.value) - 1]
    last = node.parent and node.parent.type in ("expr_stmt", "return_stmt", "lambdef") and not node.get_next_sibling()
    if last and node.type in ("arith_expr", "term", "atom_expr", "factor", "number"):
        yield f"1.01 * ({node.get_code(include_prefix=False)})"


def faults(path: Path) -> Iterator[Fault]:
    """Every fault of a module, except in imports, error messages and the options of dataclasses."""
    source = path.read_text("utf-8")
    lines, nodes = source.splitlines(keepends=True), list(ast_nodes(get_ast(source)))

    def splice(node: Any, text: str) -> str:
        start, end = (sum(map(len, lines[: line - 1])) + column for line, column in (node.start_pos, node.end_pos))
        return source[:start] + text + source[end:]

    found = [(node.start_pos[0], partial(splice, node, text)) for node in nodes for text in slips(node)]
    for operator in (get_operator(name)() for name in operator_names() if not UNUSED.search(name)):
        places = (start[0] for node in nodes for start, _ in operator.mutation_positions(node))
        found += [(line, partial(mutate_code, source, operator, index)) for index, line in enumerate(places)]
    for line, plant in found:
        if not lines[line - 1].lstrip().startswith(("from ", "raise ", "@dataclass")):
            yield Fault(path.name, line, plant)


def is_valid(fault: Fault) -> bool:
    """Whether the faulty source is Python, and differs from the right one."""
    try:
        compile(faulty := fault.plant(), fault.file, "exec")
    except SyntaxError:
        return False
    return faulty != (ROOT / "numeric" / fault.file).read_text("utf-8")


@dataclass
class Trace:
    """What one witness or experiment did with `numeric`."""

    lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # of the functions that it called
    values: list[float] = field(default_factory=list)  # a digest of what they handed to it
    seconds: float = 0.0
    failure: str | None = None

    def follow(self, frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        if not frame.f_globals.get("__name__", "").startswith("numeric."):
            return None
        frame.f_trace_lines = False
        if event == "call" and code.co_firstlineno not in (lines := self.lines[code.co_filename.rpartition("/")[2]]):
            lines.update(range(code.co_firstlineno, max(line or 0 for *_, line in code.co_lines()) + 1))
        if event == "return" and frame.f_back and frame.f_back.f_globals["__name__"].startswith("derivations."):
            self.values += digest(value)
        return self.follow


def digest(value: Any) -> list[float]:
    """A few numbers that change when the value does."""
    if isinstance(value, np.ndarray | np.generic | float | int):
        entries = np.asarray(value, float).ravel()
        return [*np.shape(value), entries.sum(), entries[::3].sum(), np.sqrt(entries @ entries)]
    if is_dataclass(value):
        return digest(vars(value))
    if isinstance(value, dict):
        return digest(list(value.values()))
    if isinstance(value, set | frozenset):
        return digest(sorted(map(digest, value)))
    return [number for part in value for number in digest(part)] if isinstance(value, list | tuple) else []


class Stopped(BaseException):
    """Holds a verdict. It is not an `Exception`, so neither the runner nor hypothesis's shrinker takes it up."""


def stall(*_: object) -> NoReturn:
    raise Stopped("stalled")


def run(entry: str, number: int, seconds: float) -> Trace:
    """One witness or experiment of an entry, with a limit on its CPU time."""
    from derivations import catalogue
    from derivations.proofs.values import Mismatch
    from derivations.proofs.witness import Witness, run_all
    from derivations.running.outcome import judge

    def stopping(test: Callable[[Any], None]) -> Callable[[Any], None]:
        def once(values: Any) -> None:
            try:
                test(values)
            except Exception as error:
                raise Stopped("refuted" if isinstance(error, Mismatch) else "crashed") from error

        return once

    try:
        proof = catalogue.load(entry).written[0]
    except Exception:  # a faulty module may raise anything as it is imported
        return Trace(failure="crashed")
    check: Any = [*proof.witnesses, *proof.experiments][number]
    trace, start = Trace(), time.process_time()
    witnesses = [Witness(check.text, stopping(check.test), check.examples)] if isinstance(check, Witness) else []
    try:
        signal.signal(signal.SIGPROF, stall)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        sys.settrace(trace.follow)
        if judge(run_all(entry, witnesses, [] if witnesses else [stopping(check)], 1, 0)).failures:
            trace.failure = "refuted"
    except Stopped as stopped:
        trace.failure = str(stopped)
    finally:
        sys.settrace(None)
        signal.setitimer(signal.ITIMER_PROF, 0)
    trace.seconds = time.process_time() - start
    return trace


class Check(NamedTuple):
    entries: list[str]  # several may share one witness
    number: int  # its position in the first of them
    trace: Trace


CHECKS: list[Check] = []  # filled once, and inherited by every process


def survey() -> list[Check]:
    """Every witness and experiment without a fault, cheapest first."""
    from derivations import catalogue

    checks: dict[object, Check] = {}
    for entry in catalogue.ENTRIES:
        proof = catalogue.load(entry).written[0]
        for number, check in enumerate([*proof.witnesses, *proof.experiments]):
            if check not in checks:
                checks[check] = Check([], number, run(entry, number, 600))
            if checks[check].trace.failure:
                sys.exit(f"{entry} fails without a fault")
            checks[check].entries.append(entry)
    return sorted(checks.values(), key=lambda check: check.trace.seconds)


def verdicts(file: str, line: int) -> dict[str, str]:
    """What each of the six that rests on the faulty code makes of it, and what the whole catalogue does."""
    near = [check for check in CHECKS if file in check.trace.lines]
    near = [check for check in near if line in check.trace.lines[file]] or near

    @cache
    def outcome(position: int) -> str:
        entries, number, before = near[position]
        after = run(entries[0], number, 3 + 4 * before.seconds)
        same = len(after.values) == len(before.values) and np.allclose(after.values, before.values, 1e-9, 1e-9)
        return after.failure or ("silent" if same else "missed")

    def verdict(positions: Iterable[int]) -> str:
        seen = {"silent"}
        for position in positions:
            if seen.isdisjoint(VERDICTS[:2]):
                seen.add(outcome(position))
        return min(seen, key=VERDICTS.index)

    own = {entry: [position for position, check in enumerate(near) if entry in check.entries] for entry in SIX}
    return {"--all": verdict(range(len(near)))} | {entry: verdict(own[entry]) for entry in SIX if own[entry]}


def forked(work: Callable[..., T], *arguments: Any) -> T:
    """Works in a new process, which imports `numeric` afresh."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("modules", nargs="*", help="of numeric (default: all)")
    parser.add_argument("--sample", type=int, metavar="N", help="how many faults to draw (default: all)")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="of that draw")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = [ROOT / "numeric" / f"{name}.py" for name in options.modules] or sorted(ROOT.glob("numeric/*.py"))
    pool = [fault for path in paths for fault in faults(path)]
    random.Random(options.seed).shuffle(pool)
    chosen = list(islice(filter(is_valid, pool), options.sample))
    counts: dict[str, Counter[str]] = {target: Counter() for target in ("--all", *SIX)}
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for package in "derivations", "numeric":
            shutil.copytree(ROOT / package, copy / package, ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(copy / "derivations", quiet=1)
        sys.path.insert(0, folder)
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        for module in "derivations.running.outcome", "scipy.stats", "sklearn.datasets":  # once, for every process
            import_module(module)
        witness = import_module("derivations.proofs.witness")
        witness.Witness("", lambda trial: None, 1).run(witness.Place("", 1), 0)
        CHECKS.extend(forked(survey))
        for fault in chosen:
            path, faulty = copy / "numeric" / fault.file, fault.plant()
            source = path.read_text("utf-8")
            path.write_text(faulty, "utf-8")
            found = forked(verdicts, fault.file, fault.line)
            path.write_text(source, "utf-8")
            for target, verdict in found.items():
                counts[target][verdict] += 1
            if passed := ", ".join(f"{name} {verdict}" for name, verdict in found.items() if verdict in VERDICTS[2:]):
                changes = [line for line in ndiff(source.splitlines(), faulty.splitlines()) if line[0] in "+-"]
                print(f"{fault.file}:{fault.line}: {' '.join(changes[-1].split())}  [{passed}]", flush=True)
    print(f"\n{len(chosen)} of {len(pool)} faults\n{'':22} planted", *(f"{verdict:>7}" for verdict in VERDICTS))
    for target, count in counts.items():
        print(f"{target:22}{count.total():8}", *(f"{count[verdict]:7}" for verdict in VERDICTS))


if __name__ == "__main__":
    main()
