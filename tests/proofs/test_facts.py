"""Each rule of inference, beside the near misses that it must reject."""

import pytest

from derivations.proofs import Fact, Proof, ProofError, derivation, facts
from derivations.proofs.lemmas import Lemma, Statement, row_space_split, zero_derivative, zero_norm
from derivations.proofs.run import check_steps
from derivations.terms import INFINITY, ONE, Apply, Expectation, ForAll, Implies, Indicator, Norm, Or, Reduce
from derivations.terms.build import equal, index, relate, size, variable

x, y, z = (variable(name) for name in "xyz")


def verdicts(write):
    return [result.verdict for result in check_steps(derivation()(write))]


def labels(fact):
    return [item.label for item in fact.hypotheses]


def test_a_fact_cannot_be_built_by_hand():
    with pytest.raises(ProofError):
        Fact(x > x, (), (), (), "forged", seal=object())


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [("=", "=", "="), ("=", "<=", "<="), ("<=", "=", "<="), ("<=", "<", "<"), ("<", "<=", "<"), (">", "=", ">")],
)
def test_transitivity(first, second, joined):
    fact = facts.join(facts.assume("a", relate(x, first, y)), facts.assume("b", relate(y, second, z)))
    assert fact.claim == relate(x, joined, z)
    assert sorted(labels(fact)) == ["a", "b"]


@pytest.mark.parametrize("second", [y >= z, relate(y, "!=", z), z <= y, x <= z])
def test_transitivity_needs_one_direction_and_one_middle_term(second):
    with pytest.raises(ProofError):
        facts.join(facts.assume("a", x <= y), facts.assume("b", second))


def test_a_middle_term_that_may_be_undefined_supports_nothing():
    def write(d):
        through = d.calc(x).eq(x**2 / x, "multiply by x / x").eq(x, "cancel")
        d.show(equal(x + 1, 1 + x), "cite the chain", by=through)

    assert verdicts(write)[-1] != "proved"


def test_a_step_that_nothing_cites_holds_wherever_it_is_defined():
    assert verdicts(lambda d: d.show(equal(x**2 / x, x), "cancel")) == ["proved"]


def test_instantiation_is_simultaneous():
    swapped = facts.assume("h", ForAll((x.name, y.name), x - y <= z)).at(y, x)
    assert swapped.claim == (y - x <= z)


def test_an_instance_at_an_undefined_value_supports_nothing():
    def write(d):
        squares = d.generalise(d.show(y**2 >= 0, "a square"), y)
        d.show((1 / x) ** 2 >= 0, "at 1/x", by=squares.at(1 / x))

    assert verdicts(write) == ["proved", "open"]


@pytest.mark.parametrize(("shift", "verdict"), [(0, "proved"), (1, "open")])
def test_an_instance_must_be_in_range(shift, verdict):
    def write(d):
        (n,) = d.sizes("n")
        i = d.index("i", 1, n)
        bounded = d.generalise(d.show(i <= n, "its range"), i)
        d.show(n + 1 > 0, "cite an instance", by=bounded.at(n + shift))

    assert verdicts(write)[-1] == verdict


def test_an_instance_outside_a_family_supports_nothing():
    def write(d):
        (n,) = d.sizes("n")
        i = d.index("i", 1, n)
        a = d.family("a", over=[i])
        rising = d.assume("rising", a[i] < a[i + 1], for_all=[i])
        d.show(n >= 1, "the last member has no successor", by=rising.at(n))

    assert verdicts(write) == ["open"]


def test_an_index_takes_only_integers():
    i = index("i", 1, 5)
    with pytest.raises(ProofError, match="only integers"):
        facts.assume("h", ForAll((i.name,), i >= 1)).at(1.5)


def test_generalisation_needs_a_variable_that_no_hypothesis_mentions():
    positive = facts.assume("positive", x > 0)
    consequence = facts.step(x + 1 > 1, [positive])
    with pytest.raises(ProofError, match="'positive' says something of it"):
        facts.generalise(consequence, x.name)
    general = facts.generalise(facts.discharge(consequence, positive), x.name)
    assert general.claim == ForAll((x.name,), Implies(x > 0, x + 1 > 1))
    assert labels(general) == []


def test_generalisation_sees_through_definitions_and_declarations():
    d = Proof()
    s, double = d.positive("s"), d.define("a", 2 * x)
    with pytest.raises(ProofError):
        d.generalise(d.show(s + 1 > 0, "by its bound"), s)
    with pytest.raises(ProofError):
        d.generalise(d.show(x > 0, "halve", by=d.assume("h", double > 0)), x)


def test_generalisation_refuses_random_names_and_sizes_of_free_names():
    n, r = size("n"), variable("r", random=True)
    with pytest.raises(ProofError):
        facts.generalise(facts.step(Expectation(r**2) >= 0, []), r.name)
    with pytest.raises(ProofError):
        facts.generalise(facts.step(Norm(variable("v", n)) >= 0, []), n.name)


def test_an_index_that_leaves_the_claim_keeps_its_range_as_a_hypothesis():
    n = size("n")
    k = index("k", 1, n - 1)
    two = facts.join(facts.step(n >= k + 1, []), facts.step(k + 1 >= 2, []))
    assert labels(two) == ["k in range"]
    with pytest.raises(ProofError):
        facts.generalise(two, n.name)


def test_discharge_removes_only_an_assumed_hypothesis():
    a, b = facts.assume("a", x > 0), facts.assume("b", y > 0)
    both = facts.step(x + y > 0, [a, b])
    assert labels(facts.discharge(both, a)) == ["b"]
    for other in (both, facts.trust("faith", x > 0)):
        with pytest.raises(ProofError):
            facts.discharge(both, other)


def test_a_hypothesis_on_outcomes_is_not_discharged():
    d = Proof()
    r = d.random("r")
    for always in (d.assume("h", r > 0), d.assume("h", d.define("a", 2 * r) > 0)):
        with pytest.raises(ProofError, match="some outcomes only"):
            d.discharge(d.show(Expectation(r) > 0, "monotone", by=always), always)
    on_average = d.assume("h", Expectation(r) > 0)
    assert labels(d.discharge(d.show(Expectation(2 * r) > 0, "linear", by=on_average), on_average)) == []


@pytest.mark.parametrize("jump", [Apply("sign", (x,)), Apply("floor", (x,)), Indicator(x > 0), abs(x) / x])
def test_a_step_function_is_not_shown_to_be_constant(jump):
    assert verdicts(lambda d: d.apply(zero_derivative(jump, x), "flat almost everywhere"))[-1] != "proved"


def test_obtained_names_are_fresh_and_pin_what_they_depend_on():
    d = Proof()
    X, w = d.matrix("X", 2, 3), d.vector("w", 3)
    citation = row_space_split(X, w)
    (names, (split, _)), (others, _) = d.obtain(citation, "split"), d.obtain(citation, "again")
    assert not set(names) & set(others)
    for name in (w, X, *names):
        with pytest.raises(ProofError):
            d.generalise(split, name)


def test_a_lemma_needs_exactly_its_premises():
    v = variable("v", 3)
    with pytest.raises(ProofError, match="not the premise"):
        facts.obtain(zero_norm(v), lambda premises: [facts.assume("h", Norm(v) ** 2 <= 1)])


def test_a_false_premise_leaves_the_conclusion_open():
    assert verdicts(lambda d: d.apply(zero_norm(d.vector("v", 3)), "no reason")) == ["refuted", "open"]


@pytest.mark.parametrize("name", ["zero-norm", "mine"])
def test_only_listed_lemmas_apply(name):
    with pytest.raises(ProofError, match="not a listed lemma"):
        Proof().apply(Lemma(name, "anything", lambda: Statement((), (x > x,)))(), "trust me")


def gauss(d):
    k, j = d.index("k", 1, INFINITY), d.index("j", 1, INFINITY)

    def claim(n):
        return equal(2 * Reduce("sum", j.name, ONE, n, j), n * (n + 1))

    given = d.assume("induction", claim(k))
    return d.induct(claim(k), k, "induction", base=(), given=given, step=d.show(claim(k + 1), "add k + 1", by=given))


def test_induction_discharges_its_hypothesis():
    assert labels(gauss(Proof())) == []
    assert verdicts(gauss)[-1] == "proved"


def test_induction_needs_its_base_case():
    def write(d):
        k = d.index("k", 1, INFINITY)
        given = d.assume("induction", k >= 2)
        d.induct(k >= 2, k, "induction", base=(), given=given, step=d.show(k + 1 >= 2, "it grows", by=given))

    assert verdicts(write) == ["proved", "refuted", "open"]


@pytest.mark.parametrize(("first", "lower", "upper", "jump"), [(2, 1, 4, 1), (1, 2, 4, 1), (1, 1, 3, 1), (1, 1, 4, 2)])
def test_induction_leaves_no_value_out(first, lower, upper, jump):
    def induct(first, lower, upper, jump):
        k, j = index("k", 1, 5), index("j", lower, upper)
        successor = facts.assume("step", ForAll((j.name,), Implies(x > j, x > j + jump)))
        return facts.induct(x > k, k.name, facts.assume("base", x > first), successor)

    assert isinstance(induct(1, 1, 4, 1).claim, ForAll)
    with pytest.raises(ProofError):
        induct(first, lower, upper, jump)


@pytest.mark.parametrize(("second", "verdict"), [(x <= 0, "proved"), (x <= -1, "open")])
def test_cases_must_cover_everything(second, verdict):
    def write(d):
        branches = [d.assume("above", x > 0), d.assume("below", second)]
        d.cases("either way", *((case, d.show(x**2 + 1 > 0, "a square", by=case)) for case in branches))

    assert verdicts(write)[-1] == verdict


@pytest.mark.parametrize("relation", [variable("v", 2) > variable("w", 2), variable("r", random=True) > 0])
def test_an_array_or_random_relation_has_no_opposite(relation):
    with pytest.raises(ProofError):
        facts.either(relation)


def test_cases_need_one_conclusion_from_every_alternative():
    either = facts.assume("either", Or((x > 0, x <= 0)))
    above, below = (facts.assume("h", Implies(case, y > 0)) for case in either.claim.claims)
    assert facts.cases(either, [above, below]).claim == (y > 0)
    for branches in ([above], [above, above], [above, facts.assume("h", Implies(x <= 0, z > 0))]):
        with pytest.raises(ProofError):
            facts.cases(either, branches)
