"""Reading remembers work, in bounded caches, and what it gives never depends on them."""

import importlib
import pkgutil
from functools import cache

import pytest

from derivations import latex, reading
from derivations.documents.read import read_text
from derivations.reading.inference.fitting import fitted
from derivations.running.fingerprints import fingerprint

DECLARED = r"<!-- derive let f : \mathbb{R} \to \mathbb{R} -->" + "\n\n"
TEXTS = [
    r"Let $A$ be symmetric, and $$g(x) = x^\top A x$$ Hence $$\nabla g(x) = (A + A^\top) x = 2 A x$$",
    r"For $s > 0$, $$\sum_{i=1}^n \frac{|x_i|}{s} = \frac{1}{s} \sum_{i=1}^n |x_i| \quad \text{for } n > 1$$",
    r"$$\det \begin{pmatrix} a_1&\dots&0 \\ \vdots&\ddots&\vdots \\ 0&\dots&a_n \end{pmatrix} = \prod a_i$$",
    r"$$\sup_{h \in H} (L(h) + c) = c + \sup_{h \in H} L(h)$$",
    DECLARED + r"$$\frac{d}{dx} f(c x) = c f'(c x)$$",
]


@cache
def caches():
    found = (pkgutil.walk_packages(package.__path__, f"{package.__name__}.") for package in (latex, reading))
    modules = [
        importlib.import_module(module.name) for each in found for module in each if "expansion" not in module.name
    ]
    return {value for module in modules for value in vars(module).values() if hasattr(value, "cache_clear")}


def fingerprints(text):
    steps = read_text(text).steps
    assert steps[-1].readings
    return list(map(fingerprint, steps))


def test_every_cache_with_arguments_is_bounded():
    unbounded = [each for each in caches() if each.cache_info().maxsize is None]
    assert fitted in caches()
    assert [each.__name__ for each in unbounded if each.__wrapped__.__code__.co_argcount] == []


@pytest.mark.parametrize("text", TEXTS)
def test_steps_are_the_same_whichever_cache_is_lost(text):
    for each in caches():
        each.cache_clear()
    cold = fingerprints(text)
    for other in TEXTS:
        read_text(other)
    assert fingerprints(text) == cold
    for lost in caches():
        fitted.cache_clear()
        lost.cache_clear()
        assert fingerprints(text) == cold, lost.__name__


@pytest.mark.parametrize("text", TEXTS[:-1])
def test_a_row_that_was_read_before_is_not_worked_out_again(text):
    read_text(text)
    misses = fitted.cache_info().misses
    read_text("An opening remark.\n\n" + text)
    assert fitted.cache_info().misses == misses


def test_a_reading_has_the_names_that_its_own_directives_declared():
    text = DECLARED + r"$$f(1) + f(1) = 2 f(1)$$ and $$f(y) + f(y) = 2 f(y)$$"
    for _ in range(2):
        exact, inferred = (step.readings[0] for step in read_text(text).steps)
        assert inferred.guesses
        assert exact.claim.free.keys() < inferred.claim.free.keys()
