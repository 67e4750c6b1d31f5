"""The ways in which a Python parameter may spell a name that is written in LaTeX."""

import re
import unicodedata
from collections.abc import Callable
from itertools import product

_FONTS = re.compile(
    r"\\(?:math[a-z]+|boldsymbol|bm|text[a-z]*|operatorname|vec|bullet|left|right)\b|\\var(?=[a-z])|\\wide"
)
_WORD = re.compile(r"[A-Za-z]+|\d+|[-+*']")
_PREFIXES = ("hat", "bar", "tilde", "dot", "ddot", "check", "nabla")  # in LaTeX they come before their letter
_SHORT = {
    "lambda": ("lam", "lamb", "lambd", "lamda", "lmbda", "lmbd", "lmb", "lbd"),
    "Lambda": ("Lam", "Lmbda"),
    "epsilon": ("eps",),
    "ell": ("l",),
    "sigma": ("sig",),
    "nabla": ("grad",),
    "*": ("star", "opt"),
    "'": ("prime", "p"),
    "-": ("m", "minus"),
    "+": ("p", "plus"),
}
_CUSTOMARY = {"eta": ("lr", "learningrate"), "hat": ("pred",)}
_NEIGHBOURS = {"-": ("prev", "old"), "+": ("next", "new")}


def plain(parameter: str) -> str:
    """Without underscores, and with Greek letters by their names."""

    def named(letter: re.Match[str]) -> str:
        *_, case, _, name = f"  {unicodedata.name(letter[0], '')}".split(" ")
        return name.capitalize() if case == "CAPITAL" else name.lower()

    return re.sub("[Α-ω]", named, unicodedata.normalize("NFKC", parameter)).replace("_", "")


def _words(latex: str) -> tuple[list[str], str, list[str]]:
    """Its accents, its letter and its scripts."""
    words = _WORD.findall(_FONTS.sub(" ", re.sub(r"\\(?:star|ast)\b", "*", latex))) or [latex]
    start = next((n for n, word in enumerate(words) if word not in _PREFIXES), 0)
    return words[:start], words[start], words[start + 1 :]


def suggested(latex: str) -> str:
    accents, letter, scripts = _words(latex)
    ordered = [*accents, letter] if "nabla" in accents else [letter, *accents]
    usual = (_SHORT[word][0] if word in ("lambda", "nabla", *"*'-+") else word for word in (*ordered, *scripts))
    return re.sub(r"_([mp])_(\d)", r"\1\2", "_".join(usual))


def _spellings(latex: str, *tables: dict[str, tuple[str, ...]]) -> set[str]:
    accents, letter, scripts = _words(latex)
    orders = [[*accents, letter, *scripts], [letter, *accents, *scripts], [letter, *scripts, *accents]]
    if scripts == ["'"]:
        orders += [["d", *accents, letter], ["nabla", *accents, letter]]
    if scripts[2:] == ["1"]:
        orders += ([*accents, letter, word] for word in _NEIGHBOURS.get(scripts[1], ()))
    if not scripts and re.match(r"\\(?:mathbf|boldsymbol|bm|vec)\b", latex):
        orders.append([*accents, letter, "vec"])
    options = ([(word, *(other for table in tables for other in table.get(word, ()))) for word in x] for x in orders)
    return {"".join(words) for order in options for words in product(*order[:8])}


def spells(parameter: str, latex: str) -> bool:
    return plain(parameter) in _spellings(latex, _SHORT)


def resembles(parameter: str, latex: str) -> bool:
    """In another case, in the plural, or by custom."""
    forms = product(_spellings(latex, _SHORT, _CUSTOMARY), ("", "s", "true"))
    return plain(parameter).lower() in {form.lower() + ending for form, ending in forms}


def abbreviates(parameter: str, latex: str) -> bool:
    """Without its scripts."""
    accents, letter, _ = _words(latex)
    return spells(parameter, " ".join([*accents, letter]))


Match = Callable[[str, str], bool]
