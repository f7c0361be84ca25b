"""How an input differs from the files that an output holds. It opens as few of them as it can."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from sichuan.inputs.boards.roles import may_play_a_role, plain_name
from sichuan.inputs.files.addresses import address_under, real_address
from sichuan.inputs.files.input_file import InputFile, folder_fields, same_stamp
from sichuan.inputs.flags import settings_stamp
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.inputs.opening import InputFiles
from sichuan.inputs.sources import Source
from sichuan.jobs.flags import is_read_otherwise
from sichuan.jobs.names import files_by_name, is_covered
from sichuan.jobs.presence import Presence
from sichuan.jobs.roots import find_root
from sichuan.schemas.errors import UsageError
from sichuan.schemas.jobs.job import Checksum, Job, Mode, StoredJob

log = logging.getLogger(__name__)


class Changes:
    """An input's files, by the names that they have in a stored job."""

    def __init__(self, stored: StoredJob, found: InputFiles, mode: Mode) -> None:
        self.stored = stored
        self._job = stored.job
        self.found = found
        self.mode = mode
        self.opened: dict[str, Source] = {}
        self.root = find_root(stored, found, mode)
        self.files = files_by_name(self._job, self.root, found, mode)
        self._real_paths = {file.real for file in found.files}
        self._presence = Presence(self.root, found.files[0])

    def open(self, name: str) -> Source | None:
        """None if the file cannot be read, which is to stop the command."""
        if source := self.found.open(self.files[name]):
            self.opened[name] = source
        return source

    @cached_property
    def changed(self) -> list[str]:
        """As git does: trust a file whose stamp is the same, and otherwise look at its content."""
        present = [name for name in self._job.files if name in self.files]
        touched = list(filter(self._is_touched, present))
        sources = filter(None, map(self.open, touched))
        alike = [source for source in sources if source.digest == self._job.files[source.file.name]]
        changed = set(touched) - {source.file.name for source in alike}
        changed.update(rewritten_files(self.stored, alike))
        changed.update(filter(self._is_read_otherwise, present))
        return [name for name in present if name in changed]

    def _is_touched(self, name: str) -> bool:
        file = self.files[name]
        # Deals and imported records depend on more than the file's bytes, so no stamp covers them.
        is_made = bool(file.sweep) or file.records is not None
        return is_made or not file.has_stamp(self._job.stamps.get(name, ""))

    def _is_read_otherwise(self, name: str) -> bool:
        """Under other flags, or by another release, a sync opens it to see what it gives now."""
        file = self.files[name]
        if not self.mode.sync:
            return has_other_folders(self._job, file)
        _require_folders_to_be_named(self._job, file)
        if has_other_folders(self._job, file, counts_absent=True):
            return True
        if self._job.settings_stamps.get(name) == settings_stamp(file):
            return False
        source = self.open(name)
        return not source or is_read_otherwise(self._job, source)

    @cached_property
    def absent(self) -> list[str]:
        """The held files that this input does not have, whether or not they still exist."""
        return [name for name in self._job.files if name not in self.files]

    def is_gone(self, name: str) -> bool:
        """Whether a sync removes an absent file. It may be in the input under another name."""
        if real_address(address_under(self.root, name)) in self._real_paths:
            return True
        return not self.mode.keep_missing and self._is_in_scope(name)

    def _is_in_scope(self, name: str) -> bool:
        """Whether the input would have this file, if it were there and not excluded."""
        real = real_address(address_under(self.root, name))
        return is_covered(self.found, self.root, name) or self.found.scopes.cover(real)

    def has_left(self, name: str) -> bool:
        """It may still be there, as a Delta table's files are until they are vacuumed."""
        if name in self.files:
            return False
        address = address_under(self.root, name)
        return self._is_in_scope(name) or not self._presence.may_exist(address)


def has_other_folders(job: Job, file: InputFile, counts_absent: bool = False) -> bool:
    """Whether a `key=value` folder that is kept, or that may have a role, is not as it was."""
    was = job.folder_fields.get(file.name, {})
    now = file.partitions
    keys = was.keys() | now.keys() if counts_absent else was.keys() & now.keys()
    return any(_matters(key, job, file) for key in keys if was.get(key) != now.get(key))


def _require_folders_to_be_named(job: Job, file: InputFile) -> None:
    """From inside a `key=value` folder, or through a link, a file would lose that field."""
    unnamed = folder_fields(file.real).keys() - file.partitions.keys()
    for key in unnamed & job.folder_fields.get(file.name, {}).keys():
        if _matters(key, job, file):
            raise UsageError(
                f"{file.shown}: its rows have `{key}` from the name of a folder, which this path "
                f"leaves out; name the input by a path that has the folder {key}=..."
            )


def _matters(key: str, job: Job, file: InputFile) -> bool:
    kept = map(plain_name, job.flags.get("keep", ()))
    return plain_name(key) in kept or may_play_a_role(key, file.options)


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
    checksums = defaultdict[str, list[Checksum]](list)
    for checksum in stored.checksums:
        if checksum.source in touched:
            checksums[checksum.source].append(checksum)
    if checksums:
        log.info("reading the input again, as it has been copied or touched")
    return [name for name in checksums if not touched[name].still_has(checksums[name])]
