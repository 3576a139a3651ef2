"""The shipped questions, and a scratch memory of the applications that they ask about."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from qamem.daemon.evaluation import histories
from qamem.daemon.evaluation.descriptions import read_application
from qamem.daemon.evaluation.labels import Labelled, read_questions
from qamem.daemon.store.memory import Memory
from qamem.daemon.store.workspace import Workspace
from qamem.domain.base import Record, digest, sealed
from qamem.domain.records import Category, Insight
from qamem.pg_index.upkeep import wipe_private

Half = Literal["tuning", "reported"]

FOLDER = Path(__file__).parent
QUESTIONS = FOLDER / "questions.jsonl"
_SEED = 4


def questions(half: Half, file: Path = QUESTIONS) -> list[Labelled]:
    """A question's half follows from its text alone, so adding one moves no other."""
    return [
        asked
        for asked in read_questions(file)
        if int(digest(_SEED, asked.question), 16) % 2 == (half == "reported")
    ]


@contextmanager
def scratch_memory(environ: Mapping[str, str], folder: Path = FOLDER) -> Iterator[Memory]:
    """`environ` holds all of its settings: it reads no user's."""
    with tempfile.TemporaryDirectory(prefix="qamem-eval-") as root:
        workspace = Workspace(Path(root).resolve(), environ)
        workspace.create_folder()
        records = list(_lay_out(folder, workspace.root))
        try:
            with closing(Memory(workspace)) as memory:
                memory.commit(records, "Ingest the shipped applications' runs")
                yield memory
        finally:
            wipe_private(workspace.folder)


def _lay_out(folder: Path, root: Path) -> Iterator[Record]:
    """Write each spec as the week left it, and give the week's records."""
    for app in map(read_application, sorted(folder.glob("apps/*.txt"))):
        for spec in app.specs:
            source = histories.script(spec, "fixed") + "// edited since\n" * spec.edited
            (root / spec.path).parent.mkdir(exist_ok=True)
            (root / spec.path).write_text(source, encoding="utf-8")
            yield from histories.observations(spec)
        for name, content in app.notes:
            category = msgspec.convert(name, Category)
            yield sealed(Insight(at=histories.START, category=category, content=content))
