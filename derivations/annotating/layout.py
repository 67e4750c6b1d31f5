"""One consistent set of directives for several displays, each of which has its own needs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby

from msgspec import Struct, field

from derivations.annotating.needs import DECLARATION, is_named
from derivations.steps import Draft

_UNKNOWN = re.compile("⟦\\d+⟧")  # a size that the reader made up, until it gets its name
_SIZE = re.compile(r"(?:\^\{|\\times |\.\.)((?:[^ {},]|\{[^{}]*\})+)")
_LETTERS = (*"npqrsuvwabc", r"\nu")


class Conflict(Exception):
    """A name cannot be declared in both ways."""


class Stretch(Struct):
    """Displays that share their directives. A name has one declaration in all of them, and sizes are joined to fit."""

    lines: dict[str, int] = field(default_factory=dict)  # each with the first display that needs it
    sizes: int = 0

    def joined(self, display: int, needs: Iterable[Draft]) -> "Stretch":
        """With one more display. Raises `Conflict`."""
        stretch = Stretch(dict(self.lines), self.sizes)
        for need in needs:
            stretch._add(display, need)
        return stretch

    def _add(self, display: int, need: Draft) -> None:
        waiting = [line.text for line in need.lines]
        for size in need.sizes:
            self.sizes += 1
            pattern = rf"(?<![A-Za-z\\_]){re.escape(size)}(?!\d)"
            waiting = [re.sub(pattern, f"⟦{self.sizes}⟧", line) for line in waiting]
        while waiting:
            line = waiting[0]
            twin = next((other for other in self.lines if _subject(other) == _subject(line)), line)
            if twin == line or (line.endswith(r" \in \mathbb{R}") and twin.endswith(" > 0")):
                line = twin
                self.lines.setdefault(f"{line} {display}" if line == "definition" else line, display)
                del waiting[0]
                continue
            old, new = _first_difference(twin, line)
            waiting = [each.replace(old, new) for each in waiting]
            self.lines = {each.replace(old, new): first for each, first in self.lines.items()}

    def laid_out(self, texts: Mapping[int, str], wary: Mapping[int, str]) -> dict[int, list[str]]:
        """The lines before each display. `texts` has all of these, and `wary` those that are not fully declared.

        Declarations stand at the start, unless that is before a display in which the name may mean something else.
        """
        start, placed = min(texts), dict[int, list[str]]()
        for line, first in self._named(texts.values()).items():
            declared = DECLARATION.fullmatch(line)
            earlier = (text for display, text in wary.items() if display < first)
            early = declared and r"\sim" not in line and not any(is_named(declared["name"], text) for text in earlier)
            placed.setdefault(start if early else first, []).append(re.sub(r"^definition \d+", "definition", line))
        return {display: list(_merged(lines)) for display, lines in placed.items()}

    def _named(self, texts: Iterable[str]) -> dict[str, int]:
        """With names for the made-up sizes, and without the counts that are declared by their use as sizes."""
        said = re.sub(r"\\(?!nu\b)[A-Za-z]+|^\w+| for |\b[a-z-]{3,}\b", " ", "\n".join(self.lines), flags=re.M)
        said += re.sub(r"\\(?!nu\b)[A-Za-z]+", " ", " ".join(texts))
        letter = next((each for each in _LETTERS if each not in said), r"\kappa")
        numbers, names = count(1), dict[str, str]()
        for unknown in _UNKNOWN.findall("\n".join(self.lines)):
            names[unknown] = names.get(unknown) or f"{letter}_{(n if (n := next(numbers)) < 10 else f'{{{n}}}')}"
        sized = {
            (size, first)
            for line, first in self.lines.items()
            if line.startswith("let ")
            for size in _SIZE.findall(line)
        }
        return {
            _UNKNOWN.sub(lambda unknown: names[unknown[0]], line): first
            for line, first in self.lines.items()
            if not any(line == rf"let {size} \in \mathbb{{N}}" and when <= first for size, when in sized)
        }


def _subject(line: str) -> tuple[str, ...]:
    """Two lines with the same subject cannot both stand."""
    if declared := DECLARATION.fullmatch(line):
        return "law" if declared["rest"].startswith(r"\sim") else "let", declared["name"]
    word, _, rest = line.partition(" ")
    return (word, rest.partition(" = ")[0]) if word == "define" else (word,) if word in ("as", "vary") else (line,)


def _first_difference(first: str, second: str) -> tuple[str, str]:
    """A made-up size in one line, and the size that the other has in its place."""
    one, other = _SIZE.split(first), _SIZE.split(second)
    if one[::2] == other[::2]:
        a, b = next(pair for pair in zip(one, other, strict=True) if pair[0] != pair[1])
        for old, new in ((b, a), (a, b)):
            if _UNKNOWN.fullmatch(old) and old not in new:
                return old, new
    raise Conflict


def _merged(lines: Sequence[str]) -> Iterator[str]:
    """Among neighbouring declarations, names of one kind share a line."""

    def is_plain(line: str) -> bool:
        return bool(DECLARATION.fullmatch(line)) and r"\sim" not in line and r"\to" not in line and "convex" not in line

    for plain, group in groupby(sorted(lines, key=lambda line: line == "definition"), is_plain):
        kinds: dict[str, list[str]] = {}
        for line in group:
            if plain and (declared := DECLARATION.fullmatch(line)):
                kinds.setdefault(declared["rest"], []).append(declared["name"])
            else:
                yield line
        yield from (f"let {', '.join(names)} {rest}" for rest, names in kinds.items())
