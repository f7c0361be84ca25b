"""From what a user names to opened files, with an account of every file that is not read.

What an importer's diagnostic costs, and how it is shown, is decided here.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sichuan.importers.adapter import through_adapters
from sichuan.importers.dispatch import importer_of
from sichuan.importers.foreign import foreign_format, not_read
from sichuan.importers.source import ImportedSource
from sichuan.importers.triage import is_to_be_read
from sichuan.readers.deals import DealsSource
from sichuan.readers.files.discovery import find_files, named_under, root_of
from sichuan.readers.files.input_file import FORMATS, InputFile
from sichuan.readers.ipc import IpcSource
from sichuan.readers.parquet import ParquetSource
from sichuan.readers.sources import Source
from sichuan.readers.spool import Spool
from sichuan.schemas.board import EMPTY, ROCK, SLOT, WALL
from sichuan.schemas.diagnostics import Refusal, located
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.options import CONFIG_FILE, PLAY_ROLES, Profile, ProfileByPath
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.reading import EXCLUDED, NO_LEVELS, Reading, Setting
from sichuan.schemas.rules import without_budget

log = logging.getLogger(__name__)

_MEANINGS = {EMPTY: "empty", WALL: "a wall", SLOT: "a slot", ROCK: "a rock"}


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
        """The paths in `without` are a job's own output. A pack goes by its files' numbers."""
        self._names, self._keep, self._is_a_pack = names, keep, is_a_pack
        self._spool, self._opened = Spool(), dict[str, Source | None]()
        self._left_out: dict[str, tuple[str, str]] = {}  # by path: why, and the file as it is shown
        found: dict[str, InputFile] = {}
        self._by_name: dict[str, list[InputFile]] = {}
        for name in _by_their_numbers(names) if is_a_pack else names:
            files = [
                f for f, why in find_files(name, profile_for, without) if self._is_read(f, why)
            ]
            self._by_name[name] = files
            for file in sorted(files, key=_place_in_a_pack) if is_a_pack else files:
                found.setdefault(file.path, file)
        if not found:
            raise self.nothing_found()
        root = root_of(list(found.values()))
        self.files = through_adapters([named_under(root, file) for file in found.values()])

    def _is_read(self, file: InputFile, why_not: str | None) -> bool:
        if not why_not and self._is_a_pack and file.format_by_name == "deals":
            if file.is_named:
                raise InputError(f"{file.shown}: only a job can make these boards; use `solve`")
            why_not = NO_LEVELS
        with _diagnosed(file):
            if not why_not and is_to_be_read(file):
                return True
        is_left_to_others = file.options.adapter and file.options.include
        if not file.path.endswith(f"/{CONFIG_FILE}"):
            why_not = why_not or (EXCLUDED if is_left_to_others else NO_LEVELS)
            self._left_out[file.path] = why_not, file.shown
        return False

    def nothing_found(self) -> InputError:
        names = ", ".join(map(redacted, self._names))
        if any(why == EXCLUDED for why, _ in self._left_out.values()):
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
        """An input that has none of these paths may be the empty place of a mount."""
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
                self._opened[file.path] = open_source(file, self._keep, self._spool)
        return self._opened[file.path]

    def open_all(self) -> list[Source]:
        if not (sources := list(filter(None, map(self.open, self.files)))):
            raise self.nothing_found()
        return sources

    def reading(self) -> Reading:
        """What has been read so far."""
        sources = [source for source in self._opened.values() if source and source.rows]
        reading = Reading(sum(source.rows for source in sources), len(sources))
        left_out = dict(self._left_out)
        for file in self.files:
            left_out.pop(file.path, None)
            if file.path not in self._opened:
                reading.held_files += 1
            elif not ((source := self._opened[file.path]) and source.rows):
                left_out[file.path] = NO_LEVELS, file.shown
        for why, shown in left_out.values():
            reading.left_out[why].append(shown)
        for source in (source for source in sources if isinstance(source, ImportedSource)):
            sheets = (found.place for found in source.diagnostics if found.code == "no_levels")
            reading.sheets_without_levels += (located(source.file.shown, each) for each in sheets)
        reading.settings = _settings(sources)
        return reading


def open_source(file: InputFile, keep: Sequence[str], spool: Spool) -> Source:
    if file.records is not None:
        return _imported(file, "adapter", keep, spool)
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
        return _imported(local, file_format, keep, spool)


def _imported(
    file: InputFile, file_format: str | None, keep: Sequence[str], spool: Spool
) -> Source:
    source = ImportedSource(file, importer_of(file_format), keep, spool)
    for found in source.diagnostics:
        if found.code != "no_levels":
            log.warning("%s", found.about(file.shown))
    return source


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
    counts = Counter((source.profile, bool(source.file.sweep)) for source in sources)
    merged: dict[str, Setting] = {}
    for (profile, is_dealt), files in counts.items():
        setting = (
            Setting(files, "as the deals file says", {}, {})
            if is_dealt
            else _setting(profile, files)
        )
        earlier = merged.get(key := repr(setting[1:]))
        merged[key] = setting._replace(files=files + earlier.files) if earlier else setting
    return list(merged.values())


def _setting(profile: Profile, files: int) -> Setting:
    options = profile.read
    fields = {role: name for role, name in options.names().items() if name and role in PLAY_ROLES}
    codes = {code: _MEANINGS[held] for held, codes in options.codes().items() for code in codes}
    codes |= dict.fromkeys(options.tile_code, "a tile")
    return Setting(files, str(without_budget(profile.solve.rules)), fields, codes)
