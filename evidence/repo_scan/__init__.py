"""Read a repository by rule: routes, models, functions, validation rules, tests and README claims.

Sources are parsed and never run. What cannot be known without running them is reported, not
guessed.
"""

from qamem.evidence.repo_scan.files import fingerprint
from qamem.evidence.repo_scan.findings import Located, Problem, Scan
from qamem.evidence.repo_scan.scanning import routes_in, scan

__all__ = ["Located", "Problem", "Scan", "fingerprint", "routes_in", "scan"]
