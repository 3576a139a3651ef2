"""A test as an example: its spec with the other tests cut out, and no secret in it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from qamem.domain.flows.legs import is_a_password
from qamem.domain.locators.tokens import Token, string_value, tokenise
from qamem.domain.privacy.secret_patterns import PLAIN, REDACTED, is_secret_field, is_secret_name
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.runs import Run
from qamem.domain.suite.outline import DEFINITIONS, Piece, Trail
from qamem.domain.suite.sources import Place, Sources
from qamem.domain.timeline.events import TYPING

_TYPES = ("fill", "type", "pressSequentially", "press_sequentially", "insertText", "insert_text")
_SELECTOR = re.compile(r"^[#.][\w-]+$|^//|\[[\w-]+[*^$]?=")
_COMMENT_ABOVE = re.compile(rb"(?:^[ \t]*(?://|#|/\*|\*).*\n)*[ \t]*\Z", re.M)


def excerpt(spec: str, test: Trail, sources: Sources, most: int) -> tuple[str, bool]:
    """The source that runs this test alone, and whether it had to be cut short."""
    script = sources.script(spec)
    assert script
    used = {place.piece.start for place in sources.used_by(spec, test) if place.file == spec}
    content = script.text.encode()
    unwanted = list(_unwanted(script.outline.pieces, test, used))
    for piece in reversed(unwanted):
        above = _COMMENT_ABOVE.search(content, max(piece.start - 2000, 0), piece.start)
        rest = re.match(rb"[ \t;]*(?:\r?\n)+", content[piece.end : piece.end + 200])
        start, end = (
            above.start() if above else piece.start,
            piece.end + (rest.end() if rest else 0),
        )
        content = content[:start] + content[end:]
    text = re.sub(r"\n\s*\n(?=[ \t]*\}\))", "\n", content.decode().replace("\r\n", "\n")).strip()
    if len(text) <= most:
        return text + "\n", False
    own = script.text.encode()[test[-1].start : test[-1].end].decode()
    return own[:most].rpartition("\n")[0] if len(own) > most else own, True


def scrubbed(text: str, run: Run, sources: Sources, known: Secrets) -> str:
    """With a mark for each string that is a secret. Names and calls stay, so the code still reads.

    A string is one by its looks, by the name that it is given, or by the field that it goes into.
    """
    python = run.case.spec.endswith(".py")
    secrets = Secrets()
    secrets.update(known)
    typed = list(_typed_as_passwords(run, sources))
    names = {token.text for token in typed if token.kind == "name"}
    takers = {p.piece.name: p.piece.parameters for p in _definitions(run.case.spec, sources)}
    tokens = tokenise(text, python)
    given = {token.start for token in _given_as_secrets(tokens, names, takers, python)}
    values = {string_value(t, python) for t in typed if t.kind == "string"}
    values |= {string_value(t, python) for t in tokens if t.start in given}
    for value in values:
        secrets.add(value)
    pieces, position = [], 0
    for token in tokens:
        pieces.append(secrets.scrub_text(text[position : token.start]))  # spaces and comments
        source, position = text[token.start : token.end], token.end
        if token.kind != "string":
            pieces.append(source)
        elif token.start in given:
            pieces.append(f'"{REDACTED}"')
        else:
            pieces.append(_string_without(source, string_value(token, python), secrets))
    return "".join(pieces) + secrets.scrub_text(text[position:])


def _unwanted(pieces: Sequence[Piece], test: Trail, used: set[int]) -> Iterator[Piece]:
    in_order = any(each.automatic for each in (*test, *pieces) if each.kind in ("group", "setting"))
    for piece in pieces:
        if piece in test:
            yield from _unwanted(piece.children, test, used)
        elif piece.has_tests:
            # In a serial group, each test starts from what the earlier ones left.
            yield from () if in_order and piece.start < test[-1].start else [piece]
        elif piece.kind in DEFINITIONS and piece.start not in used and not in_order:
            yield piece


def _string_without(source: str, value: str, secrets: Secrets) -> str:
    kept = secrets.scrub_text(source)
    if kept == source or _names_a_field(value):
        return source
    # What stands for a variable of the environment must not read as a template's own hole.
    return re.sub(r"\$\{(\w+)\}", lambda at: at[0] if at[0] in source else REDACTED, kept)


def _names_a_field(value: str) -> bool:
    is_a_label = PLAIN.fullmatch(value) and is_secret_field(value) and value[:1].isupper()
    return bool(not value or is_a_label or _SELECTOR.search(value))


def _typed_as_passwords(run: Run, sources: Sources) -> Iterator[Token]:
    """What stands as the value, on each line that typed into a field for secrets."""
    for step in run.steps:
        script = sources.script(step.file) if step.file else None
        if script and step.file and step.line and step.action in TYPING and is_a_password(step):
            lines = script.text.split("\n")[step.line - 1 : step.line + 4]
            tokens = tokenise("\n".join(lines), step.file.endswith(".py"))
            opening = next((at + 1 for at, t in enumerate(tokens) if t.text in _TYPES), None)
            arguments = _arguments(tokens, opening) if opening else []
            yield from arguments[-1][-1:] if arguments else ()


def _definitions(spec: str, sources: Sources) -> Iterator[Place]:
    for path in sources.loaded_with(spec):
        yield from (Place(path, trail) for trail in sources.outline(path).trails())


def _given_as_secrets(
    tokens: Sequence[Token], names: set[str], takers: dict[str, tuple[str, ...]], python: bool
) -> Iterator[Token]:
    def is_secret(name: str) -> bool:
        return name in names or is_secret_name(name.strip("'\""))

    def strings(value: Iterable[Token]) -> Iterator[Token]:
        yield from (
            t for t in value if t.kind == "string" and not _names_a_field(string_value(t, python))
        )

    for at, token in enumerate(tokens[:-2]):
        following = tokens[at + 1].text
        if following in ("=", ":") and token.kind in ("name", "string") and is_secret(token.text):
            typed = [each.text for each in tokens[at + 2 : at + 4]] in (
                ["str", "="],
                ["string", "="],
            )
            yield from strings(tokens[at + 2 + 2 * typed :][:1])
        elif following == "(" and token.text in _TYPES:
            field = " ".join(each.text for each in _statement_before(tokens, at))
            *selector, value = _arguments(tokens, at + 1) or [[]]
            if is_secret_field(field + " ".join(t.text for each in selector for t in each)):
                yield from (t for t in value[:1] if t.kind == "string" and len(t.text) > 2)
        elif following == "(" and token.text in takers:
            for name, value in zip(takers[token.text], _arguments(tokens, at + 1), strict=False):
                yield from strings(value) if is_secret(name) and len(value) == 1 else ()


def _statement_before(tokens: Sequence[Token], at: int) -> Sequence[Token]:
    """Back to the start of the chain that a method is called on."""
    depth, start = 0, at - 1
    while start > 0 and (
        depth
        or "." in (tokens[start].text, tokens[start + 1].text)
        or tokens[start + 1].text == "("
    ):
        depth += (tokens[start].text == ")") - (tokens[start].text == "(")
        start -= 1
    return tokens[start + 1 : at]


def _arguments(tokens: Sequence[Token], opening: int) -> list[list[Token]]:
    """The tokens of each, but for a last one of options."""
    found: list[list[Token]] = [[]]
    depth = 0
    for token in tokens[opening + 1 :]:
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if depth < 0:
            break
        if depth == 0 and token.text == ",":
            found.append([])
        else:
            found[-1].append(token)
    return [each for each in found if each and not (len(found) > 1 and _is_an_option(each))]


def _is_an_option(argument: Sequence[Token]) -> bool:
    names = ("delay", "force", "timeout")
    return any(token.text in names for token in argument[:2])
