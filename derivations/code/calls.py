"""One call of the author's function: how values become its arguments, and what may come back."""

import inspect
import io
import os
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from itertools import product
from numbers import Number
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from derivations.code.binding import Binding, Misfit, is_vector
from derivations.code.libraries import Library, to_numpy
from derivations.falsify.arithmetic import Array
from derivations.terms import Name

Layout = Literal["flat", "columns", "rows"]


class Convention(Struct, frozen=True):
    """What a text leaves open about the form of the arguments."""

    library: Library
    plain: str = "i"  # the kinds of scalar, in numpy's letters, that are Python's and not arrays without axes
    lists: bool = False  # a family is a list, and not a stacked array
    vectors: Layout = "flat"
    first_index: int = 0

    @property
    def remarks(self) -> list[str]:
        return [f"vectors as {self.vectors}"] * (self.vectors != "flat") + ["indices from 1"] * self.first_index


def conventions(libraries: list[Library], vectors: Layout) -> Iterator[Convention]:
    for library, lists, plain in product(libraries, (False, True), ("i", "ifc", "")):
        yield Convention(library, plain, lists, vectors)


class Failure(Struct, frozen=True):
    """A call that gave no numbers."""

    what: str  # such as "raises KeyError: 'x'"
    foreign: bool = False  # whether arrays of another library could explain it


def signature_of(function: Callable[..., object]) -> inspect.Signature:
    try:
        return inspect.signature(getattr(function, "forward", function))
    except (TypeError, ValueError) as error:
        raise Misfit("it is not a function whose parameters have names; wrap it in one") from error


class _Sink(io.TextIOWrapper):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def quietly() -> Iterator[None]:
    """What the author's code prints or warns of is dropped, and a change of folder is undone."""
    sink = _Sink(io.BytesIO(), "utf-8")
    with redirect_stdout(sink), redirect_stderr(sink), chdir(os.getcwd()), warnings.catch_warnings(action="ignore"):
        yield


def described(error: BaseException) -> str:
    """With the last line that it passed in the file where the author's code was entered."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
    theirs = [x for x in frames if not x.filename.startswith((ours, "<")) and "-packages" not in x.filename]
    lines = [f" ({os.path.basename(x.filename)}:{x.lineno})" for x in theirs if x.filename == theirs[0].filename]
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".removesuffix(": ") + "".join(lines[-1:])


class Caller(Struct, frozen=True):
    function: Callable[..., object]
    signature: inspect.Signature
    binding: Binding
    convention: Convention

    def __call__(self, inputs: dict[str, Any]) -> Array | Failure:
        bound = self.signature.bind_partial()
        bound.apply_defaults()  # so that all goes by position, as JAX's transformations need
        try:
            with quietly():
                bound.arguments.update({key: self._argument(key, value) for key, value in inputs.items()})
                returned = self.function(*bound.args, **bound.kwargs)
        except (Exception, SystemExit) as error:  # the author's code may raise anything
            return Failure(f"raises {described(error)}", isinstance(error, AttributeError | TypeError | RuntimeError))
        return _numbers(returned)

    def _argument(self, key: str, value: Any) -> Any:
        convention, quantity = self.convention, self.binding.arguments[key]
        if not isinstance(value, np.ndarray):
            return self._callable(value)
        if key in self.binding.positions:
            value = np.asarray(value - 1 + convention.first_index)
        vectors = "columns" if quantity in self.binding.columns else convention.vectors
        if is_vector(quantity) and vectors != "flat":
            value = np.expand_dims(value, -1 if vectors == "columns" else -2)
        annotation = self.signature.parameters[key].annotation
        written = annotation.__name__ if isinstance(annotation, type) else str(annotation)
        if not value.ndim and (value.dtype.kind in convention.plain or written in ("int", "float")):
            return value.item()
        listed = convention.lists or written.lower().removeprefix("typing.").startswith("list")
        if listed and isinstance(quantity, Name) and quantity.ranges:
            return [convention.library.array(np.asarray(member)) for member in value]
        return convention.library.array(value)

    def _callable(self, function: Any) -> Any:
        def converted(*arguments: Any) -> Any:
            if any(getattr(argument, "requires_grad", False) for argument in arguments):
                raise TypeError("a function that the text declares cannot be differentiated automatically")
            return self.convention.library.array(np.asarray(function(*map(to_numpy, arguments))))

        return list(map(self._callable, function)) if isinstance(function, list) else converted


def _numbers(returned: object) -> Array | Failure:
    if isinstance(returned, tuple) and len(returned) > 1:
        return Failure(f"returns a tuple of {len(returned)} values; name a function that returns only the formula's")
    try:
        array = to_numpy(returned[0] if isinstance(returned, tuple) and returned else returned)
        if array.dtype == object and all(isinstance(x, Number) for x in array.flat):  # large integers, or fractions
            array = array.astype(float)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        array = np.array(None)
    if array.dtype == np.float16:
        return Failure("returns half precision, which is too coarse to compare")
    if array.dtype.kind not in "biufc":
        return Failure(f"returns {'None' if returned is None else f'a {type(returned).__name__}'}, and not numbers")
    return array
