"""The macros as they stand at one point of a document, and a hash by which another run can know them again."""

import hashlib
from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from types import CodeType, FunctionType

from msgspec import Struct
from msgspec.structs import astuple

from derivations.latex.expansion.environments import unknown
from derivations.latex.expansion.expander import Expander, Meaning
from derivations.latex.expansion.library import MEANINGS
from derivations.latex.tokens import Token


class Macros:
    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self.meanings = dict(meanings)

    def expander(self) -> Expander:
        return Expander(self.meanings, unknown)

    @cached_property
    def digest(self) -> str:
        own = {name: self.meanings.get(name) for name in MEANINGS} | self.meanings
        return digest({name: meaning for name, meaning in own.items() if meaning is not MEANINGS.get(name)})


def digest(meanings: Mapping[str, Meaning | None]) -> str:
    """Where a macro was defined does not count."""
    text = "\n".join([f"{name} {_digest(meanings[name])}" for name in sorted(meanings)])
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


@lru_cache(maxsize=16_384)
def _digest(meaning: Meaning | None) -> str:
    return hashlib.sha256(ascii(_spelt(meaning)).encode()).hexdigest()[:24]


def _spelt(part: object) -> object:
    match part:
        case Token():
            return part.space + part.text
        case Struct():
            return type(part).__name__, _spelt(astuple(part))
        case tuple() | list():
            return list(map(_spelt, part))
        case partial():
            return _spelt((part.func, part.args, list(part.keywords.items())))
        case FunctionType():  # lambdas differ only in their code
            cells = [cell.cell_contents for cell in part.__closure__ or ()]
            return part.__qualname__, _spelt([part.__code__, part.__defaults__, *cells])
        case CodeType():
            return part.co_code, part.co_names, _spelt(part.co_consts)
        case frozenset():
            return sorted(part)
    return part
