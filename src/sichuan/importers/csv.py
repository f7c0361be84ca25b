"""CSV and TSV: finding the delimiter, and splitting the file into rows of cells."""

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from sichuan.importers.foreign import refuse_other_text
from sichuan.importers.grids import Row, never
from sichuan.importers.lines import MAX_LINE, head_of, read_lines
from sichuan.importers.records import Items, unreadable
from sichuan.importers.tables import HEAD, Table, cleaned, find_header
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.roles import board_names
from sichuan.schemas.board import MAX_STORED
from sichuan.schemas.options import ReadOptions

DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"  # for a file of one column
_END = "\x00end"  # added as a last line: a quote that is never closed swallows it
_SEP_LINE = re.compile(r'"?sep=(?P<delimiter>.)"?\s*', re.IGNORECASE)  # as Excel writes it


def read_csv(file: InputFile) -> Items:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    return Table(partial(_rows, file), lambda row, _: row.number, file.options).records()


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


def _rows(file: InputFile, is_skipping: Callable[[], bool] = never) -> Iterator[Row]:
    options = file.options
    lines = _checked_lines(read_lines(file), options)
    head = head_of(lines, 4 * HEAD)
    refuse_other_text("".join(head[:1]))
    if head and (stated := _SEP_LINE.fullmatch(head[0])):
        delimiter = stated["delimiter"]
        head[0] = "\n"
    else:
        delimiter = header_delimiter(head, options) or _commonest_delimiter(head, options)
    return _split(itertools.chain(head, lines, ["\n", _END]), delimiter, options, is_skipping)


def _split(
    lines: Iterable[str], delimiter: str, options: ReadOptions, is_skipping: Callable[[], bool]
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=" " not in options.empty_code)
    number = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise unreadable(number, "a quote is never closed", "add the missing one")
            if not (is_skipping() and _starts_with_two_filled(cells)):
                yield Row(number, cleaned(cells, options))
            number = reader.line_num + 1
    except csv.Error as error:
        raise unreadable(number, str(error), "check the quotes here") from None


def _starts_with_two_filled(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cells[:2])


def _checked_lines(lines: Iterator[str], options: ReadOptions) -> Iterator[str]:
    spaces_are_cells = " " in options.empty_code
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_STORED and max(map(line.count, DELIMITERS)) > MAX_STORED:
            raise unreadable(number, f"this line has over {MAX_STORED:,} cells", "remove it")
        yield line if spaces_are_cells or line.strip(" \n") else "\n"


def _commonest_delimiter(head: list[str], options: ReadOptions) -> str:
    if any(board_names([line.strip()], options) for line in head):
        return _NO_DELIMITER
    outside_quotes = re.sub(r'"[^"]*"', "", "".join(head))
    return max(",\t;", key=outside_quotes.count)
