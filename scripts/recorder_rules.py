"""Write the recorders' secret rules from the one set in `domain.privacy`."""

import json
from pathlib import Path

from qamem.domain.privacy.secret_patterns import recorder_rules

FILE = Path(__file__).parents[1] / "client/capture/secret_rules.json"
FILE.write_text(json.dumps(recorder_rules(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
