"""A file's stored columns as a batch that is ready to solve. Workers do this, on any machine."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.readers.arrow.boards import Sizes, as_sides, read_boards
from sichuan.readers.arrow.kept_columns import column_of, conform
from sichuan.readers.arrow.legends import relabel
from sichuan.readers.columns import ColumnMap
from sichuan.readers.fields import read_ice, read_rules
from sichuan.readers.sources import Stored
from sichuan.schemas.chunks import BOARD, DEFECT, HEIGHT, ICE, WIDTH, Batch, BoardRules
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.options import PLAY_ROLES, RULE_ROLES, Profile
from sichuan.schemas.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Decoder:
    """All that must be known about one file to make sense of its rows."""

    source: str
    first_row: int  # in the job
    rows: int
    profile: Profile
    columns: ColumnMap
    partitions: dict[str, int | str | None]
    kept: dict[str, str | None]  # for each column that passes through, its name in this file
    is_parsed: bool  # as `Source` has these two
    has_unnamed: bool
    names_rules: bool = False  # the job has a column of each board's rules

    @property
    def stored_columns(self) -> list[str]:
        """Those that must be read, the board's first."""
        columns = self.columns
        names = [columns.board, columns.height, columns.width, *columns.others.values()]
        names += self.kept.values()
        return [*dict.fromkeys(filter(None, names)), *[DEFECT] * self.is_parsed]

    def column(self, table: pa.RecordBatch, name: str | None) -> pa.Array:
        """A stored column, or what the file's folders say, or else nulls."""
        if name in table.schema.names:
            return table[name]
        value = self.partitions.get(str(name))
        return pa.nulls(len(table), pa.int32()) if value is None else pa.repeat(value, len(table))

    def default_id(self, row: int) -> str:
        """The name of a level that has none."""
        stem = PurePosixPath(self.source.removesuffix(".gz")).stem
        return stem if self.rows == 1 else f"{stem}#{row + 1}"

    def decode(self, stored: Stored, schema: pa.Schema) -> Batch:
        """`schema` has the type of each column that passes through."""
        table, columns, options = stored.table, self.columns, self.profile.read
        heights, widths = (as_sides(self.column(table, n)) for n in (columns.height, columns.width))
        if self.is_parsed:
            boards, defects = relabel(table[columns.board], options), table[DEFECT]
        else:
            sizes = Sizes(heights, widths, columns.checked)
            boards, defects = read_boards(table[columns.board], options, sizes)
        solve = stored.options or self.profile.solve
        fields, rules, defects = self._fields(table, solve.rules, defects)
        beside = {DEFECT: defects} | ({HEIGHT: heights, WIDTH: widths} if columns.checked else {})
        found = {
            name: array
            for name, array in beside.items()
            if array is not None and array.null_count < len(table)
        }
        found |= {name: self._kept(stored, name, schema.field(name).type) for name in self.kept}
        batch = pa.record_batch({BOARD: boards} | found | fields)
        facts = self.source, stored.first, solve, options.case_sensitive, rules
        return Batch(self.first_row + stored.first, batch, *facts)

    def _fields(
        self, table: pa.RecordBatch, flags: Rules, defects: pa.Array | None
    ) -> tuple[dict[str, pa.Array], BoardRules | None, pa.Array | None]:
        """The columns of ice and rules, each board's rules, and `defects` with theirs added."""
        options = self.profile.read
        if not (self.names_rules or options.rock_code or options.names_any(PLAY_ROLES)):
            return {}, None, defects
        others = self.columns.others
        given = {role: self.column(table, others[role]) for role in RULE_ROLES if role in others}
        rules, texts, bad_rules = read_rules(given, len(table), flags, options)
        fields = {"rules": texts} if self.names_rules else {}
        defects = bad_rules if defects is None else pc.coalesce(defects, bad_rules)
        if "ice" in others:
            fields[ICE], bad_ice = read_ice(self.column(table, others["ice"]))
            defects = pc.coalesce(defects, bad_ice)
        return fields, rules, defects

    def _kept(self, stored: Stored, name: str, column_type: pa.DataType) -> pa.Array:
        try:
            values = conform(self.column(stored.table, self.kept[name]), column_type)
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(
                f"{self.source}: the column {name!r} does not fit the output's {column_type} "
                f"({cause_of(error)}); start again with --overwrite"
            ) from None
        if name != "id" or not (self.has_unnamed and values.null_count):
            return values
        rows = enumerate(values.to_pylist(), stored.first)
        return column_of([self.default_id(row) if v is None else v for row, v in rows]).cast(
            column_type
        )
