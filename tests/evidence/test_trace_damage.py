"""Traces that are cut, damaged, odd or huge give what is whole, or a clear refusal."""

import json
import random
import tracemalloc
from contextlib import suppress

import pytest

from qamem.domain.base import sealed
from qamem.domain.errors import InputError
from qamem.domain.timeline.joining import join
from qamem.evidence.files import limits
from qamem.evidence.readers.trace import markup
from tests.support.artefacts import harvest_of, reason_for, saved, zipped
from tests.support.corpus import SHOP
from tests.support.effort import times
from tests.support.traces import DESK, entries_of, observed, read_draft, write_trace

ORDER = SHOP / "story/01-pass/test-results/checkout-checkout-places-an-order-chromium/trace.zip"
PYTHON = SHOP / "variants/python-1.66/test-results"
BROKEN_PYTHON = PYTHON / "tests-test-small-py-test-broken-locator-chromium/trace.zip"
BROWSER = "1-trace.trace"
ODD_VALUES = (
    None, True, -1, 0, 1e308, 2**70, "", "\ud83d", "\x00", "http://[", "a >> ", [], [[1, 9]], {},
    {"a": None}, [{}], "x" * 5000,
)  # fmt: skip


def changed(tmp_path, name, change, source=ORDER):
    entries = entries_of(source)
    entries[name] = change(entries[name])
    return write_trace(tmp_path / "trace.zip", entries)


def held(observation):
    return [(step.page, step.locator) for step in observation.steps if step.verdict == "held"]


def test_a_cut_trace_gives_what_is_whole_and_says_so(tmp_path):
    draft = read_draft(changed(tmp_path, BROWSER, lambda text: text[: len(text) // 2]))
    (seen,) = draft.observations
    assert seen.partial
    assert "cut short" in draft.notes[0]
    assert held(seen)
    assert held(seen) == held(observed(ORDER))[: len(held(seen))]


def test_a_cut_between_two_lines_is_noticed(tmp_path):
    draft = read_draft(changed(tmp_path, BROWSER, lambda t: b"\n".join(t.splitlines()[:30])))
    assert draft.observations[0].partial
    assert draft.notes


@pytest.mark.parametrize("kept", [0.3, 0.6, 0.9])
def test_a_cut_runner_file_proves_no_pass(tmp_path, kept):
    path = changed(tmp_path, "test.trace", lambda text: text[: int(len(text) * kept)])
    assert observed(path).status is None


def test_unknown_events_blank_lines_and_windows_line_ends_change_nothing(tmp_path):
    def with_noise(text):
        noise = b'\r\n{"type":"hologram","callId":[1]}\r\n\r\n'
        return b"\xef\xbb\xbf" + text.replace(b"\n", noise)

    assert observed(changed(tmp_path, BROWSER, with_noise)) == observed(ORDER)


def test_half_an_emoji_does_not_cut_the_trace(tmp_path):
    path = changed(tmp_path, BROWSER, lambda text: text.replace(b"click action", b"\\ud83d"))
    assert observed(path) == observed(ORDER)


@pytest.mark.parametrize("content", [b"", b"\x00\xff", b'{"type":"action"}\n', b"[" * 100_000])
def test_a_trace_that_yields_nothing_is_refused(tmp_path, content):
    with pytest.raises(InputError, match="holds no call"):
        read_draft(write_trace(tmp_path / "trace.zip", {"trace.trace": content}))


def test_a_trace_that_names_no_test_is_noted(tmp_path):
    runner_only = {"test.trace": entries_of(ORDER)["test.trace"]}
    draft = read_draft(write_trace(tmp_path / "trace.zip", runner_only))
    assert draft.observations == []
    assert "names no test" in draft.notes[0]


def test_a_last_call_that_python_could_have_caught_proves_no_failure(tmp_path):
    (source,) = (name for name in entries_of(BROKEN_PYTHON) if name.endswith(".py"))

    def guarded(text):
        call = b'page.locator("#checkout-btn").click()'
        return text.replace(call, b"with pytest.raises(Error): " + call)

    assert observed(BROKEN_PYTHON).status == "failed"
    assert observed(changed(tmp_path, source, guarded, BROKEN_PYTHON)).status is None


def test_memory_does_not_grow_with_the_snapshots(tmp_path, monkeypatch):
    monkeypatch.setattr(markup, "MARKUP_BYTES", 1 << 18)
    state = {"callId": "none", "frameId": "other", "html": ["HTML", {}, "x" * 50_000]}
    filler = json.dumps({"type": "frame-snapshot", "snapshot": state}).encode() + b"\n"
    path = changed(tmp_path, BROWSER, lambda text: filler * 400 + text)
    whole = observed(ORDER)
    tracemalloc.start()
    try:
        draft = read_draft(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 8
    assert draft.observations == [whole]
    assert "snapshots" in draft.notes[0]


def test_of_one_document_that_is_too_large_the_beginning_is_read(monkeypatch):
    whole = observed(DESK / "1.66/probes.zip")
    monkeypatch.setattr(markup, "MARKUP_BYTES", 5000)
    draft = read_draft(DESK / "1.66/probes.zip")
    assert held(draft.observations[0]) == held(whole)
    assert draft.views
    assert "snapshots" in draft.notes[0]


def mutated(content, chance):
    lines = content.splitlines() or [b"{}"]
    index = chance.randrange(len(lines))
    kind = chance.random()
    if kind < 0.1:
        del lines[index : index + chance.randint(1, 9)]
    elif kind < 0.2:
        lines.insert(chance.randrange(len(lines)), lines[index])
    elif kind < 0.25:
        lines[index] = lines[index][: chance.randrange(len(lines[index]) + 1)] + chance.randbytes(3)
    else:
        with suppress(ValueError):
            lines[index] = json.dumps(with_odd_value(json.loads(lines[index]), chance)).encode()
    return b"\n".join(lines)


def with_odd_value(value, chance):
    if not isinstance(value, dict | list) or not value:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    deeper = chance.random() < 0.8
    value[key] = with_odd_value(value[key], chance) if deeper else chance.choice(ODD_VALUES)
    return value


@pytest.mark.parametrize(
    "source",
    [ORDER, BROKEN_PYTHON, DESK / "1.40/windows.zip", DESK / "1.55/probes.zip",
     DESK / "1.45/routes-lean.zip", DESK / "1.66/times-out.zip"],
    ids=lambda path: path.parent.name,
)  # fmt: skip
def test_a_mutated_trace_gives_a_result_or_a_refusal(tmp_path, source):
    original = {name: text for name, text in entries_of(source).items() if "jpeg" not in name}
    names = [name for name in original if name.endswith((".trace", ".network", ".stacks"))]
    results = 0
    for seed in range(times(60, 400)):
        chance, entries = random.Random(seed), dict(original)
        for name in chance.choices(names, [len(original[name]) + 500 for name in names], k=6):
            entries[name] = mutated(entries[name], chance)
        with suppress(InputError):
            draft = read_draft(write_trace(tmp_path / "trace.zip", entries))
            results += len([sealed(draft.secrets.scrub(seen)) for seen in draft.observations])
    assert results > 30


@pytest.mark.parametrize("source", [ORDER, BROKEN_PYTHON, DESK / "1.45/admin-logs-in.zip"])
def test_a_zip_that_is_cut_short_gives_only_what_the_whole_one_would(tmp_path, source):
    content, [whole] = source.read_bytes(), harvest_of(source).observations
    salvaged = []
    for size in (*range(50, len(content), len(content) // 12), len(content) - 30):
        harvest = harvest_of(saved(tmp_path / "trace.zip", content[:size]))
        [(_, reason)] = harvest.rejected
        assert "cut short" in reason
        assert ("Nothing was stored" in reason) == (not harvest.observations)
        salvaged += harvest.observations
    for part in salvaged:
        assert set(held(part)) <= set(held(whole))
        assert set(part.transitions) <= set(whole.transitions)
        assert [run.steps for run in join([part, whole])] == [whole.steps]
    assert held(salvaged[-1]) == held(whole)


def test_a_zip_that_is_cut_short_is_not_expanded_past_the_limit(tmp_path):
    bomb = zipped({"test.trace": b"\n" * (2 * limits.EXPANSION_EXEMPT_BYTES)})
    assert "cut short" in reason_for(saved(tmp_path / "trace.zip", bomb[:-30]))
