"""Keeps a worker's memory level. The caches of the reader and the checker are bounded, but sized for whole books."""

import gc
import sys

EDITS = 100  # between releases, so that the caches hold little of the versions that are gone


def release() -> None:
    """Empties each bounded cache, on which no result depends. An unbounded one holds a fixed table."""
    modules = [module for name, module in sys.modules.items() if name.startswith("derivations.")]
    for each in [each for module in modules for each in vars(module).values()]:
        if hasattr(type(each), "cache_clear") and each.cache_info().maxsize:
            each.cache_clear()
    gc.collect()
