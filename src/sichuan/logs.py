"""Messages on standard error, one to a line: as text, or as JSON for a log collector."""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from sichuan.schemas.text import printable

LOG_FORMATS = "text", "json"
# What a message may carry in `extra`.
_EXTRA_FIELDS = "job", "done", "total", "boards_per_second", "eta_seconds"


class _Lines(logging.Handler):
    """Writes each message in one piece, so that those of several processes do not mix."""

    def __init__(self) -> None:
        super().__init__()
        self.format_name = "text"
        self.with_time = False
        self.fields: dict[str, Any] = {}

    def emit(self, record: logging.LogRecord) -> None:
        line = self._json(record) if self.format_name == "json" else self._text(record)
        sys.stderr.write(f"{line}\n")
        sys.stderr.flush()

    def _text(self, record: logging.LogRecord) -> str:
        line = f"sichuan: {printable(record.getMessage())}"
        if self.with_time:
            return f"{datetime.fromtimestamp(record.created):%Y-%m-%d %H:%M:%S} {line}"
        return line

    def _json(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        usual = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        extra = {name: value for name, value in vars(record).items() if name in _EXTRA_FIELDS}
        return json.dumps(usual | self.fields | extra)


_lines = _Lines()
_log = logging.getLogger("sichuan")


def start() -> None:
    """Only for processes that sichuan owns."""
    logging.getLogger().addHandler(_lines)
    _log.setLevel(logging.INFO)


def quieten() -> None:
    _log.setLevel(logging.WARNING)


def set_format(name: str, with_time: bool = False) -> None:
    _lines.format_name = name
    _lines.with_time = with_time


def current_format() -> str:
    return _lines.format_name


def add_fields(**fields: Any) -> None:
    """Every later JSON line has these."""
    _lines.fields |= fields
