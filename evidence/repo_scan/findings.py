"""What a scan yields. An id follows from kind, file and name, so it survives a move of lines."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from qamem.domain.base import Value, digest, sealed
from qamem.domain.privacy.secret_patterns import scrub_patterns
from qamem.domain.records import Discovery

Kind = Literal["route", "model", "function", "validation", "test", "claim"]
_TEXT_LIMIT = 400


class Located(Value, frozen=True):
    record: Discovery
    line: int


class Problem(Value, frozen=True):
    path: str
    reason: str


class Scan(Value, frozen=True):
    fingerprint: str
    files: int
    findings: list[Located]
    broken: list[Problem]  # files that could not be read, or not wholly
    unresolved: list[Problem]  # routes whose path only running the code would tell


class SourceLine(NamedTuple):
    file: str
    line: int

    def finding(self, kind: Kind, name: str, **details: str) -> Located:
        name = _kept(name)
        record = Discovery(
            id=f"{kind}_{digest(kind, self.file, name)}",
            kind=kind,
            name=name,
            file=self.file,
            details={key: _kept(text) for key, text in details.items() if text},
        )
        return Located(sealed(record), self.line)

    def route(
        self,
        framework: str,
        path: str,
        methods: Iterable[str] = (),
        handler: str = "",
        *,
        mounted: bool = True,
    ) -> Located:
        """No methods means any. A route that is not `mounted` may lie under some prefix."""
        verbs = ",".join(sorted({method.upper() for method in methods}))
        return self.finding(
            "route",
            f"{verbs} {path}".strip(),
            framework=framework,
            path=path,
            methods=verbs,
            handler=handler,
            prefix="" if mounted else "unknown",
        )

    def computed(self) -> Problem:
        return Problem(self.file, f"line {self.line}: the path is computed when the code runs")


def _kept(text: str) -> str:
    encodable = text[: _TEXT_LIMIT * 10].encode(errors="replace").decode()
    return " ".join(scrub_patterns(encodable).split())[:_TEXT_LIMIT]
