"""Where an output's input is now: the root, from which the names of its files start.

An output records that place twice, as it was and relative to itself. Of the two, the one where
the input is counts. An input at neither is a further folder, unless it has a file of a held name.
"""

import os
from collections import defaultdict
from collections.abc import Sequence

from sichuan.inputs.files.addresses import address_under, folders_above, is_within, path_digest
from sichuan.inputs.files.discovery import root_of
from sichuan.inputs.files.input_file import InputFile
from sichuan.inputs.opening import InputFiles
from sichuan.jobs.names import name_in_job
from sichuan.jobs.presence import may_exist
from sichuan.schemas.errors import OutputError
from sichuan.schemas.jobs.job import Job, Mode, StoredJob

Namesakes = dict[str, InputFile]  # by the held names that their addresses end in


def find_root(stored: StoredJob, found: InputFiles, mode: Mode | None) -> str:
    """Without a `mode`, nothing is to be written, and the likeliest root will do."""
    job = stored.job
    above = {folder for file in found.files for folder in folders_above(file.address)}
    # An output that is one file has only a digest of the root's address.
    by_digest = [folder for folder in above if path_digest(folder) == job.root_digest]
    places = list(dict.fromkeys([*stored.roots, *by_digest]))
    root = max(places, key=lambda place: _nearness(place, job, found.files), default="")
    elsewhere = _namesakes_by_root(job, root, found)
    if not elsewhere:
        return root or root_of(found.files)
    most = max(map(len, elsewhere.values()))
    likeliest = [place for place, namesakes in elsewhere.items() if len(namesakes) == most]
    for place in likeliest:
        if _has_moved(stored, found, places, elsewhere[place], mode or Mode()):
            return place
    if not mode:
        return likeliest[0]
    name, file = next(iter(elsewhere[likeliest[0]].items()))
    raise OutputError(
        f"{stored.output}: {file.shown} may be its {address_under(root, name)} in another place, "
        "and no row may come twice; if it is another file, name a folder above both; if it is an "
        "unchanged copy, solve it once without --sync or --append; and if it has moved and "
        "changed, put a link to it in its old place, or solve it afresh with --overwrite"
    )


def _nearness(place: str, job: Job, files: Sequence[InputFile]) -> tuple[int, int, bool]:
    """Held files count most, then being the nearest folder above the input, then being there."""
    names = [name_in_job(job, place, file) for file in files]
    held = sum(name in job.files for name in names)
    is_above = not all(name.startswith("../") for name in names)
    return held, len(place) if is_above else 0, bool(held) or may_exist(place, files[0])


def _namesakes_by_root(job: Job, root: str, found: InputFiles) -> dict[str, Namesakes]:
    """The files outside the output's folders that may be held ones which the input lacks."""
    names = {name_in_job(job, root, file): file for file in found.files} if root else {}
    top = _folder_of_all(job, root)
    lacking = {
        name.rpartition("../")[2]: name
        for name in job.files.keys() - names.keys()
        if not (root and found.scopes.cover(address_under(root, name)))
    }
    new = {name: file for name, file in names.items() if name not in job.files}
    outside = [file for name, file in new.items() if not is_within(address_under(root, name), top)]
    by_root = defaultdict[str, Namesakes](dict)
    for file in outside if root else found.files:
        for folder in folders_above(file.address):
            if held := lacking.get(file.address.removeprefix(folder).lstrip("/")):
                by_root[folder][held] = file
    return by_root


def _folder_of_all(job: Job, root: str) -> str:
    """The one above all held files. A `key=value` folder is part of a file's name."""
    steps_up = max((name.split("/").count("..") for name in job.files), default=0)
    folder = address_under(root, "../" * steps_up)
    while "=" in os.path.basename(folder):
        folder = os.path.dirname(folder)
    return folder


def _has_moved(
    stored: StoredJob, found: InputFiles, places: list[str], namesakes: Namesakes, mode: Mode
) -> bool:
    """Only unchanged files show that. Beside its original, a copy may be meant as new files."""
    if any(name.startswith("../") for name in namesakes):
        return False
    if mode.takes_new_files and any(may_exist(place, found.files[0]) for place in places):
        return False
    sources = ((name, found.open(file)) for name, file in namesakes.items())
    unchanged = (source and source.digest == stored.job.files[name] for name, source in sources)
    return all(unchanged) if places else any(unchanged)
