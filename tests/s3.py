"""A pytest plugin with a real S3 server: SeaweedFS, whose program is `weed`."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import suppress
from urllib.request import Request, urlopen

import pytest

from deploy.servers import free_port
from tests.product import wait_until

_KEYS = {"accessKey": "crawlstream", "secretKey": "a-test-secret"}


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    if not (weed := shutil.which("weed")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("S3 output needs SeaweedFS's `weed` on the PATH.")
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": "tests", "credentials": [_KEYS], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    options += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.peers=none", "-volume.max=20", "-dir=."]
    options += [f"-{name}={port}" for name, port in ports.items()]
    server = subprocess.Popen(
        [weed, "server", *options], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )

    def has_bucket():
        assert server.poll() is None
        with suppress(OSError):
            urlopen(f"http://127.0.0.1:{ports['s3.port']}/healthz", timeout=5).close()
            bucket = Request(f"http://127.0.0.1:{ports['filer.port']}/buckets/corpora/", method="POST")
            urlopen(bucket, timeout=5).close()
            return True

    try:
        wait_until(has_bucket, 120)
        yield f"http://127.0.0.1:{ports['s3.port']}"
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def s3_out(s3_endpoint, monkeypatch, tmp_path):
    """An empty s3:// folder, with the variables that reach it."""
    for name, value in {
        "AWS_ENDPOINT_URL": s3_endpoint,
        "AWS_ACCESS_KEY_ID": _KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": _KEYS["secretKey"],
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }.items():
        monkeypatch.setenv(name, value)
    return f"s3://corpora/{secrets.token_hex(4)}"
