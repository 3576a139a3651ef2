"""Secrets that can be told by their looks: by the name beside them, or by a well-known shape.

Each pattern captures the secret alone, as its last group that matched, and has bounded repeats
before its anchor, so that a long hostile text costs linear time. The recorders' rules are generated
from these by `make reference`, so a pattern must also suit JavaScript and Python 3.8.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

REDACTED = "[secret]"

SHORTEST = 4
# Holes in place of one of these would spell it out.
STOCK = frozenset({
    "admin", "administrator", "changeme", "default", "demo", "empty", "example", "false", "guest",
    "incorrect", "invalid", "login", "none", "null", "pass", "password", "required", "root",
    "secret", "short", "test", "tester", "testing", "token", "true", "undefined", "user",
    "username", "weak", "wrong", REDACTED,
})  # fmt: skip
PLAIN = re.compile(r"^(?:(?=.{0,20}$)[A-Z]?[a-z]+(?:[ _-][A-Z]?[a-z]+)*|\d{0,7})$")
OPAQUE = re.compile(r"^(?:(?=.*\d)(?=.*[A-Za-z])\S{12,}|\S{32,})$")

# A variable's name need not say that it holds a secret, so any value counts that is no setting.
SHORTEST_IN_A_VARIABLE = 8
SHELL_VARIABLE = re.compile(r"^(?:(?:OLD)?PWD|_|\w*(?:DESKTOP|XDG|DBUS|TERM|GDM)_?SESSION\w*)$")
TOOL_VARIABLE = re.compile(
    r"^(?:npm_|CI_|GITHUB_|RUNNER_|XDG_|LC_|LS_|SSH_|PLAYWRIGHT_|PW|NODE|PYTHON|PYTEST|QAMEM|UV_"
    r"|(?:COLOR)?TERM|LANG|TZ$|USER$|LOGNAME$|HOSTNAME$|SHELL$|EDITOR$)"
)
SETTING = re.compile(
    r"^(?:[/~.{\[-]|[A-Za-z]:\\|(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?$|[\w-]+:\d{2,5}$"
    r"|[A-Z][A-Za-z]*(?: [A-Za-z]+)+$)"  # a path, JSON, an option, a host, or a title
)
TOKEN_IN_A_PATH = re.compile(r"[^/]/(?=[\w-]*[A-Za-z]\d+[A-Za-z])([\w-]{8,})")

# The pairs of a query that could choose a screen. The others are never written down.
WORD_IN_A_QUERY = re.compile(r"^[A-Za-z][\w.-]{0,29}=[A-Za-z][\w./-]{0,39}$")

_NAMES = (
    r"pass(?:word|wd|code|phrase)|pwd|secret|token|credentials?|jwt|authorization"
    r"|(?:api|access|private|secret|licen[cs]e)[ _-]?key|sess(?:ion)?[_-]?id"
)
_SHORT_NAMES = r"pw|pass|pin|otp|totp|cvv|cvc|ssn|sid|auth|sig|signature|session|csrf|xsrf"
_FIELD_WORDS = (
    r"pass(?:word|wort|wd|code|phrase)|kennwort|contrase[nñ]a|mot de passe|wachtwoord|lösenord"
    r"|hasło|пароль|密码|密碼|パスワード|비밀번호|(?:api|access|private|licen[cs]e|recovery) ?key"
    r"|card ?number|(?:security|verification|recovery|one time) code"
    r"|\b(?:pwd?|pass|senha|pin|t?otp|mfa|cvv|cvc|ssn|secret|token|credentials?)\b"
)
_SECRET_NAME = re.compile(rf"(?:{_NAMES}|\b(?:{_SHORT_NAMES}))(?: confirm\w*| ?\d)?$")
_SECRET_FIELD = re.compile(rf"(?:{_FIELD_WORDS})(?! (?:name|hint|title|description|search)\b)")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)|[\W_]+")

_BARE = r"[^\s\"'`&,;<>()\[\]{}]"
_STRING = r"""(?:\\?"([^"\\\n]{1,500})\\?"|'([^'\n]{1,500})'|`([^`\n]{1,500})`)"""
# A word after "Password:" is more often prose than a secret, unless it mixes letters and digits.
_MIXED = rf"(?={_BARE}{{0,99}}\d)(?={_BARE}{{0,99}}[a-z])({_BARE}{{5,}}(?<!\.))"
_SELECTED_WORD = r"""\\?["']?[a-z-]{1,12}\\?["']?\]"""  # as in [data-token="usd"]
_TYPING = r"(?:fill|type|press_?sequentially)"
_BY_PLACE = (
    r"://[^\s/:@]{0,200}:([^\s/]{1,200})@",
    rf"[?&#;](?:{_SHORT_NAMES}|x-amz-signature)=({_BARE}+)",
    rf"[?&#](?:code|key|state|ticket|nonce)=({_BARE}{{16,}})",
    r"\b(?:bearer|basic) +(?=[\w.~+/-]{0,99}[\d=])([\w.~+/-]{8,}=*)",
    r"\bcookie: +([^\s=]{1,99}=[^\n\"']+)",
)
_BY_NAME = (
    rf"(?:{_NAMES})=(?!{_SELECTED_WORD})(?:{_STRING}|(?!=)({_BARE}+))",
    rf"(?:{_NAMES})(?:\\?[\"'] ?: ?|: | = | is ){_STRING}(?![\w#])",
    rf"(?:{_NAMES})(?:: ?| = | is | was | ){_MIXED}",
)
_BY_TYPING = (
    rf"(?:{_FIELD_WORDS})[^\n;()]{{0,60}}\)\.{_TYPING}\({_STRING}",
    rf"\.{_TYPING}\([^\n,]{{0,60}}(?:{_FIELD_WORDS})[^\n,]{{0,60}}, ?{_STRING}",
)
_BY_SHAPE = (
    r"\beyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_)(?=[\w-]{0,40}[A-Z\d])[\w-]{20,}",
    r"\bxox[abeprs]-[\w-]{10,}",
    r"\b(?:[sr]k_(?:live|test)|whsec)_\w{10,}",
    r"\bsk-(?=[\w-]{0,40}[A-Z\d])[\w-]{20,}",
    r"\bAIza[\w-]{35}",
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
)
# Each group comes after something that all of its patterns contain, and is quicker to look for.
_PATTERNS = {
    re.compile(sign, re.IGNORECASE): [re.compile(pattern, re.IGNORECASE) for pattern in group]
    for sign, group in (("", _BY_PLACE), (_NAMES, _BY_NAME), (rf"\.{_TYPING}\(", _BY_TYPING))
}
_SHAPES = re.compile(f"({'|'.join(_BY_SHAPE)})")
# Most texts are a few harmless words, and one search spares them all the others.
_WORTH_A_LOOK = re.compile(
    r"[=:_(-]|eyJ|A[KS]IA|AIza|pass|pwd|secret|token|cred|jwt|auth|key|sess|bearer|basic", re.I
)
# What Playwright's errors repeat: typed text, fields' contents and headers. These need not be
# secrets, so they leave the error but are not looked for elsewhere.
_IN_ERRORS = (
    r'\b(?:fill|type|insertText|pressSequentially)\("(.*)"\)',
    r"\nAria snapshot:\s([\s\S]*)",
    r"- (?:authorization|cookie|set-cookie|[\w-]{0,40}(?:token|key|secret)): (.+)",
    r"<(?:input|textarea) [^>]{0,500}?\bvalue=\"([^\"]+)",
)
_ERROR_PATTERNS = [re.compile(pattern, re.IGNORECASE) for pattern in _IN_ERRORS]


def recorder_rules() -> dict[str, object]:
    """These rules as data, for the recorders, which run where qamem is not installed."""
    exact = {
        "plain": PLAIN, "opaque": OPAQUE, "shellVariable": SHELL_VARIABLE, "setting": SETTING,
        "toolVariable": TOOL_VARIABLE, "tokenInAPath": TOKEN_IN_A_PATH, "shapes": _SHAPES,
        "wordInAQuery": WORD_IN_A_QUERY, "secretName": _SECRET_NAME, "secretField": _SECRET_FIELD,
        "wordBreak": _WORD_BREAK,
    }  # fmt: skip
    return {
        "redacted": REDACTED,
        "shortest": SHORTEST,
        "shortestInAVariable": SHORTEST_IN_A_VARIABLE,
        "stock": sorted(STOCK),
        "exactCase": {name: pattern.pattern for name, pattern in exact.items()},
        "worthALook": _WORTH_A_LOOK.pattern,
        "patterns": [
            [sign.pattern, [pattern.pattern for pattern in group]]
            for sign, group in _PATTERNS.items()
        ],
        "inErrors": list(_IN_ERRORS),
    }


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether a header or a key of this name holds a secret: `X-Api-Key`, not `tokenType`."""
    return _SECRET_NAME.search(_words(name[-200:])) is not None


def is_secret_field(description: str) -> bool:
    """Whether a locator or an element's markup speaks of a field for secrets."""
    return _SECRET_FIELD.search(_words(description)) is not None


def could_choose_a_screen(pair: str) -> bool:
    return bool(WORD_IN_A_QUERY.match(pair)) and not is_secret_name(pair.partition("=")[0])


def secrets_in(text: str) -> Iterator[str]:
    return (text[start:end] for start, end in _spans(text))


def scrub_patterns(text: str) -> str:
    return _without(_spans(text), text)


def scrub_error(text: str) -> str:
    repeated = (found.span(1) for pattern in _ERROR_PATTERNS for found in pattern.finditer(text))
    return _without(chain(_spans(text), repeated), text)


def _without(spans: Iterable[tuple[int, int]], text: str) -> str:
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept += text[position:start], REDACTED
        position = max(position, end)
    return "".join(kept) + text[position:]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    if _WORTH_A_LOOK.search(text):
        groups = (group for sign, group in _PATTERNS.items() if sign.search(text))
        for pattern in chain(*groups, [_SHAPES]):
            yield from (found.span(found.lastindex or 0) for found in pattern.finditer(text))


def _words(text: str) -> str:
    return _WORD_BREAK.sub(" ", text).strip().lower()
