"""Finds the display that each `at` of a side file means, although text has moved or the display has been corrected."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from derivations.documents.pieces import Piece
from derivations.documents.references import labels_in, plain

# How like an anchor the start of a corrected display must be: where the anchor expects it, and anywhere else.
IN_PLACE, MOVED = 0.7, 0.8
ANCHOR_LENGTH = 30  # characters of LaTeX in one that is drafted
_BY_NUMBER = "give its number and the start of its LaTeX"
_NUMBERED = re.compile(r"(\d{1,6})\s+(\S.*)")
_FRAME = re.compile(r"\\(?:begin|end|label)\s*\{[^{}]*\}")
_LAYOUT = re.compile(rf"{_FRAME.pattern}|\\(?:left|right|[bB]igg?[lr]?)\b|\\[,;:! ]|[\s&$]")


def resolve(anchors: Sequence[str], displays: Sequence[Piece]) -> dict[str, int | str]:
    """For each anchor, the position of its display, or else why it has none."""
    labels = defaultdict(list)
    for position, display in enumerate(displays):
        for label in display.labels:
            labels[label].append(position)
    texts = [_LAYOUT.sub("", display.text) for display in displays]
    found: dict[str, int | str] = {}
    starts: dict[str, tuple[int, str]] = {}
    for anchor in anchors:
        if owners := labels[plain(anchor)]:
            found[anchor] = f"several equations have this label; {_BY_NUMBER}" if owners[1:] else owners[0]
        elif (parts := _NUMBERED.fullmatch(anchor)) and (start := _LAYOUT.sub("", parts[2])):
            starts[anchor] = int(parts[1]) - 1, start
        else:
            found[anchor] = f"no equation has this label; for one without, {_BY_NUMBER}"
    placed = _placed(sorted(set(starts.values())), texts)
    lost = f"no display starts like this, or several do; {_BY_NUMBER} as they are now"
    return found | {anchor: placed.get(start, lost) for anchor, start in starts.items()}


def anchors_of(displays: Sequence[Piece], numbers: Sequence[int]) -> dict[int, str]:
    """For some displays, which count from 1: its label if it has just one of its own, and else its number and start."""
    labels = Counter(label for display in displays for label in display.labels)

    def anchor(number: int, display: Piece) -> str:
        if len(own := display.labels) == 1 == labels[own[0]] and plain(own[0]) == own[0] and len(own[0].split()) == 1:
            return own[0]
        words = _FRAME.sub(" ", display.text).split()
        return f"{number} {' '.join(words[: 1 + bisect_left(list(accumulate(map(len, words))), ANCHOR_LENGTH)])}"

    return {number: anchor(number, displays[number - 1]) for number in numbers}


def row_of(anchor: str, display: str) -> range | None:
    """Where rows have labels of their own: the offsets of the anchor's row, with the unlabelled ones before it."""
    depth, breaks = 0, defaultdict(list)
    for found in re.finditer(r"\\begin\b|\\end\b|\\.|[{}]", display):
        depth += (found[0] in ("{", r"\begin")) - (found[0] in ("}", r"\end"))
        if found[0] == "\\\\":
            breaks[depth].append(found.end())
    rows = pairwise([0, *breaks[min(breaks, default=0)], len(display)])
    ends = [end for start, end in rows if labels_in(display[start:end])][:-1]
    for start, end in pairwise([0, *ends, len(display)]) if ends else ():
        if plain(anchor) in labels_in(display[start:end]):
            return range(start, end)
    return None


def _placed(anchors: list[tuple[int, str]], texts: list[str]) -> dict[tuple[int, str], int]:
    """Those that match as written go first, and show how far the displays around them have moved."""
    placed: dict[tuple[int, str], int] = {}
    exact = {anchor: [n for n, text in enumerate(texts) if text.startswith(anchor[1])] for anchor in anchors}
    for anchor in sorted(anchors, key=lambda anchor: len(exact[anchor]) or len(texts) + 1):
        number, start = anchor
        taken = {position for other, position in placed.items() if other[0] != number}
        before = max((other for other in placed if other[0] <= number), default=None)
        after = min((other for other in placed if other[0] >= number), default=None)
        expected = [number + placed[other] - other[0] for other in (before, after) if other] or [number]
        if matches := [position for position in exact[anchor] if position not in taken]:
            distances = {position: min(abs(position - place) for place in expected) for position in matches}
            best = [position for position in matches if distances[position] == min(distances.values())]
        else:
            free = (position for position in range(len(texts)) if position not in taken)
            scores = {n: _likeness(start, texts[n]) - (IN_PLACE if n in expected else MOVED) for n in free}
            best = [position for position, score in scores.items() if score == max(0, *scores.values())]
        if len(best) == 1:
            placed[anchor] = best[0]
    return placed


def _likeness(start: str, text: str) -> float:
    """By whole commands, since any two share most of their letters."""
    wanted, found = (re.findall(r"\\[A-Za-z]+|[^{}]", part) for part in (start, text[: 2 * len(start)]))
    ends = range(max(len(wanted) - 3, 1), len(wanted) + 4)
    return max(SequenceMatcher(None, wanted, found[:end], autojunk=False).ratio() for end in ends)
