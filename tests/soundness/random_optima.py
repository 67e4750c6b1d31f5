"""Both engines against the oracle, on optima, classes, projections and recurrences. A trial depends on its seed."""

import re
from random import Random

from soundness import generate as g
from soundness import sources
from soundness.oracle import meaning
from soundness.oracle.numbers import precision
from soundness.random_terms import FAULT, normal_form, prove

from derivations import terms as t
from derivations.falsify import Counterexample, falsify

METHODS, CHOICE = sources.lines("methods.txt"), re.compile("⟨(.*?)⟩")
WORK = 40_000  # enough for the true steps


def _over_a_ball(generator):
    """A linear function of a vector in the plane, over a set that is a ball of some norm, or nearly one."""
    pick, v, M = generator.pick, g.v, g.M
    slope, shift = (pick((M * t.Filled(t.ONE, *v.shape), t.Diag(M), M.T * t.Diag(M))) for _ in "ab")
    form, point = M * M.T + t.Identity(t.term(2)), pick((v, v, v - shift, 2 * v))
    size = pick((*(t.Norm(point, order) for order in ("1", "2", "max")), point.T * point, point.T * form * point))
    ball = t.Relation(size + pick((t.ZERO, t.ZERO, g.a)), pick(("<=", "<=", "<")), pick((g.p, g.q + 1, g.b)))
    others = pick(((), (), (), (v[1] >= 0,), (v >= t.Filled(t.ZERO, *v.shape),)))
    return t.Optimum(pick(("min", "max")), (v.name,), slope.T * (v + shift) + pick((t.ZERO, g.a)), (ball, *others))


def _term(random):
    generator, pick = g.Generator(random), random.choice
    if random.random() < 0.1:
        return _over_a_ball(generator)
    generator.scalars = [g.a, g.b, pick((g.d, g.i, g.j, g.p, g.spread))]
    inner = generator.optimum(pick((0, 1, 1, 2)))
    return generator.among(
        *[lambda: inner] * 4,
        lambda: t.At(pick((g.a, g.b)).name, generator.term(1), inner) - inner,
        lambda: g.total(g.i, inner) - g.total(g.j, inner),
        lambda: generator.reduction("sum", lambda: inner),
        lambda: t.Cases(((generator.condition(0), inner),), t.ZERO),
    )


def form(seed):
    """As `normal_form`, of a term that is built around an optimum or an optimiser."""
    return normal_form(seed, _term)


def true_step(line):
    return CHOICE.sub(lambda choice: choice[1].split(" ; ")[0], line)


def _varied(line, random):
    """With one or two choices made at random."""
    places = [each.start() for each in CHOICE.finditer(line)]
    free = random.sample(places, min(len(places), random.choice((1, 1, 2))))
    return CHOICE.sub(
        lambda c: random.choice(c[1].split(" ; ")[1:]) if c.start() in free else c[1].split(" ; ")[0], line
    )


def method(seed):
    """The first trials are the true steps, which nothing may break. The kernel proves no variant that is broken."""
    random, is_true, line = Random(seed), seed < len(METHODS), METHODS[seed % len(METHODS)]
    line = true_step(line) if is_true else _varied(line, random)
    [step] = (sources.sample(line, each) for each in sources.read_line(line))
    with precision():
        evidence = meaning.sampled(step.claim, step.context, random, tries=8 if is_true else 60)
    refuted = isinstance(falsify(step.claim, step.context, 0), Counterexample)
    proof = prove(step.claim, step.context, WORK)
    if not evidence.broken and not refuted:
        return [
            ("proved" if proof else "not falsified, and not proved", ""),
            *[("held by the oracle", "")] * bool(evidence.held),
        ]
    if proof or is_true:
        return [
            (
                FAULT,
                f"{'proved' if proof else 'true'}, and broken by the {'falsifier' if refuted else 'oracle'}: {line}",
            )
        ]
    if not refuted and not isinstance(falsify(step.claim, step.context, 0, thorough=True), Counterexample):
        return [("false, not proved, and missed by the falsifier", line)]
    return [("false and not proved", ""), *[("refuted, and held by the oracle", line)] * (not evidence.broken)]
