from sichuan.inputs.files.discovery import find_files
from sichuan.schemas.options import Profile

from support import ANSWERS, EXAMPLES, THREADS, results, run, write
from support.packs import outcomes, refusal


def test_input_comes_from_s3_in_few_requests_and_its_credentials_go_nowhere(bucket, tmp_path):
    bucket.put("set/a.parquet", write("a.parquet", EXAMPLES).read_bytes())
    bucket.put("set/b.csv", b"board\nAA")
    bucket.put("big.csv", b"board,note\n" + b"AA,%s\n" % (b"x" * 1000) * 5000)
    run("solve", bucket.url("set"), "-o", "out", *THREADS)
    run("solve", bucket.url("set/*.parquet"), "-o", "globbed", *THREADS)
    run("solve", bucket.url("big.csv"), "-o", "big", *THREADS)
    refused = run("solve", bucket.url("none"), "-o", "other", *THREADS, code=2)
    assert results("out")["answer"].to_pylist() == [*ANSWERS, "A"]
    assert results("globbed")["source"].to_pylist() == ["a.parquet"] * 5
    assert (len(results("big")), bucket.requests.count("GET /levels/big.csv")) == (5000, 1)
    assert "hunter2" not in refused.stderr
    assert not any(
        b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    )


def test_keys_are_read_as_they_are_spelled(bucket):
    keys = ["odd/a b/1.parquet", "odd/t=10%3A00/2.parquet", "odd/x#y/3#.parquet"]
    for key, board in zip(keys, ("AA", "BB", "CC"), strict=True):
        bucket.put(key, write("a.parquet", [board]).read_bytes())
    named = [f"s3://levels/{key}" for key in keys]
    for inputs in (["s3://levels/odd"], named, [name.rpartition("/")[0] for name in named]):
        assert outcomes(*inputs) == ["A", "B", "C"]
    assert outcomes("s3://levels/odd/a%20b") == ["A"]
    run("solve", *named, "-o", "out", "--engine", "celery", "--workers", 1)
    assert results("out")["answer"].to_pylist() == ["A", "B", "C"]
    bucket.put("odd//4.txt", b"DD")
    assert "a key with // in it" in refusal("s3://levels/odd")


def test_the_folder_above_many_inputs_is_listed_for_the_first_alone(bucket):
    requests, seen = [], {}
    for day in range(3):
        bucket.put(f"lake/day={day}/a.txt", b"AA")
    for day in range(3):
        before = len(bucket.requests)
        find_files(f"s3://levels/lake/day={day}", lambda _: Profile(), seen=seen)
        requests.append(len(bucket.requests) - before)
    assert requests[0] > requests[1] == requests[2]


def test_an_empty_object_does_not_hide_the_prefix_of_its_name(bucket):
    for key in ("set", "set/day=1", "set/day=2_$folder$"):
        bucket.put(key, b"")
    bucket.put("set/day=1/a.parquet", write("a.parquet", ["AA"]).read_bytes())
    assert outcomes("s3://levels/set") == outcomes("s3://levels/set/*") == ["A"]
