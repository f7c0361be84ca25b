"""From what a user names as the input of a job to its dataset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sichuan.readers.dataset import Dataset
from sichuan.readers.deals import DealsSource
from sichuan.readers.files.discovery import find_files
from sichuan.readers.files.foreign import refuse_other_formats
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.adapter import through_adapters
from sichuan.readers.manifest import Manifest
from sichuan.readers.parquet import ParquetSource
from sichuan.readers.sources import Source
from sichuan.readers.spool import Spool, SpooledSource
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import Mode, StoredJob
from sichuan.schemas.options import Profile, ProfileByPath


def open_source(file: InputFile, keep: Sequence[str], spool: Spool) -> Source:
    if file.records is not None:
        return SpooledSource(file, "adapter", keep, spool)
    if file.sweep:
        return DealsSource(file)
    if (file.format_by_name or file.format_by_content) == "parquet":
        return ParquetSource(file)
    with file.fetched() as local:
        if (found := local.format_by_content) == "parquet":
            return ParquetSource(file)
        refuse_other_formats(local)
        return SpooledSource(local, found or file.format_by_name or "text", keep, spool)


@dataclass(frozen=True)
class Inputs:
    """Some names, and the options of each file that they stand for."""

    names: Sequence[str]
    profile_for: ProfileByPath = lambda _: Profile()
    keep: Sequence[str] = ()
    read_deals: Callable[[InputFile], InputFile] | None = None  # gives a deals file its `sweep`

    def find(self, without: Sequence[str] = ()) -> list[InputFile]:
        files = find_files(self.names, self.profile_for, without, deals=bool(self.read_deals))
        files = through_adapters(files)
        if self.read_deals:
            files = [self.read_deals(f) if f.format_by_name == "deals" else f for f in files]
        solving = ((file.profile.solve, file) for file in files)
        by_effort = {(own.rules.budget, own.playouts, own.seed): file for own, file in solving}
        if len(by_effort) > 1:
            first, second, *_ = (file.shown for file in by_effort.values())
            raise UsageError(
                f"a job has one budget, one seed and one number of play-outs, but {first} and "
                f"{second} differ in those; solve them apart"
            )
        return files

    def open(
        self,
        files: Sequence[InputFile] | None = None,
        stored: StoredJob | None = None,
        mode: Mode | None = None,
    ) -> Dataset:
        """The files as a job of their own, or as the next step of a `stored` one."""
        files, mode = files or self.find(), mode or Mode()
        opened = partial(open_source, keep=self.keep, spool=Spool())
        if stored and goes_on(stored, mode):
            return Manifest(stored, files, opened, mode).dataset(self.keep)
        return Dataset(list(map(opened, files)), self.keep)


def goes_on(stored: StoredJob, mode: Mode) -> bool:
    """Whether the job depends on what the output holds."""
    return mode.goes_on or (stored.job.has_gone_on and not mode.overwrite)
