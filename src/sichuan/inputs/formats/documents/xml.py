"""XML as the records that JSON gives. Attributes and child elements are fields."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from sichuan.inputs.boards.roles import board_names
from sichuan.inputs.boards.values import MAX_NESTING
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.formats.documents.nodes import Array, Attribute, Object, Text, placed, too_deep
from sichuan.inputs.formats.documents.search import Search
from sichuan.inputs.formats.lines import limited, read_lines
from sichuan.inputs.formats.records import Items
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import Refusal

_MAX_CHARACTERS = 1 << 24
_MAX_NODES = 500_000  # elements and attributes
_DECLARATION = re.compile(r"<\?xml\s[^<>]*\?>")


@dataclass(slots=True)
class _Element:
    """An element, without the prefixes of namespaces."""

    tag: str
    line: int
    attributes: dict[str, str]
    children: list["_Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)  # of its own text

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def children_called(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]


def read_xml(file: InputFile) -> Items:
    return Search(file.options, keys_are_ids=False).records(xml_document(file))


def xml_document(file: InputFile) -> Any:
    root = _parse("".join(limited(read_lines(file), _MAX_CHARACTERS)))
    if root.tag == "map" and ("tilewidth" in root.attributes or root.children_called("layer")):
        return _as_tiled(root)
    return _value(root, file.options)


def _parse(text: str) -> _Element:
    # They are counted first, since expat builds all of a tag's attributes before it reports.
    if text.count("<") - text.count("</") + text.count("=") > _MAX_NODES:
        raise Refusal(None, f"it holds over {_MAX_NODES:,} elements and attributes", "split it")
    parser = expat.ParserCreate()
    opened = [_Element("", 0, {})]  # from above the root to the innermost

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(opened) > MAX_NESTING:
            raise too_deep(parser.CurrentLineNumber)
        own = {n: value for n, value in attributes.items() if not n.startswith(("xmlns", "xsi:"))}
        element = _Element(tag.rpartition(":")[2], parser.CurrentLineNumber, own)
        if element.tag != "br" or len(opened) == 1:
            opened[-1].children.append(element)
        opened[-1].pieces.append("\n")  # as `<br/>` ends a row
        opened.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        problem = f"entities such as {name[:40]!r} are not read"
        raise Refusal(parser.CurrentLineNumber, problem, "write their text in place")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: opened.pop()
    parser.CharacterDataHandler = lambda piece: opened[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.buffer_text = parser.specified_attributes = True
    # The text is decoded already, and people put comments before its declaration.
    text = _DECLARATION.sub(lambda found: re.sub(".", " ", found[0]), text, count=1)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)}, column {error.offset + 1}"
        raise Refusal(error.lineno, f"this is not XML ({cause})", "correct it there") from None
    return opened[0].children[0]


def _value(element: _Element, options: ReadOptions) -> Any:
    """A text if it has nothing else, an array if it has only like children, or else an object."""
    if not (element.children or element.attributes):
        return placed(Text(element.text), element.line) if element.text else None
    tags = dict.fromkeys(child.tag for child in element.children)
    has_other_fields = element.attributes or element.text
    if len(tags) == 1 and not has_other_fields and not board_names(tags, options):
        return placed(Array(_value(child, options) for child in element.children), element.line)
    return _object(element, options)


def _object(element: _Element, options: ReadOptions) -> Object:
    record = Object({name: Attribute(text) for name, text in element.attributes.items()})
    by_tag: dict[str, list[_Element]] = {}
    for child in element.children:
        by_tag.setdefault(child.tag, []).append(child)
    for tag, children in by_tag.items():
        if tag in element.attributes:
            problem = f"{tag!r} is both an attribute and an element, which would hide one"
            raise Refusal(element.line, problem, "rename it")
        _add_field(record, children, options)
    if element.text:
        record[element.tag] = element.text
    return placed(record, element.line)


def _add_field(record: Object, children: list[_Element], options: ReadOptions) -> None:
    """From all the children that have one tag."""
    first = children[0]
    values = [_value(child, options) for child in children]
    value: Any = placed(Array(values), first.line) if len(values) > 1 else values[0]
    is_board = isinstance(value, dict) and board_names([first.tag], options)
    if is_board and (cells := _content(first, value)):
        # As in <level id="1"><data width="2">1,1</data></level>, all of which is one level.
        record |= {name: text for name, text in first.attributes.items() if name not in record}
        value = cells
    record[first.tag] = value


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
    found["layers"] = list(map(_as_tiled, element.children_called("layer", "group", "objectgroup")))
    found["objects"] = [
        each.attributes | {inner.tag: "" for inner in each.children}
        for each in element.children_called("object")
    ]
    found["properties"] = {
        each.attributes.get("name", ""): each.attributes.get("value", each.text)
        for properties in element.children_called("properties")
        for each in properties.children
    }
    for data in element.children_called("data"):
        cells = [tile.attributes.get("gid", 0) for tile in data.children_called("tile")]
        key = "chunks" if data.children_called("chunk") else "data"
        found |= data.attributes | {key: cells or data.text}
    return found
