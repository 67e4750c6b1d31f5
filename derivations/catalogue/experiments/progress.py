"""How far a long experiment has come, told to whoever runs it. Nothing is drawn here."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda share: None)


def track(batches: Sequence[T]) -> Iterator[T]:
    """The batches of an experiment's main loop. After each, the listener hears what share of them is done."""
    for done, batch in enumerate(batches, 1):
        yield batch
        listener.get()(done / len(batches))
