"""The words of a question that frame it, and that say which type of learning it wants."""

import re
from collections.abc import Mapping

from qamem.domain.learning.facts import FactType
from qamem.domain.search.terms import terms

Wanted = Mapping[FactType, float]

FRAMING = frozenset(
    terms(
        "pass work hold held stable reliable best right correct current now known know use find"
        " get go way need want click press page screen element test run playwright memory remember"
        " last recently before previously in locator selector locate fix repair heal replace"
        " instead fail failure broke broken break assert assertion expect verify navigate reach"
        " lead take went wrong field input"
    )
)

# How well each type of learning suits a question that holds a cue. The first cue that fits counts
# most: "Why did the locator fail?" wants the failure, and "Locator for failed jobs?" still works.
_LATER_CUE, _OTHER_KIND = 0.8, 0.7
_ROUTES: Wanted = {"route_transition": 1, "stable_locator": 0.8}
_CUES: dict[str, Wanted] = {
    r"fix\w*|repair\w*|heal(?:s|ed|ing)?|replace[sd]|renamed|instead(?! of \d)"
    r"|no longer (?:works?|match\w*)|stopped (?:work|match)ing": {
        "healing_outcome": 1, "insight": 0.85, "failure_pattern": 0.78, "stable_locator": 0.75,
    },
    r"why|went wrong|failures?|flak\w+|what(?:'s)? (?:\w+ )?(?:fail\w*|broken?|breaks)": {
        "failure_pattern": 1, "insight": 1, "healing_outcome": 0.8,
    },
    # Whoever reports trouble knows of the failure already, and wants the way out of it.
    r"fail\w*|broken?|breaks?|time[ds]? ?outs?|crash\w*|never|disappear\w*|throws?"
    r"|does(?: nothing|(?: not|n.t) work)|can(?:no|.)t (?:\w+ ){0,2}find|strict mode|error(?=:)"
    r"|not (?:visible|enabled|stable|editable|attached|found)|received|mismatch\w*": {
        "healing_outcome": 1, "insight": 1, "failure_pattern": 0.9,
    },
    r"assert\w*|expect\w*|verif(?:y|ies|ied)|(?:we|i|test|it|to) (?:check|know)s?(?! in| out)"
    r"|how (?:is|are|was)\b.{1,80}\bchecked|to_?(?:be|have|contain)_?\w+": {
        "assertion_pattern": 1,
    },
    r"locators?(?!\()|selectors?|locate": {
        "stable_locator": 1, "healing_outcome": 1, "failure_pattern": 0.85,
    },
    r"navigat(?:e|es|ing)|routes?|reach|leads?|redirects?|(?:get|go|goes|way) (?:to|from|back)"
    r"|path to": _ROUTES,
    r"(?:what|how many)\b.{0,60}\b(?:say|show|display|read|appear|should be)(?:s|n|ed)?"
    r"|what (?:text|should(?! [Ii] )\b.{1,80}\bbe)": {
        "assertion_pattern": 1, "stable_locator": 0.85,
    },
    r"episodes?|tool calls": {"agent_episode": 1},
    r"tips?|insights?|advice|gotchas?|workarounds?|caveats?|pitfalls?|quirks?": {
        "insight": 1, "healing_outcome": 0.8,
    },
}  # fmt: skip
# With no cue, it is most often an element that is wanted, and not a check or a route through it.
_WITHOUT_CUE: Wanted = {
    "stable_locator": 1, "healing_outcome": 1, "insight": 1, "agent_episode": 1,
    "assertion_pattern": 0.93, "route_transition": 0.93, "failure_pattern": 0.92,
}  # fmt: skip
_WANTED = [
    (re.compile(rf"(?<![\w#./'\"-])(?:{cue})(?![\w/-])", re.I), kinds)
    for cue, kinds in _CUES.items()
]
# A label is no cue: "Retry failed jobs" is a button.
_LABEL = re.compile(r"""(?<!\w)(['"]).{1,200}?\1(?!\w)""")
_FROM_PAGE_TO_PAGE = re.compile(r"(?<![^\s`])/[^\s>→]{0,200}`? ?(?:to |-+>|=>|→) ?`?/")
# A word that every learning of a type holds.
_TYPE_WORDS: dict[FactType, str] = {
    "healing_outcome": "repair", "failure_pattern": "failed", "assertion_pattern": "assertion",
    "route_transition": "navigation",
}  # fmt: skip


def wanted_by(text: str) -> Wanted:
    """Empty if it holds no cue."""
    unquoted = _LABEL.sub(" ", text)
    found = [kinds for cue, kinds in _WANTED if cue.search(unquoted)]
    if _FROM_PAGE_TO_PAGE.search(unquoted):
        found.append(_ROUTES)
    wanted: dict[FactType, float] = {}
    for kinds in found:
        worth = _LATER_CUE if wanted else 1
        wanted = {kind: worth * fit for kind, fit in kinds.items()} | wanted
    return wanted


def suits(wanted: Wanted, kind: FactType) -> float:
    return max(_OTHER_KIND, (wanted or _WITHOUT_CUE).get(kind, 0))


def type_words(wanted: Wanted) -> list[str]:
    """Searching for these keeps one repair from being crowded out by a hundred like locators."""
    if wanted.get("stable_locator") == 1:
        return []
    return [word for kind, word in _TYPE_WORDS.items() if wanted.get(kind, 0) > _LATER_CUE]
