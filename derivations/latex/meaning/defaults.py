"""The default reading of an undeclared name. Unless it is a size or an index, it is recorded as a guess."""

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, index_parts, latex_of
from derivations.latex.meaning.attempt import POSITIVE, Again, Attempt
from derivations.latex.meaning.names import Found, bound_letters, emboldened, lookup, own_scripts, unbold
from derivations.latex.meaning.sizes import gap
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Listing, Scripted, Sum, Symbol, base_text, parts_of
from derivations.latex.tokens import Token, texts
from derivations.latex.typography import is_name, word
from derivations.terms import ONE, SCALAR, ZERO, Name, Term
from derivations.terms.build import size


def guessed(attempt: Attempt, node: Scripted, call: Bracket | None) -> Found:
    """The default reading of an undeclared name."""
    base = base_text(node)
    plain = unbold(base)
    for other in (plain, *list(emboldened(base))[:1]) if attempt.role == "value" else ():
        if other != base and (found := lookup(attempt, node, other)) and found.binding.name.shape != SCALAR:
            attempt.guess(f"{base} is {other}")
            return found
    conditional = call and isinstance(call.body, Listing) and not parts_of(call.body)[1:]
    if base.startswith((r"\text", r"\mathbb")) or (call and word(base)) or conditional:
        raise _unknown(node, call)
    own = own_scripts(node)
    binding = _real(attempt, own, call) if attempt.role == "value" else _integer(attempt, own)
    attempt.memory.implicit[binding.head] = binding
    match = binding.head.match(node)
    if match is None or (match.sub and binding.name.shape == SCALAR):
        raise _unknown(node, call)
    return Found(binding, match)


def size_or_function(attempt: Attempt, node: Scripted, found: Found, call: Bracket | None) -> Found:
    """One letter may be both: it is the function before a bracket, and otherwise the size."""
    binding = found.binding
    if binding.kind == "size" and call and call.kind == "(" and isinstance(call.body, Listing):
        raise Unreadable(f"{binding.name.latex} is a size, and is not declared as a function too")
    if call or not is_called(binding):
        return found
    if attempt.role == "size" and not lookup(attempt, node, beside_function(binding.head).base):
        twin = _integer(attempt, own_scripts(node))
        attempt.memory.implicit[beside_function(twin.head)] = replace(twin, head=beside_function(twin.head))
    return lookup(attempt, node, beside_function(binding.head).base) or found


def is_called(binding: Binding) -> bool:
    return bool(binding.name.inputs or binding.variables)


def beside_function(head: Head) -> Head:
    """Where a size is kept when a function has its letter. No text can spell it."""
    return replace(head, base=f"{head.base} as a size")


def _unknown(node: Scripted, call: Bracket | None) -> Unreadable:
    latex = latex_of(own_scripts(node))
    if call and isinstance(call.body, Listing) and r"\mid" in call.body.separators:
        variables = dict.fromkeys(latex_of(Scripted(part)) for part in call.body.parts if isinstance(part, Symbol))
        advice = f"let {latex} distribution of {', '.join(variables)}" if variables else ""
        return Unreadable(f"{latex} looks like a distribution, but is not declared", advice)
    return Unreadable(f"{latex} is not declared", f"define {latex}(x) = ..." if call else "")


def _integer(attempt: Attempt, node: Scripted) -> Binding:
    if word(base_text(node)) or not set(texts(node.sub + node.sup)).isdisjoint(bound_letters(attempt)):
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
