"""actionlint, from conda-forge. Run this module to fetch it ahead of the tests."""

import sys

from qamem.pg_index.programs import install, quiet


def program(progress=quiet):
    return str(install("actionlint", ["actionlint 1.*"], progress) / "bin" / "actionlint")


if __name__ == "__main__":
    program(lambda line: print(line, file=sys.stderr))
