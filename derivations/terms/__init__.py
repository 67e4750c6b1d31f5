"""Typed terms, claims and hypotheses: the language that the readers write and both engines read."""

# ruff: noqa: F403
from derivations.terms.arrays import *
from derivations.terms.binders import *
from derivations.terms.chance import *
from derivations.terms.claims import *
from derivations.terms.context import *
from derivations.terms.functions import *
from derivations.terms.laws import LAWS as LAWS
from derivations.terms.nodes import *
from derivations.terms.optima import *
from derivations.terms.records import *
from derivations.terms.sizes import *
from derivations.terms.spectra import *
from derivations.terms.walking import *
