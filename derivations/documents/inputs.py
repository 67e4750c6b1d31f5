r"""The files that LaTeX reads: \input and its kin, and the classes and packages inside the project."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from derivations.documents.files import LATEX, MAX_DEPTH, Project, Unreadable
from derivations.documents.tex import Missing
from derivations.latex.expansion import library, packages
from derivations.latex.expansion.environments import unknown
from derivations.latex.expansion.expander import Expander, Primitive
from derivations.latex.expansion.formulas import learn
from derivations.latex.expansion.macros import Macro, groups
from derivations.latex.expansion.numbers import upcoming
from derivations.latex.expansion.snapshots import Macros
from derivations.latex.expansion.stream import joined, placed, tokenise
from derivations.latex.tokens import Token, spell

Folders = tuple[Path, ...]

# Files of a TeX distribution that documents input by name.
_INSTALLED = re.compile(
    r"glyphtounicode.*|xy\w*|epsf|psfig|pst.*|(?:pre|post)?pictex|tikz.*|pgf.*|random|insbox|binhex|amssym|cyracc|"
    r"colordvi|eplain|miniltx|pdfcolor|supp-\w+|ushyphex|listofitems|diagxy|insdljs"
)
_COMMAND = re.compile(r"\\(?:begin\s*\{)?([A-Za-z@]+)")
_LASTING = re.compile(
    r"(?i).*(?:def|let|command|environ|import|subfile|toggle|bool|csname|package)\w*|"
    r"(?:new|declare|make|.*input|.*include(?!graphics)).*"
)
_PUBLISHED = 2000  # characters, beyond which a file that provides a known package is a copy of it


class Inputs(Expander):
    """An expander that reads files. Each text's path, folders and options are kept by the base of its offsets."""

    def __init__(self, project: Project, folder: Path, excluded: Callable[[Path], bool] = lambda path: False) -> None:
        super().__init__(library.MEANINGS | _PRIMITIVES, unknown)
        self.project, self.excluded = project, excluded
        self.on_document: Callable[[Path, Folders], object] = lambda path, folders: None  # is told before one is read
        self.paths: dict[int, str] = {}
        self.folders: dict[int, Folders] = {0: (folder,)}
        self.options: dict[int, str] = {}
        self.passed: dict[str, str] = defaultdict(str)  # options by package, and those of the class under ""
        self._snapshot = Macros({}), Macros({})  # the latest, with the commands that read files and without

    def macros(self) -> Macros:
        """Those that a directive may use. None of them reads a file."""
        if self._snapshot[0].meanings != self.meanings:
            own = {name: meaning for name, meaning in self.meanings.items() if id(meaning) not in _READING}
            self._snapshot = Macros(self.meanings), Macros(own)
        return self._snapshot[1]

    def learn(self, path: Path, text: str) -> None:
        """Takes in the definitions of a file of macros."""
        kept, self.folders[0] = self.folders[0], (path.parent, *self.folders[0])
        learn(text, self)
        self.folders[0] = kept

    def enter_file(self, path: Path, text: str, folders: Folders) -> bool:
        """Unless it is being read already."""
        real = os.path.realpath(path)
        if real in (self.paths.get(each.base) for each in (self.text, *self.outer)):
            return False
        if len(self.outer) > MAX_DEPTH:
            raise Missing(f"cannot read {path.name}: files are nested past the limit of {MAX_DEPTH}")
        self.enter(text)
        self.paths[self.text.base], self.folders[self.text.base] = real, folders
        return True

    # The commands

    def input(self, call: Token) -> None:
        if self.peek() == "{":
            return self._document(self._name())
        name = ""
        while not (name and self.at_space()) and upcoming(self)[:1] not in "\\{}$%":
            name += self.token().text
        return self._document(name)

    def subfile(self, call: Token) -> None:
        name = self._name()
        self.open(r"\begingroup")
        self.push([call.spelt(r"\endgroup")])
        self._document(name, own_folder=True)

    def imported(self, call: Token) -> None:
        self.skip("*")
        self._document(os.path.join(self._name(), self._name()), own_folder=True)

    def if_exists(self, call: Token) -> None:
        name, yes, no = self._name(), self.argument(), self.argument()
        reading = placed(tokenise(rf"\input{{{name}}}"), call) if call.text.startswith(r"\Input") else ()
        installed = name.endswith((".sty", ".cls"))
        self.insert((*yes, *reading) if self._find(spellings(name)) else yes if installed else no, call)

    def uses(self, call: Token) -> None:
        options, names = joined(self.between("[", "]") or ()), self._name()
        for name in reversed(names.replace(" ", "").split(",")):
            self.passed[name] += f",{options}"
            self.insert((call.spelt(r"\@load"), call.spelt(name + (".cls" if "Class" in call.text else ".sty"))), call)

    def document_class(self, call: Token) -> None:
        options, name, first = spell(self.between("[", "]") or ()), self._name(), "" not in self.passed
        self.text.preamble = True
        if name != "subfiles":
            self.passed[""] += options
            self.push((call.spelt(r"\@load"), call.spelt(f"{name}.cls")))
        elif first and (found := self._find(spellings(options))):
            self.enter_file(found[0], found[1].partition(r"\begin{document}")[0], (found[0].parent,))

    def load(self, call: Token) -> None:
        """Reads a package or a class once: from inside the project, or else from the library."""
        file = self.token().text
        name, mark = file[:-4], rf"\ver@{os.path.basename(file)}"
        if mark in self.meanings:
            return
        self.meanings[mark] = Macro()
        found = None if os.path.basename(name) in packages.BUILT_IN else self._find([file])
        copy = found and name in packages.LOADED and found[1][_PUBLISHED:] and rf"Package{{{name}}}" in found[1]
        if copy or not found:
            library.load(self, name)
        elif self.enter_file(*found, (*self._folders(), found[0].parent)):
            self.text.preamble = self.text.package = True
            self.options[self.text.base] = self.passed[name]

    def pass_options(self, call: Token) -> None:
        options = joined(self.argument())
        self.passed[self._name()] += f",{options}"

    def process_options(self, call: Token) -> None:
        self.skip("*")
        options = f"{self.passed.get('', '')},{self.options.get(self.text.base, '')}"
        self.insert(placed(tokenise(rf"\ExecuteOptions{{{options}}}"), call), call)

    # Finding files

    def _name(self) -> str:
        return spell(self.expanded(self.argument())).strip('" ')

    def _folders(self) -> Folders:
        folders, listed = self.folders.get(self.text.base, self.folders[0]), self.meanings.get(r"\input@path")
        more = groups(listed.body) if isinstance(listed, Macro) else ()
        return (*folders, *(folders[0] / joined(item) for item in more))

    def _find(self, names: list[str], folders: Folders = (), upwards: bool = True) -> tuple[Path, str] | None:
        folders = folders or self._folders()
        above = (place for place in folders[0].parents if upwards and place.is_relative_to(self.project.root))
        for folder in dict.fromkeys((*folders, *above)):
            for path in (Path(os.path.normpath(folder / name)) for name in names):
                if (text := self.project.look(path)) is not None:
                    return path, text
        return None

    def _elsewhere(self, name: str) -> tuple[Path, str] | None:
        """A preamble's file that the project has once, in a folder that its build may put on TeX's search path."""
        if not self.text.preamble or self.text.package or os.path.dirname(name) or "\0" in name:
            return None
        level, found = [self.project.root], list[tuple[Path, str]]()
        for _ in range(4):
            self.project.consulted |= dict.fromkeys(level)
            level = [child for folder in level for child in self.project.subfolders(folder)]
            found += filter(None, (self._find([name], (folder,), upwards=False) for folder in level))
        return found[0] if len(found) == 1 else None

    def _document(self, name: str, own_folder: bool = False) -> None:
        names, folders = spellings(name), self._folders()
        found = self._find(names) or self._elsewhere(names[0])
        if found is None:
            return self._missing(name, folders[0] / names[0])
        path, text = found
        folders = (path.parent, *folders) if own_folder else (*folders, path.parent)
        if path.suffix.lower() in LATEX:
            self.on_document(path, folders)
        if self.in_math or self.text.preamble or self._has_effect(text):
            self.enter_file(path, text, folders)
        return None

    def _missing(self, name: str, path: Path) -> None:
        """A figure, a bibliography or a command's output is made only when the document is built."""
        if name.startswith("|") or r"\jobname" in name:
            return
        if path.suffix.lower() not in LATEX or _INSTALLED.fullmatch(path.stem) or self.excluded(path):
            return
        try:
            self.project.read(path)
        except Unreadable as error:
            raise Missing(f"cannot read {name}: {error}; if it holds no mathematics, add it to `exclude`") from error

    def _has_effect(self, text: str) -> bool:
        """Whether a text may define or input anything. Many chapters do not, and need no reading for another's sake."""
        seen = set(pending := list(set(_COMMAND.findall(text))))
        while pending:
            name = pending.pop()
            if isinstance(meaning := self.meanings.get(f"\\{name}"), Macro):
                pending += (used := {token.text[1:] for token in meaning.body if token.text[0] == "\\"} - seen)
                seen |= used
            elif meaning and _LASTING.fullmatch(name):
                return True
        return False


def spellings(name: str) -> list[str]:
    """The files that a name may stand for, the likeliest first."""
    if name.lower().endswith(LATEX):
        return [name]
    return [name, f"{name}.tex"] if Path(name).suffix[1:].isidentifier() else [f"{name}.tex", name]


_COMMANDS: dict[str, Callable[[Any, Token], None]] = {
    "input include @input includestandalone": Inputs.input,
    "subfile subfileinclude": Inputs.subfile,
    "import subimport inputfrom subinputfrom includefrom subincludefrom": Inputs.imported,
    "IfFileExists InputIfFileExists": Inputs.if_exists,
    "usepackage RequirePackage RequirePackageWithOptions LoadClass LoadClassWithOptions": Inputs.uses,
    "documentclass documentstyle": Inputs.document_class,
    "@load": Inputs.load,
    "PassOptionsToPackage PassOptionsToClass": Inputs.pass_options,
    "ProcessOptions ProcessOptionsX": Inputs.process_options,
}
_PRIMITIVES = {f"\\{name}": Primitive(run) for names, run in _COMMANDS.items() for name in names.split()}
_READING = frozenset(map(id, _PRIMITIVES.values()))
