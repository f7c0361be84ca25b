"""YAML and Unity's assets, as the records that JSON gives."""

import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from sichuan.inputs.boards.roles import USUAL_NAMES, plain_name
from sichuan.inputs.boards.values import MAX_NESTING, PLAIN_INTEGER
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents import nodes
from sichuan.inputs.formats.documents.nodes import Array, Object, Text, placed
from sichuan.inputs.formats.documents.search import Search
from sichuan.inputs.formats.lines import limited, read_lines
from sichuan.inputs.formats.records import Items
from sichuan.schemas.refusals import Refusal

_MAX_CHARACTERS = 1 << 24  # also with every alias written out
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_MERGE_KEY = "<<"
# Unity names its tags only before the first document, which YAML does not allow.
_UNITY_HEADER = re.compile(r"^--- !u!\d+ &-?\d+.*", re.MULTILINE)
_UNITY_FIELD = re.compile(r"m_(Object|Corresponding|Prefab|GameObject|Enabled|Editor|Script|Name$)")
# It writes a list of integers as their bytes, so [1, 2] is 0100000002000000.
# Eight digits such as 20240000 are a number.
_UNITY_INTEGERS = re.compile(r"(?![1-9][0-9]{7}$)([0-9a-f]{4}0000|[0-9a-f]{2}ffffff)+")
# It writes bytes and truths as two digits each. Digits such as 0110 are a row of text.
_UNITY_BYTES = re.compile(r"(?=0)(?!([01]{2})*1[01]([01]{2})*$)([0-9a-f]{2}){2,}")
_WRAPPED_AT = 72  # columns. Programs break a long text into lines of about 80.
_SPACED_CELLS = re.compile(r"\S( +\S)+")
_MASK_ROW = re.compile(r"[01]{3,}")


def read_yaml(file: InputFile) -> Items:
    document = yaml_document(file)
    return Search(file.options, keys_are_ids=not isinstance(document, _Assets)).records(document)


class _Assets(dict[str, Any]):
    """The objects of one Unity file. Unlike the items of a list, they need not be alike."""


def yaml_document(file: InputFile) -> Any:
    text = "".join(limited(read_lines(file), _MAX_CHARACTERS))
    text, headers = _UNITY_HEADER.subn("---", text)
    is_unity = headers > 0
    documents = _Builder(text, is_unity).documents()
    if is_unity and len(documents) > 1:
        return _Assets({f"object{number}": each for number, each in enumerate(documents, 1)})
    return nodes.as_one(documents)


def _events(text: str) -> Iterator[Any]:
    """A loader would expand aliases and recurse before any limit could be checked."""
    try:
        yield from yaml.parse(text, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        line = mark.line + 1 if mark else None
        raise Refusal(line, f"this is not YAML ({cause})", "correct it there") from None


def _own_fields(asset: Any) -> Any:
    """They stand under the name of its class, such as `MonoBehaviour`, among the engine's."""
    if not (isinstance(asset, Object) and len(asset) == 1):
        return asset
    (fields,) = asset.values()
    if isinstance(fields, dict):
        for name in list(filter(_UNITY_FIELD.match, fields)):
            del fields[name]
    return fields


class _Node(NamedTuple):
    """A value, and how deep it nests."""

    value: Any
    depth: int = 0


class _Builder:
    """Builds values from a parser's events, within the limits. Tags are ignored."""

    def __init__(self, text: str, is_unity: bool) -> None:
        self._lines = text.split("\n")
        self._events = _events(text)
        self._is_unity = is_unity
        self._anchors: dict[str, tuple[_Node, int]] = {}  # each with its size
        self._size = 0  # so far, with every alias written out
        self._containers = 0

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if isinstance(event, yaml.NodeEvent))
        values = (self._node(event, 0).value for event in starts)
        return [_own_fields(v) if self._is_unity else v for v in values if v is not None]

    def _node(self, event: Any, depth: int, key: Any = None) -> _Node:
        """The value that starts with this event, inside `depth` others."""
        line = event.start_mark.line + 1
        size_before = self._size
        if isinstance(event, yaml.ScalarEvent):
            self._grow(len(event.value) + 1, line)
            node = _Node(self._scalar(event, line, key))
        elif isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, depth)
        else:
            node = self._container(isinstance(event, yaml.MappingStartEvent), line, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - size_before
        return node

    def _scalar(self, event: Any, line: int, key: Any) -> Any:
        """YAML's own rules would make 8 of the row `0010`, and False of the row `NO`."""
        is_folded = event.end_mark.line >= line and event.style != "|"
        text = _unfolded(event, self._lines) if is_folded else event.value
        if event.style:
            return placed(Text(text), line)
        _doubt_comment(event, self._lines)
        if self._is_unity and key is not None and (numbers := _unpacked(str(key), text)):
            return placed(Array(numbers), line)
        if PLAIN_INTEGER.fullmatch(text):
            return int(text)
        return _WORDS[text] if text in _WORDS else placed(Text(text), line)

    def _alias(self, name: str, line: int, depth: int) -> _Node:
        if name not in self._anchors:
            raise Refusal(line, f"the alias *{name} has no finished anchor", "define it above")
        node, size = self._anchors[name]
        if depth + node.depth > MAX_NESTING:
            raise nodes.too_deep(line)
        self._grow(size, line)
        return node

    def _container(self, is_mapping: bool, line: int, depth: int) -> _Node:
        self._containers += 1
        if depth > MAX_NESTING:
            raise nodes.too_deep(line)
        if self._containers > nodes.MAX_VALUES:
            raise nodes.too_many_values(line)
        self._grow(1, line)
        items: list[Any] = []  # of a mapping, its keys and its values in turn
        deepest = 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            item = self._node(event, depth, items[-1] if is_mapping and len(items) % 2 else None)
            items.append(item.value)
            deepest = max(deepest, item.depth)
        value = _object(items, line) if is_mapping else _array(items)
        return _Node(placed(value, line), deepest + 1)

    def _grow(self, size: int, line: int) -> None:
        self._size += size
        if self._size > _MAX_CHARACTERS:
            problem = f"with its aliases written out, it has over {_MAX_CHARACTERS:,} characters"
            raise Refusal(line, problem, "split it")


def _unpacked(key: str, text: str) -> list[int]:
    """The numbers of a list that Unity has packed into one word. None at all for any other."""
    if _UNITY_INTEGERS.fullmatch(text):
        return [number for (number,) in struct.iter_unpack("<i", bytes.fromhex(text))]
    is_a_name = plain_name(key) in USUAL_NAMES["id"]
    return list(bytes.fromhex(text)) if _UNITY_BYTES.fullmatch(text) and not is_a_name else []


def _unfolded(scalar: Any, lines: list[str]) -> str:
    """A text over several lines, with the breaks that YAML turns into spaces. They may end rows."""
    start, end = scalar.start_mark, scalar.end_mark
    typed = [*lines[start.line : end.line], "".join(lines[end.line : end.line + 1])[: end.column]]
    is_long = len(typed[0]) >= _WRAPPED_AT
    typed[0] = "" if scalar.style == ">" else typed[0][start.column :]
    rows = list(filter(None, (line.strip().strip(scalar.style or " ").strip() for line in typed)))
    is_wrapped = is_long and len({len(row.split()) for row in rows}) > 1
    are_its_words = " ".join(rows).split() == scalar.value.split()
    return "\n".join(rows) if are_its_words and not is_wrapped else scalar.value


def _doubt_comment(scalar: Any, lines: list[str]) -> None:
    """`#` is a wall in a board, but YAML takes it and what follows for a comment."""
    first, last = scalar.start_mark.line, scalar.end_mark.line
    rest = "".join(lines[last : last + 1])[scalar.end_mark.column :].strip()
    is_cut = bool(_SPACED_CELLS.fullmatch(scalar.value) and re.fullmatch(r"#( +\S)*", rest))
    if last > first:
        width = len(scalar.value.split()[-1])
        beside = [*lines[max(first - 1, 0) : first], *lines[last + 1 : last + 2]]
        is_cut |= any(re.fullmatch(rf"\s*#\S{{{width - 1}}}\s*", line) for line in beside)
    if is_cut:
        problem = "a # here may be a wall, but it starts a comment"
        raise Refusal(last + 1, problem, "put the board's rows in quotes, or remove the comment")


def _array(items: list[Any]) -> Array:
    """Numbers such as 1001 are rows if all are of 0 and 1, or if they stand beside a text."""
    are_masks = all(type(item) is int and _MASK_ROW.fullmatch(str(item)) for item in items)
    if are_masks or any(isinstance(item, str) for item in items):
        return Array(str(item) if type(item) is int else item for item in items)
    return Array(items)


def _object(keys_and_values: list[Any], line: int) -> Object:
    members = Object()
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        if isinstance(key, list | dict):
            raise Refusal(line, "a key is a list or an object", "make it a word")
        if str(key) in members:
            raise nodes.doubled_key(line, str(key))
        members[str(key)] = value
    merges = members.pop(_MERGE_KEY, [])
    for merged in merges if isinstance(merges, list) else [merges]:
        if not isinstance(merged, dict):
            raise Refusal(line, f"{_MERGE_KEY} merges something that is no object", "correct it")
        members |= {key: value for key, value in merged.items() if key not in members}
    return members
