"""The one place where the bytes of a user's file become text."""

import codecs
import json

# Registered below: a byte that is not UTF-8 is read as Windows would have meant it.
_WINDOWS_1252 = "qamem.windows-1252"
# Python reads a byte order mark either way round, but writes only its own.
_BIG_ENDIAN = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF32_BE: "utf-32-be"}


def decode(content: bytes, errors: str = _WINDOWS_1252) -> str:
    """UTF-8, -16 or -32, without its byte order mark. Line ends stay as they are."""
    return content.decode(json.detect_encoding(content), errors)


def encode_like(original: bytes, text: str) -> bytes:
    """The way back from `decode(original, "surrogateescape")`, for a file that is rewritten."""
    for mark, encoding in _BIG_ENDIAN.items():
        if original.startswith(mark):
            return mark + text.encode(encoding, "surrogateescape")
    return text.encode(json.detect_encoding(original), "surrogateescape")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.end]
    return stray.decode("cp1252", "replace") if error.encoding == "utf-8" else "\ufffd", error.end


codecs.register_error(_WINDOWS_1252, _as_windows_1252)
