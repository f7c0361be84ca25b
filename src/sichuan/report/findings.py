"""A checked pack and its findings as text."""

from statistics import fmean

from sichuan.report.changes import change_line, changes_in_sum
from sichuan.report.pictures import draw
from sichuan.report.reading import reading_lines
from sichuan.report.words import counted, dealt, played
from sichuan.schemas.columns import PLAY_FIGURES
from sichuan.schemas.level import MANY_FINDINGS, CheckedLevel, CheckedPack, Finding
from sichuan.schemas.reading import Reading
from sichuan.schemas.text import printable


def _safe(line: str) -> str:
    """A CI runner obeys a line that starts with "::", and "##[" anywhere in one."""
    if line.lstrip().startswith("::"):
        line = f"./{line}"
    return printable(line).replace("##[", "# #[")


def _headline(level: CheckedLevel, finding: Finding) -> str:
    code = f"{finding.category}[{finding.code}]"
    return _safe(f'{level.where}: {code} "{level.name}": {finding.message}')


def finding_in_full(level: CheckedLevel, finding: Finding) -> str:
    board = level.board or level.layout
    symbols = level.layout.symbols() if level.layout else level.picture()
    lines = draw(symbols, finding.marks, board.ice if board else ())
    return "\n".join([_headline(level, finding), *lines, f"help: {printable(finding.help)}"])


def layout_line(level: CheckedLevel) -> str:
    return _safe(f'layout {level.where} "{level.name}": {dealt(level.deals or {})}')


def what_was_read(reading: Reading) -> list[str]:
    return list(map(_safe, reading_lines(reading)))


def pack_finding_line(finding: Finding) -> str:
    return _safe(f"error[{finding.code}]: {finding.message}; {finding.help}")


def count_failed(pack: CheckedPack) -> int:
    return sum(1 for level in pack.levels if not level.passes)


def count_warnings(pack: CheckedPack) -> int:
    return sum(1 for _, finding in level_findings(pack) if finding.is_warning)


def verdict_line(pack: CheckedPack) -> str:
    new = "" if pack.changes is None else "new "
    outcomes = []
    if failed := count_failed(pack):
        outcomes.append(f"{failed:,} with {new}faults")
    if pack.faults:
        outcomes.append("not the number that is expected")
    if pack.passes:
        outcomes.append(f"no {new}faults")
    if warnings := count_warnings(pack):
        outcomes.append(counted(warnings, f"{new}warning"))
    findings = [*pack.findings, *(finding for level in pack.levels for finding in level.findings)]
    if known := sum(finding.is_known and not finding.is_warning for finding in findings):
        outcomes.append(f"{counted(known, 'fault')} that the baseline has too")
    return f"{counted(len(pack.levels), 'level')} checked: {', '.join(outcomes)}"


def level_findings(pack: CheckedPack) -> list[tuple[CheckedLevel, Finding]]:
    """Without those that the baseline has too."""
    found = ((level, finding) for level in pack.levels for finding in level.findings)
    return [(level, finding) for level, finding in found if not finding.is_known]


def change_lines(pack: CheckedPack) -> list[str]:
    if pack.changes is None:
        return []
    return [*(_safe(change_line(change)) for change in pack.changes), changes_in_sum(pack.changes)]


def repair_line(level: CheckedLevel) -> str:
    assert level.repair
    return _safe(f'fixed {level.where} "{level.name}": {level.repair.message}')


def figure_lines(pack: CheckedPack) -> list[str]:
    """What there is to say beside the findings."""
    lines = [layout_line(level) for level in pack.levels if level.deals and pack.changes is None]
    results = [level.result for level in pack.levels if level.result.effort is not None]
    if results:
        means = {name: fmean(getattr(result, name) for result in results) for name in PLAY_FIGURES}
        lines.append(f"plays, as a mean over {counted(len(results), 'level')}: {played(means)}")
    return lines + change_lines(pack)


def pack_as_text(pack: CheckedPack) -> str:
    found = level_findings(pack)
    if len(found) > MANY_FINDINGS:
        lines = [_in_a_line(level, finding) for level, finding in found]
        lines.append("help: `sichuan explain FILE --id ID` shows a level and how to repair it\n")
    else:
        lines = [finding_in_full(level, finding) + "\n" for level, finding in found]
    lines += map(pack_finding_line, pack.faults)
    return "\n".join([*lines, *figure_lines(pack), verdict_line(pack)])


def _in_a_line(level: CheckedLevel, finding: Finding) -> str:
    headline = _headline(level, finding)
    if level.repair and finding.category == "impossible":
        return f"{headline}; {printable(finding.help)}"
    return headline
