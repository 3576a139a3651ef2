"""all-MiniLM-L6-v2, in its 8-bit form, on ONNX Runtime.

Each text is embedded alone. The 8-bit model scales a whole batch together, so in a batch a text's
vector would depend on its neighbours, and a rebuilt index would answer differently. Bulk work is
spread over a few threads of its own, a text to each. A question runs on its caller's thread and one
more, so it never queues behind a backlog. No thread spins between calls.

The model gives a vector for each token, and a text's vector is their mean. For search it is a
weighted mean: the model reads every word in its context, and the words that matter count most.
"""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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
DIMENSIONS = 384
WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"
_MOST_CHARACTERS, _MOST_TOKENS = 1000, 512
_SETTING_WEIGHT = 0.7
# The marks at a text's two ends, which are all that a text with no words has.
_MARK_WEIGHT = 0.01
_WORKERS = min(4, os.cpu_count() or 1)
# On a busy core a worker gets a third of the time that a question does, so it is not starved.
_NICENESS = 5


def model_folder() -> Path:
    return user_cache() / "models" / "all-MiniLM-L6-v2-int8"


def fetch_model(progress: Progress = quiet) -> Path:
    """Once the folder is there, the network is never asked again."""
    files = [MODEL, _TOKENIZER, WEIGHTS]
    return build_once(
        model_folder(),
        lambda draft: download("the model", ["model", str(draft), *files], progress),
    )


class Embedder:
    """Raises UnavailableError if the model cannot be had. Thread-safe."""

    def __init__(self, progress: Progress = quiet) -> None:
        folder = fetch_model(progress)
        # The runtime reports to its maker unless it is told this before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        def session(threads: int) -> Any:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            options.enable_mem_pattern = False  # it would keep a plan for each length of text
            options.add_session_config_entry("session.force_spinning_stop", "1")
            return onnxruntime.InferenceSession(folder / WEIGHTS, options, ["CPUExecutionProvider"])

        try:
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            self._narrow, self._wide = session(1), session(min(2, _WORKERS))
        except Exception as error:  # The runtime and the tokenizer share no narrower class.
            shutil.rmtree(folder, ignore_errors=True)
            raise UnavailableError(
                f"The model in {folder} cannot be loaded: {str(error)[:200]}. "
                "It was removed, and will be downloaded again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._workers = ThreadPoolExecutor(_WORKERS, "qamem-embed", _give_way)

    def embed(self, text: str) -> Vector:
        """A unit vector, as all of these are."""
        return _mean(self._narrow, tokens := self._tokens(text), [1.0] * len(tokens))

    def embed_document(self, document: str) -> Vector:
        """Each part has a fixed share, or long test titles would drown a short label."""
        subject, setting = parts_of(document)
        tokens = self._tokens(f"{subject}, {setting}" if setting else subject)
        in_setting = [start >= len(subject) for start, _ in tokens.offsets]
        sizes = Counter(in_setting)
        weights = [(_SETTING_WEIGHT if part else 1) / sizes[part] for part in in_setting]
        return _mean(self._narrow, tokens, weights)

    def embed_documents(self, documents: Iterable[str]) -> Iterator[Vector]:
        """The same vectors in the same order, made on several cores."""
        return self._workers.map(self.embed_document, documents)

    def embed_question(self, text: str, stress: Callable[[str], float]) -> Vector:
        """`stress` weighs a word. One that the model spells in pieces must not count for each."""
        tokens = self._tokens(text)
        pieces = Counter(words := tokens.word_ids)
        del pieces[None]
        weights = {
            word: stress(text[slice(*tokens.word_to_chars(word))]) / count**0.5
            for word, count in pieces.items()
        }
        return _mean(self._wide, tokens, [weights.get(word, _MARK_WEIGHT) for word in words])

    def _tokens(self, text: str) -> Any:
        return self._tokenizer.encode(text[:_MOST_CHARACTERS].encode(errors="replace").decode())


def _mean(session: Any, tokens: Any, weights: Sequence[float]) -> Vector:
    ids, mask, segments = np.array([[tokens.ids], [tokens.attention_mask], [tokens.type_ids]])
    given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": segments}
    [[vectors]] = session.run(None, given)
    total: Vector = np.array(weights, dtype=np.float32) @ vectors
    total /= np.sqrt(total @ total)
    return total


def _give_way() -> None:
    """Only Linux keeps a priority for each thread. Elsewhere this would slow the whole daemon."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)
