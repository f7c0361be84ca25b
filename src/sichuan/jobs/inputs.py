"""From what a user names as the input of a job to its dataset."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from sichuan.inputs import InputFiles
from sichuan.jobs.deals import read_deals
from sichuan.jobs.manifest import Manifest
from sichuan.readers.dataset import Dataset
from sichuan.readers.field_checks import require_fields_to_agree, require_named_fields
from sichuan.readers.files.input_file import InputFile
from sichuan.report.reading import reading_lines
from sichuan.schemas.columns import doubts_cells
from sichuan.schemas.errors import UsageError
from sichuan.schemas.job import Mode, StoredJob
from sichuan.schemas.options import Profile, ProfileByPath

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """Some names, and the options of each file that they stand for."""

    names: Sequence[str]
    profile_for: ProfileByPath = lambda _: Profile()
    keep: Sequence[str] = ()
    has_budget: bool = False  # of the command's own, which outranks that of a deals file

    def find(self, without: Sequence[str] = ()) -> InputFiles:
        found = InputFiles(self.names, self.profile_for, self.keep, without)
        found.files = [
            read_deals(file, self.has_budget) if file.format_by_name == "deals" else file
            for file in found.files
        ]
        _require_one_effort(found.files)
        return found

    def open(
        self,
        found: InputFiles | None = None,
        stored: StoredJob | None = None,
        mode: Mode | None = None,
    ) -> Dataset:
        """The files as a job of their own, or as the next step of a `stored` one."""
        found, mode = found or self.find(), mode or Mode()
        if stored and goes_on(stored, mode):
            dataset = Manifest(stored, found.files, found.open, mode).dataset(self.keep)
        else:
            require_named_fields(sources := found.open_all())
            dataset = Dataset(sources, self.keep)
        for source in dataset.sources:
            require_fields_to_agree(source)
        return dataset


def announce(found: InputFiles) -> None:
    for line in reading_lines(found.reading()):
        log.info("%s", line)


def goes_on(stored: StoredJob, mode: Mode) -> bool:
    """Whether the job depends on what the output holds."""
    is_of_an_earlier_release = not doubts_cells(stored.job.schema)
    has_a_history = stored.job.has_gone_on or is_of_an_earlier_release
    return mode.goes_on or (has_a_history and not mode.overwrite)


def _require_one_effort(files: Sequence[InputFile]) -> None:
    options = ((file.profile.solve, file) for file in files)
    by_effort = {(each.rules.budget, each.playouts, each.seed): file for each, file in options}
    if len(by_effort) > 1:
        first, second, *_ = (file.shown for file in by_effort.values())
        raise UsageError(
            f"a job has one budget, one seed and one number of play-outs, but {first} and "
            f"{second} differ in those; solve them apart"
        )
