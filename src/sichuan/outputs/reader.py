"""Reading the rows of an output, finished or not."""

import logging
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.outputs.parts.part import is_among, read_part, stamp_of, unreadable
from sichuan.outputs.single_file import output_at
from sichuan.outputs.store.storage import Location
from sichuan.schemas.columns import FORMAT, numbers
from sichuan.schemas.errors import InputError
from sichuan.schemas.jobs.summary import Summary
from sichuan.schemas.release import RELEASE

log = logging.getLogger(__name__)

_BATCH_ROWS = 1 << 16
_WHOLE_BATCH_ROWS = 1 << 12  # with every column, where a kept board may take 16 KB


class OutputReader:
    """The rows of an output, each once, with the job that they came from."""

    def __init__(self, path: Location, with_damaged: bool = False) -> None:
        """A damaged part is an error, unless the rows are wanted `with_damaged` ones."""
        is_parts_folder = path.name == "results.parquet" and path.is_dir()
        self.output = output = output_at(path.parent if is_parts_folder else path)
        is_sealed = output.seal.exists()
        if not (contents := output.look()):
            raise InputError(f"{path}: no results here; name the -o of `sichuan solve`")
        self.contents = contents
        self.job = contents.job
        damaged = contents.damaged
        if damaged and not with_damaged:
            raise unreadable(output.path_of(damaged[0]), "it is cut short, or edited")
        self._names = sorted([*contents.parts, *damaged])
        self.schema: pa.Schema = self.job.stamped_schema
        if self._names:
            with read_part(output.path_of(self._names[-1]), encoded=False, whole=False) as last:
                self.schema = last.schema_arrow
        if stamp_of(self.schema.metadata).get("format", FORMAT) > FORMAT:
            raise InputError(f"{path}: a newer sichuan wrote it; upgrade to open it")
        self.missing = contents.missing
        self.finished = is_sealed and contents.is_whole
        self.summary = output.stored_summary() if self.finished else None

    def summary_so_far(self) -> Summary:
        return self.summary or self.contents.summary()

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
        size = _BATCH_ROWS if columns else _WHOLE_BATCH_ROWS
        of_summary = list(self.summary.releases) if self.summary else []  # if a part names none
        for name in self._names:
            with read_part(self.output.path_of(name), encoded) as part:
                releases = stamp_of(part.metadata.metadata).get("releases", of_summary)
                for batch in self._live_batches(name, part, names, size):
                    yield batch, releases == [RELEASE]

    def _live_batches(
        self, name: str, part: pq.ParquetFile, columns: list[str], size: int
    ) -> Iterator[pa.RecordBatch]:
        """A sync that was cut short may have left rows that no longer count."""
        indexed = self.contents.parts.get(name)
        live = self.job.live_rows
        has_dead_rows = indexed is not None and bool(indexed.rows - live)
        read = list(dict.fromkeys([*columns, "row"])) if has_dead_rows else columns
        for group in range(part.num_row_groups):
            for batch in part.iter_batches(size, [group], read, use_threads=False):
                if has_dead_rows:
                    batch = batch.filter(is_among(numbers(batch["row"]), live)).select(columns)
                if len(batch):
                    yield batch
