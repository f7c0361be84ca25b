"""A checked pack for programs to read: JSON, GitHub annotations or JUnit XML."""

import functools
import json
import os
import textwrap
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pyarrow as pa

from sichuan.report.findings import (
    change_lines,
    count_failed,
    figure_lines,
    finding_in_full,
    layout_line,
    level_findings,
    pack_as_text,
    pack_finding_line,
    verdict_line,
    what_was_read,
)
from sichuan.report.reading import reading_as_json
from sichuan.report.words import played
from sichuan.schemas.columns import result_schema
from sichuan.schemas.level import CheckedLevel, CheckedPack, Finding
from sichuan.schemas.options import Profile
from sichuan.schemas.text import printable

_SUMMARY_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB
_CHANGE_KEYS = ("change", "file", "place", "id", "row", "before", "after")


def _as_json(pack: CheckedPack) -> str:
    names_for = functools.cache(_column_names)
    boards = [
        _level_json(level, row, names_for(level.profile)) for row, level in enumerate(pack.levels)
    ]
    report: dict[str, object] = {
        "ok": pack.passes,
        "read": reading_as_json(pack.reading),
        "findings": list(map(_finding_json, pack.findings)),
        "boards": boards,
    }
    if pack.changes is not None:
        report["changes"] = [dict(zip(_CHANGE_KEYS, each, strict=True)) for each in pack.changes]
    return json.dumps(report)


def _column_names(profile: Profile) -> list[str]:
    return result_schema(profile.solve, pa.null(), [], profile.is_searched).names


def _level_json(level: CheckedLevel, row: int, column_names: list[str]) -> dict[str, object]:
    """The columns that `solve` would give a level, and then what only `validate` knows."""
    known = vars(level) | level.result._to_row() | {"row": row, "worker": "validate"}
    fields = {name: known[name] for name in column_names}
    if level.rules_text:
        fields["rules"] = level.rules_text
    if level.deals:
        fields["deals"] = level.deals
    if level.repair:
        fields["repair"] = asdict(level.repair)
    findings = list(map(_finding_json, level.findings))
    identity = {"named": level.is_named, "digest": level.digest}
    return fields | identity | {"file": level.file, "place": level.place, "findings": findings}


def _finding_json(finding: Finding) -> dict[str, object]:
    values: dict[str, object] = {
        "code": finding.code,
        "message": finding.message,
        "help": finding.help,
        "severity": _severity(finding),
        "cells": finding.marks,
    }
    if finding.field:
        values["field"], values["field_digest"] = finding.field
    return values | ({"known": True} if finding.is_known else {})


def _severity(finding: Finding) -> str:
    return "warning" if finding.is_warning else "error"


def _as_github(pack: CheckedPack) -> str:
    _write_step_summary(pack)
    path_of = functools.cache(_from_the_root)
    lines = what_was_read(pack.reading)
    lines += [
        _annotation(level, finding, path_of(level.file)) for level, finding in level_findings(pack)
    ]
    lines += [f"::error::{_escaped(pack_finding_line(finding))}" for finding in pack.faults]
    return "\n".join([*lines, *figure_lines(pack), verdict_line(pack)])


def _annotation(level: CheckedLevel, finding: Finding, path: str) -> str:
    file = _escaped_property(path)
    line = f",line={level.place}" if isinstance(level.place, int) else ""
    title = _escaped_property(f"{finding.code} in {level.name}")
    message = _escaped(finding_in_full(level, finding))
    return f"::{_severity(finding)} file={file}{line},title={title}::{message}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escaped_property(text: str) -> str:
    return _escaped(printable(text)).replace(":", "%3A").replace(",", "%2C")


def _from_the_root(file: str) -> str:
    """GitHub looks for an annotation's file from the root of the repository."""
    path = Path(os.path.abspath(file))
    if not path.exists():
        return file
    for folder in path.parents:
        if (folder / ".git").exists():
            return str(path.relative_to(folder))
    workspace = os.getenv("GITHUB_WORKSPACE")
    if workspace and path.is_relative_to(workspace):
        return str(path.relative_to(workspace))
    return file


def _write_step_summary(pack: CheckedPack) -> None:
    """A step shows ten annotations of each sort, so its summary gets every finding.

    They stand in an indented block, in which no text is markup.
    """
    if not (path := os.getenv("GITHUB_STEP_SUMMARY")):
        return
    lines = [*what_was_read(pack.reading), "", pack_as_text(pack)]
    text = textwrap.indent("\n".join(lines), "    ").encode()
    if len(text) > _SUMMARY_BYTES:
        text = text[: text.rfind(b"\n", 0, _SUMMARY_BYTES)] + b"\n\nThe step's log has the rest."
    with open(path, "ab") as summary:
        summary.write(f"### sichuan: {verdict_line(pack)}\n\n".encode() + text + b"\n\n")


def _as_junit(pack: CheckedPack) -> str:
    counts = {
        "tests": str(len(pack.levels) + len(pack.faults)),
        "failures": str(count_failed(pack) + len(pack.faults)),
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="sichuan validate", errors="0")
    names = Counter(level.name for level in pack.levels)
    for level in pack.levels:
        # A viewer would show cases of one name as a single one.
        which = f" ({level.file}, level {level.source_row + 1})" if names[level.name] > 1 else ""
        _add_test_case(suite, level, printable(level.name + which))
    for finding in pack.faults:
        case = SubElement(suite, "testcase", name="the number of levels", classname="pack")
        _add_failure(case, finding)
    output = [*what_was_read(pack.reading), *change_lines(pack)]
    SubElement(suite, "system-out").text = "\n".join(output)
    indent(root)
    return tostring(root, "us-ascii", xml_declaration=True).decode()


def _add_test_case(suite: Element, level: CheckedLevel, name: str) -> None:
    file = printable(level.file)
    case = SubElement(suite, "testcase", name=name, classname=file, file=file)
    details = [finding_in_full(level, finding) for finding in level.findings]
    if fault := next((finding for finding in level.findings if finding.fails), None):
        _add_failure(case, fault).text = "\n\n".join(details)
    output = [] if fault else details
    if level.deals:
        output.append(layout_line(level))
    if level.result.effort is not None:
        output.append(played(vars(level.result)))
    if output:
        SubElement(case, "system-out").text = "\n\n".join(output)


def _add_failure(case: Element, finding: Finding) -> Element:
    return SubElement(case, "failure", type=finding.code, message=printable(finding.message))


def pack_in_format(pack: CheckedPack, style: str) -> str:
    formats = {"text": pack_as_text, "json": _as_json, "github": _as_github, "junit": _as_junit}
    return formats[style](pack)
