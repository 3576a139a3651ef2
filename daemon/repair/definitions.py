"""Find where a locator is written, and every step that uses it.

The failing step's line is only the call. A page object defines the locator elsewhere, and a file
that does nothing but define locators is in no stack at all.
"""

from collections.abc import Sequence
from typing import NamedTuple

from qamem.daemon.repair.findings import Failing, Findings
from qamem.domain.diagnosis import patches
from qamem.domain.diagnosis.patches import Edit, Use
from qamem.domain.locators import Locator
from qamem.domain.scripts.imports import with_imports


class Usage(NamedTuple):
    uses: list[Use]
    edits: list[Edit]


def usage_of(findings: Findings, locator: Locator, asked: Sequence[Failing]) -> Usage:
    """In each test and project as it last ran. `asked` are the failures being diagnosed."""
    code, files = locator.code, findings.reader.checkout.hashes
    runs = {run.case.id: run for run in findings.latest_runs(code)}
    runs |= {each.incident.run.case.id: each.incident.run for each in asked}
    uses: list[Use] = []
    fixes: dict[patches.Scope, patches.Fix] = {}
    for run in runs.values():
        own = [each for each in asked if each.incident.run is run] or findings.of(run)
        at_fault = [f for f in own if f.locator == code and f.finding.blame == "locator"]
        last_pass = None if run.passed else findings.last_pass(run)
        pairs = [(each.incident, each.finding.pair) for each in at_fault]
        uses += patches.uses_in(run, last_pass, code, pairs)
        for failing, pair in zip(at_fault, pairs, strict=True):
            fix = patches.Fix(
                findings.suggestion(failing).options, patches.changed_at(failing.incident)
            )
            scope = patches.failing_use(*pair).scope
            fixes[scope] = patches.joined(fixes.get(scope), fix)
    starts = [use.step.file for use in uses if use.step.file]
    starts += [path for run in runs.values() for path in (run.case.spec, *run.scripts)]
    texts = with_imports(files.text_of, starts)
    hashes = {path: files.hash_of(path) for path in texts}
    return Usage(uses, patches.edits_for(locator, texts, hashes, uses, fixes))
