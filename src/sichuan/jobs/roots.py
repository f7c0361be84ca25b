"""Where the files that an output was made from are now, and whether they still exist."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from sichuan.outputs.store.addresses import address_under, without_scheme
from sichuan.readers.files.discovery import named_under, root_of
from sichuan.readers.files.input_file import InputFile
from sichuan.readers.files.stores import is_url
from sichuan.schemas.errors import OutputError
from sichuan.schemas.job import Job, Mode, StoredJob


class _Namesake(NamedTuple):
    """An input file whose address ends in the name of a held one."""

    file: InputFile
    name: str
    root: str  # what stands before the name


def find_root(
    stored: StoredJob,
    files: Sequence[InputFile],
    digest_of: Callable[[InputFile], str | None],
    mode: Mode,
) -> str:
    """The stored root, unless the input has moved or the first release stored none."""
    held = stored.job.files
    if root := _unmoved_root(stored.job, files, mode):
        return root
    namesakes = _namesakes(held, files)
    alike = [each for each in namesakes if digest_of(each.file) == held[each.name]]
    if alike:
        return _commonest_root(stored, alike)
    # Where each night has had a folder of its own, the old ones may simply have been deleted.
    if namesakes and not (mode.takes_new_files and _has_a_folder_per_night(stored.job)):
        raise _may_have_changed(stored, namesakes[0])
    return stored.job.root or root_of(files)


def _unmoved_root(job: Job, files: Sequence[InputFile], mode: Mode) -> str | None:
    """The stored root, if a held file is still under it, or if it is there to take new files."""
    root = job.root
    if not root:
        return None
    if any(named_under(root, file).name in job.files for file in files):
        return root
    if mode.takes_new_files and _may_exist(root, files[0]):
        is_link = os.path.realpath(root) == os.path.realpath(root_of(files))
        return root_of(files) if is_link else root
    return None


def _commonest_root(stored: StoredJob, namesakes: list[_Namesake]) -> str:
    counts = Counter(each.root for each in namesakes)
    most = max(counts.values())
    best, *tied = (root for root, count in counts.items() if count == most)
    if tied:
        raise may_come_twice(stored, f"its files are both under {best} and under {tied[0]}")
    return best


def _has_a_folder_per_night(job: Job) -> bool:
    return "=" in os.path.basename(job.root) or any(name.startswith("../") for name in job.files)


def _may_have_changed(stored: StoredJob, namesake: _Namesake) -> OutputError:
    file, name, _ = namesake
    root = stored.job.root
    fix = f"make the folder {root} again" if root else f"name the folder of {name} too"
    return OutputError(
        f"{stored.output}: {file.shown} may be its {name}, which has changed since; "
        f"if it is another file, {fix}"
    )


def _namesakes(held: dict[str, str], files: Sequence[InputFile]) -> list[_Namesake]:
    by_ending: dict[str, list[str]] = {}
    for name in held:
        by_ending.setdefault(os.path.basename(name), []).append(name)
    return [
        _Namesake(file, name, file.address.removesuffix(f"/{name}") or "/")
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
        self.address = address
        self._beside = beside

    def address_of(self, name: str) -> str:
        return address_under(self.address, name)

    def may_hold(self, name: str) -> bool:
        address = self.address_of(name)
        if name.startswith("../") or self._listing is None:
            return _may_exist(address, self._beside)
        return without_scheme(address) in self._listing

    @cached_property
    def _listing(self) -> set[str] | None:
        """In a bucket, one listing costs less than asking for each file."""
        if not _is_in_the_bucket_of(self.address, self._beside):
            return None
        from pyarrow import fs

        selector = fs.FileSelector(
            without_scheme(self.address), allow_not_found=True, recursive=True
        )
        with self._beside.reading_errors(f"allow listing {self.address}"):
            return {info.path for info in self._beside.filesystem.get_file_info(selector)}


def _is_in_the_bucket_of(address: str, file: InputFile) -> bool:
    scheme, _, path = address.partition("://")
    bucket = path.partition("/")[0]
    return is_url(address) and file.address.startswith(f"{scheme}://{bucket}/")


def _may_exist(address: str, beside: InputFile) -> bool:
    """Only the input's bucket is asked. In any other, a file is assumed to exist."""
    if not is_url(address):
        return os.path.exists(os.path.normpath(address))
    if not _is_in_the_bucket_of(address, beside):
        return True
    with beside.reading_errors():
        path = os.path.normpath(without_scheme(address))
        return beside.filesystem.get_file_info(path).type.name != "NotFound"
