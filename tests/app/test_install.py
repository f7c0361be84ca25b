import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support import ANSWERS, EXAMPLES, ROOT, results, write


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git", "zip"])
def test_it_runs_when_installed_outside_the_checkout(source, tmp_path):
    def call(*command):
        subprocess.run(command, check=True)

    call("git", "clone", "--quiet", ROOT, "clone")
    call(sys.executable, "-m", "venv", "env")
    package = f"git+file://{tmp_path}/clone"
    if source == "wheel":
        call("env/bin/pip", "wheel", "--quiet", "--no-deps", "./clone")
        (package,) = Path().glob("*.whl")
    if source == "zip":  # in which pip makes a file of each link
        call("git", "-C", "clone", "archive", "--prefix=main/", "-o", "../main.zip", "HEAD")
        package = "./main.zip"
    call("env/bin/pip", "install", "--quiet", package)
    for likely in ("worker.py", "producer.py", "schemas.py", "celery.py"):
        Path(likely).write_text("raise SystemExit('this is the user’s own file')")
    call(
        "env/bin/sichuan", "solve", write("b.parquet", EXAMPLES), "-o", "out", "--engine", "celery"
    )
    assert results("out")["answer"].to_pylist() == ANSWERS
    assert "80.0% of 5 boards are solvable" in Path("out/report.html").read_text()


def test_an_intel_mac_gets_the_last_numba_that_has_a_wheel_for_it():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    numba = [Requirement(line) for line in project["dependencies"] if line.startswith("numba")]

    def newest(machine):
        mac = {"sys_platform": "darwin", "platform_machine": machine}
        limits = [each.specifier for each in numba if not each.marker or each.marker.evaluate(mac)]
        return max(v for v in ("0.62.1", "0.63.0") if all(v in limit for limit in limits))

    assert (newest("x86_64"), newest("arm64")) == ("0.62.1", "0.63.0")
