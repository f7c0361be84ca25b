"""A file's bytes as lines of text."""

import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sichuan.inputs.files.input_file import InputFile
from sichuan.schemas.refusals import Refusal

MAX_LINE = 1 << 26  # characters in a line, a field, a block of text or a whole JSON file
BLOCKS_AT_ONCE = 32  # about 2 MB, for a reader of columns
WORTH_COLUMNS = 1 << 14  # characters, below which levels are read sooner one by one
_MAX_HEAD = MAX_LINE // 16  # characters
_MOST_BLANK_LINES = 1_100_000  # a few more than a sheet has rows
_SAMPLE = 1 << 24  # bytes from which the encoding is guessed
_END_OF_FILE = "\x1a"  # as DOS wrote it
_BLOCK = 1 << 16
_LINE = re.compile(r".+\n?|\n")  # a StringIO would take four bytes for each character
# A longer list costs accuracy on short files, so other encodings need --encoding.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp949", "gb18030", "cp932", "big5hkscs", "cp1251"),
)


def read_lines(file: InputFile) -> Iterator[str]:
    """The file's lines, each with its end as "\\n"."""
    return itertools.chain.from_iterable(map(lines_of, read_blocks(file)))


def read_blocks(file: InputFile) -> Iterator[str]:
    """The file's text, in blocks of whole lines."""
    encoding = encoding_of(file)
    count = blank = 0  # lines so far, and the blank ones at their end
    with _bytes_of(file) as raw:
        text = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        try:
            while block := text.read(_BLOCK) + text.readline(MAX_LINE + 1):
                last_line = block.rfind("\n", 0, -1) + 1
                if len(block) - last_line > MAX_LINE:
                    raise too_long(count + block.count("\n", 0, last_line) + 1)
                block.encode()  # fails at a byte that did not decode
                lines = block.count("\n")
                count += lines
                blank = blank + lines if block.isspace() else 0
                if blank > _MOST_BLANK_LINES:
                    problem = f"over {_MOST_BLANK_LINES:,} blank lines stand in a row"
                    raise Refusal(count, problem, "remove them")
                yield block
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):
                count += error.object.count("\n", 0, error.start)
            advice = "name its encoding with --encoding, or save it as UTF-8"
            raise Refusal(count + 1, f"this is not {encoding} text", advice) from None


def lines_of(block: str) -> list[str]:
    """Without the byte order marks and the end marks of files that were joined."""
    lines = _LINE.findall(block)
    if "\ufeff" in block or _END_OF_FILE in block:
        return [line.lstrip("\ufeff").rstrip(_END_OF_FILE) for line in lines]
    return lines


def encoding_of(file: InputFile) -> str:
    if file.options.encoding:
        return file.options.encoding
    import chardet  # slow to load, and only needed once a file is read as text

    with _bytes_of(file) as raw:
        sample = raw.read(_SAMPLE)
    found = chardet.detect(sample, max_bytes=_SAMPLE, include_encodings=_ENCODINGS)
    if not found["encoding"]:
        advice = "save it as one of those, name its encoding with --encoding, or write an --adapter"
        raise Refusal(None, "this is not text, Parquet, Arrow or xlsx", advice)
    return found["encoding"]


def limited(lines: Iterator[str], most: int = MAX_LINE) -> Iterator[str]:
    """The lines of a file that will be held whole."""
    size = 0
    for line in lines:
        size += len(line)
        if size > most:
            raise too_long(1, most)
        yield line


def head_of(lines: Iterator[str], count: int) -> list[str]:
    """The first lines, or fewer if they are very long."""
    head = []
    size = 0
    for line in itertools.islice(lines, count):
        head.append(line)
        size += len(line)
        if size > _MAX_HEAD:
            break
    return head


def too_long(line: int, most: int = MAX_LINE) -> Refusal:
    problem = f"one line, value or document has over {most:,} characters"
    return Refusal(line, problem, "use JSON Lines, CSV or Parquet for this much")


@contextmanager
def _bytes_of(file: InputFile) -> Iterator[Any]:
    with file.reading_errors(), file.open() as native:
        raw: Any = io.BufferedReader(native, _BLOCK)
        is_gzip = raw.peek(2).startswith(b"\x1f\x8b")
        try:
            yield gzip.GzipFile(fileobj=raw) if is_gzip else raw
        except zlib.error as error:
            raise OSError(str(error)) from None
