"""Checks as a script spells them, for what a run does not record.

A run keeps no value that a test compares in its own code, as in `expect(sum).toBe(3)`, and sees
nothing of a Python `assert`. These are compared in the source, by their literals.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from qamem.domain.diagnosis.proof import Objection
from qamem.domain.locators.tokens import HOLE


@dataclass(frozen=True)
class WrittenCheck:
    matcher: str  # such as `not.toBe`, or `assert ==`
    literals: tuple[str, ...]
    names: tuple[str, ...] = ()  # among its expected values; some are constants
    guarded: bool = False  # by an `if` or a `try`, so it may never fail
    line: int = 0


@dataclass
class Block:
    """A test, a function, or what is in neither."""

    checks: list[WrittenCheck] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    skipped: bool = False


@dataclass
class WrittenScript:
    # By groups and title. A title has a HOLE for each part that is generated.
    tests: dict[tuple[tuple[str, ...], str], Block] = field(default_factory=dict)
    functions: dict[str, Block] = field(default_factory=dict)
    rest: Block = field(default_factory=Block)
    constants: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class WrittenTest:
    """With the checks of every hook, fixture and helper that it may call."""

    checks: tuple[tuple[str, WrittenCheck], ...]  # each with its file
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
    return WrittenTest(tuple(checks), tests[key].skipped, key[1] != title)


def judge_written(then: WrittenTest, now: WrittenTest) -> Objection | None:
    kept = Counter(_meaning(check) for _, check in then.checks)
    kept &= Counter(_meaning(check) for _, check in now.checks)
    lost, gained = _beyond(then, kept), _beyond(now, kept)
    for path, old in lost:
        rivals = [(where, new) for where, new in gained if new.matcher == old.matcher]
        if any(new.literals == old.literals and not new.guarded for _, new in rivals):
            continue
        for where, new in rivals[:1]:
            at = f"{new.matcher} at {where}:{new.line}"
            if new.literals == old.literals:
                return Objection("weakened", f"{at} is now inside an `if` or a `try`")
            return Objection("expectation_changed", f"{at} now expects another value")
        return Objection("weakened", f"{old.matcher}, at {path}:{old.line} before, is gone")
    return None


def _fits(written: str, title: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, written.split(HOLE))), title, re.S) is not None


def _resolved(check: WrittenCheck, constants: Mapping[str, tuple[str, ...]]) -> WrittenCheck:
    values = [value for name in check.names for value in constants.get(name, ())]
    literals = tuple(sorted([*check.literals, *values]))
    return WrittenCheck(check.matcher, literals, (), check.guarded, check.line)


def _meaning(check: WrittenCheck) -> tuple[object, ...]:
    return check.matcher, check.literals, check.guarded


def _beyond(test: WrittenTest, kept: Counter[tuple[object, ...]]) -> list[tuple[str, WrittenCheck]]:
    left, beyond = kept.copy(), []
    for path, check in test.checks:
        left[_meaning(check)] -= 1
        if left[_meaning(check)] < 0:
            beyond.append((path, check))
    return beyond
