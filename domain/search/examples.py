"""What a passing test is about, to compare with a request for an example."""

import re

from qamem.domain.locators import from_stored, words
from qamem.domain.runs import Run


def summary(run: Run) -> str:
    """What the test is about, in words to compare with a request."""
    case = run.case
    subject = case.spec.rpartition("/")[2].partition(".")[0]
    pages = [visit.page for visit in run.visits]
    elements = [
        w for step in run.steps if (found := from_stored(step.locator)) for w in words(found)
    ]
    details = dict.fromkeys(re.findall(r"[^\W_]+", " ".join([subject, *pages, *elements])))
    heading = " ".join([*case.groups, case.title]).replace("_", " ")
    return f"{heading}. {' '.join(list(details)[:40])}"
