"""Replacing the `unknown` rows of an output, a part at a time."""

import time
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.results.parts import (
    RELEASE,
    Part,
    PartNote,
    note_in,
    open_part,
    with_dictionaries,
    write_part,
)
from sichuan.results.reader import read_errors
from sichuan.results.storage import open_file
from sichuan.results.tally import Tally
from sichuan.results.writer import OutputWriter
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.columns import ORIGIN, numbers, plain_values
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import UNKNOWN

Rows = NDArray[np.int64]
_HELD_SECONDS = 30  # so that a killed retry loses no more work than this


def unknown_rows(writer: OutputWriter) -> Rows:
    """Those that may come out otherwise now: not those that this release gave as many steps."""
    output, job, found = writer.output, writer.job, [np.empty(0, np.int64)]
    if not output.contents(job.fingerprint).note.tally.counts["status"][UNKNOWN]:
        return found[0]
    for part in filter(None, map(Part.at, output.part_files())):
        counts = output.note_of(part)[0].tally.counts
        if counts["status"][UNKNOWN]:
            with read_errors(part.path), open_file(part.path) as file:
                table = open_part(file).read(["row", "status", "nodes"])
            table = table.filter(pc.equal(table["status"], "unknown"))
            is_fresh = "nodes" in table.schema.names and set(+counts["releases"]) == {RELEASE}
            if is_fresh:
                table = table.filter(numbers(table["nodes"]) < job.options.rules.budget)
            found.append(numbers(table["row"]))
    return np.concatenate(found)


class PartRewriter:
    """Stands where a writer does, for a `job` of its own whose row i is the output's `rows[i]`."""

    def __init__(self, writer: OutputWriter, job: Job, rows: Rows) -> None:
        writer.reopen()
        entries = writer.output.contents(writer.job.fingerprint).parts.values()
        writer.forget_parts()
        self.job, self.record, self._writer, self._rows = job, writer.record, writer, rows
        self.rows = self.missing = Ranges([(0, len(rows))])
        self._firsts = np.array(sorted(entry.first for entry in entries), np.int64)
        self._part_of = np.searchsorted(self._firsts, rows, "right") - 1
        self._awaited = np.bincount(self._part_of)
        self._held: dict[int, list[pa.Table]] = {}  # new rows, by their part
        self._note, self._written = PartNote(), time.monotonic()

    def write_part(self, first_row: int, data: Blocks) -> None:
        new = open_part(pa.BufferReader(b"".join(data)))
        table, tally = new.read(), (note_in(new.metadata) or PartNote()).tally
        own = slice(first_row, first_row + len(table))
        table = table.set_column(0, "row", pa.array(self._rows[own]))
        for example in tally.examples:
            example["row"] = int(self._rows[example["row"]])
        self._note.tally.add_examples(tally.examples)
        self._note.tally.counts["seconds"].update(tally.counts["seconds"])
        for part in np.unique(self._part_of[own]).tolist():
            self._held.setdefault(part, []).append(table.filter(self._part_of[own] == part))
            self._awaited[part] -= len(self._held[part][-1])
            if not self._awaited[part]:
                self._rewrite(part)
        if time.monotonic() > self._written + _HELD_SECONDS:
            self.close()

    def close(self) -> None:
        """Store the rows that have come, also in parts that await more."""
        for part in list(self._held):
            self._rewrite(part)
        self._written = time.monotonic()

    def _rewrite(self, number: int) -> None:
        output, schema = self._writer.output, self._writer.job.stamped_schema
        path = output.part_file(first := int(self._firsts[number]))
        new, physical = pa.concat_tables(self._held.pop(number)), with_dictionaries(schema)
        note, sink = PartNote(), pa.BufferOutputStream()

        def tables(old: PartNote) -> Iterator[pa.Table]:
            for group in range(stored.num_row_groups):
                table = _replaced(stored.read_row_group(group).cast(physical), new)
                for batch in table.to_batches():
                    note.tally.add(Tally.of(batch))
                self._take_examples(table, note)
                yield table
            note.checksums, counts = old.checksums, note.tally.counts
            note.tally.add_examples(old.tally.examples)
            counts["seconds"] = old.tally.counts["seconds"] + self._note.tally.counts.pop(
                "seconds", Counter()
            )
            earlier = min(releases := old.tally.counts["releases"])
            moved = min(len(new), releases[earlier])
            counts["releases"] = releases - Counter({earlier: moved}) + Counter({RELEASE: moved})

        with read_errors(path), open_file(path) as file:
            stored = open_part(file)
            old, _ = output.note_of(
                Part(path, (first, first + stored.metadata.num_rows), stored.metadata)
            )
            write_part(sink, schema, tables(old), note)
        self._writer.write_part(first, [memoryview(sink.getvalue())], is_new=False)

    def _take_examples(self, table: pa.Table, note: PartNote) -> None:
        first, held = table["row"][0].as_py(), self._note.tally
        own = [example for example in held.examples if 0 <= example["row"] - first < len(table)]
        held.examples = [example for example in held.examples if example not in own]
        for example in own if "id" in table.schema.names else ():
            example["id"] = plain_values(table["id"].slice(example["row"] - first, 1).chunk(0))[0]
        note.tally.add_examples(own)


def _replaced(old: pa.Table, new: pa.Table) -> pa.Table:
    """`old` with the verdicts of those of its rows that `new` has."""
    places = numbers(new["row"]) - old["row"][0].as_py()
    order, within = np.arange(len(old)), np.flatnonzero((places >= 0) & (places < len(old)))
    order[places[within]] = len(old) + within
    for name in set(new.schema.names) - set(ORIGIN):
        index, kind = old.schema.get_field_index(name), old[name].type
        both = pa.chunked_array([*old[name].chunks, *new[name].cast(kind).chunks], kind)
        old = old.set_column(index, old.field(index), both.take(order))
    return old
