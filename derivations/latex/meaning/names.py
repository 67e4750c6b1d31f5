"""Which bound variable or declared name a written one is."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, Match, index_parts, key, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.scripts import is_label, is_operation
from derivations.latex.scope import Binding, Layers, by_specificity
from derivations.latex.syntax import Scripted, Symbol, Syntax, base_text, scripted
from derivations.latex.tokens import Token, texts
from derivations.latex.typography import letter as bare_letter
from derivations.latex.typography import word
from derivations.terms import ONE, SCALAR, ForAll, Name, Relation, Term, Use, free_names, walk

_VARIANTS = {a: b for pair in ((r"\epsilon", r"\varepsilon"), (r"\phi", r"\varphi")) for a, b in (pair, pair[::-1])}


class Found(Struct, frozen=True):
    binding: Binding
    match: Match


def lookup(attempt: Attempt, node: Scripted, base: str = "", *, entry: bool = False) -> Found | None:
    """The most specific binding that accounts for the scripts; with `entry`, one of which they pick an entry."""
    base = base or base_text(node)
    candidates = attempt.scope.under(base, node.sub)
    if attempt.local or attempt.memory.implicit:
        local = [binding for binding in attempt.local if binding.head.base == base]
        implicit = [binding for head, binding in attempt.memory.implicit.items() if head.base == base]
        if local or implicit:
            candidates = sorted((*local, *candidates, *implicit), key=by_specificity)
    captive = None
    for binding in candidates:
        match = binding.head.match(node)
        if match is None or not _accounts(binding, match) or (entry and not match.sub):
            continue
        if binding in attempt.local or not _is_captive(attempt, binding.head):
            return Found(binding, match)
        captive = captive or binding
    if captive and captive.kind == "declared":
        letter = next(part for part in (*captive.head.sub, *captive.head.sup) if part in bound_letters(attempt))
        advice = f"{captive.source} for {letter} = 1..n"
        raise Unreadable(f"{captive.name.latex} is declared as one name, but {letter} is an index here", advice)
    return None


def bound_letters(attempt: Attempt) -> list[str]:
    return [binding.head.base for binding in attempt.local if binding.kind == "index"]


def _is_captive(attempt: Attempt, head: Head) -> bool:
    """Whether a label of this name is a bound index here."""
    return bool(attempt.local and head.labels) and not head.labels.isdisjoint(bound_letters(attempt))


def _accounts(binding: Binding, match: Match) -> bool:
    name = binding.name
    if match.sub:
        rank = sum(length != ONE for length in name.shape)
        if not rank or is_label(match.sub) or len(index_parts(match.sub, rank)) > rank:
            return False
    if match.primes and not (name.inputs or name.body is not None or name.shape != SCALAR):
        return False
    if match.sup and not is_operation(match.sup):
        starred = name.field == "complex" or (name.shape[1] != ONE and texts(match.sup) != ("*",))
        if len(match.sup) == 1:
            return starred and not word(match.sup[0].text)
        return bool(name.inputs) or _is_bracketed_power(binding, match.sup)
    return True


def _is_bracketed_power(binding: Binding, sup: tuple[Token, ...]) -> bool:
    """Whether x^{(n - 1)} is a power, as it is of a declared scalar, rather than a member of a family."""
    return binding.kind != "default" and binding.name.shape == SCALAR and len(sup) > 3 and sup[0].text == "("


def is_known(attempt: Attempt, node: Syntax) -> bool:
    """Whether this is a declared name, or not a name at all."""
    return not base_text(node) or bool(lookup(attempt, scripted(node)) or kindred(attempt, scripted(node)))


def kindred(attempt: Attempt, node: Scripted) -> Found | None:
    """A declared array of which this is an entry, as x_i is of a bold x, or the other form of a Greek letter."""
    base = base_text(node)
    if base in _VARIANTS and (found := lookup(attempt, node, _VARIANTS[base])):
        return found
    for other in emboldened(base) if node.sub else ():
        if found := lookup(attempt, node, other, entry=True):
            return found
    return lookup(attempt, node, "T") if word(base) == "T" else None


def whole(attempt: Attempt, node: Scripted) -> Binding | None:
    """The name that a directive means. A family is written bare, or with its usual letters."""
    found = lookup(attempt, node) or kindred(attempt, node)
    if found is None:
        return None if node.sub else next(iter(attempt.scope.bindings.get(base_text(node), ())), None)
    if found.match.sub or any(key(index) not in attempt.scope.letters for index in found.match.indices):
        raise Unreadable(f"{latex_of(node)} is only a part of a name; write the whole, as in X_i")
    return found.binding


def varied(attempt: Attempt) -> tuple[Name, ...]:
    """The names that `vary` lists, of those that are known."""
    names = tuple(binding.name for node in attempt.scope.vary if (binding := whole(attempt, node)))
    if defined := [name.latex for name in names if name.body is not None]:
        raise Unreadable(f"{defined[0]} is defined; vary the names that it depends on")
    return names


def emboldened(base: str) -> Iterator[str]:
    letter = bare_letter(base)
    if r"\mathbf" not in base and letter and not word(base) and letter in base:
        start = base.rindex(letter)
        capital = "\\" + letter[1:].title() if letter[0] == "\\" else letter.upper()
        for text in (rf"\mathbf{{{letter}}}", rf"\vec{{{letter}}}", capital, rf"\mathbf{{{capital}}}"):
            if letter != r"\delta" or capital not in text:
                yield base[:start] + text + base[start + len(letter) :]


def other_case(node: Scripted) -> Scripted:
    """X for x, and x for X: texts write a random variable in one and its value in the other."""
    text = base_text(node)
    letter = bare_letter(text)
    if len(letter) != 1 or word(text) or not text:
        return node
    return replace(node, base=Symbol(Token(letter.swapcase().join(text.rsplit(letter, 1)))))


def own_scripts(node: Scripted) -> Scripted:
    return replace(node, sup=()) if node.sup and is_operation(node.sup) else node


@lru_cache(maxsize=1024)
def unbold(base: str) -> str:
    return re.sub(r"\\mathbf\{(.*?)\}", r"\1", base)


def variable(attempt: Attempt, node: Syntax, field: Literal["real", "integer"] = "real") -> Binding:
    """A binding for the variable of an integral, a limit or a definition: like the declared one, if there is one."""
    written = scripted(node)
    head = Head.of(written)
    found = lookup(attempt, written) if not _is_captive(attempt, head) else None
    if found and (any(found.match[:3]) or found.binding.name.ranges) and attempt.scope.is_seen(found.binding.name):
        raise Unreadable(f"{latex_of(written)} is part of another name, and cannot be bound alone")
    if found and found.binding.head == head and found.binding.name.body is None and not found.binding.name.inputs:
        name = found.binding.name
        if attempt.scope.is_seen(name) and not name.random:
            return found.binding
        origin = name.use if name.random and not name.ranges else found.binding.origin
        return replace(found.binding.renamed(replace(name, random=False)), origin=origin)
    if written.primes and (found := lookup(attempt, replace(written, primes=0))) and not found.binding.name.inputs:
        name = replace(found.binding.name, latex=latex_of(written), random=False, body=None)
        return replace(found.binding, head=head, name=name, guesses=())
    return Binding(head, Name(latex_of(written), field=field), "default")


def check_unlayered(attempt: Attempt, moving: Name, *bodies: Term) -> None:
    """Layers follow a name only in a derivative. Refuse whatever else moves it."""
    for layers in (each for each in attempt.scope.layered if each.family in free_names(*bodies)):
        if any(each.name.latex == moving.latex and layers.follows(each.name) for each in attempt.scope):
            raise Unreadable(f"the layers of {layers.family.latex} follow {moving.latex} only in a derivative")


def check_untied(attempt: Attempt, moving: Name, *bodies: Term, but: Layers | None = None) -> None:
    """Only definitions make one name move with another. Refuse where the author seems to mean that one does."""
    if but is None:
        check_unlayered(attempt, moving, *bodies)
    for hypothesis in (each for each in attempt.scope.hypotheses if not but or each not in but.laws):
        claim = hypothesis.claim.claim if isinstance(hypothesis.claim, ForAll) else hypothesis.claim
        if isinstance(claim, Relation) and claim.sign == "=" and isinstance(claim.left, Use):
            tied = claim.left.name
            others = any(isinstance(node, Use) and node.name is tied for node in walk(claim.right))
            follows = {name.latex for name in claim.right.free if name in hypothesis.claim.free}  # binders copy names
            if (tied.latex != moving.latex or others) and tied in free_names(*bodies) and moving.latex in follows:
                advice = hypothesis.label.replace("assume", "define", 1) if not others else ""
                raise Unreadable(f"{tied.latex} may move with {moving.latex}, but is only assumed equal", advice)
