"""A file's bytes as lines of text, whatever its encoding and compression."""

import gzip
import io
import itertools
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, AnyStr

from sichuan.readers.files.input_file import InputFile
from sichuan.schemas.errors import InputError

log = logging.getLogger(__name__)

MAX_LINE = 1 << 26  # characters in a line, a field, a block of text or a whole JSON file
_SAMPLE = 1 << 16
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# A longer list costs accuracy on short files, so other encodings need --encoding.
_NARROW = ["cp1252", "cp949"]


def detect_encoding(file: InputFile) -> str:
    with _bytes_of(file) as raw:
        sample = raw.read(_SAMPLE)
        if not (is_wide := sample.count(0) > len(sample) / 10):
            lines = iter(partial(raw.readline, MAX_LINE), b"")
            sample += next(lines, b"")
            sample += b"".join(head_of(itertools.filterfalse(bytes.isascii, lines), 1000))
    # The library would take a short UTF-8 file with a symbol in it for Windows-1252.
    if not is_wide and sample.decode(errors="replace").encode() == sample:
        return "utf-8"
    from charset_normalizer import from_bytes

    found = from_bytes(sample, cp_isolation=_WIDE if is_wide else _NARROW, threshold=0.5).best()
    if not found:
        raise InputError(
            f"{file.shown}: this is not text, Parquet, Arrow or xlsx; "
            "save it as one of those, or name its encoding with --encoding"
        )
    if not is_wide:
        words = "%s is not UTF-8, so it is read as %s; --encoding overrides that"
        log.info(words, file.shown, found.encoding)
    return found.encoding


def read_lines(file: InputFile) -> Iterator[str]:
    """The file's lines, each with its end as "\\n"."""
    encoding, count = file.options.encoding, 0
    with _bytes_of(file) as raw:
        text = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        try:
            while line := text.readline(MAX_LINE + 1):
                count += 1
                if len(line) > MAX_LINE:
                    raise too_long(file, count)
                if not line.isascii():
                    line = line.lstrip("\ufeff")  # on any line, since files get joined
                    line.encode()  # fails at a byte that did not decode
                # DOS ended a file with Ctrl-Z, and a pasted one may stand between fences.
                yield "\n" if line.startswith("```") else line.rstrip("\x1a")
        except UnicodeError:
            raise InputError(
                f"{file.shown}:{max(count, 1)}: this is not {encoding} text; "
                "name its encoding with --encoding, or save it as UTF-8"
            ) from None


def read_whole(file: InputFile, most: int = MAX_LINE) -> str:
    with io.StringIO() as text:
        for line in read_lines(file):
            if text.write(line) and text.tell() > most:
                raise too_long(file, 1, most)
        return text.getvalue()


def head_of(lines: Iterator[AnyStr], count: int) -> list[AnyStr]:
    """The first lines, or fewer if they are very long."""
    head, size = [], 0
    for line in itertools.islice(lines, count):
        head.append(line)
        if (size := size + len(line)) > MAX_LINE // 16:
            break
    return head


def too_long(file: InputFile, line: int, most: int = MAX_LINE) -> InputError:
    return InputError(
        f"{file.shown}:{line}: one line, value or document has over {most:,} characters; "
        "use JSON Lines, CSV or Parquet for this much"
    )


@contextmanager
def _bytes_of(file: InputFile) -> Iterator[Any]:
    with file.reading_errors(), file.open() as native:
        raw: Any = io.BufferedReader(native, _SAMPLE)
        try:
            yield gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        except zlib.error as error:
            raise OSError(str(error)) from None
