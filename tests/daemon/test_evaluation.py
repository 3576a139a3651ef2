import json
import re

import pytest

from qamem.daemon.evaluation import figures, shipped
from qamem.daemon.evaluation.labels import read_questions
from qamem.domain.errors import InputError
from tests.support.beliefs import saved
from tests.support.postgres import shared_dsn
from tests.support.records import record, step

PAY, COUPON = step("click", "#pay"), step("fill", "#coupon", page="/orders/17")
QUESTIONS = [
    {"question": "pay", "answers": [{"page": "/cart", "locator": "#pay"}]},
    {
        "question": "coupon",
        "kind": "café",
        "answers": [{"page": "http://shop.test/orders/9", "locator": 'page.locator("#coupon")'}],
    },
    {"question": "newsletter", "answers": []},
]


def lines(questions):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in questions)


def evaluate(workspace, questions=QUESTIONS, **arguments):
    path = workspace.write("questions.jsonl", lines(questions))
    return workspace.operate("evaluate", path=str(path), **arguments)


@pytest.fixture
def shop(local):
    scripts = saved(local, "tests/checkout.spec.ts", "page.click('#pay'); page.fill('#coupon')")
    local.ingest_records(*(record(PAY, COUPON, scripts=scripts) for _ in range(2)))
    return local


def test_the_tuning_half_keeps_its_figures():
    """Never the reported half: a floor on it would make it a target."""
    with shipped.scratch_memory({"QAMEM_PG_DSN": shared_dsn()}) as memory:
        found = figures.evaluate(memory, memory.workspace.root, shipped.questions("tuning"))
    assert found.learnings >= 500
    assert found.questions + len(shipped.questions("reported")) >= 150
    assert (found.degraded, found.unmatched) == ([], [])
    hybrid = found.modes["hybrid"]
    # A question or two under `qamem eval --tuning`, since processors round differently.
    assert hybrid.recall_at5 >= 0.9
    assert hybrid.mrr >= 0.8
    assert hybrid.empty_when_unanswerable >= 0.27
    assert found.kinds["exact"].mrr >= 0.97
    for mode in found.modes.values():
        assert (mode.grounding, mode.stale_exposure) == (1, 0)
        assert hybrid.recall_at5 >= mode.recall_at5
        assert hybrid.mrr >= mode.mrr


def test_it_answers_as_of_a_commit_and_leaves_no_trace(shop):
    then = shop.memory.store.head()
    shop.ingest_records(*(record(step("click", "#pay", ok=False)) for _ in range(2)))
    head = shop.memory.store.head()
    typed = [{"question": "pay", "answers": [{"type": "stable_locator", "locator": "#pay"}]}]
    assert evaluate(shop, typed, asOf=then)["modes"]["lexical"]["mrr"] == 1
    assert evaluate(shop, typed)["modes"]["lexical"]["mrr"] == 0
    assert shop.memory.store.head() == head
    assert not (shop.root / ".qamem/recalls.jsonl").exists()


def test_each_figure_counts_what_the_labels_say(shop):
    [pay] = shop.call("memory_recall", query="pay", limit=1)["items"]
    found = evaluate(
        shop,
        [
            *QUESTIONS,
            {"question": "pay", "answers": [pay["id"]], "avoid": [{"contains": "COUPON"}]},
            {"question": "pay", "answers": [{"locator": "#mistyped"}]},
            {"question": "pay", "answers": []},
        ],
    )
    assert found["modes"]["hybrid"] == {
        "recallAt5": 0.75,
        "mrr": 0.75,
        "grounding": 1,
        "staleExposure": 1,
        "emptyWhenUnanswerable": 0.5,
        "servedBy": "lexical",
    }
    assert (found["unmatched"], len(found["misses"])) == (["pay"], 2)
    assert found["kinds"]["café"]["questions"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    plain, other = tmp_path / "plain.jsonl", tmp_path / "saved.json"
    plain.write_text(lines(QUESTIONS), encoding="utf-8")
    array = json.dumps(QUESTIONS, indent=2, ensure_ascii=False)
    other.write_bytes(array.replace("\n", "\r\n").encode(encoding))
    assert read_questions(other) == read_questions(plain)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "holds no questions"),
        ('\n{"question": "a", "answers": [', "line 2: not valid JSON"),
        ('[{"question": "a"}]', "question 1: object missing required field `answers`"),
        ('{"question": " ", "answers": []}', "`question` is blank"),
        ('{"question": "a", "answers": [{}]}', "names nothing"),
        ('{"question": "a", "answers": [{"selector": "#a"}]}', "unknown field `selector`"),
        ('{"question": "a", "answers": [{"type": "locator"}]}', "one of stable_locator, "),
        ('{"question": "a", "answers": [{"locator": "getByRole("}]}', "line 1: "),
        ("[" * 100_000, "too deep"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, text, complaint):
    path = tmp_path / "questions.jsonl"
    path.write_text(text)
    with pytest.raises(InputError, match=f"questions.jsonl: .*{re.escape(complaint)}"):
        read_questions(path)


def test_the_command_measures_a_file_and_needs_no_store_for_the_shipped_set(live):
    assert live.json("eval")["modes"]["lexical"]["staleExposure"] == 0
    assert not (live.root / ".qamem").exists()
    live.ingest_records(record(PAY, COUPON), record(PAY, COUPON))
    shown = live.cli("eval", live.write("questions.jsonl", lines(QUESTIONS))).stdout
    assert re.search(r"hybrid \(as lexical\) +1.000 +1.000 +100.0% +0 +100%", shown)
