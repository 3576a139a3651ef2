"""Whether two observations name the same test.

Artefacts name a test with more or less precision. JUnit knows a spec only from the test folder
down, a trace may not know its project, and a Python trace has nothing but pytest-playwright's
slug of the node id. So names are compared for compatibility, not for equality.
"""

import re
from functools import lru_cache

from qamem.domain.runs import Observation

BROWSERS = ("chromium", "firefox", "webkit")


def join_key(observation: Observation) -> str:
    """Equal for all observations of one test, and for few others."""
    case = observation.case
    if not (observation.alias or case.spec.endswith(".py")):
        return f"{case.spec.rpartition('/')[2]}\n{case.title}"
    name = _python_name(observation).rpartition("-py-")[2]
    return "".join(word for word in name.split("-") if word not in BROWSERS)


def same_test(a: Observation, b: Observation) -> bool:
    """For two observations with one `join_key`."""
    if a.case.project and b.case.project and a.case.project != b.case.project:
        return False
    if has_lossy_name(a) or has_lossy_name(b):
        ours, theirs = (_python_name(each).rpartition("-py-")[0] for each in (a, b))
        return _nested(ours, theirs, separator="-")
    same_name = (a.case.groups, a.case.title) == (b.case.groups, b.case.title)
    return same_name and same_spec(a.case.spec, b.case.spec)


def same_spec(a: str, b: str) -> bool:
    return _nested(a, b, separator="/")


def has_lossy_name(observation: Observation) -> bool:
    return observation.source == "trace" and observation.alias is not None


@lru_cache(maxsize=4096)
def slug(node_id: str) -> str:
    """What pytest-playwright calls a test's trace and its folder."""
    from slugify import slugify

    return slugify(node_id)


def _python_name(observation: Observation) -> str:
    case = observation.case
    if observation.alias:
        return re.sub(r"-retry\d+$", "", observation.alias)
    return slug("::".join((case.spec, *case.groups, case.title)))


def _nested(a: str, b: str, separator: str) -> bool:
    return a == b or a.endswith(separator + b) or b.endswith(separator + a)
