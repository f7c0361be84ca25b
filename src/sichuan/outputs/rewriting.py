"""Writing a part again, with some of its rows changed or left out."""

from collections import Counter
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from sichuan.outputs import migrations
from sichuan.outputs.parts.part import Part, is_among, read_part, with_dictionaries, write_part
from sichuan.outputs.stats.note import PartNote
from sichuan.outputs.stats.tally import Tally
from sichuan.outputs.store.storage import Location
from sichuan.schemas.columns import numbers
from sichuan.schemas.jobs.job import Job
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.ranges import Ranges

TableEdit = Callable[[pa.Table, Tally], pa.Table]  # of a row group, and of its part's tally


def rewritten_part(
    path: Location, state: Location, job: Job, rows: Ranges, edit: TableEdit | None
) -> memoryview:
    """The bytes of the part at `path`, with only these rows, and with `edit` applied to them."""
    schema = job.stamped_schema
    sink = pa.BufferOutputStream()

    def tables(stored: pq.ParquetFile, tally: Tally) -> Iterator[pa.Table]:
        for group in range(stored.num_row_groups):
            table = stored.read_row_group(group).cast(with_dictionaries(schema))
            table = table.filter(is_among(numbers(table["row"]), rows))
            if not len(table):
                continue
            table = edit(table, tally) if edit else table
            for batch in filter(len, table.to_batches()):
                tally.add(Tally.of(batch))
            yield table

    with read_part(path) as stored:
        note = _inherited(migrations.note_of(Part(path, stored.metadata), state), rows, job)
        write_part(sink, schema, tables(stored, note.tally), note, rows)
    return memoryview(sink.getvalue()).cast("B")


def _inherited(old: PartNote, rows: Ranges, job: Job) -> PartNote:
    """What the old note has that the rows themselves do not tell."""
    tally = Tally(examples=[example for example in old.tally.examples if example["row"] in rows])
    tally.counts["seconds"] = old.tally.counts["seconds"]
    tally.counts["releases"] += _oldest(old.tally.counts["releases"], rows.size)
    sources = {name for name in job.files if name not in job.spans or rows & [job.spans[name]]}
    return PartNote(
        tally,
        {checksum for checksum in old.checksums if checksum.source in sources},
        {row: key for row, key in old.first_records.items() if row in rows},
    )


def _oldest(releases: Counter[str], rows: int) -> Counter[str]:
    """Which release solved which row is not known, so the `rows` that stay count as the oldest."""
    kept: Counter[str] = Counter()
    for release in sorted(releases, key=natural_order):
        kept[release] = min(releases[release], rows - kept.total())
    return kept
