"""CSV and TSV: finding the delimiter, and splitting the file into rows of cells."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from sichuan.readers.columns import board_names
from sichuan.readers.files import InputFile
from sichuan.readers.formats.encoding import MAX_LINE, read_lines
from sichuan.readers.formats.places import fault_at
from sichuan.readers.formats.tables import HEAD, Row, Table, clean, find_header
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
        rows = list(_split(head, delimiter, options))
        index = find_header(rows, options)
        if index is not None and len(rows[index].cells) > 1:
            return delimiter
    return None


def read_table(file: InputFile) -> Iterator[Level]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    lines = read_lines(file)
    head = list(itertools.islice(lines, 4 * HEAD))
    if head and re.fullmatch(r'"?sep=.\"?\s*', head[0], re.IGNORECASE):
        delimiter, head[0] = head[0].lstrip('"')[4], "\n"
    else:
        delimiter = header_delimiter(head, file.options) or _commonest_delimiter(head, file.options)
    # A last line that is one open quote would swallow it, so an unclosed quote shows.
    end = "\x00end"
    rows = _split(itertools.chain(head, lines, ["\n", end]), delimiter, file.options)

    def checked() -> Iterator[Row]:
        row = Row(0, [])
        try:
            for row in rows:
                if row.cells == [end]:
                    return
                if row.cells and row.cells[-1].endswith(end):
                    raise fault_at(file, row.number, "a quote is never closed; add the missing one")
                yield row
        except csv.Error as error:
            raise fault_at(file, row.number + 1, f"{error}; check the quotes here") from None

    return Table(file).levels(checked())


def _commonest_delimiter(head: list[str], options: ReadOptions) -> str:
    unquoted = re.sub(r'"[^"]*"', "", "".join(head))
    lone_header = any(board_names([line.strip()], options) for line in head)
    best = max(",\t;", key=unquoted.count)
    return "\x1f" if lone_header else best  # one column: nothing separates
