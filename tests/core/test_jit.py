import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sichuan.core.native.jit import cache_key

from support import ROOT

ONE_KERNEL = """import logging, sichuan.readers.arrow.boards as boards, numpy, pyarrow
logging.basicConfig(level="INFO")
boards._punctuated(pyarrow.array([b"A"]), numpy.array([0, 1], "int32"), True)"""


def test_an_edit_to_any_source_of_the_core_changes_the_cache_key():
    for folder in ("core", "schemas"):
        shutil.copytree(ROOT / "src" / "sichuan" / folder, folder)
    Path("core/new/deep").mkdir(parents=True)
    Path("core/new/deep/constants.py").touch()
    sources = [*Path("core").rglob("*.py"), Path("schemas/board.py")]
    keys = {cache_key(Path("core"))}
    for source in sources:
        source.write_text(source.read_text() + "\n")
        keys.add(cache_key(Path("core")))
    assert len(keys) == len(sources) + 1


@pytest.mark.slow
def test_a_cache_is_filled_once_mended_when_damaged_and_used_when_read_only(tmp_path):
    def compiles():
        command = [sys.executable, "-c", ONE_KERNEL]
        environment = os.environ | {"SICHUAN_CACHE": str(tmp_path / "cache")}
        return (
            "compiling"
            in subprocess.run(
                command, env=environment, check=True, capture_output=True, text=True
            ).stderr
        )

    assert [compiles(), compiles()] == [True, False]
    for ending in ("nbi", "nbc"):
        (file,) = tmp_path.rglob(f"*.{ending}")
        file.write_bytes(b"")
        assert compiles()
    (folder,) = (tmp_path / "cache").iterdir()
    (folder / "gone").symlink_to("nowhere")  # not even root may write to this
    assert not compiles()
