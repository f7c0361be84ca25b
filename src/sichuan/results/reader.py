"""Reading the rows of an output, finished or not."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.results.output import output_at
from sichuan.results.parts import RELEASE, open_part, stamp_of
from sichuan.results.storage import Location, open_file
from sichuan.schemas.columns import FORMAT, result_schema
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.options import SolveOptions
from sichuan.schemas.ranges import Ranges

log = logging.getLogger(__name__)

_BATCH_ROWS = 1 << 16


class OutputReader:
    """The rows of an output, with the job and the rules that they came from."""

    def __init__(self, path: Location) -> None:
        is_parts = path.name == "results.parquet" and path.is_dir()
        self.output = output = output_at(path.parent if is_parts else path)
        self.job = output.stored_job()
        self._files, is_sealed = list(output.part_files()), output.seal.exists()
        self.schema: pa.Schema = self.job.stamped_schema if self.job else pa.schema([])
        if self._files:  # the last part knows of every row that was appended
            with read_errors(self._files[-1]), open_file(self._files[-1], whole=False) as file:
                self.schema = pq.read_schema(file)
        if not set(result_schema(SolveOptions(), None, []).names) <= set(self.schema.names):
            raise InputError(f"{path}: no results here; name the -o of `sichuan solve`")
        stamp = stamp_of(self.job.stamped_schema.metadata if self.job else self.schema.metadata)
        if stamp_of(self.schema.metadata).get("format", FORMAT) > FORMAT:
            raise InputError(f"{path}: a newer sichuan wrote it; upgrade to open it")
        self.rules: dict[str, Any] | None = stamp.get("rules")
        stored = output.stored_summary()
        counts = stamp.get("rows"), None if self.job or not stored else stored.boards
        self.expected_rows: int | None = max((n for n in counts if n is not None), default=None)
        names = {path.name for path in self._files}  # a running job adds more
        parts = output.contents(stamp.get("fingerprint", "")).parts
        there = Ranges((part.first, part.stop) for name, part in parts.items() if name in names)
        end = self.expected_rows or max((stop for _, stop in there), default=0)
        self.missing = Ranges([(0, end)]) - there
        self.finished = is_sealed and not self.missing
        self.summary = stored if self.finished else None

    def warn_if_unfinished(self) -> None:
        if not self.finished:
            rows = f"; rows missing: {self.missing}" if self.missing else ""
            words = "%s is not finished%s. The command that made it solves what is missing."
            log.warning(words, self.output.path, rows)

    def batches(
        self, columns: Sequence[str] | None = None, encoded: bool = False
    ) -> Iterator[pa.RecordBatch]:
        """The rows in order. If `encoded`, repetitive text comes as dictionaries."""
        return (batch for batch, _ in self.dated_batches(columns, encoded))

    def dated_batches(
        self, columns: Sequence[str] | None = None, encoded: bool = False
    ) -> Iterator[tuple[pa.RecordBatch, bool]]:
        """The same, each with whether this release wrote it."""
        names = [
            name
            for name in dict.fromkeys(columns or self.schema.names)
            if name in self.schema.names
        ]
        # Kept columns may be boards of 16 KB each.
        size = _BATCH_ROWS if columns else _BATCH_ROWS // 16
        for path in self._files:
            with read_errors(path), open_file(path) as file:
                part = open_part(file, encoded)
                unnamed = list(self.summary.releases if self.summary else ())
                is_current = stamp_of(part.metadata.metadata).get("releases", unnamed) == [RELEASE]
                for group in range(part.num_row_groups):
                    for batch in part.iter_batches(size, [group], names, use_threads=False):
                        yield batch, is_current


@contextmanager
def read_errors(path: Location) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{path}: cannot be read ({cause_of(error)}); "
            "remove it and run the job's command again to solve its rows anew"
        ) from None
