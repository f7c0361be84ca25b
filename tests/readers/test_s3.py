import os

import boto3
import pytest
from moto.server import ThreadedMotoServer

from support import ANSWERS, EXAMPLES, THREADS, results, run, write


@pytest.mark.filterwarnings("ignore")
def test_input_comes_from_s3_in_few_requests_and_its_credentials_go_nowhere(tmp_path, caplog):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = "{}:{}".format(*server.get_host_and_port())
        s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://{endpoint}",
            aws_access_key_id="key",
            aws_secret_access_key="hunter2",
        )
        s3.create_bucket(Bucket="levels")
        s3.put_object(
            Bucket="levels", Key="set/a.parquet", Body=write("a.parquet", EXAMPLES).read_bytes()
        )
        s3.put_object(Bucket="levels", Key="set/b.txt", Body=b"AA")
        s3.put_object(
            Bucket="levels", Key="big.csv", Body=b"board,note\n" + b"AA,%s\n" % (b"x" * 1000) * 5000
        )
        url = f"s3://key:hunter2@levels/{{}}?scheme=http&region=us-east-1&endpoint_override={endpoint}"
        environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}
        run("solve", url.format("set"), "-o", "out", *THREADS, env=environment)
        run("solve", url.format("set/*.parquet"), "-o", "globbed", *THREADS, env=environment)
        with caplog.at_level("INFO", "werkzeug"):
            run("solve", url.format("big.csv"), "-o", "big", *THREADS, env=environment)
        refused = run("solve", url.format("none"), "-o", "other", *THREADS, env=environment, code=2)
    finally:
        server.stop()
    assert results("out")["answer"].to_pylist() == [*ANSWERS, "A"]
    assert results("globbed")["source"].to_pylist() == ["a.parquet"] * 5
    assert (len(results("big")), caplog.text.count("GET /levels/big.csv")) == (5000, 1)
    assert "hunter2" not in refused.stderr
    assert not any(
        b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    )
