"""Gates: the flags that limit how easy or hard a level may be, and say which findings count."""

from collections.abc import Iterator
from dataclasses import replace

from sichuan.report.words import counted, percent
from sichuan.schemas.errors import UsageError
from sichuan.schemas.level import CheckedLevel, Finding
from sichuan.schemas.options import Gates, Profile
from sichuan.schemas.rules import is_monotone


def require_checkable_gates(profile: Profile) -> None:
    """Refuse a gate on a figure that these flags do not measure."""
    gates = profile.gates
    if gates.min_waves is not None and not is_monotone(profile.solve.rules):
        raise UsageError(
            "--min-waves cannot be checked: with gravity there are no waves; leave it out"
        )
    if gates.min_solvable is not None and not gates.deals:
        raise UsageError("--min-solvable is a share of deals; add --deals N")
    play_gates = {"--min-win-rate": gates.min_win_rate, "--max-reshuffles": gates.max_reshuffles}
    for flag, limit in play_gates.items():
        if limit is not None and not profile.solve.playouts:
            raise UsageError(f"{flag} is measured by random plays; add --playouts N")


def heeded_findings(findings: list[Finding], gates: Gates) -> list[Finding]:
    """The findings without the ignored ones. Under --strict, warnings are errors."""
    heeded = [finding for finding in findings if finding.code not in gates.ignore]
    if not gates.strict:
        return heeded
    return [replace(each, category="error") if each.is_warning else each for each in heeded]


def too_hard(level: CheckedLevel) -> Iterator[Finding]:
    gates = level.profile.gates
    rate = level.figure("win_rate")
    reshuffles = level.figure("reshuffles")
    if rate is None or level.result.solvable is False:
        return
    advice = "use fewer kinds, or make levels to order with `sichuan generate --win-rate`"
    if gates.min_win_rate is not None and rate < gates.min_win_rate:
        message = f"{percent(rate)} of plays win, and --min-win-rate is {gates.min_win_rate:g}"
        yield Finding("error", "win_rate_too_low", message, advice)
    if gates.max_reshuffles is not None and reshuffles > gates.max_reshuffles:
        needs = f"a mean play needs {reshuffles:.3g} reshuffles"
        message = f"{needs}, and --max-reshuffles is {gates.max_reshuffles:g}"
        yield Finding("error", "too_many_reshuffles", message, advice)


def too_easy(level: CheckedLevel) -> Iterator[Finding]:
    gates = level.profile.gates
    waves = level.result.waves
    if gates.min_waves is not None:
        if waves is None:
            raise UsageError(
                f"{level.where}: --min-waves cannot be checked, since only boards of letters in "
                "pairs have waves; leave it out, or set it by path in sichuan.toml"
            )
        if waves < gates.min_waves:
            message = f"it clears in {counted(waves, 'wave')}, and --min-waves is {gates.min_waves}"
            yield Finding("error", "too_few_waves", message, "put more pairs in each other's way")
    opening_moves = level.result.opening_moves or 0
    if gates.max_opening_moves is not None and opening_moves > gates.max_opening_moves:
        moves = counted(opening_moves, "move")
        message = f"it opens with {moves}, and --max-opening-moves is {gates.max_opening_moves}"
        advice = "block some of the pairs that are free at the start"
        yield Finding("error", "too_many_opening_moves", message, advice)
