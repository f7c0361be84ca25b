"""The spelling of `--gravity`: a cycle of shifts, each of which is some passes."""

import difflib
import functools
import re
from typing import NamedTuple

from sichuan.schemas.board import MAX_SIDE
from sichuan.schemas.errors import UsageError

MAX_PASSES = 64  # in all the shifts of a cycle
ARROWS = {"^": (-1, 0), "v": (1, 0), "<": (0, -1), ">": (0, 1)}
NO_ARROW = "."
_WHOLE = {"down": "v", "up": "^", "left": "<", "right": ">"}
_HALVES = {"in-x": "></><", "out-x": "<>/<>", "in-y": "vv/^^", "out-y": "^^/vv"}
_BOTH_WAYS = {"in": ("in-x", "in-y"), "out": ("out-x", "out-y")}
_NAMES = ("none", *_WHOLE, *_HALVES, *_BOTH_WAYS)
_MAP = re.compile(r"[\^v<>.]+(/[\^v<>.]+)*")
_PADDING = re.compile(r"\s*([,+/@])\s*")


class Pass(NamedTuple):
    """An arrow, or none, for each cell.

    Unless it `is_map`, the rows are 2 x 2 and give the arrows of a board's quarters. Those meet
    after `split` rows and columns, or else in the middle.
    """

    rows: tuple[str, ...]
    is_map: bool = False
    split: int | None = None


Shift = tuple[Pass, ...]
Cycle = tuple[Shift, ...]
Arrows = tuple[tuple[tuple[str, ...], ...], ...]  # by shift, pass and row


def parse_gravity(text: str) -> str:
    """The rule in its standard spelling. Raises if it is no rule."""
    try:
        cycle_of(text)
    except UsageError:
        text = _PADDING.sub(r"\1", text.strip().lower().replace("_", "-"))
        cycle_of(text)
    return text


@functools.lru_cache(1 << 16)
def cycle_of(gravity: str) -> Cycle:
    """The shifts that follow the first move, the second, and so on. Empty if nothing moves."""
    _limit_passes(gravity.count(",") + gravity.count("+") + 1)  # before a huge text is parsed
    try:
        cycle = tuple(map(_shift, gravity.split(",")))
    except _Misspelled as error:
        raise _refusal(gravity, *error.args) from None
    _limit_passes(sum(max(len(shift), 1) for shift in cycle))
    if len({_size(p) for shift in cycle for p in shift if p.is_map}) > 1:
        raise UsageError("gravity has maps of different sizes; give each the size of the board")
    return cycle if any(cycle) else ()


@functools.lru_cache(256)
def arrows_of(gravity: str, margin: int, height: int, width: int) -> Arrows:
    """What the passes of a rule come to on a board of some size."""

    def arrow(each: Pass, r: int, c: int) -> str:
        if min(r, c, height - 1 - r, width - 1 - c) < margin:
            return NO_ARROW
        if each.is_map:
            return each.rows[r][c]
        return each.rows[_half(r, height, each.split)][_half(c, width, each.split)]

    def rows(each: Pass) -> tuple[str, ...]:
        return tuple("".join(arrow(each, r, c) for c in range(width)) for r in range(height))

    return tuple(tuple(map(rows, shift)) for shift in cycle_of(gravity))


def _half(index: int, side: int, split: int | None) -> int:
    """0 for a row or column before the split, which by default is in the middle, and else 1."""
    boundary = side // 2 if split is None else split
    return 0 if index < boundary else 1


def map_size(cycle: Cycle) -> tuple[int, int] | None:
    """The size that a board must have, if a pass spells out each cell's arrow."""
    return next((_size(each) for shift in cycle for each in shift if each.is_map), None)


def _size(each: Pass) -> tuple[int, int]:
    return len(each.rows), len(each.rows[0])


class _Misspelled(Exception):
    """A word that is no pass, and what helps."""


@functools.lru_cache(1 << 12)
def _shift(text: str) -> Shift:
    words = (each for word in text.split("+") for each in _BOTH_WAYS.get(word, [word]))
    return tuple(_pass(word) for word in words if word != "none")


def _pass(word: str) -> Pass:
    name, at, split = word.partition("@")
    if word in _WHOLE:
        row = _WHOLE[word] * 2
        return Pass((row, row))
    if name in _HALVES:
        if at and not (re.fullmatch("[0-9]{1,3}", split) and int(split) <= MAX_SIDE):
            raise _Misspelled(word, f"write a number up to {MAX_SIDE} after the @, as in {name}@5")
        return Pass(tuple(_HALVES[name].split("/")), split=int(split) if at else None)
    if not _MAP.fullmatch(word):
        raise _Misspelled(word, _nearest(word))
    rows = tuple(word.split("/"))
    if len(set(map(len, rows))) > 1 or max(len(rows), len(rows[0])) > MAX_SIDE:
        raise _Misspelled(word, f"give a map rows of one length, up to {MAX_SIDE} x {MAX_SIDE}")
    return Pass(rows, is_map=True)


def _nearest(word: str) -> str:
    name, at, split = word[:100].partition("@")
    if at and name in _BOTH_WAYS:
        return f"did you mean {'+'.join(f'{half}@{split}' for half in _BOTH_WAYS[name])}?"
    if re.search("[/<>^]", word):
        return "a map holds only ^ v < > and . with a / between its rows"
    names = re.split(r"[\s;|&]+", name)
    if len(names) > 1 and set(names) <= set(_NAMES):
        return f"did you mean {','.join(names)} (in turn) or {'+'.join(names)} (after each move)?"
    if close := difflib.get_close_matches(name, _NAMES, 1, 0.5):
        suffix = at + split if close[0] in _HALVES else ""
        return f"did you mean {close[0]}{suffix}?"
    return f"use {', '.join(_NAMES)} or a map of arrows"


def _refusal(gravity: str, word: str, advice: str) -> UsageError:
    if word == gravity:
        return UsageError(f"gravity cannot be {_shown(word)}; {advice}")
    words = re.split("[,+]", gravity)
    place = sum(len(earlier) + 1 for earlier in words[: words.index(word)]) + 1
    problem = f"{_shown(word)} at character {place} is no shift"
    return UsageError(f"gravity cannot be {_shown(gravity)}: {problem}; {advice}")


def _limit_passes(count: int) -> None:
    if count > MAX_PASSES:
        raise UsageError(f"gravity has {count:,} passes in its cycle; use at most {MAX_PASSES}")


def _shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
