"""Runs one peer on labelled cases, and prints the ids of those that it gets right: `peers.py PEER CASES.jsonl`.

The peers compare two expressions and take no context, so each chain is split for them at its equals signs.
"""

import json
import logging
import re
import signal
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

SECONDS = 5  # for one comparison, which is Math-Verify's own default
LAYOUT = re.compile(r"\\(?:begin|end)\{(?:aligned|align\*?|split|gathered)\}|(?:\\\\)?\s*&(?=\s*=)")
TOKEN = re.compile(r"\\[a-zA-Z]+|\\?.", re.DOTALL)


def sides(tex: str) -> list[str]:
    parts, depth = [""], 0
    for token in TOKEN.findall(LAYOUT.sub(" ", tex)):
        depth += (token in ("{", "(", "[", r"\{", r"\begin")) - (token in ("}", ")", "]", r"\}", r"\end"))
        if token == "=" and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [" ".join(part.split()).rstrip(".,") for part in parts]


def limited(equal: Callable[[str, str], bool]) -> Callable[[str, str], bool]:
    def expire(*_: object) -> None:
        raise TimeoutError

    def within_limit(left: str, right: str) -> bool:
        signal.alarm(SECONDS)
        try:
            return equal(left, right)
        finally:
            signal.alarm(0)

    signal.signal(signal.SIGALRM, expire)
    return within_limit


def math_verify() -> Callable[[str, str], bool]:
    from math_verify import parse, verify

    return lambda left, right: verify(parse(f"${left}$"), parse(f"${right}$"))


def sympy_simplify() -> Callable[[str, str], bool]:
    from sympy import simplify
    from sympy.parsing.latex import parse_latex

    return limited(lambda left, right: simplify(parse_latex(left) - parse_latex(right)) == 0)


PEERS = {"Math-Verify": math_verify, "sympy": sympy_simplify}


def is_right(equal: Callable[[str, str], bool], case: dict) -> bool:
    """A true chain must be accepted throughout, and a false one first rejected at its wrong step."""
    steps = list(pairwise(sides(case["tex"])))
    if len(steps) != case["steps"]:
        return False
    try:
        rejected = [number for number, step in enumerate(steps, 1) if not equal(*step)]
    except Exception:  # whatever a peer raises, it has given no answer
        return False
    return next(iter(rejected), None) == case["wrong_step"]


def main() -> None:
    logging.disable()
    equal = PEERS[sys.argv[1]]()
    cases = map(json.loads, Path(sys.argv[2]).read_text("utf-8").splitlines())
    print(json.dumps([case["id"] for case in cases if is_right(equal, case)]))


if __name__ == "__main__":
    main()
