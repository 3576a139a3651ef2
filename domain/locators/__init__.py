"""One identity for a locator, whether it is read from a trace, from JavaScript or from Python.

selector ── selectors ──► parts ── printing ──► JavaScript, Python
code ── tokens ── chains ── calls ──┘
"""

from qamem.domain.locators.locator import (
    Locator,
    from_code,
    from_parts,
    from_selector,
    from_stored,
    parse,
)
from qamem.domain.locators.parts import (
    By,
    EnterFrame,
    HasText,
    Nested,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    Text,
    Visible,
)
from qamem.domain.locators.pasted import read_pasted
from qamem.domain.locators.sources import Mention, appears_in, find_in_prose, find_in_source
from qamem.domain.locators.vocabulary import words

__all__ = [
    "By",
    "EnterFrame",
    "HasText",
    "Locator",
    "Mention",
    "Nested",
    "Nth",
    "Part",
    "Pattern",
    "RawSelector",
    "Regex",
    "Role",
    "Text",
    "Visible",
    "appears_in",
    "find_in_prose",
    "find_in_source",
    "from_code",
    "from_parts",
    "from_selector",
    "from_stored",
    "parse",
    "read_pasted",
    "words",
]
