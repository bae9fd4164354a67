"""Servers on loopback. No client is left to look for credentials or for a server of its own."""

import itertools
import logging
import os
from typing import NamedTuple

import pytest

from dalliance.pipeline.sources.storage import client
from tests.pipeline.sources.storage.servers import FaultyServer

_buckets = itertools.count()


class Remote(NamedTuple):
    url: str
    options: dict


@pytest.fixture(autouse=True)
def _isolated(monkeypatch):
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setattr(client, "_PAUSES", (0.001,) * 4)


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def server(data):
    server = FaultyServer(data)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def on_s3(s3_endpoint, data):
    """Return a function that copies `data` into a new bucket, with a marker for an empty folder."""
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    def upload():
        store, bucket = s3_backends[DEFAULT_ACCOUNT_ID]["aws"], f"bucket{next(_buckets)}"
        store.create_bucket(bucket, "us-east-1")
        for path in data.rglob("*"):
            key = f"set/{path.relative_to(data).as_posix()}"
            if path.is_file():
                store.put_object(bucket, key, path.read_bytes())
            elif not any(path.iterdir()):
                store.put_object(bucket, f"{key}/", b"")
        options = {"key": "made-up-key", "secret": "made-up-secret", "endpoint_url": s3_endpoint}
        return Remote(f"s3://{bucket}/set", options)

    return upload


@pytest.fixture(params=["http", "s3"])
def publish(request):
    """Return a function that puts `data` on each kind of server."""
    if request.param == "s3":
        return request.getfixturevalue("on_s3")
    url = request.getfixturevalue("server").url
    return lambda: Remote(url, {})
