"""Reading the rows of an output, finished or not."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.results.output import output_at
from sichuan.results.storage import REPETITIVE
from sichuan.schemas.columns import FORMAT, METADATA_KEY, result_schema
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.options import SolveOptions

_BATCH_ROWS = 1 << 16


class OutputReader:
    """The rows of an output, with the job and the rules that they came from."""

    def __init__(self, path: Path) -> None:
        is_parts = path.name == "results.parquet" and path.is_dir()
        self.output = output = output_at(path.parent if is_parts else path)
        self.job = output.stored_job()
        self.finished, self._files = output.seal.exists(), output.part_files()
        self.schema: pa.Schema = self.job.stamped_schema if self.job else pa.schema([])
        if self._files:
            with _read_errors(self._files[0]):
                self.schema = pq.read_schema(self._files[0])
        if not set(result_schema(SolveOptions(), None, []).names) <= set(self.schema.names):
            raise InputError(f"{path}: no results here; name the -o of `sichuan solve`")
        stamp = json.loads((self.schema.metadata or {}).get(METADATA_KEY, "{}"))
        if stamp.get("format", FORMAT) > FORMAT:
            raise InputError(f"{path}: a newer sichuan wrote it; upgrade to open it")
        self.rules: dict[str, Any] | None = stamp.get(
            "rules", self.job and vars(self.job.options.rules)
        )

    def batches(
        self, columns: Sequence[str] | None = None, encoded: bool = False
    ) -> Iterator[pa.RecordBatch]:
        """The rows in order. If `encoded`, repetitive text comes as dictionaries."""
        names = [
            name
            for name in dict.fromkeys(columns or self.schema.names)
            if name in self.schema.names
        ]
        # Kept columns may be boards of 16 KB each.
        size = _BATCH_ROWS if columns else _BATCH_ROWS // 16
        for path in self._files:
            with _read_errors(path):
                options = {"read_dictionary": REPETITIVE if encoded else None}
                with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20, **options) as part:
                    for group in range(part.num_row_groups):
                        yield from part.iter_batches(size, [group], names, use_threads=False)


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{path}: cannot be read ({cause_of(error)}); "
            "remove it and run the job's command again to solve its rows anew"
        ) from None
