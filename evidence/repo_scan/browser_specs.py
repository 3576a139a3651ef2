"""Whether a file that has never run is a Playwright spec, and not a unit test beside one."""

import ast
import re
from collections.abc import Callable, Iterator

from qamem.domain.errors import InputError
from qamem.domain.scripts.imports import with_imports
from qamem.evidence.files import python_syntax
from qamem.evidence.repo_scan import js_syntax
from qamem.evidence.repo_scan.js_expressions import SHORTHAND
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

TextOf = Callable[[str], str | None]

_DECLARERS = ("test", "it")
_UNIT_RUNNERS = ("vitest", "@jest/globals", "node:test", "bun:test", "mocha", "ava")
_FIXTURES = {"page", "context", "browser", "new_context", "playwright"}
_PACKAGE = re.compile(r"""\b(?:from|require)\s*\(?\s*["']([^"'\n.][^"'\n]*)["']""")


def is_browser_spec(path: str, text_of: TextOf) -> bool:
    text = text_of(path)
    if text is None or "playwright" in text:
        return text is not None
    if path.endswith(".py"):
        return "def test" in text and _takes_a_browser(path, text_of)
    return path.endswith(("js", "ts", "jsx", "tsx")) and _extends_playwright(path, text, text_of)


def _extends_playwright(path: str, text: str, text_of: TextOf) -> bool:
    """Only the import of `test` is followed, since a unit test may import a page object too."""
    root = js_syntax.parse(path, text.encode(errors="replace"))
    imports = "\n".join(_sources_of_test(root))
    if not imports:
        return False
    texts = with_imports(lambda each: imports if each == path else text_of(each), [path])
    for each in texts.values():
        packages = _PACKAGE.findall(each)
        if any("playwright" in name for name in packages):
            return True
        if any(name in _UNIT_RUNNERS for name in packages):
            return False
    # It comes from a package of the team's own, which is not read.
    return not _FIXTURES.isdisjoint(_fixtures_asked(root))


def _sources_of_test(root: JsNode) -> list[str]:
    """The statements that give `test`, and `base` too for `const test = base.extend(…)`."""
    wanted, sources = set(_DECLARERS), []
    for statement in reversed(root.children):
        if statement.type == "import_statement":
            bound, values = statement.find("identifier"), []
        else:
            variables = [each for each in statement.children if each.type == "variable_declarator"]
            names = filter(None, (each.field("name") for each in variables))
            bound = [each for name in names for each in name.find("identifier", SHORTHAND)]
            values = [each.word("value") for each in variables]
        if any(each.source in wanted for each in bound):
            sources.append(statement.source)
            wanted.update(value.partition(".")[0] for value in values)
    return sources


def _fixtures_asked(root: JsNode) -> Iterator[str]:
    for call in root.find("call_expression"):
        if call.word("function").partition(".")[0] in _DECLARERS:
            bodies = (each for each in call.arguments if each.type in FUNCTIONS)
            for parameters in filter(None, (each.field("parameters") for each in bodies)):
                yield from (each.source for each in parameters.find(SHORTHAND))


def _takes_a_browser(path: str, text_of: TextOf) -> bool:
    """Whether a test asks for a fixture of Playwright's, itself or through other fixtures."""
    needs: dict[str, set[str]] = {}
    asked: list[str] = []
    for each, text in with_imports(text_of, [path]).items():
        for function in _functions(text):
            names = {parameter.arg for parameter in function.args.args}
            calls = (node.id for node in ast.walk(function) if isinstance(node, ast.Name))
            if not {"sync_playwright", "async_playwright"}.isdisjoint(calls):
                names.add("playwright")
            needs.setdefault(function.name, names)
            if each == path and (function.name.startswith("test") or function.decorator_list):
                asked += names
    for name in asked:
        asked += needs.get(name, set()).difference(asked)
    # A fixture of that name that is the suite's own, and builds on nothing, is no browser.
    return any(name in _FIXTURES and name in needs.get(name, {name}) for name in asked)


def _functions(text: str) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    try:
        nodes = ast.walk(python_syntax.parse(text.encode(errors="replace")))
    except InputError:
        return []
    return [each for each in nodes if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
