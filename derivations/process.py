"""How a process of our own is set up, before anything heavy is imported."""

import gc
import os

# Whether Python code other than ours may come to hold a term. Only then need terms be sympy expressions, and importing
# sympy costs more than checking a short document does.
shares_terms = True


def tune() -> None:
    """Arrays are tiny, and terms are many and long-lived."""
    for library in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[library] = "1"
    gc.set_threshold(400_000, 10, 10)
