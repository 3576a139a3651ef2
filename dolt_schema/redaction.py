"""Taking secrets, or all data, out of a whole history.

A record's key is a digest of its content, so a record that loses a secret gets a new key, and so
does every record that names it, by key or by run id. Keys cannot name each other in a circle, so
going over the records until nothing changes comes to an end.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from qamem.dolt_schema.exports import Chapter
from qamem.domain.base import Record, sealed
from qamem.domain.errors import UsageError
from qamem.domain.privacy.secrets import REDACTED, encodings
from qamem.domain.runs import Observation, Step, Transition, run_id

_SHORTEST = 4
_TELLING_START = 8
_REFERENCE = re.compile(r"run_[0-9a-f]{12}|\w+-[0-9a-f]{16}")


class Rule(Protocol):
    """What else to take out."""

    def record(self, record: Record) -> Record: ...

    def text(self, text: str) -> str: ...


class Redaction:
    """`records` and `messages` count those that held a secret, once `of` has run."""

    def __init__(
        self, secrets: Sequence[str], rule_for: Callable[[list[Record]], Rule] | None = None
    ) -> None:
        is_too_short = any(len(s) < _SHORTEST or s.lower() in REDACTED.lower() for s in secrets)
        if is_too_short or not (secrets or rule_for):
            raise UsageError(f"Give each secret whole. It needs {_SHORTEST} characters or more.")
        forms = sorted({form for s in secrets for form in encodings(s)}, key=len, reverse=True)
        self.pattern = re.compile("|".join(map(re.escape, forms)) or "(?!)", re.IGNORECASE)
        self._rule_for = rule_for
        self._long = [secret for secret in secrets if len(secret) > _TELLING_START]
        self._renamed: dict[str, str] = {}
        self.records = self.messages = 0

    def of(self, chapters: Sequence[Chapter]) -> list[Chapter]:
        originals = [record for chapter in chapters for record in chapter.records]
        rule = self._rule_for(originals) if self._rule_for else None
        scrubbed = {}
        for record in originals:
            kept = self._rewritten(rule.record(record) if rule else record, self._scrub)
            scrubbed[record.key] = record if kept == record else kept
        self.records = sum(scrubbed[record.key] is not record for record in originals)
        final = self._rekeyed(originals, scrubbed)
        result = []
        for chapter in chapters:
            message = self._scrub(chapter.commit.message)
            message = rule.text(message) if rule else message
            tags = [tag for tag in chapter.tags if not self.pattern.search(tag)]
            self.messages += (message, tags) != (chapter.commit.message, chapter.tags)
            result.append(
                Chapter(
                    replace(chapter.commit, message=self._follow(message)),
                    tags,
                    [final[record.key] for record in chapter.records],
                )
            )
        return result

    def _rekeyed(
        self, originals: Sequence[Record], scrubbed: Mapping[str, Record]
    ) -> dict[str, Record]:
        final = {record.key: record for record in originals}
        settled = False
        while not settled:
            settled = True
            for original in originals:
                old = original.key
                draft = self._rewritten(scrubbed[old], self._follow)
                if draft is not original and (record := _resealed(draft)).key != final[old].key:
                    final[old], self._renamed[old], settled = record, record.key, False
                    if isinstance(record, Observation):
                        self._renamed[run_id(old)] = run_id(record.key)
        return final

    def _scrub(self, text: str) -> str:
        text = self.pattern.sub(REDACTED, text)
        for secret in self._long:  # long text is clipped when stored, perhaps inside the secret
            start = text.rfind(secret[:_TELLING_START])
            if start >= 0 and secret.startswith(text[start:].removesuffix("…")):
                text = text[:start] + REDACTED
        return text

    def _follow(self, text: str) -> str:
        if whole := self._renamed.get(text):
            return whole
        return _REFERENCE.sub(lambda found: self._renamed.get(found[0], found[0]), text)

    def _rewritten(self, value: Any, change: Callable[[str], str]) -> Any:
        """`value` itself if no text in it changes."""
        new: Any = value
        if isinstance(value, str):
            new = change(value)
        elif isinstance(value, tuple):
            new = tuple(self._rewritten(item, change) for item in value)
        elif isinstance(value, Mapping):
            new = {change(key): self._rewritten(item, change) for key, item in value.items()}
        elif isinstance(value, msgspec.Struct):
            fields = (name for name in value.__struct_fields__ if name != "key")
            changed = {name: self._rewritten(getattr(value, name), change) for name in fields}
            new = _without_holed_locator(value, replace(value, **changed))
        return value if new == value else new


def _without_holed_locator(old: msgspec.Struct, new: Any) -> Any:
    """With a hole in it a locator finds nothing, and must not be remembered as one that held."""
    if isinstance(old, Step) and (old.locator, old.selector) != (new.locator, new.selector):
        return replace(new, selector=None, verdict=None, element=None)
    if isinstance(old, Transition) and old.via != new.via:
        return replace(new, via=None)
    return new


def _resealed(record: Record) -> Record:
    try:
        return sealed(record)
    except msgspec.ValidationError:
        raise UsageError(
            "That text is one of qamem's own words, such as a status, and cannot be taken out. "
            "Give more of the secret."
        ) from None
