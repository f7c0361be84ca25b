"""From what a user names to opened files, with an account of every file that is not read."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sichuan.inputs.boards.roles import find_name
from sichuan.inputs.files.discovery import find_files, name_under, root_of
from sichuan.inputs.files.input_file import FORMATS, InputFile
from sichuan.inputs.files.scopes import Scopes
from sichuan.inputs.files.stoppers import Stopper, UnreadFiles
from sichuan.inputs.files.trees import Seen
from sichuan.inputs.files.triage import Fate, fate_of, is_settings_file, unreadable_sort
from sichuan.inputs.formats.adapter import through_adapters
from sichuan.inputs.formats.columns.deals import DealsSource
from sichuan.inputs.formats.columns.ipc import IpcSource
from sichuan.inputs.formats.columns.parquet import ParquetSource
from sichuan.inputs.formats.dispatch import reader_of
from sichuan.inputs.formats.lines import read_lines
from sichuan.inputs.formats.records import Items
from sichuan.inputs.parsed import ParsedSource
from sichuan.inputs.settings import settings_of
from sichuan.inputs.sources import Source, TableSource
from sichuan.inputs.spool import Spool
from sichuan.schemas.errors import InputError, redacted
from sichuan.schemas.options import CONFIG_FILE, Profile, ProfileByPath
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.reading import EMPTY_TABLE, EXCLUDED, NOT_OPENED, OTHER_NAME, Reading
from sichuan.schemas.refusals import Refusal, located

log = logging.getLogger(__name__)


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
        keep: Sequence[str] | None = (),
        without: Sequence[str] = (),
    ) -> None:
        """The paths in `without` are a job's own output.

        If `keep` is None, this is a pack: all fields are kept, and its files go in natural order.
        """
        self._names = names
        self._keep = keep
        self._is_a_pack = keep is None
        self._spool = Spool()
        self._opened: dict[str, Source] = {}  # these three go by address
        self._left_out: dict[str, _LeftOut] = {}
        self._stoppers: dict[str, Stopper] = {}
        self._by_name: dict[str, list[InputFile]] = {}
        scopes = []
        seen: Seen = {}
        for name in _by_their_numbers(names) if self._is_a_pack else names:
            found = find_files(name, profile_for, without, seen)
            files = [file for file, why in found.files if self._is_taken(file, why)]
            self._by_name[name] = sorted(files, key=_place_in_a_pack) if self._is_a_pack else files
            scopes += found.scopes
        self.scopes = Scopes(scopes)
        files = self._each_once([file for files in self._by_name.values() for file in files])
        for file in files:
            self._stoppers.pop(file.address, None)  # which another input names outright
        if not files:
            self.stop_at_unread_files()
            raise self.nothing_found()
        self.files = through_adapters(_with_names(files))

    def _is_taken(self, file: InputFile, why_not: str | None) -> bool:
        """Any other is noted, with its reason."""
        fate = None if why_not else self._fate_of(file)
        if fate is Fate.STOPS:
            self._stoppers[file.address] = Stopper(file)
        elif fate is not Fate.READ and not is_settings_file(file):
            why = why_not or (EXCLUDED if fate is Fate.EXCLUDED else NOT_OPENED)
            self._left_out[file.address] = _LeftOut(why, file.shown)
        return fate is Fate.READ

    def _fate_of(self, file: InputFile) -> Fate:
        if not (self._is_a_pack and file.format_by_name == "deals"):
            return fate_of(file)
        if file.is_named:
            raise InputError(f"{file.shown}: only a job can make these boards; use `solve`")
        return Fate.COUNTED

    def _each_once(self, files: list[InputFile]) -> list[InputFile]:
        """Of the names of one file, read that with the fewest links, and then the most fields."""
        chosen: dict[tuple[str, str], InputFile] = {}
        for file in sorted(files, key=lambda file: (_links_in(file), -len(file.partitions))):
            if chosen.setdefault((file.server, file.real), file) is not file:
                self._left_out[file.address] = _LeftOut(OTHER_NAME, file.shown)
        return [file for file in files if chosen[file.server, file.real] is file]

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
        self._stoppers = {at: each for at, each in self._stoppers.items() if not each.refusal}

    def open(self, file: InputFile) -> Source | None:
        """None for a file that cannot be read. `stop_at_unread_files` then says why."""
        earlier = self._opened.get(file.address)
        if (earlier and earlier.file.name == file.name) or file.address in self._stoppers:
            return earlier
        try:
            source = self._opened[file.address] = open_source(file, self._keep, self._spool)
        except Refusal as refusal:
            self._stoppers[file.address] = Stopper(file, refusal)
            return None
        for remark in source.remarks:
            log.warning("%s", remark.about(file.shown))
        return source

    def stop_at_unread_files(self) -> None:
        if self._stoppers:
            raise UnreadFiles(list(self._stoppers.values()))

    def open_all(self) -> list[Source]:
        sources = list(filter(None, map(self.open, self.files)))
        self.stop_at_unread_files()
        return sources

    def reading(self) -> Reading:
        """What has been read so far."""
        opened = self._opened.values()
        sources = [source for source in opened if source.rows]
        sheets = ((source, sheet) for source in sources for sheet in source.sheets_of_notes)
        unused = {name for each in sources for name in each.unused - each.file.partitions.keys()}
        reading = Reading(
            levels=sum(source.rows for source in sources),
            files=len(sources),
            held_files=len(self.files) - len(opened),
            sheets_without_levels=[located(source.file.shown, sheet) for source, sheet in sheets],
            settings=settings_of(sources),
            unused=sorted(name for name in unused if not find_name(self._keep or (), [name])),
        )
        taken = {file.address for file in self.files}
        left_out = [file for address, file in self._left_out.items() if address not in taken]
        left_out += [_LeftOut(EMPTY_TABLE, each.file.shown) for each in opened if not each.rows]
        for file in left_out:
            reading.left_out[file.why].append(file.shown)
        return reading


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


def _place_in_a_pack(file: InputFile) -> list[object]:
    return list(map(natural_order, file.path.split("/")))


def _by_their_numbers(names: Iterable[str]) -> list[str]:
    """A shell puts `level10` before `level2`. Names that differ in more than numbers stay put."""
    alike = defaultdict[str, list[str]](list)
    for name in sorted(names, key=natural_order, reverse=True):
        alike[re.sub(r"\d+", "0", name)].append(name)
    return [alike[re.sub(r"\d+", "0", name)].pop() for name in names]


def open_table(table: object, profile: Profile, keep: Sequence[str]) -> Source:
    """A table that is in memory."""
    try:
        return _with_boards(TableSource(table, profile), keep, Spool())
    except Refusal as refusal:
        raise InputError(refusal.about("the table")) from None


def open_source(file: InputFile, keep: Sequence[str] | None, spool: Spool) -> Source:
    """Raises the reader's `Refusal`."""
    if file.records is not None:
        return ParsedSource(file, reader_of("adapter"), keep, spool)
    if file.sweep:
        return DealsSource(file)
    if sort := unreadable_sort(file):
        advice = "save its boards as Parquet, CSV, JSON, xlsx or plain text, or write an --adapter"
        raise Refusal(None, f"this is {sort}, which sichuan does not read", advice)
    if (file.format_by_name or file.format_by_content) == "parquet":
        return _with_boards(ParquetSource(file), keep, spool)
    with file.fetched() as local:
        file_format = local.format_by_content or file.format_by_name
        if file_format == "parquet":
            return _with_boards(ParquetSource(file), keep, spool)
        if file_format == "arrow":
            return _with_boards(IpcSource(local, spool), keep, spool)
        read = _nothing if _is_an_empty_part(local) else reader_of(file_format)
        return ParsedSource(local, read, keep, spool)


def _is_an_empty_part(file: InputFile) -> bool:
    """Spark and Hadoop write one for each task that had no rows."""
    is_a_part = os.path.basename(file.path).startswith("part-") and file.format_by_name != "xlsx"
    return is_a_part and not any(map(str.strip, read_lines(file)))


def _nothing(_: InputFile) -> Items:
    return iter(())


def _with_boards(source: Source, keep: Sequence[str] | None, spool: Spool) -> Source:
    """The source itself, unless its boards must be put together from several columns."""
    return ParsedSource(source.file, source, keep, spool) if source.needs_records else source
