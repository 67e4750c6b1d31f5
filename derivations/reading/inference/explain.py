"""An inferred symbol in words, and as the directive that would declare it."""

from collections.abc import Sequence

from derivations.printing import latex
from derivations.reading.inference.symbols import Symbol
from derivations.terms import ONE, Name, Shape

_KINDS = ("a real scalar", "a vector", "a matrix")


def index_letters(name: Name) -> str:
    taken = {other.latex for other in name.free} if name.ranges else ()
    return "".join(item for item in "ijklmnabc" if item not in taken)[: len(name.ranges)]


def explained(symbol: Symbol, name: Name) -> tuple[str, str]:
    """The sentence, and the directive."""
    written, clause = _written(symbol, name)
    value = _sizes(name.shape)
    if name.inputs:
        signature = r" \times ".join(_space(_sizes(shape)) for shape in name.inputs) + rf" \to {_space(value)}"
        return f"{written} is any smooth function {signature}{clause}", f"let {written} : {signature}{clause}"
    kind = "a complex number" if name.field == "complex" and not value else _KINDS[len(value)]
    said = kind + (f" of size {' × '.join(value)}" if value else "") + ", random" * name.random
    source = f", as on {symbol.note.origin}" if value and symbol.note.rank == len(value) and symbol.note.origin else ""
    space = _space(value, "C" if name.field == "complex" else "R")
    return f"{written} is {said}{clause}{source}", rf"let {written} \in {space}{' random' * name.random}{clause}"


def law_explained(symbol: Symbol, name: Name) -> tuple[str, str]:
    written, clause = _written(symbol, name)
    assert symbol.note.law
    text = rf"{written} \sim {symbol.note.law.text.strip()}{clause}"
    return text, f"let {text}"


def _written(symbol: Symbol, name: Name) -> tuple[str, str]:
    """Its name, and its `for` clause."""
    letters = index_letters(name)
    spans = (f"{item} = {latex(low)}..{latex(high)}" for item, (low, high) in zip(letters, name.ranges, strict=True))
    return symbol.key.latex(letters), f" for {', '.join(spans)}" if letters else ""


def _sizes(shape: Shape) -> list[str]:
    return [latex(item) for item in (shape if shape[1] != ONE else shape[:1] if shape[0] != ONE else ())]


def _space(sizes: Sequence[str], field: str = "R") -> str:
    return rf"\mathbb{{{field}}}" + ("^{" + r" \times ".join(sizes) + "}" if sizes else "")
