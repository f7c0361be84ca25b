"""Making repairs in a pack's own files. Only the characters of the repaired cells change."""

import bisect
import codecs
import io
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sichuan.importers.lines import encoding_of
from sichuan.levels.fixing import plays_as_repaired
from sichuan.levels.pack import read_again
from sichuan.levels.spans import Span, answers_in, boards_in, grids_in, line_starts
from sichuan.readers.expressions import names_read
from sichuan.readers.files.input_file import InputFile, nameless_copy
from sichuan.readers.legend import legend_of
from sichuan.readers.values import QUOTES
from sichuan.schemas.board import EMPTY
from sichuan.schemas.errors import InputError
from sichuan.schemas.level import CheckedLevel, PackLevel

_FORMATS = (None, "text", "table", "json", "jsonl")  # None for any other ending of a text
_MOST_TRIALS = 8
_ADVICE = "no file was changed; write a repaired copy with --fixed FILE"
_GZIP = b"\x1f\x8b"
_MARKED = {  # codecs that drop the byte order mark, or write their own
    "utf-16": (codecs.BOM_UTF16_BE, "utf-16-be", "utf-16-le"),
    "utf-32": (codecs.BOM_UTF32_BE, "utf-32-be", "utf-32-le"),
    "utf-8-sig": (b"", "utf-8", "utf-8"),
}


class Edit(NamedTuple):
    """New text for a span."""

    span: Span
    text: str


Candidates = dict[int, Iterator[list[Edit]]]  # by the index of their level, the likeliest first


def fix_in_place(files: Sequence[InputFile], levels: Sequence[CheckedLevel]) -> None:
    """No file is replaced unless all of them can be."""
    by_name = {file.shown: file for file in files}
    contents = {}
    for name, group in itertools.groupby(levels, lambda level: level.file):
        of_file = list(group)
        if any(level.repair for level in of_file):
            contents[by_name[name].path] = _Editor(by_name[name], of_file).repaired_bytes()
    for path, content in contents.items():
        _replace(Path(path).resolve(), content)


def _replace(path: Path, content: bytes) -> None:
    status = path.stat()
    with tempfile.TemporaryDirectory(prefix=".sichuan-", dir=path.parent) as folder:
        new = Path(folder, path.name)
        with new.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(PermissionError):  # only root may give a file to another user
            os.chown(new, status.st_uid, status.st_gid)
        shutil.copymode(path, new)
        new.replace(path)


def _require_editable(file: InputFile) -> bytes:
    """Returns the file's bytes."""
    if not (file.filesystem or file.copy or file.records is not None or file.format_by_content):
        content = Path(file.path).read_bytes()
        if file.format_by_name in _FORMATS and not content.startswith(_GZIP):
            return content
    raise InputError(f"{file.shown}: --fix edits only plain text, CSV and JSON on disk; {_ADVICE}")


def _exact_codec(file: InputFile, content: bytes) -> str:
    """One that gives the same bytes back, with any byte order mark as a character."""
    encoding = codecs.lookup(encoding_of(file)).name
    big_endian_mark, big, little = _MARKED.get(encoding, (b"", encoding, encoding))
    codec = big if content.startswith(big_endian_mark) else little
    if content.decode(codec).encode(codec) != content:
        raise InputError(f"{file.shown}: {encoding} cannot write it back as it is; {_ADVICE}")
    return codec


class _Editor:
    """Tries edits on the text of one file, until it reads as the repaired levels."""

    def __init__(self, file: InputFile, levels: Sequence[CheckedLevel]) -> None:
        content = _require_editable(file)
        self._file = file
        self._levels = levels
        self._codec = _exact_codec(file, content)
        self._text = content.decode(self._codec)
        self._starts = line_starts(self._text)
        self._lines = sorted({int(level.place) for level in levels})
        self._from = self._search_starts()
        self._settled: list[Edit] = []
        self._edited_places = set[int]()  # where each of those starts

    def repaired_bytes(self) -> bytes:
        repaired = [index for index, level in enumerate(self._levels) if level.repair]
        self._settle({index: self._cell_edits(index) for index in repaired}, plays_as_repaired)
        answered = (index for index in repaired if _new_answer(self._levels[index]))
        self._settle({index: self._answer_edits(index) for index in answered}, _is_answered)
        content = self._edited(self._settled)
        for level, found in zip(self._levels, self._read(content), strict=True):
            if not (plays_as_repaired(level, found) and _has_its_other_fields(level, found)):
                raise self._refusal(level)
        return content

    def _settle(
        self, candidates: Candidates, is_right: Callable[[CheckedLevel, PackLevel], bool]
    ) -> None:
        """Each level that does not read as it should goes on to its next candidate."""
        chosen: dict[int, list[Edit]] = {}
        wrong = list(candidates)
        for _ in range(_MOST_TRIALS):
            if not wrong:
                break
            for index in wrong:
                if not (edits := next(candidates[index], None)):
                    raise self._refusal(self._levels[index])
                chosen[index] = edits
            found = self._read(self._edited([*self._settled, *itertools.chain(*chosen.values())]))
            wrong = [index for index in chosen if not is_right(self._levels[index], found[index])]
        if wrong:
            raise self._refusal(self._levels[wrong[0]])
        self._settled += itertools.chain(*chosen.values())
        self._edited_places = {edit.span.start for edit in self._settled}

    def _refusal(self, level: CheckedLevel) -> InputError:
        problem = f'"{level.name}" is not written in a way that --fix can edit cell by cell'
        return InputError(f"{level.where}: {problem}; {_ADVICE}")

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
        last = self._lines[later] if later < len(self._lines) else len(self._starts)
        stop = self._starts[last] if last < len(self._starts) else len(self._text)
        return self._starts[min(line, len(self._starts)) - 1], stop

    def _search_starts(self) -> list[int]:
        """For each level. Where several share a line, each follows the board of the one before."""
        starts = [self._part_of(self._levels[0])[0]]
        for before, level in itertools.pairwise(self._levels):
            start, stop = self._part_of(level)
            if before.place == level.place:
                cells = next(boards_in(self._text, starts[-1], stop, before), None)
                start = cells[-1].stop if cells else starts[-1]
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
        empties = (
            span for span, (_, held) in zip(spans, level.board.cells(), strict=True) if not held
        )
        partners = others or list(itertools.islice(empties, 1))
        spellings = [self._text[span.start : span.stop] for span in partners]
        moved = [Edit(span, self._text[first.start : first.stop]) for span in others]
        is_emptied = not others or any(level.board[cell] == EMPTY for cell in level.repair.cells)
        # A blank at the edge of a drawn grid would make it smaller.
        for text in dict.fromkeys([*spellings, *(_empty_of(level) if is_emptied else ())]):
            yield [Edit(first, text), *moved]

    def _answer_edits(self, index: int) -> Iterator[list[Edit]]:
        level = self._levels[index]
        for span in answers_in(self._text, self._from[index], level):
            if self._edited_places.isdisjoint(range(span.start, span.stop)):
                yield [Edit(span, str(_new_answer(level)))]


def _empty_of(level: CheckedLevel) -> list[str]:
    legend = legend_of(level.profile.read)
    is_text = level.typed_rows and isinstance(level.typed_rows[0], str)
    return [legend.pack_symbol_for(EMPTY) if is_text else str(legend.any_number_for(EMPTY))]


def _new_answer(level: CheckedLevel) -> str | None:
    """For a level that states one."""
    return level.repair.answer if level.repair and level.value("answer") else None


def _is_answered(level: CheckedLevel, found: PackLevel) -> bool:
    return str(found.value("answer")).strip().strip(QUOTES) == _new_answer(level)


def _has_its_other_fields(level: CheckedLevel, found: PackLevel) -> bool:
    edited = {level.roles.get("board"), level.roles.get("answer")} if level.repair else set()
    edited |= names_read(level.profile.read)
    others = (name for name in level.fields if name not in edited)
    return level.id == found.id and all(
        repr(level.fields[n]) == repr(found.fields.get(n)) for n in others
    )
