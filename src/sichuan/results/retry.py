"""Replacing the `unknown` rows of an output, a part at a time."""

import time
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.results.parts import RELEASE, PartNote, note_in, open_part, stamp_of
from sichuan.results.reader import read_errors
from sichuan.results.rewriting import rewritten
from sichuan.results.storage import open_file
from sichuan.results.writer import OutputWriter
from sichuan.schemas.chunks import Blocks
from sichuan.schemas.columns import ORIGIN, numbers, plain_values
from sichuan.schemas.job import Job
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import UNKNOWN

Rows = NDArray[np.int64]
_HELD_SECONDS = 30  # so that a killed retry loses no more work than this


def unknown_rows(writer: OutputWriter) -> Ranges:
    """Those that may come out otherwise now: not those that this release gave as many steps."""
    segments = writer.contents().segments
    names = (name for s in segments if s.note.tally.counts["status"][UNKNOWN] for name in s.parts)
    rows: list[int] = []
    for path in map(writer.output.path_of, names):
        with read_errors(path), open_file(path) as file:
            part = open_part(file)
            table = part.read(["row", "status", "nodes"])
        table = table.filter(pc.equal(table["status"], "unknown"))
        if "nodes" in table.schema.names and stamp_of(part.metadata.metadata).get("releases") == [
            RELEASE
        ]:
            table = table.filter(numbers(table["nodes"]) < writer.job.options.rules.budget)
        rows += table["row"].to_pylist()
    return Ranges((row, row + 1) for row in rows)


class PartRewriter:
    """Stands where a writer does, for a `job` of its own that has the output's `rows` in turn."""

    def __init__(self, writer: OutputWriter, job: Job, rows: Ranges) -> None:
        writer.open()
        writer.reopen()
        self.job, self.record, self._writer = job, writer.record, writer
        self.rows = self.missing = Ranges([(0, rows.size)])
        self._rows: Rows = np.concatenate([np.arange(*span) for span in rows])
        self._parts = list(writer.contents().parts.items())
        firsts = [part.rows.spans[0][0] for _, part in self._parts]
        self._part_of = np.searchsorted(firsts, self._rows, "right") - 1
        self._awaited = np.bincount(self._part_of)
        self._held: dict[int, list[pa.Table]] = {}  # new rows, by their part
        self._note, self._written = PartNote(), time.monotonic()

    def write_part(self, first_row: int, data: Blocks) -> None:
        new = open_part(pa.BufferReader(b"".join(data)))
        table, tally = new.read(), (note_in(new.metadata) or PartNote()).tally
        places = slice(first_row, first_row + len(table))
        table = table.set_column(0, "row", pa.array(self._rows[places]))
        for example in tally.examples:
            example["row"] = int(self._rows[example["row"]])
        self._note.tally.add_examples(tally.examples)
        self._note.tally.counts["seconds"].update(tally.counts["seconds"])
        for part in np.unique(self._part_of[places]).tolist():
            self._held.setdefault(part, []).append(table.filter(self._part_of[places] == part))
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
        (name, part), output = self._parts[number], self._writer.output
        new, examples = pa.concat_tables(self._held.pop(number)), []

        def edit(table: pa.Table) -> pa.Table:
            examples.extend(self._take_examples(table))
            return _replaced(table, new)

        def amend(note: PartNote) -> None:
            note.tally.add_examples(examples)
            counts = note.tally.counts
            counts["seconds"] += self._note.tally.counts.pop("seconds", Counter())
            earlier = min(counts["releases"])
            moved = min(len(new), counts["releases"][earlier])
            counts["releases"] = (
                counts["releases"] - Counter({earlier: moved}) + Counter({RELEASE: moved})
            )

        data = rewritten(
            output.path_of(name), output.state, self._writer.job, part.rows, edit, amend
        )
        self._writer.replace_part(name, data)

    def _take_examples(self, table: pa.Table) -> list[Any]:
        """The new examples that are among these rows, each with its id."""
        held, rows = self._note.tally, numbers(table["row"])
        taken = [example for example in held.examples if example["row"] in rows]
        held.examples = [example for example in held.examples if example not in taken]
        for example in taken if "id" in table.schema.names else ():
            place = int(rows.searchsorted(example["row"]))
            example["id"] = plain_values(table["id"].slice(place, 1).chunk(0))[0]
        return taken


def _replaced(old: pa.Table, new: pa.Table) -> pa.Table:
    """`old` with the verdicts of those of its rows that `new` has."""
    _, places, among_new = np.intersect1d(
        numbers(old["row"]), numbers(new["row"]), return_indices=True
    )
    order = np.arange(len(old))
    order[places] = len(old) + among_new
    for name in set(new.schema.names) - set(ORIGIN):
        index, kind = old.schema.get_field_index(name), old[name].type
        both = pa.chunked_array([*old[name].chunks, *new[name].cast(kind).chunks], kind)
        old = old.set_column(index, old.field(index), both.take(order))
    return old
