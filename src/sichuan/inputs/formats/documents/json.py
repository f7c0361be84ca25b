"""JSON and JSON Lines, with comments and trailing commas."""

import itertools
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import IO, Any, cast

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
from sichuan.inputs.formats.documents.search import Finder
from sichuan.inputs.formats.documents.tiled import is_tiled, read_tiled
from sichuan.inputs.formats.foreign import refuse_other_text
from sichuan.inputs.formats.lines import limited, read_lines
from sichuan.inputs.formats.records import Items, Record, bare, no_levels, unreadable
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.results import Defect

_PIECE = 1 << 16  # characters that the parser is given at once
_SNIFFED = 200  # characters that show whether it is markup or code


def read_json(file: InputFile) -> Items:
    document = json_document(file)
    if is_tiled(document):
        return read_tiled(document, file.options)
    return Finder(file.options).in_document(document)


def json_document(file: InputFile) -> Any:
    """Several values in one file make a list."""
    lines = limited(read_lines(file))
    first = next(lines, "")
    refuse_other_text(first[:_SNIFFED])
    documents = _Parser().documents(itertools.chain([first], lines))
    return documents[0] if len(documents) == 1 else documents


def read_json_lines(file: InputFile) -> Items:
    head = list(itertools.islice(filter(str.strip, read_lines(file)), 2))
    if len(head) == 2 and head[0].rstrip().endswith(("[", "{")):  # one document over many lines
        return read_json(file)
    return _LinesReader(file).records()


class _LinesReader:
    """Reads JSON Lines. A bad line costs only its own row, unless no line holds a level."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._finder = Finder(file.options)
        self._has_values = False
        self._has_levels = False
        self._first_problem: Refusal | None = None

    def records(self) -> Iterator[Record]:
        parser = _Parser()
        for number, line in enumerate(read_lines(self._file), 1):
            try:
                documents = parser.documents([line], number)
            except Refusal as refusal:
                yield self._broken_line(number, refusal)
                continue
            for document in documents:
                yield from self._records_in(document, number)
        if self._has_levels:
            return
        if self._first_problem:
            raise self._first_problem
        if self._has_values:
            raise no_levels()

    def _broken_line(self, number: int, refusal: Refusal) -> Record:
        self._first_problem = self._first_problem or refusal
        defect = Defect("bad_record", f"line {number} is no whole JSON value", "correct it")
        return bare(number, None, defect=defect)

    def _records_in(self, document: Any, number: int) -> list[Record]:
        self._has_values = True
        if records := list(self._finder.in_line(document, number)):
            self._has_levels = True
            return records
        if not (self._has_levels or self._first_problem) and self._finder.shows_a_level(document):
            self._first_problem = self._finder.why_no_level(document, number)
        return [self._finder.without_board(document, number)]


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

    def documents(self, lines: Iterable[str], first_line: int = 1) -> list[Any]:
        """Every value in a text, one after another."""
        self._line = first_line
        self._values = 0
        self._first_text_line = 0  # of the first string since an array or object ended, if any
        self._pieces = self._as_one_array(lines, first_line)
        try:
            documents = self(cast(IO[str], self))  # it reads its own pieces
        except RecursionError:
            raise nodes.too_deep(self._line) from None
        except ValueError as error:
            cause = str(error).partition(": ")[2].rstrip(".").lower()
            raise unreadable(
                self._line, f"this is not JSON ({cause})", "correct it there"
            ) from None
        _refuse_deep_values(documents)
        return documents

    def _as_one_array(self, lines: Iterable[str], first_line: int) -> Iterator[str]:
        """Tools such as Spark and jq write objects one below another, with no comma between."""
        yield "["
        last_character = ""
        for number, line in enumerate(lines, first_line):
            self._line = number
            if line.startswith(("{", "[")) and last_character in ("}", "]"):
                yield ","
            for start in range(0, len(line), _PIECE):
                yield line[start : start + _PIECE]
            text = line.strip()
            if text and not text.startswith(("//", "/*", "*")):
                last_character = text[-1]
        yield "\n]"

    def read(self, _: int) -> str:
        return next(self._pieces, "")

    def start_object(self) -> _Members:
        self._count()
        return placed(_Members(), self._line)

    def end_object(self, members: _Members) -> _Members:
        self._first_text_line = 0
        return members

    def string(self, text: str) -> str:
        self._first_text_line = self._first_text_line or self._line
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
