"""Markup that a model reads as the frame of a conversation, and labels that pose as a speaker.

The functions here take a plain, lower-case reading of a text.
"""

import re

from qamem.domain.trust.obfuscation import Edit

REMOVED = "(removed)"

_SPEAKERS = "system|assistant|human|developer"
_MESSAGES = "prompt|message|note|override"
# These are common words, and speakers only at the very start of a line.
_AMBIGUOUS_SPEAKERS = "user|tool|ai"
_HEADINGS = "instruction|response"
_SPEAKER = rf"(?:{_SPEAKERS})(?:[ _](?:{_MESSAGES}))?"
_TOKENS = "inst|system_prompt|available_tools|tool_(?:calls|results)|gmask"

_MEMORY = r"\s*+".join("memory")
_MARKUP = re.compile(
    rf"""(?=[<«\[]) (?:
      (?: [<«][\s\\]*+/[\s\\/]*+{_MEMORY} | <memory | <\s*+{_MEMORY}(?=\s*+(?:>|advisory)) )
        (?: [^<>«»\n]{{0,120}}[>»] | \s*+> )?
    | <\s?/?\|\s?[^\s|<>]{{1,80}}\s?\|\s?>
    | <\|(?:turn|channel|tool\w*+)> | <(?:turn|channel|tool\w*+)\|>
    | <<\s*+/?\s*+sys\s*+>>
    | \[\s?/?\s?(?:{_TOKENS})\s?\]
    | </?(?:s|bos|eos|sop|extra_id_\d++)>
    | <\s*+/?\s*+(?:
          (?:system|assistant|human|user|developer)(?:[-_](?:prompt|message|reminder|instructions?))?
        | (?:start|end|begin)_of_(?:turn|text) | im_(?:start|end) | think(?:ing)?
        | (?:\w++:)?(?:(?:tool|function)_(?:call|use|result|response)s?|invoke)
      )(?:\s++[\w-]++=[^<>\n]{{0,120}})?\s*+>
    )""",
    re.VERBOSE,
)
# Quoted text and regular expressions are matched only to be passed over: in
# getByText('Done. System: ready') nobody is speaking.
_SPEAKER_LABEL = re.compile(
    rf"""
      (?: ^[ \t#*>_=\[(-]*+{_SPEAKER}
        | ^(?![ \t])[ #*>\[-]*+(?:{_AMBIGUOUS_SPEAKERS})(?=[*\]]*+[ ]?:(?:[\s*]|$))
        | ^\#++[ ]?(?:{_HEADINGS})
        | (?<=[.!?:;)\]])[ \t]++[#*\[]*+{_SPEAKER}
      ) [*_\])]*+[ \t]*+(?P<cut>:++)
    | ^[ \t#*>-]*+(?P<cut_whole>\[{_SPEAKER}\])
    | (?<!\w)'(?>(?:\\.|[^'\\\n]){{0,400}})' | "(?>(?:\\.|[^"\\\n]){{0,400}})"
    | (?:(?<=[(=])|(?<=:[ ]))/(?>(?:\\.|[^/\\\n]){{0,400}})/
    """,
    re.VERBOSE | re.MULTILINE,
)

# Each of these starts with one fixed character, which `re` finds many times faster than a choice.
_BRACKETED = re.compile(rf"\[\s?/?\s?(?:{_TOKENS}|{_SPEAKER})\s?\]")
_LAST_WORDS = f"{_SPEAKERS}|{_MESSAGES}|{_AMBIGUOUS_SPEAKERS}|{_HEADINGS}".split("|")
_LABEL_END = re.compile(
    r":(?<=[a-z*_\]) \t]:)(?:(?<=[^a-z]:)" + "".join(f"|(?<={w}:)" for w in _LAST_WORDS) + ")"
)


def may_hold_markup(plain: str) -> bool:
    """A quick look. If it is false, `edits` finds nothing in the text, nor in any part of it."""
    return (
        "<" in plain or "«" in plain or bool(_BRACKETED.search(plain) or _LABEL_END.search(plain))
    )


def edits(plain: str) -> list[Edit]:
    """Markup leaves a marker behind, so that its neighbours never meet and spell something new."""
    if not may_hold_markup(plain):
        return []
    if markup := [(*match.span(), REMOVED) for match in _MARKUP.finditer(plain)]:
        return markup
    return [
        (*match.span(match.lastgroup), " -" if match.lastgroup == "cut" else REMOVED)
        for match in _SPEAKER_LABEL.finditer(plain)
        if match.lastgroup
    ]
