-- Everything here follows from the store's commits, except the last two tables and `meta`.
-- Any change to this file rebuilds the rollups, so it needs no migration.

CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL);

-- The chain of commits that these rollups have passed through.
CREATE TABLE positions (position INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, at INTEGER NOT NULL);

-- Values that repeat, each kept once and never deleted.

-- An observation or a run, less its time and its revision. `runs` counts the live ones.
CREATE TABLE shapes (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, runs INTEGER DEFAULT 0, body BLOB);
-- A git commit, its branch, and any uncommitted edits.
CREATE TABLE revisions (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, body BLOB);
-- Each way that a fact has been described.
CREATE TABLE wordings (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, body BLOB);
-- Of wordings, or of paths.
CREATE TABLE lists (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, body BLOB);
-- `files` lists the paths, if the content of each is known.
CREATE TABLE script_sets (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, files INTEGER, body BLOB);
CREATE TABLE script_files (path TEXT, scripts INTEGER, PRIMARY KEY (path, scripts)) WITHOUT ROWID;
-- `name` is the case's own id, and `test` the one that it would have without its project.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, digest BLOB UNIQUE, name TEXT, test TEXT, spec TEXT, folded TEXT,
    title TEXT, body BLOB
);
CREATE INDEX cases_by_spec ON cases (spec, folded);
CREATE INDEX cases_by_test ON cases (test);

-- Records and runs.

CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    position INTEGER NOT NULL,
    live INTEGER NOT NULL,
    body BLOB NOT NULL,
    shape INTEGER,
    revision INTEGER
);
CREATE INDEX records_by_kind ON records (kind, position);
CREATE TABLE retractions (target TEXT, decision TEXT, PRIMARY KEY (target, decision)) WITHOUT ROWID;

-- Live observations. `alias` is the run id that each lends; `run` is the one in use.
CREATE TABLE observations (
    record INTEGER PRIMARY KEY, join_key INTEGER NOT NULL, starts INTEGER NOT NULL,
    ends INTEGER NOT NULL, alias TEXT NOT NULL, run TEXT
);
CREATE INDEX observations_by_time ON observations (join_key, ends);
CREATE INDEX observations_by_alias ON observations (alias);

CREATE TABLE runs (
    id TEXT NOT NULL UNIQUE,
    case_id INTEGER NOT NULL,
    spec INTEGER NOT NULL,
    at INTEGER NOT NULL,
    attempt INTEGER,
    duration_ms INTEGER NOT NULL,
    -- 2: it passed and has steps. 1: it passed. -1: it failed. 0: anything else.
    grade INTEGER NOT NULL,
    -- 1: it ended as expected. -1: it did not. 0: it was skipped or cut short.
    outcome INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    scripts INTEGER NOT NULL,
    shape INTEGER NOT NULL,
    observations TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (at);
CREATE INDEX runs_by_spec ON runs (spec, at);
CREATE INDEX runs_by_case ON runs (case_id, grade, at);
CREATE INDEX runs_by_revision ON runs (revision, scripts, grade);

CREATE TABLE origins (origin TEXT PRIMARY KEY, runs INTEGER NOT NULL) WITHOUT ROWID;

-- What templates are learned from, with the number of live shapes that give each.
CREATE TABLE clues (digest BLOB PRIMARY KEY, body BLOB NOT NULL, shapes INTEGER NOT NULL);
CREATE TABLE shape_pages (page TEXT, shape INTEGER, PRIMARY KEY (page, shape)) WITHOUT ROWID;

-- Marks. `listed`: a tally needs each run that cites the set, and not just the latest few.

CREATE TABLE mark_sets (
    id INTEGER PRIMARY KEY, digest BLOB UNIQUE, case_id INTEGER, listed INTEGER, body BLOB
);
CREATE INDEX sets_by_case ON mark_sets (case_id);
-- `place` is where a citation's list of wordings has this fact.
CREATE TABLE members (
    fact TEXT, mark TEXT, weight INTEGER NOT NULL, mark_set INTEGER, place INTEGER NOT NULL,
    PRIMARY KEY (fact, mark_set, mark)
) WITHOUT ROWID;
CREATE INDEX members_by_set ON members (mark_set);
-- It stands from the position `since` until before `until`. See `ledger.Citation` for the rest.
CREATE TABLE citations (
    origin INTEGER NOT NULL, since INTEGER NOT NULL, until INTEGER, mark_set INTEGER NOT NULL,
    wordings INTEGER NOT NULL, at INTEGER NOT NULL, run TEXT NOT NULL, scripts INTEGER,
    revision INTEGER, passed_with INTEGER
);
CREATE INDEX citations_by_origin ON citations (origin);
CREATE INDEX citations_by_set ON citations (mark_set, at);
CREATE INDEX citations_by_arrival ON citations (since);
CREATE INDEX citations_by_departure ON citations (until) WHERE until IS NOT NULL;
CREATE TABLE mark_set_scripts (
    scripts INTEGER, mark_set INTEGER, PRIMARY KEY (scripts, mark_set)
) WITHOUT ROWID;

-- Every fact that ever had an id. The counts are over all lines of history, and null with no marks.
-- `described` is the wording that search has of it.
CREATE TABLE facts (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    page TEXT,
    locator TEXT,
    wording INTEGER NOT NULL,
    described INTEGER,
    broken INTEGER,
    support INTEGER,
    held INTEGER,
    last_seen INTEGER
) WITHOUT ROWID;
CREATE INDEX facts_best ON facts (type, broken, support DESC, held DESC, last_seen DESC);
CREATE INDEX facts_by_page ON facts (type, page);
CREATE INDEX facts_by_locator ON facts (locator) WHERE locator IS NOT NULL;

-- The families of merged facts, as JSON, at each position that changed them.
CREATE TABLE merges (position INTEGER PRIMARY KEY, members TEXT NOT NULL);

-- What live pages have said of locators, retracted or not.
CREATE TABLE probes (locator TEXT, at INTEGER, key TEXT, PRIMARY KEY (locator, at, key)) WITHOUT ROWID;

CREATE TABLE session_reports (session TEXT, key TEXT, PRIMARY KEY (session, key)) WITHOUT ROWID;
CREATE TABLE session_runs (alias TEXT, session TEXT, PRIMARY KEY (alias, session)) WITHOUT ROWID;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, at INTEGER NOT NULL, sequence TEXT, merit REAL NOT NULL,
    verified INTEGER NOT NULL, consulted INTEGER NOT NULL, reused INTEGER NOT NULL,
    saved INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE episodes (session TEXT, episode TEXT, run TEXT, PRIMARY KEY (session, run)) WITHOUT ROWID;
CREATE INDEX episodes_by_run ON episodes (episode, run);

-- What a note may cite: the ids, attributes, locators and pages that facts have had.
CREATE TABLE anchors (kind TEXT, value TEXT, fact TEXT, PRIMARY KEY (kind, value, fact)) WITHOUT ROWID;

-- What search may find, in any line. A row with no text tells a mirror that the learning is gone.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, position INTEGER NOT NULL,
    type TEXT NOT NULL, page TEXT, text TEXT
);
CREATE INDEX documents_by_position ON documents (position);
CREATE VIRTUAL TABLE lexicon USING fts5 (terms);

-- The journal's edits, for questions about the past.
CREATE TABLE edits (
    checkout TEXT, path TEXT, position INTEGER, at INTEGER NOT NULL, before TEXT, after TEXT,
    PRIMARY KEY (checkout, path, position)
) WITHOUT ROWID;

-- Each cited script's content when its checkout was last looked at, to notice edits made since.
CREATE TABLE seen_scripts (
    checkout TEXT, path TEXT, hash TEXT, PRIMARY KEY (checkout, path)
) WITHOUT ROWID;

-- Locators that the scripts of their runs did not spell out. No edit shows that one has gone.
CREATE TABLE computed_locators (locator TEXT PRIMARY KEY) WITHOUT ROWID;
