"""JSON and JSON Lines, with comments and trailing commas."""

import itertools
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial
from operator import length_hint
from typing import IO, Any, cast

import pyarrow as pa
import rapidjson

from sichuan.inputs.boards.values import MAX_NESTING
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents import nodes
from sichuan.inputs.formats.documents.nodes import (
    MAX_VALUES,
    Array,
    Object,
    Text,
    as_typed,
    line_of,
    placed,
)
from sichuan.inputs.formats.documents.search import Search
from sichuan.inputs.formats.documents.uniform import lines_as_columns, list_as_columns
from sichuan.inputs.formats.lines import (
    BLOCKS_AT_ONCE,
    WORTH_COLUMNS,
    limited,
    lines_of,
    read_blocks,
    read_lines,
)
from sichuan.inputs.formats.records import Columns, Items, Record
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal
from sichuan.schemas.results import Defect

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//.*|/\*.*?\*/')


def read_json(file: InputFile) -> Items:
    def records() -> Iterator[Record]:
        return Search(file.options).records(json_document(file))

    table = _as_columns(file)
    return iter([Columns(table, records)]) if table else records()


def _as_columns(file: InputFile) -> pa.RecordBatch | None:
    blocks = limited(read_blocks(file))
    first = next(blocks, "")
    if len(first) <= WORTH_COLUMNS or not first.lstrip().startswith("["):
        return None
    return list_as_columns("".join([first, *blocks]), file.options)


def json_document(file: InputFile) -> Any:
    return nodes.as_one(_Parser().documents(map(lines_of, limited(read_blocks(file)))))


def read_json_lines(file: InputFile) -> Items:
    """A bad line costs only its own row."""
    head = list(itertools.islice(filter(str.strip, read_lines(file)), 2))
    if len(head) == 2 and head[0].rstrip().endswith(("[", "{")):  # one document over many lines
        yield from read_json(file)
        return
    first_line = 1
    blocks = read_blocks(file)
    while text := "".join(itertools.islice(blocks, BLOCKS_AT_ONCE)):
        records = partial(_records_of_lines, text, first_line, file.options)
        table = lines_as_columns(text, file.options) if len(text) > WORTH_COLUMNS else None
        yield from [Columns(table, records)] if table else records()
        first_line += text.count("\n")


def _records_of_lines(text: str, first_line: int, options: ReadOptions) -> Iterator[Record]:
    parser = _Parser()
    search = Search(options)
    for number, line in enumerate(lines_of(text), first_line):
        try:
            documents = [] if line == "\n" else parser.documents([[line]], number)
        except Refusal as refusal:
            problem = f"line {number} is no whole JSON value: {refusal.message}"
            yield Record(number, {}, defect=Defect("bad_record", problem, "correct it"))
            continue
        for document in documents:
            yield from search.in_line(document, number)


class _Members(Object):
    """An object that is being parsed. The parser sets a nested value as it opens, and again."""

    __slots__ = ()

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self and self[key] is not value and type(self[key]) is not list:
            raise nodes.doubled_key(self.line, key)
        dict.__setitem__(self, key, _without_decimal(value))


class _Parser(rapidjson.Decoder):
    """RapidJSON, fed a line at a time, so that each value learns its line.

    It is not told where an array opens, so an array has the line of its first value.
    """

    def __new__(cls) -> Any:
        parse_mode = rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS
        number_mode = rapidjson.NM_DECIMAL | rapidjson.NM_NAN
        return super().__new__(cls, parse_mode=parse_mode, number_mode=number_mode)

    def documents(self, blocks: Iterable[list[str]], first_line: int = 1) -> list[Any]:
        """Every value in some blocks of lines, one after another."""
        self._values = 0
        self._first_text_line = 0  # of the first string since an array or object ended, if any
        lines = itertools.chain.from_iterable(self._as_one_array(blocks, first_line))
        self.read = partial(next, itertools.chain(lines, itertools.repeat("")))
        try:
            documents = self(cast(IO[str], self))  # it reads its own lines
        except RecursionError:
            raise nodes.too_deep(self._line) from None
        except ValueError as error:
            cause = str(error).partition(": ")[2].rstrip(".").lower()
            raise Refusal(self._line, f"this is not JSON ({cause})", "correct it there") from None
        _refuse_deep_values(documents)
        return documents

    def _as_one_array(self, blocks: Iterable[list[str]], number: int) -> Iterator[Iterable[str]]:
        """Tools such as Spark and jq write objects one below another, with no comma between."""
        self._last_line, self._unread = number, iter(["["])
        yield self._unread
        above = ""  # the last line of code in the blocks so far
        for lines in blocks:
            for index in [at for at, line in enumerate(lines) if line.startswith(("{", "["))]:
                if _ends_a_value(_last_code(lines, index) or above):
                    lines[index] = f",{lines[index]}"
            above = _last_code(lines, len(lines)) or above
            number += len(lines)
            self._last_line, self._unread = number - 1, iter(lines)
            yield self._unread
        yield ["\n]"]

    @property
    def _line(self) -> int:
        return self._last_line - length_hint(self._unread)

    def start_object(self) -> _Members:
        self._count()
        return placed(_Members(), self._line)

    def end_object(self, members: _Members) -> _Members:
        self._first_text_line = 0
        return members

    def string(self, text: str) -> str:
        if not self._first_text_line:
            self._first_text_line = self._line
        return placed(Text(text), self._line) if "/" in text else text

    def end_array(self, items: list[Any]) -> Array:
        if not items or isinstance(items[0], list | dict):
            self._count()
        elif Decimal in map(type, items):
            items = list(map(_without_decimal, items))
        line = self._first_text_line or self._line
        self._first_text_line = 0
        return placed(Array(items), line_of(items[0], line) if items else line)

    def _count(self) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise nodes.too_many_values(1)


def _last_code(lines: list[str], stop: int) -> str:
    """The last line before this index that is neither blank nor a comment, if there is one."""
    above = (lines[index].strip() for index in reversed(range(stop)))
    return next((text for text in above if text and not text.startswith(("//", "/*", "*"))), "")


def _ends_a_value(line: str) -> bool:
    has_comment = "//" in line or "/*" in line
    code = _STRING_OR_COMMENT.sub(r"\1", line).rstrip() if has_comment else line
    return code.endswith(("}", "]"))


def _without_decimal(value: Any) -> Any:
    return as_typed(str(value)) if type(value) is Decimal else value


def _refuse_deep_values(documents: list[Any]) -> None:
    layer: Iterable[Any] = documents
    for _ in range(MAX_NESTING + 1):
        containers = [value for value in layer if isinstance(value, list | dict)]
        if not containers:
            return
        layer = itertools.chain.from_iterable(map(nodes.items_of, containers))
    raise nodes.too_deep(line_of(containers[0], 1))
