"""What sentences say about names: "the symmetric matrix $A$", "$x \\in R^n$", "$y$ is one-hot"."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from derivations.guessing.mentions import Key, Mention, head_of, is_capital, is_transposed, mentions
from derivations.latex.layout import Side
from derivations.latex.tokens import Tokens, spell, split, texts
from derivations.latex.typography import letter


class Phrase(NamedTuple):
    """A stretch of prose, or of inline mathematics."""

    text: str
    is_math: bool
    line: str  # as a report names it


class Note(Struct, frozen=True):
    line: str = ""
    rank: int | None = None  # 0 for a scalar, 1 for a vector and 2 for a matrix
    sizes: tuple[str, ...] = ()
    integer: bool = False
    signature: Literal["", "entrywise", "curve", "function"] = ""  # a curve takes a scalar to an array
    law: Side | None = None
    adjectives: tuple[str, ...] = ()  # those of directives, or "special" and "related" for what none says


SQUARE = frozenset(("symmetric", "positive-definite", "positive-semidefinite", "orthogonal", "diagonal"))
# Words in English, Japanese, Chinese, French, German and Spanish.
_RANKS = (
    (2, r"matri(?:x|ces|ce|z|zen)\b|行列|矩阵|矩陣"),
    (1, r"ve[ck]t(?:or|eur)(?:s|en|es)?\b|ベクトル|向量|矢量"),
    (0, r"s[ck]alar\w*|scalaire|escalar|numbers?\b|スカラー?|实数|実数|标量"),
)
_ADJECTIVES = (
    ("positive-semidefinite", r"semi-?[ -]?definit\w*|半正定値?"),
    ("positive-definite", r"positi\w+[ -]definit\w*|covariance|precision|(?<!半)正定値?|共分散|协方差"),
    (
        "symmetric",
        r"(?<![\w-])(?:symm[eé]tri(?:c|sch\w*)|symétrique|simétrica|hessian|gram|kernel)|(?<!非)(?:対称|对称)",
    ),
    ("orthogonal", r"ortho(?:gonal|normal)e?(?= *$| +(?:square )?matri)|直交(?=行列)|正交(?=矩阵)"),
    ("diagonal", r"diagonale?\b(?! (?:el|ent|of))|対角(?=行列)|对角(?=矩阵)"),
    (
        "simplex",
        r"one[- ]hot|probabilit(?:y (?:vector|distribution)|ies)|(?:sum|add)s? (?:up )?to (?:1|one)|独热|ワンホット",
    ),
    ("random", r"random|stochastic|aléatoire|zufalls\w*|aleatori\w|確率変数|随机"),
    ("special", r"\bunit\b|normali[sz]ed|cent[e]?red|standardi[sz]ed|binary|bernoulli|indicator|単位|单位"),
    (
        "related",
        r"ortho(?:gonal|normal)\b|perpendic|eigen|singular|basis|idempot|projecti|linear (?:map|op|func|trans)|"
        r"直交|固有|基底|正交|特征向量",
    ),
)
_IS = re.compile(r"\s*(?:,? ?(?:is|are|be|being|denotes?|est|sont|ist|sind|es|son)\b|an?\b|は|を|が|是|为|表示)", re.I)
_CLAUSE_END = re.compile(r"[.;:。．；，、]|,\s*(?:and|so|then|where|we)\b|\b(?:and|of|with|that|whose|which|if|in)\b")
_WHERE = re.compile(
    r"(?:\s*(?:\{#.*\}|\(\S+\)|:\w+:\S+))?[\s,]*(?:where|with|here|since|because|(?-i:as)\b|for|où|wobei|donde|ここで|ただし|其中|这里)",
    re.I,
)
_JOINT = re.compile(r"\s*(?:,|、|と|和|,? ?(?:and|et|und|y))\s*")
_REALS = (r"\mathbb{R}", r"\mathbf{R}", r"\mathcal{R}", r"\mathrm{Re}", "R", r"\R", r"\reals")


def where_clause(following: Iterable[Phrase]) -> list[Phrase]:
    """The sentence after a display, if it explains that display."""
    found: list[Phrase] = []
    for phrase in following:
        if not found and not _WHERE.match(phrase.text):
            break
        end = None if phrase.is_math or not found else re.search(r"\.\s|[。．]|\n\s*\n", phrase.text)
        found.append(phrase._replace(text=phrase.text[: end.start()]) if end else phrase)
        if end:
            break
    return found


def described(phrases: Sequence[Phrase], tokens: Callable[[str], Tokens]) -> Iterator[tuple[Key, Note]]:
    """What the words around each inline name say of it."""
    words, formulas = [""], []
    for phrase in phrases:
        if not phrase.is_math:
            words[-1] += re.sub(r"\]\([^)]*\)|\\\w+|[*_{}\[\]~]|\s+", " ", phrase.text)
        elif not re.fullmatch(r"[\w\s()+-]+\\times[\w\s()+-]+", phrase.text):  # a size is part of the description
            formulas.append(phrase)
            words.append("")
    for number, formula in enumerate(formulas):
        first = last = number
        while first and _JOINT.fullmatch(words[first]):
            first -= 1
        while last + 1 < len(formulas) and _JOINT.fullmatch(words[last + 1]):
            last += 1
        before, after = (
            _CLAUSE_END.split(words[first][-60:])[-1],
            " ".join(words[last + 1 : last + 2 + _is_letter(formulas[last + 1 : last + 2])])[:90],
        )
        plural = last == number or re.match(r"\s*(?:are|be|sont|sind|son)\b|\s*[はをが是为]", after)
        after = _CLAUSE_END.split(after)[0] if _IS.match(after) and plural else ""
        before = "" if re.search(r"\b(?:for|to|at|on|by|from)\s*$", before) else before
        note = _note(" ".join(before.split()[-4:]), " ".join(after.split()), formula.line)
        if note.rank is not None or note.adjectives:
            subject = split(tokens(formula.text), {r"\in", "=", ":="})[0]
            yield from ((key, note) for key in names_in(subject))


def _is_letter(formulas: Sequence[Phrase]) -> bool:
    """Whether the next formula is a lone letter, as in "a vector of length $n$ that is one-hot"."""
    return any(formula.text.strip() in tuple("dkmnpqDKMN") for formula in formulas)


def _note(before: str, after: str, line: str) -> Note:
    said = f"{before} {after}"
    if re.search(r"(?i)\b(?:not|non|no|neither)\b|ない|不是", said):
        return Note(line)
    ranks = (rank for rank, words in _RANKS if re.search(rf"(?i)(?:{words})\s*$", before) or re.search(words, after))
    adjectives = tuple(adjective for adjective, words in _ADJECTIVES if re.search(words, said, re.IGNORECASE))
    return Note(line, next(ranks, None), adjectives=adjectives)


def names_in(tokens: Tokens) -> list[Key]:
    """The names of a list such as `a, b` or `x_1, \\dots, x_n`; nothing if it holds anything else."""
    heads = [head_of(Side(part)) for part in split(tokens, {","}) if texts(part) != (r"\dots",)]
    keys = [head.key for head in heads if head]
    if r"\dots" in texts(tokens):
        keys = [key._replace(lower=(None,)) if len(key.lower) == 1 else key for key in keys]
    return keys if len(keys) == len(heads) else []


def declared(tokens: Tokens, line: str) -> Iterator[tuple[Key, Note]]:
    """What a formula such as `x, y \\in R^n`, `f : R^n \\to R` or `x \\sim N(0, 1)` declares."""
    said = texts(tokens)
    for part in split(tokens, {","}):
        heads = [mentions(Side(side)) for side in split(part, {"="})]
        if [len(found) for found in heads] == [1, 1] and heads[0][0].key == heads[1][0].key and "-" not in texts(part):
            yield from _symmetric(heads[0][0], heads[1][0], line)
    if said[-3:] == ("=", r"\pm", "1"):
        yield from ((key, Note(line, adjectives=("special",))) for key in names_in(tokens[:-3]))
    for sign in (r"\sim", r"\in", ":"):
        if sign in said and len(sides := split(tokens, {sign})) == 2:
            subject, rest = split(sides[0], {"="})[0], sides[1]
            note = {r"\sim": _law, r"\in": _space, ":": _signature}[sign](rest)
            yield from ((key, replace(note, line=line)) for key in names_in(subject) if note)
            if note and note.law and rest and "N" in letter(rest[0].text):
                yield from _covariances(rest, line)
            return


def _symmetric(left: Mention, right: Mention, line: str) -> Iterator[tuple[Key, Note]]:
    if is_transposed(left.node) != is_transposed(right.node) and not (left.node.sup and right.node.sup):
        yield left.key, Note(line, adjectives=("symmetric",))


def _law(tokens: Tokens) -> Note:
    return Note(law=Side(tokens), adjectives=("random",))


def _covariances(law: Tokens, line: str) -> Iterator[tuple[Key, Note]]:
    """A capital that ends the parameters of a normal law is a covariance."""
    variance = split(law[2:-1], {","})[-1][:20]
    for start in range(len(variance)):
        if (head := head_of(Side(variance[start:]))) and is_capital(head.key.base):
            yield head.key, Note(line, adjectives=("positive-definite",))
            return


def _space(tokens: Tokens) -> Note | None:
    if texts(tokens[:1]) == (r"\{",) and set(texts(tokens[1:-1])) <= {*"01,+-", r"\pm"}:
        return Note(adjectives=("special",))
    if texts(tokens) == (r"\mathbb{N}",):
        return Note(rank=0, integer=True)
    if not tokens or tokens[0].text not in _REALS or (tokens[1:] and tokens[1].text != "^"):
        return None
    script = tokens[3:-1] if texts(tokens[2:3]) == ("{",) else tokens[2:]
    sizes = tuple(spell(part).strip() for part in split(script, {r"\times"})) if script else ()
    sizes = sizes[:1] if sizes[1:] == ("1",) else sizes
    if sizes == ("+",) or len(sizes) > 2:
        return None
    return Note(rank=len(sizes), sizes=sizes)


def _signature(tokens: Tokens) -> Note | None:
    sides = [_space(side) for side in split(tokens, {r"\to", r"\mapsto"})]
    if len(sides) != 2 or not (sides[0] and sides[1]):
        return None
    if sides[0].rank:
        return replace(sides[1], signature="function")
    return replace(sides[1], signature="curve" if sides[1].rank else "entrywise")
