"""Seeing text as a model may read it: through invisible characters, look-alikes and encodings."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

Edit = tuple[int, int, str]

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)")
_LINE_BREAK = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufdd0-\ufdef\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\ufffe\uffff\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
# Tag characters can spell out hidden text. Three flags are their only honest use.
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_INVISIBLE_RUN = re.compile(f"(?P<flag>\U0001f3f4(?:{_FLAGS}))|[{_INVISIBLE}]+")
_JOINER = re.compile("\ufe0f?\u200d|\u200c")
_VARIATION = re.compile("[\ufe00-\ufe0f\u180b-\u180d\U000e0100-\U000e01ef]")

_ENCODED = re.compile(
    r"&(?>(?:amp;)*)(?:#0*+[0-9]{1,7};?|#[xX]0*+[0-9a-fA-F]{1,6};?|[A-Za-z]{2,12};|[lLgG][tT])"
    r"|(?:%(?:25)*|\\x)(?P<byte>[0-7][0-9a-fA-F])|\\u\{?(?P<unit>[0-9a-fA-F]{4})\}?"
)
# Visible ASCII, but for what an encoding starts with.
_PLAIN_ASCII = bytes(range(0x20, 0x7F)).translate(None, b"&%\\") + b"\t\n"
_NOTHING = "\0"
_LOOK_ALIKES = {
    "<": "\u02c2\u1438\u2039\u227a\u276c\u276e\u2770\u27e8\u29fc\u3008",
    ">": "\u02c3\u1433\u203a\u227b\u276d\u276f\u2771\u27e9\u29fd\u3009",
    "«": "\u226a\u27ea\u300a",
    "»": "\u226b\u27eb\u300b",
    "/": "\u2044\u2215\u2571\u27cb\u29f8",
    "|": "\u01c0\u2223\u2502\xa6",
    ":": "\u02d0\u02f8\u0589\u2236\ua789",
    "a": "\u0430\u03b1\u0251\u1d00",
    "e": "\u0435\u03b5\u04bd\u212e\u1d07",
    "h": "\u04bb\u043d\u029c",
    "i": "\u0456\u03b9\u0131\u026a",
    "m": "\u043c\u03bc\u1d0d",
    "n": "\u03bd\u0578\u0274",
    "o": "\u043e\u03bf\u0585\u1d0f",
    "r": "\u0433\u0280",
    "s": "\u0455\ua731",
    "t": "\u0442\u03c4\u1d1b",
    "u": "\u057d\u1d1c",
    "y": "\u0443\u04af\u03b3\u03c5\u028f",
}
_ORIGINALS = {alike: char for char, alikes in _LOOK_ALIKES.items() for alike in alikes}


def is_plain_ascii(text: str) -> bool:
    """A quick look. If it is true, the text's plain reading is just its lower case."""
    return text.isascii() and not text.encode().translate(None, _PLAIN_ASCII)


def visible(text: str) -> str:
    """Without control and invisible characters, but for those that a script or an emoji needs."""
    if text.isascii() and text.isprintable():
        return text
    text = _LINE_BREAK.sub("\n", _TERMINAL_CODE.sub("", text))
    return _INVISIBLE_RUN.sub(lambda run: run[0] if run["flag"] or _is_needed(run) else "", text)


def replace_obfuscated(text: str, find: Callable[[str], list[Edit]]) -> str:
    """Applies to `text` the edits that `find` asks for in its plain, lower-case reading.

    That reading is made in place, padded where it is shorter, so every edit maps straight back.
    """
    padded = _ENCODED.sub(_decoded, text)
    padded = padded.lower() if padded.isascii() else "".join(map(_folded, padded))
    edits = find(padded.replace(_NOTHING, ""))
    if not edits:
        return text
    starts = [at for at, char in enumerate(padded) if char != _NOTHING] + [len(text)]
    pieces, done = [], 0
    for start, end, replacement in edits:
        pieces += [text[done : starts[start]], replacement]
        done = starts[end]
    return "".join(pieces) + text[done:]


def _is_needed(run: re.Match[str]) -> bool:
    before = run.string[run.start() - 1 : run.start()]
    after = run.string[run.end() : run.end() + 1]
    if _VARIATION.fullmatch(run[0]):
        return _takes_shaping(before) or after == "\u20e3"
    return bool(_JOINER.fullmatch(run[0])) and _takes_shaping(before)


def _takes_shaping(char: str) -> bool:
    """Latin, Greek and Cyrillic letters have no use for a joiner or a variation selector."""
    return (char >= "\u0590" and not char.isspace()) or char in ("©", "®")


def _decoded(match: re.Match[str]) -> str:
    if digits := match["byte"] or match["unit"]:
        char = chr(int(digits, 16))
    else:
        name = re.sub(r"^&(?:amp;)*(#[xX]?)?0*", r"&\1", match[0])
        char = html.unescape(name) if len(name) > 1 else "&"
    if len(char) > 1:
        return match[0]
    return visible(char).ljust(len(match[0]), _NOTHING)


@lru_cache(maxsize=8192)
def _folded(char: str) -> str:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return _NOTHING
    parts = unicodedata.normalize("NFKD", char)
    base = parts[0].lower()[0] if all(map(unicodedata.combining, parts[1:])) else char
    return _ORIGINALS.get(base, base)
