"""What a learning claims: the part of it that no rewording may change.

"Wait 2 seconds" and "wait 5 seconds" read alike to any model, and so do "enabled" and "disabled".
So similarity is only ever measured between learnings whose claims are equal. When in doubt these
rules tell two claims apart: a duplicate costs a line, and a wrong merge loses a fact.
"""

import re
import unicodedata
from collections.abc import Hashable
from itertools import pairwise

from qamem.domain.learning.facts import AssertionFact, EpisodeFact, Fact, FailureFact, NoteFact
from qamem.domain.search.terms import terms
from qamem.domain.trust.anchors import anchors_in

_WORD = re.compile(r"[^\W_]+")
_NOT = re.compile(r"n['\u2019]t\b|\b(?:cannot|dont|doesnt|never|no|none|nor|without|avoid)\b")
_LITERAL = re.compile(
    r"""(?<!\w)["'\u201c\u2018]([^"'\u201c\u201d\u2018\u2019]+)["'\u201d\u2019](?!\w)"""
    r"|(?<!\w)(\.[a-zA-Z][\w-]*|\[[^\]]+\]|[$€£%<>=+-]*\d+(?:[.,]\d+)*%?)"
)
# Words that take a side. Those between two bars take the same one.
_SIDES = {
    word: side
    for side in """
    only | except unless | always | sometimes | all every | both | once | twice double | one | two
    | three | four | five | six | seven | eight | nine | ten | ms millisecond milliseconds
    | sec secs second seconds | minute minutes | hour hours | day days | first | last
    | enable enabled enables | disable disabled disables | visible shown appear appears
    | hidden invisible hide hides disappear disappears gone vanish vanishes | open opens opened
    | close closes closed | check checked | uncheck unchecked | true | false | yes | off
    | pass passes passed succeed succeeds works | fail fails failed broken | fast faster quick
    | slow slower slowly | more higher above increase increases | less fewer lower below decrease
    decreases | min minimum | max maximum | left | right | top | bottom | up | down | out
    | add adds | remove removes delete deletes | accept accepts allow allows | reject rejects deny
    denies dismiss | required | optional | valid | invalid | empty | full | old | new | next
    | previous | ascending | descending | stable reliable | unstable unreliable flaky | chromium
    chrome | firefox | webkit safari | mobile | desktop | headless | headed | red | green | blue
    | login | logout | upload | download | import | export | show shows | lock | unlock
    """.split("|")  # noqa: SIM905
    for word in side.split()
}
# What follows one of these is the claim: "save before reloading" is not "reload before saving".
_PIVOTS = frozenset({"not", "before", "after", "instead", "than"})
_BEFORE_A_THING = re.compile("the|an?|as|at|by|for|from|in|of|on|per|under|with")
_IDLE = frozenset(terms("click press tap hit use try until then just need must make sure page"))


def claim(fact: Fact) -> Hashable:
    """Equal for two facts only if they may be the same one in other words."""
    place = (fact.type, fact.page, fact.locator, fact.scope)
    match fact:
        case NoteFact():
            return *place, fact.spec, _stated(fact.content)
        case EpisodeFact():
            return *place, frozenset(fact.tools), _stated(fact.goal)
        case FailureFact():
            test = None if fact.locator else fact.title
            return *place, fact.kind, fact.cause, test, _stated(fact.message)
        case AssertionFact(matcher="toHaveText" | "toContainText", expected=str(text)):
            # These matchers disregard blank space, and nothing else.
            return *place, fact.matcher, fact.negated, tuple(text.split())
    return fact.id


def prose(fact: Fact) -> str:
    """The part of a fact that can be worded in more than one way."""
    if isinstance(fact, EpisodeFact):
        return fact.goal
    return fact.message if isinstance(fact, FailureFact) else fact.text


def words(text: str) -> list[str]:
    """In order, without case or punctuation, and with one spelling of negation."""
    return _WORD.findall(_NOT.sub(" not ", unicodedata.normalize("NFKC", text).casefold()))


def substance(text: str) -> dict[str, str]:
    """The words that carry a meaning which `claim` does not hold, by their stems."""
    found = ((_stem(word), word) for word in words(text) if word not in _SIDES)
    return {stem: word for stem, word in found if stem}


def things(text: str) -> set[str]:
    """The stems of the words that name something, as in "the seller" and "on Monday"."""
    return {_stem(word) for last, word in pairwise(words(text)) if _BEFORE_A_THING.fullmatch(last)}


def _stated(text: str) -> Hashable:
    anchors, said = anchors_in(text), words(text)
    return (
        tuple(anchor for anchor in anchors if anchor.kind == "page"),
        tuple(anchor for anchor in anchors if anchor.kind != "page"),
        tuple(quoted or bare for quoted, bare in _LITERAL.findall(text)),
        frozenset(_SIDES[word] for word in said if word in _SIDES),
        frozenset(
            (word, next(filter(None, map(_stem, said[place + 1 :])), ""))
            for place, word in enumerate(said)
            if word in _PIVOTS
        ),
    )


def _stem(word: str) -> str:
    return next((term for term in terms(word) if term not in _IDLE), "")
