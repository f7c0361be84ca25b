"""A Parquet file as a source, which must stay as it is while a job runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.inputs.boards.arrow.range_index import RangeIndex
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.columns.row_groups import (
    OPEN_OPTIONS,
    RowGroupReader,
    checksum_of,
    digest_of,
)
from sichuan.inputs.sources import Source, Stored, consecutive_spans
from sichuan.schemas.errors import InputError
from sichuan.schemas.jobs.job import Checksum
from sichuan.schemas.ranges import Ranges

DAMAGED = "the file is damaged; write it again"


class ParquetSource(Source):
    """A Parquet file. Only what a plan needs is kept of its footer."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        with file.reading_errors("it may be cut short, or not be Parquet"), file.open() as raw:
            self.version = file.version(raw)
            self.stamp = file.stamp(raw)
            self.digest = digest_of(raw)
            parquet = pq.ParquetFile(raw, **OPEN_OPTIONS)
            metadata = parquet.metadata
            schema = parquet.schema_arrow
            paths = parquet.reader.column_paths
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        self.groups = consecutive_spans(group.num_rows for group in groups)
        if index := RangeIndex.of(schema, self.rows):
            schema = schema.append(index.field)
        self.find_roles(schema, is_empty=not self.rows)
        self._group_bytes = [group.total_byte_size for group in groups]
        self._column_bytes = Counter[str]()  # as they are stored in the largest group
        if largest := max(groups, key=lambda group: group.total_byte_size, default=None):
            for leaf, path in enumerate(paths):
                self._column_bytes[path[0]] += largest.column(leaf).total_compressed_size

    def stored_bytes(self, columns: Sequence[str]) -> list[int]:
        """About how much of the file these columns take in each row group."""
        share = sum(self._column_bytes[name] for name in columns) / max([*self._group_bytes, 1])
        return [int(share * size) for size in self._group_bytes]

    @contextmanager
    def opened(self) -> Iterator[pa.NativeFile]:
        """The file, which must be as it was both before and after."""
        with self.file.reading_errors(DAMAGED), self.file.open() as raw:
            self._require(self.file.version(raw) == self.version)
            if not self.file.filesystem:
                self._require(digest_of(raw) == self.digest)
            try:
                yield raw
            except Exception:
                self.require_unchanged()  # which would be the better explanation
                raise
            self.require_unchanged()

    def still_has(self, checksums: Sequence[Checksum]) -> bool:
        with self.opened() as raw:
            return all(checksum_of(raw, c.source, (c.start, c.stop)) == c for c in checksums)

    def require_unchanged(self) -> None:
        with self.file.reading_errors(), self.file.open() as raw:
            self._require(self.file.version(raw) == self.version)

    def _require(self, is_unchanged: bool) -> None:
        if not is_unchanged:
            raise InputError(
                f"{self.file.shown}: it changed while the job ran; the same command resumes if "
                "its content is as it was, and --sync takes it as it is now"
            )

    def read(self, wanted: Ranges, columns: Sequence[str]) -> Iterator[Stored]:
        with self.opened() as raw:
            reader = RowGroupReader(raw, self.file.name, columns)
            touched = (self.groups_of(*span) for span in wanted)
            for first, stop in Ranges((groups.start, groups.stop) for groups in touched):
                row, _ = self.groups[first]
                _, last_stop = wanted.spans[-1]
                for stored in reader.read(range(first, stop), row, self.require_unchanged):
                    yield stored
                    if stored.first + len(stored.table) >= last_stop:
                        return
