"""CSV and TSV: finding the delimiter, and splitting the file into rows of cells."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator

from sichuan.inputs.boards.roles import board_names
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.lines import MAX_LINE, head_of, lines_of, read_blocks
from sichuan.inputs.formats.records import Items
from sichuan.inputs.formats.sheets.clean_lines import RowBlock, clean_columns
from sichuan.inputs.formats.sheets.grids import Row, never
from sichuan.inputs.formats.sheets.tables import HEAD, Table, cleaned, find_header
from sichuan.schemas.board import MAX_STORED
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal

DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"  # for a file of one column
_END = "\x00end"  # added as a last line: a quote that is never closed swallows it
_BLOCKS_AT_ONCE = 32  # about 2 MB
_SEP_LINE = re.compile(r'"?sep=(?P<delimiter>.)"?\s*', re.IGNORECASE)  # as Excel writes it


def csv_rows(file: InputFile) -> Iterator[Row]:
    return _Reader(file).rows()


def read_csv(file: InputFile) -> Items:
    reader = _Reader(file)
    return Table(reader.rows, lambda row, _: row.number, file.options, reader.block_after).records()


def header_delimiter(head: list[str], options: ReadOptions) -> str | None:
    """The delimiter with which one of these lines is a header of several columns."""
    short = [line for line in head if len(line) < csv.field_size_limit()]
    for delimiter in DELIMITERS:
        split = csv.reader(short, delimiter=delimiter, skipinitialspace=True)
        rows = [Row(0, cleaned(cells, options)) for cells in split]
        index = find_header(rows, options)
        if index is not None and len(rows[index].cells) > 1:
            return delimiter
    return None


class _Reader:
    """Reads a file from its start, each time that its rows are asked for."""

    def __init__(self, file: InputFile) -> None:
        csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
        self._file = file
        self._latest: _Reading | None = None

    def rows(self, is_skipping: Callable[[], bool] = never) -> Iterator[Row]:
        self._latest = _Reading(self._file)
        return self._latest.rows(is_skipping)

    def block_after(self, row: Row, width: int) -> RowBlock | None:
        return self._latest.block_after(row, width) if self._latest else None


class _Reading:
    """One pass through a file: row by row, or many clean rows at once."""

    def __init__(self, file: InputFile) -> None:
        self._options = file.options
        self._blocks = read_blocks(file)
        self._unread = deque[str]()  # lines of the block that was begun
        self._line = 0  # the number of the last one that was read
        self._last_row: Row | None = None
        head = head_of(self._lines(), 4 * HEAD)
        if head and (stated := _SEP_LINE.fullmatch(head[0])):
            self._delimiter = stated["delimiter"]
            head[0] = "\n"
        else:
            options = file.options
            self._delimiter = header_delimiter(head, options) or _commonest_delimiter(head, options)
        self._unread.extendleft(reversed(head))
        self._line = 0

    def _lines(self) -> Iterator[str]:
        spaces_are_cells = " " in self._options.empty_code
        while self._unread or self._begin_block():
            line = self._unread.popleft()
            self._line += 1
            if len(line) > MAX_STORED and max(map(line.count, DELIMITERS)) > MAX_STORED:
                problem = f"this line has over {MAX_STORED:,} cells"
                raise Refusal(self._line, problem, "remove it")
            yield line if spaces_are_cells or line.strip(" \n") else "\n"

    def _begin_block(self) -> bool:
        self._unread.extend(lines_of(next(self._blocks, "")))
        return bool(self._unread)

    def _last_lines(self) -> Iterator[str]:
        self._line += 1
        yield from ("\n", _END)

    def rows(self, is_skipping: Callable[[], bool]) -> Iterator[Row]:
        options = self._options
        reader = csv.reader(
            itertools.chain(self._lines(), self._last_lines()),
            delimiter=self._delimiter,
            skipinitialspace=" " not in options.empty_code,
        )
        number = 1
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise Refusal(number, "a quote is never closed", "add the missing one")
                if not (is_skipping() and _starts_with_two_filled(cells)):
                    self._last_row = Row(number, cleaned(cells, options))
                    yield self._last_row
                number = self._line + 1
        except csv.Error as error:
            raise Refusal(number, str(error), "check the quotes here") from None

    def block_after(self, row: Row, width: int) -> RowBlock | None:
        """The next rows, if nothing after `row` has been read, and each has `width` plain cells."""
        if row is not self._last_row or self._unread:
            return None
        text = "".join(itertools.islice(self._blocks, _BLOCKS_AT_ONCE))
        columns = clean_columns(text, self._delimiter, width)
        if not columns:
            self._unread.extend(lines_of(text))
            return None
        block = RowBlock(self._line + 1, columns)
        self._line += len(columns[0])
        return block


def _starts_with_two_filled(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cells[:2])


def _commonest_delimiter(head: list[str], options: ReadOptions) -> str:
    if any(board_names([line.strip()], options) for line in head):
        return _NO_DELIMITER
    outside_quotes = re.sub(r'"[^"]*"', "", "".join(head))
    return max(",\t;", key=outside_quotes.count)
