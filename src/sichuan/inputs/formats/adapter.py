"""A user's own reader and writer. It runs only in the process that was given --adapter."""

import functools
import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from sichuan.core.native.runtime import reveal_libraries
from sichuan.inputs.boards.values import as_plain_values
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Items, Record
from sichuan.schemas.errors import InputError, UsageError

_MOST_QUOTED = 300  # characters of an adapter's error


class Adapter:
    """A Python file that defines `read(path)`, and may define `write(path, levels)`."""

    def __init__(self, path: str) -> None:
        if not os.path.isfile(path):
            raise UsageError(f"--adapter {path}: no such file; check the name")
        self.path = path
        reveal_libraries()
        with self._running("as it was loaded"):
            self._names = runpy.run_path(path, run_name="adapter")
        if not (callable(self._names.get("read")) or self.can_write):
            raise UsageError(f"{path}: it defines no read(path); add one that yields levels")

    @property
    def can_write(self) -> bool:
        return callable(self._names.get("write"))

    def read(self, file: InputFile) -> list[dict[str, Any]]:
        if file.filesystem or file.copy:
            raise InputError(f"{file.shown}: an adapter reads only files on disk; copy it there")
        with self._running(f"as it read {file.shown}"):
            found = self._names.get("read", lambda _: ())(Path(file.path))
            if isinstance(found, Mapping):
                found = [found]
            records = [as_plain_values(item) for item in found or ()]
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise InputError(
                    f"{self.path}: level {number} of {file.shown} is a {type(record).__name__}; "
                    'yield a dict for each level, such as {"id": 1, "board": rows}'
                )
        return records

    def write(self, path: Path, levels: list[dict[str, Any]]) -> None:
        """A file that was there is put back if the adapter fails."""
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.read_bytes() if path.is_file() else None
        try:
            with self._running(f"as it wrote {path}"):
                self._names["write"](path, levels)
        except BaseException:
            if before is not None:
                path.write_bytes(before)
            elif path.is_file():
                path.unlink()
            raise

    @contextmanager
    def _running(self, when: str) -> Iterator[None]:
        """Run the user's code, which may import the modules beside it.

        What it prints goes to standard error, where it cannot spoil `--format json`.
        """
        folder = os.path.dirname(os.path.abspath(self.path))
        sys.path.append(folder)
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            words = str(error)[:_MOST_QUOTED]
            raise InputError(
                f"{self._place_of(error)}: the adapter raised {type(error).__name__} {when} "
                f"({words}); correct the adapter, or its input"
            ) from None
        finally:
            sys.path.remove(folder)

    def _place_of(self, error: BaseException) -> str:
        """The adapter's last line in the traceback, or the line of a syntax error."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.path]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        return f"{self.path}:{line}" if line else self.path


def through_adapters(files: list[InputFile]) -> list[InputFile]:
    """The files, with the records of those that have an adapter."""
    adapter_at = functools.cache(Adapter)

    def adapted(file: InputFile) -> InputFile:
        path = file.options.adapter
        return replace(file, records=adapter_at(path).read(file)) if path else file

    return list(map(adapted, files))


def read_adapted(file: InputFile) -> Items:
    for number, record in enumerate(file.records or (), 1):
        place = record["line"] if type(record.get("line")) is int else f"level {number}"
        # pandas gives NaN, the one value unequal to itself, for a field that a level lacks.
        fields = {name: None if value != value else value for name, value in record.items()}
        fields.pop("line", None)
        yield Record(place, fields)
