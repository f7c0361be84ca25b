"""A checked pack as text, JSON, GitHub annotations or JUnit XML."""

import functools
import json
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

import pyarrow as pa

from sichuan.report.pictures import draw
from sichuan.report.words import counted, percent, printable
from sichuan.schemas.board import picture
from sichuan.schemas.columns import result_schema
from sichuan.schemas.level import MANY_FINDINGS, CheckedLevel, Finding


def _headline(level: CheckedLevel, finding: Finding) -> str:
    headline = (
        f'{level.where}: {finding.category}[{finding.code}] "{level.name}": {finding.message}'
    )
    # A CI runner obeys a line that starts with "::", and "##[" anywhere in one.
    return printable("./" * headline.lstrip().startswith("::") + headline).replace("##[", "# #[")


def _in_full(level: CheckedLevel, finding: Finding) -> str:
    board = draw(picture(level.rows), finding.marks)
    return "\n".join([_headline(level, finding), *board, f"help: {printable(finding.help)}"])


def verdict(pack: Sequence[CheckedLevel]) -> str:
    failed = sum(not level.passes for level in pack)
    warnings = sum(finding.is_warning for level in pack for finding in level.findings)
    outcome = f"{failed:,} with faults" if failed else "no faults"
    return f"{counted(len(pack), 'level')} checked: {outcome}" + (
        f", {counted(warnings, 'warning')}" if warnings else ""
    )


def as_text(pack: Sequence[CheckedLevel]) -> str:
    found = [(level, finding) for level in pack for finding in level.findings]
    if len(found) > MANY_FINDINGS:
        lines = [_headline(*pair) for pair in found]
        lines.append("help: `sichuan explain FILE --id ID` shows a level and how to repair it\n")
    else:
        lines = [_in_full(*pair) + "\n" for pair in found]
    for level in pack:
        if deals := level.deals:
            low, high = map(percent, deals["unsolvable_interval"])
            share = (
                f"{percent(deals['unsolvable_rate'])} of {deals['count']:,} deals are unsolvable"
            )
            line = f'layout {level.where} "{level.name}": {share} (95% interval {low} to {high})'
            lines.append(printable(line))
    return "\n".join([*lines, verdict(pack)])


def as_json(pack: Sequence[CheckedLevel]) -> str:
    def described(finding: Finding) -> dict[str, object]:
        severity = "warning" if finding.is_warning else "error"
        words = {"code": finding.code, "message": finding.message, "help": finding.help}
        return words | {"severity": severity, "cells": finding.marks}

    def columns(row: int, level: CheckedLevel) -> dict[str, object]:
        known = vars(level) | level.result._to_row() | {"row": row, "worker": "validate"}
        found = {name: known[name] for name in column_names(level.profile.solve)}
        found |= {"deals": level.deals} if level.deals else {}
        findings = list(map(described, level.findings))
        return found | {"file": level.file, "place": level.place, "findings": findings}

    column_names = functools.cache(lambda options: result_schema(options, pa.null(), []).names)
    boards = [columns(row, level) for row, level in enumerate(pack)]
    return json.dumps({"ok": all(level.passes for level in pack), "boards": boards})


def as_github(pack: Sequence[CheckedLevel]) -> str:
    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    def value(text: str) -> str:
        return data(printable(text)).replace(":", "%3A").replace(",", "%2C")

    lines = []
    for level in pack:
        line = f",line={level.place}" if isinstance(level.place, int) else ""
        for finding in level.findings:
            command = "warning" if finding.is_warning else "error"
            title = value(f"{finding.code} in {level.name}")
            lines.append(
                f"::{command} file={value(level.file)}{line},title={title}"
                f"::{data(_in_full(level, finding))}"
            )
    return "\n".join([*lines, verdict(pack)])


def as_junit(pack: Sequence[CheckedLevel]) -> str:
    counts = {"tests": str(len(pack)), "failures": str(sum(not level.passes for level in pack))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="sichuan validate", errors="0")
    for level in pack:
        file = printable(level.file)
        case = ElementTree.SubElement(
            suite, "testcase", name=printable(level.name), classname=file, file=file
        )
        if level.findings:
            first = min(level.findings, key=lambda finding: finding.is_warning)
            failure = (
                {} if level.passes else {"type": first.code, "message": printable(first.message)}
            )
            detail = ElementTree.SubElement(case, "failure" if failure else "system-out", failure)
            detail.text = "\n\n".join(_in_full(level, finding) for finding in level.findings)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "us-ascii", xml_declaration=True).decode()


FORMATS: dict[str, Callable[[Sequence[CheckedLevel]], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "junit": as_junit,
}
