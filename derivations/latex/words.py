"""Words that authors type in italics, as single names."""

import re
from collections.abc import Container

from derivations.latex.tokens import Token, Tokens, texts

# Each counts only where it is called, with some letter undeclared.
_FUNCTIONS = "Var var Cov cov tr Tr trace Trace KL diag softmax exp log ln det sin cos tanh max min ReLU sigmoid Pr vec"
_OPTIMISERS = ("argmax", "argmin")
_SUBSCRIPTED = ("max", "min", "log")
_BARE_WORDS = frozenset(map(tuple, (*_FUNCTIONS.split(), *_OPTIMISERS)))
_WORDS = re.compile(
    r"(?:Var|Cov|KL|LL|Pr|log|exp|max|min|det|sin|cos|tan|ln|tr)(?=[(\[])|log(?=_)|ELBO|R?MSE|MAE|RSS|SS[ERT]|TSS|ESS|NLL|"
    r"arg ?(?:max|min)|(?P<run>[A-Z]?[a-z]{4,})"
)


def is_function(letters: str) -> bool:
    return tuple(letters) in _BARE_WORDS


def joined(tokens: list[Token], compounds: frozenset[tuple[str, ...]], declared: Container[str]) -> Tokens:
    """The tokens with each name of several symbols as one."""
    said = texts(tokens)
    present = set(said)
    runs = sorted((run for run in compounds | _BARE_WORDS if present.issuperset(run)), key=lambda run: (-len(run), run))
    result, position = [], 0
    while runs and position < len(tokens):
        token, end = tokens[position], position + 1
        for run in runs:
            if said[position : position + len(run)] == run:
                called = _is_called("".join(run), said[position + len(run) : position + len(run) + 1])
                tight = not any(item.space for item in tokens[position + 1 : position + len(run)])
                if run in compounds or (called and tight and not all(letter in declared for letter in run)):
                    end = position + len(run)
                    letters = "".join(run)
                    text = rf"\mathrm{{{letters}}}" if letters.isalpha() else rf"\mathit{{{' '.join(run)}}}"
                    token = Token(text, token.start, tokens[end - 1].end, token.space)
                    break
        result.append(token)
        position = end
    return tuple(result if runs else tokens)


def _is_called(name: str, following: tuple[str, ...]) -> bool:
    return following in (("(",), ("[",)) or name in _OPTIMISERS or (following == ("_",) and name in _SUBSCRIPTED)


def worded(tokens: Tokens) -> Tokens:
    """The tokens with words such as MSE and log as single names."""
    line = "".join(" " * bool(token.space) + (token.text if len(token.text) == 1 else "\0") for token in tokens)
    result = list(tokens)
    for match in reversed(list(_WORDS.finditer(line))):
        start = len(line[: match.start()].replace(" ", ""))
        if not match["run"] or _is_word(match[0]):
            name = match[0].replace(" ", "")
            result[start : start + len(name)] = [tokens[start].spelt(rf"\mathrm{{{name}}}")]
    return tuple(result)


def _is_word(run: str) -> bool:
    """Rather than a product such as abcd or axby, a list of indices, or differentials."""
    ordered = any(list(part) == sorted(part) for part in (run, run[::2]) if len(part) > 3 or run[1::2] in "xyz")
    return bool(re.search("[aeiou]", run)) and not ordered and not re.fullmatch(r"[i-n]+|.*(?:d.){2}", run)
