"""A lesson's names as a student spells them: in another font, with an index moved, or with indices left out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from string import ascii_lowercase

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.heads import Head
from derivations.latex.meaning.names import unbold
from derivations.latex.reader import DirectiveError, Reader, Unreadable
from derivations.latex.scope import Binding
from derivations.latex.tokens import Token, Tokens, argument, closing, spell, texts
from derivations.latex.typography import is_name, letter, word
from derivations.lessons.answers.translation import Vocabulary, to_latex
from derivations.lessons.scope import is_equality, names_in
from derivations.printing import latex
from derivations.terms import (
    SCALAR,
    BigO,
    Binder,
    Cases,
    Claim,
    Context,
    Derivative,
    Filled,
    Name,
    Node,
    UpTo,
    Use,
    walk,
)

_FONT = re.compile(r"\\(?:mathbf|vec|mathcal(?!\{[NO]\}))\{([^{}]*)\}")
_FOR_ALL = re.compile(  # which every free name is anyway
    r",?\s*(?:\\quad\s*)?(?:\\forall|\\text\{for all\})(?:[\s,]*(?:\\[a-zA-Z]+\b(?<!\\in)|[a-zA-Z]\b))+\s*$"
)
_LONE_ZERO = re.compile(r"(?<![\d.{])0(?![\d.])(?<!\(0(?=\)))")
_SLOT = r"\cdot"  # how the bullet in a family's name is read


class Written(Struct, frozen=True):
    """A name with its scripts."""

    base: str
    sub: Tokens = ()
    sup: Tokens = ()
    primes: int = 0
    arguments: str = ""  # that are to be added

    @property
    def latex(self) -> str:
        scripts = (f"{mark}{{{spell(script)}}}" for mark, script in (("_", self.sub), ("^", self.sup)) if script)
        return self.base + "'" * self.primes + "".join(scripts) + self.arguments + " "


class Spelling(Struct, frozen=True, dict=True):
    own: Sequence[Claim]  # the step, whose names come first
    others: Sequence[Claim]  # the rest of the lesson
    context: Context

    @cached_property
    def names(self) -> list[Name]:
        """Less those that print as one of the step's own does."""
        own = names_in(self.own)
        looks = {(unbold(name.latex), len(name.ranges)) for name in own}
        rest = names_in([*(item.claim for item in self.context), *self.others])
        return [*own, *(name for name in rest if (unbold(name.latex), len(name.ranges)) not in looks)]

    @cached_property
    def bound(self) -> list[Name]:
        return [node.variable for node in _written_in(self.own) if isinstance(node, Binder)]

    @cached_property
    def reader(self) -> Reader:
        """It knows the shapes of the step's bound variables too, and each compound name by its stand-in."""
        own, known = {name.latex for name in names_in(self.own)}, {(name.latex, name.shape) for name in self.names}
        bound = (name for name in self.bound if name.field != "integer" and (name.latex, name.shape) not in known)
        shaped = {name.latex: name for name in bound if name.latex not in own}
        shadowed = {unbold(tex) for tex in shaped}
        reader = Reader.of([*shaped.values(), *(x for x in self.names if x.latex not in shadowed)], self._told)
        for stand_in, name in self.compounds.items():
            tex = stand_in + "^{" + ",".join([r"\bullet"] * name.latex.count(r"\bullet")) + "}"
            for binding in Reader.of([replace(name, latex=tex)]).scope:
                reader.scope.add(replace(binding, name=name))
        reader.scope.letters |= {name.latex: name.within for name in (*self.names, *self.bound) if name.within}
        reader.scope.timed = self._of_time
        with suppress(DirectiveError):
            match self.own[:1]:
                case [BigO() as claim]:
                    reader.directive(rf"as {claim.variable.latex} \to {latex(claim.target)}")
                case [UpTo() as claim]:
                    reader.directive("vary " + ", ".join(name.latex for name in claim.vary))
        return reader

    @property
    def _of_time(self) -> frozenset[Name]:
        """The functions that the lesson takes only at a variable or a number. So a(s - a) is a product."""
        uses = [node for node in _written_in([*self.own, *self.others]) if isinstance(node, Use)]
        calls = [use for use in uses if use.name.inputs == (SCALAR,)]
        return frozenset({use.name for use in calls} - {use.name for use in calls if use.arguments[0].children})

    @property
    def _told(self) -> Context:
        """The reader doubts a derivative of a name that an equation ties to another, but the step may take one."""
        differentiates = Derivative in map(type, walk(*self.own))
        return tuple(each for each in self.context if not (differentiates and is_equality(each.claim)))

    @cached_property
    def compounds(self) -> dict[str, Name]:
        """The names of several symbols, such as a gradient that has been given a name, by their stand-ins."""
        found = (name for name in self.names if not list(Reader.of([name]).scope))
        return {rf"\mathrm{{name{mark}}}": name for mark, name in zip(ascii_lowercase, found, strict=False)}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        heads = [(binding.head, binding.name.field == "integer") for binding in self.reader.scope]
        heads += [(Head(name.latex), name.field == "integer") for name in self.bound]
        lowered = {letter(head.base) for head, _ in heads if not head.sup}
        return Vocabulary(
            values=frozenset(letter(head.base) for head, is_integer in heads if not is_integer),
            integers=frozenset(letter(head.base) for head, is_integer in heads if is_integer),
            labels=frozenset(label for head, _ in heads for label in head.labels if label[1:] and label.isalpha()),
            raised=frozenset(letter(head.base) for head, _ in heads) - lowered,
            starred=frozenset(letter(head.base) for head, _ in heads if head.sup == ("*",)),
        )

    def meanings(self, text: str) -> Iterator[list[str]]:
        """LaTeX for the text as it stands, and then with what may be left out. Each may have a second meaning."""
        tokens = self._with_stand_ins(self._tokens(text))
        for completing in (False, True):
            spelt = (self._respelt(tokens, completing, edges) for edges in ({}, self._edges))
            yield (found := list(dict.fromkeys(_FOR_ALL.sub("", tex) for tex in spelt)))
        if any(isinstance(node, Filled) for node in _written_in(self.own)):
            yield [_LONE_ZERO.sub(r"\\mathbf{0}", tex) for tex in found]

    def _tokens(self, text: str) -> Tokens:
        return self.reader.tokens(to_latex(text, self.vocabulary))

    def _with_stand_ins(self, tokens: Tokens) -> Tokens:
        for stand_in, name in sorted(self.compounds.items(), key=lambda item: r"\bullet" in item[1].latex):
            with suppress(Unreadable):
                pattern = texts(self._tokens(re.sub(r"^\\mathit\{(.*)\}$", r"\1", name.latex)))
                tokens = tuple(_replaced(tokens, pattern, stand_in))
        return tokens

    def _respelt(self, tokens: Tokens, completing: bool, edges: dict[str, str]) -> str:
        def inner(part: Tokens) -> str:
            return self._respelt(part, completing, edges)

        said, pieces, position = (*texts(tokens), ""), [], 0
        while position < len(tokens):
            token, start = tokens[position], position
            pieces.append(token.space)
            if token.text == "[" and (table := _tabulated(tokens, position)):
                body, indices, position = table
                pieces.append(_as_array(inner(body), indices))
            elif is_name(token.text) or token.text == r"\sum":
                written, position = _written_at(tokens, position)
                written = self._with_limits(self._placed(replace(written, base=self._base(written))))
                called = said[position] == "("
                written = self._completed(written, called) if completing else written
                sub, sup = (self.reader.tokens(inner(script)) for script in (written.sub, written.sup))
                piece = replace(written, base=edges.get(written.base, written.base), sub=sub, sup=sup).latex
                moving = said[max(start - 2, 0) : start] in (("/", r"\partial"), ("/", "d"))
                if called and moving and said[position + 2 :][:1] == (")",) and self._is_function(written):  # ∂f/∂θ(t)
                    end = position + 3
                    piece, position = f"{{{piece}{inner(tokens[position:end])}}}", end
                pieces.append(piece.rstrip())
            else:
                transposes = completing and said[position - 1 : position + 1] == (")", "'")
                pieces.append(r"^{\top}" if transposes else spell([token]))
                position += 1
            pieces.append(" " * bool(re.search(r"\\[a-zA-Z]+$", pieces[-1])))
        return "".join(pieces)

    def _with_limits(self, written: Written) -> Written:
        """A sum that names only its index runs over that index's range, if the step has it."""
        spans = {name.within for name in self.bound if (name.latex,) == texts(written.sub)}
        if written.base != r"\sum" or written.sup or len(spans) != 1 or (span := spans.pop()) is None:
            return written
        lower, upper = (self.reader.tokens(latex(end)) for end in span)
        return replace(written, sub=(*written.sub, Token("="), *lower), sup=upper)

    def _base(self, written: Written) -> str:
        """The known letter that differs only in its font."""
        base, known = written.base, self.reader.scope.bindings
        if base in known or base in self.vocabulary.integers:
            return base
        if base == r"\Sigma" and written.sub:
            return r"\sum"
        alike = [other for other in known if _look(other) == _look(base)]
        return alike[0] if len(alike) == 1 else base

    def _bindings(self, base: str) -> Sequence[Binding]:
        return self.reader.scope.bindings.get(base, ())

    def _is_function(self, written: Written) -> bool:
        fitting = (each for each in self._bindings(written.base) if each.head.below(written.sub) is not None)
        return any(each.name.inputs for each in islice(fitting, 1))

    def _is_index(self, script: Tokens) -> bool:
        said = texts(script)
        return said == ("0",) or (not self.vocabulary.integers.isdisjoint(said) and said[0] != "(" and said != ("T",))

    def _placed(self, written: Written) -> Written:
        """With the index of an iterate in its brackets: θ^k, and θ_k unless θ is a vector that the step has."""
        bindings = self._bindings(written.base)
        family = next((each for each in bindings if each.head.wrap == "(" and not each.head.sub), None)
        if family is None:
            return written
        nearest = min(bindings, key=lambda each: self.names.index(each.name) if each.name in self.names else 0)
        if self._is_index(written.sub) and nearest is family:
            power = (Token("^"), Token("{"), *written.sup, Token("}")) if written.sup else ()
            return replace(written, sub=(), sup=(Token("("), *written.sub, Token(")")), arguments=spell(power))
        return replace(written, sup=(Token("("), *written.sup, Token(")"))) if self._is_index(written.sup) else written

    def _completed(self, written: Written, called: bool) -> Written:
        """With the lower indices and the arguments that the name always has, with θ_0 as θ(0), and X' as Xᵀ."""
        for binding in self._bindings(written.base):
            head, name = binding.head, binding.name
            lower = len([part for part in head.sub if part in head.letters])
            if head.primes > written.primes or (above := head.above(written.sup)) is None:
                continue
            if written.primes == head.primes + 1 and name.shape != SCALAR and not (name.inputs or written.sup):
                return replace(written, primes=head.primes, arguments=r"^{\top}")
            power = f"^{{{spell(above[1])}}}" if above[1] else ""
            if name.inputs == (SCALAR,) and not (head.sub or called) and texts(written.sub) in (("0",), ("t",)):
                sup = written.sup[: len(written.sup) - len(above[1])]
                return replace(written, sub=(), sup=sup, arguments=f"({spell(written.sub)}){power}")
            if not written.sub and lower == len(head.sub) > 0 and (usual := self._usual(name, -lower)):
                written = replace(written, sub=self.reader.tokens(usual))
            elif head.below(written.sub) is None:
                continue
            usual = self._usual(name) if name.inputs[1:] and not called else ""
            sup = written.sup[: len(written.sup) - len(above[1])]
            return replace(written, sup=sup, arguments=f"({usual}){power}") if usual else written
        return written

    def _usual(self, name: Name, indices: int = 0) -> str:
        """Its last few `indices`, or else its arguments, if they are the same throughout the step, or the lesson."""
        for claims in (self.own, self.others):
            uses = [node for node in _written_in(claims) if isinstance(node, Use) and node.name is name]
            if found := {", ".join(map(latex, use.indices[indices:] if indices else use.arguments)) for use in uses}:
                return "" if len(found) > 1 else found.pop()
        return ""

    @cached_property
    def _edges(self) -> dict[str, str]:
        """For each family that a later name carries on past the ends of its range, the letter of that name."""
        bases = {binding.name: binding.head.base for binding in self.reader.scope}
        return {
            bases[inside.name]: base
            for name, base in bases.items()
            if isinstance(name.body, Cases) and isinstance(inside := name.body.otherwise, Use) and name.ranges
            if inside.name in bases and inside.children == tuple(map(Use, name.parameters))
        }


def _written_in(nodes: Sequence[Node]) -> Iterator[Node]:
    """All that is printed of them, and so not the bodies of definitions."""
    for node in nodes:
        yield node
        yield from _written_in(node.children)


def _look(base: str) -> str:
    return _FONT.sub(r"\1", base).replace(r"\var", "\\").replace(r"\ell", "l") if not word(base) else base


def _written_at(tokens: Tokens, position: int) -> tuple[Written, int]:
    base, scripts, primes = tokens[position].text, dict[str, Tokens](), 0
    position += 1
    while position < len(tokens) and (mark := tokens[position].text) in ("_", "^", "'") and mark not in scripts:
        if mark == "'":
            primes, position = primes + 1, position + 1
        else:
            scripts[mark], position = argument(tokens, position + 1)
    return Written(base, scripts.get("_", ()), scripts.get("^", ()), primes), position


def _replaced(tokens: Tokens, pattern: tuple[str, ...], stand_in: str) -> Iterator[Token]:
    """With a stand-in for each run that spells the pattern, and for any brackets around it."""
    said, position = texts(tokens), 0
    while position < len(tokens):
        for wanted in (("(", *pattern, ")"), pattern):
            end, indices = position, list[Token]()
            for text in wanted:
                if text == _SLOT and said[end - 1] in ("{", "("):
                    start, end = end, closing(tokens, end - 1)
                    indices += (Token(","), *tokens[start:end])
                elif said[end : end + 1] == (text,):
                    end += 1
                else:
                    break
            else:
                yield tokens[position].spelt(stand_in)
                yield from (Token("^"), Token("{"), *indices[1:], Token("}")) if indices else ()
                position = end
                break
        else:
            yield tokens[position]
            position += 1


def _tabulated(tokens: Tokens, start: int) -> tuple[Tokens, tuple[str, ...], int] | None:
    """The entry, the indices and the end of an array that is written by its entries, as [x_i y_j]_{ij} is."""
    end = closing(tokens, start)
    if texts(tokens[end + 1 : end + 2]) != ("_",):
        return None
    script, after = argument(tokens, end + 2)
    body, indices = tokens[start + 1 : end], texts(script)
    is_table = len(indices) in (1, 2) and all(is_name(index) and index in texts(body) for index in indices)
    return (body, indices, after) if is_table and texts(tokens[after : after + 1]) != ("^",) else None


def _as_array(entry: str, indices: tuple[str, ...]) -> str:
    basis = "".join(rf"\mathbf{{e}}_{{{index}}}{mark}" for index, mark in zip(indices, ("", r"^\top"), strict=False))
    return rf"(\sum_{{{', '.join(indices)}}} ({entry}) {basis})"
