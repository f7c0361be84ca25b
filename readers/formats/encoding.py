"""A file's bytes as lines of text, whatever its encoding and compression."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sichuan.readers.files import InputFile
from sichuan.schemas.errors import InputError

log = logging.getLogger(__name__)

MAX_LINE = 1 << 26  # characters in a line, a field or a whole JSON file
_BLOCK = 1 << 20
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
# Accented letters in Western words also pair up into valid CP949, but seldom into these.
_NOT_KOREAN = re.compile("[^\x00-\x7f가-힣ㄱ-ㅣ\u2010-\u26ff\u3000-\u301f\uff01-\uff5e]")


def read_lines(file: InputFile) -> Iterator[str]:
    """The file's lines, each with its end as "\\n"."""
    encoding, count = file.options.encoding or _detect(file), 0
    with _bytes_of(file) as raw:
        text = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        try:
            while line := text.readline(MAX_LINE + 1):
                count += 1
                if len(line) > MAX_LINE:
                    raise too_long(file, count)
                if not line.isascii() or "\x1a" in line:
                    line = _INVISIBLE.sub("", line)
                    line.encode()  # fails at a byte that did not decode
                yield "\n" if line.startswith("```") else line  # a fence, if it was pasted
        except UnicodeError:
            raise InputError(
                f"{file.shown}:{max(count, 1)}: this is not {encoding} text; "
                "name its encoding with --encoding, or save it as UTF-8"
            ) from None


def too_long(file: InputFile, line: int) -> InputError:
    return InputError(
        f"{file.shown}:{line}: one line or value has over {MAX_LINE:,} characters; "
        "use JSON Lines, CSV or Parquet for this much"
    )


@contextmanager
def _bytes_of(file: InputFile) -> Iterator[Any]:
    with file.reading_errors(), file.open() as native:
        raw: Any = io.BufferedReader(native)
        try:
            yield gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        except zlib.error as error:
            raise OSError(str(error)) from None


def _detect(file: InputFile) -> str:
    with _bytes_of(file) as raw:
        head = raw.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(b"[\x00-\x08\x0e-\x19]", head)) > len(head) / 20 + 2:
        raise InputError(
            f"{file.shown}: this is not text, Parquet, Arrow or xlsx; save it as one of those"
        )
    if _decodes(file, "utf-8"):
        return "utf-8"
    encoding = "cp949" if _decodes(file, "euc-kr", unless=_NOT_KOREAN) else "cp1252"
    if encoding == "cp1252" and _decodes(
        file, "cp949", unless=re.compile("[A-Za-z][가-힣]|[가-힣][a-z]|" + _NOT_KOREAN.pattern)
    ):
        encoding = "cp949"
    log.info(
        "%s is not UTF-8, so it is read as %s; --encoding overrides that", file.shown, encoding
    )
    return encoding


def _decodes(file: InputFile, encoding: str, unless: re.Pattern[str] | None = None) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    with _bytes_of(file) as raw:
        unbroken = 0
        try:
            while block := raw.read(_BLOCK):
                text = decoder.decode(block)
                if unless and unless.search(text):
                    return False
                unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(text)
                if unbroken > MAX_LINE:
                    break  # reading refuses this line, so the rest does not matter
            else:
                decoder.decode(b"", final=True)
        except UnicodeError:
            return False
    return True
