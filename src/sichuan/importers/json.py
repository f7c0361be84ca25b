"""JSON and JSON Lines, with comments and trailing commas."""

import itertools
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import IO, Any, cast

import rapidjson

from sichuan.importers import nodes
from sichuan.importers.foreign import refuse_other_text
from sichuan.importers.lines import limited, read_lines
from sichuan.importers.nodes import MAX_VALUES, Array, Object, Text, as_typed, line_of, placed
from sichuan.importers.records import Items, Record, bare, no_levels, unreadable
from sichuan.importers.tiled import is_tiled, read_tiled
from sichuan.importers.trees import Finder
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.values import MAX_NESTING
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.results import Defect

_PIECE = 1 << 16  # characters that the parser is given at once


def read_json(file: InputFile) -> Items:
    lines = limited(read_lines(file))
    first = next(lines, "")
    refuse_other_text(first[:200])
    documents = _Parser().documents(itertools.chain([first], lines))
    document: Any = documents[0] if len(documents) == 1 else documents
    if is_tiled(document):
        return read_tiled(document, file.options)
    return Finder(file.options).in_document(document)


def read_json_lines(file: InputFile) -> Items:
    first, second, *_ = [*itertools.islice(filter(str.strip, read_lines(file)), 2), "", ""]
    if first.rstrip().endswith(("[", "{")) and second:  # one document over many lines
        return read_json(file)
    return _read_each_line(file)


def _read_each_line(file: InputFile) -> Iterator[Record]:
    """A bad line costs only its own row, unless no line holds a level."""
    finder, parser = Finder(file.options), _Parser()
    any_level, any_line, first_problem = False, False, None
    for number, line in enumerate(read_lines(file), 1):
        try:
            documents = parser.documents([line], number)
        except Refusal as refusal:
            documents, first_problem = [], first_problem or refusal
            defect = Defect("bad_record", f"line {number} is no whole JSON value", "correct it")
            yield bare(number, None, defect=defect)
        for document in documents:
            records = list(finder.in_line(document, number))
            any_level, any_line = any_level or bool(records), True
            if not (any_level or first_problem) and finder.shows_a_level(document):
                first_problem = finder.why_no_level(document, number)
            yield from records or [finder.without_board(document, number)]
    if not any_level and (first_problem or any_line):
        raise first_problem or no_levels()


class _Members(Object):
    """An object that is being parsed. The parser sets a nested value as it opens, and again."""

    __slots__ = ()

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self and self[key] is not value and type(self[key]) is not list:
            raise nodes.doubled_key(self.line, key)
        dict.__setitem__(self, key, as_typed(str(value)) if type(value) is Decimal else value)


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
        self._line, self._values, self._first_text_line = first_line, 0, 0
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
        before = ""
        for self._line, line in enumerate(lines, first_line):
            if line.startswith(("{", "[")) and before.endswith(("}", "]")):
                yield ","
            for start in range(0, len(line), _PIECE):
                yield line[start : start + _PIECE]
            if (text := line.strip()) and not text.startswith(("//", "/*", "*")):
                before = text[-1]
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
            items = [as_typed(str(item)) if type(item) is Decimal else item for item in items]
        line, self._first_text_line = self._first_text_line or self._line, 0
        return placed(Array(items), line_of(items[0], line) if items else line)

    def _count(self) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise nodes.too_many_values(1)


def _refuse_deep_values(documents: list[Any]) -> None:
    layer: Iterable[Any] = documents
    for _ in range(MAX_NESTING + 1):
        containers = [value for value in layer if isinstance(value, list | dict)]
        if not containers:
            return
        inner = (each.values() if isinstance(each, dict) else each for each in containers)
        layer = itertools.chain.from_iterable(inner)
    raise nodes.too_deep(line_of(containers[0], 1))
