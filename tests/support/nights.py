"""Append and retry, S3 to S3, while commands are killed and the store goes down."""

import argparse
import json
import logging
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import chdir, closing

import pyarrow as pa
import pyarrow.parquet as pq

import sichuan

from support import THREADS, wait_until
from support.bucket import Bucket
from support.cluster import Command

DEAL = {"rules": "classic", "size": "4x8", "pairs": 16, "walls": 0, "solvable": "any"}
RULES = ["--rules", "classic", "--gravity", "down"]
STEPS = {"append": ["--append", "--budget", 20], "retry": ["--retry-unknown"]}
_COMPARED = ["id", "status", "moves", "nodes"]


def stormy_nights(bucket, faults, seed):
    """Run nights until so many faults have struck. Return them by kind and step."""
    chance, struck, expected = random.Random(seed), Counter(), []
    requests = dict.fromkeys(STEPS, 60)  # that each step made when it last ran undisturbed
    while struck.total() < faults:
        boards = sichuan.generate(3000, seed=len(expected), **DEAL)
        pq.write_table(boards, sink := pa.BufferOutputStream(), row_group_size=500)
        bucket.put(f"in/{chance.random()}.parquet", sink.getvalue().to_pybytes())
        expected.append(sichuan.solve_table(boards, rules="classic", gravity="down"))
        for step, flags in STEPS.items():
            arguments = ["solve", "s3://levels/in", "-o", "s3://levels/out", *RULES, *flags]
            while fault := _run(bucket, [*arguments, *THREADS], chance, requests[step]):
                struck[fault, step] += 1
                _check_what_a_reader_sees(bucket)
                requests[step] += 2  # so that a step that has grown is not struck for ever
            requests[step] = max(bucket.link.answers, 60)
        found = bucket.results("out")
        assert found["row"].to_pylist() == list(range(3000 * len(expected)))
        assert found.select(_COMPARED).equals(pa.concat_tables(expected).select(_COMPARED))
        assert _check_what_a_reader_sees(bucket)
    return struck


def _run(bucket, arguments, chance, requests):
    """The fault that struck the command, at a random one of its requests, or None."""
    fault = chance.choice(["kill", "kill", "outage"])
    moment, bucket.link.answers = 1 + chance.random() * requests * 1.2, 0
    with closing(Command(arguments)) as command:
        while command.process.poll() is None and bucket.link.answers < moment:
            time.sleep(0.001)
        if command.process.poll() is not None:
            command.ends()
            return None
        if fault == "kill":
            command.kill()
            time.sleep(0.1)  # the store finishes the request that it has
        else:
            bucket.link.cut()
            time.sleep(chance.choice([0.1, 1, 3]))
            bucket.link.server = bucket
            wait_until(lambda: command.process.poll() is not None)
            command.ends(3 if command.process.returncode else 0)
        return fault


def _check_what_a_reader_sees(bucket):
    """No row twice, and with _SUCCESS the rows that the summary counts. Whether that is there."""
    found = bucket.results("out")
    rows = found["row"].to_pylist() if found else []
    assert len(rows) == len(set(rows))
    if is_sealed := bool(bucket.names("out/results.parquet/_SUCCESS")):
        figures = json.loads(bucket.get("out/summary.json"))
        assert rows == list(range(figures["boards"]))
        assert found["status"].to_pylist().count("unknown") == figures["unknown"]
    return is_sealed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), closing(Bucket()) as bucket:
        os.environ |= bucket.environment | {"AWS_EC2_METADATA_DISABLED": "true"}
        struck = stormy_nights(bucket, options.faults, options.seed)
    print(*(f"{n:4} {fault} in {step}" for (fault, step), n in sorted(struck.items())), sep="\n")
    print(f"{struck.total()} faults, and no row lost, doubled or changed")
