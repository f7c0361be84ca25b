"""CSV and TSV: finding the delimiter, and splitting the file into rows of cells."""

import csv
import functools
import itertools
import re
from collections import deque
from collections.abc import Iterator

from sichuan.inputs.boards.arrow.kept_columns import records_in
from sichuan.inputs.boards.roles import board_names
from sichuan.inputs.boards.values import INVISIBLE
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.lines import BLOCKS_AT_ONCE, MAX_LINE, head_of, lines_of, read_blocks
from sichuan.inputs.formats.records import Columns, Items, Record
from sichuan.inputs.formats.sheets.clean_lines import clean_columns
from sichuan.inputs.formats.sheets.grids import Row, Sheet
from sichuan.inputs.formats.sheets.tables import HEAD, Table, cleaned, find_header, read_sheet
from sichuan.schemas.board import MAX_STORED
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal

DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"  # for a file of one column
_SEP_LINE = re.compile(r'"?sep=(?P<delimiter>.)"?\s*', re.IGNORECASE)  # as Excel writes it


def csv_rows(file: InputFile) -> Iterator[Row]:
    return _Reading(file).rows()


def read_csv(file: InputFile) -> Items:
    sheet = Sheet(functools.partial(csv_rows, file), lambda row, _: row.number, file.options)
    reading = _Reading(file)
    return read_sheet(sheet, reading.rows(), reading.columns_after)


def header_delimiter(head: list[str], options: ReadOptions) -> str | None:
    """The delimiter with which one of these lines is a header of several columns."""
    short = [line for line in head if len(line) < min(MAX_STORED, csv.field_size_limit())]
    for delimiter in filter("".join(short).__contains__, DELIMITERS):
        split = csv.reader(short, delimiter=delimiter, skipinitialspace=True)
        rows = [Row(0, cleaned(cells, options)) for cells in split]
        index = find_header(rows, options)
        if index is not None and len(rows[index].cells) > 1:
            return delimiter
    return None


class _Reading:
    """One pass through a file: row by row, or many clean rows at once."""

    def __init__(self, file: InputFile) -> None:
        csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
        options = self._options = file.options
        self._blocks = read_blocks(file)
        self._line = 0  # the number of the last one that was read
        self._row_start = 0  # the line at which the last row began
        lines = lines_of(next(self._blocks, ""))
        if lines and (stated := _SEP_LINE.fullmatch(lines[0])):
            self._delimiter = stated["delimiter"]
            lines[0] = "\n"
        else:
            head = head_of(iter(lines), 4 * HEAD)
            self._delimiter = header_delimiter(head, options) or _commonest_delimiter(head, options)
        self._padding = "" if " " in options.empty_code else " "
        blank = re.escape(self._padding + self._delimiter)
        # Files that were joined keep their byte order marks.
        self._pieces = re.compile(rf"\ufeff*+(?:([{blank}\n]*\n)|(.+\n?))")
        self._unread = deque[tuple[str, str]]()  # each is some blank lines, or one other line
        self._begin("".join(lines))

    def _has_more(self) -> bool:
        if not self._unread:
            self._begin(next(self._blocks, ""))
        return bool(self._unread)

    def _begin(self, block: str) -> None:
        self._unread += self._pieces.findall(block.rstrip(INVISIBLE))

    def _lines(self) -> Iterator[str]:
        """It is asked for a line past the last only from inside a quote."""
        while self._has_more():
            blanks, line = self._unread.popleft()
            self._line += blanks.count("\n") or 1
            if len(line) > MAX_STORED and max(map(line.count, DELIMITERS)) > MAX_STORED:
                raise Refusal(self._line, f"this line has over {MAX_STORED:,} cells", "remove it")
            yield blanks or line
        raise Refusal(self._row_start, "a quote is never closed", "add the missing one")

    def rows(self) -> Iterator[Row]:
        lines = self._lines()
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=bool(self._padding))
        try:
            while self._has_more():
                number = self._row_start = self._line + 1
                if self._unread[0][0]:
                    yield _blank_rows(number, next(lines))
                else:
                    yield Row(number, cleaned(next(reader), self._options))
        except csv.Error as error:
            raise Refusal(self._row_start, str(error), "check the quotes here") from None

    def columns_after(self, row: Row, table: Table) -> Iterator[Columns]:
        """The next rows, while they are plain, if nothing after `row` has been read."""
        while row.number == self._row_start and not self._unread:
            text = "".join(itertools.islice(self._blocks, BLOCKS_AT_ONCE))
            columns = clean_columns(text, self._delimiter, len(table.names))
            if not (columns and (batch := table.as_batch(columns))):
                self._begin(text)
                return
            lines = itertools.count(self._line + 1)
            yield Columns(batch, functools.partial(map, Record, lines, records_in(batch)))
            self._line += len(batch)


def _blank_rows(number: int, lines: str) -> Row:
    has_an_empty_line = "\n\n" in "\n" + lines.replace(" ", "")
    return Row(number, [] if has_an_empty_line else [""], count=lines.count("\n"))


def _commonest_delimiter(head: list[str], options: ReadOptions) -> str:
    if any(board_names([line.strip()], options) for line in head):
        return _NO_DELIMITER
    outside_quotes = re.sub(r'"[^"]*"', "", "".join(head))
    return max(",\t;", key=outside_quotes.count)
