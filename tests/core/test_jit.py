import inspect
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numba
import pytest
from numba.core.codegen import JITCodeLibrary

from sichuan.core.native.cache import cache_key
from sichuan.core.native.jit import inline
from sichuan.core.native.linking import _StepLibrary

from support import ROOT, run, save

KERNEL = """import logging, sys
from sichuan.core.native.jit import inline, kernel
logging.basicConfig(level="INFO")

@inline
def double(number):
    return 2 * number

@kernel
def quadruple(number):
    return double(double(number))

print(quadruple(3), "scipy.linalg" in sys.modules)
"""
NO_LOCKS = """import errno, fcntl
def flock(*_):
    raise OSError(errno.ENOLCK, "No locks available")
fcntl.flock = flock
"""


def compiles(script="kernel.py", cache="cache"):
    """Whether a new process has to compile the kernel, which it must get right either way."""
    environment = os.environ | {"SICHUAN_CACHE": cache}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    has_compiled = "compiling" in done.stderr
    assert done.stdout == f"12 {has_compiled}\n", done.stderr
    return has_compiled


def test_an_edit_to_any_source_of_the_core_changes_the_cache_key():
    for folder in ("core", "schemas"):
        shutil.copytree(ROOT / "src" / "sichuan" / folder, folder)
    Path("core/new/deep").mkdir(parents=True)
    Path("core/new/deep/constants.py").touch()
    sources = [*Path("core").rglob("*.py"), Path("schemas/board.py")]
    keys = {cache_key(Path("core"), Path("schemas"))}
    for source in sources:
        source.write_text(source.read_text() + "\n")
        keys.add(cache_key(Path("core"), Path("schemas")))
    assert len(keys) == len(sources) + 1


def test_a_cache_needs_no_locks_serves_every_install_and_outlives_unused_versions():
    ages = {"0" * 16: 31, "1" * 16: 29, "somebody-elses": 31}
    for name, days in ages.items():
        then = time.time() - days * 24 * 3600
        os.utime(save(f"cache/{name}/kernel.lock", ""), (then, then))
    assert compiles(save("kernel.py", NO_LOCKS + KERNEL))
    assert not compiles(save("elsewhere/kernel.py", KERNEL))
    assert [name for name in ages if Path("cache", name).exists()] == ["1" * 16, "somebody-elses"]


@pytest.mark.slow
def test_a_cache_is_mended_when_damaged_and_read_in_place_when_read_only(tmp_path, monkeypatch):
    save("kernel.py", KERNEL)
    assert [compiles(), compiles()] == [True, False]
    for ending in ("nbi", "nbc"):
        (file,) = tmp_path.rglob(f"*.{ending}")
        file.write_bytes(b"")
        assert [compiles(), compiles()] == [True, False]
    (lock,) = tmp_path.rglob("*.lock")
    lock.unlink()
    lock.mkdir()  # not even root may write to this
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    Path("temporary").mkdir()
    assert not compiles(save("kernel.py", KERNEL + "sys.stdout.flush(); __import__('os')._exit(9)"))
    assert not list(Path("temporary").iterdir())
    assert compiles(cache="kernel.py/no-folder")


def test_numba_is_capped_at_the_minor_version_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (requirement,) = (line for line in project["dependencies"] if line.startswith("numba>"))
    major, minor = map(int, requirement.partition(",<")[2].split("."))
    assert numba.version_info.short < (major, minor)


def test_numba_still_has_and_calls_what_a_step_overrides():
    finalize = inspect.getsource(JITCodeLibrary.finalize)
    overridden = [name for name in vars(_StepLibrary) if not name.startswith("__")]
    assert all(hasattr(JITCodeLibrary, name) for name in overridden)
    assert "self._optimize_final_module()" in finalize
    assert "self._finalize_final_module()" in finalize


def test_a_step_is_compiled_once_for_all_integers_and_never_to_machine_code():
    step = inline(lambda number: number + 1)
    caller = numba.njit(lambda small: step(small) + step(7))
    assert caller(numba.uint8(255)) == 264
    (compiled,) = step.overloads.values()
    assert compiled.signature.args == (numba.int64,)
    assert isinstance(compiled.library, _StepLibrary)
    assert not compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)


def test_without_the_jit_the_command_works_and_python_says_why_not():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert "ABCD" in run("explain", "DBA/C*A/CDB", env=environment).stdout
    script = """import sichuan
try:
    sichuan.solve("AA")
except sichuan.SichuanError as error:
    print(error)"""
    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "unset NUMBA_DISABLE_JIT" in said
