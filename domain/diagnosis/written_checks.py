"""Checks as a script spells them, for what a run does not record.

A run keeps no value that a test compares in its own code, as in `expect(sum).toBe(3)`, and sees
nothing of a Python `assert`. These are compared in the source, by their literals.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from qamem.domain.diagnosis.page_claims import Code, Spelling, says_as_much
from qamem.domain.diagnosis.page_code import PageWrite, Wait
from qamem.domain.diagnosis.proof import Objection
from qamem.domain.locators.tokens import HOLE

UNNAMED = "unnamed"  # a run's name for a check on a value, when a message takes its matcher's place
# A run shows all that these expect, and which element they found.
_RECORDED = frozenset({
    "toBeAttached", "toBeChecked", "toBeDisabled", "toBeEditable", "toBeEmpty", "toBeEnabled",
    "toBeFocused", "toBeHidden", "toBeInViewport", "toBeVisible", "toContainClass",
    "toContainText", "toHaveAccessibleName", "toHaveAttribute", "toHaveClass", "toHaveCount",
    "toHaveId", "toHaveRole", "toHaveText", "toHaveTitle", "toHaveURL", "toPass",
})  # fmt: skip

Constants = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class WrittenCheck:
    matcher: str  # such as `not.toBe`, or `assert ==`
    literals: tuple[str, ...]
    names: tuple[str, ...] = ()  # among its expected values; some are constants
    guarded: bool = False  # by an `if` or a `try`, so it may never fail
    line: int = 0
    step_name: str = ""  # in a run, such as `not.toEqual`. A Python `assert` has none.
    has_message: bool = False
    strictness: int = 0  # among checks with one matcher, such as the digits of `toBeCloseTo`
    spelling: Spelling | None = None

    @property
    def is_recorded(self) -> bool:
        return self.step_name.removeprefix("not.") in _RECORDED


_Placed = tuple[str, WrittenCheck]  # with its file


@dataclass
class Block:
    """A test, a function, or what is in neither."""

    checks: list[WrittenCheck] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    writes: list[PageWrite] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    skipped: bool = False


@dataclass
class WrittenScript:
    path: str
    # By groups and title. A title has a HOLE for each part that is generated.
    tests: dict[tuple[tuple[str, ...], str], Block] = field(default_factory=dict)
    functions: dict[str, Block] = field(default_factory=dict)
    rest: Block = field(default_factory=Block)
    constants: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class WrittenTest:
    """With the checks of every hook, fixture and helper that it may call."""

    checks: tuple[_Placed, ...]
    waits: tuple[Wait, ...]
    writes: tuple[PageWrite, ...]
    skipped: bool
    is_generated: bool  # its title is, so the script may no longer make this very test


def written_test(
    scripts: Mapping[str, WrittenScript], spec: str, groups: tuple[str, ...], title: str
) -> WrittenTest | None:
    """None if the spec does not spell out such a test."""
    tests = scripts[spec].tests if spec in scripts else {}
    named = title.partition("[")[0] if spec.endswith(".py") else title
    fitting = [key for key in tests if _fits(key[1], named)]
    key = min(fitting, key=lambda key: (key[0] != groups, key[1] != named), default=None)
    if key is None:
        return None
    constants = {n: value for script in scripts.values() for n, value in script.constants.items()}
    blocks = [(spec, tests[key]), (spec, scripts[spec].rest)]
    for _, block in blocks:
        blocks += [
            (path, called)
            for path, script in scripts.items()
            for name in sorted(block.names & script.functions.keys())
            if all((called := script.functions[name]) is not known for _, known in blocks)
        ]
    known = constants | scripts[spec].constants
    checks = [(path, _resolved(each, known)) for path, block in blocks for each in block.checks]
    waits = [
        each._replace(conditions=frozenset(_filled(code, known) for code in each.conditions))
        for _, block in blocks
        for each in block.waits
    ]
    # An automatic fixture runs though no test names it.
    rests = [(path, each.rest) for path, each in scripts.items()]
    running = {id(block): block for _, block in (*blocks, *rests)}.values()
    writes = [w._replace(code=_filled(w.code, known)) for block in running for w in block.writes]
    skipped, is_generated = tests[key].skipped, key[1] != title
    return WrittenTest(tuple(checks), tuple(waits), tuple(writes), skipped, is_generated)


def judge_written(then: WrittenTest, now: WrittenTest) -> Objection | None:
    _, lost, gained = _paired(then, now)
    for path, old in lost:
        if old.is_recorded:
            continue
        for where, new in gained:
            if objection := _objection(old, new, f"{new.matcher} at {where}:{new.line}"):
                return objection
        return Objection("weakened", f"{old.matcher}, at {path}:{old.line} before, is gone")
    return None


def reworded_checks(then: WrittenTest, now: WrittenTest) -> list[tuple[WrittenCheck, WrittenCheck]]:
    """Each check that is now written another way and proves as much, with what it became."""
    return _paired(then, now)[0]


def _paired(
    then: WrittenTest, now: WrittenTest
) -> tuple[list[tuple[WrittenCheck, WrittenCheck]], list[_Placed], list[_Placed]]:
    """The checks that were reworded, those that were lost, and those that are new."""
    kept = Counter(_wording(check) for _, check in then.checks)
    kept &= Counter(_wording(check) for _, check in now.checks)
    pairs, lost, gained = [], _beyond(then, kept), _beyond(now, kept)
    for keeps in (_claims_as_much, _expects_as_much):
        for path, old in list(lost):
            if heir := next((each for each in gained if keeps(old, each[1])), None):
                pairs.append((old, heir[1]))
                lost.remove((path, old))
                gained.remove(heir)
    return pairs, lost, gained


def _expects_as_much(old: WrittenCheck, new: WrittenCheck) -> bool:
    is_same = (old.matcher, old.literals) == (new.matcher, new.literals)
    return is_same and new.strictness >= old.strictness and new.guarded <= old.guarded


def _claims_as_much(old: WrittenCheck, new: WrittenCheck) -> bool:
    """Not from a check that waits to one that reads a value once."""
    was, now = old.spelling, new.spelling
    if not (was and now and was.read) or new.guarded > old.guarded:
        return False
    return was.element == now.element and says_as_much(was, now)


def _objection(old: WrittenCheck, new: WrittenCheck, at: str) -> Objection | None:
    """None if `new` does not stand in the place of `old`."""
    was, now = old.spelling, new.spelling
    is_same = (old.matcher, old.literals) == (new.matcher, new.literals)
    if is_same or says_as_much(was, now):
        if new.guarded > old.guarded:
            return Objection("weakened", f"{at} is now inside an `if` or a `try`")
        if not is_same and was and now and was.element != now.element:
            return Objection("other_element", f"{at} has another locator than {old.matcher} had")
        return Objection("weakened", f"{at} is now less exact")
    but_for_value = (
        was and now and was.element == now.element and now._replace(expected=was.expected)
    )
    if new.matcher == old.matcher or says_as_much(was, but_for_value or None):
        return Objection("expectation_changed", f"{at} now expects another value")
    return None


def _fits(written: str, title: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, written.split(HOLE))), title, re.S) is not None


def _resolved(check: WrittenCheck, constants: Constants) -> WrittenCheck:
    values = [value for name in check.names for value in constants.get(name, ())]
    spelling = check.spelling
    if spelling:
        element, expected = (_filled(c, constants) for c in (spelling.element, spelling.expected))
        spelling = spelling._replace(element=element, expected=expected)
    literals = tuple(sorted([*check.literals, *values]))
    return replace(check, literals=literals, names=(), spelling=spelling)


def _filled(code: Code, constants: Constants) -> Code:
    """With the value of each constant in place of its name."""
    values = (constants.get(token[1:]) if token[:1] == HOLE else None for token in code)
    return tuple(e for token, value in zip(code, values, strict=True) for e in value or [token])


def _wording(check: WrittenCheck) -> tuple[object, ...]:
    """With its element, so that of two like checks the one that was edited is left over."""
    form = check.step_name, check.has_message, check.strictness, check.spelling
    return check.matcher, check.literals, check.guarded, *form


def _beyond(test: WrittenTest, kept: Counter[tuple[object, ...]]) -> list[_Placed]:
    left, beyond = kept.copy(), []
    for path, check in test.checks:
        left[_wording(check)] -= 1
        if left[_wording(check)] < 0:
            beyond.append((path, check))
    return beyond
