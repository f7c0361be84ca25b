"""Replacing the `unknown` rows of an output, a part at a time."""

import time
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.outputs.parts.part import first_row_of, note_in, open_part, read_part, stamp_of
from sichuan.outputs.stats.tally import Tally
from sichuan.outputs.store.storage import Location
from sichuan.outputs.writer import OutputWriter
from sichuan.schemas.columns import ORIGIN, numbers, plain_values
from sichuan.schemas.jobs.chunks import PartBytes
from sichuan.schemas.jobs.job import Job
from sichuan.schemas.jobs.summary import Example
from sichuan.schemas.ordering import natural_order
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.release import RELEASE
from sichuan.schemas.results import UNKNOWN

_HELD_SECONDS = 30  # so that a killed retry loses no more work than this


def unknown_rows(writer: OutputWriter) -> Ranges:
    """The `unknown` rows, but for those that this release has searched with as large a budget."""
    budget = writer.job.options.rules.budget
    rows: list[int] = []
    for segment in writer.contents().segments:
        if segment.note.tally.counts["status"][UNKNOWN]:
            for name in segment.parts:
                rows += _worth_retrying(writer.output.path_of(name), budget)
    return Ranges((row, row + 1) for row in rows)


def _worth_retrying(path: Location, budget: int) -> list[int]:
    with read_part(path) as part:
        table = part.read(["row", "status", "nodes"])
    table = table.filter(pc.equal(table["status"], "unknown"))
    is_current = stamp_of(part.metadata.metadata).get("releases") == [RELEASE]
    if is_current and "nodes" in table.schema.names:
        table = table.filter(numbers(table["nodes"]) < budget)
    return table["row"].to_pylist()


class PartRewriter:
    """Takes results as an `OutputWriter` does, and puts them into the parts that are there.

    `job` has only the boards to retry, numbered from 0. `rows` are their rows in the output.
    """

    def __init__(self, writer: OutputWriter, job: Job, rows: Ranges) -> None:
        writer.open()
        writer.reopen()
        self.job = job
        self.record = writer.record
        self.rows = self.missing = Ranges([(0, rows.size)])
        self.done_by_status = writer.done_by_status - Counter(unknown=rows.size)
        self._writer = writer
        self._parts = list(writer.contents().parts.items())

        # For each row of the job: its row in the output, and the number of the part that has it.
        self._rows: NDArray[np.int64] = np.concatenate([np.arange(*span) for span in rows])
        firsts = [first_row_of(part.rows) for _, part in self._parts]
        self._part_of = np.searchsorted(firsts, self._rows, "right") - 1

        self._awaited = np.bincount(self._part_of)  # how many rows each part still waits for
        self._held: dict[int, list[pa.Table]] = {}  # new rows, by their part
        self._unstored = Tally()  # the examples and seconds that came with those
        self._stored_at = time.monotonic()

    def write_part(self, first_row: int, data: PartBytes) -> None:
        new = open_part(pa.BufferReader(data))
        table = new.read()
        places = slice(first_row, first_row + len(table))
        table = table.set_column(0, "row", pa.array(self._rows[places]))
        if note := note_in(new.metadata):
            self._hold_tally(note.tally)
        for part in np.unique(self._part_of[places]).tolist():
            rows = table.filter(self._part_of[places] == part)
            self._held.setdefault(part, []).append(rows)
            self._awaited[part] -= len(rows)
            if not self._awaited[part]:
                self._rewrite(part)
        if time.monotonic() > self._stored_at + _HELD_SECONDS:
            self.close()

    def _hold_tally(self, tally: Tally) -> None:
        """Keep what cannot be counted again from the rows."""
        for example in tally.examples:
            example["row"] = int(self._rows[example["row"]])
        self._unstored.add_examples(tally.examples)
        self._unstored.counts["seconds"].update(tally.counts["seconds"])

    def close(self) -> None:
        """Store the rows that have come, also in parts that await more."""
        for part in list(self._held):
            self._rewrite(part)
        self._stored_at = time.monotonic()

    def _rewrite(self, number: int) -> None:
        name, part = self._parts[number]
        new = pa.concat_tables(self._held.pop(number))
        self._writer.rewrite_part(name, part.rows, partial(self._put_in, new))

    def _put_in(self, new: pa.Table, table: pa.Table, tally: Tally) -> pa.Table:
        """A row group with the verdicts that `new` has for it, which `tally` is told of."""
        new = new.filter(np.isin(numbers(new["row"]), numbers(table["row"])))
        tally.add_examples(self._take_examples(table))
        tally.counts["seconds"] += self._unstored.counts.pop("seconds", Counter())
        tally.counts["releases"] = _moved_to_this_release(tally.counts["releases"], len(new))
        return _replaced(table, new)

    def _take_examples(self, table: pa.Table) -> list[Example]:
        """The new examples that are among these rows, each with its id."""
        rows = numbers(table["row"])
        examples = self._unstored.examples
        taken = [example for example in examples if example["row"] in rows]
        self._unstored.examples = [example for example in examples if example not in taken]
        if "id" in table.schema.names:
            for example in taken:
                place = int(rows.searchsorted(example["row"]))
                example["id"] = plain_values(table["id"].slice(place, 1).chunk(0))[0]
        return taken


def _moved_to_this_release(releases: Counter[str], rows: int) -> Counter[str]:
    """The rows of each release, once this one has solved again `rows` of the oldest one's."""
    oldest = min(releases, key=natural_order)
    moved = min(rows, releases[oldest])
    return releases - Counter({oldest: moved}) + Counter({RELEASE: moved})


def _replaced(old: pa.Table, new: pa.Table) -> pa.Table:
    order = np.arange(len(old))
    order[numbers(old["row"]).searchsorted(numbers(new["row"]))] = len(old) + np.arange(len(new))
    for name in set(new.schema.names) - set(ORIGIN):
        index = old.schema.get_field_index(name)
        kind = old[name].type
        both = pa.chunked_array([*old[name].chunks, *new[name].cast(kind).chunks], kind)
        old = old.set_column(index, old.field(index), both.take(order))
    return old
