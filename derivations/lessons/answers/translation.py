"""Any mixture of LaTeX, printed Unicode, plain words and Python, as LaTeX. What is LaTeX already keeps its meaning."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from derivations.latex.errors import MAX_NESTING, over_limit
from derivations.latex.typography import GREEK
from derivations.lessons.answers.calls import CALLS, FUNCTIONS, called
from derivations.lessons.answers.characters import LETTERS, in_latex

_ACCENT = "hat|bar|tilde|dot"
_LEXEME = re.compile(
    r"\\(?:text[a-z]*|mathrm|mathit|mathsf|operatorname\*?|begin|end|label|tag)\s*\{[^{}]*\}"
    r"|\\(?:left|right)\.|\\[a-zA-Z]+|\\.|for ?all\b|[a-zA-Z]+|\d+(?:\.\d+)?|\*\*|[<>!=]=|[-=]>|\s+|.",
    re.S,
)
_NOISE = re.compile(
    r"\$|\\[()\]]|(?<!\\)\\\[|`|\\(?:left|right|[bB]igg?[lr]?)(?=[][()])|,\s*(?:dir|evaluate)=[^,)]*"
    r"|\b(?:(?:np|numpy|jnp|sp|sympy|math|torch|linalg|stats)\.)+"
)
_SIGNS = {"*": r" \times ", "@": r" \cdot ", "<=": r" \le ", ">=": r" \ge ", "!=": r" \ne ", "==": "="}
_SIGNS |= {"->": r" \to ", "=>": r" \implies "}
_WORDS = {
    **{word: rf"\text{{ {word} }}" for word in ("and", "or", "if", "otherwise", "else", "for")},
    **{word: rf"\{word} " for word in ("sum", "prod", "int", "lim", "nabla", "partial", "top", "odot", "cdot")},
    **dict.fromkeys(("oo", "inf", "infty", "infinity"), r"\infty "),
    "grad": r"\nabla ",
    "integral": r"\int ",
    "Sum": r"\sum ",
    "pi": r"\pi ",
}
_NICKNAMES = {"eps": r"\epsilon", "lam": r"\lambda", "lamda": r"\lambda", "lmbda": r"\lambda", "sig": r"\sigma"}
_GREEK = {command[1:]: command for command in GREEK} | _NICKNAMES
_DECORATIONS = re.compile(rf"\\(?:{_ACCENT}|wide(?:hat|tilde)|overline|math(?:bf|bb|cal|scr)|boldsymbol|bm|vec)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Vocabulary(Struct, frozen=True):
    """What a lesson's names tell about a run of letters."""

    values: frozenset[str] = frozenset()  # the bare letters of its names, other than indices and sizes
    integers: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()  # the words in their subscripts
    raised: frozenset[str] = frozenset()  # the letters that always have an upper script, as W^0 and h^l do
    starred: frozenset[str] = frozenset()

    def has(self, letter: str) -> bool:
        plain = letter.replace(r"\var", "\\")
        return any(each.replace(r"\var", "\\") == plain for each in (*self.values, *self.integers))


class Group(Struct, frozen=True):
    opener: str
    parts: list["Part"]
    closer: str


Part = str | Group


def to_latex(text: str, vocabulary: Vocabulary) -> str:
    lexemes = (LETTERS.get(each, each) for each in _LEXEME.findall(_NOISE.sub("", in_latex(text))))
    return _Run(_grouped(lexemes, 0)[0], vocabulary).latex()


def _grouped(lexemes: Iterator[str], depth: int) -> tuple[list[Part], str]:
    """The parts up to a closing bracket, and that bracket. The reader complains of those that do not match."""
    if depth > MAX_NESTING:
        raise over_limit("levels of nesting", MAX_NESTING)
    parts: list[Part] = []
    for lexeme in lexemes:
        if depth and lexeme in _CLOSERS.values():
            return parts, lexeme
        parts.append(Group(lexeme, *_grouped(lexemes, depth + 1)) if lexeme in _CLOSERS else lexeme)
    return parts, ""


def _split(parts: Sequence[Part], separator: str) -> list[list[Part]]:
    pieces: list[list[Part]] = [[]]
    for part in parts:
        if part == separator:
            pieces.append([])
        else:
            pieces[-1].append(part)
    return pieces


def _is_word(part: Part) -> bool:
    return isinstance(part, str) and part.isalpha()


def _is_round(part: Part) -> bool:
    return isinstance(part, Group) and part.opener + part.closer == "()"


def _is_space(part: Part) -> bool:
    return isinstance(part, str) and part.isspace()


class _Run:
    """The parts within one pair of brackets, which are taken from left to right."""

    def __init__(self, parts: Sequence[Part], vocabulary: Vocabulary, depth: int = 0) -> None:
        self.rest, self.vocabulary, self.depth = list(reversed(parts)), vocabulary, depth

    def latex(self) -> str:
        pieces = []
        while self.rest:
            pieces.append(self.operand())
        return "".join(pieces)

    def inner(self, parts: Sequence[Part]) -> str:
        return _Run(parts, self.vocabulary, self.depth).latex()

    def peek(self, ahead: int = 0) -> Part:
        return self.rest[-1 - ahead] if ahead < len(self.rest) else ""

    def take(self, count: int = 1) -> Part:
        """The last of the next few parts."""
        taken = self.peek(count - 1)
        del self.rest[-count:]
        return taken

    def skip_space(self) -> None:
        while _is_space(self.peek()):
            self.take()

    def operand(self) -> str:
        """An atom, with the scripts, arguments and methods that touch it."""
        made = self.atom()
        while made.strip() and (made[0].isalnum() or made[0] in "\\([{|") and (longer := self.extended(made)):
            made = longer
        return made

    def extended(self, made: str) -> str:
        spaces = _is_space(self.peek())
        if (mark := self.peek(spaces)) in ("^", "**", "_"):
            self.take(1 + spaces)
            return f"{made}{'_' if mark == '_' else '^'}{{{self.script(below=mark == '_')}}}"
        if _is_round(self.peek()) or self.peek() == "'":
            return made + self.atom()
        if self.peek() != "." or not isinstance(method := self.peek(1), str):
            return ""
        if method in ("T", "I"):
            self.take(2)
            return rf"{made}^{{\top}}" if method == "T" else made + "^{-1}"
        if method.lower() in CALLS and _is_round(self.peek(2)):
            return called(method, [[made], *self.arguments(self.take(3))])
        return ""

    def atom(self) -> str:
        self.depth += 1
        if self.depth > 2 * MAX_NESTING:
            raise over_limit("levels of nesting", MAX_NESTING)
        part = self.take()
        made = self.group(part) if isinstance(part, Group) else self.lexeme(part)
        self.depth -= 1
        return made

    def lexeme(self, text: str) -> str:
        if text in ("for all", "forall"):
            return r"\quad \text{for all }"
        if text.isalpha() and text.isascii():
            return self.word(text)
        if text in GREEK:
            return self.name(text)
        if _DECORATIONS.fullmatch(text):
            return f"{text}{{{self.bare()}}}"
        if re.fullmatch(r"\\[dt]?frac", text):
            return f"{text}{{{self.tex_argument()}}}{{{self.tex_argument()}}}"
        if text.isspace() and self.peek() == "." and _is_space(self.peek(1)) and self.peek(2):
            self.take()
            return r" \cdot "
        if text == "√":
            return rf"\sqrt{{{self.bare()}{self.subscript()}}}"
        return _SIGNS.get(text, text + " " * (text[0] == "\\" and text[-1].isalpha()))

    def bare(self) -> str:
        """The next atom, without its brackets."""
        self.skip_space()
        if isinstance(group := self.peek(), Group) and group.closer in (")", "}"):
            self.take()
            return self.inner(group.parts)
        return self.atom() if self.rest else ""

    def tex_argument(self) -> str:
        self.skip_space()
        if not (isinstance(part := self.peek(), str) and (part.isalnum() or part in GREEK)):
            return self.bare()
        if part.isdecimal():
            self.rest[-1:] = filter(None, [part[1:], part[0]])
        return self.letter()

    def subscript(self) -> str:
        return f"_{{{self.script(below=True)}}}" if self.peek() == "_" and self.take() else ""

    def group(self, group: Group) -> str:
        rows = _split(group.parts, ";")
        if group.opener == "{" and "if" in rows[0]:
            cases = (re.sub(r"(?=\\text\{ (if|otherwise|else) )", "&", self.inner(row), count=1) for row in rows)
            return r"\begin{cases}" + r"\\".join(cases) + r"\end{cases}"
        if group.opener == "[" and rows[1:]:
            cells = (" & ".join(map(self.inner, _split(row, ","))) for row in rows)
            return r"\begin{pmatrix}" + r"\\".join(cells) + r"\end{pmatrix}"
        return group.opener + self.inner(group.parts) + group.closer

    def arguments(self, call: Part) -> list[list[str]]:
        assert isinstance(call, Group)
        found = []
        for argument in filter(None, _split(call.parts, ",")):
            alone, *others = [part for part in argument if not _is_space(part)] or [""]
            tupled = isinstance(alone, Group) and not others and "," in alone.parts and _is_round(alone)
            found.append(
                [self.inner(part) for part in _split(alone.parts, ",")]
                if tupled and isinstance(alone, Group)
                else [self.inner(argument)]
            )
        return found

    def script(self, below: bool) -> str:
        self.skip_space()
        part, following = self.peek(), self.peek(1)
        if isinstance(part, Group) and part.closer in (")", "}"):
            inside = "".join(each if isinstance(each, str) else "(" for each in part.parts)
            if inside in ("*", "**") or (below and inside in self.vocabulary.labels):
                self.take()
                return inside
            return self.bare()
        if part == "-" and following not in ("", "-", "+") and not _is_space(following):
            return f"{self.take()}{self.script(below)}"
        if part in ("*", "star"):
            self.take()
            return "*"
        if below and isinstance(part, str) and part in self.vocabulary.labels:
            return str(self.take())
        if isinstance(part, str) and (_is_word(part) or part in GREEK):
            return self.indices() if below else self.letter()
        return self.atom() if self.rest else ""

    def indices(self) -> str:
        """A letter, and the indices that touch it: both letters of A_ij, but only the first in x_iy_i."""
        letters = [self.letter()]
        while isinstance(part := self.peek(), str) and (_is_word(part) or part in GREEK) and self.peek(1) != "_":
            start = self.first_word(part)
            letter = _GREEK.get(start, start)
            if letter not in self.vocabulary.integers and (self.vocabulary.has(letter) or len(letter) > 1):
                break
            letters.append(self.letter())
        while self.peek() == "_" and _GREEK.get(str(self.peek(1)), self.peek(1)) in self.vocabulary.integers:
            if letters[0] not in self.vocabulary.integers:
                break
            self.take()
            letters.append(self.letter())
        return " ".join(letters)

    def letter(self) -> str:
        text = str(self.take())
        return self.word(text, decorated=False).strip() if text.isalpha() else text

    def first_word(self, letters: str) -> str:
        """The longest start of a run of letters that means one thing. A product of names is no word."""
        known, is_called = self.vocabulary, isinstance(self.peek(), Group)
        for end in range(min(len(letters), 20), 1, -1):
            start, whole = letters[:end], end == len(letters)
            if start in _GREEK and known.has(_GREEK[start]):
                return start
            product = all(map(known.has, start)) and end < 3 + (not is_called and start not in _WORDS)
            function = start.lower() in FUNCTIONS or (start.lower() in CALLS and is_called)
            if whole and not product and (function or start in _WORDS or start in _GREEK):
                return start
            if not product and (re.fullmatch(_ACCENT, start) or start in ("pi", "log", "exp", "sum")):
                return start
        return letters if letters in GREEK else letters[:1]

    def word(self, letters: str, decorated: bool = True) -> str:
        start = self.first_word(letters)
        self.rest += [letters[len(start) :]] * (start != letters)
        if start.lower() in CALLS and _is_round(self.peek()):
            return called(start, self.arguments(self.take()))
        if re.fullmatch(_ACCENT, start):
            if self.peek() == "_":
                self.take()
            return rf"\{start}{{{self.bare()}}}"
        if start in _WORDS:
            return _WORDS[start]
        if start == "sqrt":
            return self.lexeme("√")
        if start.lower() in FUNCTIONS:
            return rf"\operatorname{{{start.lower()}}}"
        if start == "E" and not self.vocabulary.has("E") and self.peek() == "**":
            return "e"
        letter = _GREEK.get(start, start)
        return self.name(letter) if decorated else letter + " " * (len(letter) > 1)

    def name(self, letter: str) -> str:
        """With what may follow its letter in plain text: fhat, f_hat, W1, g*, x[i]."""
        known, made = self.vocabulary, letter + " " * (len(letter) > 1)
        joined = self.peek() == "_"
        following = self.peek(joined)
        if isinstance(following, str) and (accent := re.match(f"{_ACCENT}|star|prime", following)):
            self.take(1 + joined)
            self.rest += filter(None, [following[accent.end() :]])
            made = {"star": made + "^{*}", "prime": made + "'"}.get(accent[0], rf"\{accent[0]}{{{letter}}}")
        if not known.has(letter):
            return made
        following = self.peek()
        if isinstance(following, str) and following.isdecimal():
            return f"{made}{'^' if letter in known.raised else '_'}{{{self.take()}}}"
        if following == "*" and letter in known.starred and not (_is_word(self.peek(1)) or _is_round(self.peek(1))):
            return f"{made}^{{{self.take()}}}"
        if isinstance(following, Group) and following.opener == "[" and self.lists_indices(following):
            self.take()
            return f"{made}_{{{self.inner(following.parts)}}}"
        return made

    def lists_indices(self, group: Group) -> bool:
        letters = (_GREEK.get(str(part), part) for part in group.parts if _is_word(part) or part in GREEK)
        flat = all(isinstance(part, str) and part not in ("*", "/", "^", "**") for part in group.parts)
        return flat and not any(letter in self.vocabulary.values - self.vocabulary.integers for letter in letters)
