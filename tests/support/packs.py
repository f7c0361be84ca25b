"""Reading and checking packs in this process, as `validate` does."""

import re
import zipfile

import openpyxl
import pytest

import sichuan
from sichuan.config import Config
from sichuan.options import parsed_values
from sichuan.packs.check.checks import check_pack
from sichuan.packs.pack import read_pack, read_pack_to_check


def levels_of(*names, **flags):
    return read_pack(list(map(str, names)), Config(parsed_values(flags)).profile).levels


def validated(*names, **flags):
    return check_pack(
        read_pack_to_check(list(map(str, names)), Config(parsed_values(flags)).profile)
    )


def outcomes(*names, **flags):
    """For each level its error, or else its answer, or else its status."""
    levels = read_pack(list(map(str, names)), Config(parsed_values(flags)).profile).solve()
    return [each.result.error or each.result.answer or each.result.status for each in levels]


def findings(*names, **flags):
    return [[found.code for found in each.findings] for each in validated(*names, **flags).levels]


def refusal(*names, **flags):
    """The message with which reading ends, at exit code 2."""
    with pytest.raises(sichuan.SichuanError) as raised:
        levels_of(*names, **flags)
    assert raised.value.exit_code == 2
    return str(raised.value)


def workbook(name, rows, merged=(), edits=()):
    """One sheet. Each edit is a pattern and its replacement, in the XML of the parts."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    for area in merged:
        book.active.merge_cells(area)
    book.save(name)
    with zipfile.ZipFile(name) as archive:
        parts = {part: archive.read(part).decode() for part in archive.namelist()}
    with zipfile.ZipFile(name, "w") as archive:
        for part, text in parts.items():
            for pattern, replacement in edits:
                text = re.sub(pattern, replacement, text)
            archive.writestr(part, text)
    return name
