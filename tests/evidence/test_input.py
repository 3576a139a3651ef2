"""Files as people save them, folders as they leave them, and input that is broken or absurd."""

import json
import os
import random
import zipfile

import pytest

from qamem.evidence.files import limits
from tests.support.artefacts import (
    CORPUS,
    HOST,
    MISSING,
    SHOP,
    harvest_of,
    json_report,
    reason_for,
    run_record,
    saved,
    zipped,
)
from tests.support.effort import times

SMALL = SHOP / "variants/js-1.66-trace-off"
STEP = {"action": "click", "selector": "#pay", "url": HOST, "ok": False}
RECORD = run_record(title="thé 急須", status="failed", error=MISSING, steps=[STEP])
SAMPLES = {
    "results.json": (SMALL / "results.json").read_text(),
    "junit.xml": (SMALL / "junit.xml").read_text(),
    "pytest.xml": (SHOP / "variants/python-1.66/junit.xml").read_text(),
    "error-context.md": next(SMALL.glob("*/*broken*/error-context.md")).read_text(),
    "run.json": json.dumps(RECORD, indent=2, ensure_ascii=False),
    "index.html": (CORPUS / "repeats/1.66/index.html").read_text(),
    "report.jsonl": (CORPUS / "repeats/1.66/report.jsonl").read_text(),
}
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
}


def observed(path, content):
    os.utime(saved(path, content), (1_800_000_000, 1_800_000_000))
    harvest = harvest_of(path)
    assert harvest.rejected == []
    assert harvest.observations
    return harvest.observations


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, saving):
    text = SAMPLES[name]
    assert observed(tmp_path / name, SAVINGS[saving](text)) == observed(tmp_path / name, text)


@pytest.mark.parametrize("name", ["results.json", "junit.xml", "run.json"])
def test_what_npm_prints_around_a_report_is_ignored(tmp_path, name):
    noisy = f"\n> shop@1.0.0 test\n> playwright test\n\n{SAMPLES[name]}\nnpm error code 1\n"
    assert observed(tmp_path / "out.txt", noisy) == observed(tmp_path / name, SAMPLES[name])


def test_a_report_that_another_tool_rewrote_reads_the_same(tmp_path):
    report = json.loads(SAMPLES["results.json"], parse_int=float)
    rewritten = observed(tmp_path / "a.json", dict(reversed(report.items())))
    assert rewritten == observed(tmp_path / "b.json", SAMPLES["results.json"])


def test_half_a_surrogate_pair_is_replaced(tmp_path):
    [observation] = observed(tmp_path / "run.json", run_record(title="cut \ud83d, whole 😀"))
    assert observation.case.title == "cut \ufffd, whole 😀"


def test_what_is_no_artefact_is_passed_over_in_a_folder_and_refused_by_name(tmp_path):
    others = [
        saved(tmp_path / "package.json", {"config": {"port": 1}}),
        saved(tmp_path / "results.json", {"score": 1}),
        saved(tmp_path / "unit.xml", '<testsuites name="vitest tests"><testsuite name="a.ts"/>'),
        saved(tmp_path / "photos.zip", zipped({"a.txt": "a"})),
        saved(tmp_path / "index.html", "<html></html>"),
        saved(tmp_path / "steps.jsonl", (SMALL / "steps.jsonl").read_bytes()),
        tmp_path / "pipe",
        tmp_path / "loop",
    ]
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "again").symlink_to(tmp_path)
    for name in ("node_modules/x/run.json", ".git/run.json", ".qamem/run.json", "a.md", "a.py"):
        saved(tmp_path / name, RECORD)
    harvest = harvest_of(tmp_path)
    assert harvest.observations == harvest.rejected == []
    named = [*others, tmp_path / "absent"]
    assert [path for path, _ in harvest_of(*named).rejected] == list(map(str, named))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("results.json", SAMPLES["results.json"][:4000], "the report ends early"),
        ("results.json", "", "empty"),
        ("results.json", "{not json", "damaged"),
        ("junit.xml", SAMPLES["junit.xml"][:900], "the report ends early"),
        ("run.json", SAMPLES["run.json"].replace("false", "False"), "not valid JSON"),
        ("run.json", SAMPLES["run.json"][:-2] + ",}", "not valid JSON"),
        ("trace.zip", zipped({"test.trace": "{}"})[:60], "cut short or damaged"),
        ("trace.zip", "<html>Sign in</html>", "damaged"),
        ("a.json", json_report("/ci", duration=1e99), "duration"),
        ("a.json", json_report("/ci", startTime="1970-01-01T00:00:00Z"), "years 2000 and 2100"),
        ("a.json", json_report("/ci", retry=-1), "retry"),
        ("a.json", '{"config": {"rootDir": "/"}, "suites": ' + "[" * 100_000, "too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_artefact_is_refused_and_its_neighbour_kept(tmp_path, name, content, said):
    broken = saved(tmp_path / "shard" / name, content)
    saved(tmp_path / "good.json", RECORD)
    harvest = harvest_of(tmp_path)
    [(path, reason)] = harvest.rejected
    assert (path, len(harvest.observations)) == (str(broken), 1)
    assert said in reason
    assert reason.endswith("Nothing was stored from it.")


def test_a_path_in_a_zip_is_only_a_name(tmp_path):
    entries = {"../../out.json": json.dumps(RECORD), f"{tmp_path}/abs.json": json.dumps(RECORD)}
    archive = saved(tmp_path / "a/b/results.zip", zipped(entries))
    assert len(harvest_of(archive).observations) == 1
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [archive]


def test_a_zip_that_expands_too_far_is_refused_unread(tmp_path):
    bomb = zipped({"test.trace": bytes(limits.EXPANSION_EXEMPT_BYTES + 1)})
    assert "would expand" in reason_for(saved(tmp_path / "trace.zip", bomb))
    half = zipped({"a.bin": bytes(limits.EXPANSION_EXEMPT_BYTES // 2)})
    assert "would expand" in reason_for(saved(tmp_path / "b.zip", zipped({"1": half, "2": half})))


def test_zips_nested_too_deeply_are_refused(tmp_path):
    content = json.dumps(RECORD)
    for _ in range(limits.ARCHIVE_DEPTH):
        content = zipped({"inner": content})
    assert observed(tmp_path / "a.zip", content)
    assert "nested past" in reason_for(saved(tmp_path / "a.zip", zipped({"inner": content})))


def test_a_zip_whose_reads_have_no_bound_is_refused(tmp_path):
    packed = zipped({"run.json": json.dumps(RECORD)}, zipfile.ZIP_BZIP2)
    assert "Unpack it" in reason_for(saved(tmp_path / "a.zip", packed))


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("ARCHIVE_ENTRIES", zipped(dict.fromkeys("abc", ""))),
        ("DOCUMENT_BYTES", SAMPLES["results.json"]),
        ("LINE_BYTES", SAMPLES["report.jsonl"]),
    ],
    ids=["entries", "document", "line"],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 2)
    assert "limit" in reason_for(saved(tmp_path / "input", content))


def damaged(data, chance):
    start = chance.randrange(len(data))
    end = start + chance.choice([0, 1, 3, 40, len(data)])
    return data[:start] + chance.choice([b"", b"\0", b"\xff", b'"', b"-1", b"9" * 30]) + data[end:]


def with_a_wrong_value(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = with_a_wrong_value(value[key], chance)
        return value
    return chance.choice([None, [], {}, "", "..", "/", "\0", "x" * 5000, -1, 1e308, 10**30, True])


def assert_read_or_refused_with_a_cause(path):
    harvest = harvest_of(path)
    assert not [reason for _, reason in harvest.rejected if "could not make sense" in reason]
    assert not (harvest.rejected and harvest.observations)
    for each in harvest.observations:
        assert limits.EARLIEST_MS <= each.at <= limits.LATEST_MS
        assert not [path for path in each.scripts if path.startswith(("/", "../"))]


@pytest.mark.parametrize("name", [*SAMPLES, "run.zip"])
def test_damaged_bytes_never_crash_a_reader(tmp_path, name):
    chance = random.Random(name)
    data = SAMPLES[name].encode() if name in SAMPLES else zipped({"a": SAMPLES["run.json"]})
    for _ in range(times(60, 600)):
        assert_read_or_refused_with_a_cause(saved(tmp_path / name, damaged(data, chance)))


@pytest.mark.parametrize("sample", [RECORD, json_report("/ci", errors=[{"message": MISSING}])])
def test_wrong_values_never_crash_a_reader(tmp_path, sample):
    chance = random.Random(7)
    for _ in range(times(300, 3000)):
        value = with_a_wrong_value(json.loads(json.dumps(sample)), chance)
        assert_read_or_refused_with_a_cause(saved(tmp_path / "a.json", json.dumps(value)))
