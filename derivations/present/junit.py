"""A run as JUnit XML: a suite for each file or derivation, and a case for each step."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from derivations.present import wording
from derivations.present.safe import printable
from derivations.results import Result
from derivations.running.outcome import EXCUSABLE, Run

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(run: Run) -> str:
    suites: dict[str, list[Element]] = defaultdict(list)
    for position, result in enumerate(run.results):
        suites[result.place.derivation or result.place.file].append(_case(result, run.failures.get(position)))
    for problem in run.errors:
        case = Element("testcase", name=f"reading {wording.location(problem.file, problem.cell, problem.line)}")
        SubElement(case, "error", type="input", message=printable(problem.message)).text = wording.problem_line(problem)
        suites[problem.file].append(case)
    for finding in run.findings:
        case = Element("testcase", name=f"baseline: {finding.kind}")
        attributes = {"type": finding.kind, "message": printable(finding.message)} if finding.fails else {}
        SubElement(case, "failure" if finding.fails else "skipped", attributes).text = wording.finding_text(finding)
        suites[finding.file].append(case)
    root = Element("testsuites", name="derivations")
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", name=printable(name))
        suite.extend(cases)
        _name_apart(cases, printable(name))
        _count(suite, "tests", "failures", "errors", "skipped")
    _count(root, "tests", "failures", "errors")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def _case(result: Result, why: str | None) -> Element:
    case = Element("testcase", name=f"{wording.where(result)} {wording.subject(result)}")
    message = f"{result.verdict}: {wording.headline(result)}"
    if why is not None:
        failure = SubElement(case, "error" if result.fault else "failure", type=result.verdict, message=message)
        failure.text = f"{wording.where(result)}: {result.verdict}: {wording.explanation(result, why)}"
    elif result.verdict in (*EXCUSABLE, "assumed"):
        SubElement(case, "skipped").text = message
    return case


def _name_apart(cases: list[Element], suite: str) -> None:
    """Some readers keep only the first of the cases that share a name."""
    seen: dict[str, int] = defaultdict(int)
    for case in cases:
        name = case.attrib["name"]
        seen[name] += 1
        case.attrib |= {"classname": suite, "name": name if seen[name] == 1 else f"{name} ({seen[name]})"}


def _count(element: Element, *attributes: str) -> None:
    for attribute in attributes:
        element.set(attribute, str(len(element.findall(f".//{_COUNTED[attribute]}"))))
