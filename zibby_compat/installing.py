"""What `qamem init --zibby` writes."""

import json
from pathlib import Path

# Zibby's own memory and its chat memory commit to this repository, so ours must not be there.
ZIBBYS_DATABASE = ".zibby/memory"


def write_entry(folder: Path, executable: Path) -> Path:
    """Imported, it gives the skills. Run, it is the memory server. Neither needs qamem on PATH."""
    server, skills = (str(Path(__file__).with_name(f"{n}.cjs")) for n in ("server", "skills"))
    entry = folder / "zibby.cjs"
    entry.write_text(
        "// Written by `qamem init --zibby`. Run that again if qamem moves.\n"
        f"process.env.QAMEM_EXECUTABLE ||= {json.dumps(str(executable))};\n"
        f"if (require.main === module) require({json.dumps(server)});\n"
        f"else module.exports = require({json.dumps(skills)})\n"
        "  .createSkills({ workspace: require('node:path').dirname(__dirname) });\n",
        encoding="utf-8",
    )
    return entry
