"""What the checkout has to say on a run's data: the text that it spells out, and its variables."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from io import StringIO
from pathlib import Path

from qamem.client.text import decode
from qamem.domain.locators import appears_in, from_stored
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.privacy.written import Knowledge, Written
from qamem.domain.runs import Observation
from qamem.domain.scripts.imports import folders_above, with_imports
from qamem.evidence.files import limits
from qamem.evidence.files.text import plain_text
from qamem.evidence.pipeline.provenance import WorkingCopy

_DATA_FILE = re.compile(r"""["'](\.{1,2}/[^"'\n]+\.json)["']""")
_LARGEST_SCRIPT = limits.MIB // 2
_MOST_PHRASES, _PHRASES_AT_ONCE = 3000, 300
_TEMPLATE = re.compile(r"\.(?:example|sample|template|dist)$")


class Repository:
    """For one batch. Its tracked files are searched once, for all that the scripts left open."""

    def __init__(self, copy: WorkingCopy) -> None:
        self._copy = copy
        self._spelled: set[str] = set()
        self._with_imports = cache(self._read_with_imports)
        self._written = cache(lambda texts, knowledge: Written(texts, knowledge, self._spells))
        self._is_in_git = cache(lambda: copy.git("rev-parse", "--git-dir") is not None)
        self._asked: set[str] = set()

    def written_for(self, run: Observation, embedded: Iterable[str], here: bool) -> Written:
        """`embedded` are the sources that the artefact itself holds."""
        own = self._with_imports(tuple(run.scripts))
        texts = tuple(text for text in (*own.values(), *embedded) if len(text) <= _LARGEST_SCRIPT)
        return self._written(texts, self._knowledge(run, own, texts, here))

    def take_questions(self) -> set[str]:
        """The phrases that have been taken to be absent, for want of an answer."""
        asked, self._asked = self._asked, set()
        return asked

    def answer(self, asked: set[str]) -> set[str]:
        """Those that the repository does spell out."""
        phrases = sorted(each for each in asked if each.isprintable())[:_MOST_PHRASES]
        starts = range(0, len(phrases), _PHRASES_AT_ONCE)
        batches = (phrases[start : start + _PHRASES_AT_ONCE] for start in starts)
        self._spelled = {phrase for some in batches for phrase in self._tracked(some)}
        return self._spelled

    def _tracked(self, phrases: list[str]) -> list[str]:
        """Git prints only the longest that match at a place, so the others are found in those."""
        patterns = [word for phrase in phrases for word in ("-e", phrase)]
        found = decode(self._copy.git("grep", "-hoIFw", *patterns) or b"")
        text = "\n".join(set(found.splitlines()))
        return [each for each in phrases if re.search(rf"(?<!\w){re.escape(each)}(?!\w)", text)]

    def _spells(self, phrase: str) -> bool:
        self._asked.add(phrase)
        return phrase in self._spelled

    def _knowledge(
        self, run: Observation, own: Mapping[str, str], texts: tuple[str, ...], here: bool
    ) -> Knowledge:
        if run.source == "agent":
            return "partial"  # no script spells out its locators, and all that it typed is known
        if not texts:
            return "none"
        if run.source == "record":
            # Another runner may find its locators by itself, and spell out none of them.
            locators = filter(None, (from_stored(step.locator) for step in run.steps))
            return "partial" if any(appears_in(each, texts) for each in locators) else "none"
        copy = self._copy
        ran = {path: run.scripts.get(path) for path in (*run.scripts, *own)}
        as_they_were = all(
            copy.hash(path) == then if then else here and copy.unchanged_since(path, run.at)
            for path, then in ran.items()
        )
        return "exact" if as_they_were and self._is_in_git() else "partial"

    def _read_with_imports(self, scripts: tuple[str, ...]) -> dict[str, str]:
        texts = with_imports(self._copy.text, scripts)
        data = (
            posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            for path, text in texts.items()
            for name in _DATA_FILE.findall(text)
        )
        return texts | {path: text for path in data if (text := self._copy.text(path))}


def secrets_around(root: Path, specs: Iterable[str], variables: Mapping[str, str]) -> Secrets:
    """Those in some variables, and in the `.env` files that these specs may have loaded."""
    from dotenv import dotenv_values

    secrets = Secrets()
    secrets.environment(variables)
    for folder in sorted({"", *(up for spec in specs for up in folders_above(spec))}):
        with suppress(OSError, ValueError):
            for file in sorted((root / folder).glob(".env*")):
                if file.is_file() and not _TEMPLATE.search(file.name):
                    values = dotenv_values(stream=StringIO(plain_text(file.read_bytes())))
                    secrets.environment({name: value or "" for name, value in values.items()})
    return secrets
