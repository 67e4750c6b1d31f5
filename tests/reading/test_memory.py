"""Guesses that come to nothing are freed at once. Kept for the collector, they make long pauses."""

import gc
from types import FrameType

from derivations.documents.read import read_text

TEXT = r"""Take $A \in \mathbb{R}^{m \times n}$. $$f(u) = u^\top A u + A u$$ $$g(u) = A u$$
$$s = f(x) + g(x) = x^\top A x + 2 A x$$ $$t = \operatorname{rank}(A) + 1 = 1 + \operatorname{rank}(A)$$"""


def test_a_failed_guess_leaves_no_frames_behind():
    read_text(TEXT)  # imports leave some of their own
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        steps = read_text(TEXT).steps
        gc.collect()
        frames = [item for item in gc.garbage if isinstance(item, FrameType)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert steps and not frames
