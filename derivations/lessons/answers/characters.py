"""The Unicode that the stepper prints, as LaTeX again: small scripts, accents, alphabets and signs."""

import re
import unicodedata

from derivations.printing.plain import ACCENTS, SCRIPTS, SYMBOLS

_COMMANDS = {symbol: rf"\{name} " for name, symbol in reversed(SYMBOLS.items()) if name.isalpha() and symbol.strip()}
_COMMANDS = {symbol: command for symbol, command in _COMMANDS.items() if not symbol.isascii()}
_COMMANDS |= {"′": "'", "−": "-", "‖": r"\|", "√": "√", "µ": r"\mu ", "𝟏": r"\mathbf{1}", "½": r"\frac{1}{2}"}
LETTERS = {symbol: command.strip() for symbol, command in _COMMANDS.items() if symbol.isalpha()}
_ACCENTS = {mark: name for name, mark in reversed(ACCENTS.items())}
_ALPHABETS = {"SCRIPT CAPITAL": "mathcal", "DOUBLE-STRUCK": "mathbb", "BOLD": "mathbf"}
_FULL_SIZE = {small: large for table in SCRIPTS.values() for large, small in table.items()} | {"ᵀ": r"\top "}
_ABOVE, _BELOW = ("".join(sorted(set(SCRIPTS[mark].values()) - set("′*"))) for mark in "^_")
_RUN = re.compile(f"(?P<above>[{_ABOVE}]+)|(?P<below>(?:(?<=[ᵢⱼₖₗₘₙₐ])′|[{_BELOW}])+)")
_ACCENTED = re.compile(f"(.)([{''.join(_ACCENTS)}])")
_UPPER_LIMIT = re.compile(f"([∑∏∫](?:[{_BELOW}]*|_[(][^()]*[)]))ᵀ")


def in_latex(text: str) -> str:
    """A root and the `LETTERS` stay, since what touches them counts."""
    if text.isascii():
        return text
    text = "".join(unicodedata.normalize("NFD", each) if each.isalpha() else each for each in text)
    text = _RUN.sub(_script, _UPPER_LIMIT.sub(r"\1^T", text))
    text = _ACCENTED.sub(lambda found: rf"\{_ACCENTS[found[2]]}{{{found[1]}}}", text)
    return "".join(map(_command, text))


def _script(run: re.Match[str]) -> str:
    return f"{'^' if run['above'] else '_'}{{{''.join(_FULL_SIZE[small] for small in run[0])}}}"


def _command(character: str) -> str:
    if character.isascii() or character in LETTERS:
        return character
    if character in _COMMANDS:
        return _COMMANDS[character]
    name = unicodedata.name(character, "")
    font = next((font for words, font in _ALPHABETS.items() if words in name), None)
    return rf"\{font}{{{unicodedata.normalize('NFKC', character)}}}" if font else character
