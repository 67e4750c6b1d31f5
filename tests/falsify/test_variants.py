"""No narrower problem is solved twice."""

from derivations.falsify.sampling.plan import Plan
from derivations.falsify.variants import variants
from derivations.latex.reader import Reader


def forms_of_variants(*directives):
    reader = Reader()
    for directive in (r"let x, y \in \mathbb{R}", *directives, r"assume f(u) \le u^2 + 1 for all u"):
        reader.directive(directive)
    reading = reader.claim(r"f(x) + f(y) \le x^2 + y^2 + 2")
    return [form for plan in variants(Plan(reading.claim, reading.context)) for form in plan.forms.values()]


def test_a_function_of_a_class_is_narrowed_only_to_its_quadratics():
    forms = forms_of_variants(r"let f : \mathbb{R} \to \mathbb{R} convex")
    assert [form.quadratic for form in forms] == [True]


def test_an_arbitrary_function_gets_every_form():
    forms = forms_of_variants(r"let f : \mathbb{R} \to \mathbb{R}")
    assert [form.bend for form in forms] == ["", "", "hyperbola", "hyperbola", "sin", "exp"]
