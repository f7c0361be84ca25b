"""XML as the records that JSON gives. Attributes and child elements are fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from sichuan.readers.cells import MAX_NESTING, Unreadable
from sichuan.readers.columns import board_names
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.encoding import read_whole
from sichuan.readers.formats.places import error_at
from sichuan.readers.formats.trees.json_syntax import Array, Object, Text, placed
from sichuan.readers.formats.trees.levels import levels_in
from sichuan.readers.formats.trees.tiled import read_tiled
from sichuan.schemas.level import Level
from sichuan.schemas.options import ReadOptions

MAX_CHARACTERS = 1 << 24
MAX_VALUES = 500_000  # elements and attributes
_DECLARATION = re.compile(r"<\?xml\s[^<>]*\?>")


@dataclass(slots=True)
class _Element:
    """An element, without the prefixes of namespaces."""

    tag: str
    line: int
    attributes: dict[str, str]
    children: list["_Element"] = field(default_factory=list)
    text: str = ""

    def all(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]


def read_xml(file: InputFile) -> Iterator[Level]:
    root = _parse(file)
    if root.tag == "map" and "tilewidth" in root.attributes:
        return read_tiled(file, _as_tiled(root))
    if root.tag.lower() in ("html", "plist", "svg"):
        raise error_at(
            file, root.line, f"this is {root.tag}, not levels; read it with an --adapter"
        )
    try:
        document = _value(root, file.options)
    except _Clash as error:
        raise error_at(file, *error.args) from None
    return levels_in(file, document, keys_are_ids=False)


def _parse(file: InputFile) -> _Element:
    parser, values = expat.ParserCreate(), 0
    opened, texts = [_Element("", 0, {})], [list[str]()]

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal values
        if len(opened) > MAX_NESTING:
            raise Unreadable(f"elements nest more than {MAX_NESTING} deep; flatten them")
        if (values := values + 1 + len(attributes)) > MAX_VALUES:
            raise Unreadable(f"it holds over {MAX_VALUES:,} elements and attributes; split it")
        own = {n: value for n, value in attributes.items() if not n.startswith(("xmlns", "xsi:"))}
        element = _Element(tag.rpartition(":")[2], parser.CurrentLineNumber, own)
        opened[-1].children.append(element)
        opened.append(element)
        texts.append([])

    def end(_: str) -> None:
        opened.pop().text = "".join(texts.pop()).strip()

    def refuse_entity(name: str, *_: object) -> None:
        raise Unreadable(f"entities such as {name[:40]!r} are not read; write their text in place")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.buffer_text = lambda text: texts[-1].append(text), True
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.specified_attributes = True
    # The text is decoded already, and people put comments before its declaration.
    text = read_whole(file, MAX_CHARACTERS)
    text = _DECLARATION.sub(lambda found: re.sub(".", " ", found[0]), text, count=1)
    try:
        parser.Parse(text, True)
    except Unreadable as error:
        raise error_at(file, parser.CurrentLineNumber, error) from None
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)}, column {error.offset + 1}"
        raise error_at(file, error.lineno, f"this is not XML ({cause}); correct it there") from None
    return opened[0].children[0]


class _Clash(Exception):
    """A line, and the field that its element has twice."""


def _value(element: _Element, options: ReadOptions) -> Any:
    by_tag: dict[str, list[_Element]] = {}
    for child in element.children:
        by_tag.setdefault(child.tag, []).append(child)
    if not (by_tag or element.attributes):
        return placed(Text(element.text), element.line) if element.text else None
    record = placed(Object(element.attributes), element.line)
    for tag, children in by_tag.items():
        values = placed(Array(_value(child, options) for child in children), children[0].line)
        is_board = bool(board_names([tag], options))
        if len(by_tag) == 1 and not (element.attributes or is_board):
            return placed(values, element.line)
        value = values if len(values) > 1 else values[0]
        if is_board and isinstance(value, dict) and (cells := _content(children[0], value)):
            # As in <level id="1"><data width="2">1,1</data></level>, all of which is one level.
            record |= {n: own for n, own in children[0].attributes.items() if n not in record}
            value = cells
        if tag in element.attributes:
            problem = (
                f"{tag!r} is both an attribute and an element, which would hide one; rename it"
            )
            raise _Clash(element.line, problem)
        record[tag] = value
    if element.text and not by_tag:
        record[element.tag] = element.text
    return record


def _content(element: _Element, record: dict[str, Any]) -> Any:
    """The text of an element that has attributes, or its rows, if it holds nothing else."""
    tags = {child.tag for child in element.children}
    if len(tags) > 1 or any(child.attributes for child in element.children):
        return None
    return record[tags.pop()] if tags else element.text


def _as_tiled(element: _Element) -> dict[str, Any]:
    """A map, a group or a layer of TMX, as Tiled writes it in JSON."""
    found: dict[str, Any] = dict(element.attributes)
    found["type"] = "tilelayer" if element.tag == "layer" else element.tag
    found["layers"] = list(map(_as_tiled, element.all("layer", "group")))
    found["properties"] = {
        own.attributes.get("name", ""): own.attributes.get("value", own.text)
        for properties in element.all("properties")
        for own in properties.children
    }
    for data in element.all("data"):
        cells = [tile.attributes.get("gid", 0) for tile in data.all("tile")]
        found |= data.attributes | {"chunks" if data.all("chunk") else "data": cells or data.text}
    return found
