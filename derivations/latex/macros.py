"""Authors' macros. They override built-in commands, and what they expand to keeps the place of the call."""

from collections.abc import Sequence

from msgspec import Struct

from derivations.latex.errors import MAX_EXPANSIONS, MAX_TOKENS, Unreadable, over_limit
from derivations.latex.tokens import Token, Tokens, argument, closing, texts, tokenise


class Macro(Struct, frozen=True):
    body: Tokens
    arity: int = 0
    default: Tokens | None = None  # of an optional first argument
    starred: bool = False  # a star after the call changes only the size of its brackets


_COMMANDS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
DEFINERS = frozenset((*_COMMANDS, r"\def", r"\gdef", r"\let", r"\DeclareMathOperator", r"\DeclarePairedDelimiter"))


class Macros(dict[str, Macro]):
    def learn(self, tex: str) -> None:
        """Add the definitions in any text, and ignore the rest. One that is malformed defines nothing."""
        tokens = tokenise(tex) if any(definer in tex for definer in DEFINERS) else []
        position = 0
        while position < len(tokens):
            try:
                position = _define(tokens, position, self) if tokens[position].text in DEFINERS else position + 1
            except Unreadable:
                position += 1


def _define(tokens: Sequence[Token], position: int, macros: Macros) -> int:
    def skip(text: str) -> bool:
        nonlocal position
        found = texts(tokens[position : position + 1]) == (text,)
        position += found
        return found

    def take() -> Tokens:
        nonlocal position
        found, position = argument(tokens, position)
        return found

    def option() -> Tokens | None:
        nonlocal position
        if not skip("["):
            return None
        start, position = position, closing(tokens, position - 1) + 1
        return tuple(tokens[start : position - 1])

    definer, position = tokens[position].text, position + 1
    skip("*")
    name = "".join(texts(take()))
    if definer in _COMMANDS:
        count, default = "".join(texts(option() or ())) or "0", option()
        if count not in tuple("0123456789"):
            raise Unreadable(f"{name} cannot have {count} arguments")
        macro = Macro(take(), int(count), default)
    elif definer == r"\DeclareMathOperator":
        macro = Macro((*tokenise(r"\operatorname{"), *take(), Token("}")))
    elif definer == r"\DeclarePairedDelimiter":
        macro = Macro((Token(r"\left"), *take(), *tokenise(r"#1\right"), *take()), 1, starred=True)
    elif definer == r"\let":
        skip("=")
        (original, *_) = take() or (Token("{"),)
        macro = macros.get(original.text, Macro((Token(r"\noexpand"), original)))
    else:
        arity = 0
        while skip("#") and skip(str(arity + 1)):
            arity += 1
        if texts(tokens[position : position + 1]) != ("{",):
            raise Unreadable(f"{name} has delimited arguments")
        macro = Macro(take(), arity)
    if not name.startswith("\\"):
        raise Unreadable(f"{definer} must name a command")
    if definer != r"\providecommand" or name not in macros:
        macros[name] = macro
    return position


def expand(tokens: list[Token], macros: Macros) -> list[Token]:
    """The tokens with their definitions learnt and their macros expanded."""
    tokens, position, budget = list(tokens), 0, MAX_EXPANSIONS
    while position < len(tokens) <= MAX_TOKENS:
        text = tokens[position].text
        if text in DEFINERS:
            del tokens[position : _define(tokens, position, macros)]
        elif text == r"\noexpand":
            del tokens[position]
            position += 1
        elif text in macros:
            budget -= 1
            if budget < 0:
                raise over_limit(f"macro expansions, in {text}", MAX_EXPANSIONS)
            _replace(tokens, position, macros[text])
        else:
            position += 1
    if len(tokens) > MAX_TOKENS:
        raise over_limit("symbols", MAX_TOKENS)
    return tokens


def _replace(tokens: list[Token], start: int, macro: Macro) -> None:
    call, position = tokens[start], start + 1
    arguments: list[Tokens] = []
    following = texts(tokens[position : position + 1])
    if macro.starred and following == ("*",):
        position += 1
    if macro.default is not None and following == ("[",):
        position = closing(tokens, position) + 1
        arguments.append(tuple(tokens[start + 2 : position - 1]))
    elif macro.default is not None:
        arguments.append(tuple(call.spelt(token.text) for token in macro.default))
    while len(arguments) < macro.arity:
        found, position = argument(tokens, position)
        arguments.append(found)
    numbered = {str(number): found for number, found in enumerate(arguments, 1)}
    result: list[Token] = []
    for token in macro.body:
        if result and result[-1].text == "#" and token.text in numbered:
            result[-1:] = [item.spelt(item.text) for item in numbered[token.text]]
        else:
            result.append(Token(token.text, call.start, tokens[position - 1].end, token.space))
        if len(result) > MAX_TOKENS:
            raise over_limit("symbols", MAX_TOKENS)
    if result:
        result[0].space = call.space
    tokens[start:position] = result


STANDARD = Macros()
STANDARD.learn(
    r"""\def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}} \def\dd{\mathrm{d}}
    \DeclareMathOperator\tr{tr} \DeclareMathOperator\Tr{tr}
    \DeclarePairedDelimiter\abs{|}{|} \DeclarePairedDelimiter\norm{\|}{\|}"""
)
