"""The state of one proof: the work left, and what has been worked out so far. Trusted.

Work is counted rather than timed, so a verdict is the same on any machine. Nothing outlives a workspace and each thread
has its own, so a proof does not depend on the proofs before it or beside it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

Pure = TypeVar("Pure", bound=Callable[..., Any])


class Exhausted(Exception):
    """The work allowed for one proof is spent."""


class Workspace:
    """Forms are built inside `with Workspace(limit):`, and building them counts as `work`."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit, self.work, self.symbols = limit, 0, 0
        self._spare = limit  # what is left for checking
        self._memo: dict[Hashable, Any] = {}

    def __enter__(self) -> Workspace:
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        self._memo.clear()


_current: ContextVar[Workspace] = ContextVar("workspace")


def spend(work: int) -> None:
    workspace = _current.get()
    workspace.work += work
    if workspace.work > workspace.limit:
        raise Exhausted


@contextmanager
def checking() -> Iterator[None]:
    """Checking what search found has an allowance of its own, so that it takes no work away from search."""
    workspace = _current.get()
    limit, start = workspace.limit, workspace.work
    workspace.limit = start + workspace._spare
    try:
        yield
    finally:
        spent = workspace.work - start
        workspace.limit, workspace._spare = limit + spent, workspace._spare - spent


@contextmanager
def within_share(share: float) -> Iterator[None]:
    """Gives up what is inside once it has spent this share of the work that is left."""
    workspace = _current.get()
    limit = workspace.limit
    workspace.limit = workspace.work + (limit - workspace.work) * share
    try:
        with suppress(Exhausted):
            yield
    finally:
        workspace.limit = limit


def next_key() -> int:
    """The key of a new symbol. It is the same on every run."""
    workspace = _current.get()
    workspace.symbols += 1
    return hash((workspace.symbols, 7))


def memoised(function: Pure) -> Pure:
    """Remember a pure function's results for the length of a proof."""

    @wraps(function)
    def remembered(*args: Hashable) -> Any:
        key, memo = (function, args), _current.get()._memo
        if (found := memo.get(key)) is None:
            found = memo[key] = function(*args)
        return found

    return remembered  # type: ignore[return-value]
