import numpy as np
import pytest

from derivations.falsify.arithmetic import Balls, Floats
from derivations.falsify.evaluation.scope import Meter, Run, Scope, gather
from derivations.falsify.evaluation.table import RULES


@pytest.mark.parametrize("stored", [Floats(), Balls(64)])
@pytest.mark.parametrize("wanted", [Floats(), Balls(64)])
def test_a_missing_member_is_undefined_in_either_arithmetic(stored, wanted):
    table = stored.cast(np.array([3.0, 5.0]).reshape(2, 1, 1))
    picked = gather(Scope(Run(RULES, Meter()), wanted, {}), table, np.array([1.0, np.nan]))
    np.testing.assert_array_equal(wanted.floats(wanted.cast(picked)).ravel(), [5, np.nan])
