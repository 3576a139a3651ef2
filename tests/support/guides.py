"""Follows a page of the manual as its reader would, one section at a time."""

import os
import re
from pathlib import Path

from tests.support.workspaces import QAMEM

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)


def blocks(text, *languages):
    return [(language, body) for language, body in _BLOCK.findall(text) if language in languages]


def assert_shows(shown, printed):
    """The manual may leave lines out, or their ends. Ids, hashes and spacing may differ."""

    def steady(text):
        return " ".join(re.sub(r"\b(?:[a-z]+_)?[0-9a-f]{8,}\b", "", text).split())

    assert [line for line in shown.splitlines() if steady(line) not in steady(printed)] == [], (
        printed
    )


class Guide:
    def __init__(self, page, scenario):
        self.text = (ROOT / page).read_text()
        self._scenario = scenario
        sections = (part.partition("\n") for part in self.text.split("\n## ")[1:])
        self.unread = {title: body for title, _, body in sections if blocks(body, "sh", "console")}
        scenario.environ |= {
            "PATH": f"{Path(QAMEM).parent}{os.pathsep}{os.environ['PATH']}",
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        }

    def follow(self, title):
        """An `sh` block must succeed. A `console` block must print what it shows."""
        for language, body in blocks(self.unread.pop(title), "sh", "console"):
            if language == "sh":
                self._run(body, must_succeed=True)
                continue
            for exchange in re.split(r"^\$ ", body, flags=re.M)[1:]:
                command, _, shown = exchange.partition("\n")
                assert_shows(shown, self._run(command, must_succeed=not shown))

    def _run(self, script, must_succeed):
        done = self._scenario.shell("bash", "-ec", script)
        assert done.returncode == 0 or not must_succeed, done.stdout + done.stderr
        return done.stdout + done.stderr
