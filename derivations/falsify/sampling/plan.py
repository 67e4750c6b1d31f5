"""Decides, once for each goal, how each hypothesis will be met and how the goal must be searched."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction

from derivations import terms as t
from derivations.falsify import survey
from derivations.falsify.evaluation.truth import each_value, is_finite, spelt
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling import pieces as forms
from derivations.falsify.sampling.chance import dependence
from derivations.falsify.sampling.pieces import Piece
from derivations.falsify.sampling.rules import Circular, Rule
from derivations.falsify.sampling.values import BUILT, construction
from derivations.terms import Claim, Name, Term, Use, build

OUTCOMES = build.size("outcomes").name  # a size that sets how many atoms the finite laws have
PARTIAL = frozenset({"log", "sqrt", "arcsin", "arccos", "arctan", "artanh"})  # functions with a restricted branch
TWO = t.term(2)
SIGNED = ("positive", "simplex", "joint")


def _is_rough(item: t.Node) -> bool:
    """Whether this node can make a claim true on an open set of values and yet false elsewhere."""
    if isinstance(item, t.Apply):
        return item.function in PARTIAL or item.function in survey.KINKS
    if isinstance(item, t.Pow) and isinstance(item.exponent, t.Number):
        return item.exponent.value.denominator > 1
    if isinstance(item, t.Pow):
        whole = not any(
            isinstance(x, t.Div) or (isinstance(x, t.Number) and x.value.denominator > 1)
            for x in survey.walk(item.exponent)
        )
        return item.base != t.E and not (whole and all(name.field == "integer" for name in item.exponent.free))
    return survey.has_kink(item)


def _is_endless(item: t.Node) -> bool:
    return isinstance(item, t.Reduce) and bool(survey.infinity(item.lower) or survey.infinity(item.upper))


class Plan:
    """Every hypothesis ends in `replay`, in `size_claims` or in the joint law, whatever else is done to meet it."""

    def __init__(self, goal: Claim, context: Sequence[t.Hypothesis], unsolved: Collection[Claim] = ()) -> None:
        """The statements in `unsolved` are not used to determine a name."""
        self.goal, self.context = goal, tuple(context)
        pieces = [piece for item in context for piece in forms.cut(Piece(item.label, item.claim))]
        claims = [piece.claim for piece in pieces]
        self.shown = list(t.free_names(goal, *claims))
        self.nodes = list(survey.walk(goal, *claims))
        self._find_sizes()
        self.traits: dict[Name, list[str]] = {}
        self.laws: dict[Name, t.Distributed] = {}
        self.independent: list[tuple[Name, ...]] = []
        self.rules: dict[Name, list[Rule]] = {}
        self.bounds: dict[Name, list[tuple[str, Term]]] = {}
        self.choices: dict[Name, list[Term]] = {}
        self.size_claims: list[Piece] = []
        self.checks: list[Piece] = []  # what a drawn sample may still break
        self.replay: list[Piece] = []
        self.doubtful: list[str] = []  # hypotheses about infinitely many cases that samples are not built to meet
        self.names = [name for name in self.shown if name not in self.sizes]
        pieces = [piece for piece in pieces if not self._declares(piece.body)]
        self.built = {name: construction(name, traits) for name, traits in self.traits.items()}
        self.solved = solved = self._find_rules(
            [piece for piece in pieces if piece.claim not in unsolved] if unsolved else pieces
        )
        self.motions = [name for name, rules in self.rules.items() if rules[0].order]
        self.anchor, self.local = self._find_anchor(pieces) if self.motions else (t.ZERO, True)
        for piece in pieces:
            self._place(piece, piece in solved)
        self._place_declarations()
        self.equations = [piece for piece in self.checks if piece.is_equation]
        self._find_chance()
        self._find_character()

    def _find_sizes(self) -> None:
        used = {item.name: None for item in self.nodes if isinstance(item, Use)} | dict.fromkeys(self.shown)
        self.sizes = list(survey.size_names(self.nodes, used))
        bound = {item.variable for item in self.nodes if isinstance(item, t.Binder | t.BigO)}
        for name in self.sizes:
            if name in bound or name not in self.shown:
                raise Unevaluable(f"the size {name.latex} changes within the step")

    def _declares(self, claim: Claim) -> bool:
        """Takes in a hypothesis that describes a name rather than relating values."""
        if isinstance(claim, t.Trait) and (claim.name.body is None or claim.adjective == "iid"):
            self.traits.setdefault(claim.name, []).append(claim.adjective)
        elif isinstance(claim, t.Distributed):
            if self.laws.setdefault(claim.name, claim) != claim:
                raise Unevaluable(f"{claim.name.latex} is given two laws")
        elif isinstance(claim, t.Independent):
            self.independent.append(claim.names)
        else:
            return False
        return True

    def _accepts(self, rule: Rule) -> bool:
        name = rule.target.name
        if name in self.laws or (name.random and (rule.order or any(name in names for names in self.independent))):
            return False
        if name.field == "integer" and not rule.explicit:
            return False
        if (
            not rule.order and not name.inputs and set(self.traits.get(name, ())) - {"invertible"}
        ) or "iid" in self.traits.get(name, ()):
            return False
        if any(
            other.order != rule.order or (other.target.indices == rule.target.indices and other.guard == rule.guard)
            for other in self.rules.get(name, ())
        ):
            return False
        if rule.order or name.ranges:
            return True
        reached = {other: None for other in rule.term.free if other is not name}
        for _ in self.rules:
            known = [item for other in reached for item in self.rules.get(other, ()) if not item.order]
            reached |= t.free_names(*(item.term for item in known))
        return name not in reached

    def _find_rules(self, pieces: list[Piece]) -> list[Piece]:
        """Lets each equation determine a name, equations of motion first. Gives the pieces that are met that way."""
        solved: list[Piece] = []

        def take(options: list[Rule], sources: list[Piece]) -> None:
            if (rule := next(filter(self._accepts, options), None)) is not None:
                self.rules.setdefault(rule.target.name, []).append(rule)
                self.names += [
                    name for name in rule.term.free if name not in (*self.shown, *self.names, *rule.variables)
                ]
                solved.extend(sources)

        def options_for(piece: Piece) -> list[Rule]:
            options = forms.candidates(piece, self.sizes)
            if piece.is_endless and not any(rule.explicit for rule in options):
                options = [
                    rule for rule in forms.candidates(forms.widened(piece, self.sizes), self.sizes) if rule.explicit
                ] + options
            return options

        equations = [(options_for(piece), piece) for piece in pieces if piece.is_equation]
        for options, piece in sorted(equations, key=lambda pair: not (pair[0] and pair[0][0].order)):
            take([rule for rule in options if bool(rule.order) == bool(options[0].order)], [piece])
        for piece in pieces:
            if piece not in solved and (found := forms.with_slack(piece, pieces)):
                take([rule for rule in forms.candidates(found[0], self.sizes)[:1] if rule.explicit], found[1])
        return solved

    def _find_anchor(self, pieces: list[Piece]) -> tuple[Term, bool]:
        """The time at which solutions start, and whether the step looks at them there alone."""
        timed = list(survey.walk(*(piece.body for piece in pieces if not piece.is_endless), self.goal))
        uses = [item for item in timed if isinstance(item, Use) and any(name in item.free for name in self.motions)]
        times = [item.arguments[0] for item in uses if len(item.arguments) == 1 and item.arguments[0].is_scalar]
        fixed = [
            time
            for time in times
            if all(name in self.shown and name not in self.motions and not name.random for name in time.free)
        ]
        anchor = min(fixed, key=lambda time: (len(time.free), not isinstance(time, Use)), default=t.ZERO)
        ranging = any(isinstance(item, t.Integral | t.Limit | t.At | t.BigO | t.ForAll) for item in timed)
        return anchor, not ranging and set(fixed) <= {anchor}

    def _at(self, piece: Piece, time: Term) -> Piece | None:
        """What a statement about the solutions at all times says at one."""
        real = [name for name in piece.variables if name.field != "integer"]
        if len(real) != 1 or real[0].shape != t.SCALAR or not isinstance(piece.body, t.Relation):
            return None
        if not any(name in piece.body.free for name in (*self.motions, *(self.rules if self.motions else ()))):
            return None

        def moved(claim: t.Node) -> t.Node:
            return claim.map(lambda part: t.At(real[0], time, part) if isinstance(part, Term) else moved(part))

        rest = tuple(name for name in piece.variables if name is not real[0])
        return next(forms.cut(Piece(piece.label, moved(replace(piece, variables=()).claim), rest)))  # type: ignore[arg-type]

    def _place(self, piece: Piece, solved: bool) -> None:
        about_sizes = not piece.variables and all(name in self.sizes for name in piece.body.free)
        if about_sizes and all(item.is_scalar for item in survey.walk(piece.body) if isinstance(item, Term)):
            self.size_claims.append(piece)
            return
        bounded = False
        for name, sign, limit in forms.limits(piece):
            if name in self.names and self.built.get(name, "") in ("", "symmetric", "positive", "invertible"):
                self.bounds.setdefault(name, []).append((sign, limit))
                bounded = name not in self.rules
        if (options := forms.finite_set(piece)) and options[0] not in self.rules:
            self.choices[options[0]], bounded = options[1], True
        now = self._at(piece, self.anchor) if piece.is_endless else None
        self.replay.append(now or piece)
        if solved:
            if (
                any(name.ranges or not self.rules[name][0].explicit for name in self.rules if name in piece.body.free)
                and not piece.is_endless
            ):
                self.checks.append(piece)  # rules for one family may overlap
            return
        self.checks.append(now or piece)
        if now and piece.is_equation and (later := self._at(piece, self.anchor + Fraction(3, 8))):
            self.replay.append(later)
        analytic = piece.is_equation and piece.guard is None and not survey.is_kinked(piece.body)
        if piece.is_endless:
            countable = any(name.field == "integer" and not is_finite(name) for name in piece.variables)
            sure = bounded or (not countable and (analytic or (now is not None and self.local)))
        else:
            sure = not any(
                isinstance(x, t.ForAll) and not all(map(is_finite, x.variables)) for x in survey.walk(piece.claim)
            )
        if not sure or (self.laws and any(name in self.laws for name in survey.bare_random(piece.claim))):
            self.doubtful.append(piece.label)

    def _place_declarations(self) -> None:
        for name, traits in self.traits.items():
            built = "" if name in self.rules or name in self.laws else self.built[name]
            for trait in (trait for trait in traits if trait != "iid"):
                label, (rows, columns) = f"{name.latex} is {trait}", name.shape
                if "rank" in trait or (trait == "orthogonal" and rows != columns):
                    self.size_claims.append(Piece(label, columns >= rows if "row" in trait else rows >= columns))
                for piece in forms.cut(Piece(label, spelt(t.Trait(name, trait)))):  # type: ignore[arg-type]
                    assert isinstance(piece.body, t.Relation)
                    if not built or (trait != built and trait not in BUILT[built]):
                        self._place(piece, False)
                    elif piece.body.sign == "=" or name.inputs:
                        self.replay.append(piece)
                    elif piece.body.sign != ">=":  # a Gram matrix is semidefinite, which balls cannot show at a zero
                        self.replay.append(piece)
                        self.checks.append(piece)
            if not name.inputs and (built in SIGNED or (built == "diagonal" and "positive-definite" in traits)):
                self.bounds.setdefault(name, []).append((">", t.ZERO))
        for name in self.shown:
            if (name.within is not None and name.within != (t.ONE, t.INFINITY)) or (
                name.within and name not in self.sizes
            ):
                self._place_range(name, *name.within)
            if name.field == "integer" and name in self.rules and not name.ranges:
                self._place(
                    Piece(
                        f"{name.latex} is an integer",
                        t.Relation(t.Apply("floor", (Use(name) + 1e-9,)), ">=", Use(name)),
                    ),
                    False,
                )

    def _place_range(self, name: Name, lower: Term, upper: Term) -> None:
        variables, use = each_value(name)
        for sign, end in ((">=", lower), ("<=", upper)):
            if not survey.infinity(end):
                self._place(Piece(f"{name.latex} is in its range", build.relate(use, sign, end), variables), False)  # type: ignore[arg-type]

    def _find_chance(self) -> None:
        random = [name for name in self.names if name.random]
        self.derived = {
            name: tuple(other for rule in self.rules[name] for other in rule.term.free if other.random)
            for name in random
            if name in self.rules
        }
        self.finite = [
            name for name in random if name not in self.laws and (name not in self.rules or name.ranges or name.inputs)
        ]
        if any(name in self.rules for name in self.finite):
            raise Circular("a random family or function is determined by an assumption")
        iid = [name for name in self.finite if "iid" in self.traits.get(name, ())]
        self.dependence = dependence(self.finite, self.independent, iid)
        if self.finite:
            self.sizes.append(OUTCOMES)

    def _find_character(self) -> None:
        nodes, goal = self.nodes, self.goal
        self.order = max(survey.order(claim) for claim in (goal, *(piece.body for piece in self.replay)))
        self.is_equation = isinstance(goal, t.Relation) and goal.sign == "="
        # Floats cannot follow a limit.
        self.delicate = any(isinstance(item, t.Limit | t.BigO) for item in nodes)
        # Some method truncates, and its error estimate is trusted only at moderate values.
        self.truncates = (
            bool(self.laws) or not self.local or any(isinstance(x, t.Integral) or _is_endless(x) for x in nodes)
        )
        self.tame = self.truncates or self.delicate or bool(self.motions)
        squared = {id(x.base) for x in nodes if isinstance(x, t.Pow) and x.exponent == TWO}
        norms = any(isinstance(x, t.Norm) and id(x) not in squared for x in nodes)
        self.rough = not self.is_equation or norms or any(map(_is_rough, nodes))
        numbers = {float(min(abs(x), 1e99)) for x in {item.value for item in nodes if isinstance(item, t.Number)}}
        self.constants = sorted(value for value in numbers if 1e-9 < value < 1e9)
        # An equation between analytic sides that holds at generic values holds everywhere, so it takes few samples.
        powers = (x for x in nodes if isinstance(x, t.Pow) and not x.free)
        self.analytic = not (
            self.rough
            or self.equations
            or self.tame
            or next(powers, None) is not None
            or len(self.constants) < len(numbers - {0})
        )
        self.tolerance = 10.0 ** max(
            -9 + 2 * min(self.order, 3), -6 if self.truncates else -9, -7 if self.equations else -9
        )
