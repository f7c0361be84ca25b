"""From what a user names to opened files, with an account of every file that is not read.

What an importer's diagnostic costs, and how it is shown, is decided here.
"""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sichuan.inputs.files.discovery import find_files, name_under, root_of
from sichuan.inputs.files.input_file import FORMATS, InputFile
from sichuan.inputs.files.scopes import Scopes
from sichuan.inputs.files.triage import is_settings_file, is_to_be_read
from sichuan.inputs.formats.adapter import through_adapters
from sichuan.inputs.formats.columns.deals import DealsSource
from sichuan.inputs.formats.columns.ipc import IpcSource
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.inputs.formats.dispatch import importer_of
from sichuan.inputs.formats.foreign import foreign_format, not_read
from sichuan.inputs.formats.typed import read_typed
from sichuan.inputs.parsed import ImportedSource
from sichuan.inputs.sources import Source, TableSource
from sichuan.inputs.spool import Spool
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL
from sichuan.schemas.diagnostics import Refusal, located
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.options import CONFIG_FILE, OBSTACLE_ROLES, PLAY_ROLES, Profile, ProfileByPath
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.reading import EXCLUDED, NO_LEVELS, OTHER_NAME, Reading, Setting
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
        self._opened: dict[str, Source | None] = {}  # by address
        self._left_out: dict[str, _LeftOut] = {}  # by address
        self._by_name: dict[str, list[InputFile]] = {}
        scopes = []
        for name in _by_their_numbers(names) if is_a_pack else names:
            found = find_files(name, profile_for, without)
            files = self._without_left_out(found.files)
            self._by_name[name] = sorted(files, key=_place_in_a_pack) if is_a_pack else files
            scopes += found.scopes
        self.scopes = Scopes(scopes)
        files = self._each_once([file for files in self._by_name.values() for file in files])
        if not files:
            raise self.nothing_found()
        self.files = through_adapters(_with_names(files))

    def _each_once(self, files: list[InputFile]) -> list[InputFile]:
        """Of the names of one file, that with the fewest links is read, or else the first."""
        chosen: dict[tuple[str, str], InputFile] = {}
        for file in sorted(files, key=_links_in):
            if chosen.setdefault((file.server, file.real), file) is not file:
                self._left_out[file.address] = _LeftOut(OTHER_NAME, file.shown)
        return [file for file in files if chosen[file.server, file.real] is file]

    def _without_left_out(self, found: Iterable[tuple[InputFile, str | None]]) -> list[InputFile]:
        """The files to read. The others are noted, each with its reason."""
        files = []
        for file, known_reason in found:
            why = known_reason or self._why_left_out(file)
            if not why:
                files.append(file)
            elif not is_settings_file(file):
                self._left_out[file.address] = _LeftOut(why, file.shown)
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

    def require_each_to_have(self, real_paths: set[str]) -> None:
        """Refuse an input that has none of these files: it may be a drive that is not mounted."""
        for name, files in self._by_name.items():
            if not any(file.real in real_paths for file in files):
                raise InputError(
                    f"{redacted(name)}: no levels found, and --sync would remove all its rows; "
                    "check that it is mounted, or name the folder above it"
                )

    def forget_opened(self) -> None:
        self._opened.clear()

    def open(self, file: InputFile) -> Source | None:
        """None for a file in a folder that plainly holds no level."""
        earlier = self._opened.get(file.address)
        if file.address not in self._opened or (earlier and earlier.file.name != file.name):
            self._opened[file.address] = None
            with _diagnosed(file):
                source = self._opened[file.address] = open_source(file, self._keep, self._spool)
                if isinstance(source, ImportedSource):
                    _log_diagnostics(source)
        return self._opened[file.address]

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
            held_files=sum(1 for file in self.files if file.address not in self._opened),
            sheets_without_levels=list(_sheets_without_levels(sources)),
            settings=_settings(sources),
        )
        for file in self._all_left_out():
            reading.left_out[file.why].append(file.shown)
        return reading

    def _all_left_out(self) -> Iterator[_LeftOut]:
        """The files that no input takes in, and then those that turned out to hold no level."""
        taken = {file.address for file in self.files}
        yield from (file for path, file in self._left_out.items() if path not in taken)
        for file in self.files:
            if file.address not in self._opened:
                continue
            source = self._opened[file.address]
            if not (source and source.rows):
                yield _LeftOut(NO_LEVELS, file.shown)


def _links_in(file: InputFile) -> int:
    """0 for its real path, 1 if only the folder that was named is a link, and else 2."""
    if file.address == file.real:
        return 0
    under_root = os.path.relpath(file.path, file.root)
    return 1 if os.path.join(os.path.realpath(file.root), under_root) == file.real else 2


def _with_names(files: list[InputFile]) -> list[InputFile]:
    root = root_of(files)
    named: dict[str, InputFile] = {}
    for file in files:
        name = name_under(root, file)
        if name in named:
            raise InputError(
                f"{named[name].shown} and {file.shown} would both be called {name} in the results; "
                "rename one, or solve them apart"
            )
        named[name] = replace(file, name=name)
    return list(named.values())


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
