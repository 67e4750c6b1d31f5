"""Which facts bear on a link. As a person does, it looks at what changed between the two sides."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from derivations.latex.layout import Side
from derivations.latex.tokens import split, texts
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.names.mentions import Key, Mention, letters, mentions, stem, stems, variables
from derivations.reading.names.sides import occurrences, plain

MAX_DEFINITIONS = 12  # behind one step
MAX_RELATIONS = 4
MAX_COMPARED = 400  # tokens of a side
# The definitions that a reading must have; those of the names that one side lacks too; or those of all that changed.
Reach: TypeAlias = Literal["needed", "unshared", "changed"]


@lru_cache(maxsize=64)
def changed(left: Side, right: Side) -> frozenset[str]:
    """The stems in the stretches that the sides do not share. A changed sign or script counts for those beside it."""
    from difflib import SequenceMatcher

    names = stems(variables(left, right))
    a, b = ([stem(text) for text in plain(side.tokens)] for side in (left, right))
    found = {*a[MAX_COMPARED:], *b[MAX_COMPARED:]}
    for tag, i, j, k, m in SequenceMatcher(None, a[:MAX_COMPARED], b[:MAX_COMPARED], autojunk=False).get_opcodes():
        if tag != "equal":
            found |= names & {*a[i:j], *b[k:m]} or {*a[max(i - 2, 0) : j + 1], *b[max(k - 2, 0) : m + 1]}
    return frozenset(found & names)


@lru_cache(maxsize=64)
def _in_differing_terms(left: Side, right: Side) -> frozenset[str]:
    first, second = (Counter(map(plain, split(side.tokens, {"+", "-"}))) for side in (left, right))
    return changed(left, right) | {stem(text) for term in (first - second) + (second - first) for text in term}


def definitions(
    known: Knowledge,
    left: Sequence[Side],
    right: Sequence[Side],
    reach: Reach,
    *,
    barred: Collection[Key] = (),
    first: bool = False,
) -> list[Fact]:
    """The definitions that a comparison needs, in their last or `first` form, each after those that it uses."""
    pools, chosen = [known.names(*left), known.names(*right)], dict[Fact, Fact]()
    if not any(known.definition(use) for pool in pools for use in pool):
        return []
    altered = set(_in_differing_terms(left[0], right[0]) if reach == "changed" else ())
    while len(chosen) < MAX_DEFINITIONS:
        wanted = dict.fromkeys(_wanted(known, pools, reach, altered))
        found = [fact for fact in wanted if fact not in chosen and fact.head.key not in barred]
        found = [fact for fact in found if not _is_circular(fact.root if first else fact, list(chosen.values()))]
        if not found:
            break
        fact = next((fact for fact in found if not any(_uses(other, fact) for other in found)), found[0])
        form = chosen[fact] = fact.root if first else fact
        altered |= stems(form.needs) if stem(fact.head.key.base) in altered else set()
        for pool in pools:
            if own := [mention for mention in pool if known.definition(mention) is fact]:
                roles = frozenset().union(*(use.roles for use in own)) & {"derived", "averaged"}
                pool[:] = [
                    *(use for use in pool if use not in own or use.has("moving")),
                    *(_in_role(use, roles) for use in known.names(form.right) if use.key not in form.parameters),
                ]
                pool += (
                    [_in_role(use, roles) for use in mentions(fact.left)[1:]]
                    if any(use.has("rate") for use in own)
                    else ()
                )
    return in_order(list(chosen.values()))


def _in_role(use: Mention, roles: frozenset[str]) -> Mention:
    return Mention(use.node, use.key, use.call, use.roles | roles) if roles else use


def _wanted(known: Knowledge, pools: list[list[Mention]], reach: Reach, altered: set[str]) -> Iterator[Fact]:
    everything = [*pools[0], *pools[1]]
    marked = [use for use in everything if use.has("moving", "bound", "averaged")]
    moving = {use.key for use in marked if use.has("moving", "bound")}
    for pool, opposite in (pools, pools[::-1]):
        others = {use.key for use in opposite}
        for mention in {(use.key, use.roles, use.call is None): use for use in pool}.values():
            if not (fact := known.definition(mention)):
                continue
            shared = mention.key in others or any(map(fact.head.key.covers, others))
            if (mention.has("rate") and fact.kind != "value") or (
                fact.head.call and mention.call and (reach != "needed" or mention.has("derived"))
            ):
                yield fact
            elif mention.key in moving:
                continue
            elif (
                _varies(known, fact, mention, marked)
                or (reach != "needed" and not shared)
                or (stem(mention.key.base) in altered and fact.kind != "value")
            ):
                yield fact


def _varies(known: Knowledge, fact: Fact, mention: Mention, uses: Sequence[Mention]) -> bool:
    """Whether a name moves with a variable of the step, or is random, so that it cannot be taken for a constant."""
    lasting_value = fact.kind == "value" and fact.life == "scope" and mention.has("derived")
    if not (fact.kind == "definition" or lasting_value) or fact.life == "faded":
        return False
    varying = {stem(use.key.base) for use in uses if use.has("bound") or (use.has("moving") and mention.has("derived"))}
    averaged = any(use.has("averaged") for use in uses)
    if not varying and not averaged:
        return False
    sources = [*known.sources(fact.root.right), *mentions(fact.left)[1:]]
    if any("random" in known.note(use.key).adjectives for use in sources):
        return averaged  # a model, whose data stay fixed as its parameters move
    return not varying.isdisjoint(stems(sources))


def _is_circular(fact: Fact, chosen: Sequence[Fact]) -> bool:
    pending, seen = [fact], {fact}
    for item in pending:
        for mention in item.needs:
            if fact.head.key.covers(mention.key):
                return True
            fresh = [other for other in chosen if other not in seen and other.head.key.covers(mention.key)]
            pending += fresh
            seen.update(fresh)
    return False


def in_order(facts: Sequence[Fact]) -> list[Fact]:
    done: list[Fact] = []
    rest = list(reversed(facts))
    while rest:
        ready = next((fact for fact in rest if not any(_uses(fact, other) for other in rest)), rest[0])
        rest.remove(ready)
        done.append(ready)
    return done


def _uses(fact: Fact, other: Fact) -> bool:
    """Whether a definition mentions the name that another defines, or an entry of it."""
    key = other.head.key
    entries = (use for use in fact.needs if use.key.lower and not key.parts)
    return other is not fact and (
        any(key.covers(use.key) for use in fact.needs)
        or any(key.base in (use.key.base, rf"\mathbf{{{use.key.base}}}") for use in entries)
    )


def is_bound(fact: Fact) -> bool:
    """Whether it only restricts the values of names, as x > 0 and i != j do."""
    short = len(fact.left.tokens) + len(fact.right.tokens) < 16
    return fact.kind == "given" and fact.sign not in EQUALS and short and not any(use.call for use in fact.uses)


def bounds(known: Knowledge, sides: Sequence[Side]) -> list[Fact]:
    """Those that hold of the names in some sides. A bound on indices lasts only for its sentence."""
    stated = [fact for fact in known.relations if fact.life in ("sentence", "scope") and is_bound(fact)]
    if not stated:
        return []
    uses = variables(*sides)
    keys, letters = {use.key for use in uses}, {text for side in sides for text in side.said}

    def applies(fact: Fact) -> bool:
        own = [
            use.key for use in mentions(fact.left) + mentions(fact.right) if not use.is_builtin or use.key.base == "i"
        ]
        indices = [key for key in own if key not in keys and key.base in letters and not key.parts]
        present = all(key in indices or any(key.covers(other) for other in keys) for key in own)
        bound = any(use.has("bound") and use.key in own for use in uses)
        return present and (fact.life == "sentence" or not (indices or bound))

    return [fact for fact in stated if r"\infty" not in fact.written and applies(fact)]


def relations(
    known: Knowledge, left: Side, right: Side, unfolded: Sequence[Fact], cited: Collection[Fact]
) -> list[Fact]:
    """The equations and inequalities that may explain what changed, the likeliest first.

    One is tried if it is cited, if a side of it comes or goes, or if it is about names in sight, one of which changed.
    """
    wider = [*variables(left, right), *(use for fact in unfolded for use in fact.needs)]
    in_sight, named = (
        stems(wider),
        letters(wider) | {name.upper() for name in stems(use for use in wider if len(use.key.lower) > 1)},
    )
    altered = set(changed(left, right))
    altered |= {name for fact in unfolded if stem(fact.head.key.base) in altered for name in stems(fact.needs)}
    quoted, near, seen = [], [], set()
    for fact in dict.fromkeys((*cited, *known.relations)):
        sides = fact.left, fact.right
        if fact.names_something or is_bound(fact) or (plain(fact.left.tokens), fact.sign) in seen:
            continue
        seen.add((plain(fact.left.tokens), fact.sign))
        if fact.kind == "recurrence":  # those of the names in sight are written into the link instead
            quoted += [fact] * (
                fact.head.key.base in {use.key.base for each in unfolded for use in each.needs} and fact.life != "faded"
            )
            continue
        if is_restated(fact, left, right) or is_qualified(fact):
            continue
        if fact in cited or any(
            len(side.tokens) > 2 and variables(side) and occurrences(side, left) != occurrences(side, right)
            for side in sides
        ):
            quoted.append(fact)
        elif not is_identity(fact) and any(
            own and own <= in_sight and own & altered
            for own in (stems(variables(side)) for side in sides if not _is_lone(side))
        ):
            strangers = letters(fact.uses) - named
            near += [fact] * (
                not strangers
                or (
                    len(strangers) == 1
                    and fact.kind == "given"
                    and fact.life != "expired"
                    and not any(use.call for use in fact.uses)
                )
            )
    return [*quoted, *near]


def _is_lone(side: Side) -> bool:
    return len(side.tokens) == 1


def is_restated(fact: Fact, left: Side, right: Side) -> bool:
    return {plain(fact.left.tokens), plain(fact.right.tokens)} == {plain(left.tokens), plain(right.tokens)}


def is_identity(fact: Fact) -> bool:
    """Whether it claims that two expressions in the same names agree. If they do, it adds nothing."""
    return fact.kind == "claim" and stems(variables(fact.left)) == stems(variables(fact.right))


def is_qualified(fact: Fact) -> bool:
    """Whether it has two free indices, and so may hold only where they differ."""
    indices = Counter(
        text for use in fact.uses if None in use.key.lower for text in texts(use.node.sub) if text.isalpha()
    )
    return len(indices) > 1 and r"\sum" not in fact.written and r"\delta" not in fact.written
