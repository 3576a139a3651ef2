"""A checkout's scripts, and which of their definitions each test depends on.

Nothing is run. A name is followed to its definition through imports; a fixture is found by its
name, and a method by its name once its class is in use. In doubt a test depends on more.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from qamem.domain.scripts.imports import Aliases, aliases_in, folders_above, imported_paths
from qamem.domain.suite.outline import DEFINITIONS, WHOLE_MODULE, Import, Outline, Piece, Trail

_MOST_FILES = 400
_NOT_OURS = {"node_modules", "site-packages"}


class Script(NamedTuple):
    text: str
    outline: Outline


class Place(NamedTuple):
    file: str
    trail: Trail

    @property
    def piece(self) -> Piece:
        return self.trail[-1]

    @property
    def key(self) -> tuple[str, int, int]:
        return self.file, self.piece.start, self.piece.end


class Sources:
    """One reading of the scripts: what it has looked up, it keeps."""

    def __init__(
        self, script_of: Callable[[str], Script | None], text_of: Callable[[str], str | None]
    ) -> None:
        self.script = cache(script_of)
        self._text_of = text_of
        self._aliases = cache(self._aliases_in)
        self._meant = cache(self._files_meant)
        self.imports = cache(self._imports)
        self._named = cache(self._definitions_named)
        self._standing = cache(self._standing_in)

    def outline(self, path: str) -> Outline:
        return script.outline if (script := self.script(path)) else Outline(is_whole=False)

    def loaded_with(self, path: str) -> list[str]:
        """A script and all that it imports, nearest first."""
        found = [path]
        for each in found:
            if len(found) < _MOST_FILES:
                found += [other for other in self.imports(each) if other not in found]
        return found

    def may_import(self, path: str) -> list[str]:
        """Every path that its imports could mean, whether or not there is such a file."""
        script = self.script(path)
        aliases = self._aliases(posixpath.dirname(path))
        return imported_paths(path, script.text, aliases) if script else []

    def files_of(self, path: str, statement: Import) -> list[str]:
        return self._meant(posixpath.dirname(path), path.endswith(".py"), statement.code)

    def used_by(self, spec: str, test: Trail) -> list[Place]:
        """The test, its hooks, and every definition that they lead to."""
        own = [Place(spec, test[: depth + 1]) for depth in range(len(test))]
        around = [Place(spec, (piece,)) for piece in self.outline(spec).around(test)]
        standing = [place for path in self.loaded_with(spec)[1:] for place in self._standing(path)]
        by_name: dict[str, list[Place]] = {}
        pending = own
        for place in (*around, *standing):
            piece = place.piece
            if piece.kind in DEFINITIONS and not piece.automatic:
                by_name.setdefault(piece.name, []).append(place)
            else:
                pending.append(place)
        return self._closure(pending, by_name)

    def _closure(self, pending: list[Place], by_name: dict[str, list[Place]]) -> list[Place]:
        """`by_name` has what is reached as soon as anything mentions its name."""
        found: dict[tuple[str, int, int], Place] = {}
        mentioned: set[str] = set()
        for place in pending:
            if place.key in found:
                continue
            found[place.key] = place
            for name in sorted(place.piece.uses):
                pending += self._named(place.file, name)
                pending += by_name.pop(name, ())
            mentioned |= place.piece.uses
            is_a_definition = place.piece.kind in DEFINITIONS or not place.piece.end
            for child in place.piece.children if is_a_definition else ():
                inner = Place(place.file, (*place.trail, child))
                if child.name in mentioned or child.automatic:
                    pending.append(inner)
                else:
                    by_name.setdefault(child.name, []).append(inner)
        return [
            Place(place.file, tuple(piece for piece in place.trail if piece.end))
            for place in found.values()
            if place.piece.end
        ]

    def _standing_in(self, path: str) -> list[Place]:
        """What an imported script does by being loaded, and its fixtures."""
        trails = self.outline(path).trails()
        return [
            Place(path, trail)
            for trail in trails
            if trail[-1].kind == "fixture"
            or (trail[-1].kind in ("hook", "setting", "other") and len(trail) == 1)
            if not _only_exports(trail[-1], self.script(path))
        ]

    def _definitions_named(self, path: str, name: str) -> list[Place]:
        return list(self._resolve(path, name, inside=True, seen=set()))

    def _resolve(self, path: str, name: str, inside: bool, seen: set[str]) -> Iterator[Place]:
        if path in seen:
            return
        outline, seen = self.outline(path), seen | {path}
        defined = [piece for piece in outline.pieces if piece.kind in DEFINITIONS]
        own = [p for p in defined if p.name == name or (not inside and p.exported_as == name)]
        if not (own or inside):  # a member of `module.exports = { … }`
            own = [p for p in defined if p.exported_as == "default" and name in _members(p)]
        yield from (Place(path, (piece,)) for piece in own)
        for statement in () if own else outline.imports:
            theirs = statement.names.get(name, name if statement.passes_on else None)
            for file in self.files_of(path, statement) if theirs else ():
                is_the_module = posixpath.basename(file) == f"{theirs}.py"
                if theirs == WHOLE_MODULE or is_the_module:
                    yield from self._whole(file)
                else:
                    yield from self._resolve(file, str(theirs), False, seen)

    def _whole(self, path: str) -> Iterator[Place]:
        """A module is like an object, whose members are used by name. It has no text itself."""
        pieces = tuple(p for p in self.outline(path).pieces if p.kind in DEFINITIONS)
        passed_on = frozenset(name for each in self.outline(path).imports for name in each.names)
        yield Place(path, (Piece("other", path, 0, 0, 0, 0, passed_on, pieces),))
        yield from (Place(path, (piece,)) for piece in pieces if piece.exported_as == "default")

    def _imports(self, path: str) -> list[str]:
        script = self.script(path)
        folder, python = posixpath.dirname(path), path.endswith(".py")
        codes = [each.code for each in script.outline.imports] if script else []
        if script and (python or "import(" in script.text or "require" in script.text):
            codes.append(script.text)  # with those that stand inside a function, and conftests
        meant = (file for code in codes for file in self._meant(folder, python, code))
        return list(dict.fromkeys(meant))

    def _files_meant(self, folder: str, python: bool, code: str) -> list[str]:
        near = posixpath.join(folder, "script.py" if python else "script.js")
        paths = imported_paths(near, code, [] if python else self._aliases(folder))
        return [path for path in paths if _is_ours(path) and self.script(path)]

    def _aliases_in(self, folder: str) -> Aliases:
        ups = folders_above(posixpath.join(folder, "script"))
        configs = [posixpath.join(up, f"{kind}sconfig.json") for up in ups for kind in "tj"]
        return [each for path in configs for each in aliases_in(path, self._text_of(path) or "")]


def _members(piece: Piece) -> Iterable[str]:
    return {*piece.uses, *(child.name for child in piece.children)}


def _only_exports(piece: Piece, script: Script | None) -> bool:
    text = script.text.encode()[piece.start : piece.start + 20] if script else b""
    return piece.kind == "other" and text.startswith((b"export", b"module.exports"))


def _is_ours(path: str) -> bool:
    return _NOT_OURS.isdisjoint(path.split("/"))
