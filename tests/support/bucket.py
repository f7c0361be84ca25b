"""An S3 bucket on loopback."""

import boto3
from moto.server import ThreadedMotoServer


class Bucket:
    def __init__(self):
        self._server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        self._server.start()
        self.endpoint = "{}:{}".format(*self._server.get_host_and_port())
        login = {"aws_access_key_id": "key", "aws_secret_access_key": "hunter2"}
        self.s3 = boto3.client("s3", "us-east-1", endpoint_url=f"http://{self.endpoint}", **login)
        self.s3.create_bucket(Bucket="levels")

    def put(self, key, body):
        self.s3.put_object(Bucket="levels", Key=key, Body=body)

    def url(self, key, login="key:hunter2"):
        options = f"scheme=http&region=us-east-1&endpoint_override={self.endpoint}"
        return f"s3://{login}@levels/{key}?{options}"

    def close(self):
        self.s3.close()
        self._server.stop()
