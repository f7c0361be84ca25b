"""A file's stored columns as a batch that is ready to solve. Workers do this, on any machine."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from sichuan.inputs.boards.arrow.boards import BLANKS, Mask, as_sides, read_boards, without_pixels
from sichuan.inputs.boards.arrow.doubts import find_doubts
from sichuan.inputs.boards.arrow.kept_columns import column_of, conform
from sichuan.inputs.boards.arrow.legends import relabel
from sichuan.inputs.boards.arrow.tile_names import grouped_names
from sichuan.inputs.boards.fields import read_ice, read_rules
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.moves import read_games
from sichuan.inputs.boards.roles import SIDES, Roles
from sichuan.inputs.sources import Stored
from sichuan.schemas.columns import marked_results
from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.jobs.chunks import (
    BOARD,
    DEFECT,
    GAME,
    HEIGHT,
    ICE,
    NAMES,
    WIDTH,
    Batch,
    BoardRules,
)
from sichuan.schemas.options import PLAY_ROLES, Profile, ReadOptions
from sichuan.schemas.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Decoder:
    """All that must be known about one file to make sense of its rows."""

    source: str
    first_row: int  # in the job
    rows: int
    profile: Profile
    roles: Roles
    partitions: dict[str, int | str | None]
    kept: dict[str, str | None]  # for each column that passes through, its name in this file
    has_unnamed: bool  # as `Source` has it
    names_rules: bool = False  # the job has a column of each board's rules
    waived: tuple[str, ...] = ()  # the doubts that are not raised

    @property
    def stored_columns(self) -> list[str]:
        """Those that must be read, the board's first."""
        roles = self.roles
        names = [roles.board, roles.get("height"), roles.get("width"), *roles.play.values()]
        names += [roles.get("empty"), roles.get("solution"), *self.kept.values(), DEFECT, NAMES]
        return list(dict.fromkeys(filter(None, names)))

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
        """`schema` is that of the output."""
        table = stored.table
        solve = stored.options or self.profile.solve
        read = self.boards(table)
        rules, texts, bad_rules = self._rules(table, solve.rules)
        if bad_rules is not None:
            read[DEFECT] = _first_defects(read.get(DEFECT), bad_rules)
        if "ice" in self.roles.fields:
            read[ICE] = self.column(table, self.roles.get("ice"))
        everyones = rules or BoardRules.of(solve.rules, len(table))
        is_settled = self._says_zero_is_empty(table, read.get(BLANKS))
        columns = for_the_core(read, self.profile.read, everyones, is_settled, self.waived)
        if self.names_rules:
            columns["rules"] = texts
        if "replay" in marked_results(schema):
            games = self.column(table, self.roles.get("solution"))
            columns[GAME] = read_games(games, self.profile.read.first_index)
        columns |= {name: self._kept(stored, name, schema.field(name).type) for name in self.kept}
        return Batch(
            first_row=self.first_row + stored.first,
            table=pa.record_batch(columns),
            source=self.source,
            source_row=stored.first,
            options=solve,
            case_sensitive=self.profile.read.tells_cases_apart,
            rules=rules,
        )

    def boards(self, table: pa.RecordBatch) -> dict[str, pa.Array]:
        """The columns of `read_boards`, in the pack's own legend, and the stated sizes."""
        heights, widths = (as_sides(self.column(table, self.roles.get(side))) for side in SIDES)
        if DEFECT in table.schema.names:  # these were records, whose boards have been read
            read = {name: table[name] for name in (DEFECT, NAMES) if name in table.schema.names}
            read[BOARD] = table[self.roles.board]
        else:
            read = read_boards(table[self.roles.board], self.profile.read, (heights, widths))
        if self.roles.may_be_pixels:
            heights, widths = without_pixels((heights, widths), read[BOARD])
        return read | {HEIGHT: heights, WIDTH: widths}

    def _says_zero_is_empty(self, table: pa.RecordBatch, blanks: pa.Array | None) -> Mask:
        """Which levels have the field `empty: 0`, or have zeros only for their blank cells."""
        says = pc.equal(as_sides(self.column(table, self.roles.get("empty"))), 0)
        says = says if blanks is None else pc.or_kleene(says, blanks)
        return says.fill_null(False).to_numpy(zero_copy_only=False)

    def _rules(
        self, table: pa.RecordBatch, flags: Rules
    ) -> tuple[BoardRules | None, pa.Array | None, pa.Array | None]:
        """As `read_rules`, or nothing where the flags say all that the core must know."""
        options = self.profile.read
        if not (self.names_rules or options.has_rocks or options.names_any(PLAY_ROLES)):
            return None, None, None
        fields = self.roles.play.items()
        columns = {role: self.column(table, name) for role, name in fields if role != "ice"}
        return read_rules(columns, len(table), flags, options)

    def _kept(self, stored: Stored, name: str, column_type: pa.DataType) -> pa.Array:
        try:
            values = conform(self.column(stored.table, self.kept[name]), column_type)
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(
                f"{self.source}: the column {name!r} does not fit the output's {column_type} "
                f"({cause_of(error)}); change it, or name another output"
            ) from None
        if name != "id" or not (self.has_unnamed and values.null_count):
            return values
        rows = enumerate(values.to_pylist(), stored.first)
        ids = [self.default_id(row) if given is None else given for row, given in rows]
        return column_of(ids).cast(column_type)


def for_the_core(
    read: dict[str, pa.Array],
    options: ReadOptions,
    rules: BoardRules,
    is_settled: Mask,
    waived: Collection[str] = (),
) -> dict[str, pa.Array]:
    """Boards as they were read, and what stands beside them, as the columns of a `Batch`."""
    boards = relabel(read[BOARD], legend_of(options), rules)
    columns = {BOARD: boards}
    bad_ice = bad_names = None
    if NAMES in read:
        columns[NAMES] = read[NAMES]
        bad_names = grouped_names(read[NAMES], rules)
    if ICE in read:
        columns[ICE], bad_ice = read_ice(read[ICE])
    in_doubt = find_doubts(read[BOARD], boards, options, rules, is_settled, waived)
    defects = _first_defects(read.get(DEFECT), bad_ice, bad_names, in_doubt)
    for name, values in ((DEFECT, defects), (HEIGHT, read.get(HEIGHT)), (WIDTH, read.get(WIDTH))):
        if values is not None and values.null_count < len(boards):
            columns[name] = values
    return columns


def _first_defects(*columns: pa.Array | None) -> pa.Array | None:
    """For each board, the first defect that any of these columns has."""
    given = [column for column in columns if column is not None]
    return pc.coalesce(*given) if given else None
