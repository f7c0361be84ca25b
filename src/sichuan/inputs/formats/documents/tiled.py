"""A map of the Tiled editor as one level. Its layers of tiles and its properties are the fields."""

import base64
import shlex
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from sichuan.inputs.boards.cells import TOO_LARGE
from sichuan.inputs.boards.roles import find_name, find_roles, no_column, plain_name
from sichuan.inputs.boards.values import as_number, as_side
from sichuan.inputs.formats.records import Record, bare
from sichuan.schemas.board import MAX_SIDE, in_a_sentence
from sichuan.schemas.options import ReadOptions
from sichuan.schemas.refusals import NoLevels, Refusal

MAX_LAYERS = 256
_MOST_CELLS = MAX_SIDE**2 + 1  # that are read of a layer: one more than any board has
_BYTES_PER_CELL = 4
_KIND_BITS = 0x0FFFFFFF  # the bits above these flip and turn a tile's picture
_SOME_CELLS = [{"x": 0, "y": 0}]  # for a layer that is not read, to say that it lists cells
_TILED_KEYS = ("tilewidth", "tilesets", "tiledversion", "orientation")

Map = dict[str, Any]  # as Tiled writes it in JSON


class _Layer(NamedTuple):
    """A layer whose cells have been read."""

    name: str
    path: str  # its name, after those of its groups
    cells: list[Any] | None  # None for tiles that are placed freely, between the cells
    properties: dict[str, Any]


def is_tiled(document: Any) -> bool:
    if not (isinstance(document, dict) and isinstance(document.get("layers"), list)):
        return False
    return document.get("type") == "map" or len(document.keys() & _TILED_KEYS) > 1


def tiled_record(tiled: Map, options: ReadOptions) -> Record:
    try:
        return _record(tiled, options)
    except (AttributeError, KeyError, TypeError, ValueError, ArithmeticError):
        raise Refusal(1, "this is no whole Tiled map", "save it from Tiled again") from None


def _record(tiled: Map, options: ReadOptions) -> Record:
    stored = _layers_of_tiles(tiled)
    sized = stored[0][1] | tiled
    height, width = (as_side(sized.get(side)) or 0 for side in ("height", "width"))
    if max(height, width) > MAX_SIDE:
        return bare(1, None, defect=TOO_LARGE)
    layers = _by_field_name([_layer(path, layer, tiled) for path, layer in stored], options)
    board = _board_among(layers, options)
    own = layers[board].properties
    rules = {name: own[name] for name in find_roles(own, None, options).play.values()}
    roles = find_roles(layers, board, options).fields.values()
    grids = {
        name: _as_rows(layer.cells, width)
        for name, layer in layers.items()
        if name in roles or _may_be_obstacles(layers[board], layer)
    }
    shapes = {str(each.get("name") or "objects"): _SOME_CELLS for each in _layers_of_shapes(tiled)}
    fields = _properties(tiled) | rules | shapes | grids | {"empty": 0}  # in Tiled, 0 is no tile
    return Record(1, fields, size=(height, width), board_field=board)


def _all_layers(group: Map, prefix: str = "") -> Iterator[tuple[str, Map]]:
    """Those in a group and in the groups inside it, each with its path."""
    for layer in group.get("layers", ()):
        default_name = "" if layer.get("layers") else "board"
        path = prefix + str(layer.get("name") or default_name)
        yield from _all_layers(layer, f"{path}/" if path else "")
        yield path, layer


def _layers_of_tiles(tiled: Map) -> list[tuple[str, Map]]:
    orientation = tiled.get("orientation", "orthogonal")
    if orientation not in ("orthogonal", "isometric"):
        problem = f"its cells are {orientation}, not in rows and columns"
        raise Refusal(1, problem, "use an orthogonal map")
    stored = [(path, layer) for path, layer in _all_layers(tiled) if _can_hold_tiles(layer)]
    if not stored:
        raise NoLevels(1, "the map has no layer of tiles", "draw one")
    if len(stored) > MAX_LAYERS:
        raise Refusal(1, f"it has over {MAX_LAYERS} layers", "remove some")
    return stored


def _can_hold_tiles(layer: Map) -> bool:
    has_tile_objects = any("gid" in each for each in layer.get("objects", ()))
    return "data" in layer or layer.get("type") == "tilelayer" or has_tile_objects


def _layers_of_shapes(tiled: Map) -> Iterator[Map]:
    """Shapes and templates may mark obstacles. A text is only a label."""
    for _, layer in _all_layers(tiled):
        if any("gid" not in each and "text" not in each for each in layer.get("objects", ())):
            yield layer


def _properties(owner: Map) -> dict[str, Any]:
    """Those of a map or a layer. Older versions of Tiled wrote them as one object."""
    found = owner.get("properties") or {}
    return {each["name"]: each.get("value") for each in found} if isinstance(found, list) else found


def _layer(path: str, layer: Map, tiled: Map) -> _Layer:
    cells = _placed_cells(layer, tiled) if layer.get("objects") else _cells(path, layer)
    return _Layer(str(layer.get("name") or "board"), path, cells, _properties(layer))


def _by_field_name(layers: list[_Layer], options: ReadOptions) -> dict[str, _Layer]:
    """A layer goes by its own name, unless another has that too, or a flag names its path.

    Layers that share a path are numbered, as `Tiles#1` and `Tiles#2`.
    """
    names = [plain_name(layer.name) for layer in layers]
    paths = [layer.path for layer in layers]
    in_flags = set(map(plain_name, options.names().values()))
    fields = {}
    for index, layer in enumerate(layers):
        if paths.count(layer.path) > 1:
            fields[f"{layer.path}#{paths[:index].count(layer.path) + 1}"] = layer
        elif names.count(plain_name(layer.name)) > 1 or plain_name(layer.path) in in_flags:
            fields[layer.path] = layer
        else:
            fields[layer.name] = layer
    if len(fields) < len(layers):  # as with two layers `a` and one `a#1`
        raise Refusal(1, "two layers go by one name, which would hide one", "rename one")
    _doubt_namesakes(fields, options)
    return fields


def _doubt_namesakes(layers: dict[str, _Layer], options: ReadOptions) -> None:
    for role, wanted in ({"ice": "ice"} | options.names()).items():
        namesakes = [name for name in layers if plain_name(layers[name].name) == plain_name(wanted)]
        if len(namesakes) > 1 and wanted not in namesakes:
            raise _which_layer(role, f"{len(namesakes)} layers are called {wanted!r}", namesakes)


def _board_among(layers: dict[str, _Layer], options: ReadOptions) -> str:
    claimed = find_roles(layers, None, options).play.values()
    free = [name for name in layers if name not in claimed]
    if options.board_column:
        named = find_name(layers, [options.board_column])
        candidates = [named] if named else []
    else:
        candidates = [name for name in free if _has_tiles(layers[name])] or free[:1]
    if not candidates:
        raise no_column("board", options.board_column, layers, 1)
    if len(candidates) > 1:
        raise _which_layer("board", "several layers hold tiles", candidates)
    board = candidates[0]
    for name in (board, *claimed):
        if layers[name].cells is None:
            problem = f"the objects of the layer {name!r} do not each stand on a cell of their own"
            raise Refusal(1, problem, "snap them to the grid, or draw them on a tile layer")
    return board


def _has_tiles(layer: _Layer) -> bool:
    return layer.cells is None or any(layer.cells)


def _may_be_obstacles(board: _Layer, other: _Layer) -> bool:
    """A layer that covers every cell is a floor, and one of the board's name is another board."""
    return other.name != board.name and (other.cells is None or not all(other.cells))


def _which_layer(role: str, problem: str, names: list[str]) -> Refusal:
    flag = shlex.quote(f"{role}={names[-1]}")
    advice = f"say which is the {role}, as with --field {flag}"
    answers = ({f"field.{role}": name} for name in names)
    return Refusal(1, f"{problem} ({in_a_sentence(names)})", advice, *answers)


def _as_rows(cells: list[Any] | None, width: int) -> list[Any]:
    if cells is None:
        return _SOME_CELLS
    return [cells[at : at + width] for at in range(0, len(cells), width)] if width else cells


def _cells(path: str, layer: Map) -> list[Any]:
    if "chunks" in layer:
        advice = "untick Infinite in its properties in Tiled"
        raise Refusal(1, "an infinite map has no size", advice)
    data = layer["data"]
    try:
        if layer.get("encoding") == "base64":
            packed = _unpacked(base64.b64decode("".join(data.split()), validate=True), layer)
            data = [number for (number,) in struct.iter_unpack("<I", packed)]
        elif isinstance(data, str):
            data = data.replace(",", " ").split(maxsplit=MAX_SIDE**2)
    except (OSError, ValueError, struct.error, zlib.error, pa.ArrowException):
        problem = f"the layer {layer.get('name', path)!r} is damaged"
        raise Refusal(1, problem, "save the map from Tiled again") from None
    return list(map(_kind, data[:_MOST_CELLS]))


def _kind(cell: Any) -> Any:
    if (number := as_number(cell)) is None:
        return cell
    return number & _KIND_BITS if 0 < number < 2**32 else number


def _unpacked(data: bytes, layer: Map) -> bytes:
    most = _BYTES_PER_CELL * _MOST_CELLS
    compression = layer.get("compression")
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
