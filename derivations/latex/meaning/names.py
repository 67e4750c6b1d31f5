"""What a written name refers to. Declarations come first, then conventions, and last a guess that is recorded."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, Match, index_parts, latex_of
from derivations.latex.meaning.algebra import counter, tabulated
from derivations.latex.meaning.attempt import POSITIVE, Again, Attempt
from derivations.latex.meaning.scripts import decorated, is_label, is_operation, kronecker
from derivations.latex.meaning.sizes import gap
from derivations.latex.scope import Binding, Unknown
from derivations.latex.syntax import Bracket, Listing, Scripted, Sum, Symbol, Syntax, base_text, parts_of, scripted
from derivations.latex.tokens import Token, spell, split, texts
from derivations.latex.typography import is_name, word
from derivations.terms import IMAGINARY, ONE, PI, SCALAR, ZERO, Apply, E, Filled, Identity, Name, Term
from derivations.terms.build import delta, size

_VARIANTS = {a: b for pair in ((r"\epsilon", r"\varepsilon"), (r"\phi", r"\varphi")) for a, b in (pair, pair[::-1])}
_CONSTANTS = {"e": E, r"\pi": PI, "i": IMAGINARY}


class Found(NamedTuple):
    binding: Binding
    match: Match


def lookup(attempt: Attempt, node: Scripted, base: str = "", *, entry: bool = False) -> Found | None:
    """The most specific binding that accounts for the scripts; with `entry`, one of which they pick an entry."""
    base = base or base_text(node)
    candidates = [binding for binding in attempt.local if binding.head.base == base]
    candidates += attempt.scope.bindings.get(base, ())
    candidates += [binding for head, binding in attempt.memory.implicit.items() if head.base == base]
    if len(candidates) > 1:
        candidates.sort(key=lambda binding: -binding.head.specificity)
    captive = None
    for binding in candidates:
        match = binding.head.match(node)
        if match is None or not _accounts(binding, match) or (entry and not match.sub):
            continue
        if binding in attempt.local or not _is_captive(attempt, binding.head):
            return Found(binding, match)
        captive = captive or binding
    if captive and captive.kind == "declared":
        letter = next(part for part in (*captive.head.sub, *captive.head.sup) if part in _indices(attempt))
        advice = f"{captive.source} for {letter} = 1..n"
        raise Unreadable(f"{captive.name.latex} is declared as one name, but {letter} is an index here", advice)
    return None


def _indices(attempt: Attempt) -> list[str]:
    return [binding.head.base for binding in attempt.local if binding.kind == "index"]


def _is_captive(attempt: Attempt, head: Head) -> bool:
    """Whether a label of this name is a bound index here."""
    labels = [part for part in (*head.sub, *head.sup) if part not in head.letters]
    return bool(labels) and not set(labels).isdisjoint(_indices(attempt))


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
    for other in _emboldened(base) if node.sub else ():
        if found := lookup(attempt, node, other, entry=True):
            return found
    if word(base) and len(word(base)) == 1:
        return lookup(attempt, node, word(base))
    return None


def _emboldened(base: str) -> Iterator[str]:
    letter = re.sub(r"\\\w+\{|\}", "", base)
    if r"\mathbf" not in base and letter and not word(base) and letter in base:
        start = base.rindex(letter)
        capital = "\\" + letter[1:].title() if letter[0] == "\\" else letter.upper()
        for text in (rf"\mathbf{{{letter}}}", rf"\vec{{{letter}}}", capital, rf"\mathbf{{{capital}}}"):
            if letter != r"\delta" or capital not in text:
                yield base[:start] + text + base[start + len(letter) :]


def consult(attempt: Attempt, node: Scripted, call: Bracket | None) -> Found | None:
    """Let the reader's owner declare a name that is unknown."""
    latex = latex_of(own_scripts(node))
    if attempt.resolve is None or latex in attempt.memory.asked:
        return None
    attempt.memory.asked.add(latex)
    count = (len(call.body.parts) if isinstance(call.body, Listing) else 1) if call else 0
    bound = tuple(binding.head.base for binding in attempt.local)
    scripts = spell(node.sub), spell(node.sup), node.primes
    attempt.resolve(Unknown(base_text(node), *scripts, latex, count, attempt.role, bound))
    return lookup(attempt, node) or kindred(attempt, node)


def own_scripts(node: Scripted) -> Scripted:
    return replace(node, sup=()) if node.sup and is_operation(node.sup) else node


def conventional(attempt: Attempt, node: Scripted) -> Term | None:
    """The default meaning of e, pi, i, I, 1, 0, a delta or a basis vector, or a family of scalars as a vector."""
    base, sub, sup = base_text(node), node.sub, node.sup
    assert isinstance(node.base, Symbol)
    token = node.base.token
    parts = index_parts(sub, 2)
    if base.startswith(r"\bar{") and (found := lookup(attempt, node, base[5:-1])):
        own = found.binding.name
        if own.field == "complex" or (own.body is not None and own.body.complex_valued):
            plain = replace(node, base=Symbol(token.spelt(base[5:-1])))
            return Apply("conjugate", (attempt.term(plain),))
    if (
        base in _CONSTANTS
        and not sub
        and not node.primes
        and attempt.role == "value"
        and (not sup or base == "e" or is_operation(sup))
    ):
        attempt.presumed.append(Head(base))
        return decorated(attempt, _CONSTANTS[base], (), sup, 0)
    if base == r"\delta" and len(parts) + bool(sup and len(parts) == 1) == 2:
        return decorated(attempt, kronecker(attempt, *(*parts, sup)[:2]), (), sup if len(parts) == 2 else (), 0)
    if base in ("I", r"\mathbf{I}", r"\mathbb{I}", r"\mathrm{Id}", r"\mathbf{0}", r"\mathbf{1}", r"\mathbb{1}"):
        sizes = split_sizes(attempt, node) if len(parts) != 2 or "I" not in base else []
        rows, columns = sizes[0] if sizes else attempt.hole(token), sizes[1] if len(sizes) > 1 else ONE
        array = Identity(rows) if "I" in base else Filled(ZERO if "0" in base else ONE, rows, columns)
        return decorated(attempt, array, () if sizes else sub, sup, node.primes)
    if base in ("e", r"\mathbf{e}") and len(parts) == 1 and not is_label(sub) and attempt.role == "value":
        if base == "e":
            attempt.guess(f"{latex_of(own_scripts(node))} is a basis vector")
        row, length = counter("r"), attempt.hole(token)
        basis = tabulated((length, ONE), row, counter("c"), delta(row, attempt.index(sub, (ONE, length))))
        return decorated(attempt, basis, (), sup, node.primes)
    return None


def split_sizes(attempt: Attempt, node: Scripted) -> list[Term]:
    """The sizes in a script such as m \\times n."""
    return [attempt.size(attempt.parsed(part)) for part in split(node.sub, {r"\times", ","})] if node.sub else []


def gathered(attempt: Attempt, node: Scripted) -> Binding | None:
    """The family of scalars x_1, ..., x_n that x or a bold x stands for as a vector."""
    plain = re.sub(r"\\mathbf\{(.*?)\}", r"\1", base_text(node))
    for binding in attempt.scope.bindings.get(plain, ()) if not node.sub else ():
        name, head = binding.name, binding.head
        if head.sub == head.letters and not head.sup and name.shape == SCALAR and 0 < len(name.ranges) < 3:
            return binding if all(lower == ONE for lower, _ in name.ranges) else None
    return None


def guessed(attempt: Attempt, node: Scripted, call: Bracket | None) -> Found:
    """The default reading of an undeclared name."""
    base = base_text(node)
    plain = re.sub(r"\\mathbf\{(.*?)\}", r"\1", base)
    for other in (plain, *list(_emboldened(base))[:1]) if attempt.role == "value" else ():
        if other != base and (found := lookup(attempt, node, other)) and found.binding.name.shape != SCALAR:
            attempt.guess(f"{base} is {other}")
            return found
    if (
        base.startswith((r"\text", r"\mathbb"))
        or (call and word(base))
        or (call and isinstance(call.body, Listing) and not parts_of(call.body)[1:])
    ):
        raise _unknown(node, call)
    own = own_scripts(node)
    binding = _real(attempt, own, call) if attempt.role == "value" else _integer(attempt, own)
    attempt.memory.implicit[binding.head] = binding
    match = binding.head.match(node)
    if match is None or (match.sub and binding.name.shape == SCALAR):
        raise _unknown(node, call)
    return Found(binding, match)


def _unknown(node: Scripted, call: Bracket | None) -> Unreadable:
    latex = latex_of(own_scripts(node))
    if call and isinstance(call.body, Listing) and r"\mid" in call.body.separators:
        variables = dict.fromkeys(latex_of(Scripted(part)) for part in call.body.parts if isinstance(part, Symbol))
        advice = f"let {latex} distribution of {', '.join(variables)}" if variables else ""
        return Unreadable(f"{latex} looks like a distribution, but is not declared", advice)
    return Unreadable(f"{latex} is not declared", f"define {latex}(x) = ..." if call else "")


def _integer(attempt: Attempt, node: Scripted) -> Binding:
    if word(base_text(node)) or not set(texts(node.sub + node.sup)).isdisjoint(_indices(attempt)):
        raise Unreadable(f"{latex_of(node)} is not declared, and a size or an index cannot be guessed from it")
    latex = latex_of(node)
    if attempt.role == "size":
        return Binding(Head.of(node), size(latex).name, "size")
    within = attempt.usual_span(latex) or POSITIVE
    return Binding(Head.of(node), Name(latex, field="integer", within=within), "index")


def _real(attempt: Attempt, node: Scripted, call: Bracket | None) -> Binding:
    """A real scalar; a family if it carries an index, and a function if it is called."""
    inputs: tuple[tuple[Term, Term], ...] = ()
    if call and call.kind == "(" and not isinstance(call.body, Sum):
        inputs = tuple(attempt.term(part).shape for part in parts_of(call.body))
        node = replace(node, primes=0)
    wrapped = node.sup[1:-1] if node.sup and node.sup[0].text in ("(", "[") else ()
    parts = [*index_parts(wrapped), *index_parts(node.sub)]
    if not any(_is_index(attempt, token) for part in parts for token in part):
        latex = latex_of(node)
        note = f"{latex} is any smooth function" if inputs else f"{latex} is a real scalar"
        return Binding(Head.of(node), Name(latex, inputs=inputs), "default", _advice(latex, inputs), (note,))
    letters = [Token(letter) for letter in "ijklmn"[: len(parts)]]
    if len(letters) < len(parts):
        raise _unknown(node, call)
    above = len(index_parts(wrapped))
    sup = (node.sup[0], *letters[:above], node.sup[-1]) if wrapped else node.sup
    pattern = Scripted(node.base, tuple(letters[above:]), sup, node.primes)
    head = Head.of(pattern, texts(letters))
    ranges = tuple(_span(attempt, part) for part in parts)
    name = Name(head.latex(pattern), ranges=ranges, inputs=inputs)
    advice = _advice(latex_of(pattern), inputs) + " for " + ", ".join(f"{letter.text} = 1..n" for letter in letters)
    binding = Binding(head, name, "default", advice, (f"{latex_of(pattern)} is a family of real scalars",))
    members = [
        other for other in attempt.memory.implicit if other.base == head.base and other.sub and not other.letters
    ]
    if members:  # x_1 was taken for a name of its own
        for other in members:
            del attempt.memory.implicit[other]
        attempt.memory.implicit[head] = binding
        raise Again
    return binding


def _advice(latex: str, inputs: tuple[object, ...]) -> str:
    domain = r" \times ".join([r"\mathbb{R}"] * len(inputs))
    return rf"let {latex} : {domain} \to \mathbb{{R}}" if inputs else rf"let {latex} \in \mathbb{{R}}"


def _is_index(attempt: Attempt, token: Token) -> bool:
    found = lookup(attempt, Scripted(Symbol(token))) if is_name(token.text) else None
    if found:
        return found.binding.name.field == "integer"
    return token.text in ("i", "j", "k") or (attempt.dotted and len(token.text) == 1 and token.text.isalnum())


def _span(attempt: Attempt, part: tuple[Token, ...]) -> tuple[Term, Term]:
    """A range for a guessed family, wide enough for an index such as i + 1."""
    letter = next((token.text for token in part if _is_index(attempt, token)), "")
    lower, upper = attempt.usual_span(letter) or attempt.memory.ranges.get("") or (ONE, size("n"))
    attempt.memory.ranges.setdefault("", (lower, upper))
    attempt.memory.ranges.setdefault(letter, (lower, upper))
    return (ZERO if letter == "0" else lower if (gap(lower, ONE) or 0) < 0 else ONE), upper


def promoted(attempt: Attempt, binding: Binding) -> None:
    """Read again if a name that was guessed to be real turns out to be a size or an index."""
    if binding.kind == "default" and attempt.role != "value" and binding.head in attempt.memory.implicit:
        name = binding.name
        if not name.ranges and not name.inputs and name is not attempt.memory.time:
            integer = Name(name.latex, field="integer", within=POSITIVE)
            attempt.memory.implicit[binding.head] = Binding(binding.head, integer, attempt.role)
            raise Again


def variable(attempt: Attempt, node: Syntax, field: str = "real") -> Binding:
    """A binding for the variable of an integral, a limit or a definition: like the declared one, if there is one."""
    written = node if isinstance(node, Scripted) else Scripted(node)
    head = Head.of(written)
    found = lookup(attempt, written) if not _is_captive(attempt, head) else None
    if found and (any(found.match[:3]) or found.binding.name.ranges) and attempt.scope.is_seen(found.binding.name):
        raise Unreadable(f"{latex_of(written)} is part of another name, and cannot be bound alone")
    if found and found.binding.head == head and found.binding.name.body is None and not found.binding.name.inputs:
        name = found.binding.name
        if attempt.scope.is_seen(name) and not name.random:
            return found.binding
        return found.binding.renamed(replace(name, random=False))
    if written.primes and (found := lookup(attempt, replace(written, primes=0))) and not found.binding.name.inputs:
        name = replace(found.binding.name, latex=latex_of(written), random=False, body=None)
        return replace(found.binding, head=head, name=name, guesses=())
    return Binding(head, Name(latex_of(written), field="integer" if field == "integer" else "real"), "default")
