"""The hypotheses that a student means by a word."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from derivations.lessons.scope import LessonError, named, typed
from derivations.printing import latex, plain, text
from derivations.terms import Context, Distributed, Hypothesis, Trait, free_names


def labels_meant(word: str, hypotheses: Context) -> list[str]:
    """One label, or all those that begin with the word."""
    if not hypotheses:
        raise LessonError("there is no hypothesis here to drop")
    forms = {_bare(form) for form in (word, plain(word), typed(word))} - {""}
    matches = next((found for found in _matching(hypotheses, word, forms) if found), []) if forms else []
    if len(matches) == 1 or (matches and all(_begins(label, forms) for label in matches)):
        return matches
    labels = list(dict.fromkeys(item.label for item in hypotheses))
    close = matches or get_close_matches(word, labels, n=1)
    advice = f"Did you mean {' or '.join(close)}?" if close else f"The hypotheses are: {'; '.join(labels)}"
    raise LessonError(f"Which hypothesis is {word!r}? {advice}")


def _bare(words: str) -> str:
    """Without spaces, and without hyphens that join words."""
    return re.sub(r" |(?<=\w)-(?=[^\W\d]{2})", "", words)


def _begins(label: str, forms: set[str]) -> bool:
    """Or follows a hyphen in it. A letter or two is a name, and no beginning of a word."""
    starts = _bare(label), *re.findall(r"(?<=\w-)\w+", label)
    return any(len(form) > 2 and form.isalpha() and start.startswith(form) for form in forms for start in starts)


def _spellings(item: Hypothesis) -> Iterator[str]:
    yield from (item.label, text(item.claim), typed(latex(item.claim)))
    if isinstance(claim := item.claim, Trait | Distributed):  # as in `x-normal`
        quality = claim.adjective if isinstance(claim, Trait) else claim.law
        yield from (f"{spell(claim.name.latex)}-{quality}" for spell in (typed, lambda tex: re.sub(r"[\\{}]", "", tex)))


def _matching(hypotheses: Context, word: str, forms: set[str]) -> Iterator[list[str]]:
    """By a whole spelling, by a name that they mention, by the start of a label, then by any part."""
    spellings = [(item.label, _bare(spelling)) for item in hypotheses for spelling in _spellings(item)]
    yield list(dict.fromkeys(label for label, spelling in spellings if spelling in forms))
    with suppress(LessonError):
        name = named(word, free_names(*(item.claim for item in hypotheses)))
        yield list(dict.fromkeys(item.label for item in hypotheses if name in item.claim.free))
    yield list(dict.fromkeys(item.label for item in hypotheses if _begins(item.label, forms)))
    yield list(dict.fromkeys(label for label, spelling in spellings if any(form in spelling for form in forms)))
