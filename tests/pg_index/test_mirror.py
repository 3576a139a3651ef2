import secrets
import zlib
from contextlib import ExitStack, closing

import numpy as np
import psycopg
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qamem.domain.errors import UnavailableError
from qamem.domain.search.questions import Filter, Question
from qamem.domain.search.terms import terms
from qamem.pg_index import search
from qamem.pg_index.mirror import EXACT_UP_TO, Document, Mirror
from qamem.pg_index.schema import Replica
from tests.support import pooler
from tests.support.postgres import shared_dsn

EVERYTHING = Filter()
_SPACE = np.random.default_rng(0).normal(size=(12, 384))


def embed(text):
    """A cheap, repeatable vector. The model has its own tests."""
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=12) @ _SPACE
    return (vector / np.linalg.norm(vector)).astype("float32")


def doc(id_, text, page="/cart", kind="stable_locator"):
    return Document(id_, kind, page, text)


def fill(mirror, documents):
    mirror.apply(documents, [], "filled")
    while mirror.embed_some(lambda texts: map(embed, texts), 500):
        pass
    mirror.build_graph()
    return mirror


def by_words(mirror, text, only=EVERYTHING, depth=10):
    question = Question.of(text)
    wording = question.wording(mirror.rarity(question.counted))
    found = search.search(mirror, wording, None, only, depth)
    return [match.id for match in sorted(found, key=lambda m: (-m.coverage, m.length))]


def nearest(mirror, text, only=EVERYTHING):
    return {match.id for match in search.search(mirror, None, embed(text), only, 10)}


def admin(statement):
    with psycopg.connect(shared_dsn(), autocommit=True) as connection:
        connection.execute(statement)


def new_role(*, team=None):
    name = "role_" + secrets.token_hex(4)
    admin(f"CREATE ROLE {name} LOGIN; GRANT CREATE ON DATABASE postgres TO {name}")
    if team:
        admin(f"GRANT {team} TO {name}")
    return name


@pytest.fixture(scope="module")
def make_mirror():
    with ExitStack() as stack:

        def make(project="shop", name=None, team="", role="qamem"):
            replica = Replica(project, name or secrets.token_hex(8), team)
            return stack.enter_context(closing(Mirror(f"{shared_dsn()} user={role}", replica)))

        yield make


@pytest.fixture(scope="module")
def large(make_mirror):
    colours, things = ["red", "green", "blue", "black", "white"], ["mug", "pan", "jar", "pot"]
    documents = [
        doc(f"big{n}", f"button {colours[n % 5]} {things[n % 4]} {n}", page=f"/p{n % 100}")
        for n in range(EXACT_UP_TO + 400)
    ]
    documents.append(doc("three", "button red mug jar", page="/rare", kind="insight"))
    return fill(make_mirror("large"), documents), documents


def test_a_whole_question_finds_a_selector_by_its_rarest_word(make_mirror):
    others = [doc(f"o{n}", f"locator('#item{n}-btn') on /cart") for n in range(9)]
    mirror = fill(make_mirror(), [*others, doc("save", "getByTestId('saveDraft')")])
    assert by_words(mirror, "What passed for the draft button in the cart?")[0] == "save"


def test_a_vector_is_kept_for_as_long_as_its_text(make_mirror):
    mirror = fill(make_mirror(), [doc("a", "one"), doc("b", "two")])
    mirror.apply([doc("a", "one", page="/moved"), doc("b", "three")], [], "next")
    assert mirror.pending() == 1
    assert nearest(mirror, "one") == {"a"}
    assert by_words(mirror, "three") == ["b"]


def test_a_feed_that_is_cut_short_leaves_the_cursor_and_can_be_followed_again(make_mirror):
    mirror = fill(make_mirror(), [doc("stray", "one")])
    feed = [(f"d{n}", "insight", None, "text") for n in range(1200)]

    def cut_short():
        yield from feed
        raise InterruptedError

    with pytest.raises(InterruptedError):
        mirror.follow(cut_short(), "end", whole=True)
    assert mirror.cursor() == "filled"
    mirror.follow(iter(feed), "end", whole=True)
    assert (mirror.cursor(), mirror.ids()) == ("end", {id_ for id_, *_ in feed})


def test_a_failed_batch_moves_neither_documents_nor_cursor(make_mirror):
    mirror = fill(make_mirror(), [doc("a", "one")])
    with pytest.raises(UnavailableError):
        mirror.apply([doc("b", "two")], ["a"], "not a \0 cursor")
    assert (mirror.ids(), mirror.cursor()) == ({"a"}, "filled")


_TEXTS = st.none() | st.lists(st.sampled_from(["pay", "cart", "it's\0", "x|y&!", "購入"])).map(
    " ".join
)


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.lists(st.dictionaries(st.sampled_from("abcd"), _TEXTS), max_size=5))
def test_term_counts_always_equal_a_recount(make_mirror, batches):
    mirror, held = make_mirror(), {}
    for batch in batches:
        changed = [doc(id_, text) for id_, text in batch.items() if text is not None]
        mirror.apply(changed, [id_ for id_, text in batch.items() if text is None], "")
        held = {id_: text for id_, text in (held | batch).items() if text is not None}
    every = [term for text in held.values() for term in terms(text)]
    rarity = mirror.rarity(terms("pay cart x y 購入"))
    mirror.close()
    assert rarity.documents == len(held)
    assert rarity.holding == {term: every.count(term) for term in every}


def test_common_terms_still_find_the_one_document_that_has_them_all(large):
    assert by_words(large[0], "red mug jar button")[0] == "three"


def test_the_graph_finds_the_exact_top_ten(large):
    mirror, documents = large
    vectors = np.array([embed(document.text) for document in documents])
    found = 0
    for question in map(str, range(30)):
        exact = {documents[row].id for row in np.argsort(-vectors @ embed(question))[:10]}
        found += len(exact & nearest(mirror, question))
    assert mirror.has_graph
    assert found >= 0.98 * 300


def test_filters_apply_before_the_cut(large):
    mirror, _ = large
    assert nearest(mirror, "anything", Filter(types=("insight",))) == {"three"}
    assert by_words(mirror, "button", Filter(pages=("/rare",))) == ["three"]
    assert len(nearest(mirror, "anything", Filter(pages=("/p7",)))) == 10
    assert len(nearest(mirror, "anything", Filter(types=("stable_locator",)))) == 10
    assert nearest(mirror, "anything", Filter(ids=())) == set()


def test_a_small_project_beside_a_large_one_gets_all_its_own_and_nothing_else(make_mirror, large):
    own = [doc(f"small{n}", document.text) for n, document in enumerate(large[1][:24])]
    small = fill(make_mirror("small"), own)
    for found in (nearest(small, large[1][99].text), by_words(small, "red button")):
        assert len(found) == 10
        assert set(found) <= {document.id for document in own}


def test_clones_of_one_project_keep_their_own_documents_and_cursors(make_mirror):
    fill(make_mirror("shared", "laptop"), [doc("a", "one")])
    clone = make_mirror("shared", "desktop")
    assert (clone.ids(), clone.cursor()) == (set(), "")
    assert make_mirror("shared", "laptop").ids() == {"a"}


def test_a_replica_that_changes_team_leaves_nothing_behind(make_mirror):
    old = fill(make_mirror(name="mover", team="old"), [doc("a", "one")])
    make_mirror(name="mover", team="new")
    with pytest.raises(UnavailableError):
        old.ids()


def test_a_team_reads_its_projects_and_row_security_stops_everyone_else(make_mirror):
    team = new_role()
    owner, mate, stranger = new_role(team=team), new_role(team=team), new_role()
    mirror = fill(make_mirror(team=team, role=owner), [doc("a", "one")])
    schema = mirror.replica.schema(owner)

    def run(role, statement):
        with psycopg.connect(f"{shared_dsn()} user={role}") as connection:
            return connection.execute(statement).rowcount

    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        run(stranger, f"SELECT FROM {schema}.documents")
    admin(f"GRANT pg_read_all_data, pg_write_all_data TO {stranger}, {mate}")
    for table in ("documents", "terms", "replica"):
        assert run(mate, f"SELECT FROM {schema}.{table}") == 1
        assert run(mate, f"DELETE FROM {schema}.{table}") == 0
        assert run(stranger, f"SELECT FROM {schema}.{table}") == 0
    assert by_words(mirror, "one") == ["a"]


def test_a_role_cannot_join_a_team_by_naming_it(make_mirror):
    with pytest.raises(UnavailableError, match="not in the team"):
        make_mirror(team=new_role(), role=new_role())


def test_a_role_that_may_not_create_is_told_the_grant(make_mirror):
    role = new_role()
    admin(f"REVOKE CREATE ON DATABASE postgres FROM {role}")
    with pytest.raises(UnavailableError, match="GRANT CREATE"):
        make_mirror(role=role)


@pytest.mark.skipif(not pooler.program(), reason="no PgBouncer; `make test` fetches Debian's")
def test_behind_a_transaction_pooler_it_works_and_leaves_nothing_to_other_clients(monkeypatch):
    monkeypatch.setattr("qamem.pg_index.mirror.EXACT_UP_TO", 20)
    state = """SELECT current_setting('search_path'), current_setting('enable_seqscan'),
        (SELECT count(*) FROM pg_prepared_statements), pg_backend_pid()"""
    with pooler.pooled(shared_dsn()) as dsn, ExitStack() as opened:
        others = [
            opened.enter_context(psycopg.connect(dsn, prepare_threshold=None)) for _ in range(2)
        ]

        def what_others_see():
            seen = sorted(other.execute(state).fetchone() for other in others)
            for other in others:
                other.commit()
            return seen

        before = what_others_see()
        assert before[0][-1] != before[1][-1], "each of the pool's two sessions"
        mirrors = {
            word: opened.enter_context(closing(Mirror(dsn, Replica(word, secrets.token_hex(8)))))
            for word in ("mug", "pan")
        }
        for word, mirror in mirrors.items():
            fill(mirror, [doc(f"{word}{n}", f"button {word} {n}") for n in range(30)])
        for word, mirror in [*mirrors.items()] * 3:
            assert mirror.has_graph and f"{word}7" in nearest(mirror, f"button {word} 7")
            assert {id_[:3] for id_ in by_words(mirror, "mug pan")} == {word}
        assert what_others_see() == before
