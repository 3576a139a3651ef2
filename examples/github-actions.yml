# A team's memory in CI. Copy this to .github/workflows/, and set, for the repository:
#   the variable QA_MEMORY_URL   the remote, such as a doltlite database on DoltHub
#   the variable QAMEM_PACKAGE   what pip should install: a wheel's URL, or git+https://...
#   the secret   QAMEM_KEY       the content of ~/.doltlite/creds/<id>.jwk, from `qamem remote key`
#   the variable QAMEM_KEY_ID    that <id>
name: Playwright

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  QAMEM_INDEX: "false" # no job here searches, so none needs Postgres or the model
  QA_MEMORY_URL: ${{ vars.QA_MEMORY_URL }}
  QAMEM_PACKAGE: ${{ vars.QAMEM_PACKAGE }}
  QAMEM_KEY_ID: ${{ vars.QAMEM_KEY_ID }}

defaults:
  run:
    shell: bash

jobs:
  # Each shard records its own runs. It never sees the remote or the key.
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install
        run: |
          pipx install "$QAMEM_PACKAGE"
          npm ci
          npx playwright install --with-deps chromium
      - name: Run the tests
        run: |
          qamem init
          qamem run -- npx playwright test --shard "$SHARD/$SHARDS"
      - name: Export the runs
        if: ${{ !cancelled() }} # a failed test is worth remembering too
        run: qamem export -o "$RUNNER_TEMP/runs-$SHARD.jsonl"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: runs-${{ matrix.shard }}
          path: ${{ runner.temp }}/runs-*.jsonl
          retention-days: 1

  # One job adds them to the team's memory, without cloning it. A fork's pull request has no key.
  remember:
    needs: test
    if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: runs-*
          merge-multiple: true
          path: ${{ runner.temp }}
      - name: Install
        run: pipx install "$QAMEM_PACKAGE"
      - name: Sign in
        env:
          QAMEM_KEY: ${{ secrets.QAMEM_KEY }}
        run: |
          umask 077
          mkdir -p ~/.doltlite/creds
          printenv QAMEM_KEY > ~/.doltlite/creds/"$QAMEM_KEY_ID.jwk"
      - name: Send the runs
        run: |
          cat "$RUNNER_TEMP"/runs-*.jsonl | qamem import
          qamem send "$QA_MEMORY_URL"

  # A pull request is told what it changed, and whether its edits to tests are sound.
  summary:
    needs: remember
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.remember.result == 'success' }}
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # runs are judged by git history
      - uses: actions/cache@v4 # so that only a pull request's first summary clones
        with:
          path: .qamem
          key: qamem-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: qamem-
      - name: Install
        run: pipx install "$QAMEM_PACKAGE"
      - name: Sign in
        env:
          QAMEM_KEY: ${{ secrets.QAMEM_KEY }}
        run: |
          umask 077
          mkdir -p ~/.doltlite/creds
          printenv QAMEM_KEY > ~/.doltlite/creds/"$QAMEM_KEY_ID.jwk"
      - name: Write the summary
        run: |
          if [ -e .qamem/memory.db ]; then qamem pull; else qamem clone "$QA_MEMORY_URL"; fi
          status=0
          qamem review --markdown "$BASE" >> "$GITHUB_STEP_SUMMARY" || status=$?
          qamem diff --markdown --base "$BASE" >> "$GITHUB_STEP_SUMMARY"
          qamem stop
          exit "$status"
