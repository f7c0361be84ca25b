"""Finding the edits that repair a file. Only the characters of the repaired cells change."""

import bisect
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sichuan.inputs.boards.expressions import expressions_of
from sichuan.inputs.boards.legend import legend_of
from sichuan.inputs.boards.values import QUOTES
from sichuan.inputs.files.input_file import InputFile, nameless_copy
from sichuan.packs.pack import read_again
from sichuan.packs.repair.fixing import plays_as_repaired
from sichuan.packs.repair.spans import (
    Span,
    answers_in,
    are_in_two_objects,
    boards_in,
    grids_in,
    line_starts,
)
from sichuan.schemas.board import EMPTY
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import CheckedLevel, PackLevel

_MOST_TRIALS = 12
ADVICE_ON_COPY = "no file was changed; write a repaired copy with --fixed FILE"


class Edit(NamedTuple):
    """New text for a span."""

    span: Span
    text: str


Candidates = dict[int, Iterator[list[Edit]]]  # by the index of their level, the likeliest first
Check = Callable[[CheckedLevel, PackLevel], bool]  # of a level against what is read again


class Editor:
    """Tries edits on the text of one file, until it reads as the repaired levels."""

    def __init__(
        self, file: InputFile, text: str, codec: str, levels: Sequence[CheckedLevel]
    ) -> None:
        self._file = file
        self._levels = levels
        self._codec = codec
        self._text = text
        self._starts = line_starts(self._text)
        self._lines = sorted({int(level.place) for level in levels})
        self._from = self._search_starts()

    def repaired_bytes(self) -> bytes:
        repaired = [index for index, level in enumerate(self._levels) if level.repair]
        cells = self._settle({at: self._cell_edits(at) for at in repaired}, plays_as_repaired, [])
        edits = list(itertools.chain(*cells.values()))
        answered = (index for index in repaired if _needs_new_answer(self._levels[index]))
        candidates = {at: self._answer_edits(at, cells[at][0].span) for at in answered}
        edits += itertools.chain(*self._settle(candidates, _is_answered, edits).values())
        content = self._edited(edits)
        for level, found in zip(self._levels, self._read(content), strict=True):
            if not (plays_as_repaired(level, found) and _has_its_other_fields(level, found)):
                raise self._refusal(level)
        return content

    def _settle(
        self, candidates: Candidates, is_right: Check, settled: list[Edit]
    ) -> dict[int, list[Edit]]:
        """Each level that does not read as it should goes on to its next candidate."""
        chosen: dict[int, list[Edit]] = {}
        wrong = set(candidates)
        for _ in range(_MOST_TRIALS):
            if not wrong:
                break
            right = (edits for index, edits in chosen.items() if index not in wrong)
            taken = {edit.span for edit in itertools.chain(*right)}
            for index in sorted(wrong):
                free = (edits for edits in candidates[index] if edits[0].span not in taken)
                if not (edits := next(free, None)):
                    raise self._refusal(self._levels[index])
                chosen[index] = edits
                taken.add(edits[0].span)
            found = self._read(self._edited([*settled, *itertools.chain(*chosen.values())]))
            wrong = {n for n in chosen if not is_right(self._levels[n], found[n])}
        if wrong:
            raise self._refusal(self._levels[min(wrong)])
        return chosen

    def _refusal(self, level: CheckedLevel) -> InputError:
        problem = f'"{level.name}" is not written in a way that --fix can edit cell by cell'
        return InputError(f"{level.where}: {problem}; {ADVICE_ON_COPY}")

    def _edited(self, edits: Sequence[Edit]) -> bytes:
        pieces = []
        at = 0
        for span, text in sorted(edits):
            pieces += [self._text[at : span.start], span.padding, text]
            at = span.stop
        return "".join([*pieces, self._text[at:]]).encode(self._codec)

    def _read(self, content: bytes) -> list[PackLevel]:
        with nameless_copy(io.BytesIO(content)) as copy:
            levels = read_again(replace(self._file, copy=copy))
        if len(levels) != len(self._levels):
            raise self._refusal(next(level for level in self._levels if level.repair))
        return levels

    def _part_of(self, level: CheckedLevel) -> tuple[int, int]:
        """From the start of a level's line, to the end of the next line on which a level starts."""
        line = int(level.place)
        later = bisect.bisect_right(self._lines, line)
        end = len(self._starts) - 1
        last = self._lines[later] if later < len(self._lines) else end
        return self._starts[min(line - 1, end)], self._starts[min(last, end)]

    def _search_starts(self) -> list[int]:
        """For each level. Where several share a line, each follows the board of the one before."""
        starts = [self._part_of(self._levels[0])[0]]
        misses = 0  # each costs a search of the whole line
        for before, level in itertools.pairwise(self._levels):
            start, stop = self._part_of(level)
            if before.place == level.place:
                start = starts[-1]
                boards = boards_in(self._text, start, stop, before) if misses < _MOST_TRIALS else ()
                if cells := next(iter(boards), None):
                    start = cells[-1].stop
                elif before.typed_rows:
                    misses += 1
            starts.append(start)
        return starts

    def _cell_edits(self, index: int) -> Iterator[list[Edit]]:
        level = self._levels[index]
        start = self._from[index]
        _, stop = self._part_of(level)
        boards = boards_in(self._text, start, stop, level)
        if self._file.format_by_name == "table" and isinstance(level.value("board"), list):
            boards = itertools.chain(grids_in(self._text, start, level), boards)
        return (edits for spans in boards for edits in self._edits_of(level, spans))

    def _edits_of(self, level: CheckedLevel, spans: list[Span]) -> Iterator[list[Edit]]:
        """Two cells swap their text, or one gets that of an empty cell."""
        assert level.board
        assert level.repair
        first, *others = (spans[r * level.board.width + c] for r, c in level.repair.cells)
        moved = [Edit(span, self._text_of(first)) for span in others]
        if others:
            yield [Edit(first, self._text_of(others[0])), *moved]
        # The second cell may be a blank, which at the edge of a drawn grid would make that smaller.
        for text in self._spellings_of_empty(level, spans):
            yield [Edit(first, text), *moved]

    def _text_of(self, span: Span) -> str:
        return self._text[span.start : span.stop]

    def _spellings_of_empty(self, level: CheckedLevel, spans: list[Span]) -> Iterator[str]:
        """That of the board's first empty cell, and then the legend's."""
        assert level.board
        cells = zip(spans, level.board.cells(), strict=True)
        empties = (span for span, (_, held) in cells if held == EMPTY)
        yield from map(self._text_of, itertools.islice(empties, 1))
        legend = legend_of(level.profile.read)
        if level.board.numbered:
            yield str(legend.any_number_for(EMPTY))
        else:
            yield legend.pack_symbol_for(EMPTY)

    def _answer_edits(self, index: int, board: Span) -> Iterator[list[Edit]]:
        level = self._levels[index]
        spans = answers_in(self._text, self._from[index], level)
        nearest = list(itertools.islice(spans, 2))
        # The first may belong to the level before, if that is on the same line.
        nearest.sort(key=lambda span: are_in_two_objects(self._text, span, board))
        return ([Edit(span, _new_answer(level))] for span in itertools.chain(nearest, spans))


def _new_answer(level: CheckedLevel) -> str:
    return (level.repair.answer if level.repair else None) or ""


def _needs_new_answer(level: CheckedLevel) -> bool:
    """Whether it states an answer, and its repaired board has another."""
    return bool(level.value("answer") and _new_answer(level)) and not _is_answered(level, level)


def _is_answered(level: CheckedLevel, found: PackLevel) -> bool:
    return str(found.value("answer")).strip().strip(QUOTES) == _new_answer(level)


def _has_its_other_fields(level: CheckedLevel, found: PackLevel) -> bool:
    edited = {level.roles.get("board"), level.roles.get("answer")} if level.repair else set()
    edited |= {root for each in expressions_of(level.profile.read) for root in each.roots}
    others = level.fields.keys() - edited
    # NaN equals nothing, but prints alike.
    are_alike = all(repr(level.fields[name]) == repr(found.fields.get(name)) for name in others)
    return are_alike and level.id == found.id
