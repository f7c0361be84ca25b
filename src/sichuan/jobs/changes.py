"""How an input differs from the files that an output holds. It opens as few of them as it can."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from sichuan.inputs import InputFiles
from sichuan.jobs.roots import Root, find_root
from sichuan.outputs.store.addresses import without_scheme
from sichuan.readers.files.discovery import named_under
from sichuan.readers.files.input_file import InputFile, same_stamp
from sichuan.readers.parquet import ParquetSource
from sichuan.readers.sources import Source
from sichuan.schemas.job import Checksum, Mode, StoredJob

log = logging.getLogger(__name__)


class Changes:
    """An input's files, by the names that they have in a stored job."""

    def __init__(self, stored: StoredJob, found: InputFiles, mode: Mode) -> None:
        self._stored = stored
        self._job = stored.job
        self._found = found
        self.opened: dict[str, Source] = {}
        self.root = Root(find_root(stored, found.files, self._digest, mode), found.files[0])
        self.files = {file.name: file for file in map(self._under_root, found.files)}

    def _digest(self, file: InputFile) -> str | None:
        source = self._found.open(file)
        return source.digest if source else None

    def _under_root(self, file: InputFile) -> InputFile:
        """Its `key=value` folders count from the root too, however deep a folder is named."""
        root = without_scheme(self.root.address)
        file = named_under(self.root.address, file)
        return replace(file, root=root) if file.root.startswith(f"{root}/") else file

    def open(self, name: str) -> Source | None:
        """None if the file holds no levels."""
        if source := self._found.open(self.files[name]):
            source.file = replace(source.file, name=name)
            self.opened[name] = source
        return source

    @cached_property
    def changed(self) -> list[str]:
        """As git does: trust a file whose stamp is the same, and otherwise look at its content."""
        present = [name for name in self._job.files if name in self.files]
        if self._has_moved_to_other_values():
            return present
        touched = list(filter(self._is_touched, present))
        unchanged = self._with_the_same_content(touched)
        return [name for name in touched if name not in unchanged]

    def _with_the_same_content(self, names: list[str]) -> set[str]:
        sources = filter(None, map(self.open, names))
        alike = [source for source in sources if source.digest == self._job.files[source.file.name]]
        return {source.file.name for source in alike} - set(rewritten_files(self._stored, alike))

    def _has_moved_to_other_values(self) -> bool:
        """Whether a `key=value` folder that is kept has been renamed above all the files."""
        was = _folder_values(self._job.root)
        now = _folder_values(self.root.address)
        kept = self._job.flags.get("keep", ())
        return any(was[key] != now.get(key) for key in kept if key in was)

    def _is_touched(self, name: str) -> bool:
        file = self.files[name]
        # Deals and imported records depend on more than the file's bytes, so no stamp covers them.
        is_made = bool(file.sweep) or file.records is not None
        return is_made or not file.has_stamp(self._job.stamps.get(name, ""))

    @cached_property
    def absent(self) -> list[str]:
        """The held files that this input does not have, whether or not they still exist."""
        return [name for name in self._job.files if name not in self.files]

    def is_in_scope(self, name: str) -> bool:
        """Whether the input would have this file, if it were there and not excluded."""
        return self._found.covers(self.root.address_of(name))

    def has_left(self, name: str) -> bool:
        """It may still be there, as a Delta table's files are until they are vacuumed."""
        return name not in self.files and (self.is_in_scope(name) or not self.root.may_hold(name))


def _folder_values(address: str) -> dict[str, str]:
    return dict(folder.split("=", 1) for folder in address.split("/") if "=" in folder)


def rewritten_files(stored: StoredJob, sources: Iterable[Source]) -> list[str]:
    """Of files that have their stored digests, those that differ in bytes that rows came from.

    The digest of a Parquet file is only that of its footer and some samples.
    """
    touched = {
        source.file.name: source
        for source in sources
        if isinstance(source, ParquetSource)
        and not same_stamp(source.stamp, stored.job.stamps.get(source.file.name, ""))
    }
    checksums: dict[str, list[Checksum]] = {}
    for checksum in stored.checksums:
        if checksum.source in touched:
            checksums.setdefault(checksum.source, []).append(checksum)
    if checksums:
        log.info("reading the input again, as it has been copied or touched")
    return [name for name in checksums if not touched[name].still_has(checksums[name])]
