"""Claims and terms in LaTeX, within a Python derivation."""

import pytest

from derivations.proofs import Proof, ProofError, derivation
from derivations.proofs.run import check_derivation
from derivations.terms import Implies
from derivations.terms.build import equal


def verdicts(write):
    return [result.verdict for result in check_derivation(derivation()(write))]


@pytest.mark.parametrize(("cites", "expected"), [(True, "proved"), (False, "refuted")])
def test_a_whole_derivation(cites, expected):
    def ridge(d):
        M, P = d.sizes("M P")
        d.matrix("X", M, P), d.vector("y", M), d.positive(r"\lambda"), d.vector("w", P)
        u, _ = d.vector("u", P), d.vector("v", P)
        d.define("J", r"\|Xu - y\|^2 + \lambda \|u\|^2", u)
        normal = d.assume("normal", r"X^\top X w + \lambda w = X^\top y")
        by = [normal] * cites
        d.show(r"$\nabla_w J(w) = 0$", "the gradient vanishes", by=by)
        d.calc("J(w + v)").eq(r"J(w) + \|Xv\|^2 + \lambda \|v\|^2", "expand", by=by).ge("J(w)", "squares")

    assert verdicts(ridge) == ["definition", expected, expected, "proved"]


def test_latex_means_the_very_names_that_python_holds():
    d = Proof()
    (n,) = d.sizes("n")
    i = d.index("i", 1, n)
    x, f, W = d.family("x", over=[i]), d.function("f"), d.family(r"W^{(\bullet)}", (n, n), over=[i])
    assert d.claim("f(x_i) = x_i") == equal(f(x[i]), x[i])
    assert d.term(r"W^{(i)}") == W[i]


def test_a_later_name_hides_an_earlier_one_and_a_cited_name_hides_none():
    @derivation()
    def other(d):
        return d.real("a"), d.real("b")

    d = Proof()
    d.real("a")
    own = d.real("a")
    _, cited = d.cite(other)
    assert d.term("a + b") == own + cited


def test_sums_means_and_named_values():
    def steps(d):
        (n,) = d.sizes("n")
        d.family("x", over=[d.index("i", 1, n)])
        d.random("e", 1, "normal", 0, 1)
        _, equation = d.name("s", r"\sum_{i=1}^n x_i")
        d.show(r"\sum_{j=1}^n 2 x_j = 2s", "linearity", by=equation)
        d.show(r"\mathbb{E}[e^2] = 1", "its variance", by="gaussian-moments")
        d.show(r"\sum_i x_i = n x_i", "a slip")

    assert verdicts(steps)[-3:] == ["proved", "proved", "refuted"]


def test_a_condition_is_a_premise_and_is_never_dropped():
    d = Proof()
    x = d.real("x")
    assert d.claim(r"|x| = x \quad \text{for } x > 0") == Implies(x > 0, equal(abs(x), x))


@pytest.mark.parametrize(
    ("latex", "message"),
    [
        ("a + c = a", "c is not declared; the names are n, a, v"),
        ("v_j = a", "j is not declared"),
        (r"v + v^\top = v", "cannot add"),
        ("a = a = a", "expected one relation"),
        ("a + a", "no relation sign"),
        (r"\frac{a = a", "cannot read"),
        ("\frac{a}{2} = a", "raw string"),
    ],
)
def test_what_is_not_read_is_an_error(latex, message):
    d = Proof()
    (n,) = d.sizes("n")
    d.real("a"), d.vector("v", n)
    with pytest.raises(ProofError, match=message):
        d.show(latex, "why")
