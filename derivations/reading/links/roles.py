"""Whether a link is a definition, a given or a claim. That follows from its form and its sentence, never its truth."""

from typing import Literal

from msgspec import Struct

from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.syntax import Chain as Relations
from derivations.latex.syntax import Listing, Numeral
from derivations.latex.tokens import Tokens, texts
from derivations.latex.typography import word
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import NOTHING
from derivations.reading.context.recording import can_name, is_loose, under_log
from derivations.reading.context.recurrences import is_recurrence, unrolled
from derivations.reading.context.sequences import steps_on
from derivations.reading.context.setting import Setting
from derivations.reading.links.models import are_entropies, follows_from_model, is_update
from derivations.reading.names.calls import arguments, is_alias
from derivations.reading.names.joints import informations, joint_law
from derivations.reading.names.laws import conditioned, density_of
from derivations.reading.names.mentions import (
    Key,
    Mention,
    definable,
    head_of,
    mentions,
    stem,
    stems,
    tree_of,
    variables,
)
from derivations.reading.names.probabilities import probabilities
from derivations.reading.names.sides import plain, same, side_of

_STIPULATING = ("suppose", "define", "require", "zeroed")
_OPERATORS = frozenset((r"\sum", r"\prod", r"\int", r"\mathrm{lim}", r"\mathbb{E}", r"\mathrm{Var}", r"\mathrm{Cov}"))


class Role(Struct, frozen=True):
    kind: Literal[
        "definition", "given", "claim", "exact", "goal"
    ]  # a goal is a name's formula that cannot be checked yet
    reason: str = ""
    subject: int | None = None  # the side that gets an expression
    checked: bool = False  # whether a given may turn out to be an identity


def role_of(setting: Setting, position: int) -> Role:
    chain = setting.chain
    sign, left, right = chain.links[position].sign.text, *chain.sides[position : position + 2]
    if "given" in setting.marks:
        subject = 0 if not position and sign in EQUALS and definable(left) and not setting.is_declared(left) else None
        return Role("given", "a directive says that it is no claim", subject)
    if "claim" in setting.marks:
        return Role("claim")
    if by_sign := _by_sign(setting, position):
        return by_sign
    if chain.links[position].supposed:
        return Role("given", "it is the premise of an arrow", checked=True)
    if position:
        zero = sign == "=" and plain(right.tokens) == ("0",) and setting.mood == "zeroed"
        return (
            Role("given", "it sets what went before to 0", checked=True)
            if zero
            else Role("claim", subject=_named_last(setting, position))
        )
    if sign in EQUALS and (by_name := _by_name(setting)):
        return by_name
    if (
        setting.mood in _STIPULATING
        and not setting.premise
        and len(chain.links) == 1
        and not chain.links[0].is_arrow
        and not setting.concludes
    ):
        return Role(
            "given", "the text states it, and does not derive it", checked=True, subject=_named_last(setting, 0)
        )
    supposed = "suppose" in setting.said and "conclude" not in setting.said and not setting.mood
    if supposed and not chain.links[1:] and steps_on(Fact(left, sign, right, "given", "", "")):
        return Role("given", "the text supposes it of a sequence")
    if sign == r"\ne" and "generally" in setting.said:
        return Role("given", "it says only that the two may differ")
    if _is_constraint(setting):
        return Role(
            "given", "it relates names that nothing else ties together", checked=True, subject=_named_last(setting, 0)
        )
    return Role("claim", subject=_named_last(setting, 0))


def _by_sign(setting: Setting, position: int) -> Role | None:
    chain = setting.chain
    link, (left, right) = chain.links[position], chain.sides[position : position + 2]
    sign = link.sign.text
    if not sign and not link.after and _is_expression(left):
        return Role("given", "it is an expression, with no relation sign")
    if sign == "=:" or (sign == ":=" and head_of(right) and not head_of(left)):
        return Role("definition", f"it defines {chain.typed(position + 1)}", position + 1)
    if sign == ":=":
        return Role("definition", f"it defines {chain.typed(position)}", position)
    if sign == r"\overset{!}{=}":
        return Role("given", "its sign marks it as a condition")
    subject = position if head_of(left) else 0
    if sign == r"\gets" and head_of(chain.sides[subject]):
        return Role("given", f"it updates {chain.typed(subject)}", subject)
    if setting.is_asymptotic(position):
        return None
    main, given = conditioned(chain.sides[subject].tokens)
    head = head_of(side_of(main) if sign == r"\sim" else chain.sides[subject])
    if sign == r"\sim" and _is_of_model(setting, main, given, right):
        return Role("claim")
    if sign == r"\sim" and setting.mood not in _STIPULATING and is_update(setting.known, main, given):
        return Role("goal", "it states a posterior, but the model is not read in full")
    if sign in (r"\sim", r"\in") and head:
        derived = (
            setting.concludes
            or (sign == r"\sim" and setting.is_declared(chain.sides[subject]))
            or (sign == r"\sim" and setting.mood == "conclude" and setting.known.definition(head))
        )
        return None if derived else Role("definition", f"it declares {chain.typed(subject)}")
    return None


def _is_of_model(setting: Setting, subject: Tokens, given: Tokens, stated: Side) -> bool:
    return setting.mood not in _STIPULATING and follows_from_model(setting.known, subject, given, stated)


def _is_expression(side: Side) -> bool:
    tree = tree_of(side.tokens)
    return (
        SIGNS.isdisjoint(texts(side.tokens))
        if tree is None or isinstance(tree, Listing)
        else not isinstance(tree, Relations)
    )


def _by_name(setting: Setting) -> Role | None:
    """For an equation with a name on its left."""
    chain, known = setting.chain, setting.known
    left, right = chain.sides[:2]
    head, typed = definable(under_log(left) or left), chain.typed(0)
    if (
        head is None
        or setting.is_declared(left)
        or _is_of_one_law(chain.written[:2])
        or _has_own_meaning(setting, head, right)
    ):
        return None
    if (density := density_of(chain.written[0])) and _is_of_model(setting, *density, right):
        return Role("claim", subject=0)
    if setting.mood not in _STIPULATING and are_entropies(known, chain.written[:1]):
        return Role("claim", subject=0)
    if setting.evaluates and setting.mood not in ("suppose", "define"):
        return Role("claim")
    if is_recurrence(head, right, implicit=True):
        old = next(
            (fact for fact in known.relations if fact.kind == "recurrence" and fact.head.key.base == head.key.base),
            None,
        )
        if (
            (not setting.concludes or ("rule" in setting.said and "conclude" not in setting.said))
            and not _is_defined_family(setting, right, head)
            and (old is None or same(old.right, right) or not _is_derived(setting, old, right))
        ):
            return Role("given", f"it updates {typed} by a recurrence", 0)
        return Role("claim", subject=0)
    if any(
        head.key.covers(use.key) and plain(arguments(right, use)) in ((), plain(arguments(left, head)))
        for use in variables(right)
    ) and not known.definition(head):
        solvable = stems(variables(right)) - stems(variables(left)) and not setting.asserts
        return Role("given", f"it is an equation for {typed}", checked=True) if solvable or head.key.parts else None
    if setting.premise and stem(head.key.base) in stems(known.sources(setting.premise.left, setting.premise.right)):
        return Role("claim", subject=0)
    if old := known.definition(head):
        return _again(setting, head, old)
    if _is_worked_out(setting):
        return Role("claim", subject=0)
    return _first(setting, head, f"it defines {typed}")


def _is_derived(setting: Setting, old: Fact, right: Side) -> bool:
    """Whether a second recurrence is concluded, or is the first with a definition written into it."""
    known = setting.known
    if setting.mood in ("conclude", "suppose", "define") or old.life == "faded":
        return setting.mood == "conclude"
    replaced = {stem(use.key.base) for use in old.needs if known.definition(use)} - stems(variables(right))
    plain_names = stems(use for use in known.sources(right) if not known.definition(use))
    return bool(replaced) and plain_names <= stems(known.sources(old.right))


def _is_defined_family(setting: Setting, side: Side, head: Mention) -> bool:
    found = (setting.known.definition(use) for use in variables(side) if use.key.base == head.key.base)
    return any(
        fact and fact.kind == "definition" and fact.life == "scope" and not is_recurrence(fact.head, fact.right)
        for fact in found
    )


def _first(setting: Setting, head: Mention, reason: str) -> Role:
    """A name's first expression defines it, unless that is asserted of a name that has a meaning in words."""
    if setting.concludes:
        return Role("goal", "a theorem states it, and no proof arrives at an expression to compare it with", 0)
    event = is_alias(head.key.base) and any(
        setting.known.note(use.key).law for use in setting.known.sources(setting.chain.written[0])
    )
    if event and not SIGNS.isdisjoint(texts(setting.chain.written[0].tokens)):
        return Role("claim", subject=0)
    if setting.mood not in _STIPULATING and any(_fixes(fact, head) for fact in setting.known.relations):
        return Role("claim", subject=0)
    adjectives = setting.known.note(head.key).adjectives
    if (setting.mood == "conclude" and "named" in adjectives) or (setting.mood != "define" and "derived" in adjectives):
        return Role("goal", f"the text says only in words what {setting.chain.typed(0)} is", 0)
    return Role("definition", reason, 0)


def _fixes(fact: Fact, head: Mention) -> bool:
    """Whether it is an equation in force for that name alone."""
    return (
        fact.sign in EQUALS and fact.life == "scope" and {use.key for use in fact.uses} == {head.key} and not head.call
    )


def _again(setting: Setting, head: Mention, old: Fact) -> Role:
    """A second expression for a name is a claim that the two agree, unless it starts afresh."""
    chain, known = setting.chain, setting.known
    (left, right), typed = chain.sides[:2], chain.typed(0)
    if old in setting.pending:
        return Role("definition", f"it defines {typed}", 0)
    if any(form and same(form.right, right) for form in (old, old.earlier, old.root)):
        return Role("definition", f"it restates {old.origin}", 0)
    fresh = _first(setting, head, f"it defines {typed} anew")
    other_parameters = (
        head.call
        and old.head.call
        and plain(arguments(under_log(left) or left, head)) != plain(arguments(old.left, old.head))
    )
    if (
        setting.mood in ("suppose", "define", "require")
        or old.kind == "value"
        or old.life == "faded"
        or other_parameters
    ):
        return fresh
    familiar = {
        name.removeprefix(r"\bar")
        for name in {stem(use.key.base) for use in (*known.sources(left), *known.sources(old.root.right))}
    }
    new = {name.removeprefix(r"\bar") for name in stems(use for use in variables(right) if not known.definition(use))}
    if new <= familiar and (variables(right) or setting.mood == "conclude"):
        return Role("claim", subject=0)
    if setting.mood == "conclude":
        return Role("goal", f"it has names that the expression for {typed} on {old.origin} lacks", 0)
    return fresh


def _has_own_meaning(setting: Setting, head: Mention, body: Side) -> bool:
    """A constant, or the square or the derivative of a known name, is not defined by accident."""
    if head.key in (Key(r"\pi"), Key("e")) and not head.call and setting.known.note(head.key) == NOTHING:
        tree = tree_of(body.tokens)
        return (
            not isinstance(tree, Numeral)
            and all(use.has("bound", "size") or use.key in _bound(body) for use in variables(body))
            and r"\begin" not in body.text
        )
    squared = texts(head.node.sup) == ("2",) and not head.key.upper
    plain_name = Mention(head.node, head.key._replace(primes=0), head.call)
    old = setting.known.definition(plain_name)
    if head.node.primes:
        return old is not None and (bool(head.call) or setting.known.definition(head) is old)
    return squared and ((old is not None and not old.head.node.sup) or setting.known.note(head.key).rank == 2)


def _bound(side: Side) -> set[Key]:
    return {use.key for use in mentions(side) if use.has("bound")}


def _is_of_one_law(sides: tuple[Side, ...]) -> bool:
    """Whether an equation has only entropies, or only probabilities with the same letter on both sides."""
    calls, measures = [probabilities(side) for side in sides], [informations(side) for side in sides]
    inside = {text for found in calls for _, bracket in found for text in texts(bracket)}
    inside |= {
        text for found in measures for use, parts in found for part in ((use.token,), *parts) for text in texts(part)
    }
    laws = {use.key.base for found in calls for use, _ in found}
    joint = joint_law(sides) is not None
    return (
        (all(calls) and {use.key.base for use, _ in calls[0]} <= {use.key.base for use, _ in calls[1]}) or all(measures)
    ) and all(use.key.base in laws | inside and (joint or not use.key.parts) for use in variables(*sides))


def _is_worked_out(setting: Setting) -> bool:
    """Whether the name is a numbered member of a sequence that has a recurrence, and is not one of its first."""
    left, right = setting.chain.sides[:2]
    steps = list(unrolled([left, right], setting.recurrences))
    return (
        bool(steps)
        and setting.mood not in ("suppose", "define")
        and all(
            setting.known.definition(use) or use.key.base != mentions(left)[0].key.base or use.key.lower in (("0",),)
            for use in variables(steps[-1][0][0])
        )
        and any(part and part.isdigit() for part in mentions(left)[0].key.parts)
    )


def _named_last(setting: Setting, position: int) -> int | None:
    """A new name on the right of a link stands for what went before in later steps."""
    chain = setting.chain
    head = definable(chain.sides[position + 1]) if position + 1 < len(chain.equal) else None
    if (
        head is None
        or setting.known.definition(head)
        or not variables(chain.sides[position])
        or setting.is_declared(chain.sides[position + 1])
    ):
        return None
    if not can_name(head, chain.sides[position]):
        return None
    earlier = stems(setting.known.sources(*chain.sides[: position + 1]))
    return None if stem(head.key.base) in earlier or head.key.latex() in ("d", "n", "N", "e", r"\pi") else position + 1


def _is_constraint(setting: Setting) -> bool:
    """A lone equation that nothing in the text could have led to: each side has a free name that the other lacks.

    A rate of change of a name with no definition is such a name.
    """
    chain, known = setting.chain, setting.known
    if (
        len(chain.equal) != 2
        or any(setting.is_declared(side) or is_loose(side) for side in chain.sides)
        or chain.links[1:]
        or setting.mood
        or setting.premise
        or setting.division in ("theorem", "proof")
    ):
        return False
    uses = variables(*chain.sides)
    if not _OPERATORS.isdisjoint(texts((*chain.sides[0].tokens, *chain.sides[1].tokens))):
        return False
    if any(
        known.definition(use) or is_alias(use.key.base) or known.note(use.key).law or use.has("averaged")
        for use in uses
    ) or not all(map(tree_of, (side.tokens for side in chain.sides))):
        return False
    left, right = (stems(variables(side)) for side in chain.sides)
    rate = any(
        use.has("rate", "dotted") and (stem(use.key.base) in right or (not right and use.has("dotted")))
        for use in variables(chain.sides[0])
    )
    in_system = (
        len(setting.rows) > 1
        and not right
        and len(left) > 1
        and all(not variables(row.sides[-1]) for row in setting.rows)
    )
    cancels = any(text in ("-", "/", r"\frac") or word(text) not in ("", "T") for text in texts(chain.sides[0].tokens))
    if left and not right and not cancels and not any(use.has("derived") for use in uses):
        return True  # nothing on its left could make that constant
    return (bool(left - right and right - left) and not any(use.has("derived") for use in uses)) or rate or in_system
