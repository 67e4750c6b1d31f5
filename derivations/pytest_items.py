"""Documents and Python derivations as pytest items: one for each document, and one for each derivation.

The documents are those that the command would check. They join the session beside whatever pytest's own search finds,
so that no setting meant for Python tests can hide one.
"""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import chdir
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from derivations.documents.walk import SUFFIXES
from derivations.present import terminal
from derivations.running.baseline import file as baselines
from derivations.running.baseline.scope import Scope
from derivations.running.outcome import UsageError
from derivations.running.run import Options, Runner
from derivations.running.selection import select
from derivations.running.targets import Listing, Target, find_targets

_DECORATOR = re.compile(rb"^@(\w+\.)*derivation\b", re.MULTILINE)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "derivations: a document or a Python derivation")
    if not 0 <= config.getoption("derivations_seed") < 2**63:
        raise pytest.UsageError("--derivations-seed must be a whole number from 0 to 2^63 - 1")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".py" and _DECORATOR.search(file_path.read_bytes()):
        return PythonFile.from_parent(parent, path=file_path)
    if file_path.suffix.lower() in SUFFIXES and parent.session.isinitpath(file_path):  # which pytest must find itself
        targets, problems, _ = find_targets([os.path.relpath(file_path)])
        return Documents.from_parent(parent, path=file_path, listing=Listing(targets[:1], problems))
    return None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Session) and report.passed:
        named = {node.path for node in report.result if isinstance(node, Documents | Check)}
        with chdir(collector.config.invocation_params.dir):
            report.result += [
                Documents.from_parent(collector, path=path, name=os.path.relpath(path), listing=listing)
                for path, listing in _selected(collector.config)
                if path not in named
            ]
    return report


def _selected(config: pytest.Config) -> Iterator[tuple[Path, Listing]]:
    """Each document, each error in finding them, and each baseline that has a file which is no longer among them."""
    named = config.args if config.args_source == config.ArgsSource.ARGS else []
    listing = select([argument.partition("::")[0] for argument in named])
    for target in listing.targets:
        if not _ignored(config, path := Path(os.path.abspath(target.path))):
            yield path, Listing([target])
    for problem in listing.problems:
        if not _ignored(config, path := Path(os.path.abspath(problem.file))):
            yield path, Listing([], [problem])
    places = {*listing.groups, *(Path(target.path).parent for target in listing.targets)}
    for path in sorted({file for place in places if (file := _baseline(config, place))}):
        whole = Listing([], groups=listing.groups)
        try:
            if not listing.problems and Scope(baselines.load(path), whole).dropped:
                yield path, whole
        except UsageError:  # which the item then reports
            yield path, whole


def _ignored(config: pytest.Config, path: Path) -> bool:
    """By an option on the command line itself. One in `addopts` is there to keep Python files out."""
    typed = {argument.rpartition("=")[2] for argument in map(str, config.invocation_params.args)}
    paths, patterns = (
        [os.path.abspath(value) for value in config.getoption(option) or () if value in typed]
        for option in ("ignore", "ignore_glob")
    )
    return any(map(path.is_relative_to, paths)) or any(
        fnmatch(str(place), pattern) for place in (path, *path.parents) for pattern in patterns
    )


def _baseline(config: pytest.Config, folder: Path) -> Path | None:
    named: str | None = config.getoption("derivations_baseline")
    return config.invocation_params.dir / named if named else baselines.default(Path(os.path.normpath(folder)))


class Documents(pytest.File):
    def __init__(self, *, listing: Listing, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.listing = listing

    def collect(self) -> Iterator[pytest.Item]:
        yield Check.from_parent(self, name="derivations", listing=self.listing)


class PythonFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from derivations.proofs.load import LoadError
        from derivations.running import imports

        try:
            names = [item.name for item in imports.load(str(self.path))]
        except LoadError as error:
            raise self.CollectError(str(error)) from error
        finally:
            imports.forget()
        for name in names:
            target = Target("python", os.path.relpath(self.path), str(self.path), only=name)
            yield Derivation.from_parent(self, name=name, listing=Listing([target]))


class Check(pytest.Item):
    def __init__(self, *, listing: Listing, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.listing = listing
        self.add_marker("derivations")

    def runtest(self) -> None:
        option = self.config.getoption
        options = Options(
            seed=option("derivations_seed"),
            strict=option("derivations_strict"),
            cache=not option("derivations_no_cache"),
            baseline=_baseline(self.config, self.path.parent),
            run_code=option("derivations_run_code"),
        )
        try:
            with chdir(self.config.invocation_params.dir):  # another test may have left it
                targets = [replace(target, name=os.path.relpath(target.path)) for target in self.listing.targets]
                run = Runner(options).run(*self.listing._replace(targets=targets))
        except UsageError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if run.status:
            pytest.fail(terminal.render(run), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid


class Derivation(Check):
    def teardown(self) -> None:
        """The tests that follow must not get this file's neighbours in place of their own modules."""
        from derivations.running import imports

        imports.forget()
