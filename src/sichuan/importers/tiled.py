"""A map of the Tiled editor as one level. Its layers of tiles and its properties are the fields."""

import base64
import shlex
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from sichuan.importers.records import Record, bare, doubt, no_levels, unreadable
from sichuan.readers.cells import TOO_LARGE
from sichuan.readers.legend import legend_of
from sichuan.readers.roles import find_name, find_roles, no_column, plain_name
from sichuan.readers.values import as_number, as_side
from sichuan.schemas.board import EMPTY, MAX_SIDE, listed
from sichuan.schemas.diagnostics import Refusal
from sichuan.schemas.options import ReadOptions

MAX_LAYERS = 256
_KIND = 0x0FFFFFFF  # the bits above these flip and turn a tile's picture
_SOME_CELLS = [{"x": 0, "y": 0}]  # for a layer that is not read, to say that it lists cells
_MARKS = ("tilewidth", "tilesets", "tiledversion", "orientation")

Map = dict[str, Any]  # as Tiled writes it in JSON


class _Layer(NamedTuple):
    """A layer, by its own name and by that with its groups."""

    name: str
    path: str
    cells: list[Any] | None  # None for tiles that are placed freely, between the cells

    @property
    def has_tiles(self) -> bool:
        return self.cells is None or any(self.cells)


def is_tiled(document: Any) -> bool:
    has_layers = isinstance(document, dict) and isinstance(document.get("layers"), list)
    return has_layers and (document.get("type") == "map" or sum(m in document for m in _MARKS) > 1)


def read_tiled(tiled: Map, options: ReadOptions) -> Iterator[Record]:
    try:
        yield _record(tiled, options)
    except (AttributeError, KeyError, TypeError, ValueError, ArithmeticError):
        raise unreadable(1, "this is no whole Tiled map", "save it from Tiled again") from None


def _record(tiled: Map, options: ReadOptions) -> Record:
    if (grid := tiled.get("orientation", "orthogonal")) not in ("orthogonal", "isometric"):
        raise unreadable(
            1, f"its cells are {grid}, not in rows and columns", "use an orthogonal map"
        )
    stored = list(_stored_layers(tiled, ""))
    if not stored:
        raise no_levels("the map has no layer of tiles")
    if len(stored) > MAX_LAYERS:
        raise unreadable(1, f"it has over {MAX_LAYERS} layers", "remove some")
    sized = stored[0][1] | tiled
    height, width = (as_side(sized.get(side)) or 0 for side in ("height", "width"))
    if max(height, width) > MAX_SIDE:
        return bare(1, None, defect=TOO_LARGE)
    layers = _by_field_name([_layer(path, layer, tiled) for path, layer in stored], options)
    board = _board_among(layers, options)
    own = _properties(dict(zip(layers, stored, strict=True))[board][1])
    properties = _properties(tiled) | {
        n: own[n] for n in find_roles(own, None, options).play.values()
    }
    roles = find_roles(layers, board, options).fields.values()
    grids = {
        name: _folded(layer.cells, width)
        for name, layer in layers.items()
        if name in roles or _may_bear_on(layers[board], layer)
    }
    grids[board] = _with_blanks(grids[board], options)
    return Record(1, properties | dict(_shapes(tiled)) | grids, board, size=(height, width))


def _properties(owner: Map) -> dict[str, Any]:
    """Those of a map or a layer. Older versions of Tiled wrote them as one object."""
    found = owner.get("properties") or {}
    return {each["name"]: each.get("value") for each in found} if isinstance(found, list) else found


def _shapes(group: Map) -> Iterator[tuple[str, list[Any]]]:
    """The layers of shapes and templates, which may mark obstacles. A text is only a label."""
    for layer in group.get("layers", ()):
        yield from _shapes(layer)
        objects = layer.get("objects", ())
        if any("gid" not in each and "text" not in each for each in objects):
            yield str(layer.get("name") or "objects"), _SOME_CELLS


def _stored_layers(group: Map, prefix: str) -> Iterator[tuple[str, Map]]:
    """Those that can hold tiles, each with its path."""
    for layer in group.get("layers", ()):
        path = prefix + str(layer.get("name") or ("" if layer.get("layers") else "board"))
        yield from _stored_layers(layer, f"{path}/" if path else "")
        has_tile_objects = any("gid" in each for each in layer.get("objects", ()))
        if "data" in layer or layer.get("type") == "tilelayer" or has_tile_objects:
            yield path, layer


def _layer(path: str, layer: Map, tiled: Map) -> _Layer:
    cells = _placed_cells(layer, tiled) if layer.get("objects") else _cells(path, layer)
    return _Layer(str(layer.get("name") or "board"), path, cells)


def _by_field_name(layers: list[_Layer], options: ReadOptions) -> dict[str, _Layer]:
    """A layer goes by its own name, unless another has that too, or a flag names its path."""
    names, paths = [plain_name(each.name) for each in layers], [each.path for each in layers]
    named, fields = set(map(plain_name, options.names().values())), {}
    for index, layer in enumerate(layers):
        is_by_path = names.count(names[index]) > 1 or plain_name(layer.path) in named
        number = f"#{paths[: index + 1].count(layer.path)}" if paths.count(layer.path) > 1 else ""
        fields[layer.path + number if is_by_path else layer.name] = layer
    for role, wanted in ({"ice": "ice"} | options.names()).items():
        namesakes = [name for name in fields if plain_name(fields[name].name) == plain_name(wanted)]
        if len(namesakes) > 1 and wanted not in namesakes:
            raise _which_layer(role, f"{len(namesakes)} layers are called {wanted!r}", namesakes)
    return fields


def _board_among(layers: dict[str, _Layer], options: ReadOptions) -> str:
    claimed = find_roles(layers, None, options).play.values()
    free = [name for name in layers if name not in claimed]
    if options.board_column:
        candidates = list(filter(None, [find_name(layers, [options.board_column])]))
    else:
        candidates = [name for name in free if layers[name].has_tiles] or free[:1]
    if not candidates:
        raise no_column("board", options.board_column, layers, 1)
    if len(candidates) > 1:
        raise _which_layer("board", "several layers hold tiles", candidates)
    board = candidates[0]
    for name in (board, *claimed):
        if layers[name].cells is None:
            problem = f"the objects of the layer {name!r} do not each stand on a cell of their own"
            raise unreadable(1, problem, "snap them to the grid, or draw them on a tile layer")
    return board


def _may_bear_on(board: _Layer, other: _Layer) -> bool:
    """A floor covers every cell, and a namesake is another board. Neither can be its obstacles."""
    return other.name != board.name and (other.cells is None or not all(other.cells))


def _which_layer(role: str, problem: str, names: list[str]) -> Refusal:
    flag = shlex.quote(f"{role}={names[-1]}")
    advice = f"say which is the {role}, as with --field {flag}"
    return doubt(1, f"{problem} ({listed(names)})", advice)


def _folded(cells: list[Any] | None, width: int) -> list[Any]:
    if cells is None:
        return _SOME_CELLS
    return [cells[at : at + width] for at in range(0, len(cells), width)] if width else cells


def _with_blanks(rows: list[Any], options: ReadOptions) -> list[Any]:
    """In Tiled, 0 is no tile, whatever else the pack calls empty."""
    legend = legend_of(options)
    if not legend.doubts_zero:
        return rows
    return [[cell or legend.number_for(EMPTY) for cell in row] for row in rows]


def _cells(path: str, layer: Map) -> list[Any]:
    if "chunks" in layer:
        advice = "untick Infinite in its properties in Tiled"
        raise unreadable(1, "an infinite map has no size", advice)
    data = layer["data"]
    try:
        if layer.get("encoding") == "base64":
            packed = _unpacked(base64.b64decode("".join(data.split()), validate=True), layer)
            data = [number for (number,) in struct.iter_unpack("<I", packed)]
        elif isinstance(data, str):
            data = data.replace(",", " ").split(maxsplit=MAX_SIDE**2)
    except (OSError, ValueError, struct.error, zlib.error, pa.ArrowException):
        problem = f"the layer {layer.get('name', path)!r} is damaged"
        raise unreadable(1, problem, "save the map from Tiled again") from None
    return list(map(_kind, data[: MAX_SIDE**2 + 1]))


def _kind(cell: Any) -> Any:
    if (number := as_number(cell)) is None:
        return cell
    return number & _KIND if 0 < number < 2**32 else number


def _unpacked(data: bytes, layer: Map) -> bytes:
    """At most one cell more than any board has."""
    most, compression = 4 * (MAX_SIDE**2 + 1), layer.get("compression")
    if compression == "zlib":
        return zlib.decompressobj().decompress(data, most)
    return pa.input_stream(pa.py_buffer(data), compression or None).read(most)


def _placed_cells(layer: Map, tiled: Map) -> list[Any] | None:
    """The tiles of an object layer. Each is placed by its lower left corner, in pixels."""
    if tiled.get("orientation") == "isometric" or not {"tilewidth", "tileheight"} <= tiled.keys():
        return None
    height, width = int(tiled["height"]), int(tiled["width"])
    cells = [0] * (height * width)
    for tile in (each for each in layer["objects"] if "gid" in each):
        row = float(tile.get("y", 0)) / float(tiled["tileheight"]) - 1
        column = float(tile.get("x", 0)) / float(tiled["tilewidth"])
        is_on_a_cell = row in range(height) and column in range(width)
        if not is_on_a_cell or cells[int(row * width + column)]:
            return None
        cells[int(row * width + column)] = _kind(tile["gid"])
    return cells
