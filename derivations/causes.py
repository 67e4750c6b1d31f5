"""Why steps are `open`, in a few kinds with stable names, and what would settle each kind."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from derivations.results import Result


class Cause(NamedTuple):
    what: str  # {} stands for the command or the sign at fault
    remedy: str
    reasons: str = ""  # a pattern for those that show it; its group is the command or the sign


_UNSTATED = "state what the step needs with `assume` or `define`; if it is no claim, mark it `given`"
_TRUST = "mark the display `trust`, with a reason"

# The first pattern that a step's reason matches decides.
CAUSES = {
    "unstated-fact": Cause(
        "it fails as read, but may rest on a fact that is not read", _UNSTATED, r"but it may rest on"
    ),
    "maybe-given": Cause(
        "it fails as read, but may be a condition or a model",
        "mark it `given`; if it is a claim, declare its symbols",
        r"but it may (?:be a condition|be one more equation|give one thing two names|set a derivative)",
    ),
    "doubted": Cause("it fails as read, but the text may say more of its symbols", _UNSTATED, r"^as read, "),
    "unknown-command": Cause(
        "the command {} is not known",
        "if it is a macro, name the file that defines it with `macros FILE`",
        r"the command (\S+) is not known",
    ),
    "no-limit": Cause(
        "an approximation or an order has no stated limit",
        r"name the limit, as in `as n \to \infty`",
        r"an approximation is checked only|must show which one variable tends",
    ),
    "unread-sign": Cause(
        "the sign {} is not read", f"mark the display `given`, or else {_TRUST}", r"the sign (\S+) is not read"
    ),
    "not-derived": Cause(
        "a result is stated, and nothing in sight derives it",
        f"`define` its left side, or {_TRUST}",
        r"^a theorem states it|^it has names that the expression|^the text says only in words|^it states a posterior",
    ),
    "no-claim": Cause(
        "it states a membership or a law, or has no relation sign",
        "mark the display `given` or `skip`",
        r"^this states|^there is no step here|an equation or an inequality was expected",
    ),
    "undeclared-law": Cause(
        "it is not known what is random, or by which law",
        r"declare it, as in `let x \sim \mathcal{N}(0, 1)` or `let p distribution of x`",
        r"declared (?:distributions|law)|what is random|may or may not be random",
    ),
    "undeclared": Cause(
        "the kind, the size or the range of a symbol cannot be inferred",
        "declare it with `let` or `define`",
        r"is not declared|is not an integer|cannot be (?:inferred|guessed)|nothing (?:says|gives)|without its argument",
    ),
    "unread-set": Cause(
        "a sum, a product or an optimum runs over a set that is not read",
        rf"write it over a range such as 1..n, declare `let S finite set`, or {_TRUST}",
        r"sets of indices|expected a set such as|member of this set|range of a big operator",
    ),
    "dots": Cause("its dots are not read", "write a sum, a product or a general entry in their place", r"\bdots\b"),
    "syntax": Cause(
        "its LaTeX is not parsed",
        "look for a bracket or a sign out of place",
        r"was not expected here|never closed|lacks an argument|stands apart from the step",
    ),
    "limit": Cause("it is past one of the checker's limits", f"split the step, or {_TRUST}", r"the limit of"),
    "no-sample": Cause(
        "no sample meets its assumptions, or leaves both sides defined",
        "bound its symbols with `let` or `assume`, and look for assumptions that contradict each other",
        r"^no sample (?:meets|could)|not both defined|undefined for nearly all",
    ),
    "unread-notation": Cause("its notation is not read", f"rewrite the piece that its reason names, or {_TRUST}"),
    "undecided": Cause("it is read, but the numerics did not settle it", f"split it into smaller steps, or {_TRUST}"),
    "code": Cause("its code was not run, or could not be compared", "pass --run-code, and see the step's reason"),
    "timed-out": Cause("it was stopped at the deadline", "raise --deadline"),
    "fault": Cause("the checker is at fault", "report it; DERIVATIONS_TRACEBACK=1 shows where"),
}


class Blocked(NamedTuple):
    """Some `open` steps with one cause."""

    what: str
    remedy: str
    results: list[Result]


def cause_of(result: Result) -> str:
    """Nothing, unless the step is `open`."""
    if result.verdict != "open":
        return ""
    if result.unfinished or result.is_code:
        return "fault" if result.fault else "timed-out" if result.timed_out else "code"
    for name, cause in CAUSES.items():
        if cause.reasons and re.search(cause.reasons, result.reason):
            return name
    return "unread-notation" if result.unread else "undecided"


def blocked(results: Iterable[Result]) -> list[Blocked]:
    """The `open` steps by cause, the most frequent first. Each unknown command or sign is a cause of its own."""
    groups = defaultdict(list)
    for result in results:
        if name := cause_of(result):
            cause, found = CAUSES[name], re.search(CAUSES[name].reasons, result.reason)
            groups[cause.what.format(*found.groups() if found else ()), cause.remedy].append(result)
    return sorted((Blocked(*said, own) for said, own in groups.items()), key=lambda group: -len(group.results))
