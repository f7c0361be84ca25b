"""A text file, or standard input, may hold JSON or a table too. Its first lines tell."""

import itertools
import re

from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents.json import read_json, read_json_lines
from sichuan.inputs.formats.lines import head_of, lines_of, read_blocks
from sichuan.inputs.formats.records import Items
from sichuan.inputs.formats.sheets.csv import header_delimiter, read_csv
from sichuan.inputs.formats.sheets.tables import HEAD
from sichuan.inputs.formats.text.levels import read_text
from sichuan.schemas.refusals import Refusal

_JSON_OBJECT = re.compile(r'(\s|//.*\n|\[)*+\{(\s|//.*\n)*+"[^"\n]*"\s*:')
_MARKUP = re.compile(r"\s*<[?!A-Za-z][^<>]*>")
_MAX_HEADER = 4096  # characters


def read_by_content(file: InputFile) -> Items:
    blocks = read_blocks(file)
    first_blocks = list(itertools.islice(blocks, 2))  # since one may be a single line
    head = head_of(iter(lines_of("".join(first_blocks))), HEAD)
    if _JSON_OBJECT.match("".join(head)):
        return read_json_lines(file) if _has_an_object_a_line(head) else read_json(file)
    if _MARKUP.match("".join(head)):
        raise Refusal(None, "this is XML or HTML", "XML is read from a file that ends in .xml")
    if _has_header(head, file):
        return read_csv(file)
    return read_text(
        itertools.chain(first_blocks, blocks), file.options, not file.is_beside_parquet
    )


def _has_an_object_a_line(head: list[str]) -> bool:
    first, *others = (line.strip() for line in head if line.strip())
    return bool(others) and first.startswith("{") and first.endswith("}")


def _has_header(head: list[str], file: InputFile) -> bool:
    if not head or len(head[0]) >= _MAX_HEADER:
        return False
    return head[0].strip().lower() == "board" or bool(header_delimiter(head, file.options))
