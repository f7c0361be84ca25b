"""Holding a checked pack against an earlier `validate --format json`."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.level import COMPARED_FIGURES, Change, CheckedLevel, CheckedPack, Finding
from sichuan.schemas.refusals import Place


class _Key(NamedTuple):
    """What a finding is known by."""

    code: str
    field: tuple[str, str] | None
    is_warning: bool


class Known(NamedTuple):
    """What is compared of a level, on either side."""

    file: str
    source: str
    source_row: int
    place: Place
    name: str
    is_named: bool
    digest: str
    status: str
    figures: dict[str, float]
    findings: frozenset[_Key]


class Baseline(NamedTuple):
    """An earlier check."""

    levels: list[Known]
    messages: set[str]  # of the findings about the whole pack


def read_baseline(path: str) -> Baseline:
    advice = "write one with `sichuan validate --format json`"
    try:
        with open(path, "rb") as file:
            report = json.load(file)
        messages = {finding["message"] for finding in report["findings"]}
        return Baseline(list(map(_from_json, report["boards"])), messages)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read ({cause_of(error)}); {advice}") from None
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{path}: this is no baseline; {advice}") from None


def _from_json(level: dict[str, Any]) -> Known:
    figures = level.get("deals") or level
    return Known(
        file=os.path.normpath(level["file"]),
        source=str(level["source"]),
        source_row=int(level["source_row"]),
        place=level["place"],
        name=str(level["id"]),
        is_named=level["named"],
        digest=str(level["digest"]),
        status=str(level["status"]),
        figures=_figures(figures.get),
        findings=frozenset(map(_key_of, level["findings"])),
    )


def _key_of(finding: dict[str, Any]) -> _Key:
    field = (finding["field"], finding["field_digest"]) if "field" in finding else None
    return _Key(finding["code"], field, finding["severity"] == "warning")


def _from_level(level: CheckedLevel) -> Known:
    return Known(
        file=os.path.normpath(level.file),
        source=level.source,
        source_row=level.source_row,
        place=level.place,
        name=level.name,
        is_named=level.is_named,
        digest=level.digest,
        status=level.result.status,
        figures=_figures(level.figure),
        findings=frozenset(),
    )


def _figures(value_of: Callable[[str], Any]) -> dict[str, float]:
    values = {name: value_of(name) for name in COMPARED_FIGURES}
    return {name: round(value, 3) for name, value in values.items() if value is not None}


def compared(pack: CheckedPack, baseline: Baseline) -> CheckedPack:
    """The pack with its changes. The findings that the baseline has too are marked as known."""
    now = list(map(_from_level, pack.levels))
    partners = _Matching(baseline.levels, now).partners
    changes = []
    for index, level in enumerate(pack.levels):
        before = baseline.levels[partners[index]] if index in partners else None
        if before and before.digest == level.digest:
            level.findings = [_marked(finding, before) for finding in level.findings]
        if change := _change(before, now[index], index):
            changes.append(change)
    kept = set(partners.values())
    changes += [_removal(each) for index, each in enumerate(baseline.levels) if index not in kept]
    findings = [replace(each, is_known=each.message in baseline.messages) for each in pack.findings]
    return replace(pack, findings=findings, changes=changes)


def _marked(finding: Finding, before: Known) -> Finding:
    """A warning that has become a fault is new."""
    keys = {_Key(finding.code, finding.field, each) for each in (False, finding.is_warning)}
    return replace(finding, is_known=bool(keys & before.findings))


def _change(before: Known | None, now: Known, index: int) -> Change | None:
    after = {"status": now.status, **now.figures}
    if before is None:
        return Change("added", now.file, now.place, now.name, index, None, after)
    if before.status == now.status and before.digest == now.digest:
        return None
    earlier = {"status": before.status, **before.figures}
    return Change("changed", now.file, now.place, now.name, index, earlier, after)


def _removal(level: Known) -> Change:
    before = {"status": level.status, **level.figures}
    return Change("removed", level.file, level.place, level.name, None, before, None)


class _Matching:
    """Finds for each level the index of the same one in the baseline."""

    def __init__(self, before: Sequence[Known], now: Sequence[Known]) -> None:
        if {level.file for level in before}.isdisjoint(level.file for level in now):
            # The pack was in another folder, or was checked from one.
            before = [level._replace(file=level.source) for level in before]
            now = [level._replace(file=level.source) for level in now]
        self._before = before
        self._now = now
        self._taken = set[int]()
        self.partners: dict[int, int] = {}
        self._match(lambda level: (level.file, level.name, level.digest), is_named=True)
        self._match(lambda level: (level.file, level.name), is_named=True)
        self._match(lambda level: (level.file, level.digest), is_named=False)
        self._match_neighbours()
        self._match(lambda level: (level.file, level.source_row), is_named=False)
        self._match(lambda level: level.digest, is_named=False)  # it has moved to another file

    def _unmatched(self, is_named: bool) -> Iterator[tuple[int, Known]]:
        for index, level in enumerate(self._now):
            if index not in self.partners and level.is_named == is_named:
                yield index, level

    def _is_free(self, index: int, is_named: bool) -> bool:
        return index not in self._taken and self._before[index].is_named == is_named

    def _pair(self, index: int, earlier: int) -> None:
        self.partners[index] = earlier
        self._taken.add(earlier)

    def _match(self, key: Callable[[Known], Hashable], is_named: bool) -> None:
        """Levels of one key pair up in their order."""
        free = defaultdict[Hashable, list[int]](list)
        for earlier in reversed(range(len(self._before))):
            if self._is_free(earlier, is_named):
                free[key(self._before[earlier])].append(earlier)
        for index, level in self._unmatched(is_named):
            if alike := free[key(level)]:
                self._pair(index, alike.pop())

    def _match_neighbours(self) -> None:
        """A level's place is after the same level as before, even if others came or went."""
        for index, level in self._unmatched(is_named=False):
            if index - 1 not in self.partners:
                continue
            earlier = self.partners[index - 1] + 1
            is_there = earlier < len(self._before) and self._before[earlier].file == level.file
            if is_there and self._is_free(earlier, is_named=False):
                self._pair(index, earlier)
