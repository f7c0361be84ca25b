"""Reading the rows of an output, finished or not."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.results.parts import RELEASE, is_among, open_part, stamp_of
from sichuan.results.single_file import output_at
from sichuan.results.storage import Location, open_file
from sichuan.schemas.columns import FORMAT, numbers
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.summary import Summary

log = logging.getLogger(__name__)

_BATCH_ROWS = 1 << 16


class OutputReader:
    """The rows of an output, each once, with the job that they came from."""

    def __init__(self, path: Location, with_damaged: bool = False) -> None:
        """A part whose footer does not add up is an error, unless it is wanted as it stands."""
        is_parts = path.name == "results.parquet" and path.is_dir()
        self.output = output = output_at(path.parent if is_parts else path)
        is_sealed, self._state = output.seal.exists(), output.current()
        if not (job := self._state.job):
            raise InputError(f"{path}: no results here; name the -o of `sichuan solve`")
        self.job, self.contents = job, output.contents(job, self._state)
        if self.contents.damaged and not with_damaged:
            raise _unreadable(
                output.path_of(self.contents.damaged[0]), "it is cut short, or edited"
            )
        self._names = sorted([*self.contents.parts, *self.contents.damaged])
        self.schema: pa.Schema = job.stamped_schema
        for last in map(output.path_of, self._names[-1:]):
            with read_errors(last), open_file(last, whole=False) as file:
                self.schema = pq.read_schema(file)
        if stamp_of(self.schema.metadata).get("format", FORMAT) > FORMAT:
            raise InputError(f"{path}: a newer sichuan wrote it; upgrade to open it")
        self.missing = job.live_rows - self.contents.rows
        self.finished = is_sealed and self.contents.rows == job.live_rows
        self.summary = output.stored_summary() if self.finished else None

    def summary_so_far(self) -> Summary:
        return self.summary or self.output.summarise(self.job, self.contents, self._state.runs)

    @property
    def why_unfinished(self) -> str:
        rows = f"; rows missing: {self.missing}" if self.missing else ""
        return f"{self.output.path} is not finished{rows}"

    def warn_if_unfinished(self) -> None:
        if not self.finished:
            log.warning("%s. The command that made it finishes it.", self.why_unfinished)

    def batches(
        self, columns: Sequence[str] | None = None, encoded: bool = False
    ) -> Iterator[pa.RecordBatch]:
        """The rows in order. If `encoded`, repetitive text comes as dictionaries."""
        return (batch for batch, _ in self.dated_batches(columns, encoded))

    def dated_batches(
        self, columns: Sequence[str] | None = None, encoded: bool = False
    ) -> Iterator[tuple[pa.RecordBatch, bool]]:
        """The same, each with whether this release wrote it."""
        wanted = dict.fromkeys(columns or self.schema.names)
        names = [name for name in wanted if name in self.schema.names]
        size = _BATCH_ROWS if columns else _BATCH_ROWS // 16  # kept boards may take 16 KB each
        for name in self._names:
            with read_errors(path := self.output.path_of(name)), open_file(path) as file:
                part = open_part(file, encoded)
                unnamed = list(self.summary.releases if self.summary else ())
                is_current = stamp_of(part.metadata.metadata).get("releases", unnamed) == [RELEASE]
                for batch in self._live_batches(name, part, names, size):
                    yield batch, is_current

    def _live_batches(
        self, name: str, part: pq.ParquetFile, columns: list[str], size: int
    ) -> Iterator[pa.RecordBatch]:
        """A sync that was cut short may have left rows that no longer count."""
        indexed, live = self.contents.parts.get(name), self.job.live_rows
        has_dead_rows = indexed and indexed.rows - live
        read = list(dict.fromkeys([*columns, "row"])) if has_dead_rows else columns
        for group in range(part.num_row_groups):
            for batch in part.iter_batches(size, [group], read, use_threads=False):
                if has_dead_rows:
                    batch = batch.filter(is_among(numbers(batch["row"]), live)).select(columns)
                if len(batch):
                    yield batch


def _unreadable(path: Location, cause: str) -> InputError:
    advice = "remove it and run the job's command again to solve its rows anew"
    return InputError(f"{path}: cannot be read ({cause}); {advice}")


@contextmanager
def read_errors(path: Location) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise _unreadable(path, cause_of(error)) from None
