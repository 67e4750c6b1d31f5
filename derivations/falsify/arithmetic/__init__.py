"""Two arithmetics behind one interface: floats search quickly, and balls decide.

A value is an array whose last two axes are a matrix; any axes before them are batches. NaN is undefined or unknown.
"""

from derivations.falsify.arithmetic.balls import Array, Balls
from derivations.falsify.arithmetic.floats import Floats

Arithmetic = Floats | Balls

__all__ = ["Arithmetic", "Array", "Balls", "Floats"]
