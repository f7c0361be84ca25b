"""Whether there still is a file or a folder at some address."""

from functools import cached_property

from sichuan.inputs.files.addresses import is_within, without_scheme
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.files.trees import is_on_disk
from sichuan.inputs.files.urls import is_url
from sichuan.schemas.errors import InputError, cause_of


def may_exist(address: str, beside: InputFile) -> bool:
    """Only the bucket of the file `beside` is asked. In any other, a file is assumed to exist."""
    if not is_url(address):
        try:
            return is_on_disk(address)
        except OSError as error:
            raise InputError(
                f"{address}: the output was made from this, which cannot be looked for "
                f"({cause_of(error)}); mend the access to its folder"
            ) from None
    if not _is_in_the_bucket_of(address, beside):
        return True
    with beside.reading_errors():
        return beside.filesystem.get_file_info(without_scheme(address)).type.name != "NotFound"


class Presence:
    """The same for many files. In a bucket, one listing of their root costs less than asking."""

    def __init__(self, root: str, beside: InputFile) -> None:
        self._root = root
        self._beside = beside

    def may_exist(self, address: str) -> bool:
        if is_within(address, self._root) and _is_in_the_bucket_of(self._root, self._beside):
            return without_scheme(address) in self._listing
        return may_exist(address, self._beside)

    @cached_property
    def _listing(self) -> set[str]:
        from pyarrow import fs

        selector = fs.FileSelector(without_scheme(self._root), allow_not_found=True, recursive=True)
        with self._beside.reading_errors(f"allow listing {self._root}"):
            return {info.path for info in self._beside.filesystem.get_file_info(selector)}


def _is_in_the_bucket_of(address: str, file: InputFile) -> bool:
    scheme, _, path = address.partition("://")
    bucket = path.partition("/")[0]
    return is_url(address) and file.address.startswith(f"{scheme}://{bucket}/")
