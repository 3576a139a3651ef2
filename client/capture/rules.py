"""The allow-lists and the page script, which the JavaScript side reads from the same files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
RULES: dict[str, Any] = json.loads((FOLDER / "rules.json").read_text(encoding="utf-8"))
SECRETS: dict[str, Any] = json.loads((FOLDER / "secret_rules.json").read_text(encoding="utf-8"))
PAGE_SCRIPT = f"({(FOLDER / 'page.js').read_text(encoding='utf-8')})({RULES['binding']!r})"
