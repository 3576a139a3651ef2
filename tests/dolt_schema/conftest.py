import itertools
from contextlib import ExitStack, closing

import pytest

from qamem.dolt_schema import EngineSettings, open_store
from tests.support.stores import ENGINES


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def make_store(engine, tmp_path):
    """Opens a store on each engine in turn: a new one, or the one in `folder`."""
    numbers = itertools.count()

    def make(folder=None):
        folder = folder or tmp_path / f"me@host {next(numbers)}" / ".qamem"
        return opened.enter_context(closing(open_store(folder, EngineSettings(engine=engine))))

    with ExitStack() as opened:
        yield make


@pytest.fixture
def store(make_store):
    return make_store()
