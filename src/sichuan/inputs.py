"""From what a user names to opened files, with an account of every file that is not read.

What an importer's diagnostic costs, and how it is shown, is decided here.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from sichuan.importers.adapter import through_adapters
from sichuan.importers.dispatch import importer_of
from sichuan.importers.foreign import foreign_format, not_read
from sichuan.importers.source import ImportedSource
from sichuan.importers.triage import is_settings_file, is_to_be_read
from sichuan.importers.typed import read_typed
from sichuan.readers.deals import DealsSource
from sichuan.readers.files.discovery import find_files, named_under, root_of
from sichuan.readers.files.input_file import FORMATS, InputFile
from sichuan.readers.ipc import IpcSource
from sichuan.readers.parquet import ParquetSource
from sichuan.readers.sources import Source, TableSource
from sichuan.readers.spool import Spool
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL
from sichuan.schemas.diagnostics import Refusal, located
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.options import CONFIG_FILE, OBSTACLE_ROLES, PLAY_ROLES, Profile, ProfileByPath
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.reading import EXCLUDED, NO_LEVELS, Reading, Setting
from sichuan.schemas.rules import without_budget

log = logging.getLogger(__name__)

_MEANINGS = {EMPTY: "empty", WALL: "a wall", SLOT: "a slot", ROCK: "a rock"}


class _LeftOut(NamedTuple):
    """Why a file is not read, and its name as messages show it."""

    why: str
    shown: str


class InputFiles:
    """The files that some names stand for. Each is opened when it is first asked for."""

    def __init__(
        self,
        names: Sequence[str],
        profile_for: ProfileByPath,
        keep: Sequence[str] = (),
        without: Sequence[str] = (),
        is_a_pack: bool = False,
    ) -> None:
        """The paths in `without` are a job's own output. A pack's files go in natural order."""
        self._names = names
        self._keep = keep
        self._is_a_pack = is_a_pack
        self._spool = Spool()
        self._opened: dict[str, Source | None] = {}  # by path
        self._left_out: dict[str, _LeftOut] = {}  # by path
        self._by_name: dict[str, list[InputFile]] = {}
        found: dict[str, InputFile] = {}
        for name in _by_their_numbers(names) if is_a_pack else names:
            files = self._without_left_out(find_files(name, profile_for, without))
            self._by_name[name] = files
            for file in sorted(files, key=_place_in_a_pack) if is_a_pack else files:
                found.setdefault(file.path, file)
        if not found:
            raise self.nothing_found()
        root = root_of(list(found.values()))
        self.files = through_adapters([named_under(root, file) for file in found.values()])

    def _without_left_out(self, found: Iterable[tuple[InputFile, str | None]]) -> list[InputFile]:
        """The files to read. The others are noted, each with its reason."""
        files = []
        for file, known_reason in found:
            why = known_reason or self._why_left_out(file)
            if not why:
                files.append(file)
            elif not is_settings_file(file):
                self._left_out[file.path] = _LeftOut(why, file.shown)
        return files

    def _why_left_out(self, file: InputFile) -> str | None:
        if self._is_a_pack and file.format_by_name == "deals":
            if file.is_named:
                raise InputError(f"{file.shown}: only a job can make these boards; use `solve`")
            return NO_LEVELS
        with _diagnosed(file):
            if is_to_be_read(file):
                return None
        # With an adapter, --include picks its files, and so excludes all the others.
        return EXCLUDED if file.options.adapter and file.options.include else NO_LEVELS

    def nothing_found(self) -> InputError:
        names = ", ".join(map(redacted, self._names))
        if any(file.why == EXCLUDED for file in self._left_out.values()):
            advice = f"change --exclude, or `exclude` in {CONFIG_FILE}"
            return InputError(f"{names}: every level file is excluded; {advice}")
        advice = (
            f"name a file outright, use --include, or use one of the endings {' '.join(FORMATS)}"
        )
        return InputError(f"{names}: no levels found; {advice}")

    def covers(self, address: str) -> bool:
        """Whether a file there would be under a folder or a glob that was named."""
        return any(files[0].is_named_with(address) for files in self._by_name.values() if files)

    def require_each_to_have(self, paths: set[str]) -> None:
        """Refuse an input that has none of these paths: it may be a drive that is not mounted."""
        for name, files in self._by_name.items():
            if not any(file.path in paths for file in files):
                raise InputError(
                    f"{redacted(name)}: no levels found, and --sync would remove all its rows; "
                    "check that it is mounted, or name the folder above it"
                )

    def forget_opened(self) -> None:
        self._opened.clear()

    def open(self, file: InputFile) -> Source | None:
        """None for a file in a folder that plainly holds no level."""
        if file.path not in self._opened:
            self._opened[file.path] = None
            with _diagnosed(file):
                source = self._opened[file.path] = open_source(file, self._keep, self._spool)
                if isinstance(source, ImportedSource):
                    _log_diagnostics(source)
        return self._opened[file.path]

    def open_all(self) -> list[Source]:
        sources = list(filter(None, map(self.open, self.files)))
        if not sources:
            raise self.nothing_found()
        return sources

    def reading(self) -> Reading:
        """What has been read so far."""
        sources = [source for source in self._opened.values() if source and source.rows]
        reading = Reading(
            levels=sum(source.rows for source in sources),
            files=len(sources),
            held_files=sum(1 for file in self.files if file.path not in self._opened),
            sheets_without_levels=list(_sheets_without_levels(sources)),
            settings=_settings(sources),
        )
        for file in self._all_left_out():
            reading.left_out[file.why].append(file.shown)
        return reading

    def _all_left_out(self) -> Iterator[_LeftOut]:
        """The files that no input takes in, and then those that turned out to hold no level."""
        taken = {file.path for file in self.files}
        yield from (file for path, file in self._left_out.items() if path not in taken)
        for file in self.files:
            if file.path not in self._opened:
                continue
            source = self._opened[file.path]
            if not (source and source.rows):
                yield _LeftOut(NO_LEVELS, file.shown)


def open_table(table: object, profile: Profile, keep: Sequence[str]) -> Source:
    """A table that is in memory."""
    source = TableSource(table, profile)
    with _diagnosed(source.file):
        return _assembled(source, keep, Spool())


def open_source(file: InputFile, keep: Sequence[str], spool: Spool) -> Source:
    return _assembled(_opened(file, keep, spool), keep, spool)


def _assembled(source: Source, keep: Sequence[str], spool: Spool) -> Source:
    """The source itself, unless its boards must be put together from several columns."""
    if not source.needs_records:
        return source
    return ImportedSource(source.file, partial(read_typed, source), keep, spool, stage=source)


def _opened(file: InputFile, keep: Sequence[str], spool: Spool) -> Source:
    if file.records is not None:
        return ImportedSource(file, importer_of("adapter"), keep, spool)
    if file.sweep:
        return DealsSource(file)
    if (file.format_by_name or file.format_by_content) == "parquet":
        return ParquetSource(file)
    with file.fetched() as local:
        file_format = local.format_by_content or file.format_by_name
        if file_format == "parquet":
            return ParquetSource(file)
        if what := foreign_format(local):
            raise not_read(what)
        if file_format == "arrow":
            return IpcSource(local, spool)
        return ImportedSource(local, importer_of(file_format), keep, spool)


def _log_diagnostics(source: ImportedSource) -> None:
    for found in source.diagnostics:
        if found.code != "no_levels":
            log.warning("%s", found.about(source.file.shown))


def _sheets_without_levels(sources: Sequence[Source]) -> Iterator[str]:
    for source in sources:
        if not isinstance(source, ImportedSource):
            continue
        for found in source.diagnostics:
            if found.code == "no_levels":
                yield located(source.file.shown, found.place)


@contextmanager
def _diagnosed(file: InputFile) -> Iterator[None]:
    """A refusal ends the command, unless nobody named the file and it holds no level."""
    try:
        yield
    except Refusal as refusal:
        if refusal.diagnostic.code != "no_levels" or file.is_named:
            raise InputError(refusal.diagnostic.about(file.shown)) from None


def _place_in_a_pack(file: InputFile) -> list[object]:
    return list(map(natural_order, file.path.split("/")))


def _by_their_numbers(names: Sequence[str]) -> list[str]:
    """A shell puts `level10` before `level2`. Names that differ in more than numbers stay put."""
    alike = defaultdict[str, list[str]](list)
    for name in sorted(names, key=natural_order, reverse=True):
        alike[re.sub(r"\d+", "0", name)].append(name)
    return [alike[re.sub(r"\d+", "0", name)].pop() for name in names]


def _settings(sources: Sequence[Source]) -> list[Setting]:
    """Each setting once, with the number of files that were read under it."""
    counts = Counter((source.profile, bool(source.file.sweep)) for source in sources)
    merged: dict[str, Setting] = {}
    for (profile, is_dealt), files in counts.items():
        setting = Setting(0, "as the deals file says", {}, {}) if is_dealt else _setting(profile)
        key = repr((setting.rules, setting.fields, setting.codes))
        so_far = merged.get(key, setting)
        merged[key] = so_far._replace(files=so_far.files + files)
    return list(merged.values())


def _setting(profile: Profile) -> Setting:
    """That of a profile, with no files counted yet."""
    options = profile.read
    told = (*OBSTACLE_ROLES, *PLAY_ROLES)
    fields = {role: name for role, name in options.names().items() if name and role in told}
    codes = {code: _MEANINGS[held] for held, codes in options.codes().items() for code in codes}
    codes |= dict.fromkeys(options.tile_code, "a tile")
    return Setting(0, str(without_budget(profile.solve.rules)), fields, codes)
