"""A file of questions, each with the learnings that answer it and those that must not.

A learning is named as a person would name it, so that a file outlives any one store.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args
from urllib.parse import urljoin

from msgspec import Struct
from msgspec.structs import astuple, replace

from qamem.domain.errors import InputError
from qamem.domain.learning.facts import LearningType
from qamem.domain.learning.learnings import Learning
from qamem.domain.locators import parse
from qamem.domain.pages.names import origin_of, page_with_query
from qamem.domain.pages.templates import Templates
from qamem.evidence.files.text import line_of, plain_text, shaped, whole_letters

_MOST_BYTES = 8 * 2**20
_GAP = re.compile(r"[\s\ufeff\x1a]*")
_TYPES = get_args(LearningType)
_ANY_ORIGIN = "http://localhost"
_EXAMPLE = 'Write each as {"question": "…", "answers": [{"page": "/cart", "locator": "#pay"}]}.'


class Label(Struct, frozen=True, forbid_unknown_fields=True):
    """Any learning that fits every field that is given."""

    id: str | None = None
    type: str | None = None
    page: str | None = None
    locator: str | None = None
    contains: str | None = None

    def names(self, learning: Learning) -> bool:
        """The id of a learning that was merged away names its survivor."""
        fact = learning.fact
        return (
            self.id in (None, learning.id, *learning.tally.sources)
            and self.type in (None, fact.type)
            and self.page in (None, fact.page)
            and self.locator in (None, fact.locator)
            and (self.contains or "").casefold() in fact.text.casefold()
        )


class Labelled(Struct, frozen=True):
    question: str
    answers: tuple[Label, ...]  # none: memory should not know
    avoid: tuple[Label, ...]  # broken or stale
    kind: str
    page: str | None
    spec: str | None

    def on(self, templates: Templates) -> "Labelled":
        answers, avoid = (
            tuple(
                replace(each, page=each.page and templates.named_by(each.page)) for each in labels
            )
            for labels in (self.answers, self.avoid)
        )
        return replace(self, answers=answers, avoid=avoid)


class _Entry(Struct, rename="camel"):
    question: str
    answers: list[Label | str]
    avoid: list[Label | str] | None = None
    kind: str | None = None
    page_url: str | None = None
    spec_path: str | None = None


def read_questions(path: Path) -> list[Labelled]:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path}: is over {_MOST_BYTES >> 20} MB. Split it.")
    questions = []
    for place, value in _values(path, whole_letters(plain_text(content))):
        try:
            questions.append(_labelled(shaped(value, _Entry)))
        except InputError as error:
            raise InputError(f"{path}: {place}: {error} {_EXAMPLE}") from None
    if not questions:
        raise InputError(f"{path}: holds no questions. {_EXAMPLE}")
    return questions


def _values(path: Path, text: str) -> Iterator[tuple[str, object]]:
    """Objects one after another, or in an array, each with where to look for it."""
    decoder, offset = json.JSONDecoder(strict=False), 0
    while (gap := _GAP.match(text, offset)) and (start := gap.end()) < len(text):
        line = f"line {line_of(text, start)}"
        try:
            value, offset = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}: line {error.lineno}: not valid JSON ({error.msg.lower()}). {_EXAMPLE}"
            ) from None
        except (RecursionError, ValueError):
            raise InputError(f"{path}: {line}: too deep or too long. {_EXAMPLE}") from None
        if isinstance(value, list):
            yield from ((f"question {number}", each) for number, each in enumerate(value, 1))
        else:
            yield line, value


def _labelled(entry: _Entry) -> Labelled:
    if not entry.question.strip():
        raise InputError("`question` is blank.")
    answers, avoid = (tuple(map(_label, given)) for given in (entry.answers, entry.avoid or ()))
    question, kind = " ".join(entry.question.split()), (entry.kind or "").strip()
    return Labelled(question, answers, avoid, kind, entry.page_url, entry.spec_path)


def _label(given: Label | str) -> Label:
    label = Label(id=given) if isinstance(given, str) else given
    label = Label(*((field or "").strip() or None for field in astuple(label)))
    if label == Label():
        raise InputError("an answer names nothing.")
    if label.type not in (None, *_TYPES):
        raise InputError(f"`type` must be one of {', '.join(_TYPES)}.")
    return replace(
        label,
        page=label.page and _page(label.page),
        locator=label.locator and parse(label.locator).code,
    )


def _page(text: str) -> str:
    """`/orders/17` and a full URL name the page that a run would have recorded for them."""
    try:
        url = urljoin(_ANY_ORIGIN, text) if text.startswith("/") else text
        return page_with_query(url, origin_of(url)) or text
    except ValueError:
        return text
