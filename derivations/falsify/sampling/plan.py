"""Decides, once for each goal, how each hypothesis will be met and how the goal must be searched."""

import math
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

from derivations import terms as t
from derivations.falsify import survey
from derivations.falsify.classes.choice import Members
from derivations.falsify.evaluation.truth import each_value, is_finite, spelt
from derivations.falsify.network import Network
from derivations.falsify.outcomes import Unevaluable
from derivations.falsify.sampling import character, quadratic, solving
from derivations.falsify.sampling.chance import dependence
from derivations.falsify.sampling.functions import AnyForm, polynomial
from derivations.falsify.sampling.pieces import Piece, cut, finite_set, is_periodic, limits, whole_name
from derivations.falsify.sampling.values import BUILT, ORTHOGONAL, construction
from derivations.falsify.written import constants
from derivations.terms import Claim, Name, Term, Use, build

OUTCOMES = build.size("outcomes").name  # a size that sets how many atoms the finite laws have
SIGNED = ("positive", "simplex", "joint")
MODERATE = math.log2(1e4)  # the binary exponent below which floats cope with a constant
LATER = Fraction(3, 8)  # how long after the start an identity in time is tried again


class Plan:
    """Every hypothesis ends in `replay`, in `size_claims` or in the joint law, whatever else is done to meet it."""

    def __init__(
        self,
        goal: Claim,
        context: Sequence[t.Hypothesis],
        unsolved: Collection[Claim] = (),
        forms: Mapping[Name, AnyForm] = {},
        fading: Collection[Name] = (),
        implied: Sequence[t.Hypothesis] = (),
    ) -> None:
        """The statements in `unsolved` are not used to determine a name.

        The functions in `forms` are drawn in those, and the endless families that are `fading` soon fall to 0. What
        is `implied` by the context helps samples to meet it.
        """
        self.goal, self.context, self.unsolved = goal, tuple(context), unsolved
        self.fading, self.implied = fading, implied
        pieces = [piece for item in context for piece in cut(Piece(item.label, item.claim))]
        claims = [piece.claim for piece in pieces]
        self.shown = list(t.free_names(goal, *claims))
        nodes = list(t.walk(goal, *claims, *(item.claim for item in implied)))
        members = Members(pieces, nodes)
        pieces, self.forms = members.pieces, {**character.bounded(nodes), **members.forms, **forms}
        self.sizes = self._sizes(nodes)
        self.names = [name for name in self.shown if name not in self.sizes]

        self.traits: dict[Name, list[t.Adjective]] = {}
        self.laws: dict[Name, t.Distributed] = {}
        self.independent: list[tuple[Name, ...]] = []
        self.independent_given: list[t.IndependentGiven] = []
        declared = [piece for piece in pieces if self._declares(piece.body)]
        self.declarations = [t.Hypothesis(piece.label, piece.claim) for piece in declared]
        self.pieces = [piece for piece in pieces if piece not in declared]
        pieces = [*self.pieces, *(piece for item in implied for piece in cut(Piece(item.label, item.claim)))]
        self.built = {name: construction(name, traits) for name, traits in self.traits.items()}

        solvable = [piece for piece in pieces if piece.claim not in unsolved] if unsolved else pieces
        self.rules, self.solved = solving.solve(solvable, self.sizes, [*filter(self._is_taken, self.names)])
        for rule in (rule for rules in self.rules.values() for rule in rules):  # a rule may bring a slack function
            self.names += [name for name in rule.term.free if name not in (*self.sizes, *self.names, *rule.variables)]
        self.motions = [name for name, rules in self.rules.items() if rules[0].order]
        momentary = [goal, *(piece.claim for piece in pieces if not piece.is_endless)] if self.motions else []
        self.anchor, self.local = solving.anchor(momentary, solving.following(self.rules, self.motions))

        self.bounds: dict[Name, list[tuple[str, Term]]] = {}
        self.homes: dict[Name, Name] = {}  # the convex set that a name is drawn in
        self.choices: dict[Name, list[Term]] = {}
        self.size_claims: list[Piece] = []
        self.checks: list[Piece] = []  # what a drawn sample may still break
        self.ranges: list[Piece] = []  # what only an altered sample may break
        self.replay: list[Piece] = []
        self.doubts: list[str] = []  # why a sample that fails may still be no counterexample
        self.probed: list[Piece] = []  # about all real values, and tried at a few
        self.sweeping: list[Piece] = []  # about all values, and met by only a narrow class of the usual samples
        self.spectral = False  # whether a hypothesis is decided by the eigenvalues of a form
        degrees = {
            name: degree
            for name, form in self.forms.items()
            if (degree := polynomial(form)) is not None and not self.built.get(name)
        }
        for piece in pieces:
            finite = quadratic.decided(piece, degrees) if piece.variables and piece not in self.solved else []
            self.spectral |= bool(finite)
            for part in finite or [piece]:
                self._place(part)
        self._place_traits()
        self._place_integers()
        self.equations = [piece for piece in self.checks if piece.is_equation]

        self.derived = {name: rules for name, rules in self.rules.items() if name.random}
        random = [name for name in self.names if name.random and name not in self.laws]
        self.finite = [name for name in random if not self.is_determined(name)]
        iid = [name for name in self.finite if "iid" in self.traits.get(name, ())]
        self.dependence = dependence(self.finite, self.independent, iid)
        self.network = Network(tuple(self.laws.values()))
        self.observed = [item for item in nodes if type(item) is t.Observed]
        self.sizes += [OUTCOMES] * bool(self.finite)
        self._characterise(nodes, [piece.body for piece in pieces])

    @property
    def restricted(self) -> bool:
        """Whether the samples that meet the hypotheses may be a poor choice of all that do."""
        return any(piece not in self.solved for piece in self.sweeping)

    def is_determined(self, name: Name) -> bool:
        """Whether a rule leaves nothing of the name free."""
        return name in self.rules and self.rules[name][0].explicit and not name.ranges and not name.inputs

    def _sizes(self, nodes: list[t.Node]) -> list[Name]:
        used = {item.name: None for item in nodes if type(item) is Use} | dict.fromkeys(self.shown)
        sizes = list(survey.size_names(nodes, used))
        bound = {item.variable for item in nodes if isinstance(item, t.Binder | t.BigO)}
        for name in sizes:
            if name in bound or name not in self.shown:
                raise Unevaluable(f"the size {name.latex} changes within the step")
        return sizes

    def _declares(self, claim: Claim) -> bool:
        """Takes in a hypothesis that describes a name rather than relating values."""
        if isinstance(claim, t.Trait) and (claim.name.body is None or claim.adjective == "iid"):
            self.traits.setdefault(claim.name, []).append(claim.adjective)
        elif isinstance(claim, t.Distributed):
            if self.laws.setdefault(claim.name, claim) != claim:
                raise Unevaluable(f"{claim.name.latex} is given two laws")
        elif isinstance(claim, t.Independent):
            self.independent.append(claim.names)
        elif isinstance(claim, t.IndependentGiven):
            self.independent_given.append(claim)
        else:
            return isinstance(claim, t.Classed)
        return True

    def _is_taken(self, name: Name) -> bool:
        """Whether the way that the name is built leaves no room for a rule."""
        traits = set(self.traits.get(name, ()))
        if name in self.forms or name in self.fading:
            return True
        if name.random and (name in self.laws or "iid" in traits or any(name in names for names in self.independent)):
            return True
        return bool(traits - {"invertible"}) and not name.inputs

    def _is_drawn_to_meet(self, piece: Piece) -> bool:
        """Notes a bound or a finite set, which drawing then respects."""
        met = False
        for name, sign, limit in limits(piece):
            if name in self.names and self.built.get(name, "") in ("", "symmetric", "positive", "invertible"):
                self.bounds.setdefault(name, []).append((sign, limit))
                met = name not in self.rules
        if (options := finite_set(piece)) and options[0] not in self.rules:
            self.choices[options[0]], met = options[1], True
        if isinstance(piece.body, t.Member) and (point := self._to_project(piece, piece.body.value)):
            met = self.homes.setdefault(point, piece.body.region) is piece.body.region and point not in self.rules
        return met

    def _to_project(self, piece: Piece, value: Term) -> Name | None:
        """The name that is all in a set, or a recurrence that starts there."""
        start = value.name if isinstance(value, Use) and value.name in self.rules and value.indices else None
        name = whole_name(piece, value) if isinstance(value, Use) and not start else start
        free = name in self.names and name not in self.traits
        return name if name and free and not (name.random or name.inputs or self.is_determined(name)) else None

    def _is_checkable(self, piece: Piece, drawn: bool, momentary: bool) -> bool:
        """Whether a piece that passes the replay is true, although the replay tries finitely many cases."""
        if self.laws and any(name in self.laws for name in t.bare_random(piece.claim)):
            return False
        parts = t.walk(piece.body) if piece.guard is None else t.walk(piece.body, piece.guard)
        if any(isinstance(part, t.ForAll) and not all(map(is_finite, part.variables)) for part in parts):
            return False
        if drawn or not piece.is_endless or is_periodic(piece, self.rules, self.fading):
            return True
        analytic = piece.is_equation and piece.guard is None and not survey.is_kinked(piece.body)
        counting = any(name.field == "integer" and not is_finite(name) for name in piece.variables)
        return not counting and (analytic or (momentary and self.local))

    def _place(self, piece: Piece) -> None:
        about_sizes = not piece.variables and all(name in self.sizes for name in piece.body.free)
        if about_sizes and all(item.is_scalar for item in t.walk(piece.body) if isinstance(item, Term)):
            self.size_claims.append(piece)
            return
        drawn = self._is_drawn_to_meet(piece)
        moves = self.motions and any(name in piece.body.free for name in self.rules)
        now = solving.at_time(piece, self.anchor) if moves else None  # a solution need exist only near its start
        self.replay.append(now or piece)
        if piece in self.pieces and piece.is_endless and not drawn and not (piece.is_equation and piece in self.solved):
            self.sweeping += [piece] * any(name.inputs or name.ranges or name.random for name in piece.claim.free)
        if piece in self.solved:
            if not piece.is_endless and any(
                len(rules) > 1 and name in piece.body.free for name, rules in self.rules.items()
            ):
                self.checks.append(piece)  # the rules of one family may overlap
            return
        self.checks.append(now or piece)
        if now and piece.is_equation and (later := solving.at_time(piece, self.anchor + LATER)):
            self.replay.append(later)
        if not self._is_checkable(piece, drawn, now is not None):
            self.doubts.append(f"“{piece.label}” cannot be confirmed for them in every case")
            self.probed += [piece] * (not moves and any(name.field == "real" for name in piece.variables))

    def _place_traits(self) -> None:
        for name, traits in self.traits.items():
            built, (rows, columns) = "" if name in self.rules or name in self.laws else self.built[name], name.shape
            for trait in (trait for trait in traits if trait != "iid"):
                label = f"{name.latex} is {trait}"
                if "rank" in trait or (trait == "orthogonal" and rows != columns):
                    self.size_claims.append(Piece(label, columns >= rows if "row" in trait else rows >= columns))
                for piece in cut(Piece(label, spelt(t.Trait(name, trait)))):
                    assert isinstance(piece.body, t.Relation)
                    if not built or (trait != built and trait not in BUILT[built]):
                        self._place(piece)
                    elif piece.body.sign != ">=":  # a Gram matrix is semidefinite, which balls cannot show at a zero
                        self.replay.append(piece)
                        self.checks += [piece] * (not piece.is_equation and not name.inputs)
            if not name.inputs and (built in SIGNED or (built == "diagonal" and "positive-definite" in traits)):
                self.bounds.setdefault(name, []).append((">", t.ZERO))

    def _place_integers(self) -> None:
        for name in (name for name in self.shown if name.field == "integer" and name not in self.laws):
            if name in self.sizes and name.within in (None, (t.ONE, t.INFINITY)):
                continue
            variables, use = each_value(name)
            claims = [build.equal(build.apply("floor", use + Fraction(1, 2)), use)] if name in self.rules else []
            if name.within is not None and not survey.infinity(name.within[0]):
                claims.append(build.relate(use, ">=", name.within[0]))
            if name.within is not None and not survey.infinity(name.within[1]):
                claims.append(build.relate(use, "<=", name.within[1]))
            for claim in claims:
                self._place(piece := Piece(f"{name.latex} is an integer in its range", claim, variables))
                exact = not any(other in self.rules or other.ranges for other in claim.free)
                if exact and piece in self.checks:  # it is drawn in its range, and is NaN if that is empty
                    self.checks.remove(piece)
                    self.ranges.append(piece)

    def _characterise(self, nodes: list[t.Node], hypotheses: list[Claim]) -> None:
        kinds = set(map(type, nodes))
        self.order = max(map(survey.order, (self.goal, *hypotheses))) if t.Derivative in kinds else 0
        ruled = {name: [rule.term for rule in rules] for name, rules in self.rules.items()}
        self.depth = self.order
        if self.order and ruled:
            self.depth = max(survey.depth(each, ruled) for each in (self.goal, *hypotheses))
        self.is_equation = isinstance(self.goal, t.Relation) and self.goal.sign == "="
        self.is_inequality = isinstance(self.goal, t.Relation) and self.goal.sign not in ("=", "!=")
        self.summed = t.Reduce in kinds
        self.alphabets = t.free_names(
            *(item.variable.within[1] for item in nodes if type(item) is t.Enumerate and item.variable.within)
        )
        self.delicate = t.Limit in kinds or t.BigO in kinds  # floats cannot follow it
        self.averages = bool(self.laws) or t.Draw in kinds  # under named laws
        # Some method truncates, and its estimate of the error is trusted only at moderate values.
        self.truncates = self.averages or t.Integral in kinds or not self.local or any(map(survey.is_series, nodes))
        self.searches = max(map(survey.searches, (self.goal, *hypotheses))) if t.Optimum in kinds else 0
        self.truncates |= self.searches > 0
        self.tame = self.truncates or self.delicate or bool(self.motions)
        # Every radius is a true bound.
        self.enclosed = not (self.tame or self.order or self.equations or self.rules or self.spectral)
        self.enclosed &= t.Rank not in kinds
        self.structured = character.has_spectrum(nodes)  # special matrices are worth drawing
        self.slow = not self.is_equation and character.is_slow(nodes)
        self.rough = not self.is_equation or character.is_rough(nodes) or bool(self.observed and self.finite)
        written = constants(nodes)
        self.constants = [size for size in written if 1e-9 < size < 1e9]
        self.scale = max((abs(math.log2(size)) for size in written), default=0)
        # An equation between analytic sides that holds at generic values holds everywhere, so it takes few samples.
        self.analytic = not (self.rough or self.equations or self.tame) and self.scale < MODERATE
        discrete = self.choices or any(name.field == "integer" for name in self.names)
        self.connected = not discrete and set(self.built.values()).isdisjoint(ORTHOGONAL)  # one sample speaks for all
        self.tolerance = 10.0 ** max(
            -9 + 2 * min(self.order, 3), -5 if self.searches else -6 if self.truncates else -7 if self.equations else -9
        )
        if self.tame:
            self.doubts += character.beyond_horizon(nodes, hypotheses)
