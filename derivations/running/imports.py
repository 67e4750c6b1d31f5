"""The modules that users' Python files import: which files they are, and that each is read afresh."""

import importlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from derivations.catalogue import shadowing
from derivations.proofs import Derivation
from derivations.proofs.load import load_file

# The cache covers these by their versions, and the checker by its source.
_PINNED = frozenset({"derivations", "sympy", "numpy", "mpmath", "hypothesis", "scipy", "sklearn"})

_local: set[str] = set()  # imported for a user's file, from outside the installation
_folders: list[str] = []  # that such a file put on the path
_set_aside: dict[str, ModuleType] = {}  # to make way for a user's own `numeric`


def load(file: str) -> list[Derivation[Any]]:
    """The derivations of a file, which gets its own neighbours whatever was imported before."""
    with beside(file):
        return load_file(file)


@contextmanager
def beside(file: str) -> Iterator[None]:
    """For running a user's file."""
    forget()
    if any(map(os.path.isfile, own_numeric(file))):
        _set_aside.update(shadowing.unload())
    with noted():
        yield


def own_numeric(file: str) -> tuple[str, ...]:
    """Where a `numeric` beside a file would be. If one appears, the file imports it in place of the project's."""
    folder = os.path.dirname(os.path.realpath(file))
    return os.path.join(folder, "numeric.py"), os.path.join(folder, "numeric", "__init__.py")


def files() -> tuple[str, ...]:
    """The file of every loaded module that is neither pinned nor in the standard library."""
    standard, installed = sysconfig.get_path("stdlib"), _installed()
    return tuple(file for file in _loaded().values() if file.startswith(installed) or not file.startswith(standard))


def own_files() -> tuple[str, ...]:
    """Those that the latest file imported from outside the installation."""
    return tuple(file for name, file in _loaded().items() if name in _local)


def forget() -> None:
    """Unload what earlier files imported: it may have been edited, or the next file may have its own of that name."""
    while _local:
        sys.modules.pop(_local.pop(), None)
    sys.modules.update(_set_aside)
    _set_aside.clear()
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    _folders.clear()
    importlib.invalidate_caches()


@contextmanager
def noted() -> Iterator[None]:
    """Note the imports made meanwhile. No bytecode is written, since it misses a sign changed within the second."""
    before, path, writing = set(sys.modules), set(sys.path), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = writing
        _folders.extend(set(sys.path) - path)
        fixed = (sysconfig.get_path("stdlib"), *_installed(), f"{shadowing.FOLDER}{os.sep}")
        new = {name: file for name, file in _loaded().items() if name not in before}
        new = {name: file for name, file in new.items() if "-packages" not in file}  # of another installation
        _local.update(name for name, file in new.items() if file.endswith(".py") and not file.startswith(fixed))


def _installed() -> tuple[str, ...]:
    return sysconfig.get_path("purelib"), sysconfig.get_path("platlib"), site.getusersitepackages()


def _loaded() -> dict[str, str]:
    unpinned = ((name, module) for name, module in list(sys.modules.items()) if name.partition(".")[0] not in _PINNED)
    return {name: file for name, module in unpinned if isinstance(file := getattr(module, "__file__", None), str)}
