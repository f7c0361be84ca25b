"""JMESPath expressions in the place of a field's name, as in `--field counts=values(Tiles)`.

An expression's value joins a record as one more field, whose name is the expression.
"""

import functools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.parser import ParsedResult
from jmespath.visitor import TreeInterpreter

from sichuan.inputs.boards.values import BadValue, from_json_text
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal

Node = Mapping[str, Any]  # of JMESPath's syntax tree

_WHOLE = "@"  # among the roots of an expression that reads the record itself
# In these, only the first child looks at the record. The others look at what that one gives.
_CHAINS = (
    *("subexpression", "index_expression", "pipe"),
    *("projection", "filter_projection", "value_projection"),
)
_BUILDERS = ("multi_select_list", "multi_select_dict", "function_expression", "projection")
_MOST_GROWTH = 100
_SPARE_ROOM = 10_000


class _Functions(functions.Functions):
    """JMESPath's own, and four more."""

    @functions.signature({"types": ["string", "array"]})
    def _func_numbers(self, value: str | list[Any]) -> list[int]:
        """The whole numbers in a text such as "8x12", or in a list."""
        return [int(digits) for digits in re.findall("[0-9]{1,9}", str(value))]

    @functions.signature({"types": ["string", "array"]})
    def _func_pairs(self, value: str | list[Any]) -> list[list[int]]:
        """Those numbers two by two, as in "1_2,3_4"."""
        numbers = self._func_numbers(value)
        if len(numbers) % 2:
            raise ValueError("pairs() takes an even number of numbers")
        return [numbers[at : at + 2] for at in range(0, len(numbers), 2)]

    @functions.signature({"types": ["string", "array"]}, {"types": ["string", "number"]})
    def _func_cells(self, value: str | list[Any], width: Any) -> list[dict[str, int]]:
        """Those numbers as the cells that have them, in reading order from 0."""
        places = (divmod(number, int(width)) for number in self._func_numbers(value))
        return [{"row": row, "col": column} for row, column in places]

    @functions.signature({"types": [], "variadic": True})
    def _func_totals(self, *counts: Any) -> list[int]:
        """Lists or objects of counts, added up by their places or their keys."""
        totals = Counter[str]()
        for each in filter(None, counts):
            items = each.items() if isinstance(each, dict) else enumerate(self._func_numbers(each))
            totals.update({str(key): int(count) for key, count in items})
        return list(totals.values())


_OPTIONS = jmespath.Options(custom_functions=_Functions())


class _Interpreter(TreeInterpreter):
    """JMESPath's own, but no step of an expression may give far more than the whole was given."""

    def __init__(self, text: str, given: Any) -> None:
        super().__init__(_OPTIONS)
        self._text = text
        self._given = given

    @functools.cached_property
    def _room(self) -> int:
        return _MOST_GROWTH * _size_of(self._given, math.inf) + _SPARE_ROOM

    def visit(self, node: Any, *arguments: Any, **keywords: Any) -> Any:
        value = super().visit(node, *arguments, **keywords)
        if node["type"] in _BUILDERS and _size_of(value, self._room) > self._room:
            problem = f"{self._text:.80} gives over {_MOST_GROWTH} times as much as it reads"
            raise Refusal(None, problem, "correct the expression")
        return value


class _KeepingNulls(_Interpreter):
    """A projection keeps its nulls, which are a board's empty cells."""

    def visit_projection(self, node: Any, value: Any) -> list[Any] | None:
        items, each = node["children"]
        found = self.visit(items, value)
        return [self.visit(each, item) for item in found] if isinstance(found, list) else None


def _size_of(value: Any, enough: float) -> int:
    """Its values and characters, counted only until they are more than enough."""
    size = 0
    waiting = [value]
    while waiting and size <= enough:
        item = waiting.pop()
        size += len(item) if isinstance(item, str) else 1
        if isinstance(item, list | dict):
            waiting += item.values() if isinstance(item, dict) else item
    return size


class Expression:
    """A compiled expression, and the fields that it reads."""

    def __init__(self, text: str, compiled: ParsedResult, keeps_empty_lists: bool) -> None:
        self._keeps_empty_lists = keeps_empty_lists
        self.text = text
        self._compiled = compiled
        self.roots = frozenset(_roots(compiled.parsed))  # the record's own
        self.opened = frozenset(_opened(compiled.parsed))  # those of them that it looks into
        self.names = frozenset(_names(compiled.parsed))  # at any depth

    def value_in(self, fields: Mapping[str, Any]) -> Any:
        """None if it finds nothing. Raises BadValue if it meets a value of the wrong type."""
        wanted = fields.keys() if _WHOLE in self.roots else fields.keys() & self.roots
        record = {name: _plain(from_json_text(fields[name]), {}) for name in wanted}
        try:
            value = _KeepingNulls(self.text, record).visit(self._compiled.parsed, record)
        except (JMESPathError, TypeError, ValueError, ArithmeticError) as error:
            if isinstance(error, JMESPathTypeError) and error.current_value is None:
                return None
            problem = f"{self.text} cannot be worked out ({_cause(error)})"
            raise BadValue("bad_record", problem, "correct the level, or the --field") from None
        is_nothing = isinstance(value, list) and all(item is None for item in value)
        return None if is_nothing and not self._keeps_empty_lists else value


@functools.cache
def expression_of(name: str, keeps_empty_lists: bool = False) -> Expression | None:
    """None for a plain name, and for one that is no expression, such as `Level size`."""
    if name.isidentifier():
        return None
    try:
        return Expression(name, jmespath.compile(name), keeps_empty_lists)
    except (JMESPathError, RecursionError):
        return None


@functools.lru_cache(64)
def expressions_of(options: ReadOptions) -> tuple[Expression, ...]:
    """A game of no moves is still a game, where any other empty list is no value."""
    named = ((role, name) for role, name in options.names().items() if name)
    return tuple(filter(None, (expression_of(name, role == "solution") for role, name in named)))


def computed_fields(fields: Mapping[str, Any], expressions: Iterable[Expression]) -> dict[str, Any]:
    """The value of each expression that has one. A real field of the same name comes first."""
    values = {each.text: each.value_in(fields) for each in expressions if each.text not in fields}
    return {text: value for text, value in values.items() if value is not None}


def with_computed_names(names: Collection[str], options: ReadOptions) -> list[str]:
    """Some names of fields, and the expressions that read any of them."""
    reading = (each for each in expressions_of(options) if not each.roots.isdisjoint(names))
    return [*names, *(each.text for each in reading if each.text not in names)]


def levels_at(text: str, document: Any) -> Any:
    """What --levels gives, as the document's own objects wherever it has not made new ones."""
    originals: dict[int, tuple[Any, Any]] = {}

    def restored(value: Any) -> Any:
        if id(value) in originals:
            return originals[id(value)][1]
        return list(map(restored, value)) if isinstance(value, list) else value

    try:
        plain = _plain(document, originals)
        return restored(_Interpreter(text, plain).visit(jmespath.compile(text).parsed, plain))
    except (JMESPathError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        cause = _cause(error).splitlines()[0]
        raise Refusal(
            None, f"--levels {text} cannot be worked out ({cause})", "correct it"
        ) from None


def _children(node: Node) -> list[Node]:
    """A slice has numbers for children."""
    return [child for child in node["children"] if isinstance(child, Mapping)]


def _roots(node: Node) -> Iterator[str]:
    if node["type"] == "field":
        yield node["value"]
    elif node["type"] in ("current", "identity"):
        yield _WHOLE
    elif node["type"] in _CHAINS:
        yield from _roots(node["children"][0])
    elif node["type"] != "expref":
        yield from (name for child in _children(node) for name in _roots(child))


def _opened(node: Node) -> Iterator[str]:
    if node["type"] in _CHAINS:
        yield from _roots(node)
    else:
        yield from (name for child in _children(node) for name in _opened(child))


def _names(node: Node) -> Iterator[str]:
    if node["type"] == "field":
        yield node["value"]
    yield from (name for child in _children(node) for name in _names(child))


def _plain(value: Any, originals: dict[int, tuple[Any, Any]]) -> Any:
    """JMESPath's functions refuse a subclass of dict, list or str. Each copy is noted by its id."""
    copy: Any
    if isinstance(value, dict):
        copy = {key: _plain(item, originals) for key, item in value.items()}
    elif isinstance(value, list):
        copy = [_plain(item, originals) for item in value]
    elif isinstance(value, str) and type(value) is not str:
        copy = str(value)
    else:
        return value
    originals[id(copy)] = copy, value
    return copy


def _cause(error: Exception) -> str:
    if isinstance(error, JMESPathTypeError):
        wanted = " or ".join(error.expected_types)
        return f"{error.function_name}() takes {wanted}, not {error.actual_type}"
    return str(error)
