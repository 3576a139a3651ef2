"""A test's statements, each written in both JavaScript and Python."""

import json
import re
from typing import NamedTuple

from qamem.domain.locators import from_code


class Line(NamedTuple):
    js: str
    python: str


SKIP = Line("test.skip();", 'pytest.skip("later")')
PAUSE = Line("await page.waitForTimeout(50);", "page.wait_for_timeout(50)")
RELOAD = Line("await page.reload();", "page.reload()")
RETURN = Line("if (page) return;", "if page:\n    return")


def act(locator: str, action: str = "click", *values: str, **options: object) -> Line:
    js, python = _located(locator)
    return Line(
        f"await {js}.{action}({_js(values, options)});",
        f"{python}.{_snake(action)}({_python(values, options)})",
    )


def check(locator: str | None, matcher: str = "toBeVisible", *values: object, **options) -> Line:
    js, python = _located(locator) if locator else ("page", "page")
    name = _snake(matcher.replace("URL", "Url")).replace(".", "_")
    return Line(
        f"await expect({js}).{matcher}({_js(values, options)});",
        f"expect({python}).{name}({_python(values, options)})",
    )


def compare(locator: str, sign: str, value: int) -> Line:
    """A check on a plain value, of which a run records no more than the matcher."""
    js, python = _located(locator)
    matcher = {"==": "toBe", ">=": "toBeGreaterThanOrEqual"}[sign]
    return Line(
        f"expect(Number(await {js}.innerText())).{matcher}({value});",
        f"assert int({python}.inner_text()) {sign} {value}",
    )


def caught(line: Line) -> Line:
    python = f"try:\n    {line.python}\nexcept Exception:\n    pass"
    return Line(f"try {{ {line.js} }} catch {{}}", python)


def only_if_shown(locator: str, line: Line) -> Line:
    js, python = _located(locator)
    return Line(
        f"if (await {js}.isVisible()) {line.js}", f"if {python}.is_visible():\n    {line.python}"
    )


def mock(pattern: str) -> Line:
    return Line(
        f"await page.route('{pattern}', route => route.fulfill({{ body: 'ok' }}));",
        f'page.route("{pattern}", lambda route: route.fulfill(body="ok"))',
    )


def spec(language: str, tests: dict[str, list[Line]]) -> str:
    """Each test opens the page that has its name."""
    if language == "js":
        head = "const { test, expect } = require('@playwright/test');\n"
        return head + "".join(
            f"\ntest('{name}', async ({{ page }}) => {{\n  await page.goto('/{name}');\n"
            + "".join(f"  {line.js}\n" for line in lines)
            + "});\n"
            for name, lines in tests.items()
        )
    head = "import re\n\nimport pytest\nfrom playwright.sync_api import expect\n"
    return head + "".join(
        f'\n\ndef test_{name}(page):\n    page.goto("/{name}")\n'
        + "".join(f"    {part}\n" for line in lines for part in line.python.split("\n"))
        for name, lines in tests.items()
    )


def _located(locator: str) -> tuple[str, str]:
    return f"page.{locator}", f"page.{from_code(locator).python}".replace(
        "or_(get_by", "or_(page.get_by"
    )


def _js(values: tuple[object, ...], options: dict[str, object]) -> str:
    written = [f"/{v.pattern}/" if isinstance(v, re.Pattern) else json.dumps(v) for v in values]
    return ", ".join([*written, json.dumps(options)] if options else written)


def _python(values: tuple[object, ...], options: dict[str, object]) -> str:
    return ", ".join([*map(repr, values), *(f"{key}={each!r}" for key, each in options.items())])


def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
