"""Holding a checked pack against an earlier `validate --format json`."""

import functools
import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sichuan.schemas.errors import InputError, cause_of
from sichuan.schemas.level import COMPARED_FIGURES, Change, CheckedLevel, CheckedPack, Finding
from sichuan.schemas.refusals import Place


class Known(NamedTuple):
    """What is compared of a level, on either side."""

    file: str
    source: str
    source_row: int
    place: Place
    name: str
    is_named: bool
    digest: str
    state: dict[str, Any]  # its status and its figures
    findings: Collection[Hashable] = ()  # the code and the field of each, and whether it only warns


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
    findings = set()
    for each in level["findings"]:
        field = (each["field"], each["field_digest"]) if "field" in each else None
        findings.add((each["code"], field, each["severity"] == "warning"))
    where = os.path.normpath(level["file"]), str(level["source"]), int(level["source_row"])
    identity = str(level["id"]), level["named"], str(level["digest"])
    state = _state(str(level["status"]), (level.get("deals") or level).get)
    return Known(*where, level["place"], *identity, state, findings)


def _from_level(level: CheckedLevel) -> Known:
    where = os.path.normpath(level.file), level.source, level.source_row
    state = _state(level.result.status, level.figure)
    return Known(*where, level.place, level.name, level.is_named, level.digest, state)


def _state(status: str, figure: Callable[[str], Any]) -> dict[str, Any]:
    names = (name for name in COMPARED_FIGURES if figure(name) is not None)
    return {"status": status} | {name: round(figure(name), 3) for name in names}


def compared(pack: CheckedPack, baseline: Baseline) -> CheckedPack:
    """The pack with its changes. The findings that the baseline has too are marked as known."""
    all_now = list(map(_from_level, pack.levels))
    partners = _partners(baseline.levels, all_now)
    unmatched = dict(enumerate(baseline.levels))
    changes = []
    for row, (level, now) in enumerate(zip(pack.levels, all_now, strict=True)):
        where = now.file, now.place, now.name, row
        if row not in partners:
            changes.append(Change("added", *where, None, now.state))
            continue
        before = unmatched.pop(partners[row])
        if before.digest == now.digest:
            level.findings = [_marked(finding, before) for finding in level.findings]
        if before.digest != now.digest or before.state["status"] != now.state["status"]:
            changes.append(Change("changed", *where, before.state, now.state))
    for gone in unmatched.values():
        changes.append(Change("removed", gone.file, gone.place, gone.name, None, gone.state, None))
    findings = [replace(each, is_known=each.message in baseline.messages) for each in pack.findings]
    return replace(pack, findings=findings, changes=changes)


def _marked(finding: Finding, before: Known) -> Finding:
    """A warning that has become a fault is new."""
    keys = {(finding.code, finding.field, each) for each in (False, finding.is_warning)}
    return replace(finding, is_known=not keys.isdisjoint(before.findings))


def _partners(before: Sequence[Known], now: Sequence[Known]) -> dict[int, int]:
    """For each level, the index of the same one in the baseline."""
    if {level.file for level in before}.isdisjoint(level.file for level in now):
        # The pack was in another folder, or was checked from one.
        before = [level._replace(file=level.source) for level in before]
        now = [level._replace(file=level.source) for level in now]
    partners: dict[int, int] = {}
    match = functools.partial(_match, partners, before, now)
    match(lambda level: (level.file, level.name, level.digest), is_named=True)
    match(lambda level: (level.file, level.name), is_named=True)
    match(lambda level: (level.file, level.digest), is_named=False)
    _match_neighbours(partners, before, now)
    match(lambda level: (level.file, level.source_row), is_named=False)
    match(lambda level: level.digest, is_named=False)  # it has moved to another file
    return partners


def _match(
    partners: dict[int, int],
    before: Sequence[Known],
    now: Sequence[Known],
    key: Callable[[Known], Hashable],
    is_named: bool,
) -> None:
    """Levels of one key that have no partner yet pair up in their order."""
    free = defaultdict[Hashable, list[int]](list)
    for earlier in sorted(set(range(len(before))) - set(partners.values()), reverse=True):
        if before[earlier].is_named == is_named:
            free[key(before[earlier])].append(earlier)
    for index, level in enumerate(now):
        if index not in partners and level.is_named == is_named and (alike := free[key(level)]):
            partners[index] = alike.pop()


def _match_neighbours(
    partners: dict[int, int], before: Sequence[Known], now: Sequence[Known]
) -> None:
    """A level's place is after the same level as before, even if others came or went."""
    taken = set(partners.values())
    free = {at: each for at, each in enumerate(before) if at not in taken and not each.is_named}
    for index, level in enumerate(now):
        if index - 1 in partners and index not in partners and not level.is_named:
            earlier = partners[index - 1] + 1
            if earlier in free and free[earlier].file == level.file:
                partners[index] = earlier
                del free[earlier]
