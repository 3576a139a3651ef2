"""Sessions, weighed again whenever a report on one or a run that it cites comes or goes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qamem.domain.learning.extraction import Sighting
from qamem.domain.learning.sessions import WeighedSession, added_up, weigh
from qamem.domain.records import Session
from qamem.domain.runs import run_id
from qamem.rollups.codec import inflate
from qamem.rollups.ledger import Ledger
from qamem.rollups.runs import RunChanges
from qamem.rollups.view import View


class SessionRow(NamedTuple):
    id: str
    at: int
    sequence: str | None
    merit: float
    verified: bool
    consulted: bool
    reused: int
    saved: int

    @classmethod
    def of(cls, weighed: WeighedSession) -> "SessionRow":
        session = weighed.session
        return cls(
            id=session.session,
            at=session.at,
            sequence=weighed.sequence,
            merit=weighed.merit,
            verified=bool(weighed.verified_by),
            consulted=session.consulted,
            reused=len(session.reused),
            saved=sum(call.from_memory for call in session.calls),
        )


def reweigh(view: View, ledger: Ledger, reports: Sequence[Session], runs: RunChanges) -> None:
    """`reports` are those that became live or stopped being so."""
    db = view.db
    rows = [(report.session, report.key) for report in reports]
    db.executemany("INSERT OR IGNORE INTO session_reports VALUES (?, ?)", rows)
    cited = [(run, report.session) for report in reports for run in report.runs]
    db.executemany("INSERT OR IGNORE INTO session_runs VALUES (?, ?)", cited)
    changed = {report.session for report in reports}
    for key in (key for run in (*runs.before, *runs.after) for key in run.observations):
        citing = db.execute("SELECT session FROM session_runs WHERE alias = ?", (run_id(key),))
        changed.update(session for [session] in citing)
    for session in sorted(changed):
        _replace(view, ledger, session)


def weighed_session(
    view: View, session: str, queued: Iterable[Session] = ()
) -> WeighedSession | None:
    """A session by its stored reports, and any that are still waiting for a commit."""
    rows = view.db.execute(
        "SELECT body FROM session_reports JOIN records USING (key) WHERE session = ? AND live",
        (session,),
    )
    own = [report for report in queued if report.session == session]
    reports = {report.key: report for report in (*(inflate(b, Session) for [b] in rows), *own)}
    if not reports:
        return None
    whole = added_up(reports.values())
    return weigh(whole, [view.run(each) for each in whole.runs])


def all_sessions(view: View, queued: Iterable[Session]) -> list[SessionRow]:
    """Newest first."""
    query = f"SELECT {', '.join(SessionRow._fields)} FROM sessions"
    rows = {row[0]: SessionRow._make(row) for row in view.db.execute(query)}
    for report in queued:
        if weighed := weighed_session(view, report.session, [report]):
            rows[report.session] = SessionRow.of(weighed)
    return sorted(rows.values(), key=lambda row: (-row.at, row.id))


def _replace(view: View, ledger: Ledger, session: str) -> None:
    db = view.db
    db.execute("DELETE FROM sessions WHERE id = ?", (session,))
    old = db.execute("DELETE FROM episodes WHERE session = ? RETURNING episode, run", (session,))
    for episode_id, run in old.fetchall():
        # Sessions can share an episode and a run, and the run then counts once.
        shared = "SELECT 1 FROM episodes WHERE (episode, run) = (?, ?)"
        if not db.execute(shared, (episode_id, run)).fetchone():
            ledger.put(f"{episode_id}:{run}", [])
    weighed = weighed_session(view, session)
    if weighed is None:
        return
    db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", SessionRow.of(weighed))
    if episode := weighed.episode:
        for run in filter(None, map(view.run, weighed.verified_by)):
            db.execute("INSERT INTO episodes VALUES (?, ?, ?)", (session, episode.id, run.id))
            cited = ledger.citations([Sighting(episode, "support", run)], run)
            ledger.put(f"{episode.id}:{run.id}", cited)
