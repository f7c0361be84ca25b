import random

import pytest

from sichuan.outputs.store.storage import atomic_write, write_past_the_cache


@pytest.mark.parametrize("size", [5, 1 << 20, 3_500_000])
@pytest.mark.parametrize("skipped", [0, 1])
def test_a_file_is_whole_whether_or_not_it_can_go_past_the_cache(tmp_path, queue, size, skipped):
    data = random.Random(size).randbytes(size)
    at_a_page = queue.blobs.take(queue.blobs.put([data]))
    with atomic_write(tmp_path / "part") as file:
        write_past_the_cache(file, at_a_page[skipped:])
    assert (tmp_path / "part").read_bytes() == data[skipped:]
