"""What runs inside a user's test process: a Playwright reporter and a pytest plugin.

Both listen to the messages between Playwright's client and its server. That protocol is the same
in JavaScript and Python and moves far less than either client's private modules, and a listener
on it adds no frame to a stack, so errors and step locations stay as they were.

    reporter.cjs, worker.cjs | plugin.py    what the runner knows: the test, and how it ended
    attempt.cjs                             the same, from a worker that has no reporter
    tap.cjs                  | tap.py       the calls and navigations of one connection
    redaction.cjs            | redaction.py what must not reach the disk
    recording.cjs            | recording.py one attempt's events, and the scripts on its stacks
    spool.cjs                | spool.py     one file for each attempt
    page.js, rules.json                     shared: the script in the page, and the allow-lists
    secret_rules.json                       generated from `domain.privacy`

They only write down what happened. `domain.timeline` decides what it means.

This folder is copied into other environments under the name `qamem_capture`. So it imports
nothing else of qamem, and its Python runs on 3.8.
"""

from typing import Any


def pytest_configure(config: Any) -> None:
    """Whatever goes wrong in loading the plugin, the tests still run."""
    try:
        from .plugin import register

        register(config)
    except Exception as fault:
        import sys

        print(f"qamem: this run is not recorded: {fault}", file=sys.stderr)
