"""CSV and TSV: finding the delimiter, and splitting the file into rows of cells."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from functools import partial

from sichuan.readers.columns import board_names
from sichuan.readers.files.foreign import refuse_other_text
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.encoding import MAX_LINE, head_of, read_lines
from sichuan.readers.formats.places import error_at
from sichuan.readers.formats.tables import HEAD, Row, Table, clean, find_header
from sichuan.schemas.board import MAX_STORED
from sichuan.schemas.level import Level
from sichuan.schemas.options import ReadOptions

DELIMITERS = "\t;,|"


def _split(lines: Iterable[str], delimiter: str, options: ReadOptions) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=" " not in options.empty_code)
    start = 1
    for cells in reader:
        yield Row(start, [clean(cell, options) for cell in cells])
        start = reader.line_num + 1


def header_delimiter(head: list[str], options: ReadOptions) -> str | None:
    """The delimiter with which one of these lines is a header of several columns."""
    for delimiter in DELIMITERS:
        rows = list(_split((line for line in head if len(line) < MAX_STORED), delimiter, options))
        index = find_header(rows, options)
        if index is not None and len(rows[index].cells) > 1:
            return delimiter
    return None


def read_table(file: InputFile) -> Iterator[Level]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    return Table(file, partial(_rows, file)).levels()


def _rows(file: InputFile) -> Iterator[Row]:
    lines = _checked_lines(read_lines(file), file)
    head = head_of(lines, 4 * HEAD)
    refuse_other_text(file, "".join(head[:1]))
    if head and re.fullmatch(r'"?sep=.\"?\s*', head[0], re.IGNORECASE):
        delimiter, head[0] = head[0].lstrip('"')[4], "\n"
    else:
        delimiter = header_delimiter(head, file.options) or _commonest_delimiter(head, file.options)
    # A last line that is one open quote would swallow it, so an unclosed quote shows.
    end, row = "\x00end", Row(0, [])
    try:
        for row in _split(itertools.chain(head, lines, ["\n", end]), delimiter, file.options):
            if row.cells == [end]:
                return
            if row.cells and row.cells[-1].endswith(end):
                raise error_at(file, row.number, "a quote is never closed; add the missing one")
            yield row
    except csv.Error as error:
        raise error_at(file, row.number + 1, f"{error}; check the quotes here") from None


def _checked_lines(lines: Iterator[str], file: InputFile) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_STORED and max(map(line.count, DELIMITERS)) > MAX_STORED:
            raise error_at(file, number, f"this line has over {MAX_STORED:,} cells; remove it")
        yield line if line.strip(" \n") or " " in file.options.empty_code else "\n"


def _commonest_delimiter(head: list[str], options: ReadOptions) -> str:
    unquoted = re.sub(r'"[^"]*"', "", "".join(head))
    lone_header = any(board_names([line.strip()], options) for line in head)
    best = max(",\t;", key=unquoted.count)
    return "\x1f" if lone_header else best  # one column: nothing separates
