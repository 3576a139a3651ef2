"""How much input is read. Each limit lies well above what a real suite produces."""

from qamem.domain.errors import InputError

MIB = 1 << 20

DOCUMENT_BYTES = 256 * MIB  # a report, or anything else that is read whole
LINE_BYTES = 64 * MIB  # one event of a trace, one run record
ARCHIVE_ENTRIES = 200_000
ARCHIVE_BYTES = 16 * 1024 * MIB  # an archive's entries together, unpacked
ARCHIVE_DEPTH = 4  # a CI download, a results folder, a blob report, a trace
# Unpacked bytes for each packed one. Small archives are exempt: they can do no harm.
EXPANSION = 200
EXPANSION_EXEMPT_BYTES = 32 * MIB
NESTING = 100  # groups of tests within groups
STEPS = 100_000  # of one attempt
NAME_CHARS = 2_000  # a title, a group, a project, a path
ATTEMPTS = 1_000

EARLIEST_MS = 946_684_800_000  # 2000-01-01
LATEST_MS = 4_102_444_800_000  # 2100-01-01
DURATION_MS = 30 * 86_400_000


def size_text(size: int) -> str:
    return f"{size / MIB:,.0f} MiB"


def checked_time(at: float) -> int:
    """A time in milliseconds. One in seconds or microseconds falls outside, and is refused."""
    if not EARLIEST_MS <= at < LATEST_MS:
        raise InputError("a start time is not between the years 2000 and 2100. Check the clock.")
    return int(at)


def checked_duration(duration_ms: float) -> int:
    if not 0 <= duration_ms <= DURATION_MS:
        raise InputError("a duration is not between 0 and 30 days. Check its unit.")
    return round(duration_ms)
