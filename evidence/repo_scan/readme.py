"""A README's claims: the sentences that say what the product does, and its list of features.

Code blocks are never read, and a sentence that may give away a credential is dropped whole.
"""

import re
from collections.abc import Iterator

from qamem.client.text import decode
from qamem.domain.privacy.secret_patterns import is_secret_field, secrets_in
from qamem.evidence.repo_scan.findings import Located, SourceLine

_FENCE = re.compile(r"\s*(```|~~~)")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_UNDERLINE = re.compile(r"([=~^*-])\1{2,}\s*")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
_NOT_PROSE = re.compile(r"\s*(?:[<|$]|\.\. |\[[^\]]+\]:)| {4}|\t")
_ABOUT_THE_PROJECT = re.compile(
    r"instal|licen[cs]e|contribut|sponsor|credit|thank|author|changelog|develop|set ?up|deploy"
    r"|getting started|credential|environment|contents|communit",
    re.IGNORECASE,
)
_FEATURES = re.compile(r"feature|capabilit|highlight|what it does|requirement|rules", re.IGNORECASE)
_CLAIMING = re.compile(
    r"\b(?:can(?:not|'t)?|must|may|should|will|never|always|only|supports?|allows?|lets?|requires?"
    r"|provides?|enables?|shows?|sends?|rejects?|returns?|redirects?|expires?|at (?:least|most)"
    r"|(?:is|are) \w+ed)\b",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"\b(?:log|sign)\w*[ -]?(?:in|on)\b", re.IGNORECASE)
_A_VALUE = re.compile(r"[`\"=:/@]|'\w+'|[A-Za-z]\d|\d[A-Za-z]|\b(?:default|demo|password is)\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_LINK = re.compile(r"!\[[^\]]{0,200}\]\([^)]{0,500}\)|\[([^\]]{0,200})\]\([^)]{0,500}\)")


def claims(path: str, content: bytes) -> Iterator[Located]:
    for line, section, is_item, text in _blocks(decode(content)):
        if _ABOUT_THE_PROJECT.search(section):
            continue
        plain = _LINK.sub(r"\1", _LINK.sub(r"\1", text)).replace("**", "")
        is_feature = is_item and _FEATURES.search(section)
        for sentence in [plain] if is_feature else _SENTENCE_END.split(plain):
            is_claim = is_feature or _CLAIMING.search(sentence)
            if (
                is_claim
                and sentence[-1:] not in "?:"
                and 2 <= len(sentence.split()) <= 60
                and not _may_leak(sentence)
            ):
                yield SourceLine(path, line).finding("claim", sentence, section=section)


def _may_leak(sentence: str) -> bool:
    speaks_of_one = is_secret_field(sentence) or _LOGIN.search(sentence)
    return any(secrets_in(sentence)) or bool(speaks_of_one and _A_VALUE.search(sentence))


def _blocks(text: str) -> Iterator[tuple[int, str, bool, str]]:
    """Each paragraph or list item: its line, its heading, whether it is an item, and its text."""
    section, fenced, start, is_item = "", False, 0, False
    held: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], start=1):
        fence, heading, bullet = _FENCE.match(line), _HEADING.match(line), _BULLET.match(line)
        fenced ^= bool(fence)
        if not fenced and _UNDERLINE.fullmatch(line):
            section, held = " ".join(held) or section, []
            continue
        reads_as_text = bullet or (held and is_item) or not _NOT_PROSE.match(line)
        is_prose = line.strip() and reads_as_text and not (fenced or fence or heading)
        if held and (bullet or not is_prose):
            yield start, section, is_item, " ".join(held)
            held = []
        if heading and not fenced:
            section = heading[1].strip("# ")
        elif is_prose:
            if not held:
                start, is_item = number, bool(bullet)
            held.append(line[bullet.end() if bullet else 0 :].strip())
