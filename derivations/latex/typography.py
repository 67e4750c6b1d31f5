"""One spelling for what prints alike: synonyms merge, sizes and colours go, and a styled letter becomes one token.

Afterwards a name is a letter, a Greek letter, `\\mathbf{x}`, `\\hat{x}` or a word `\\mathrm{tr}`, and prose is one
token `\\text{...}`. What is malformed stays as it is, for the parser to refuse.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from derivations.latex.characters import in_ascii
from derivations.latex.delimiters import Delimiters, with_cases, with_lone_bars
from derivations.latex.environments import framed
from derivations.latex.errors import MAX_NESTING, Unreadable
from derivations.latex.spacing import QUAD, SPACES, row_break, width
from derivations.latex.tokens import Token, argument, closing, spell, texts
from derivations.latex.words import is_function


def _table(rows: str) -> dict[str, str]:
    """Each row is a canonical spelling, then its synonyms."""
    return {other: row.split()[0] for row in rows.strip().splitlines() for other in row.split()[1:]}


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


_SYNONYMS = _table(r"""
    \le \leq \leqslant \leqq
    \ge \geq \geqslant \geqq
    < \lt
    > \gt
    \ne \neq
    := \coloneqq \triangleq \defeq \coloneq \doteq
    =: \eqqcolon
    \approx \simeq \approxeq \cong \fallingdotseq
    \implies \Downarrow \Rightarrow \Longrightarrow
    \impliedby \Leftarrow \Longleftarrow
    \iff \leftrightarrow \Updownarrow \Leftrightarrow \Longleftrightarrow
    \to \rightarrow \longrightarrow
    \gets \leftarrow \longleftarrow
    \frac \dfrac \tfrac \cfrac \nicefrac
    \binom \dbinom \tbinom
    \top \intercal
    \dots \vdots \ddots \ldots \cdots \dotsc \dotsb \dotsm ...
    \| \Vert \parallel
    | \vert
    \{ \lbrace
    \} \rbrace
    [ \lbrack
    ] \rbrack
    * \ast \star
    \cdot \cdotp \bullet
    / \div
    : \colon
    \quad \qquad \hfill
    \\ \cr \newline
    \dagger \dag
    \neg \lnot
    \emptyset \varnothing
    \setminus \backslash \smallsetminus
    \hat \widehat
    \tilde \widetilde
    \bar \overline
    \mathbf \boldsymbol \bm \pmb \bold \mathbfit \symbf \symbfit \symbfup
    \mathbb \mathbbm \mathds \Bbb
    \mathcal \mathscr
    \mathrm \mathsf \mathtt \operatorname \mathit
    \text \textrm \textsf \textit \texttt \mbox \hbox \textnormal \textup \textsc \emph \textsl \textmd
""")
_SWITCHES = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\sf": r"\mathrm", r"\it": r"\mathrm", r"\cal": r"\mathcal"}
_INVISIBLE = {"$", r"\(", r"\)", r"\/"} | commands(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag small large Large normalsize footnotesize "
    "allowbreak strut mathstrut qedhere hline relax protect footnotemark"
)
_ANNOTATIONS = commands("label footnote color phantom vphantom hphantom vspace")  # dropped with their argument
_WRAPPERS = commands("boxed ensuremath mathop mathrel mathbin mathord lefteqn cancel bcancel mathnormal")
_SIZES = re.compile(r"\\(?:left|right|middle|[bB]igg?[lrm]?)")
_FONTS = commands("mathbf mathbb mathcal mathfrak")
_ACCENTS = commands("hat tilde bar check breve vec underline")
GREEK = commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi pi varpi "
    "rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi "
    "Psi Omega ell hbar varSigma varPhi varLambda varOmega varTheta varGamma varDelta varPsi"
)
_OPERATORS = commands(
    "exp log ln lg sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth det max min sup inf lim Pr Re Im "
    "arg argmax argmin dim ker gcd liminf limsup"
)
# Commands that LaTeX itself defines, and that a document may test for before it defines its own.
STANDARD = (GREEK | _OPERATORS | _FONTS | _ACCENTS | commands("frac sqrt binom sum prod int dot top mid")) - {
    r"\argmax",
    r"\argmin",
}
CONNECTIVE = re.compile(
    r"(for|if|iff|when|whenever|where|with|since|because|by|using|as|and|or|so|then|hence|thus|therefore|otherwise|"
    r"else|provided|given|from|assuming|subject|such|s\.t|i\.e|for all|but|while|whereas|similarly|likewise)\b(?!-)",
    re.I,
)
CONDITION = re.compile(r"\(?\s*(for|if|when|whenever|where|with|provided|given|assuming|subject|such|s\.t)\b", re.I)
REFERENCE = re.compile(r"\\(?:eq|auto|page|[cCv])?ref")
UPRIGHT_D = r"\mathrm{d}"
# What only numbers a row: 3.1b, A.2, ii, P', or signs such as a star.
_NUMBERING = re.compile(r"\(?(?:[A-Z]*[\d.-]+[a-z]?|[A-Z]+|[a-z]|[ivx]+)?(?:[\s*'^{}]|\\(?![a-z]*ref)[a-z]+)*\)?")


def synonyms(*canonicals: str) -> list[str]:
    """Every spelling of some commands."""
    return [*canonicals, *(other for other, canonical in _SYNONYMS.items() if canonical in canonicals)]


@lru_cache(maxsize=4096)
def is_name(text: str) -> bool:
    if len(text) == 1:
        return text.isalpha()
    return text in GREEK or (text.endswith("}") and text[0] == "\\" and not text.startswith((r"\begin{", r"\end{")))


@lru_cache(maxsize=4096)
def word(text: str) -> str:
    """The letters of an upright word or of prose; nothing for any other token."""
    return text[text.index("{") + 1 : -1] if text.startswith((r"\mathrm{", r"\text{")) else ""


@lru_cache(maxsize=4096)
def letter(text: str) -> str:
    """A name without its font and accents."""
    return re.sub(r"\\\w+\{|\}", "", text)


def wording(tokens: Sequence[Token]) -> str:
    """A remark as plain text."""
    said = [word(token.text) for token in tokens]
    apart = [bool(before and text) for before, text in zip(["", *said], said, strict=False)]
    return spell(
        [
            Token(text or token.text, space=" " * bool(token.space or gap))
            for token, text, gap in zip(tokens, said, apart, strict=True)
        ]
    )


def clean(tokens: Sequence[Token]) -> list[Token]:
    """From tokens whose macros are expanded."""
    return _with_marks(with_lone_bars(_clean(framed(in_ascii(tokens)), 0)))


def _clean(tokens: Sequence[Token], depth: int) -> list[Token]:
    result: list[Token] = []
    delimiters = Delimiters()
    position, space, gap = 0, "", 0.0
    while position < len(tokens):
        token = tokens[position]
        text = _SYNONYMS.get(token.text, token.text)
        position += 1
        if text in SPACES:
            extra, position = width(tokens, position - 1)
            if gap < QUAD <= gap + extra:
                result.append(token.spelt(r"\quad"))
            gap += extra
            space = r"\," if 0 < gap < QUAD else ""
            continue
        gap = 0.0
        if (len(text) == 1 and text not in "$=>") or text in GREEK:
            result.append(Token(text, token.start, token.end, space or token.space))
            space = ""
            continue
        if text in ("=", ">"):
            made = [token.spelt(text)]
        elif _SIZES.fullmatch(text) and position < len(tokens):
            shown = tokens[position].spelt(_SYNONYMS.get(tokens[position].text, tokens[position].text))
            made, position = [delimiters.read(text, shown, result)], position + 1
        else:
            try:
                made, position = _command(token.spelt(text), tokens, position, depth)
            except Unreadable:
                made = [token.spelt(text)]
        if text == "=" and texts(result[-2:]) == (":", "&"):
            result[-2:] = result[:-3:-1]
        if text == "=" and result and result[-1].text in (":", "<", ">", r"\not", "=") and not space:
            before = result.pop()
            joined = {":": ":=", "<": r"\le", ">": r"\ge", r"\not": r"\ne", "=": "="}[before.text]
            made = [Token(joined, before.start, token.end, before.space)]
        if text == ">" and result and result[-1].text == "=" and not (space or token.space):
            before = result.pop()
            made = [Token(r"\implies", before.start, token.end, before.space)]
        if made:
            made[0].space, space = space or token.space or made[0].space, ""
            made[0].start = min(made[0].start, token.start)
            result += made
    return with_cases([token for token in result if token.text])


def _with_marks(tokens: list[Token]) -> list[Token]:
    r"""A \prime on the line is a prime, and a full stop among the letters of a subscript is a dot."""
    result: list[Token] = []
    subscripts: list[bool] = []  # for each open brace
    for token, after in zip(tokens, (*texts(tokens[1:]), ""), strict=False):
        text, before = token.text, result[-1].text if result else ""
        if text == "{":
            subscripts.append(before == "_")
        elif text == "}":
            del subscripts[-1:]
        elif text == r"\prime" and before not in ("^", "{", "*", r"\prime"):
            token = token.spelt("'")
        elif text in (".", "..") and (before == "_" or subscripts[-1:] == [True]):
            between = before not in ("{", "_", ",") and after not in ("}", ",")  # a decimal point or a range
            if not (between and (text == ".." or after.isdigit())):
                result += [token.spelt(r"\cdot") for _ in text]
                continue
        result.append(token)
    return result


def _command(token: Token, tokens: Sequence[Token], position: int, depth: int) -> tuple[list[Token], int]:
    """What a command and its arguments become, and the position after them."""

    def take() -> list[Token]:
        nonlocal position
        position += texts(tokens[position : position + 1]) == ("*",)
        command = _SYNONYMS.get(tokens[position].text, tokens[position].text) if position < len(tokens) else ""
        if command in _FONTS or command in _ACCENTS or command == r"\mathrm":  # as in \hat\mathbf{x}
            start, position = position, argument(tokens, position + 1)[1]
            return list(tokens[start:position])
        found, position = argument(tokens, position)
        return list(found)

    def single(text: str) -> list[Token]:
        return [Token(text, token.start, tokens[position - 1].end)]

    def braced(inside: list[Token]) -> list[Token]:
        return [token.spelt("{"), *inside, tokens[position - 1].spelt("}")]

    text = token.text
    if depth > MAX_NESTING:
        return [token], position
    if text in _OPERATORS:
        return single(rf"\mathrm{{{text[1:]}}}"), position
    if text in _INVISIBLE:
        return [], position
    if text in (r"\color", r"\textcolor") and texts(tokens[position : position + 1]) == ("[",):
        position = closing(tokens, position) + 1
    if text == r"\tag":
        tag = " ".join(spell(take()).replace("$", "").split())
        return ([] if _NUMBERING.fullmatch(tag) else single(rf"\tag{{{tag}}}")), position
    if text in _ANNOTATIONS:
        take()
        return [], position
    if text == "\\\\":
        return [token], row_break(tokens, position)
    if text in (r"\eqno", r"\leqno"):  # the rest of the display is its number
        return [], len(tokens)
    if text == r"\intertext":
        take()
        return [token.spelt("\\\\")], position
    if text in _SWITCHES:
        end = argument([token.spelt("{"), *tokens[position:], token.spelt("}")], 0)[1] + position - 2
        inside, position = list(tokens[position:end]), end
        return _nested([token.spelt(_SWITCHES[text]), *braced(inside)], depth), position
    if text in (r"\text", r"\textbf"):
        inside = take()
        if parts := _formulas_in(inside, token):
            return _nested(parts, depth), position
        prose = spell(inside).replace("$", "").strip()
        if text == r"\textbf" and len(prose) == 1:
            return single(rf"\mathbf{{{prose}}}"), position
        return (single(_upright(prose)) if prose else []), position
    if text == r"\mathrm":
        inside = _nested(take(), depth)
        if len(inside) > 1 and all(item.text.isalnum() or item.text == "." or word(item.text) for item in inside):
            letters = "".join(" " * (item.space == r"\,") + (word(item.text) or item.text) for item in inside)
            return single(_upright(letters.replace("arg ", "arg"))), position
        if len(inside) == 1 and inside[0].text.isalpha():
            return single(_upright(inside[0].text)), position
        return (inside if len(inside) == 1 else braced(inside)), position
    if text in _FONTS or text in _ACCENTS:
        inside = _nested(take(), depth)
        while len(inside) > 2 and inside[0].text == "{" and argument(inside, 0)[1] == len(inside):
            inside = inside[1:-1]
        if name := _styled_word(text, inside):
            return single(name), position
        if text == r"\vec" and _is_scripted_name(inside):  # the arrow only marks a vector, whatever it covers
            inside[0] = inside[0].spelt(f"{text}{{{inside[0].text}}}")
        elif inside and text in _ACCENTS and is_name(inside[0].text) and texts(inside[1:2]) in ((), ("_",), ("^",)):
            if len(inside) > 1 and (inside[1].text == "^" or argument(inside, 2)[1] < len(inside)):
                return [token, *braced(inside)], position
            inside[0] = inside[0].spelt(f"{text}{{{inside[0].text}}}")
        elif text in _ACCENTS and not (text == r"\vec" and texts(inside) in (("0",), ("1",))):
            return [token, *braced(inside)], position
        else:
            inside = _styled(r"\mathbf" if text in _ACCENTS else text, inside)
        return (single(inside[0].text) if len(inside) == 1 else inside), position
    if text in (r"\textcolor", r"\colorbox", r"\cancelto"):
        take()
        return _nested(take(), depth), position
    if text == r"\substack":
        return [item.spelt(",") if item.text == "\\\\" else item for item in _nested(take(), depth)], position
    if text in _WRAPPERS:
        return _nested(take(), depth), position
    if text in (r"\underbrace", r"\overbrace"):
        inside = _nested(take(), depth)
        while texts(tokens[position : position + 1]) in (("_",), ("^",)):
            position += 1
            label = take()
            if len(label) == 1 and _SYNONYMS.get(label[0].text, label[0].text) == r"\text":
                take()
        return braced(inside), position
    if text in (r"\overset", r"\stackrel", r"\underset"):
        note, written = _nested(take(), depth), take()
        inside = _nested(written, depth)
        if texts(written[:1]) in ((r"\underbrace",), (r"\overbrace",)):
            return inside, position
        if inside and is_name(inside[-1].text) and text == r"\underset":
            return [*inside, token.spelt("_"), *braced(note)], position
        if len(inside) != 1 or is_name(inside[0].text):
            raise Unreadable("only a sign takes a note")
        said = "".join(word(item.text) or item.text for item in note).lower().rstrip(".")
        sign = _NOTED.get(said, "=") if inside[0].text == "=" else inside[0].text
        return [*single(sign), *single(rf"\because{{{wording(note)}}}")], position
    return [token], position


# Notes that change what an equals sign says.
_NOTED = (
    dict.fromkeys(("def", r"\delta", r"\triangle"), ":=")
    | dict.fromkeys(("!", "set"), r"\overset{!}{=}")
    | dict.fromkeys(("d", r"\mathcal{d}", "c", "+", "+c"), r"\overset{d}{=}")
)


def _nested(tokens: Sequence[Token], depth: int) -> list[Token]:
    return _clean(tokens, depth + 1)


def _formulas_in(inside: list[Token], command: Token) -> list[Token]:
    """Text with mathematics in it as prose and mathematics in turn, if it is a condition or only mathematics.

    A remark in brackets stays prose.
    """
    runs: list[list[Token]] = [[]]
    for token in inside:
        if token.text in ("$", r"\(", r"\)"):
            runs.append([])
        elif token.text != r"\boldmath" and token.text not in _INVISIBLE:
            runs[-1].append(token)
    said = [spell(run).strip() for run in runs[::2]]
    bare = not any(map(str.isalnum, "".join(said))) and not spell(inside).lstrip("$ ").startswith("(")
    if len(runs) < 3 or not (bare or CONDITION.match(said[0])):
        return []
    font = r"\mathbf" if r"\boldmath" in texts(inside) else r"\ensuremath"
    return [
        token
        for number, run in enumerate(runs)
        for token in (command.spelt(font if number % 2 else r"\text"), command.spelt("{"), *run, command.spelt("}"))
    ]


def _upright(prose: str) -> str:
    if len(prose) == 1 and prose.isascii() and prose not in "Td()[]":
        return prose
    plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*\.?", prose) and not CONNECTIVE.match(prose)
    return rf"\mathrm{{{prose.rstrip('.')}}}" if plain else rf"\text{{{prose}}}"


def _is_scripted_name(tokens: list[Token]) -> bool:
    position = 1
    while position < len(tokens) and tokens[position].text in ("_", "^", "'", r"\prime"):
        position = argument(tokens, position + 1)[1] if tokens[position].text in "_^" else position + 1
    return position == len(tokens) and is_name(tokens[0].text)


def _styled_word(font: str, tokens: list[Token]) -> str:
    """Several letters in one font as one name. In bold they are a product, unless they spell a function."""
    letters = "".join(texts(tokens))
    if font not in _FONTS or len(tokens) < 2 or not letters.isalpha() or any(token.space for token in tokens[1:]):
        return ""
    if is_function(letters) and (font != r"\mathbf" or not letters.isupper()):
        return rf"\mathrm{{{letters}}}"
    return "" if font == r"\mathbf" else f"{font}{{{letters}}}"


def _styled(font: str, tokens: list[Token]) -> list[Token]:
    """A font on each letter, beneath its accents. Scripts keep their own font."""
    result, position = list(tokens), 0
    while position < len(result):
        text = result[position].text
        if text in ("_", "^"):
            position = argument(result, position + 1)[1]
            continue
        if is_name(text) or (len(result) == 1 and text in ("0", "1")):
            bare = letter(text)
            accents = re.findall(r"\\(?!math)\w+\{", text)
            if len(bare) == 1 or bare in GREEK:
                result[position] = result[position].spelt(f"{''.join(accents)}{font}{{{bare}}}{'}' * len(accents)}")
        position += 1
    return result
