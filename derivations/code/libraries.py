"""Arrays in numpy, PyTorch and JAX. Neither of the last two is imported unless a function turns out to need it."""

import inspect
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from types import CodeType
from typing import Any

import numpy as np
from msgspec import Struct

from derivations.falsify.arithmetic import Array

_MODULES = {"torch": "torch", "jax": "jax", "jaxlib": "jax", "flax": "jax", "optax": "jax"}


class Library(Struct, frozen=True):
    name: str = "numpy"
    single: bool = False  # whether tensors are float32
    tracked: bool = False  # whether they require gradients

    def array(self, value: Array) -> Any:
        """A copy, since the function may write to it."""
        if self.name == "jax":
            return import_module("jax.numpy").asarray(np.array(value))
        if self.name == "numpy":
            return np.array(value)[()]
        inexact = value.dtype.kind in "fc"
        narrow = np.complex64 if np.iscomplexobj(value) else np.float32
        tensor = import_module("torch").tensor(np.array(value, narrow if self.single and inexact else None))
        return tensor.requires_grad_(self.tracked and inexact)


def libraries(function: Callable[..., object], foreign: bool = False) -> list[Library]:
    """The ways to make its arrays, likeliest first. If numpy's are `foreign` to it, any installed library's may do."""
    named = [name for each in _named(function) if (name := _MODULES.get(each))]
    installed = [name for name in ("torch", "jax") if foreign and (name in sys.modules or find_spec(name))]
    tensors = [Library("torch", single, tracked) for tracked in (False, True) for single in (False, True)]
    order = dict.fromkeys([*named, "numpy", *installed])
    return [library for name in order for library in (tensors if name == "torch" else [Library(name)])]


def _named(function: Callable[..., object]) -> Iterator[str]:
    """The packages of its type, of its annotations, and of what its body refers to."""
    inner = inspect.unwrap(getattr(function, "func", function))
    things: list[Any] = [*type(function).__mro__]
    if isinstance(code := getattr(inner, "__code__", None), CodeType):
        names = list(_names_in(code))
        yield from (name for name in names if name in ("torch", "jax"))
        yield from (str(x).removeprefix("<class '").partition(".")[0] for x in inner.__annotations__.values())
        things += [inner.__globals__.get(name) for name in names]
    for thing in (inner, *things):
        yield str(thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", "")).partition(".")[0]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names_in(constant) if isinstance(constant, CodeType) else ()


def to_numpy(value: Any) -> Array:
    """From any of the libraries, or from lists of their arrays."""
    if isinstance(value, list | tuple):
        return np.array([to_numpy(each) for each in value])
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.resolve_conj() if hasattr(value, "resolve_conj") else value
        return np.array(value.half().numpy() if "bfloat16" in str(value.dtype) else value.numpy())
    array = np.array(value.toarray() if hasattr(value, "toarray") else value)
    return array.astype(np.float16) if "bfloat16" in str(array.dtype) else array
