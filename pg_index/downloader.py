"""The child process behind `programs.download`.

    conda DRAFT PREFIX SPEC...           conda-forge packages into DRAFT, to be run from PREFIX
    model DRAFT NAME REVISION FILE...    files of a Hugging Face model into DRAFT
    fastembed DRAFT NAME                 one of fastembed's models into DRAFT

Each line on stdout is progress. One that starts with `!` is the reason for a failure.
"""

import asyncio
import os
import re
import sys
import tempfile
import threading
from pathlib import Path


class _Reporter:
    """The part of rattler's installer callbacks that counts packages."""

    total = done = 0

    def on_transaction_start(self, total_operations: int) -> None:
        self.total = total_operations

    def on_transaction_operation_complete(self, operation: int) -> None:
        self.done += 1
        print(f"{self.done} of {self.total} packages", flush=True)

    def __getattr__(self, name: str) -> object:
        return lambda *_: 0


async def _conda(draft: str, prefix: str, *specs: str) -> None:
    import rattler

    with tempfile.TemporaryDirectory(dir=draft) as scratch:
        print("reading the package list", flush=True)
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(scratch, "lists")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            target_prefix=draft,
            alternative_target_prefix=prefix,
            cache_dir=Path(scratch, "packages"),
            show_progress=False,
            reporter=_Reporter(),  # type: ignore[arg-type]
        )


def _model(draft: str, name: str, revision: str, *files: str) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # With no network this fails at once. A download would first retry for half a minute.
    get_hf_file_metadata(hf_hub_url(name, files[0], revision=revision))
    for number, file in enumerate(files, 1):
        print(f"file {number} of {len(files)}", flush=True)
        hf_hub_download(name, file, revision=revision, local_dir=draft)


def _fastembed(draft: str, name: str) -> None:
    from fastembed import TextEmbedding

    TextEmbedding(name, draft, lazy_load=True)


def _leave_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main(kind: str, *arguments: str) -> int:
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        if kind == "conda":
            asyncio.run(_conda(*arguments))
        else:
            (_model if kind == "model" else _fastembed)(*arguments)
    except Exception as error:
        # A proxy's or a mirror's address may hold a password.
        reason = re.sub(r"//[^/\s]*@", "//", " ".join(str(error).split()))
        print(f"!{reason[:300] or type(error).__name__}", flush=True)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
