"""Writing a part again, with some of its rows changed or left out."""

from collections import Counter
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.outputs import migrations
from sichuan.outputs.parts.part import Part, is_among, open_part, with_dictionaries, write_part
from sichuan.outputs.reader import read_errors
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.stats.tally import Tally
from sichuan.outputs.store.storage import Location, do_nothing, open_file
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.columns import numbers
from sichuan.schemas.job import Job
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.ranges import Ranges

TableEdit = Callable[[pa.Table], pa.Table]


def rewritten_part(
    path: Location,
    state: Location,
    job: Job,
    rows: Ranges,
    edit: TableEdit,
    amend: Callable[[PartNote], object] = do_nothing,
) -> Blocks:
    """The bytes of the part at `path`, with `edit` applied to each of its row groups.

    `rows` are those that it has afterwards. `amend` may change its note before that is written.
    """
    schema = job.stamped_schema
    note = PartNote()
    sink = pa.BufferOutputStream()

    def tables(stored: pq.ParquetFile, old: PartNote) -> Iterator[pa.Table]:
        for group in range(stored.num_row_groups):
            table = edit(stored.read_row_group(group).cast(with_dictionaries(schema)))
            for batch in filter(len, table.to_batches()):
                note.tally.add(Tally.of(batch))
            if len(table):
                yield table
        _inherit(note, old, rows, job)
        amend(note)

    with read_errors(path), open_file(path) as file:
        stored = open_part(file)
        old = migrations.note_of(Part.of(path, stored.metadata), state)
        write_part(sink, schema, tables(stored, old), note, rows)
    return [memoryview(sink.getvalue()).cast("B")]


def _inherit(note: PartNote, old: PartNote, rows: Ranges, job: Job) -> None:
    """Take from the old note what the rows themselves do not tell."""
    sources = {name for name in job.files if name not in job.spans or rows & [job.spans[name]]}
    note.checksums = {checksum for checksum in old.checksums if checksum.source in sources}
    note.first_records = {row: key for row, key in old.first_records.items() if row in rows}
    note.tally.add_examples([example for example in old.tally.examples if example["row"] in rows])
    note.tally.counts["seconds"] = Counter(old.tally.counts["seconds"])
    note.tally.counts["releases"] += _oldest(old.tally.counts["releases"], rows.size)


def _oldest(releases: Counter[str], rows: int) -> Counter[str]:
    """Which release solved which row is not known, so the `rows` that stay count as the oldest."""
    kept: Counter[str] = Counter()
    for release in sorted(releases, key=natural_order):
        kept[release] = min(releases[release], rows - kept.total())
    return kept


def only_rows(rows: Ranges) -> TableEdit:
    return lambda table: table.filter(is_among(numbers(table["row"]), rows))
