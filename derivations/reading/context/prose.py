"""Takes in what a sentence states: notes on names, and the relations that stand inline."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.layout import Link, Side, links, statements
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, spell, split, texts
from derivations.latex.words import worded
from derivations.reading.blocks import Prose
from derivations.reading.context import chance, limits, parametrisations, scopes
from derivations.reading.context.chains import EQUALS, INEQUALITIES, Chain, chain_of, groups, sides_of
from derivations.reading.context.environment import Environment
from derivations.reading.context.facts import Fact, Life
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.recording import can_name, named, related
from derivations.reading.context.sequences import is_starred
from derivations.reading.context.withdrawing import withdrawn
from derivations.reading.evidence import wording
from derivations.reading.evidence.denials import separated
from derivations.reading.evidence.descriptions import Item, described, items, moments
from derivations.reading.evidence.notes import Note, declared, names_in
from derivations.reading.evidence.qualities import is_constant, qualities
from derivations.reading.evidence.sentences import Phrase, Sentence
from derivations.reading.names.dialect import learnt
from derivations.reading.names.laws import as_law
from derivations.reading.names.mentions import Key, definable, mentions, stem, variables
from derivations.reading.names.sides import same, side_of, typed

_BASES = frozenset(("log-2", "log-10", "log-e"))


def after_prose(environment: Environment, prose: Prose) -> Environment:
    """A sentence that has not ended is taken in as far as it goes, and remembered for the display in it."""
    begun, (first, *others) = environment.sentence, (*[Sentence(ended=True)] * prose.stops, *prose.sentences)
    environment, seen = environment.printing(prose.decimals), begun.formulas
    for sentence in (begun.continued(first), *others):
        environment = replace(after_sentence(environment, sentence, seen), sentence=sentence)
        if sentence.ended:
            environment = replace(environment, knowledge=scopes.without_sentence(environment.knowledge))
    return environment


def after_sentence(environment: Environment, sentence: Sentence, seen: Sequence[Phrase] = ()) -> Environment:
    """The formulas that were `seen` before are only context."""
    sentence, denials = separated(sentence, lambda phrase: tokens_of(environment, phrase), environment.topic)
    for denial in denials:
        environment = replace(environment, knowledge=withdrawn(environment.knowledge, denial))
    return _after_statement(environment, sentence, seen)


def _after_statement(environment: Environment, sentence: Sentence, seen: Sequence[Phrase]) -> Environment:
    said = sentence.meanings
    if stated := said & (_BASES | {"bits"}):
        environment = replace(
            environment, notations=environment.notations - (_BASES if said & _BASES else set()) | stated
        )
    environment = scopes.resumed(environment, sentence.cites) if "resuming" in said else environment
    found = items(sentence, lambda phrase: tokens_of(environment, phrase))
    environment = replace(environment, notations=chance.as_said(environment.notations, sentence, found))
    if not (fresh := [item for item in found if item.tokens and item.phrase not in seen]):
        return environment
    if any("example" in word.meanings for item in found for word in (*item.before, *item.after[:4])):
        environment = replace(environment, examples=environment.examples | {item.phrase.origin for item in fresh})
    notes = [pair for pair in described([item for item in found if item.tokens]) if pair[0] in _names(fresh)]
    notes += [pair for item in fresh for pair in declared(item.tokens, item.phrase.origin)]
    notes += chance.stated_laws(found, fresh[0].phrase.origin)
    known = _renewed(environment.knowledge, notes, supposed="suppose" in said)
    division = environment.division
    known = _afresh(known, fresh) if division in ("theorem", "proof") and said & _INTRODUCING else known
    for key, note in qualities(found, lasting=division == "theorem") if division != "definition" else ():
        earlier = _stated_lately(environment, known, key) if note.qualities else ()
        known = known.noting(key, replace(note, qualities=tuple(dict.fromkeys((*earlier, *note.qualities)))))
    roles = (*wording.roles(found), *wording.sub_gaussian(found))
    for key, note in (*notes, *roles, *chance.independence(found, said, known)):
        known = known.noting(key, note)
    topic = dict.fromkeys(key for key, _ in notes) or dict.fromkeys(key for item in fresh for key in item.names)
    environment = replace(environment, knowledge=known, topic=tuple(topic))
    life: Life = "scope"
    for item in found:
        for word in item.before:
            life = "sentence" if "case" in word.meanings else "scope" if word.meanings & _LASTING else life
        if item in fresh:
            brief = any("case" in word.meanings and not word.text.isascii() for word in item.after[:1])
            environment = after_formula(environment, item, "sentence" if brief else life, "suppose" in said)
    for relation, origin in wording.relations(fresh):
        environment = after_relations(environment, relation, origin, "scope", supposed=True)
    for key, note in notes:
        if "imaginary" in note.adjectives and key != Key("i"):
            environment = after_relations(
                environment, typed(rf"{key.latex()} = 1 i"), note.origin, "scope", supposed=True
            )
    for key, note in (drawn := chance.worded_laws(found, said)):
        environment = replace(environment, knowledge=environment.knowledge.noting(key, note))
    for subjects, equation, origin in () if any(note.law for _, note in drawn) else moments(fresh):
        for key in subjects:
            environment = replace(environment, knowledge=environment.knowledge.noting(key, _RANDOM))
        environment = after_relations(environment, equation, origin, "scope")
    return environment


_LASTING = {"suppose", "define", "conclude", "arbitrary", "some"}
_INTRODUCING = {"suppose", "arbitrary", "case"}
_RANDOM = Note(adjectives=frozenset({"random"}))


def tokens_of(environment: Environment, phrase: Phrase) -> Tokens:
    with suppress(Unreadable):
        tokens = worded(environment.declared.tokens(phrase.formula or ""))
        while texts(tokens[-1:]) in ((".",), (",",), (";",)):
            tokens = tokens[:-1]
        return tokens
    return ()


def _afresh(known: Knowledge, fresh: Sequence[Item]) -> Knowledge:
    """A number that a theorem or a proof introduces, as in "fix $t > 0$", has no value from a closed scope."""
    numbers = (item for item in fresh if item.moment or is_constant(item) or texts(item.tokens[-2:]) == (">", "0"))
    keys = _names(numbers)

    def kept(fact: Fact) -> Fact | None:
        return None if fact.life == "faded" and fact.names_something and fact.head.key in keys else fact

    return known.revised(kept, [stem(key.base) for key in keys]) if keys else known


def _stated_lately(environment: Environment, known: Knowledge, key: Key) -> tuple[str, ...]:
    """A function's qualities add up within a theorem or a proof, and elsewhere until the next display."""
    stated = known.note(key).qualities
    if environment.division == "theorem":
        return () if environment.frames[-1].knowledge.note(key).qualities is stated else stated
    return stated if environment.division == "proof" or not known.is_old(known.note(key).classed_on, 0) else ()


def _names(found: Iterable[Item]) -> set[Key]:
    return {key for item in found for key in item.names}


def _renewed(known: Knowledge, notes: Sequence[tuple[Key, Note]], *, supposed: bool) -> Knowledge:
    """A letter starts a new symbol if it is declared again, is called arbitrary, or gets another shape."""
    for key, note in notes:
        old = known.note(key)
        reshaped = note.rank is not None and old.rank not in (None, note.rank) and note.binding
        if reshaped or (supposed and (note.signature or (note.binding and note.origin != old.origin and note.sizes))):
            known = known.forgetting(key) if old.origin != note.origin else known
        elif "arbitrary" in note.adjectives:
            shape = Note(old.origin, old.rank, old.sizes, old.signature, binding=old.binding)
            known = known.forgetting(key).noting(key, shape)
    return known


def after_formula(environment: Environment, item: Item, life: Life, supposed: bool) -> Environment:
    tokens = _as_equation(item.tokens)
    if limit := limits.in_formula(tokens):
        return replace(environment, limit=limit) if r"\to" in texts(tokens) else environment
    if item.before and "nearby" in item.before[-1].meanings:  # "around x = 0" gives x no value
        return environment
    if SIGNS.isdisjoint(texts(tokens)) or (tokens != item.tokens and _is_one_of_many(environment.knowledge, tokens)):
        return environment
    return after_relations(environment, tokens, item.phrase.origin, life, supposed=supposed)


def _is_one_of_many(known: Knowledge, equation: Tokens) -> bool:
    """A subgradient stands for the gradient, but not at a minimiser, and not if the point already has another."""
    name, value = (side_of(part) for part in split(equation, {"="})[:2])
    others = (fact for fact in known.facts() if same(fact.right, value) and not same(fact.left, name))
    return texts(value.tokens[:1]) == (r"\nabla",) and (any(others) or any(is_starred(x.key) for x in variables(value)))


def _as_equation(tokens: Tokens) -> Tokens:
    r"""`a \perp b` between bold vectors, one of the optimisers, or a subgradient."""
    name, *rest = split(tokens, {r"\in"})
    if rest and rest[0] and names_in(name) and (rest[0][0].text == r"\partial" or "arg" in rest[0][0].text):
        start = len(name) + 1 + (gradient := rest[0][0].text == r"\partial")
        return (*name, Token("="), *[Token(r"\nabla")] * gradient, *tokens[start:])
    sides = split(tokens, {r"\perp"})
    if len(sides) != 2 or not all(any("mathbf" in token.text for token in side) for side in sides):
        return tokens
    return (*typed(r"\langle"), *sides[0], Token(","), *sides[1], *typed(r"\rangle = 0"))


def after_relations(
    environment: Environment, tokens: Tokens, origin: str, life: Life, *, supposed: bool = False, early: bool = False
) -> Environment:
    """Inline relations are not checked: the text states them. Of a display seen `early`, only new names count."""
    try:
        found = links(statements(tokens), "")
    except Unreadable:
        return environment
    for group in groups(found):
        own = found[group.start : group.stop]
        environment = with_habits(environment, own)
        chain = chain_of(own, [origin] * len(own), environment.notations, environment.knowledge)
        head = definable(chain.sides[0])
        if early and (not head or environment.knowledge.definition(head)):
            continue
        for key, note in declared(as_law(*chain.written[:2]), origin) if chain.equal[1:] else ():
            known = environment.knowledge
            environment = replace(environment, knowledge=known if known.note(key).law else known.noting(key, note))
        if real := _makes_i_real(chain):
            known = environment.knowledge.noting(Key("i"), Note(origin, adjectives=frozenset({"real"})))
            environment = replace(environment, knowledge=known)
        if (variables(*chain.sides) or real) and not _is_range(chain):
            environment = replace(environment, knowledge=_stated(environment.knowledge, chain, life, supposed))
    return environment


def with_habits(environment: Environment, chain: Sequence[Link]) -> Environment:
    sides, known = sides_of(chain), environment.knowledge
    random = {use.key.base for use in variables(*sides) if "random" in known.note(use.key).adjectives}
    notations = parametrisations.learnt(learnt(environment.notations, sides, random), known, sides)
    return environment if notations == environment.notations else replace(environment, notations=notations)


def _makes_i_real(chain: Chain) -> bool:
    """As i > 0 and i = 0.05 do."""
    if ("i",) not in (texts(side.tokens) for side in chain.sides) or variables(*chain.sides):
        return False
    return chain.links[0].sign.text in INEQUALITIES or any("." in side.text for side in chain.sides)


def _is_range(chain: Chain) -> bool:
    """As in i = 1, ..., n."""
    return any(r"\dots" in texts(side.tokens) and len(split(side.tokens, {","})) > 1 for side in chain.sides)


def _stated(known: Knowledge, chain: Chain, life: Life, supposed: bool) -> Knowledge:
    if chain.links[0].sign.text in EQUALS:
        subjects = [
            n
            for n, side in enumerate(chain.equal)
            if definable(side)
            and (not n or (not known.definition(mentions(side)[0]) and can_name(mentions(side)[0], chain.sides[0])))
        ]
        if subjects == [0] and supposed and (moment := _moment_at_value(known, chain, life)):
            known = known.stating(moment)
        if subjects and not (subjects[0] and not variables(chain.sides[0]) and len(chain.equal) > 2):
            return named(known, chain, subjects, life=life if supposed else "sentence", inline=True)
        return related(known, chain, 0, len(chain.equal) - 1, "given", life=life)
    origin = chain.origins[0]
    for position, link in enumerate(chain.links):
        left, sign, right = chain.sides[position], link.sign.text, chain.sides[position + 1]
        interval = sign == r"\in" and texts(right.tokens[:1]) in (("(",), ("[",), (r"\{",))
        if sign in (*INEQUALITIES, r"\ne") or interval:
            for subject in map(side_of, split(left.tokens, {","})):
                known = _bounded(known, subject, sign, right, origin, life)
    return known


def _moment_at_value(known: Knowledge, chain: Chain, life: Life) -> Fact | None:
    """A name that stands for a moment still does once it is given a value."""
    old, value = known.definition(mentions(chain.sides[0])[0]), chain.sides[1]
    if old is None or variables(value) or not any(use.has("averaged") for use in old.needs):
        return None
    return Fact(old.right, "=", value, "given", f"{chain.typed(0)} = {chain.typed(1)}", chain.origins[0], life)


def _bounded(known: Knowledge, left: Side, sign: str, right: Side, origin: str, life: Life) -> Knowledge:
    """A bound replaces those that other formulas gave to the same thing."""

    def kept(fact: Fact) -> Fact | None:
        subject = left if variables(left) else right
        replaced = (
            fact.sign not in EQUALS
            and fact.origin != origin
            and any(same(subject, side) for side in (fact.left, fact.right))
        )
        return None if replaced and (life == "scope" or _opposes(fact)) else fact

    def _opposes(fact: Fact) -> bool:
        return (fact.sign in (">", r"\ge")) != (sign in (">", r"\ge")) and same(fact.left, left)

    if texts(left.tokens) == (r"\dots",):
        return known
    written = f"{spell(left.tokens)} {sign} {spell(right.tokens)}"
    ended = [fact for fact in known.relations if fact.life != "expired" and not kept(fact)]
    rest = known
    for key in dict.fromkeys(use.key for fact in ended if fact.written != written for use in fact.uses):
        rest = rest.without_consequences(key)  # which may have been shown under the old bound
    return rest.revised(kept, ()).stating(Fact(left, sign, right, "given", written, origin, life))
