"""Parquet and Arrow one record at a time, where columns alone do not give the boards."""

from collections.abc import Iterator

from sichuan.inputs.boards.arrow.forms import nesting
from sichuan.inputs.boards.arrow.kept_columns import as_unicode
from sichuan.inputs.boards.expressions import with_computed_names
from sichuan.inputs.boards.roles import are_parameters, board_names, no_column, only_board
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.records import Record
from sichuan.inputs.sources import Source
from sichuan.schemas.columns import decoded, python_values
from sichuan.schemas.ranges import Ranges

_NO_BOARDS = ((0, "numbers"), (0, "floats"), (0, "other"))


def read_typed(source: Source, file: InputFile) -> Iterator[Record]:
    board = _board_column(source, file)
    for stored in source.read(Ranges(source.groups), list(source.types)):
        names = stored.table.schema.names
        columns = (python_values(as_unicode(column)) for column in stored.table.columns)
        for number, row in enumerate(zip(*columns, strict=True), stored.first + 1):
            yield Record(f"row {number}", dict(zip(names, map(decoded, row), strict=True)), board)


def _board_column(source: Source, file: InputFile) -> str | None:
    """None for a table of layouts."""
    options = file.options
    names = with_computed_names(source.types, options)
    unfit = {name for name, kind in source.types.items() if nesting(kind) in _NO_BOARDS}
    if boards := [name for name in board_names(names, options) if name not in unfit]:
        return only_board(boards, None)
    if options.board_column or not are_parameters(names, options):
        raise no_column("board", options.board_column, source.types, None)
    return None
