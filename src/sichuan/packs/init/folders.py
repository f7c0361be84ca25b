"""In a whole repository, which folders hold the levels."""

import os
from collections import defaultdict
from collections.abc import Sequence

from sichuan.inputs.files.addresses import is_within
from sichuan.inputs.files.input_file import InputFile
from sichuan.packs.init.attempts import Attempts
from sichuan.packs.init.columns import most
from sichuan.packs.init.families import LIKELY, likeliest_family
from sichuan.packs.shapes import rectangle_of

_MOST_TRIED = 5  # files of one ending in a folder
_MOST_DRAWN = 100  # of their levels


def level_folders(
    files: Sequence[InputFile], inputs: Sequence[str], attempts: Attempts
) -> list[str]:
    """The likeliest first. None at all if the inputs hold nothing else, or show no difference."""
    by_folder = defaultdict[str, list[InputFile]](list)
    for file in files:
        by_folder[os.path.relpath(os.path.dirname(file.shown) or ".")].append(file)
    if len(by_folder) < 2 or any(file.filesystem for file in files):
        return []
    likeness = {folder: _likeness(each, attempts) for folder, each in by_folder.items()}
    likely = [folder for folder in likeness if likeness[folder] == max(likeness.values())]
    others = [each for each in by_folder if not any(is_within(each, top) for top in likely)]
    if not others or set(likely) & set(inputs):
        return []
    tops = {_highest_above(folder, others, inputs) for folder in likely}
    sizes = {top: sum(len(by_folder[f]) for f in likely if is_within(f, top)) for top in tops}
    outermost = [top for top in tops if not any(is_within(top, each) for each in tops - {top})]
    return sorted(outermost, key=lambda top: (not _is_called_levels(top), -sizes[top], top))


def _highest_above(folder: str, others: list[str], inputs: Sequence[str]) -> str:
    """That holds none of the other folders."""
    parent = os.path.dirname(folder)
    if not parent or parent in inputs or any(is_within(each, parent) for each in others):
        return folder
    return _highest_above(parent, others, inputs)


def _is_called_levels(folder: str) -> bool:
    return any(word in folder.lower() for word in ("level", "stage", "puzzle", "map"))


def _likeness(files: list[InputFile], attempts: Attempts) -> int:
    """That of the likeliest sort of file among them."""
    likeness = 0
    for ending in {file.ending for file in files}:
        tried = [file for file in files if file.ending == ending][:_MOST_TRIED]
        levels, unread = attempts.read(tried, {})
        boards = map(rectangle_of, levels[:_MOST_DRAWN])
        have_rows = most(board and board.height > 1 for board in boards)
        if have_rows or most(each.answers for each in unread):
            return LIKELY
        if family := likeliest_family(tried):
            likeness = max(likeness, family.likeness)
    return likeness
