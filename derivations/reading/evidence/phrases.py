"""Prose as words, each with the meanings that phrases.toml gives it. The longest phrase wins."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

_WORD = re.compile(
    r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+\*?|\n[ \t]*\n|[.,;:!?()。．，、；：]"
)
_MARKUP = re.compile(r"\]\([^)]*\)|\\[A-Za-z]+|<[^<>]*>|\{#[^{}]*\}|\*")
_LONGEST = 8  # words in a phrase
_SHORTEST_STEM = 4
# Words without a meaning that some rule knows by their spelling. All others are alike to the reader.
_SPELT = re.compile(r"\d+|zero|one|their|global|unique|attain(?:s|ing)|point|euclidean|\w*variances?")


class Word(NamedTuple):
    text: str
    meanings: frozenset[str] = frozenset()


OTHER = Word("?")


@cache
def _table() -> dict[tuple[str, ...], frozenset[str]]:
    table: dict[tuple[str, ...], frozenset[str]] = {}
    for meaning, languages in tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8")).items():
        for phrase in (phrase for listed in languages.values() for phrase in listed.split("|")):
            spelling = tuple(_WORD.findall(phrase.lower()))
            table[spelling] = table.get(spelling, frozenset()) | {meaning}
    return table


@cache
def _openers() -> frozenset[str]:
    return frozenset(phrase[0] for phrase in _table() if phrase[1:])


@lru_cache(maxsize=8192)
def _of_word(text: str) -> frozenset[str]:
    table = _table()
    stems = (table.get((f"{text[:end]}*",)) for end in range(min(len(text), 20), _SHORTEST_STEM - 1, -1))
    return table.get((text,)) or next(filter(None, stems), frozenset({"end"} if text[0] == "\n" else ()))


@lru_cache(maxsize=1024)
def words_of(text: str) -> tuple[Word, ...]:
    spelt, table = _WORD.findall(_MARKUP.sub(" ", re.sub(r"(?<=\d)\.(?=\d)", "", text)).lower()), _table()
    found, start = [], 0
    while start < len(spelt):
        ends = range(min(start + _LONGEST, len(spelt)), start + 1, -1) if spelt[start] in _openers() else ()
        end = next((end for end in ends if tuple(spelt[start:end]) in table), start + 1)
        phrase = tuple(spelt[start:end])
        word = Word(" ".join(phrase), table[phrase] if phrase[1:] else _of_word(phrase[0]))
        found.append(word if word.meanings or _SPELT.fullmatch(word.text) else OTHER)
        start = end
    return tuple(found)


def meanings_of(text: str) -> frozenset[str]:
    return frozenset().union(*(word.meanings for word in words_of(text)))
