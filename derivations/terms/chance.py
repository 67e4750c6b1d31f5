"""The terms and claims about random names: their laws, means and densities."""

from functools import cached_property, lru_cache

from derivations.terms.binders import Binder
from derivations.terms.laws import shape_of_draw
from derivations.terms.nodes import ONE, SCALAR, Claim, Name, Node, Shape, Term, Use, free_names, same_shape
from derivations.terms.records import node


def _check_law(shape: Shape, law: str, parameters: tuple[Term, ...]) -> None:
    if (own := shape_of_draw(law, parameters)) != SCALAR or law == "categorical":
        same_shape("match a value with its law:", shape, own)


@node
class Independent(Claim):
    """The random names are mutually independent, a family counting as one."""

    names: tuple[Name, ...]


@node
class IndependentGiven(Claim):
    """The random names are mutually independent once those `given` are known."""

    names: tuple[Name, ...]
    given: tuple[Name, ...]


@node
class Distributed(Claim):
    """A hypothesis: a random name has one of the `LAWS`, whose parameters are taken to be valid.

    The parameters may use a family's `indices`, other random names and earlier members of the family itself. Given
    those, each member is independent of every other member and name that has a law and does not descend from it.
    """

    name: Name
    law: str
    parameters: tuple[Term, ...]
    indices: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        _check_law(self.name.shape, self.law, self.parameters)

    @cached_property
    def free(self) -> dict[Name, None]:
        return free_names(*self.name.sizes, *self.parameters, bound=self.indices) | {self.name: None}

    @cached_property
    def parents(self) -> tuple[Name, ...]:
        return bare_random(*self.parameters)


@node
class Observed(Node):
    """That the random term `variable` came out as `value`, for each value of some indices between their limits.

    The `variable` only says what was looked at. To be given y is to observe y with the value y.
    """

    variable: Term
    value: Term
    ranges: tuple[tuple[Name, Term, Term], ...] = ()

    def __post_init__(self) -> None:
        same_shape("observe one as the other:", self.variable.shape, self.value.shape)

    @cached_property
    def free(self) -> dict[Name, None]:
        return free_names(*self.children, bound=[index for index, _, _ in self.ranges])


@node
class Follows(Claim):
    """Given the observations, `value` has one of the `LAWS`."""

    value: Term
    given: tuple[Observed, ...]
    law: str
    parameters: tuple[Term, ...]

    def __post_init__(self) -> None:
        _check_law(self.value.shape, self.law, self.parameters)


@node
class Expectation(Term):
    """The mean over all random names, or only over `over` with the others, which must be independent, held fixed."""

    body: Term
    over: tuple[Name, ...] = ()

    def _shape(self) -> Shape:
        return self.body.shape


@node
class Covariance(Term):
    """E[(left - E left)(right - E right)^T] of two scalars or columns; a variance when they are the same."""

    left: Term
    right: Term

    def _shape(self) -> Shape:
        if not self.left.shape[1] == self.right.shape[1] == ONE:
            raise TypeError("a covariance is of scalars or column vectors")
        return self.left.shape[0], self.right.shape[0]


@node
class Conditional(Term):
    """The mean of `body` over all random names, given the observations. Undefined if they cannot happen."""

    body: Term
    given: tuple[Observed, ...]

    def _shape(self) -> Shape:
        return self.body.shape


@node
class Density(Term):
    """The density of some observations given others, which is a mass in each variable that is discrete."""

    observed: tuple[Observed, ...]
    given: tuple[Observed, ...] = ()


@node
class Draw(Binder):
    """The mean of `body` as `variable`, which is not a random name, is drawn from one of the `LAWS`."""

    variable: Name
    law: str
    parameters: tuple[Term, ...]
    body: Term

    def _shape(self) -> Shape:
        _check_law(self.variable.shape, self.law, self.parameters)
        return self.body.shape


def bare_random(*nodes: Node) -> tuple[Name, ...]:
    """The random names whose outcomes the nodes depend on: those that no mean or density averages over."""
    return tuple({name: None for item in nodes if any(each.random for each in item.free) for name in _bare(item)})


@lru_cache(maxsize=1024)
def _bare(item: Node) -> tuple[Name, ...]:
    match item:
        case Expectation(body, over):
            return tuple(name for name in bare_random(body) if over and name not in over)
        case Covariance():
            return ()
        case Conditional(_, given) | Follows(_, given):
            return bare_random(*given, *getattr(item, "parameters", ()))
        case Observed(_, value):
            return bare_random(value)
        case Use(name):
            return (
                *((name,) * name.random if name.body is None else bare_random(name.body)),
                *bare_random(*item.children),
            )
    return tuple(name for name in bare_random(*item.children) if name in item.free)
