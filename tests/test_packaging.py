import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from qamem.client.version import VERSION
from tests.support.reference import PAGE, reference
from tests.support.uv import UV

ROOT = Path(__file__).parents[1]


def test_the_version_constant_is_the_projects():
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == VERSION


def test_the_tool_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `make reference`"


def test_the_wheel_holds_every_source_and_data_file(tmp_path):
    source = tmp_path / "source"
    for marker in ROOT.glob("*/py.typed"):
        junk = shutil.ignore_patterns("__pycache__", ".*", "node_modules")
        shutil.copytree(marker.parent, source / marker.parent.name, ignore=junk)
    files = {f"qamem/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([UV, "build", "-q", "--wheel", "-p", sys.executable], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("qamem/")} == files
