import shutil
from pathlib import Path

from sichuan.core.native.jit import cache_key

from support import ROOT


def test_an_edit_to_any_source_of_the_core_changes_the_cache_key():
    for folder in ("core", "schemas"):
        shutil.copytree(ROOT / folder, folder)
    Path("core/new/deep").mkdir(parents=True)
    Path("core/new/deep/constants.py").touch()
    sources = [*Path("core").rglob("*.py"), Path("schemas/board.py")]
    keys = {cache_key(Path("core"))}
    for source in sources:
        source.write_text(source.read_text() + "\n")
        keys.add(cache_key(Path("core")))
    assert len(keys) == len(sources) + 1
