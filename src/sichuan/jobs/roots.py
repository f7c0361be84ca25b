"""Where the files that an output was made from are now, and whether they still exist."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from sichuan.readers.files.discovery import named_under, root_of
from sichuan.readers.files.input_file import InputFile
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Mode, StoredJob


def find_root(
    stored: StoredJob,
    files: Sequence[InputFile],
    digest_of: Callable[[InputFile], str | None],
    mode: Mode,
) -> str:
    """The stored root, unless the input has moved or the first release stored none."""
    held, root = stored.job.files, stored.job.root
    if root and any(named_under(root, file).name in held for file in files):
        return root
    if root and mode.takes_new_files and _may_exist(root, files[0]):
        is_link = os.path.realpath(root) == os.path.realpath(root_of(files))
        return root_of(files) if is_link else root
    namesakes = _namesakes(held, files)
    roots = Counter(at for file, name, at in namesakes if digest_of(file) == held[name])
    if len(best := roots.most_common(2)) == 2 and best[0][1] == best[1][1]:
        raise may_come_twice(
            stored, f"its files are both under {best[0][0]} and under {best[1][0]}"
        )
    if best:
        return best[0][0]
    # Where each night has had a folder of its own, the old ones may simply have been deleted.
    is_nightly = "=" in os.path.basename(root) or any(name.startswith("../") for name in held)
    if namesakes and not (is_nightly and mode.takes_new_files):
        file, name, _ = namesakes[0]
        fix = f"make the folder {root} again" if root else f"name the folder of {name} too"
        raise OutputError(
            f"{stored.output}: {file.shown} may be its {name}, which has changed since; "
            f"if it is another file, {fix}"
        )
    return root or root_of(files)


def _namesakes(
    held: dict[str, str], files: Sequence[InputFile]
) -> list[tuple[InputFile, str, str]]:
    """Each file whose address ends in a held name, with that name and what stands before it."""
    by_ending: dict[str, list[str]] = {}
    for name in held:
        by_ending.setdefault(os.path.basename(name), []).append(name)
    return [
        (file, name, file.address.removesuffix(f"/{name}") or "/")
        for file in files
        for name in by_ending.get(os.path.basename(file.path), ())
        if file.address.endswith(f"/{name}")
    ]


def may_come_twice(stored: StoredJob, problem: str) -> OutputError:
    return OutputError(
        f"{stored.output}: {problem}, and no row may come twice; "
        "leave the copy out with --exclude, or name the original beside it if both are meant"
    )


class Root:
    """The folder or URL that held names are relative to. `beside` is any file of the input."""

    def __init__(self, address: str, beside: InputFile) -> None:
        self.address, self._beside = address, beside

    def address_of(self, name: str) -> str:
        scheme, mark, path = self.address.rpartition("://")
        return scheme + mark + os.path.normpath(os.path.join(path, name))

    def may_hold(self, name: str) -> bool:
        address = self.address_of(name)
        if name.startswith("../") or self._listing is None:
            return _may_exist(address, self._beside)
        return address.partition("://")[2] in self._listing

    @cached_property
    def _listing(self) -> set[str] | None:
        """In a bucket, one listing costs less than asking for each file."""
        if not _is_in_the_bucket_of(self.address, self._beside):
            return None
        from pyarrow import fs

        selector = fs.FileSelector(
            self.address.partition("://")[2], allow_not_found=True, recursive=True
        )
        with self._beside.reading_errors(f"allow listing {self.address}"):
            return {info.path for info in self._beside.filesystem.get_file_info(selector)}


def _is_in_the_bucket_of(address: str, file: InputFile) -> bool:
    scheme, is_url, path = address.partition("://")
    return bool(is_url) and file.address.startswith(f"{scheme}://{path.partition('/')[0]}/")


def _may_exist(address: str, beside: InputFile) -> bool:
    """A store is asked only if it is that of the input."""
    if "://" not in address:
        return os.path.exists(os.path.normpath(address))
    if not _is_in_the_bucket_of(address, beside):
        return True
    with beside.reading_errors():
        path = os.path.normpath(address.partition("://")[2])
        return beside.filesystem.get_file_info(path).type.name != "NotFound"
