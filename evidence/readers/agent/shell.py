"""The calls of Playwright's CLI in one shell command, each with its part of the output."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qamem.evidence.readers.agent.replies import ACTING, Exchange

_PROGRAM = re.compile(r"(?:.*/)?(?:playwright-cli|@playwright/cli(?:@.*)?)")
_RUNNER = re.compile(r"(?:.*/)?(?:playwright(?:@.*)?|@playwright/test/cli\.js)")
_SEPARATORS = frozenset({"&&", ";", "\n"})
_WITH_A_TARGET = frozenset({"check", "click", "dblclick", "fill", "hover", "select", "uncheck"})
_TYPING = frozenset({"dialog-accept", "fill", "select", "type"})
# Each reply has its sections in this order.
_SECTIONS = ("Error", "Result", "Ran Playwright code", "Open tabs", "Page", "Snapshot", "Events")
_HEADING = re.compile(rf"^### ({'|'.join(_SECTIONS)})$", re.M)


class _Invocation(NamedTuple):
    browser: str
    verb: str
    words: list[str]
    is_whole: bool  # False: its output was piped, redirected or asked for in another form


def cli_exchanges(command: str, output: str, folder: Path) -> list[tuple[str, Exchange]]:
    """Each with its browser's name. Where replies cannot be told apart, none is read."""
    calls = list(_invocations(command))
    texts = [output] if len(calls) == 1 else _split(output)
    is_plain = len(calls) == 1 or all(call.verb.replace("-", "_") in ACTING for call in calls)
    if is_plain and texts and len(texts) < len(calls) and texts[-1].startswith("### Error"):
        del calls[len(texts) :]  # `&&` stopped there
    if not (is_plain and len(texts) == len(calls) and all(call.is_whole for call in calls)):
        texts = [""] * len(calls)
    folders = (folder, *folder.parents[:3])
    return [
        (call.browser, Exchange(call.verb, _arguments(call), text, folders=folders))
        for call, text in zip(calls, texts, strict=True)
    ]


def _invocations(command: str) -> Iterator[_Invocation]:
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return
    words: list[str] = []
    for token in (*tokens, ";"):
        if token.replace("\n", "") not in (*_SEPARATORS, ""):
            words.append(token)
            continue
        if found := _invocation(words):
            yield found
        words = []


def _invocation(words: list[str]) -> _Invocation | None:
    if words[-3:] == ["2", ">&", "1"]:
        words = words[:-3]
    starts = (
        at + 1
        for at, word in enumerate(words)
        if _PROGRAM.fullmatch(word) or (word == "cli" and at and _RUNNER.fullmatch(words[at - 1]))
    )
    start = next(starts, None)
    if start is None:
        return None
    end = next((at for at in range(start, len(words)) if words[at][:1] in "|<>&"), len(words))
    browser, plain, rest = "default", [], iter(words[start:end])
    for word in rest:
        option, equals, value = word.partition("=")
        if option in ("-s", "--session"):
            browser = value if equals else next(rest, browser)
        elif not re.match(r"--?[a-z]", word):
            plain.append(word)
    is_whole = end == len(words) and {"--raw", "--json"}.isdisjoint(words)
    return _Invocation(browser, plain[0], plain[1:], is_whole) if plain else None


def _arguments(call: _Invocation) -> dict[str, object]:
    words, arguments = list(call.words), dict[str, object]()
    if words and (call.verb in _WITH_A_TARGET or call.verb == "snapshot"):
        arguments["target"] = words.pop(0)
    if call.verb in _TYPING:
        arguments["values"] = words
    if call.verb == "run-code":
        arguments["code"] = " ".join(words)
    return arguments


def _split(output: str) -> list[str]:
    starts, last = [], len(_SECTIONS)
    for heading in _HEADING.finditer(output):
        rank = _SECTIONS.index(heading[1])
        if rank <= last:
            starts.append(heading.start())
        last = rank
    return [output[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
