"""The obvious Celery pipeline: a JSON task and a stored result for every board."""

import os
import subprocess
import sys
import time

from celery import Celery
from common import HERE

from sichuan.broker.connection import Broker
from sichuan.broker.server import private_server
from sichuan.broker.tasks import celery_url
from sichuan.core.native.runtime import usable_cores
from sichuan.core.proofs import reference
from sichuan.schemas.board import EMPTY, Board
from sichuan.schemas.rules import Rules

app = Celery("one_task_per_board")
RULES = Rules()


@app.task(name="answer")
def answer(rows: list[str]) -> str:
    """The order alone, by the reference's routes, without the other result columns."""
    board, order = Board.parse(rows), ""
    left = board.tiles()
    while kind := next(
        (k for k, (a, b) in left.items() if reference.open_route(board, a, b, RULES)), 0
    ):
        order += board.symbol(kind)
        board = board.edited(dict.fromkeys(left.pop(kind), EMPTY))
    return "IMPOSSIBLE" if left else order


def run(boards: list[list[str]]) -> tuple[list[str], float]:
    """The answers, and the seconds per board once the workers are up."""
    with private_server() as url:
        url = celery_url(Broker(url))
        app.conf.update(broker_url=url, result_backend=url)
        command = [sys.executable, "-m", "celery", "-A", __name__, "-q", "--broker", url]
        options = f"worker -c {usable_cores()} -l ERROR --without-mingle --without-gossip".split()
        command += ["--result-backend", url]
        environment = os.environ | {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore"}
        with subprocess.Popen(
            [*command, *options], cwd=HERE, env=environment, stdout=subprocess.DEVNULL
        ) as workers:
            try:
                answer.delay(boards[0]).get(timeout=60)
                started = time.perf_counter()
                answers = [
                    task.get(timeout=60) for task in [answer.delay(board) for board in boards]
                ]
                return answers, (time.perf_counter() - started) / len(boards)
            finally:
                workers.terminate()
