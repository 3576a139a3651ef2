"""A workspace and its settings.

Each setting `x` is `x = ...` in `.qamem/config.toml`, overridden by `QAMEM_X` in the environment.
The three switches have longer variables, and each call brings its caller's values for them.
"""

from __future__ import annotations

import difflib
import errno
import functools
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from qamem.client import location
from qamem.client.text import decode
from qamem.client.wire import SWITCHES
from qamem.domain.errors import InputError, StoreError

if TYPE_CHECKING:
    from qamem.dolt_schema import EngineSettings

_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    engine: Literal["doltlite", "dolt"] = "doltlite"
    dolt_path: str | None = None
    dolt_url: str | None = None
    index: bool = True
    pg_dsn: str | None = None
    team: str | None = None
    model: str | None = None
    chromium: str | None = None
    idle_seconds: Annotated[float, msgspec.Meta(gt=0)] = 1800.0
    write_enabled: bool = True
    recall_enabled: bool = True
    shadow_enabled: bool = False


class Switches(msgspec.Struct, frozen=True, kw_only=True):
    write: bool
    recall: bool
    shadow: bool


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}


class Workspace:
    def __init__(self, root: Path, environ: Mapping[str, str] = os.environ) -> None:
        self.root = root
        self.folder = root / location.FOLDER
        self.config_file = self.folder / "config.toml"
        self.store_file = self.folder / "memory.db"
        self._environ = environ

    @functools.cached_property
    def settings(self) -> Settings:
        return _overridden(self._configured, self._environ)

    @property
    def engine_settings(self) -> EngineSettings:
        from qamem.dolt_schema import EngineSettings

        settings = self.settings
        return EngineSettings(
            engine=settings.engine, path=settings.dolt_path, url=settings.dolt_url
        )

    @property
    def has_store(self) -> bool:
        if self.settings.engine == "doltlite":
            return os.path.lexists(self.store_file)
        return self.folder.is_dir()

    @property
    def is_writable(self) -> bool:
        return os.access(self.folder, os.W_OK)

    def switches(self, caller_environ: Mapping[str, str]) -> Switches:
        """The file's switches under the caller's environment. The daemon's own plays no part."""
        settings = _overridden(self._configured, caller_environ)
        return Switches(
            write=settings.write_enabled,
            recall=settings.recall_enabled,
            shadow=settings.shadow_enabled,
        )

    def create_folder(self) -> None:
        try:
            location.create_folder(str(self.root))
        except OSError as error:
            fix = (
                "Free some space, and try again."
                if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
                else "Name a folder that you can write to, with `qamem -C FOLDER`."
            )
            raise StoreError(f"{self.folder}: cannot be created: {error.strerror}. {fix}") from None

    @functools.cached_property
    def _configured(self) -> Settings:
        path = self.config_file
        try:
            table = tomllib.loads(decode(path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return Settings()
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
        except ValueError as error:
            raise InputError(f"{path}: not valid TOML: {error}. Correct or delete it.") from None
        for name in table.keys() - _TYPES.keys():
            close = difflib.get_close_matches(name.lower().removeprefix("qamem_"), _TYPES, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(_TYPES)}."
            raise InputError(f"{path}: there is no setting named {name!r}. {hint}")
        values = {name: _typed(name, value, f"{path}: {name}") for name, value in table.items()}
        return msgspec.structs.replace(Settings(), **values)


def variable(setting: str) -> str:
    return SWITCHES.get(setting, f"QAMEM_{setting.upper()}")


def _overridden(settings: Settings, environ: Mapping[str, str]) -> Settings:
    values = {
        name: _typed(name, text, variable(name))
        for name in _TYPES
        if (text := environ.get(variable(name), "").strip())
    }
    return msgspec.structs.replace(settings, **values)


def _typed(name: str, value: object, source: str) -> object:
    """A setting's value. A refusal never repeats free text, which may hold a password."""
    wanted = _TYPES[name]
    if isinstance(value, str):
        value = value.strip() or getattr(Settings(), name)
    if wanted is bool:
        if (truth := _BOOLEANS.get(str(value).lower())) is None:
            raise InputError(f"{source} must be true or false, not {value!r}.")
        return truth
    try:
        return msgspec.convert(value, wanted, strict=False)
    except msgspec.ValidationError as error:
        described = msgspec.inspect.type_info(wanted)
        if isinstance(described, msgspec.inspect.LiteralType):
            choices = " or ".join(map(str, described.values))
            raise InputError(f"{source} must be {choices}, not {value!r}.") from None
        raise InputError(f"{source}: {error}.") from None
