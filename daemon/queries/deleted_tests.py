"""Tests that a checkout no longer has. Their failures call for nothing, and will never clear."""

from qamem.daemon.store.reader import Reader
from qamem.rollups import lookups, scripts


def is_deleted(reader: Reader, spec: str, title: str) -> bool:
    """When in doubt it is not, since a failure that is hidden costs more than one that lingers."""
    if reader.hash_of(spec) is None:
        return _was_here(reader, spec)
    # A title may be generated, so its absence from the text is not enough.
    return not _is_written(reader, spec, title) and _was_left_out(reader, spec, title)


def _was_here(reader: Reader, spec: str) -> bool:
    """Runs may have come from elsewhere, into a folder that never had their sources."""
    view, checkout = reader.view, reader.checkout.name
    last_seen = scripts.seen_scripts(view, checkout, [spec]).get(spec)
    return bool(last_seen or scripts.edits_of(view, checkout, [spec], 1))


def _is_written(reader: Reader, spec: str, title: str) -> bool:
    without_parameters = title.partition("[")[0]  # pytest's
    return without_parameters in (reader.checkout.hashes.text_of(spec) or "")


def _was_left_out(reader: Reader, spec: str, title: str) -> bool:
    """Whether another version of the spec has run since the test last did."""
    runs = lookups.last_run(reader.view, spec, title), lookups.last_run(reader.view, spec)
    then, since = (run.scripts.get(spec) if run else None for run in runs)
    return None not in (then, since) and then != since
