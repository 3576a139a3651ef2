"""Telling generated text, such as a reset token, from text that a person wrote.

Words, slugs and identifiers seldom switch between letters and digits, and use few of the possible
pairs of consonants. In generated text about every second pair of characters is odd in such a way.
"""

import re

_RUN = re.compile(r"[A-Za-z0-9]+")
_CLUSTER = (
    "b[bdjlrst]|c[chklrst]|d[bdglmrstv]|f[flrst]|g[ghlmnrs]|h[lmnrstw]|k[lnrst]|l[bcdfgklmprstv]"
    "|m[blmnps]|n[bcdfghjklmnstvz]|p[dfhlprst]|r[bcdfghklmnprstvwz]|s[cfhklmnpqstvw]|t[chlmprstwz]"
    "|w[dhlnrs]|x[cpt]|zz"
)
_ODD_PAIR = re.compile(
    rf"""
      [0-9](?=[A-Za-z]) | [A-Za-z](?=[0-9])
    | [a-z](?=[A-Z](?![a-z]))
    | (?![a-z][A-Z])(?i: (?!{_CLUSTER})[^aeiouy0-9](?=[^aeiouy0-9]) | q(?!u) | [aeiouy](?=[jq]) )
    """,
    re.VERBOSE,
)
_FEWEST_ODD_PAIRS = 4
# Letters and digits by turns, unlike those of `v2`, `2FA`, `i18n` or `1280x720`.
_MIXED = re.compile(
    r"[A-Za-z]\d+[A-Za-z]+\d|\d[A-Za-z]+\d+[A-Za-z]"
    r"|[A-Za-z]{2}\d+[a-z]{2}|[a-z]\d+[A-Z]\w*[A-Z]"
)
_DATA = re.compile(
    rf"""\w@\w | \d{{4}} | {_MIXED.pattern}
    | (?<![A-Za-z0-9])(?!(?:e2e|[bc]2[bc]|p2p|i18n|l10n|a11y)\b)[A-Za-z0-9]*[A-Za-z]\d+[A-Za-z]
    | \d[A-Za-z]{{4}} | \d[A-Za-z]+\d | [A-Za-z]\d{{3}}""",
    re.VERBOSE,
)
_NUMBERS = re.compile(r"\d{3}|\d\D+\d")


def looks_generated(text: str, *, expected: bool) -> bool:
    """Where such text is `expected`, as after `/reset/`, less evidence will do."""
    shortest, share = (8, 0.2) if expected else (16, 0.28)
    runs = _RUN.findall(text)
    if any(_is_unbroken(run, expected) for run in runs):
        return True
    groups = [[run] for run in runs]
    # URL-safe base64 is broken up by - and _ as a slug is, but has capitals inside its runs.
    if text != text.lower() and text != text.upper() and not all(map(_is_one_word, runs)):
        groups.append(runs)
    for group in groups:
        length = sum(map(len, group))
        if length >= shortest:
            odd = sum(len(_ODD_PAIR.findall(run)) for run in group)
            if odd >= max(_FEWEST_ODD_PAIRS, share * (length - len(group))):
                return True
    return False


def _is_unbroken(run: str, expected: bool) -> bool:
    """Whether it is too long to be one word, however well it happens to read."""
    has_digit_inside = re.search("[0-9][A-Za-z]", run) is not None
    if expected and has_digit_inside:
        return len(run) >= 16
    if run.islower():
        return len(run) >= (20 if has_digit_inside or expected else 32)
    return run.isupper() and len(run) >= 20


def _is_one_word(run: str) -> bool:
    return run[1:] == run[1:].lower() or run == run.upper()


def looks_like_data(chunk: str) -> bool:
    """For text without spaces: an address, a long number, a code. Amounts and units are none."""
    if _DATA.search(chunk):
        return True
    return len(chunk) >= 16 and looks_generated(chunk, expected=False)


def may_vary(chunk: str) -> bool:
    """The same, or more of a number than the `2` of `Address line 2`: a price, a time, a total."""
    return looks_like_data(chunk) or _NUMBERS.search(chunk) is not None


def looks_like_a_secret(chunk: str) -> bool:
    """Narrower, for text that is worth keeping whole: a date or an order's number stays."""
    is_mixed = len(chunk) >= 8 and _MIXED.search(chunk) is not None
    return is_mixed or (len(chunk) >= 16 and looks_generated(chunk, expected=False))
