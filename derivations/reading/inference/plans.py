"""What is settled of a problem before any term is built: its calls, its counts, and the kind of each symbol."""

import re
from functools import cache, lru_cache

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.layout import Link
from derivations.latex.parse import parse
from derivations.latex.reader import Reader
from derivations.latex.scope import Binding
from derivations.latex.syntax import scripted
from derivations.reading.context.declarations import declaration
from derivations.reading.context.knowledge import note_among
from derivations.reading.inference.kinds import Kinds
from derivations.reading.inference.problems import Equation, Problem, Setup
from derivations.reading.names.mentions import mentions
from derivations.reading.names.parameters import with_calls_settled
from derivations.reading.names.sides import side_of, typed
from derivations.terms.build import size

MAX_NAMES = 60
_FUNCTIONAL = re.compile(r"\\frac\{ ?\\delta[^_].*?\}\{ ?\\delta[^_]")


class Plan:
    def __init__(self, problem: Problem) -> None:
        if _FUNCTIONAL.search(problem.link.left.text + problem.link.right.text):
            raise Unreadable("a functional derivative is not read")
        self.problem, self.base = problem, Reader(problem.directives.scope.copy())
        self.link, self.equations = _with_calls_settled(problem)
        for text in problem.joint:
            self.base.directive(text, f"there is one joint law: {text.removeprefix('let ')}")
        self.setup = problem.setup or Setup((), frozenset(), 1)
        for text in self.setup.directives:
            self.base.directive(text, text.removeprefix("let ").replace(r"\infty", "∞"))
        self.kinds = self._kinds()
        if len(self.kinds.symbols) > MAX_NAMES:
            raise Unreadable(f"past the limit of {MAX_NAMES} undeclared names in a step")
        self.counts = self._counts()
        self.fixed = [letter for letter in self.kinds.fixed_indices if letter not in self.base.scope.bindings]

    @property
    def outline(self) -> tuple[object, ...]:
        """Two plans for the same link and facts that agree in this build the same terms."""
        return self.problem.extras, self.counts, self.fixed, [symbol.outline for symbol in self.kinds.symbols]

    def _kinds(self) -> Kinds:
        problem, link, notes, scope = self.problem, self.link, dict(self.problem.notes), self.base.scope
        heads = [mentions(equation.left)[0] for equation in self.equations[: len(problem.definitions)]]
        conditions = [(side,) for side in map(side_of, link.conditions)]
        return Kinds(
            [(link.left, link.right), *((each.left, each.right) for each in self.equations), *conditions],
            [head.key for head in heads],
            [head.key for head in heads if not head.call],
            lambda mention: declaration(scope, mention),
            cache(lambda key: note_among(notes, key)),
            dict(problem.ranks),
            (problem.neighbours, *problem.evidence),
            about_laws=problem.densities or bool(problem.joint) or link.sign.text == r"\sim",
            from_zero=not self.setup.first,
        )

    def _counts(self) -> list[str]:
        scope, defined = self.base.scope, {key.latex() for key in self.kinds.defined}
        heads = {name: _head(name) for name in self.kinds.counts if name not in defined}
        counts = [name for name, head in heads.items() if scope.get(head) is None]
        for name in counts:
            scope.add(Binding(heads[name], size(name).name, "size"))
        return counts


@lru_cache(maxsize=1024)
def _head(name: str) -> Head:
    return Head.of(scripted(parse(typed(name))))


def _with_calls_settled(problem: Problem) -> tuple[Link, list[Equation]]:
    equations = [*problem.definitions, *problem.premises]
    sides = [problem.link.left, problem.link.right, *(side for each in equations for side in (each.left, each.right))]
    sides = with_calls_settled(sides, [2 * number + 2 for number in range(len(problem.definitions))][::-1])
    pairs = zip(equations, sides[2::2], sides[3::2], strict=True)
    link = replace(problem.link, left=sides[0], right=sides[1])
    return link, [equation._replace(left=left, right=right) for equation, left, right in pairs]
