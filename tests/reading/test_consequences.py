"""What was worked out from a value, a bound or a law ends when the text replaces that."""

import pytest

from derivations.checker import check
from derivations.documents.read import read_text

LINE = "Let $a = 2$ and define $h(t) = a t$. Then $$ h(t) + 1 = 2t + 1 . $$ "

STALE = [
    LINE + "Now let $a = 5$. Then $$ h(t) - 1 = 2t - 1 . $$",
    LINE + "For $a = 5$ we get $$ h(t) - 1 = 2t - 1 . $$",
    LINE + "Now let $a$ be arbitrary. Then $$ h(t) - 1 = 2t - 1 . $$",
    LINE + "Redefine $$ a := 7 . $$ Then $$ 3 h(t) + 3 = 6t + 3 . $$",
    LINE + "We no longer assume that $a = 2$. Then $$ h(t) - 1 = 2t - 1 . $$",
    LINE + r"We update $$ a \gets a + 1 . $$ Then $$ h(t) - 1 = 2t - 1 . $$",
    "Set $k = 3$, $m = k + 1$ and $g(x) = m x$. Then $$ g(x) + x = 5x . $$ Now set $k = 0$. Then $$ g(x) - x = 3x . $$",
    "Let $c = 1$, $p = 2c$, $q = p + 1$ and $r = q^2$. So $$ r + y = 9 + y . $$ Take $c = 2$ instead. "
    "So $$ r - y = 9 - y . $$",
    "Define $u(x) = x^2$ and $v(x) = u(x) + 1$. Then $$ v'(x) + 1 = 2x + 1 . $$ Now define $u(x) = x^3$. "
    "Then $$ v'(x) - 1 = 2x - 1 . $$",
    "Let $b = 4$ and put $$ w = b z . $$ Hence $$ w = 4 z . $$ Now let $b = 6$. Hence $$ s = w + z = 5 z . $$",
    "Let $b = 4$, put $w = b z$ and $$ y = w + z = 5 z . $$ Now let $b = 1$. Hence $$ s = y + z = 6 z . $$",
    "Let $a = 2$ and $b = a + 1 = 3$. Now let $a = 4$. Then $$ s = b x + x = 4 x . $$",
    r"Let $v = 1$ and $X \sim \mathcal{N}(0, v)$. Then $$ \mathbb{E}[X^2] + 1 = 2 . $$ Now let $v = 3$. "
    r"Then $$ \mathbb{E}[X^2] + 2 = 3 . $$",
    r"Let $X \sim \mathcal{N}(0, 1)$ and $Y = 2X$. Then $$ \mathbb{E}[Y^2] + 1 = 5 . "
    r"$$ Now let $X \sim \mathcal{N}(0, 4)$. Then $$ \mathbb{E}[Y^2] + 2 = 6 . $$",
    "Let $x > 0$ and $y = |x|$. Then $$ y + x = 2x . $$ Now let $x < 0$. Then $$ y + 2x = 3x . $$",
    "Let $x > 0$. Then $$ y = |x| + x = 2x . $$ Now let $x < 0$. Then $$ s = y + x = 3x . $$",
    r"Let $M$ be symmetric and $S = M + M^\top$. Then $$ S + M = 3M . "
    "$$ We no longer assume that $M$ is symmetric. Then $$ S + 2M = 4M . $$",
    r"Let $\eta = 1/2$ and $T(x) = x - \eta x$. Thus $$ 2 T(x) + 1 = x + 1 . $$ Choose $\eta = 1/4$. "
    "Thus $$ 4 T(x) + 2 = 2x + 2 . $$",
    "Soit $a = 2$ et $h(t) = a t$. Alors $$ h(t) + t = 3t . $$ Posons $a = 3$. Alors $$ h(t) + 2t = 4t . $$",
]
SOUND = [
    LINE + "Now let $a = 5$. Then $$ h(t) - 1 = 5t - 1 . $$",
    LINE + "Now let $b = 5$. Then $$ h(t) - 1 = 2t - 1 . $$",
    LINE + "Again let $a = 2$. Then $$ h(t) - 1 = 2t - 1 . $$",
    LINE + "For $a = 5$ we get $$ h(t) - 1 = 5t - 1 . $$ Hence $$ h(t) + 3 = 2t + 3 . $$",
    LINE + "Let $A = 3$. Now let $A = 4$. Then $$ h(t) - 1 = 2t - 1 . $$",
    "Let $c = 1$ and $b = 4$. Then $$ w = b z + z = 5 z . $$ Now let $c = 6$. Hence $$ s = w + c z = 11 z . $$",
    "Let $x > 0$. Then $$ y = (x + 1)^2 = x^2 + 2x + 1 . $$ Now let $x < 0$. Then $$ s = y - 1 = x^2 + 2x . $$",
]


def verdict(text):
    return check(read_text(text).steps[-1]).verdict


@pytest.mark.parametrize("text", STALE)
def test_a_step_does_not_rest_on_what_was_replaced(text):
    assert verdict(text) in ("suspect", "open")


@pytest.mark.parametrize("text", SOUND)
def test_what_did_not_change_still_holds(text):
    assert verdict(text) == "proved"


def test_what_may_have_lapsed_still_keeps_a_step_from_being_flagged():
    text = (
        "Let $z_0$, $c$ and $b$ be real numbers with $b > 0$, and $z_k^* = 2 k$. "
        "Then $$ (z_0 - c)^2 = c^2 + b = 3 b . $$ So for any $k$, $$ y = 2 (z_0 - c)^2 + 2 b = 8 b . $$"
    )
    assert verdict(text) == "open"
