"""What has changed since a baseline, in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sichuan.report.words import percent
from sichuan.schemas.level import Change
from sichuan.schemas.refusals import located

_LABELS = {"unsolvable_rate": "unsolvable deals"}


def change_line(change: Change) -> str:
    where = located(change.file, change.place)
    return f'{change.kind:<7} {where} "{change.name}": {what_changed(change)}'


def what_changed(change: Change) -> str:
    """The verdict, and the figures that moved."""
    if change.before is None or change.after is None:
        level = change.before or change.after or {}
        figures = (f"{_label(name)} {_shown(name, level)}" for name in level if name != "status")
        return ", ".join([level["status"], *figures])
    before, after = change.before, change.after
    if before["status"] != after["status"]:
        return f"{before['status']} -> {after['status']}"
    moved = (name for name in after if before.get(name, after[name]) != after[name])
    moves = (f"{_label(name)} {_shown(name, before)} -> {_shown(name, after)}" for name in moved)
    return ", ".join([f"still {after['status']}", *moves])


def changes_in_sum(changes: Sequence[Change]) -> str:
    counts = Counter(change.kind for change in changes)
    kinds = [f"{counts[kind]:,} {kind}" for kind in ("added", "changed", "removed") if counts[kind]]
    return f"since the baseline: {', '.join(kinds) or 'no level has changed'}"


def _label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def _shown(name: str, level: Mapping[str, Any]) -> str:
    return percent(level[name]) if name.endswith("_rate") else f"{level[name]:,g}"
