import gc
import time
from concurrent.futures import ThreadPoolExecutor

from qamem.evidence.files import python_syntax

SOURCE = b"def test(page):\n    if page:\n        page.locator('#a').click(timeout=[1, 2])\n" * 300


def test_threads_that_take_turns_during_a_collection_all_get_their_tree():
    def give_way(*_):
        time.sleep(0)

    def parse(depth):
        return parse(depth - 1) if depth else len(python_syntax.parse(SOURCE).body)

    gc.callbacks.append(give_way)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert set(threads.map(parse, range(16))) == {300}
    finally:
        gc.callbacks.remove(give_way)
