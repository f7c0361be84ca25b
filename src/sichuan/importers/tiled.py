"""A map of the Tiled editor as one level. Its tile layers and its properties are the fields."""

import base64
import functools
import logging
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from sichuan.readers.cells import TOO_LARGE, Unreadable, as_number, as_side
from sichuan.readers.columns import ColumnMap, find_name, no_column
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.formats.places import error_at
from sichuan.schemas.board import MAX_SIDE, listed
from sichuan.schemas.level import Level

log = logging.getLogger(__name__)

_KIND = 0x0FFFFFFF  # the bits above these flip and turn a tile's picture
_MOST_LAYERS = 16  # that are decoded without being named
_MARKS = ("tilewidth", "tilesets", "tiledversion", "orientation")


def is_tiled(document: Any) -> bool:
    has_layers = isinstance(document, dict) and isinstance(document.get("layers"), list)
    return has_layers and (document.get("type") == "map" or sum(m in document for m in _MARKS) > 1)


def read_tiled(file: InputFile, tiled: dict[str, Any]) -> Iterator[Level]:
    """`tiled` is the map as Tiled writes it in JSON."""
    try:
        yield _level(file, tiled)
    except Unreadable as error:
        raise error_at(file, 1, error) from None
    except (AttributeError, KeyError, TypeError):
        raise error_at(file, 1, "this is no whole Tiled map; save it from Tiled again") from None


def _level(file: InputFile, tiled: dict[str, Any]) -> Level:
    options, layers = file.options, dict[str, dict[str, Any]]()
    if (grid := tiled.get("orientation", "orthogonal")) not in ("orthogonal", "isometric"):
        raise Unreadable(f"its cells are {grid}, not in rows and columns; use an orthogonal map")
    for layer in _tile_layers(tiled):
        layers.setdefault(str(layer.get("name") or "board"), layer)
    if not layers:
        raise Unreadable("the map has no tile layer; draw the board on one")
    if not (board := find_name(layers, [options.board_column or next(iter(layers))])):
        raise no_column("board", "--field board=NAME", options.board_column, layers)
    size = [as_side(layers[board].get(side, tiled.get(side))) or 0 for side in ("height", "width")]
    if max(size) > MAX_SIDE:
        return Level(None, 1, defect=TOO_LARGE)
    properties = tiled.get("properties") or {}
    if isinstance(properties, list):
        properties = {own["name"]: own.get("value") for own in properties}
    columns = ColumnMap.among(properties, board, options)
    record = properties | {name: None for name in layers if name not in properties}
    named = [find_name(layers, [name]) for name in options.names().values() if name]
    if not options.board_column and len(layers.keys() - set(named)) > 1:
        _say_which(tuple(layers))
    for name in filter(
        None, [*named, *(n for n in list(layers)[:_MOST_LAYERS] if n not in properties)]
    ):
        record[name] = _cells(name, layers[name])
    record |= {"height": size[0], "width": size[1], board: _cells(board, layers[board])}
    return ColumnMap(board, columns.id, "height", "width").level(record, 1, options)


@functools.cache
def _say_which(layers: tuple[str, ...]) -> None:
    words = "of the layers %s, the first is read as the board; --field board=NAME picks another"
    log.warning(words, listed(layers))


def _tile_layers(group: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for layer in group.get("layers", ()):
        yield from _tile_layers(layer)
        if "data" in layer or layer.get("type") == "tilelayer":
            yield layer


def _cells(name: str, layer: dict[str, Any]) -> list[Any]:
    if "chunks" in layer:
        raise Unreadable("an infinite map has no size; untick Infinite in its properties in Tiled")
    data = layer["data"]
    try:
        if layer.get("encoding") == "base64":
            packed = _unpacked(base64.b64decode("".join(data.split()), validate=True), layer)
            data = [number for (number,) in struct.iter_unpack("<I", packed)]
        elif isinstance(data, str):
            data = data.replace(",", " ").split(maxsplit=MAX_SIDE**2)
    except (OSError, ValueError, struct.error, zlib.error, pa.ArrowException):
        raise Unreadable(f"the layer {name!r} is damaged; save the map from Tiled again") from None
    numbers = ((as_number(cell), cell) for cell in data[: MAX_SIDE**2 + 1])
    return [
        number & _KIND if number and 0 < number < 2**32 else cell if number is None else number
        for number, cell in numbers
    ]


def _unpacked(data: bytes, layer: dict[str, Any]) -> bytes:
    """At most one cell more than any board has."""
    most, compression = 4 * (MAX_SIDE**2 + 1), layer.get("compression")
    if compression == "zlib":
        return zlib.decompressobj().decompress(data, most)
    return pa.input_stream(pa.py_buffer(data), compression or None).read(most)
