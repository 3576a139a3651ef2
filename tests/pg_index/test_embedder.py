import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from qamem.pg_index.embedder import Embedder

WORDS = ("pay", "order", "basket", "sign in", "côté", "search", "address", "delivery", "#btn-2")


def test_documents_in_bulk_get_the_vectors_that_they_get_alone():
    words = random.Random(0).choices
    documents = [
        "\n".join(" ".join(words(WORDS, k=1 + size % 7)) for _ in range(3)) for size in range(40)
    ]
    embedder, priority = Embedder(), os.nice(0)
    together = list(embedder.embed_documents(documents))
    assert np.array_equal(together, [embedder.embed_document(each) for each in documents])
    assert os.nice(0) == priority


def test_questions_asked_at_once_get_the_vectors_that_they_get_alone():
    questions = [" ".join(WORDS[: 1 + size % 9]) * (1 + size % 5) for size in range(40)]
    ask = Embedder().embed_question
    with ThreadPoolExecutor(4) as callers:
        assert np.array_equal(list(callers.map(ask, questions)), list(map(ask, questions)))
