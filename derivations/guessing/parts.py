"""One guessed name, and the directive and the sentence that state it."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct, field

from derivations.guessing.mentions import Key
from derivations.guessing.notes import Note

Directive = tuple[str, str]  # its text, and the guess in words
_KINDS = ("a real scalar", "a vector", "a matrix")


class Part(Struct):
    key: Key
    rank: int = 0
    inputs: tuple[int, ...] = ()  # their ranks
    first: int = 1  # of its indices
    random: bool = False
    note: Note = field(default_factory=Note)
    sizes: list[str] = field(default_factory=list)  # the end of each index's range, its shape, then its inputs'

    @property
    def arity(self) -> int:
        return self.key.parts.count(None)

    @property
    def is_plain(self) -> bool:
        return not (self.sizes or self.inputs or self.random)

    def directive(self, size: Callable[[str], str]) -> Directive:
        name, clause, rest = self._written(size)
        value, *inputs = ([rest.pop(0) for _ in range(rank)] for rank in (self.rank, *self.inputs))
        value = value[:1] if value[1:] == ["1"] else value
        if inputs:
            signature = r" \times ".join(map(_space, inputs)) + rf" \to {_space(value)}"
            return f"let {name} : {signature}{clause}", f"{name} is any smooth function {signature}{clause}"
        said = _KINDS[len(value)] + (f" of size {' × '.join(value)}" if value else "") + ", random" * self.random
        source = f", as on {self.note.line}" if value and self.note.rank == len(value) else ""
        return rf"let {name} \in {_space(value)}{' random' * self.random}{clause}", f"{name} is {said}{clause}{source}"

    def law(self, size: Callable[[str], str]) -> Directive | None:
        if not (self.random and self.note.law):
            return None
        name, clause, _ = self._written(size)
        text = rf"{name} \sim {self.note.law.text.strip()}{clause}"
        return f"let {text}", f"{text}, as on {self.note.line}"

    def _written(self, size: Callable[[str], str]) -> tuple[str, str, list[str]]:
        """Its name, its `for` clause and its other sizes."""
        sizes = [size(text) for text in self.sizes]
        taken = re.findall(r"\w+", " ".join(sizes))
        letters = "".join(item for item in "ijklmnabc" if item not in taken)
        spans = ", ".join(
            f"{item} = {self.first}..{end}" for item, end in zip(letters, sizes[: self.arity], strict=False)
        )
        return self.key.latex(letters), f" for {spans}" if spans else "", sizes[self.arity :]


def _space(sizes: Sequence[str]) -> str:
    return r"\mathbb{R}" + ("^{" + r" \times ".join(sizes) + "}" if sizes else "")
