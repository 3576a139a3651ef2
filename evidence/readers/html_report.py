"""Playwright's HTML report: often all that a CI job keeps.

Its `index.html` ends with a zip, in base64, that has a JSON file of results for each spec. The
traces and error contexts in the `data` folder beside it are read as artefacts of their own.
"""

import base64
import binascii
import re

from msgspec import Struct
from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.runs import Case, Status
from qamem.evidence.files.archive import Archive, archive_of
from qamem.evidence.files.text import json_at, moment, plain_text, shaped, whole_letters
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.report_results import Attachment, Config, Error, Name, Retry, attempt_of

_PAYLOAD = re.compile(r"playwrightReportBase64[^,]{0,60}application/zip;base64,([\w+/=]*)", re.A)
_SUMMARY = "report.json"


class _Result(Struct, rename="camel"):
    start_time: str
    status: Status
    duration: float = 0
    retry: Retry = 0
    errors: list[Error | str] = []
    attachments: list[Attachment] = []


class _Annotation(Struct):
    type: str = ""


class _Test(Struct, rename="camel"):
    title: Name
    results: list[_Result]
    project_name: Name = ""
    path: tuple[Name, ...] = ()
    annotations: list[_Annotation] = []


class _File(Struct, rename="camel"):
    file_name: Name
    tests: list[_Test]


class _Summary(Struct):
    metadata: dict[str, object] | None = None


def read_html_report(text: str) -> Draft | None:
    """None for any other page."""
    payload = _PAYLOAD.search(text)
    if payload is None:
        return None
    try:
        archive = archive_of(base64.b64decode(payload[1]))
    except binascii.Error as error:
        raise InputError("the report ends early. Download or copy it again.") from error
    summary = shaped(_json(archive, _SUMMARY), _Summary) if _SUMMARY in archive else _Summary()
    config = Config(metadata=summary.metadata)
    draft = Draft()
    for name in (name for name in archive.names if name != _SUMMARY):
        file = shaped(_json(archive, name), _File)
        for test in file.tests:
            case = Case(file.file_name, test.title, test.path, test.project_name)
            _add_attempts(draft, case, test, config)
    return draft


def _json(archive: Archive, name: str) -> object:
    return json_at(whole_letters(plain_text(archive.read(name))), 0, "report")[0]


def _add_attempts(draft: Draft, case: Case, test: _Test, config: Config) -> None:
    meant_to_fail = any(annotation.type == "fail" for annotation in test.annotations)
    for result in test.results:
        attempt = attempt_of(
            case,
            config,
            draft,
            at=moment(result.start_time, "startTime"),
            duration_ms=result.duration,
            retry=result.retry,
            status=result.status,
            expected_status="failed" if meant_to_fail else "passed",
            errors=[Error(each) if isinstance(each, str) else each for each in result.errors],
        )
        # Only a failure's stack has full paths. A test must be placed alike when it passes.
        draft.observations.append(replace(attempt, source="html", scripts={}))
        draft.attach(attempt, (each.path for each in result.attachments))
