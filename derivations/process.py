"""How a process of our own is set up, before anything heavy is imported."""

import gc
import os
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

# Whether Python code other than ours may come to hold a term. Only then need terms be sympy expressions, and importing
# sympy costs more than checking a short document does.
shares_terms = True


def tune() -> None:
    """Arrays are tiny, and terms are many and long-lived."""
    for library in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[library] = "1"
    gc.set_threshold(400_000, 10, 10)


def roomy(function: F) -> F:
    """Leaves half a megabyte for the frames of all that a function calls.

    CPython keeps frames in blocks of 16 kB, and maps a new block at every call that crosses the end of one. A deep
    recursion that happens to stand there runs ten times slower. A frame just over a power of two gets twice its size.
    """
    function.__code__ = function.__code__.replace(co_stacksize=2**16)
    return function
