"""The standard functions, one record each. Each engine has its own table of what they do."""

from msgspec import Struct


class StandardFunction(Struct, frozen=True):
    latex: str
    spellings: tuple[str, ...] = ()  # the words that texts use for it, besides its name
    arity: int = 1
    kinked: bool = False  # it jumps, or its slope does


def _word(name: str, *spellings: str, kinked: bool = False) -> StandardFunction:
    return StandardFunction(rf"\operatorname{{{name}}}", spellings, kinked=kinked)


FUNCTIONS: dict[str, StandardFunction] = {
    **{name: StandardFunction("\\" + name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "arcsin", "arccos")},
    **{name: StandardFunction("\\" + name) for name in ("sinh", "cosh", "tanh")},
    **{name: _word(name) for name in ("conjugate", "factorial", "erf")},
    **{name: _word(name, kinked=True) for name in ("abs", "floor", "ceil")},
    "sign": _word("sign", "sgn", kinked=True),
    "re": _word("Re"),
    "im": _word("Im"),
    "arctan": StandardFunction(r"\arctan", ("atan",)),
    "arsinh": _word("arsinh", "arcsinh", "asinh"),
    "artanh": _word("artanh", "arctanh", "atanh"),
    "gamma": StandardFunction(r"\Gamma"),
    "digamma": StandardFunction(r"\psi"),
    "max": StandardFunction(r"\max", arity=2, kinked=True),
    "min": StandardFunction(r"\min", arity=2, kinked=True),
    "binomial": StandardFunction(r"\binom", arity=2),
}
