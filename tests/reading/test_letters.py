"""Whether a name may be a second variable of a density, or a mean, follows from its use and not from its letter."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

VARIABLE = "Let $X$ be a random variable. "

TRUE = [
    r"The joint density is $$ f(s, t) = \frac{1}{2\pi} e^{-(s^2 + t^2)/2} $$",
    r"The pair has the density $$ g(a, b) = \frac{1}{\pi} e^{-(a^2 + b^2)} $$",
    r"In polar coordinates the density is $$ f(r, \theta) = \frac{r}{2 \pi} e^{-r^2/2} $$",
    r"Their pdf is $$ h(\xi, \eta) = \frac{1}{\pi^2 (1 + \xi^2)(1 + \eta^2)} $$",
    r"The density of the three is $$ f(p, q, r) = \pi^{-3/2} e^{-(p^2 + q^2 + r^2)} $$",
    r"The joint density of the datum and its mean $\mu$ is $$ f(x, \mu) = \frac{1}{2\pi} e^{-((x - \mu)^2 "
    r"+ \mu^2)/2} $$",
    r"La densité du couple est $$ f(s, t) = \frac{1}{\pi} e^{-(s^2 + t^2)} $$",
    r"Die gemeinsame Dichte ist $$ f(a, b) = \frac{1}{\pi} e^{-(a^2 + b^2)} $$",
    r"The power spectral density is $$ S(w) = \frac{2}{1 + w^2} $$",
    r"The charge density is $$ \rho(x) = 3 e^{-x^2} $$",
    r"The square of the density is $$ g(x) = \frac{1}{\pi} e^{-2 x^2} $$",
    r"On $[-1, 1]$ the density is $$ f(x) = \frac{2}{\pi (1 + x^2)} $$",
    VARIABLE + "Then $$ s = M(cX + d) = c M X + d $$",
    VARIABLE + r"Then $$ s = \mathsf{E}(3X + 1) = 3 \mathsf{E} X + 1 $$",
    VARIABLE + r"Then $$ s = \mathcal{E}(X - 1)^2 = \mathcal{E} X^2 - 2 \mathcal{E} X + 1 $$",
    VARIABLE + "Then $$ s = E_P (X + 2) = E_P X + 2 $$",
    VARIABLE + "Then $$ s = D(2X) = 4 D X $$",
    "Then $$ s = E(2Y + b) = 2 E Y + b $$",
    r"Let $Z$ be a random vector. Then $$ s = \mathbf{E}(Z + c) = \mathbf{E} Z + c $$",
]
FALSE = [
    r"The density is $$ f(t) = \frac{1}{2\pi} e^{-t^2/2} $$",
    r"The probability density function is $$ f(s) = \frac{1}{1 + s^2} $$",
    r"With the parameter $w$, the density is $$ f(x, w) = \frac{1}{\sqrt{\pi}} e^{-(x - w)^2/2} $$",
    "Let $u$ be a constant. The density is $$ f(x, u) = e^{-(x - u)^2} $$",
    VARIABLE + "Then $$ s = c(X + 1) = cX + 1 $$",
    VARIABLE + "Let $M$ be a positive number. Then $$ s = M(X + 1) = MX + 1 $$",
    "Then $$ s = E(t + 1) = E t + 1 $$",
]


def verdict(text):
    return check(read_text(text).steps[-1]).verdict


@pytest.mark.parametrize("text", TRUE)
def test_another_letter_raises_no_alarm(text):
    assert verdict(text) in ("definition", "open")


@pytest.mark.parametrize("text", FALSE)
def test_a_slip_is_still_flagged(text):
    assert verdict(text) == "suspect"
