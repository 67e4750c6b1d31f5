"""The kernel alone against the oracle, on random terms and claims. Each trial is a function of its seed."""

from contextlib import suppress
from random import Random
from unittest.mock import patch

from flint import acb
from soundness.generate import CONTEXT, Generator
from soundness.mutate import mutants
from soundness.oracle import forms, meaning
from soundness.oracle.facts import Judge, has_sign
from soundness.oracle.numbers import Undefined, Unknown, integer, precision

from derivations import search
from derivations import terms as t
from derivations.kernel.forms.poly import Stuck
from derivations.kernel.forms.signs import evident
from derivations.kernel.forms.workspace import Exhausted, Workspace
from derivations.kernel.lemmas import LEMMAS
from derivations.kernel.lowering.optima import optimality
from derivations.kernel.lowering.state import Lowering

FAULT = "FAULT"
WORK = 10_000  # of a search for the proof of a false claim, which would otherwise take seconds to give up


def meanings(world, low):
    """What each symbol of a lowering stands for."""
    names = {symbol: name for name, symbol in low.symbols.made.items()}
    for region, distance in low.symbols.distances.items():
        names |= forms.of_set(world, region, low.symbols[region], distance)
    return names | {symbol: forms.of_optimiser(world, *key) for key, symbol in low.optimisers.items()}


def _compare(world, term, low, places, poly):
    """What is wrong with the normal form of an entry in this world, if anything."""
    names = meanings(world, low)
    whole = meaning.value(world, term, {})
    place = [integer(world.value(name)[0, 0]) - 1 for name in places]

    def of(form):
        if not form.free <= names.keys():
            raise Unknown
        return forms.value(world, form, names, {})

    if not all(has_sign(world, of(form), sign) for form, sign in low.owed if not evident(form, sign)):
        raise Unknown
    try:
        found = of(poly)
    except Undefined:
        return "its normal form is undefined"
    if world.differ(whole[*place], found):
        return f"it is {complex(whole[*place]):.6g} and its normal form is {complex(found):.6g}"
    for sign in (">=", ">", "!="):
        for direction in (1, -1):
            if evident(poly * direction, sign) and world.noise == 0 and not has_sign(world, found * direction, sign):
                return f"it is {complex(found):.6g}, yet {direction} times it is evidently {sign} 0"
    for condition in low.conditions:
        checkable = condition.certain and condition.poly.free <= names.keys() and world.noise == 0
        if checkable and not has_sign(world, of(condition.poly), condition.sign):
            return f"it is defined, yet {condition.poly} {condition.sign} 0 fails"
    return next(_not_optimal(world, low), None)


def _not_optimal(world, low):
    """The facts about the term's optimisers that are false in this world."""
    said = []
    for use in list(low.chosen.values()):
        with suppress(Stuck):
            said += optimality(low, *use)
    judge = Judge(world, meanings(world, low))
    for _, poly, sign in said if not low.owed else ():
        for scope in judge.valuations(poly.free - judge.names.keys(), {}):
            with suppress(Unknown):
                if not has_sign(world, judge.value(poly, scope), sign):
                    yield f"{poly} {sign} 0 is said of its optimiser"


def normal_form(seed, make=lambda random: Generator(random).any_term()):
    """An entry of a term equals its normal form, which has the sign that the kernel finds evident."""
    with Workspace(5_000) as workspace:
        return _normal_form(random := Random(seed), make(random), workspace)


def _normal_form(random, term, workspace):
    places = [
        t.Name(letter, field="integer", within=(t.ONE, size)) for letter, size in zip("IJ", term.shape, strict=True)
    ]
    context = t.relevant(CONTEXT, t.Relation(term, "=", term))
    try:
        low = Lowering(context, {}, frozenset(LEMMAS), False)
        poly = low.entry(term, low.top, *(low.scalar(t.Use(name)) for name in places))
    except (Stuck, Exhausted):
        return [("no normal form", "")]
    workspace.limit, compared, spent = float("inf"), 0, 0
    with precision():
        for _ in range(5):
            world = meaning.new_world(context, random)
            try:
                faults = world.each_outcome(lambda world=world: _compare(world, term, low, places, poly))
                if fault := next((fault for _, fault in faults if fault), None):
                    return [(FAULT, f"{term}: {fault}\n{poly}\n{_shown(world)}")]
                compared += 1
            except Unknown:
                pass
            if compared == 2 or (spent := spent + world.work) > 3_000:
                break
    return [("agreed" if compared else "no value", "")]


def _shown(world):
    entries = {key[0].latex + str(key[1] or ""): value for key, value in world.drawn.items() if len(key) == 3}
    return {name: [[str(acb(x).str(4, radius=False)) for x in row] for row in value] for name, value in entries.items()}


def prove(claim, context, work=WORK):
    with patch.object(search, "WORK", min(work, search.WORK)):
        return search.prove(claim, context)


def _never_proved(claim, premises, random):
    context = t.relevant((*CONTEXT, *(t.Hypothesis("premise", each) for each in premises)), claim)
    with precision():
        if not meaning.sampled(claim, context, random, tries=40 if premises else 12).broken:
            return [("not falsified", "")]
    if prove(claim, context):
        return [(FAULT, f"proved: {'; '.join(map(str, premises))} |- {claim}")]
    return [("false and not proved", "")]


def pair(seed):
    """A term is not proved equal to a mutant of it that the oracle tells apart."""
    random = Random(seed)
    term = Generator(random).any_term()
    others = [other for _, other in mutants(term) if other.shape == term.shape]
    return _never_proved(t.Relation(term, "=", random.choice(others or [-term])), [], random)


def inequality(seed):
    random = Random(seed)
    return _never_proved(*Generator(random).inequality(), random)


def inference(seed):
    random = Random(seed)
    return _never_proved(*Generator(random).inference(), random)
