import subprocess
import sys
from pathlib import Path

import pytest

from support import ANSWERS, EXAMPLES, ROOT, results, write


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_outside_the_checkout(source, tmp_path):
    def call(*command):
        subprocess.run(command, check=True)

    call("git", "clone", "--quiet", ROOT, "clone")
    call(sys.executable, "-m", "venv", "env")
    package = f"git+file://{tmp_path}/clone"
    if source == "wheel":
        call("env/bin/pip", "wheel", "--quiet", "--no-deps", "./clone")
        (package,) = Path().glob("*.whl")
    call("env/bin/pip", "install", "--quiet", package)
    for likely in ("worker.py", "producer.py", "schemas.py", "celery.py"):
        Path(likely).write_text("raise SystemExit('this is the user’s own file')")
    call(
        "env/bin/sichuan", "solve", write("b.parquet", EXAMPLES), "-o", "out", "--engine", "celery"
    )
    assert results("out")["answer"].to_pylist() == ANSWERS
    assert "80.0% of 5 boards are solvable" in Path("out/report.html").read_text()
