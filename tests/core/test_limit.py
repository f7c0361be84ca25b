import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import sichuan
from sichuan.core.solvers.batch import solve_boards
from sichuan.core.solvers.limit import Limit, Stopped
from sichuan.schemas.options import SolveOptions

CLASSIC = sichuan.Rules.named("classic")


def test_a_stop_does_not_outlive_its_search(compiled):
    def stopped_and_then_another():
        threading.Timer(0.05, (limit := Limit()).stop).start()
        with pytest.raises(Stopped):
            solve_boards(pa.array([[b"AAAA"]]), SolveOptions(CLASSIC, 10**12), False, limit=limit)
        return sichuan.solve(["ABBA", "ABBA"], rules=CLASSIC, playouts=10)

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(stopped_and_then_another).result()
    assert (result.status, result.win_rate) == ("solved", 1)
