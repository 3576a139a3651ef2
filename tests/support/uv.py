"""The uv that `make` uses: the machine's, or else the one that it installed."""

import shutil
from pathlib import Path

UV = shutil.which("uv") or str(Path(__file__).parents[2] / ".tools/bin/uv")
