from support import ANSWERS, EXAMPLES, THREADS, results, run, write


def test_input_comes_from_s3_in_few_requests_and_its_credentials_go_nowhere(bucket, tmp_path):
    bucket.put("set/a.parquet", write("a.parquet", EXAMPLES).read_bytes())
    bucket.put("set/b.txt", b"AA")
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
