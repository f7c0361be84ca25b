"""The shipped Dockerfile and compose files, on a real engine."""

import json
import os
import re
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from support import (
    EXAMPLES,
    ROOT,
    THREADS,
    free_port,
    lasting,
    results,
    run,
    save,
    summary,
    wait_until,
    write,
)
from support.cluster import Command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("compose")]
OFFICIAL = ["python:3.13-slim", "redis:8"]
HOST_USER = 4321


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


def docker(*arguments):
    return subprocess.run(
        ["docker", *arguments], capture_output=True, text=True, check=True
    ).stdout.strip()


class Compose:
    def __init__(self, program, environment):
        self.project = f"sichuan-test-{secrets.token_hex(3)}"
        self.program = program
        self.command = [*program, "-p", self.project, "-f", ROOT / "docker-compose.yml"]
        self.environment = environment

    def __call__(self, *arguments, code=0):
        done = subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=1500,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def containers(self, service):
        labels = {"project": self.project, "service": service}
        return docker(
            "ps", "-aq", *(f"-f=label=com.docker.compose.{k}={v}" for k, v in labels.items())
        ).split()

    def exit_code(self, service):
        (container,) = self.containers(service)
        wait_until(lambda: docker("inspect", "-f", "{{.State.Running}}", container) == "false", 400)
        return int(docker("inspect", "-f", "{{.State.ExitCode}}", container))


@pytest.fixture(scope="module")
def project(needs):
    needs("docker")
    if not succeeds("docker", "info"):
        needs.lacks("no Docker engine is running")
    environment = dict(os.environ)
    if not succeeds("docker", "buildx", "version"):
        environment["DOCKER_BUILDKIT"] = "0"
    if not succeeds("docker", "image", "inspect", *OFFICIAL):
        if os.geteuid() or not shutil.which("debootstrap"):
            needs.lacks(f"pull {' and '.join(OFFICIAL)}, or run as root with debootstrap")
        subprocess.run(
            [ROOT / "scripts" / "stand-in-images.sh", sys.executable], check=True, env=environment
        )
        environment |= {
            f"SICHUAN_{name.upper()}_IMAGE": f"sichuan-stand-in-{name}"
            for name in ("python", "redis")
        }
    program = ["docker", "compose"]
    if not succeeds(*program, "version"):
        program = [needs("docker-compose")]
    built = Compose(program, environment)
    yield built
    # Compose would remove them all at once, and trip over the layers that they share.
    for service in ("producer", "worker", "collector", "flower", "metrics"):
        succeeds("docker", "rmi", f"{built.project}-{service}", f"{built.project}_{service}")


@pytest.fixture
def compose(project, tmp_path):
    command, environment = project.command, project.environment
    project.environment = environment | {"SICHUAN_OUTPUT": str(tmp_path / "out")}
    yield project
    manual = (ROOT / "docs" / "compose.md").read_text()
    (down,) = set(re.findall(r"^docker compose (.*down)$", manual, re.M))
    project(*down.split(), "--timeout", "1")
    assert not docker("ps", "-aq", f"-f=label=com.docker.compose.project={project.project}")
    project.command, project.environment = command, environment


def test_one_command_solves_the_sample(compose):
    log = compose("up", "--build", "--scale", "worker=4", "--exit-code-from", "collector")
    assert "compiling" not in log.partition("Attaching to")[2]
    run("solve", ROOT / "examples" / "sample", "-o", "expected", *THREADS)
    assert lasting("out").equals(lasting("expected"))
    for path in (Path("out"), *Path("out").rglob("*")):
        assert path.stat().st_mode & 0o026 == 0o004
    assert Path("out/summary.json").stat().st_uid != 0
    assert (
        docker("inspect", "-f", "{{len .HostConfig.PortBindings}}", *compose.containers("redis"))
        == "0"
    )


def readme_command():
    (line,) = re.findall(r"^docker compose (up .*)", (ROOT / "README.md").read_text(), re.M)
    return line.split()


@pytest.fixture
def checkout(compose, tmp_path):
    """The current folder becomes a checkout as Windows makes one, and Compose runs from that."""
    settings = ["-c", "core.symlinks=false", "-c", "core.autocrlf=true"]
    subprocess.run(["git", "clone", "--quiet", *settings, ROOT, "game"], check=True)
    os.chdir("game")
    assert Path("src/sichuan/schemas").is_file()
    compose.command = [*compose.command[:-1], tmp_path / "game/docker-compose.yml"]
    compose.environment["SICHUAN_COLLECT_FLAGS"] = "--overwrite"
    return tmp_path / "game"


def test_any_input_gives_the_rows_that_it_gives_on_the_host(compose, checkout, tmp_path):
    falling = ["CEB/ABA/FDD/EFC", "AA"]
    save("../deals/s.deals.toml", 'count = 5\nsolvable = "all"\nlayout = "shape.txt"')
    save("../deals/shape.txt", "??\n??")
    write("lake/bends=2/gravity=down/a b.parquet", falling)
    write("packs/world/a.parquet", falling)
    save("packs/sichuan.toml", 'rules = "classic"')
    table = pa.table({"id": [1, 2], "board": falling, "day": [1, 1]})
    write_deltalake("../delta", table, partition_by=["day"])
    DeltaTable("../delta").delete("id = 1")
    Path("../current").symlink_to(checkout / "lake")
    inputs = [f"{tmp_path}/deals/s.deals.toml", "./lake/bends=2/gravity=down", "../delta/day=1"]
    inputs += ["./lake/bends=2/gravity=down/a b.parquet", "./packs/world/a.parquet", "../current"]
    compose("build")
    for name in inputs:
        compose.environment["SICHUAN_INPUT"] = name
        compose("up", "--exit-code-from", "collector", "collector")
        run("solve", name, "-o", "../expected", "--overwrite", *THREADS)
        assert lasting("../out").equals(lasting("../expected")), name
        run("verify", name, "--results", "../out")


@pytest.mark.parametrize(
    ("flags", "error"),
    [("--keep nope", "no input has that column"), ("--rules clasic", "'clasic' is not one of")],
)
def test_the_readme_command_shows_a_producers_error_and_ends(compose, flags, error):
    compose.environment["SICHUAN_PRODUCE_FLAGS"] = flags
    assert error in compose(*readme_command(), code=2)


def test_the_manuals_cluster_stays_up_for_further_jobs(compose, checkout):
    manual = (ROOT / "docs" / "compose.md").read_text().partition("## Several jobs")[2]
    script = re.search(r"```sh\n(.*?)```", manual, re.S)[1]
    script = script.replace("docker compose", shlex.join([*compose.program, "-p", compose.project]))
    subprocess.run(["bash", "-ec", script], env=compose.environment, check=True)
    assert (summary("out-sample")["boards"], summary("out-candidates")["boards"]) == (300, 200_000)
    assert len(compose.containers("worker")) == 4


def test_the_image_holds_every_kernel(compose):
    keys = ["count = 50", 'rules = "classic"', 'gravity = "in-y"', 'solvable = "all"']
    save("in/a.deals.toml", "\n".join(keys))
    compose.environment["SICHUAN_INPUT"] = str(Path("in").resolve())
    log = compose("up", "--build", "--exit-code-from", "collector")
    assert "compiling" not in log.partition("Attaching to")[2]
    assert summary("out")["solved"] == 50
    cached = compose("run", "--rm", "--entrypoint", "sh", "metrics", "-c", "ls $SICHUAN_CACHE/*")
    core = "".join(path.read_text() for path in (ROOT / "src/sichuan/core").rglob("*.py"))
    kernels = re.findall(r"^@kernel\ndef (\w+)", core, re.M)
    assert len(kernels) > 10
    assert [name for name in kernels if f".{name}-kernel" not in cached] == []


def test_an_output_of_roots_goes_to_the_owner_of_the_compose_file_and_is_closed_to_others(compose):
    if os.geteuid():
        pytest.skip("only root can make files for another user")
    compose("build")
    Path("out/.state").mkdir(parents=True)
    for path in ("out", "out/.state"):
        os.chmod(path, 0o777)
    os.chown(save("theirs.yml", ""), HOST_USER, HOST_USER)
    mounts = [
        f"-v={Path(name).resolve()}:{place}"
        for name, place in (("theirs.yml", "/compose.yml"), ("out", "/output"))
    ]
    image = docker("images", "-q", f"{compose.project}?collector")
    said = docker(
        "run", "--rm", "-u=root", "--entrypoint=as-owner", *mounts, image, "/output", "id", "-u"
    )
    assert said == str(HOST_USER)
    for path in ("out", "out/.state"):
        assert (os.stat(path).st_uid, os.stat(path).st_mode & 0o777) == (HOST_USER, 0o755)


def test_the_readme_command_outlives_a_killed_worker(compose, tmp_path):
    write("in/b.parquet", EXAMPLES * 1_000_000, row_group_size=100_000)
    compose.environment["SICHUAN_INPUT"] = str(tmp_path / "in")
    compose("build")
    with ThreadPoolExecutor() as pool:
        job = pool.submit(compose, *readme_command())
        wait_until(lambda: job.done() or list(Path("out/results.parquet").glob("part-*")))
        docker("kill", compose.containers("worker")[0])
        assert "5,000,000" in job.result()


def test_scaled_workers_read_the_input_of_the_env_file_and_monitors_are_on_loopback(compose):
    port = compose.environment["SICHUAN_FLOWER_PORT"] = str(free_port())
    metrics_port = compose.environment["SICHUAN_METRICS_PORT"] = str(free_port())
    boards = write("in/b.parquet", EXAMPLES).parent.resolve()
    settings = (ROOT / ".env.example").read_text().replace("./examples/sample", str(boards))
    compose.command = [*compose.command, "--env-file", save(".env", settings)]
    compose("--profile", "monitor", "up", "--build", "-d", "--scale", "worker=2")
    assert compose.exit_code("collector") == 0
    compose("scale", "worker=4")
    (flower,), workers = compose.containers("flower"), compose.containers("worker")
    sources = docker("inspect", "-f", "{{range .Mounts}}{{.Source}}{{end}}", *workers)
    assert sources.split() == [str(boards)] * 4
    assert docker("port", *compose.containers("metrics")) == f"9464/tcp -> 127.0.0.1:{metrics_port}"
    with urlopen(f"http://127.0.0.1:{metrics_port}/metrics") as page:
        assert b'sichuan_job_boards_done{job_name="compose",status="solved"} 4.0' in page.read()
    assert docker("port", flower) == f"5555/tcp -> 127.0.0.1:{port}"

    def workers_shown():
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/workers?json=1") as page:
            return len(json.load(page)["data"])
        return 0

    wait_until(lambda: workers_shown() == 4)
    found = json.loads(docker("exec", flower, "sichuan", "status", "--json"))["workers"]
    assert [worker["read_from"] for worker in found] == [[f"/host{boards}", "/mnt/input"]] * 4
    assert docker("inspect", "-f", "{{range .Mounts}}{{.RW}}{{end}}", workers[0]) == "false"


def test_a_job_survives_faults_and_later_runs_end_by_themselves(compose, tmp_path):
    Path("out").mkdir()
    run(
        "generate",
        "in/boards.parquet",
        "--count",
        12_000_000,
        "--size",
        "6x6",
        "--pairs",
        9,
        "--solvable",
        0.6,
    )
    run("solve", "in", "-o", "expected", *THREADS)
    if not os.geteuid():
        os.chown("out", HOST_USER, HOST_USER)
    compose.environment["SICHUAN_INPUT"] = str(tmp_path / "in")
    compose("up", "--build", "-d", "--scale", "worker=3")
    killed, cut_off, survivor = compose.containers("worker")
    wait_until(lambda: list(Path("out/results.parquet").glob("part-*")))
    docker("kill", killed)
    docker("network", "disconnect", f"{compose.project}_default", cut_off)
    docker("restart", "-t", "0", *compose.containers("redis"))
    assert not Path("out/summary.json").exists()
    assert (compose.exit_code("collector"), compose.exit_code("producer")) == (0, 0)
    assert lasting("out").equals(lasting("expected"))
    assert Path("out/summary.json").stat().st_uid == Path("out").stat().st_uid
    processes = docker("top", survivor, "-o", "pid,user,args").splitlines()
    assert [
        line for line in processes if "root" in line.split() and "docker-init" not in line
    ] == []
    wait_until(lambda: docker("inspect", "-f", "{{.State.Health.Status}}", survivor) == "healthy")

    compose("down", "--timeout", "1")
    again = ["up", "--exit-code-from", "collector"]
    assert "already finished" in compose(*again)
    compose.environment["SICHUAN_INPUT"] = str(write(tmp_path / "other.parquet", ["AA"]))
    assert "belongs to another job" in compose(*again, code=2)
    compose.environment["SICHUAN_COLLECT_FLAGS"] = "--overwrite"
    compose(*again)
    assert results("out")["answer"].to_pylist() == ["A"]


def test_a_worker_outside_joins_with_a_password_over_tls(compose, request, tmp_path):
    subprocess.run([ROOT / "docker" / "make-tls.sh", "127.0.0.1"], check=True, capture_output=True)
    address = f"127.0.0.1:{free_port()}"
    compose.command = [*compose.command, "-f", ROOT / "docker-compose.remote.yml"]
    compose.environment |= {
        "SICHUAN_PASSWORD": "hunter2",
        "SICHUAN_LISTEN": address,
        "SICHUAN_TLS": str(tmp_path / "tls"),
    }
    compose("up", "--build", "-d", "--scale", "worker=0")
    url = f"rediss://:hunter2@{address}?ssl_ca_certs={tmp_path}/tls/redis.crt"
    assert (
        "CERTIFICATE_VERIFY_FAILED"
        in run("status", "--broker", url.partition("?")[0], code=3).stderr
    )
    assert (
        "refused the user or password"
        in run("status", "--broker", url.replace("hunter2", "x"), code=2).stderr
    )
    worker = Command(["worker", "--workers", 1], {"SICHUAN_BROKER": url})
    request.addfinalizer(worker.close)
    assert compose.exit_code("collector") == 0
    assert all(name.startswith(socket.gethostname()) for name in summary("out")["workers"])
    assert "hunter2" not in compose("logs") + worker.said
