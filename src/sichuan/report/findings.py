"""A checked pack as text, JSON, GitHub annotations or JUnit XML."""

import functools
import json
import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import pyarrow as pa

from sichuan.report.pictures import draw, ice_of, symbols_of
from sichuan.report.reading import reading_as_json, reading_lines
from sichuan.report.words import counted, dealt, played, printable
from sichuan.schemas.columns import PLAY_FIGURES, result_schema
from sichuan.schemas.level import MANY_FINDINGS, CheckedLevel, CheckedPack, Finding
from sichuan.schemas.options import Profile
from sichuan.schemas.reading import Reading

_SUMMARY_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB


def _safe(line: str) -> str:
    """A CI runner obeys a line that starts with "::", and "##[" anywhere in one."""
    return printable("./" * line.lstrip().startswith("::") + line).replace("##[", "# #[")


def _headline(level: CheckedLevel, finding: Finding) -> str:
    code = f"{finding.category}[{finding.code}]"
    return _safe(f'{level.where}: {code} "{level.name}": {finding.message}')


def _in_full(level: CheckedLevel, finding: Finding) -> str:
    board = draw(symbols_of(level), finding.marks, ice_of(level))
    return "\n".join([_headline(level, finding), *board, f"help: {printable(finding.help)}"])


def _layout_line(level: CheckedLevel) -> str:
    return _safe(f'layout {level.where} "{level.name}": {dealt(level.deals or {})}')


def what_was_read(reading: Reading) -> list[str]:
    return list(map(_safe, reading_lines(reading)))


def _about_the_pack(finding: Finding) -> str:
    return _safe(f"error[{finding.code}]: {finding.message}; {finding.help}")


def verdict(pack: CheckedPack) -> str:
    failed = sum(not level.passes for level in pack.levels)
    warnings = sum(finding.is_warning for _, finding in _findings(pack))
    outcomes = [f"{failed:,} with faults"] if failed else []
    outcomes += ["not the number that is expected"] if pack.findings else []
    outcomes = outcomes or ["no faults"]
    outcomes += [counted(warnings, "warning")] if warnings else []
    return f"{counted(len(pack.levels), 'level')} checked: {', '.join(outcomes)}"


def _findings(pack: CheckedPack) -> list[tuple[CheckedLevel, Finding]]:
    return [(level, finding) for level in pack.levels for finding in level.findings]


def _figures(pack: CheckedPack) -> list[str]:
    """What there is to say beside the findings."""
    lines = [_layout_line(level) for level in pack.levels if level.deals]
    results = [level.result for level in pack.levels if level.result.effort is not None]
    if results:
        means = {name: fmean(getattr(own, name) for own in results) for name in PLAY_FIGURES}
        lines.append(f"plays, as a mean over {counted(len(results), 'level')}: {played(means)}")
    return lines


def as_text(pack: CheckedPack) -> str:
    def in_a_line(level: CheckedLevel, finding: Finding) -> str:
        is_repaired = level.repair and finding.category == "impossible"
        return _headline(level, finding) + (f"; {printable(finding.help)}" if is_repaired else "")

    if len(found := _findings(pack)) > MANY_FINDINGS:
        lines = [in_a_line(*pair) for pair in found]
        lines.append("help: `sichuan explain FILE --id ID` shows a level and how to repair it\n")
    else:
        lines = [_in_full(*pair) + "\n" for pair in found]
    return "\n".join([*lines, *map(_about_the_pack, pack.findings), *_figures(pack), verdict(pack)])


def as_json(pack: CheckedPack) -> str:
    def described(finding: Finding) -> dict[str, object]:
        severity = "warning" if finding.is_warning else "error"
        words = {"code": finding.code, "message": finding.message, "help": finding.help}
        return words | {"severity": severity, "cells": finding.marks}

    @functools.cache
    def column_names(profile: Profile) -> list[str]:
        return result_schema(profile.solve, pa.null(), [], profile.is_searched).names

    def columns(row: int, level: CheckedLevel) -> dict[str, object]:
        known = vars(level) | level.result._to_row() | {"row": row, "worker": "validate"}
        found = {name: known[name] for name in column_names(level.profile)}
        repair = level.repair and asdict(level.repair)
        own = {"rules": level.rules_text, "deals": level.deals, "repair": repair}
        found |= {name: value for name, value in own.items() if value}
        findings = list(map(described, level.findings))
        return found | {"file": level.file, "place": level.place, "findings": findings}

    boards = [columns(row, level) for row, level in enumerate(pack.levels)]
    about = {"ok": pack.passes, "read": reading_as_json(pack.reading)}
    about |= {"findings": list(map(described, pack.findings))}
    return json.dumps(about | {"boards": boards, "passed_over": pack.reading.passed_over})


def as_github(pack: CheckedPack) -> str:
    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    def value(text: str) -> str:
        return data(printable(text)).replace(":", "%3A").replace(",", "%2C")

    lines, path_of = [], functools.cache(_from_the_root)
    for level, finding in _findings(pack):
        line = f",line={level.place}" if isinstance(level.place, int) else ""
        command = "warning" if finding.is_warning else "error"
        title = value(f"{finding.code} in {level.name}")
        lines.append(
            f"::{command} file={value(path_of(level.file))}{line},title={title}"
            f"::{data(_in_full(level, finding))}"
        )
    lines += [f"::error::{data(_about_the_pack(finding))}" for finding in pack.findings]
    return "\n".join([*what_was_read(pack.reading), *lines, *_figures(pack), verdict(pack)])


def _from_the_root(file: str) -> str:
    """GitHub looks for an annotation's file from the root of the repository."""
    path = Path(os.path.abspath(file))
    roots = [folder for folder in path.parents if (folder / ".git").exists()]
    roots += filter(path.is_relative_to, map(Path, filter(None, [os.getenv("GITHUB_WORKSPACE")])))
    return str(path.relative_to(roots[0])) if roots and path.exists() else file


def write_step_summary(pack: CheckedPack) -> None:
    """A step shows ten annotations of each sort, so its summary gets every finding.

    They stand in an indented block, in which no text is markup.
    """
    if not (path := os.getenv("GITHUB_STEP_SUMMARY")):
        return
    found, rest = _findings(pack), [*map(_about_the_pack, pack.findings), *_figures(pack)]
    rest += what_was_read(pack.reading)
    blocks = [*(_in_full(*pair) + "\n" for pair in found), *rest]
    if sum(len(block.encode()) + 4 * block.count("\n") for block in blocks) > _SUMMARY_BYTES:
        blocks = [*(_headline(*pair) for pair in found), *rest]
    text = textwrap.indent("\n".join(blocks), "    ").encode()
    if len(text) > _SUMMARY_BYTES:
        text = text[: text.rfind(b"\n", 0, _SUMMARY_BYTES)] + b"\n\nThe step's log has the rest."
    with open(path, "ab") as summary:
        summary.write(f"### sichuan: {verdict(pack)}\n\n".encode() + text + b"\n\n")


def as_junit(pack: CheckedPack) -> str:
    failures = sum(not level.passes for level in pack.levels) + len(pack.findings)
    counts = {"tests": str(len(pack.levels) + len(pack.findings)), "failures": str(failures)}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="sichuan validate", errors="0")
    for level, name in zip(pack.levels, _distinct_names(pack.levels), strict=True):
        file = printable(level.file)
        case = ElementTree.SubElement(suite, "testcase", name=name, classname=file, file=file)
        details = [_in_full(level, finding) for finding in level.findings]
        if not level.passes:
            first = min(level.findings, key=lambda finding: finding.is_warning)
            failure = {"type": first.code, "message": printable(first.message)}
            ElementTree.SubElement(case, "failure", failure).text = "\n\n".join(details)
        said = [*(details if level.passes else ()), *([_layout_line(level)] if level.deals else ())]
        said += [played(vars(level.result))] if level.result.effort is not None else []
        if said:
            ElementTree.SubElement(case, "system-out").text = "\n\n".join(said)
    for finding in pack.findings:
        case = ElementTree.SubElement(
            suite, "testcase", name="the number of levels", classname="pack"
        )
        ElementTree.SubElement(
            case, "failure", type=finding.code, message=printable(finding.message)
        )
    ElementTree.SubElement(suite, "system-out").text = "\n".join(what_was_read(pack.reading))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "us-ascii", xml_declaration=True).decode()


def _distinct_names(levels: Sequence[CheckedLevel]) -> Iterator[str]:
    """A viewer would show cases of one name as a single one."""
    names = [printable(level.name) for level in levels]
    counts = Counter(names)
    for level, name in zip(levels, names, strict=True):
        place = printable(f" ({level.file}, level {level.source_row + 1})")
        yield name + place * (counts[name] > 1)


FORMATS: dict[str, Callable[[CheckedPack], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "junit": as_junit,
}
