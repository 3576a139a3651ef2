"""The versioned store: the one truth from which rollups and the index are rebuilt.

`Store` commits records and reads history, through `tables`, `rows` and `reading`. It reaches
doltlite (`embedded`) or a Dolt server (`server`) only by the seam in `engine`. `remotes` and
`sending` share a store, `transfer` and `exports` move one, `redaction` purges one, and `checking`
verifies one.
"""

from qamem.dolt_schema.engine import Commit, EngineSettings
from qamem.dolt_schema.opening import open_store, replace_store
from qamem.dolt_schema.store import Store

__all__ = ["Commit", "EngineSettings", "Store", "open_store", "replace_store"]
