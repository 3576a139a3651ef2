"""The few rules of a stylesheet that decide what is shown and how it reads.

A framework's stylesheet has thousands of rules, and a page uses few. So a sheet is only scanned,
and just the rules that set one of five properties are kept.
"""

import operator
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from qamem.domain.locators.css import NAME, split_list, unescaped

_STRING = r""""(?>(?:[^"\\\n]|\\.)*)"|'(?>(?:[^'\\\n]|\\.)*)'"""
_COMMENT = re.compile(rf"({_STRING})|/\*.*?(?:\*/|\Z)", re.DOTALL)
_CHUNK = re.compile(rf"""((?>(?:[^{{}}"'\\]++|{_STRING}|\\.|["'\\])*))([{{}}]|\Z)""", re.DOTALL)
_DECLARATION = re.compile(
    rf"(?:^|;)\s*+(display|visibility|content|float|position)\s*+:((?>(?:{_STRING}|[^;])*))"
)
_IMPORT = re.compile(r"""@import\s*+(?:url\(\s*+)?["']?([^"')\s;]++)""")
_NAMES = re.compile(rf"[.#]{NAME}")
_BRACKETED = re.compile(r"(?<!\\)[\[(].*[\])]", re.DOTALL)
_LENGTH = r"(\d{1,5}(?:\.\d+)?)(px|r?em)?"
_BOUND = re.compile(rf"(min|max)-(?:device-)?(width|height)\s*:\s*{_LENGTH}")
_RANGE = re.compile(rf"(?:{_LENGTH}\s*([<>]=?)\s*)?(width|height)(?:\s*([<>]=?)\s*{_LENGTH})?")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DEFAULT_FEATURES = re.compile(r"no-preference|light|: ?hover|^hover$|fine|landscape")
_MAX_RULES = 20_000
_MAX_SELECTOR = 1000

Viewport = tuple[float, float]


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


class StyleRule(NamedTuple):
    selector: str
    names: frozenset[str]  # classes and ids, as `.a` and `#b`, without which it cannot match
    declarations: tuple[Declaration, ...]
    layered: bool


@dataclass(frozen=True, eq=False)
class Sheet:
    imports: tuple[str, ...]
    rules: tuple[StyleRule, ...]


class _Block(NamedTuple):
    selector: str = ""
    applies: bool = True
    layered: bool = False


@lru_cache(maxsize=128)
def read_sheet(css: str, viewport: Viewport) -> Sheet:
    if "/*" in css:
        css = _COMMENT.sub(r"\1", css)
    rules: list[StyleRule] = []
    blocks = [_Block()]
    for body, brace in _CHUNK.findall(css):
        block = blocks[-1]
        if brace == "{":
            body, _, prelude = body.rpartition(";")
            blocks.append(_entered(block, prelude.strip(), viewport))
        elif len(blocks) > 1:
            blocks.pop()
        if body and block.applies and block.selector and (found := declarations(body)):
            for selector in split_list(block.selector):
                names = _NAMES.findall(_BRACKETED.sub("", selector[:_MAX_SELECTOR]))
                rules.append(
                    StyleRule(selector, frozenset(map(unescaped, names)), found, block.layered)
                )
            if len(rules) > _MAX_RULES:
                break
    return Sheet(tuple(_IMPORT.findall(css)), tuple(rules))


def declarations(body: str) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(name, value.removesuffix("!important").strip(), value.endswith("!important"))
        for name, given in _DECLARATION.findall(body)
        if (value := given.strip())
    )


def _entered(outer: _Block, prelude: str, viewport: Viewport) -> _Block:
    if not prelude.startswith("@"):
        if outer.selector:
            nested = (part if "&" in part else f"& {part}" for part in split_list(prelude))
            parent = f":is({outer.selector})" if "," in outer.selector else outer.selector
            prelude = ",".join(nested)[:_MAX_SELECTOR].replace("&", parent[:_MAX_SELECTOR])
            return _Block(prelude[:_MAX_SELECTOR], outer.applies, outer.layered)
        return _Block(prelude, outer.applies, outer.layered)
    if prelude.startswith("@media"):
        applies = media_applies(prelude.removeprefix("@media"), viewport)
    elif prelude.startswith("@supports"):
        applies = not prelude.removeprefix("@supports").lstrip(" (").startswith("not")
    else:
        applies = prelude.startswith("@layer")
    layered = outer.layered or prelude.startswith("@layer")
    return _Block(outer.selector, outer.applies and applies, layered)


@lru_cache(maxsize=512)
def media_applies(queries: str, viewport: Viewport) -> bool:
    """Judged for a desktop screen with no preferences set."""
    for query in queries[:_MAX_SELECTOR].lower().split(","):
        features = re.findall(r"\(([^()]*)\)", query)
        holds = not re.search(r"print|speech", query) and all(
            _feature_holds(feature.strip(), viewport) for feature in features
        )
        if holds != query.lstrip().startswith("not"):
            return True
    return False


def _feature_holds(feature: str, viewport: Viewport) -> bool:
    if bound := _BOUND.fullmatch(feature):
        size, limit = viewport[bound[2] == "height"], _pixels(bound[3], bound[4])
        return size >= limit if bound[1] == "min" else size <= limit
    if span := _RANGE.fullmatch(feature):
        size = viewport[span[4] == "height"]
        above = not span[3] or _COMPARE[span[3]](_pixels(span[1], span[2]), size)
        return bool(above and (not span[5] or _COMPARE[span[5]](size, _pixels(span[6], span[7]))))
    return _DEFAULT_FEATURES.search(feature) is not None


def _pixels(number: str, unit: str | None) -> float:
    return float(number) * (16 if unit in ("em", "rem") else 1)
