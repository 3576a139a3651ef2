"""Users' Python as a syntax tree, one thread at a time.

Before 3.11.8, two threads inside `ast.parse` can fail each other with a SystemError. The filter
that silences a file's own warnings is shared by all threads too.
"""

import ast
import threading
import warnings

from qamem.domain.errors import InputError

_parsing = threading.Lock()


def parse(source: bytes) -> ast.Module:
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"line {error.lineno or 1}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise InputError("is not Python source, or is nested too deeply") from None
