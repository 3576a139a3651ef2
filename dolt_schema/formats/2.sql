-- Format 2. It only adds, so every row of format 1 stays as it is.

ALTER TABLE test_runs ADD COLUMN viewport LONGTEXT;
ALTER TABLE test_runs ADD COLUMN later_failures LONGTEXT;
ALTER TABLE test_runs ADD COLUMN failed_requests LONGTEXT;
ALTER TABLE test_runs ADD COLUMN mocks LONGTEXT;
ALTER TABLE test_runs ADD COLUMN preconditions LONGTEXT;
ALTER TABLE test_runs ADD COLUMN uncommitted LONGTEXT;

ALTER TABLE selector_history ADD COLUMN part VARCHAR(32);
ALTER TABLE selector_history ADD COLUMN argument LONGTEXT;
ALTER TABLE selector_history ADD COLUMN agent_words LONGTEXT;
ALTER TABLE selector_history ADD COLUMN call_stack LONGTEXT;
ALTER TABLE selector_history ADD COLUMN element_regions LONGTEXT;

-- A run that did not fail is a short row. These three name what it shares with other runs, and the
-- columns that they stand for are NULL. Its steps have the `steps_id` as their `test_run_id`.
ALTER TABLE test_runs ADD COLUMN steps_id VARCHAR(255);
ALTER TABLE test_runs ADD COLUMN details_id VARCHAR(255);
ALTER TABLE test_runs ADD COLUMN environment_id VARCHAR(255);

CREATE TABLE IF NOT EXISTS run_details (
    id VARCHAR(255) NOT NULL,
    spec_path LONGTEXT NOT NULL,
    title LONGTEXT NOT NULL,
    playwright_project LONGTEXT NOT NULL,
    title_groups LONGTEXT,
    alias LONGTEXT,
    scripts LONGTEXT,
    visits LONGTEXT,
    transitions LONGTEXT,
    viewport LONGTEXT,
    mocks LONGTEXT,
    preconditions LONGTEXT,
    failed_requests LONGTEXT,
    PRIMARY KEY (id)
);

CREATE TABLE IF NOT EXISTS run_environments (
    id VARCHAR(255) NOT NULL,
    origin LONGTEXT,
    git_commit LONGTEXT,
    git_branch LONGTEXT,
    uncommitted LONGTEXT,
    PRIMARY KEY (id)
);
