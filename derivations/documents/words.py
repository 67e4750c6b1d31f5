"""Tells a theorem, a proof and the like by the words in words.toml. When in doubt, it finds none."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from derivations.documents.pieces import Division
from derivations.documents.references import NUMBER, cited

MAX_HEAD = 300  # characters
_LEAD = (
    r"(?P<lead>(?:[ \t*_{【\[]|<\w+[^<>\n]*>|\\[vh]space\*?\{[^{}]*\}"
    r"|\\(?:text(?:bf|it|sc|sl|sf)|emph|underline|bf|it|em|sc|bfseries|itshape|scshape|[lL]arge|\w+skip)\b)*+)"
)
_EMPHASIS = re.compile(r"[*_{【]|<(?:b|i|u|em|strong|summary|h\d)\b")
_CLOSERS = r"(?:[*_}】\]]|</\w+>)"
_IDEOGRAPHS = "\u3040"  # from here on, words need no spaces between them


class Head(NamedTuple):
    """What a title such as "Lemma 2" or "Proof of Lemma 2" says."""

    division: Division
    labels: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()


class _Words(NamedTuple):
    names: dict[str, Division]
    head: re.Pattern[str]
    subject: re.Pattern[str]
    qed: re.Pattern[str]


@cache
def _words() -> _Words:
    import tomllib

    table = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    divisions = get_args(Division)
    names = {word.replace(" ", ""): key for row in table.values() for key in divisions for word in row[key]}
    del table["abbreviations"]

    def any_of(*keys: str) -> str:
        words = {word for row in table.values() for key in keys for word in row[key]}
        return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))

    word, of = any_of(*divisions), any_of("of")
    head = (
        rf"{_LEAD}(?P<word>(?i:{word}))(?![A-Za-z])(?:[ ~\xa0]*(?P<number>{NUMBER}|[A-Z](?:\.\d+)*\b|[IVX]+\b))?+"
        rf"(?:(?P<of> (?:{of})\b)|(?:{of})(?P<after>{any_of('proof', 'solution')}))?"
        rf"(?P<closed>[ \t]*{_CLOSERS}+)?[ \t]*(?P<rest>.*)"
    )
    qed = rf"[∎□■◻◼⬜]|\\(?:qed|QED|endproof|blacksquare|square|Box)\b|&#(?:8718|9632|9633);|\b(?i:{any_of('qed')})\b"
    return _Words(names, re.compile(head), re.compile(rf"[^\W\d][ ~\xa0]+({NUMBER})"), re.compile(qed))


def named(name: str) -> Division | None:
    """The division of an environment or a fence, such as `thm*`, `mylemma` or `prf:proof`."""
    names, plain = _words().names, re.sub(r"[\W\d_]", "", name[:MAX_HEAD].lower().rpartition(":")[2])
    bare = re.sub(r"^(?:my|named|rep|inner|custom|boxed|sub)+|(?:box|env|name)$", "", plain)
    return names.get(plain) or names.get(bare)


def titled(title: str) -> Head | None:
    """From the title of a section or a box. "Problem 2" is a division, but "Problem formulation" is not."""
    found = _words().head.match(title[:MAX_HEAD])
    if found and (found["number"] or _is_of(found) or re.match(r"$|[.:：(（\[{—–#]|-+ |\\label", found["rest"])):
        return _head(found)
    return None


def run_in(line: str) -> Head | None:
    """From the start of a paragraph. "Lemma 2." is a division, but "Lemma 2 shows" is not."""
    found = _words().head.match(line[:MAX_HEAD])
    if not found or found["word"][0].islower():
        return None
    rest, head = found["rest"], _head(found)
    sure: object
    if _EMPHASIS.search(found["lead"]):
        apart = found["closed"] and not rest[:1].islower() and not rest.startswith((",", "，", "'", "-"))
        sure = apart or _is_of(found) or re.match(r"[.:：。(（\[—–]|-+ |\\label", rest)
    elif found["word"] >= _IDEOGRAPHS:
        spaced = not rest or line[found.start("rest") - 1].isspace() or rest[0] in "(（"
        sure = rest.startswith((":", "：", ".", "．")) or (found["number"] and spaced)
    elif _is_of(found):
        sure = head.cites and re.match(r" ?\S+[ ~]\S+[.:](?: |$)", rest)
    else:
        weighty = found["number"] or head.division in ("theorem", "proof", "solution", "definition")
        sure = weighty and re.match(r"(?:\([^()]*\) ?)?[.:]", rest)
    return head if sure else None


def subject(title: str) -> tuple[str, ...]:
    """The labels of what a title such as "Proof of Lemma 2" is of."""
    title = title[:MAX_HEAD]
    return cited(title) or tuple(_words().subject.findall(title)[:1])


def proof_end(text: str) -> re.Match[str] | None:
    return _words().qed.search(text)


def _is_of(found: re.Match[str]) -> bool:
    return bool(found["after"] or (found["of"] and named(found["word"]) in ("proof", "solution")))


def _head(found: re.Match[str]) -> Head:
    division = named(found["after"] or found["word"]) or "remark"
    numbers = (found["number"],) if found["number"] else ()
    if division not in ("proof", "solution"):
        return Head(division, numbers)
    # Only the title counts, and not the first sentence after it.
    rest = found["rest"]
    within = re.match(r"\((?:[^()]|\([^()]*\))*" if not found["of"] else r"(?:[^.:*]|[.:](?=\w))*", rest)
    return Head(division, (), numbers or (subject(within[0]) if within else ()))
