"""Immutable records that compare by their parts. Unlike a struct, one can also inherit from a sympy class."""

from collections import namedtuple
from collections.abc import Callable
from functools import cached_property
from inspect import get_annotations
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

N = TypeVar("N")


@dataclass_transform(frozen_default=True, eq_default=False)
def node(cls: type[N]) -> type[N]:
    """Declares the parts of a node by its annotations, as a dataclass does, but with one constructor for all."""
    fields = tuple(get_annotations(cls))
    defaults = [vars(cls)[name] for name in fields if name in vars(cls)]
    signature = namedtuple(cls.__name__, fields, defaults=defaults)  # type: ignore[misc]
    cls.__match_args__, cls._bind = fields, signature  # type: ignore[attr-defined, misc]
    return cls


class Record:
    __match_args__: ClassVar[tuple[str, ...]]
    _bind: ClassVar[Callable[..., tuple[Any, ...]]]
    parts: tuple[Any, ...]

    def __init__(self, *parts: Any, **named: Any) -> None:
        if named or len(parts) != len(self.__match_args__):
            parts = tuple(type(self)._bind(*parts, **named))
        self.__dict__.update(zip(self.__match_args__, parts, strict=True), parts=parts)
        self.__post_init__()

    def __post_init__(self) -> None:
        """Checks the parts."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to {name!r} of a term or a claim")

    @cached_property
    def _hash(self) -> int:
        return hash((type(self), self.parts))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._hash == other._hash and self.parts == other.parts)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self), self.parts

    def having(self, **parts: Any) -> Self:
        """This node with some of its parts replaced."""
        return type(self)(**dict(zip(self.__match_args__, self.parts, strict=True)) | parts)


def leaves(parts: tuple[Any, ...], kind: type[N]) -> list[N]:
    found = []
    for part in parts:
        if isinstance(part, kind):
            found.append(part)
        elif isinstance(part, tuple):
            found += leaves(part, kind)
    return found
