"""Saying what was read, and under which rules."""

import os

from sichuan.report.words import counted, first_few
from sichuan.schemas.reading import (
    BESIDE_PARQUET,
    EMPTY_TABLE,
    EXCLUDED,
    NOT_IN_TABLE,
    NOT_OPENED,
    OF_AN_OUTPUT,
    OTHER_NAME,
    Reading,
    Setting,
)

_MOST_NAMED = 6
_MOST_FIELDS = 40
_WHY = {  # of one file, and of several
    NOT_OPENED: ("other file was not opened", "other files were not opened"),
    EMPTY_TABLE: ("file is an empty table", "files are empty tables"),
    OF_AN_OUTPUT: ("file is of an earlier output", "files are of an earlier output"),
    NOT_IN_TABLE: ("file is not in its Delta table", "files are not in their Delta table"),
    BESIDE_PARQUET: ("file beside Parquet starts with _", "files beside Parquet start with _"),
    OTHER_NAME: (
        "other name leads to a file that is read",
        "other names lead to files that are read",
    ),
    EXCLUDED: ("file is excluded", "files are excluded"),
}


def what_was_found(reading: Reading) -> str:
    clauses = [f"{counted(reading.levels, 'level')} in {counted(reading.files, 'file')}"]
    if reading.held_files:
        clauses.append(f"the output already holds {counted(reading.held_files, 'other file')}")
    for why, (of_one, of_several) in _WHY.items():
        if names := reading.left_out.get(why):
            words = of_one if len(names) == 1 else of_several
            clauses.append(f"{len(names):,} {words} ({_endings(names)})")
    if sheets := reading.sheets_without_levels:
        clauses.append(
            f"no level is on {counted(len(sheets), 'sheet')} ({first_few(sheets, _MOST_NAMED)})"
        )
    return "; ".join(clauses)


def reading_lines(reading: Reading) -> list[str]:
    settings = reading.settings[:_MOST_NAMED]
    lines = [f"read    {what_was_found(reading)}"]
    lines += [f"rules   {_described(each, len(settings) > 1)}" for each in settings]
    if more := len(reading.settings) - len(settings):
        lines.append(f"rules   and {counted(more, 'other setting')}")
    if reading.unused:
        lines.append(f"unused  {first_few(reading.unused, _MOST_FIELDS)}")
    return lines


def reading_as_json(reading: Reading) -> dict[str, object]:
    return {
        "levels": reading.levels,
        "files": reading.files,
        "left_out": {why: reading.left_out.get(why, []) for why in _WHY},
        "sheets_without_levels": reading.sheets_without_levels,
        "rules": [setting._asdict() for setting in reading.settings],
        "unused": reading.unused,
    }


def _described(setting: Setting, is_one_of_several: bool) -> str:
    clauses = [setting.rules]
    clauses += [f'{role} from the field "{name}"' for role, name in setting.fields.items()]
    if setting.codes:
        codes = ((code.strip() or "a space", meaning) for code, meaning in setting.codes.items())
        clauses.append(", ".join(f"{code} is {meaning}" for code, meaning in codes))
    text = "; ".join(clauses)
    return f"{text} (in {counted(setting.files, 'file')})" if is_one_of_several else text


def _endings(files: list[str]) -> str:
    endings = {os.path.splitext(file)[1] or os.path.basename(file) for file in files}
    return first_few(sorted(endings), _MOST_NAMED)
