"""The `derivations` command. It imports only what the call needs, so that help and cached results come at once."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from derivations import process
from derivations.present import streams
from derivations.present.formats import WRITERS
from derivations.present.safe import printable

if TYPE_CHECKING:
    from derivations.running.outcome import Run
    from derivations.running.run import Options, Runner
    from derivations.running.targets import Listing

DEADLINE = 60.0
INTERRUPTED, PIPE_CLOSED = 130, 141  # as shells report these signals


def main(arguments: Sequence[str] | None = None) -> int:
    streams.prepare()
    try:
        with streams.writing():
            call = _parse(arguments)
    except (streams.OutputError, BrokenPipeError) as error:
        return _cut_off(error)
    finally:
        streams.remark()  # what argparse could not write must not change its exit status

    from derivations.running.units import guarded

    process.tune()
    return guarded(lambda: _obey(call), lambda reason: _stop(f"error: {reason}", 1))


def _obey(call: argparse.Namespace) -> int:
    from derivations.running.outcome import UsageError

    try:
        status: int = call.command(call)
    except UsageError as error:
        return _stop(f"error: {error}", 2)
    except KeyboardInterrupt:
        return _stop("interrupted", INTERRUPTED)
    except (streams.OutputError, BrokenPipeError) as error:
        return _cut_off(error)
    return status


def _cut_off(error: streams.OutputError | BrokenPipeError) -> int:
    return PIPE_CLOSED if isinstance(error, BrokenPipeError) else _stop(f"error: {error}", 2)


def _stop(message: str, status: int) -> int:
    streams.remark(f"derivations: {printable(message)}")
    return status


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Paths may stand before, between and after the options."""
    parser = _parser()
    call, rest = parser.parse_known_args(arguments)
    if rest and ("targets" not in call or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        call.targets += rest
    return call


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="derivations",
        description="Check the mathematics of documents and of Python derivations, step by step.",
        epilog="Exit status: 0 if nothing fails, 1 if a step or the baseline fails, 2 for a wrong call or bad input.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    seeded = _Parser(add_help=False)
    seeded.add_argument("--seed", type=_seed, default=0, metavar="N", help="of the numeric tests (default: 0)")
    seeded.add_argument("--side-files", type=_side_folder, metavar="DIR", help="where the files NAME.derive are kept")
    checking = _Parser(add_help=False, parents=[seeded])
    add = checking.add_argument
    add("--no-cache", action="store_true", help="neither read nor write cached results")
    add("--deadline", type=_seconds, default=DEADLINE, metavar="SECONDS", help="for a step (default: 60; 0 for none)")
    running = _Parser(add_help=False, parents=[checking])
    add = running.add_argument
    add("targets", nargs="*", metavar="PATH | NAME", help="files, folders or catalogue names (default: the catalogue)")
    add("--all", action="store_true", help="check the whole catalogue, with its slow experiments")
    add("--jobs", type=_jobs, metavar="N", help="worker processes (default: as many as pay)")
    add("--strict", action="store_true", help="fail on open and conditional steps too")
    add("--run-code", action="store_true", help="run the functions that documents name; only for those you trust")
    add("--baseline", type=Path, metavar="FILE", help="recorded steps (default: derivations-baseline.json, if there)")

    check = commands.add_parser("check", parents=[running], help="check documents, Python files or the catalogue")
    add = check.add_argument
    add("--format", choices=list(WRITERS), default="text", help="of the report on standard output (default: text)")
    add("-v", "--verbose", action="store_true", help="show every step in full; in JSON, add repairs")
    add("--summary", action="store_true", help="count the claims by file, and give the causes of open steps")
    add = check.add_mutually_exclusive_group().add_argument
    add(
        "--update-baseline",
        action="store_true",
        help="record today's steps, and accept the suspect, open and conditional",
    )
    add("--watch", action="store_true", help="check again on each save")
    check.set_defaults(command=_check)

    annotate = commands.add_parser("annotate", help="draft the directives that passing steps need")
    annotate.add_argument("targets", nargs="+", metavar="PATH", help="documents or folders")
    annotate.add_argument("--seed", type=_seed, default=0, metavar="N", help="of the numeric tests (default: 0)")
    add = annotate.add_mutually_exclusive_group().add_argument
    add("--write", action="store_true", help="insert them, and print no diff")
    add("--side-files", type=Path, metavar="DIR", help="write them to side files in this folder, and leave the text")
    annotate.set_defaults(command=_annotate, all=False)

    commands.add_parser("list", help="list the catalogue").set_defaults(command=_list)

    step = commands.add_parser("step", parents=[seeded], help="walk through a derivation in the terminal")
    step.add_argument("target", metavar="NAME | FILE[:LINE]")
    step.set_defaults(command=_step)

    report = commands.add_parser("report", parents=[running], help="write the results as web pages")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    report.set_defaults(command=_report, update_baseline=False, format="text")

    lsp = commands.add_parser("lsp", parents=[checking], help="serve an editor, as a language server")
    lsp.add_argument("--stdio", action="store_true", help="talk over the standard streams, as it always does")
    lsp.set_defaults(command=_lsp)
    return parser


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        print(self.format_help(), end="")  # argparse would hide an error in writing it


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"derivations {version('derivations')}")
        parser.exit()


def _whole_number(text: str, least: int, most: int) -> int:
    if not (text.isdecimal() and least <= int(text) <= most):
        raise argparse.ArgumentTypeError(f"expected a whole number from {least} to {most}, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    return _whole_number(text, 0, 2**63 - 1)


def _jobs(text: str) -> int:
    return _whole_number(text, 1, 1024)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return float(text)


def _side_folder(text: str) -> Path:
    """Those that come with the package are found under its name, wherever it is installed."""
    shipped = [Path(__file__).parents[1] / text] * (Path(text).parts[:1] == (__package__,))
    for folder in filter(os.path.isdir, [Path(text), *shipped]):
        return folder.resolve()
    raise argparse.ArgumentTypeError(f"there is no folder {text}")


def _check(call: argparse.Namespace) -> int:
    from derivations.running.run import Runner

    with Runner(_options(call)) as runner:
        if call.watch:
            _watch(runner, call)
        _choose_terms(listing := _listing(call))
        run = _run(runner, listing)
    _show(run, call)
    return run.status


def _watch(runner: Runner, call: argparse.Namespace) -> NoReturn:
    from rich.console import Console

    from derivations.running.watch import wait_for_change

    while True:
        run = _run(runner, listing := _listing(call))
        with streams.writing():
            Console().clear()
        _show(run, call)
        streams.remark("Watching for changes; Ctrl-C stops.")
        wait_for_change(runner, listing, lambda: _listing(call))


def _annotate(call: argparse.Namespace) -> int:
    from derivations.running.outcome import UsageError

    try:
        if call.side_files:  # before the settings are read, since they may name it too
            call.side_files.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"the folder {call.side_files} cannot be made: {error.strerror}") from error
    _choose_terms(listing := _listing(call))
    if others := [target.name for target in listing.targets if target.kind != "document"]:
        raise UsageError(f"{others[0]} is no document, and has no directives")

    from derivations.annotating.command import annotate

    folder = call.side_files and call.side_files.resolve()
    targets = [target.with_side_files(folder) for target in listing.targets]
    return annotate(targets, listing.problems, call.write or bool(folder), bool(folder), call.seed)


def _list(call: argparse.Namespace) -> int:
    from derivations.catalogue import ENTRIES

    width = max(map(len, ENTRIES), default=0)
    with streams.writing():
        for name, entry in ENTRIES.items():
            print(f"{name:{width}}  {entry.summary}{' (slow)' if entry.slow else ''}")
    return 0


def _step(call: argparse.Namespace) -> int:
    from derivations.running.targets import find_targets, position_in

    _choose_terms(find_targets([position_in(call.target)[0]]))

    from derivations.stepper import main as walk

    with streams.writing():
        return walk(call.target, call.seed, call.side_files)


def _report(call: argparse.Namespace) -> int:
    from derivations.present import wording
    from derivations.running.outcome import UsageError
    from derivations.running.run import Runner

    with Runner(_options(call)) as runner:
        _choose_terms(listing := _listing(call))
        run = _run(runner, listing)
    streams.remark(*map(wording.problem_line, run.errors))
    if run.results or not run.errors:
        from derivations.report import write

        try:
            write(run, call.output, call.side_files)
        except OSError as error:
            raise UsageError(f"cannot write the report in {call.output}: {error.strerror}") from error
        with streams.writing():
            print(f"{wording.summary(run)}\nWrote {call.output / 'index.html'}")
    return run.status


def _lsp(call: argparse.Namespace) -> int:
    from derivations.running.run import Options
    from derivations.server.protocol import serve

    deadline = call.deadline or None
    return serve(Options(call.seed, cache=not call.no_cache, deadline=deadline, side_files=call.side_files))


def _options(call: argparse.Namespace) -> Options:
    from derivations.running.baseline.file import default
    from derivations.running.run import Options

    return Options(
        seed=call.seed,
        strict=call.strict,
        slow=call.all,
        jobs=call.jobs,
        cache=not call.no_cache,
        deadline=call.deadline or None,
        baseline=call.baseline or default(Path.cwd(), call.update_baseline),
        update_baseline=call.update_baseline,
        side_files=call.side_files,
        run_code=call.run_code,
        repairs=call.format != "json" or call.verbose,
    )


def _listing(call: argparse.Namespace) -> Listing:
    from derivations.running.targets import find_targets

    return find_targets(call.targets, call.all)


def _choose_terms(listing: Listing) -> None:
    """Before any term is made: only a derivation in Python needs them to be sympy expressions."""
    process.shares_terms = any(target.kind != "document" for target in listing.targets)


def _run(runner: Runner, listing: Listing) -> Run:
    from derivations.present.progress import progress

    with progress() as show:
        return runner.run(*listing, show)


def _show(run: Run, call: argparse.Namespace) -> None:
    WRITERS[call.format](run, call.verbose, call.summary)
    if call.update_baseline:
        streams.remark(f"The baseline now holds {len(run.baselined)} of these steps, and records the checked ones.")
