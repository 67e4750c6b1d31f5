r"""Environments, verbatim text and the preamble. What is handed on is one token, such as \begin{align}."""

import re
from functools import partial

from derivations.latex.expansion.conditionals import UNDECIDED, unknown_conditional
from derivations.latex.expansion.definitions import DISPLAYS, VERBATIM
from derivations.latex.expansion.expander import Alias, Expander, Primitive
from derivations.latex.expansion.macros import Macro
from derivations.latex.expansion.stream import Unclosed, braced, joined, separated
from derivations.latex.tokens import Token, spell

OWN = "\\own:"  # before the \begin or \end of an author's environment, which is handed on too outside mathematics


def recorded(expander: Expander, what: str, name: str) -> str | None:
    r"""The title or the prefix that \newtheorem or its kin gave an environment."""
    meaning = expander.meanings.get(rf"\@{what}@{name}")
    return spell(meaning.body) if isinstance(meaning, Macro) else None


def _begin(expander: Expander, call: Token) -> Token | None:
    name = joined(expander.expanded(expander.argument()))
    whole = Token(rf"\begin{{{name}}}", call.start, max(call.end, expander.end), call.space)
    if name == "document":
        for text in (expander.text, *expander.outer):
            text.preamble = False
        expander.resume()
        return whole
    expander.open(name)
    if _is_authors(expander, name):
        expander.push([whole.spelt(f"\\{name}")])
        expander.opening = whole.start
        return _announced(expander, whole)
    if name.rstrip("*") in VERBATIM:
        _verbatim(expander, whole)
    return whole


def _end(expander: Expander, call: Token) -> Token | None:
    name = joined(expander.expanded(expander.argument()))
    whole = Token(rf"\end{{{name}}}", call.start, max(call.end, expander.end), call.space)
    if name == "document" and all(expander.branches):
        expander.finish()
    elif _is_authors(expander, name):
        expander.push([whole.spelt(rf"\end{name}"), whole.spelt(r"\@close"), *braced([whole.spelt(name)], whole)])
        return None
    expander.close(name)
    return whole


def _close(expander: Expander, call: Token) -> Token | None:
    name = joined(expander.argument())
    expander.close(name)
    return _announced(expander, call.spelt(rf"\end{{{name}}}"))


def _announced(expander: Expander, edge: Token) -> Token | None:
    return None if expander.in_math else edge.spelt(OWN + edge.text)


def _declare_theorem(expander: Expander, call: Token) -> None:
    """From thmtools' options, and a list of names."""
    options, names = separated(expander.argument()), separated(expander.argument())
    for key, *value in (separated(option, "=") for option in options):
        if value and joined(key) in ("name", "title", "heading"):
            for name in names:
                expander.globally = True
                expander.define(rf"\@title@{joined(name)}", Macro((), value[0]))


def _is_authors(expander: Expander, name: str) -> bool:
    opening = expander.meanings.get(f"\\{name}")
    defined = opening and opening is not _VERBATIM_COMMAND and not isinstance(opening, Alias)
    return bool(defined) and rf"\end{name}" in expander.meanings


def _innermost(expander: Expander) -> str:
    names = (group.name for group in reversed(expander.groups))
    return next((name for name in names if name[0] not in "{$\\"), "")


def _verbatim(expander: Expander, call: Token) -> None:
    """Passes over the rest of the innermost environment."""
    name = _innermost(expander)
    if not expander.verbatim(re.compile(rf"\\end\s*\{{{re.escape(name)}\}}")):
        expander.environment(name)


def _verbatim_command(expander: Expander, call: Token) -> Token | None:
    r"""\comment or \verbatim, with which an author's own environment opens."""
    if call.start != expander.opening or rf"\end{_innermost(expander)}" not in expander.meanings:
        return call
    _verbatim(expander, call)
    return None


def _code(expander: Expander, mark: Token) -> None:
    """Passes over inline code, which stands between two marks or in braces."""
    if mark.text == "{":
        closer = re.compile(r"(?:[^{}\n]|\{[^{}\n]*\})*\}")
    else:
        closer = re.compile(rf"[^\n]*?{re.escape(mark.text[0])}")
    text = expander.text
    if not text.pending and (found := closer.match(text.content, text.position)):
        text.position = found.end()
    elif text.pending:  # within an argument, and so already cut into tokens
        expander.push([mark] if mark.text == "{" else [])
        _ = expander.argument() if mark.text == "{" else expander.until((mark.text,))


def _short_verb(expander: Expander, call: Token) -> None:
    """Makes a character enclose inline code, outside mathematics."""

    def run(expander: Expander, mark: Token) -> Token | None:
        if expander.in_math:
            return mark
        _code(expander, mark)
        return None

    expander.define(joined(expander.argument())[-1:], Primitive(run))


def _collect(expander: Expander, call: Token) -> None:
    """Hands the rest of the innermost environment to a command."""
    command = expander.argument()
    expander.insert((*command, *braced(expander.environment(_innermost(expander)), call)), call)


def _defer(expander: Expander, call: Token) -> None:
    code = expander.argument()
    if expander.text.preamble and expander.text.content:
        expander.deferred += code
    else:
        expander.push(code)


def _end_input(expander: Expander, call: Token) -> None:
    if all(expander.branches):
        text = expander.text
        end = text.content.find("\n", text.position)
        text.content = text.content[: end if end >= 0 else None]


def unknown(expander: Expander, command: Token) -> None:
    if not unknown_conditional(expander, command) and expander.text.preamble:
        _pass_over(expander, command)


def _pass_over(expander: Expander, command: Token) -> None:
    """Drops the arguments of an unknown command in a preamble, which are options or code for some other occasion.

    It may be a definition, so a fallback that it names is withdrawn. It may set the flags that it holds.
    """
    if expander.peek() not in ("{", "["):
        return
    taken = []
    try:
        while (opener := expander.peek()) in ("{", "["):
            closer = "}" if opener == "{" else "]"
            taken.append((command.spelt(opener), *(expander.between(opener, closer) or ()), command.spelt(closer)))
    except Unclosed:
        pass
    tokens = [token for group in taken for token in group]
    if "abstract" in command.text.lower():  # some classes take it here
        expander.push(tokens)
    named = expander.meanings.get(taken[0][1].text) if taken and len(taken[0]) == 3 else None
    if isinstance(named, Primitive) and named.fallback:
        expander.define(taken[0][1].text, None)
    for token in tokens:
        setter = expander.meanings.get(token.text) if token.text.endswith(("true", "false")) else None
        if isinstance(setter, Macro) and len(setter.body) == 3 and setter.body[0].text == r"\let":
            expander.define(setter.body[1].text, UNDECIDED)


def _handed_on(text: str, expander: Expander, call: Token) -> Token:
    return call.spelt(text)


_VERBATIM_COMMAND = Primitive(_verbatim_command)

PRIMITIVES = {
    r"\begin": Primitive(_begin),
    r"\end": Primitive(_end),
    r"\@close": Primitive(_close),
    r"\@declaretheorem": Primitive(_declare_theorem),
    r"\@verbatim": Primitive(_verbatim),
    **dict.fromkeys((r"\comment", r"\verbatim", r"\Verbatim", r"\lstlisting", r"\alltt"), _VERBATIM_COMMAND),
    r"\VerbatimEnvironment": Primitive(_verbatim),
    r"\@verb": Primitive(lambda expander, call: _code(expander, expander.token())),
    r"\@shortverb": Primitive(_short_verb),
    r"\collect@body": Primitive(_collect),
    r"\AtBeginDocument": Primitive(_defer),
    r"\endinput": Primitive(_end_input),
    **{
        f"\\{command}{name}{star}": Primitive(partial(_handed_on, f"\\{word}{{{name}{star}}}"))
        for name in DISPLAYS
        for star in ("", "*")
        for command, word in (("", "begin"), ("end", "end"))
    },
}
