"""Networks of any depth, names for all their parameters, and the other notations of the founding texts."""

from pathlib import Path

import pytest
from scripts import scripts, surprises

SCRIPTS = scripts(Path(__file__).with_name("layers.txt"))


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name):
    assert surprises(SCRIPTS[name]) == []
