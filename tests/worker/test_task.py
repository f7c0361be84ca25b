"""The task's body, on a real Redis, with the test in the place of the other roles."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sichuan.inputs.chunks.access import ReadAccess
from sichuan.inputs.chunks.chunker import Chunk
from sichuan.inputs.chunks.payload import pack
from sichuan.jobs.inputs import Inputs
from sichuan.outputs.parts.part import note_in
from sichuan.schemas.errors import InputError
from sichuan.schemas.ranges import Ranges
from sichuan.schemas.results import IMPOSSIBLE, SOLVED
from sichuan.worker.task import ChunkRunner

from support import ANSWERS, EXAMPLES, free_port, write

SPAN = (5, 15)


@pytest.fixture
def dataset(compiled):
    return Inputs([str(write("in/b.parquet", EXAMPLES * 4, row_group_size=5))]).open()


@pytest.fixture
def work(dataset, queue, broker):
    def run(form, read_from=(), meanwhile=bool):
        chunk = Chunk(SPAN, list(dataset.read(Ranges([SPAN]))) if form == "arrow" else [])
        data = pack(chunk, dataset, dataset.job.stamped_schema, form == "name", compress=False)
        queue.offer(SPAN, queue.blobs.put(data))
        meanwhile()
        return ChunkRunner(broker, ReadAccess(read_from)).run(queue.job, SPAN, "me")

    return run


@pytest.mark.parametrize("form", ["name", "bytes", "arrow"])
def test_each_form_of_chunk_becomes_a_finished_part(work, queue, form):
    assert work(form, read_from=["in"] * (form == "name")) == "solved: 10 boards"
    part = pq.ParquetFile(pa.BufferReader(bytes(queue.blobs.take(queue.next_delivery(1).blob))))
    rows = part.read().to_pydict()
    assert (rows["row"], rows["answer"]) == (list(range(*SPAN)), ANSWERS * 2)
    assert note_in(part.metadata).tally.counts["status"] == {SOLVED: 8, IMPOSSIBLE: 2}


def test_slices_of_a_row_group_go_by_name_and_a_worker_reads_on_where_it_stopped(
    queue, broker, monkeypatch
):
    dataset = Inputs([str(write("in/one.parquet", EXAMPLES * 4))]).open()
    access, opened = ReadAccess(["in"]), []
    monkeypatch.setattr(access, "file", lambda at, real=access.file: opened.append(at) or real(at))
    runner, openings = ChunkRunner(broker, access), []
    for span in [(1, 3), (3, 7), (11, 12), (7, 11), (12, 20)]:
        data = pack(Chunk(span, slice_rows=3), dataset, dataset.job.stamped_schema, True, False)
        queue.offer(span, queue.blobs.put(data))
        runner.run(queue.job, span, "me")
        delivery = queue.next_delivery(1)
        rows = pq.read_table(pa.BufferReader(bytes(queue.blobs.take(delivery.blob))))
        queue.acknowledge(delivery)
        assert rows["row"].to_pylist() == list(range(*span))
        assert rows["answer"].to_pylist() == (ANSWERS * 4)[slice(*span)]
        openings.append(len(opened))
    assert openings == [1, 1, 1, 2, 2]


def test_a_file_out_of_reach_is_handed_back_unopened(work, queue):
    Path("inside").mkdir()
    assert "no such file under --read-from" in work("name", read_from=["inside"])
    survey = queue.survey([SPAN])
    assert ([h.outcome for h in survey.handbacks], survey.results) == (["unreadable"], [])


def test_a_file_that_has_changed_is_handed_back(work):
    said = work("name", ["in"], lambda: write("in/b.parquet", EXAMPLES[::-1] * 4, row_group_size=5))
    assert "not the file that the producer has" in said


@pytest.mark.parametrize(
    "location",
    [
        "{}/private/b.parquet",
        "{}/in/../private/b.parquet",
        "{}/in/link.parquet",
        "{}/in/folder/b.parquet",
        "{}/in-too/b.parquet",
        "{}/in/pipe.parquet",
        "in/b.parquet",
        "file://{}/private/b.parquet",
        "s3://levels/private/b.parquet",
        "s3://levels/in/../private/b.parquet",
        "s3://levels/in-too/b.parquet",
        "s3://other/in/b.parquet",
    ],
)
def test_nothing_outside_read_from_is_opened(location, tmp_path):
    for folder in ("in", "in-too", "private"):
        write(f"{folder}/b.parquet", ["AA"])
    Path("in/link.parquet").symlink_to("../private/b.parquet")
    Path("in/folder").symlink_to("../private")
    os.mkfifo("in/pipe.parquet")
    bucket = f"s3://k:s@levels/in?region=us-east-1&endpoint_override=127.0.0.1:{free_port()}"
    access = ReadAccess(["in", bucket])
    assert access.file(f"{tmp_path}/in/b.parquet").path == f"{tmp_path}/in/b.parquet"
    assert access.file("s3://levels/in/b.parquet").path == "levels/in/b.parquet"
    with pytest.raises(InputError, match="no such file under --read-from"):
        access.file(location.format(tmp_path))
