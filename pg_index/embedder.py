"""Texts to vectors, through fastembed. The default is all-MiniLM-L6-v2, in its 8-bit form.

Each text is embedded alone. The 8-bit model scales a whole batch together, so in a batch a text's
vector would depend on its neighbours, and a rebuilt index would answer differently. Each also runs
on its caller's thread, so a question never queues behind a backlog and no thread spins between
calls. Bulk work is spread over a few threads of its own, a text to each.
"""

import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qamem.domain.errors import UnavailableError
from qamem.domain.search.documents import parts_of
from qamem.pg_index.cache import Progress, build_once, user_cache
from qamem.pg_index.programs import download, quiet

Vector = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
WEIGHTS = "onnx/model_quantized.onnx"
_FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", WEIGHTS)
_MOST_CHARACTERS = 1000
_SETTING_WEIGHT = 0.7
_WORKERS = min(4, os.cpu_count() or 1)
# On a busy core a worker gets a third of the time that a question does, so it is not starved.
_NICENESS = 5
# Some models put all texts close together. What these have in common is taken off their vectors,
# so that unrelated texts score near 0, as the ranking expects.
_UNRELATED = (
    "a walk in the park", "quarterly tax return", "how volcanoes form", "soup with leeks",
    "the goalkeeper's gloves", "violin strings", "ancient trade routes", "rain at night",
    "engine oil", "a kitten asleep", "prime numbers", "wedding flowers",
)  # fmt: skip


def model_folder(model: str = MODEL) -> Path:
    name = f"{model}@{REVISION[:8]}" if model == MODEL else model
    return user_cache() / "models" / name.replace("/", "--")


def dimensions_of(model: str) -> int:
    """Raises UnavailableError for a model that fastembed does not know."""
    if model == MODEL:
        return DIMENSIONS
    known = {each["model"]: each["dim"] for each in _fastembed().list_supported_models()}
    if model not in known:
        raise UnavailableError(
            f"QAMEM_MODEL is {model}, which fastembed does not have. "
            f"Unset it, or choose one of: {', '.join(sorted(known))}."
        )
    return int(known[model])


def fetch_model(progress: Progress = quiet, model: str = MODEL) -> Path:
    """Once the folder is there, the network is never asked again."""
    dimensions_of(model)
    kind, *what = ("model", MODEL, REVISION, *_FILES) if model == MODEL else ("fastembed", model)
    return build_once(
        model_folder(model),
        lambda draft: download("the model", [kind, str(draft), *what], progress),
    )


class Embedder:
    """Raises UnavailableError if the model cannot be had. Thread-safe."""

    def __init__(self, progress: Progress = quiet, model: str = MODEL) -> None:
        folder = fetch_model(progress, model)
        place = {"specific_model_path": str(folder)} if model == MODEL else {}
        try:
            with warnings.catch_warnings(action="ignore"):
                self._model = _fastembed()(
                    model, str(folder), threads=1, cuda=False, local_files_only=True, **place
                )
        except Exception as error:  # The runtime and the tokenizer share no narrower class.
            shutil.rmtree(folder, ignore_errors=True)
            raise UnavailableError(
                f"The model in {folder} cannot be loaded: {str(error)[:200]}. "
                "It was removed, and will be downloaded again."
            ) from error
        self._centre: Vector | float = 0
        if model != MODEL:
            self._centre = np.mean([self.embed(text) for text in _UNRELATED], axis=0)
        self._setting = lru_cache(maxsize=512)(self.embed)  # a test's steps share theirs
        self._workers = ThreadPoolExecutor(_WORKERS, "qamem-embed", _give_way)

    def embed(self, text: str) -> Vector:
        """A unit vector, as all of these are."""
        return self._vector(self._model.passage_embed, text)

    def embed_document(self, document: str) -> Vector:
        """Each part has a fixed share, or long test titles would drown a short label."""
        subject, setting = parts_of(document)
        vector = self.embed(subject)
        return _unit(vector + _SETTING_WEIGHT * self._setting(setting)) if setting else vector

    def embed_documents(self, documents: Iterable[str]) -> Iterator[Vector]:
        """The same vectors in the same order, made on several cores."""
        return self._workers.map(self.embed_document, documents)

    def embed_question(self, text: str) -> Vector:
        return self._vector(self._model.query_embed, text)

    def _vector(self, embed: Callable[[list[str]], Iterable[Any]], text: str) -> Vector:
        [vector] = embed([text[:_MOST_CHARACTERS].encode(errors="replace").decode()])
        return _unit(_unit(vector) - self._centre)


@cache
def _fastembed() -> Any:
    # The runtime reports to its maker unless it is told this before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    source = ModelSource(hf=MODEL)
    with suppress(ValueError):  # two threads may both come here first
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, source, DIMENSIONS, WEIGHTS)
    return TextEmbedding


def _unit(vector: NDArray[Any]) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


def _give_way() -> None:
    """Only Linux keeps a priority for each thread. Elsewhere this would slow the whole daemon."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)
