import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, as in Debian 12, mismatches those. An atomic group means the same."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+\d*,\d*\}+)\+(?!,)")
    sources = [path for marker in ROOT.glob("*/py.typed") for path in marker.parent.rglob("*.py")]
    assert sources
    assert [path for path in sources if possessive.search(path.read_text("utf-8"))] == []


def test_on_windows_it_says_to_use_wsl():
    def said(code):
        command = [sys.executable, "-Pc", f"import sys; sys.platform = 'win32'; {code}"]
        done = subprocess.run([*command, "--version"], capture_output=True, text=True)
        assert done.returncode == 1
        return done.stderr

    [line] = said("from qamem.cli.main import main; main()").splitlines()
    assert "WSL" in line
    assert "WSL" in said("import qamem.client").splitlines()[-1]
