"""Choosing and ordering the rows of an output. DuckDB does that, and spills to disk."""

import logging
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sichuan.outputs.reader import OutputReader
from sichuan.outputs.stats.ranking import hardness
from sichuan.schemas.columns import marked_results, numbers
from sichuan.schemas.errors import JobError, UsageError

Batches = Iterator[pa.RecordBatch]

log = logging.getLogger(__name__)

_BATCH_ROWS = 1 << 12
_OF_AN_ORDER = ("cleared", "stuck", "forced_moves", "waves")
_SETTINGS: dict[str, Any] = {
    "memory_limit": "400MB",
    "threads": 2,  # each has buffers of its own, and one stream of rows feeds no more
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
}


@dataclass(frozen=True, kw_only=True)
class Picks:
    """The flags of `export` that choose rows, in the order in which they apply."""

    statuses: Sequence[str] = ()
    where: str | None = None
    distinct: bool = False
    sample: int | None = None
    seed: int = 0
    hardest: int | None = None
    sort_by: str | None = None
    limit: int | None = None


def picked_rows(results: OutputReader, picks: Picks, columns: Sequence[str]) -> Batches:
    """Raises at once if the picks do not fit the output."""
    _check(results, picks)
    batches = _of_statuses(results.batches(), picks.statuses)
    if picks.where is not None or picks.distinct or picks.sample:
        is_chosen = _chosen_rows(results, picks)
        batches = (batch.filter(is_chosen[numbers(batch["row"])]) for batch in batches)
    if picks.hardest or picks.sort_by:
        return _ordered(batches, results.schema, picks, columns)
    return _first_rows((batch.select(columns) for batch in batches), picks.limit)


def _check(results: OutputReader, picks: Picks) -> None:
    path = results.output.path
    plain = [field.name for field in results.schema if not pa.types.is_nested(field.type)]
    if picks.sort_by is not None and picks.sort_by not in plain:
        raise UsageError(
            f"--sort-by {picks.sort_by}: {path} has no such column of plain values; "
            f"use one of {', '.join(plain)}"
        )
    if picks.distinct and "board_hash" not in marked_results(results.schema):
        raise UsageError(f"--distinct: {path} has no `board_hash`; solve the boards with --hash")


def _of_statuses(batches: Batches, statuses: Sequence[str]) -> Batches:
    if not statuses:
        return batches
    return (batch.filter(pc.is_in(batch["status"], pa.array(statuses))) for batch in batches)


def _first_rows(batches: Batches, limit: int | None) -> Batches:
    for batch in batches:
        yield batch.slice(0, limit)
        if limit is not None and (limit := limit - len(batch)) <= 0:
            return


def _chosen_rows(results: OutputReader, picks: Picks) -> NDArray[np.bool_]:
    """By row number, which rows pass --where, --distinct and --sample. It reads few columns."""
    tested = _columns_in(picks.where or "", results.schema.names)
    ours = ["row", *(["board_hash"] if picks.distinct else [])]
    read = _of_statuses(results.batches([*ours, "status", *tested]), picks.statuses)
    # Ours go under names that no column has, even in another case.
    names = [*(f"our {name}" for name in ours), *tested]
    batches = (batch.select([*ours, *tested]).rename_columns(names) for batch in read)
    types = (results.schema.field(name).type for name in [*ours, *tested])
    schema = pa.schema(zip(names, types, strict=True))
    is_chosen = np.zeros(results.job.rows, np.bool_)
    advice = f"write a condition in SQL on the columns {', '.join(results.schema.names)}"
    with _table(schema, batches, f"--where {picks.where}", advice) as rows:
        if picks.where is not None:
            # DuckDB drops what follows a whole expression, such as a LIMIT, but not in brackets.
            duckdb.SQLExpression(f"({picks.where}\n)")
            rows = rows.filter(duckdb.SQLExpression(picks.where))
        rows = rows.select(", ".join(f'"our {name}" AS "{name}"' for name in ours))
        if picks.distinct:  # an invalid board has no hash, and so is like no other
            alike = 'board_hash::UUID, CASE WHEN board_hash IS NULL THEN "row" END'
            rows = rows.aggregate('min("row") AS "row"', alike)
        rows = rows.select('"row"')
        if picks.sample:  # DuckDB's own sampling depends on its threads and its version
            rows = rows.order(f"""md5_number('{picks.seed}:' || "row")""").limit(picks.sample)
        for batch in rows.to_arrow_reader(16 * _BATCH_ROWS):
            is_chosen[numbers(batch["row"])] = True
    if not is_chosen.any():
        _warn_of_null_columns(results, tested, picks.where or "")
    return is_chosen


def _warn_of_null_columns(results: OutputReader, tested: list[str], condition: str) -> None:
    """Such as `waves` under the classic rules. No comparison with a null is true."""
    words = re.findall(r"\w+", condition.lower())
    null = {name for name in tested if name.lower() in words} - {"error", "message"}
    for batch in results.batches(list(null)) if null else ():
        null = {name for name in null if batch[name].null_count == len(batch)}
    for name in sorted(null):
        problem = f"--where found nothing, and `{name}` is null in every row of this job"
        if name in _OF_AN_ORDER:
            problem += ", since only boards of letters in pairs that do not shift have it"
        log.warning("%s; test another column, such as `opening_moves`", problem)


def _columns_in(condition: str, names: list[str]) -> list[str]:
    """At least those that it reads. `COLUMNS(...)` may stand for any.

    DuckDB ignores case, so of two names that differ in no more, it gets the one as it is spelled.
    """
    text = condition.replace('""', '"')
    read = [name for name in names if name.lower() in text.lower() or "columns" in text.lower()]
    alike = Counter(name.lower() for name in read)
    spelled = [name for name in read if alike[name.lower()] == 1 or name in text]
    for name, count in alike.items():
        if count > 1 and [each.lower() for each in spelled].count(name) != 1:
            twins = " and ".join(each for each in read if each.lower() == name)
            raise UsageError(
                f"--where {condition}: SQL cannot tell the columns {twins} apart; "
                "name only one of them, exactly as it is spelled"
            )
    return spelled


def _ordered(batches: Batches, schema: pa.Schema, picks: Picks, columns: Sequence[str]) -> Batches:
    """Among equal rows, the hardest or else the earliest comes first."""
    wanted = pa.schema(map(schema.field, columns))
    carrier = _Carrier(wanted)

    def with_keys(batch: pa.RecordBatch) -> pa.RecordBatch:
        keys = {"row": batch["row"], "sort_key": batch[picks.sort_by or "row"]}
        keys["hardness"] = pa.array(hardness(batch) if picks.hardest else np.zeros(len(batch), int))
        return pa.record_batch(keys | carrier.packed(batch))

    keyed = with_keys(pa.RecordBatch.from_pylist([], schema)).schema
    advice = "sort by another column"
    with _table(keyed, map(with_keys, batches), f"--sort-by {picks.sort_by}", advice) as rows:
        order = 'hardness DESC, "row"'
        if picks.hardest:
            rows = rows.filter("hardness >= 0").order(order).limit(picks.hardest)
        if picks.sort_by:
            order = f"sort_key NULLS LAST, {order}"
        rows = rows.order(order)
        if picks.limit is not None:
            rows = rows.limit(picks.limit)
        yield from map(carrier.unpacked, rows.to_arrow_reader(_BATCH_ROWS))


class _Carrier:
    """Takes columns through DuckDB unchanged.

    A column of a type that it might change, such as a timestamp, waits in memory.
    """

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._waiting: dict[str, list[pa.Array]] = {
            field.name: [] for field in schema if not _is_plain(field.type)
        }
        self._rows = 0

    def packed(self, batch: pa.RecordBatch) -> dict[str, pa.Array]:
        """Columns go by their numbers, since SQL takes `id` and `ID` for one name."""
        places = pa.array(np.arange(self._rows, self._rows + len(batch)))
        self._rows += len(batch)
        for name, chunks in self._waiting.items():
            chunks.append(batch[name])
        names = enumerate(self._schema.names)
        return {f"c{n}": places if name in self._waiting else batch[name] for n, name in names}

    def unpacked(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = (self._column(field, batch[f"c{n}"]) for n, field in enumerate(self._schema))
        return pa.record_batch(list(columns), self._schema)

    def _column(self, field: pa.Field, carried: pa.Array) -> pa.Array:
        if (chunks := self._waiting.get(field.name)) is None:
            return carried.cast(field.type)
        if len(chunks) > 1:
            chunks[:] = [pa.concat_arrays(chunks)]
        return chunks[0].take(carried)


def _is_plain(kind: pa.DataType) -> bool:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _is_plain(kind.value_type)
    if pa.types.is_struct(kind):
        return kind.num_fields > 0 and all(_is_plain(field.type) for field in kind)
    texts = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    return pa.types.is_integer(kind) or kind in (pa.bool_(), pa.float32(), pa.float64(), *texts)


@contextmanager
def _table(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], flag: str, advice: str
) -> Iterator[Any]:
    """Rows for one query. `flag` and `advice` are for the message if DuckDB refuses that."""
    failures: list[BaseException] = []  # DuckDB would keep only their text

    def watched() -> Batches:
        try:
            yield from batches
        except (Exception, KeyboardInterrupt) as error:
            failures.append(error)
            raise

    stream = pa.RecordBatchReader.from_batches(schema.remove_metadata(), watched())
    with (
        tempfile.TemporaryDirectory(prefix="sichuan-") as spill,
        duckdb.connect(config={"temp_directory": spill} | _SETTINGS) as database,
    ):
        database.execute("SET TimeZone = 'UTC'")  # so that a condition holds on any machine
        database.execute("SET enable_external_access = false")  # a condition reads no file or URL
        try:
            # Given the reader itself, DuckDB would let Arrow read ahead without limit.
            yield database.from_arrow(stream.__arrow_c_stream__())
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise failures[0] if failures else _explained(error, flag, advice) from None


def _explained(error: Exception, flag: str, advice: str) -> Exception:
    kind, _, cause = str(error).splitlines()[0].partition(" Error: ")
    if kind in ("IO", "Out of Memory"):
        fix = "make room there, or point TMPDIR elsewhere"
        return JobError(f"{tempfile.gettempdir()}: cannot hold the rows ({cause}); {fix}")
    return UsageError(f"{flag}: {(cause or kind).rstrip('!.')}; {advice}")
