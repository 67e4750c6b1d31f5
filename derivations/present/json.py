"""A run as one JSON object, with a step on each line. A field that is empty is left out."""

import json
from typing import Any

from msgspec.structs import asdict

from derivations.causes import blocked, cause_of
from derivations.present.overview import by_owner
from derivations.present.wording import tally
from derivations.results import Place, Repair, Result
from derivations.running.outcome import Run

VERSION = 1


def render(run: Run, overview: bool = False) -> str:
    steps = [
        _step(result)
        | {"fails": position in run.failures}
        | _filled({"fails_because": run.failures.get(position), "baselined": position in run.baselined})
        for position, result in enumerate(run.results)
    ]
    errors = [_filled(asdict(error)) for error in run.errors]
    summary = {"steps": len(steps), **tally(run.results), "failed": len(run.failures), "status": run.status}
    parts = {"version": VERSION, "steps": _rows(steps), "errors": _rows(errors)}
    parts |= _filled({"baseline": run.findings and _rows([asdict(finding) for finding in run.findings])})
    parts |= {"files": _rows(_files(run)), "causes": _rows(_causes(run))} if overview else {}
    parts |= {"summary": json.dumps(summary)}
    return "{" + ",\n".join(f'"{name}": {part}' for name, part in parts.items()) + "}\n"


def _files(run: Run) -> list[dict[str, Any]]:
    return [{"file": name, **tally(results)} for name, results in by_owner(run).items()]


def _causes(run: Run) -> list[dict[str, Any]]:
    return [
        {"cause": cause_of(results[0]), "steps": len(results), "what": what, "remedy": remedy}
        for what, remedy, results in blocked(run.results)
    ]


def _step(result: Result) -> dict[str, Any]:
    place = result.place
    always = {"file": place.file, "line": place.line, "step": place.step, "verdict": result.verdict}
    always |= {"reason": result.reason, "counterexample": result.counterexample}
    own = asdict(result) | dict.fromkeys(("place", "meaning", "unread")) | {"cause": cause_of(result)}
    own |= {"repair": result.repair and _repair(result.repair, place)}
    return always | _filled(asdict(place) | dict.fromkeys(("formula", "margin"))) | _filled(own)


def _repair(repair: Repair, place: Place) -> dict[str, Any]:
    line, column = repair.position(place)
    return {"message": repair.message, "line": line, "column": column, "old": repair.old, "new": repair.new}


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _rows(rows: list[dict[str, Any]]) -> str:
    return "[" + ",".join(f"\n  {_dumped(row)}" for row in rows) + "\n]"


def _dumped(row: dict[str, Any]) -> str:
    try:
        return json.dumps(row, allow_nan=False)
    except ValueError:  # JSON has no number for an infinity or a NaN, so these become strings
        return json.dumps(json.loads(json.dumps(row), parse_constant=str))
