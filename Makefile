# Each target does its own set-up. Only Python 3.11 or newer has to be there.

PYTHON ?= python3
WORKERS ?= auto
UV := $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin
export UV_PROJECT_ENVIRONMENT := $(CURDIR)/.venv
unexport VIRTUAL_ENV
# Tests start Python a thousand times. Without bytecode, each start compiles all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test soak bench bench-recall peer lint reference screenshot environment parts

demo: parts
	@$(BIN)/qamem demo

test: parts
	@$(BIN)/python -m tests.support.mysql
	@$(BIN)/python -m tests.support.pooler
	@$(BIN)/python -m tests.support.actionlint
	@if command -v npm >/dev/null; then npm ci --prefix tests/suites/js --no-audit --no-fund; fi
	$(BIN)/pytest -n $(WORKERS) --maxprocesses 8 --dist loadfile $(TESTS)

# The tests of faults and the fuzz tests, with larger counts. It prints where each kill fell.
FUZZED := tests/evidence/test_input.py tests/evidence/test_trace_damage.py tests/domain/test_locators.py
soak: parts
	QAMEM_TEST_SOAK=1 $(BIN)/pytest -n $(WORKERS) --maxprocesses 8 --dist worksteal \
	  --timeout 3600 -raP tests/faults $(FUZZED)

# Its large stores are built on the first run, and kept in .bench/. ROWS picks some of the rows.
bench: peer
	$(BIN)/python -m benchmarks.ratios $(ROWS)

bench-recall: peer
	$(BIN)/python -m benchmarks.recall

peer: parts
	@$(UV) sync --frozen --python $(PYTHON) --group bench --compile-bytecode

lint: environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: environment
	$(BIN)/python -m tests.support.reference
	$(BIN)/python -P scripts/recorder_rules.py

screenshot: parts
	$(BIN)/python -P scripts/screenshot.py

parts: environment
	@$(BIN)/python -P -m qamem.pg_index.fetch
	@sh scripts/chromium.sh $(BIN)/python

environment: | $(UV)
	@$(UV) sync --frozen --python $(PYTHON)

# Debian's Python may lack pip or venv, but seldom both.
.tools/bin/uv:
	@echo "Installing uv into .tools/"
	@$(PYTHON) -m pip install --quiet --upgrade --target .tools uv \
	  || { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; } \
	  || { echo "Install pip (on Debian: apt install python3-pip) or uv, then run make again."; exit 1; }
