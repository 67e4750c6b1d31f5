"""Realistic equations, each with a function that is right and one that has a single slip."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from derivations.running.run import Options, run

IMPORTS = {
    "numpy": "import math\nimport numpy as np\nimport scipy.special\n",
    "torch": "import math\nimport torch\nimport torch.nn.functional as F\n",
    "jax": "import jax\nimport jax.numpy as jnp\n",
}
PAIR = re.compile(r"^== (\S+) (\w+)\n(.*?)^(\$\$.*?\$\$)\n(.*?)^slip ([^\n]*) -> ([^\n]*)", re.M | re.S)
PAIRS = PAIR.findall(Path(__file__).with_name("pairs.txt").read_text("utf-8"))


def write(folder, pair):
    _, library, directives, display, source, old, new = pair
    assert source.count(old) == 1
    (folder / "right.py").write_text(IMPORTS[library] + source)
    (folder / "slip.py").write_text(IMPORTS[library] + source.replace(old, new))
    (folder / "notes.md").write_text(f"<!-- derive\n{directives}code right.py:f\ncode slip.py:f\n-->\n{display}\n")
    return str(folder / "notes.md")


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: f"{pair[1]}-{pair[0]}")
def test_the_right_function_passes_and_the_slip_is_caught(pair, tmp_path):
    if not find_spec(pair[1]):
        pytest.skip(f"{pair[1]} is not installed")
    done = run([write(tmp_path, pair)], Options(run_code=True))
    right, slip = (result for result in done.results if result.witness)
    assert not done.errors
    if pair[0] == "argmin":  # which may have several values
        assert (right.verdict, slip.verdict) == ("open", "open")
        return
    assert right.verdict == "tested", right
    assert slip.verdict == ("suspect" if slip.guesses else "refuted"), slip
    assert slip.counterexample and slip.values[0] != slip.values[1]
