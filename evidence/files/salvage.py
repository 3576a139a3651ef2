"""What is left of a zip that lost its end, and with it its directory.

Each entry also has a header of its own, so they are read from the front until the data stops.
"""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

_HEADER = struct.Struct("<4s2xH H8x I4x HH")
_ENTRY, _TRAILER = b"PK\x03\x04", b"PK\x07\x08"
_HAS_TRAILER, _ENCRYPTED = 8, 1
_CHUNK = 1 << 16


def salvage(stream: IO[bytes], into: IO[bytes], size: int, entries: int) -> None:
    """Write a zip of the entries that are whole, stopping at `size` bytes or `entries` entries."""
    stream.seek(0)
    with zipfile.ZipFile(into, "w") as rebuilt:
        for _ in range(entries):
            header = stream.read(_HEADER.size)
            if len(header) < _HEADER.size or not header.startswith(_ENTRY):
                return
            _, flags, method, packed, name_size, extra_size = _HEADER.unpack(header)
            name = stream.read(name_size + extra_size)[:name_size].decode(errors="replace")
            if not name or flags & _ENCRYPTED:
                return
            deflated = method == zipfile.ZIP_DEFLATED
            try:
                with rebuilt.open(name, "w", force_zip64=True) as entry:
                    for chunk in _inflated(stream) if deflated else _stored(stream, packed):
                        if (size := size - len(chunk)) < 0:
                            raise EOFError
                        entry.write(chunk)
            except (EOFError, zlib.error):
                rebuilt.filelist.pop()
                return
            if flags & _HAS_TRAILER:
                stream.read(12 if stream.read(4) == _TRAILER else 8)


def _inflated(stream: IO[bytes]) -> Iterator[bytes]:
    """A streamed entry states no size, but its data marks its own end."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        packed = inflater.unconsumed_tail or stream.read(_CHUNK)
        chunk = inflater.decompress(packed, _CHUNK)
        if not (packed or chunk or inflater.eof):
            raise EOFError
        yield chunk
    stream.seek(-len(inflater.unused_data), 1)


def _stored(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := stream.read(min(size, _CHUNK))):
            raise EOFError
        size -= len(chunk)
        yield chunk
