"""Remake docs/overview.png from the demo's data: `make screenshot`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from qamem.client import Memory
from qamem.evidence.live.browser import launch_chromium

TARGET = Path(__file__).parents[1] / "docs" / "overview.png"


def photograph(memory: Memory) -> None:
    memory.operate("status", wait=True)
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1180, "height": 715}, locale="en-GB")
        page.goto(memory.operate("ui")["url"])
        page.get_by_text("Learnings:").wait_for()
        page.screenshot(path=TARGET)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "plant-shop")
        qamem = Path(sys.executable).with_name("qamem")
        subprocess.run([qamem, "demo", "--keep", root], check=True, stdout=subprocess.DEVNULL)
        memory = Memory(root)
        try:
            photograph(memory)
        finally:
            memory.stop()
    print(f"Wrote {TARGET}")


if __name__ == "__main__":
    main()
