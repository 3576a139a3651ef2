"""Looking into a store, and finding Dolt."""

import shutil

import pytest

from qamem.dolt_schema.checking import examine

needs_dolt = pytest.mark.skipif(not shutil.which("dolt"), reason="no `dolt` on PATH")
ENGINES = ["doltlite", pytest.param("dolt", marks=needs_dolt)]


def examined(store):
    """Every record at the head, and what is wrong with the store."""
    problems = []
    return list(examine(store, store.head(), problems)), problems
