from derivations.falsify import Counterexample, falsify
from derivations.latex.reader import Reader
from derivations.results import Place


def test_every_seed_tries_equal_integers_under_an_integral():
    reader = Reader()
    reader.directive(r"let m, n \in \mathbb{N}")
    [step] = reader.display(r"\int_0^{2\pi} \sin(mx) \sin(nx) \, dx = 0", lambda _: Place("notes.md", 1))
    [reading] = step.readings
    assert all(isinstance(falsify(reading.claim, reading.context, seed), Counterexample) for seed in range(20))
