"""The names that an input's files have in a stored job. A file is known by its real path."""

import os
from collections.abc import Iterable
from dataclasses import replace

from sichuan.inputs.files.addresses import address_under, is_within, real_address
from sichuan.inputs.files.discovery import as_name, name_under
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import InputFiles
from sichuan.schemas.jobs.job import Job, Mode


def name_in_job(job: Job, root: str, file: InputFile, is_synced: bool = False) -> str:
    """A folder that was named through a link counts as what that leads to, if under the root.

    A sync keeps the name of a link under the root, so that the rows follow where it is turned.
    """
    name = name_under(root, file)
    if name in job.files or file.filesystem or not file.root:
        return name
    if is_synced and not name.startswith("../"):
        return name
    folder, real_root = real_address(file.root), real_address(root)
    if not is_within(folder, real_root):
        return name
    path = os.path.join(folder, os.path.relpath(file.path, file.root))
    return as_name(os.path.relpath(path, real_root))


def is_covered(found: InputFiles, root: str, name: str) -> bool:
    """Whether the input would find a file of this name. The root may be a link."""
    return any(found.scopes.cover(address_under(each, name)) for each in (root, real_address(root)))


def files_by_name(job: Job, root: str, found: InputFiles, mode: Mode) -> dict[str, InputFile]:
    """A held file keeps its name, unless a sync finds that a fresh job would give it another."""
    files = {name_in_job(job, root, file, mode.sync): file for file in found.files}
    absent: Iterable[str] = (name for name in job.files if name not in files)
    if mode.sync:
        absent = (name for name in absent if not is_covered(found, root, name))
    held = {}
    if files.keys() - job.files.keys():
        held = {real_address(address_under(root, name)): name for name in absent}
    renamed = {
        name if name in job.files else held.get(file.real, name): file
        for name, file in files.items()
    }
    return {name: replace(file, name=name) for name, file in renamed.items()}
