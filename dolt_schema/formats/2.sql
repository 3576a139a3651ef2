-- Format 2. It only adds, so every row of format 1 stays as it is.

ALTER TABLE test_runs ADD COLUMN viewport LONGTEXT;
ALTER TABLE test_runs ADD COLUMN later_failures LONGTEXT;
ALTER TABLE test_runs ADD COLUMN failed_requests LONGTEXT;
ALTER TABLE test_runs ADD COLUMN mocks LONGTEXT;
ALTER TABLE test_runs ADD COLUMN preconditions LONGTEXT;
ALTER TABLE test_runs ADD COLUMN uncommitted LONGTEXT;

ALTER TABLE selector_history ADD COLUMN part VARCHAR(32);
ALTER TABLE selector_history ADD COLUMN call_stack LONGTEXT;
ALTER TABLE selector_history ADD COLUMN element_regions LONGTEXT;
