"""Reading the corpora's traces, as they are or with their files rewritten."""

import zipfile
from functools import cache

from qamem.evidence.files.archive import open_archive
from qamem.evidence.readers.trace import read_trace
from tests.support.corpus import SHOP

DESK = SHOP.parent / "desk"


def read_draft(path):
    with open_archive(path) as archive:
        return read_trace(archive, path.parent.name)


@cache
def drafts_in(folder):
    return [read_draft(path) for path in sorted((SHOP / folder).glob("test-results/*/trace.zip"))]


def observed(path):
    (observation,) = read_draft(path).observations
    return observation


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_trace(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path
