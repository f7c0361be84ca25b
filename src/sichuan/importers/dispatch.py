"""The one way in: any input file as a stream of levels."""

import itertools
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from sichuan.readers.cells import TOO_LARGE
from sichuan.readers.columns import no_column
from sichuan.readers.files.foreign import refuse_other_text
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.adapter import read_records
from sichuan.readers.formats.csv import header_delimiter, read_table
from sichuan.readers.formats.encoding import detect_encoding, head_of, read_lines
from sichuan.readers.formats.hints import probable_flags
from sichuan.readers.formats.places import error_at
from sichuan.readers.formats.tables import HEAD
from sichuan.readers.formats.text import read_text
from sichuan.readers.formats.trees.levels import read_json, read_json_lines
from sichuan.readers.formats.trees.xml import read_xml
from sichuan.schemas.level import Level, located

log = logging.getLogger(__name__)

_JSON_OBJECT = re.compile(r'(\s|//.*\n|\[)*+\{(\s|//.*\n)*+"[^"\n]*"\s*:')


def read_levels(file: InputFile, file_format: str) -> Iterator[Level]:
    """The levels of a file in any format but Parquet and Arrow."""
    if file_format not in ("xlsx", "adapter") and not file.options.encoding:
        options = replace(file.options, encoding=detect_encoding(file))
        file = replace(file, profile=replace(file.profile, read=options))
    level, named, has_misfit = None, False, False
    for level in _unless_all_are_bad(_READERS.get(file_format, _read_by_content)(file), file):
        named |= level.id is not None
        if not has_misfit and level.record and (has_misfit := _is_misfit(level)):
            _suggest_a_size(file, level)
        yield level
    if level and level.fields and file.options.id_column and not named:
        problem = no_column("id", "--id-column", file.options.id_column, level.fields)
        raise error_at(file, level.place, problem)


def _is_misfit(level: Level) -> bool:
    if not (rows := level.rows):
        return False
    return level.height not in (None, len(rows)) or level.width not in (None, len(rows[0]))


def _suggest_a_size(file: InputFile, level: Level) -> None:
    if hint := probable_flags(level.record or {}, file.options):
        log.warning(
            "%s: the board is not of its stated size%s", located(file.shown, level.place), hint
        )


def _unless_all_are_bad(levels: Iterator[Level], file: InputFile) -> Iterator[Level]:
    """A file of which no record can be read is not what it was taken for, or needs a flag."""
    first, any_good = None, False
    for level in levels:
        first, any_good = first or level, any_good or level.defect in (None, TOO_LARGE)
        yield level
    if first and first.defect and not any_good:
        hint = probable_flags(first.record or {}, file.options)
        raise error_at(file, first.place, first.defect.message + hint)


def _read_xlsx(file: InputFile) -> Iterator[Level]:
    from sichuan.readers.formats.xlsx import read_workbook  # openpyxl is slow to import

    return read_workbook(file)


def _read_script(file: InputFile, is_typed: bool) -> Iterator[Level]:
    from sichuan.readers.formats.trees.scripts import read_script

    return read_script(file, is_typed)


_READERS: dict[str, Callable[[InputFile], Iterator[Level]]] = {
    "table": read_table,
    "json": read_json,
    "jsonl": read_json_lines,
    "xlsx": _read_xlsx,
    "xml": read_xml,
    "javascript": partial(_read_script, is_typed=False),
    "typescript": partial(_read_script, is_typed=True),
    "adapter": read_records,
}


def _read_by_content(file: InputFile) -> Iterator[Level]:
    """A text file, or standard input, may hold any of the text formats."""
    lines = read_lines(file)
    head = head_of(lines, HEAD)
    if _JSON_OBJECT.match("".join(head)):
        objects = [line.strip() for line in head if line.strip()]
        one_a_line = len(objects) > 1 and objects[0].startswith("{") and objects[0].endswith("}")
        return read_json_lines(file) if one_a_line else read_json(file)
    refuse_other_text(file, "".join(head))
    lone_header = bool(head) and head[0].strip().lower() == "board"
    if lone_header or (
        len(head[0] if head else "") < 4096 and header_delimiter(head, file.options)
    ):
        return read_table(file)
    return read_text(file, itertools.chain(head, lines))
