"""Imports run one way, and the two engines and the networks stay independent of each other."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# What each part of `derivations` builds on. It may also import whatever those may.
BUILDS_ON = {
    "results": [],
    "causes": ["results"],
    "settings": [],
    "process": [],
    "terms": ["process", "results"],
    "steps": ["terms"],
    "printing": ["terms"],
    "kernel": ["terms"],
    "search": ["kernel"],
    "falsify": ["printing"],
    "repairs": ["steps"],
    "stock": ["search", "steps", "printing"],
    "judging": ["search", "falsify", "steps"],
    "checker": ["judging", "repairs"],
    "latex": ["steps", "printing"],
    "reading": ["latex", "repairs"],
    "documents": ["reading", "settings", "catalogue"],
    "proofs": ["checker", "latex", "stock"],
    "code": ["proofs"],
    "catalogue": ["proofs"],
    "citing": ["catalogue"],
    "corrections": ["citing", "documents"],
    "running": ["corrections", "code"],
    "present": ["running", "causes"],
    "annotating": ["present"],
    "lessons": ["present"],
    "stepper": ["lessons"],
    "report": ["lessons"],
    "api": ["report"],
    "pytest_plugin": [],
    "pytest_items": ["present"],
    "server": ["annotating", "present"],
    "cli": ["stepper", "report", "server"],
    "__main__": ["cli"],
    "__init__": ["api"],
}


def allowed(part):
    return {part}.union(*map(allowed, BUILDS_ON[part]))


def imported(source, package):
    """The dotted name of everything that a module imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_under(path):
    for file in sorted(path.rglob("*.py")) if path.is_dir() else [path.with_suffix(".py")]:
        package = ".".join(file.parent.relative_to(ROOT).parts)
        for name in imported(file.read_text("utf-8"), package):
            yield str(file.relative_to(ROOT)), name.split(".")


def test_every_form_of_import_is_seen():
    source = "import a.b\ndef f():\n    from .. import kernel\n    from .x import y"
    assert set(imported(source, "derivations.falsify")) == {"a.b", "derivations.kernel", "derivations.falsify.x.y"}


def test_every_part_has_its_place():
    files = (ROOT / "derivations").rglob("*.py")
    assert {Path(file.relative_to(ROOT).parts[1]).stem for file in files} == BUILDS_ON.keys()


@pytest.mark.parametrize("part", BUILDS_ON)
def test_imports_run_one_way(part):
    # A name taken from the package itself, and not from one of its parts, comes through the API.
    used = [
        (file, name[1] if name[1:] and name[1] in BUILDS_ON else "api")
        for file, name in imports_under(ROOT / "derivations" / part)
        if name[0] == "derivations"
    ]
    assert [(file, other) for file, other in used if other not in allowed(part)] == []


def test_the_engines_share_no_rule():
    assert allowed("falsify").isdisjoint({"kernel", "search"})
    assert "falsify" not in allowed("search")


def test_the_checker_imports_the_networks_in_one_place():
    files = {file for file, name in imports_under(ROOT / "derivations") if name[0] == "numeric"}
    assert files == {"derivations/catalogue/library.py"}


def test_the_networks_know_nothing_of_the_checker():
    assert [item for item in imports_under(ROOT / "numeric") if item[1][0] in ("sympy", "derivations")] == []
