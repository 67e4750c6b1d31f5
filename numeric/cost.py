"""Work measured by counting the multiplications in matrix products, which gives the same figure on every machine."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.arrays import Array


def count_products(compute: Callable[[Callable[[Array], Array]], object]) -> int:
    """Run `compute(watch)`, and count the work on every array that it passed to `watch` or made from one."""
    count = 0

    class Watched(np.ndarray[Any, Any]):
        def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
            nonlocal count
            plain = [item.view(np.ndarray) if isinstance(item, Watched) else item for item in inputs]
            if "out" in options:
                options["out"] = tuple(map(np.asarray, options["out"]))
            result = np.asarray(getattr(ufunc, method)(*plain, **options))
            if ufunc is np.matmul:
                count += result.size * plain[0].shape[-1]
            return result.view(Watched)

    compute(lambda array: array.view(Watched))
    return count
