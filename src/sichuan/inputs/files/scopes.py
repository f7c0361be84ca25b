"""Where a command's inputs look for files, whether or not any are there."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sichuan.inputs.files.addresses import as_path, folders_above
from sichuan.inputs.files.patterns import matches


class Scope(NamedTuple):
    """A folder that an input reaches: its root, or one that a link under that leads to."""

    folder: str
    path: str  # by which it is reached from the root
    pattern: str  # for the paths that the input takes


class Scopes:
    """The scopes of all the inputs."""

    def __init__(self, scopes: Iterable[Scope]) -> None:
        self._by_folder = defaultdict[str, set[Scope]](set)
        for scope in scopes:
            self._by_folder[as_path(scope.folder)].add(scope)

    def cover(self, address: str) -> bool:
        """Whether an input would find a file at this address, in whichever store."""
        address = as_path(address)
        for folder in folders_above(address):
            for scope in self._by_folder.get(folder, ()):
                path = scope.path + address[len(folder.rstrip("/")) :]
                if "/." not in path and matches(path, [scope.pattern]):
                    return True
        return False
