"""What servers and networks do wrong, and what must never be shown."""

import logging
import socket
import threading
import traceback
from collections import Counter
from types import SimpleNamespace

import pytest

from dalliance import BadFileError, fn
from dalliance.pipeline.sources.storage.files import read_bytes
from dalliance.pipeline.sources.storage.urls import Url
from tests.pipeline.sources.storage.data_sets import (
    content,
    first_outputs,
    write,
    write_archives,
    write_numbered,
)
from tests.running import make, python

pytestmark = pytest.mark.storage
FOUR = [content(k) for k in range(4)]


def numbered(url, count=4, options=None, **settings):
    files = f"{url}/{{0000..{count - 1:04}}}.jpg"
    return make(lambda: fn.readers.file(files=files, storage_options=options), **settings)


def as_s3(server):
    """Return options under which the server's folders are buckets."""
    return {"key": "made-up-key", "secret": "made-up-secret", "endpoint_url": server.url}


@pytest.mark.parametrize(
    "fault", [408, 429, 500, 502, 503, "reset", "cut", "cut chunks", "cut unsized", "stall"]
)
def test_a_passing_fault_changes_nothing(data, server, fault):
    import aiohttp

    write_numbered(data, 4)
    server.faults["0002.jpg"] = [fault, None, fault]
    options = {"client_kwargs": {"timeout": aiohttp.ClientTimeout(sock_read=1)}}
    assert first_outputs(numbered(server.url, options=options)) == FOUR
    server.faults["0002.jpg"] = [fault, fault]
    assert read_bytes(Url(f"{server.url}/0002.jpg", options), 50, 200) == FOUR[2][50:250]
    assert not server.faults["0002.jpg"]


@pytest.mark.parametrize("fault", [408, 429, 503, "reset", "cut", "cut chunks", "cut unsized"])
def test_a_passing_fault_of_s3_changes_nothing(data, server, fault):
    write_numbered(data / "bucket", 4)
    server.faults["bucket/0002.jpg"] = [fault]
    assert first_outputs(numbered("s3://bucket", options=as_s3(server))) == FOUR
    assert not server.faults["bucket/0002.jpg"]


@pytest.mark.parametrize("fault", [429, 500, 503])
def test_s3_is_tried_again_when_botocore_has_given_up(data, server, fault):
    write_numbered(data / "bucket", 4)
    server.faults["bucket/0002.jpg"] = [fault] * 4
    options = as_s3(server) | {"config_kwargs": {"retries": {"total_max_attempts": 1}}}
    assert first_outputs(numbered("s3://bucket", options=options)) == FOUR


def test_an_s3_server_that_is_down_is_tried_again():
    with socket.socket() as unopened:
        unopened.bind(("127.0.0.1", 0))
        server = SimpleNamespace(url=f"http://127.0.0.1:{unopened.getsockname()[1]}")
        options = as_s3(server) | {"config_kwargs": {"retries": {"total_max_attempts": 1}}}
        with pytest.raises(ConnectionError, match="in 5 tries: EndpointConnectionError"):
            read_bytes(Url("s3://bucket/0000.jpg", options))


@pytest.mark.filterwarnings("ignore:the server of .* ignores ranges")
@pytest.mark.parametrize(
    ("protocol", "habit"),
    [("http", habit) for habit in (None, "no ranges", "short ranges", "unsized")]
    + [("s3", None), ("s3", "no ranges")],
)
def test_a_range_is_exact_however_it_is_answered(data, server, habit, protocol):
    write_numbered(data / "bucket", 1)
    server.always = habit
    url = Url(f"{server.url}/bucket/0000.jpg", {})
    if protocol == "s3":
        url = Url("s3://bucket/0000.jpg", as_s3(server))
    for offset, length in (0, 10), (20, 250), (290, 50), (300, 5), (10, 300):
        assert read_bytes(url, offset, length) == FOUR[0][offset : offset + length]
    assert read_bytes(url) == FOUR[0]


def test_another_range_than_the_one_asked_for_is_not_taken(data, server):
    write_numbered(data, 1)
    server.always = "other range"
    with pytest.raises(ConnectionError, match="answered with another range"):
        read_bytes(Url(f"{server.url}/0000.jpg", {}), 5, 10)
    write_numbered(data / "bucket", 1)
    server.always = "short ranges"
    with pytest.raises(ConnectionError, match="ended early"):
        read_bytes(Url("s3://bucket/0000.jpg", as_s3(server)), 5, 200)


@pytest.mark.parametrize("protocol", ["http", "s3"])
def test_403_and_404_are_bad_files(data, server, protocol):
    write_numbered(data / "bucket", 7)
    url, options = ("s3:/", as_s3(server)) if protocol == "s3" else (server.url, None)
    server.faults["bucket/0001.jpg"] = [403] * 9
    with pytest.raises(BadFileError, match=r"bucket/0001\.jpg: Permission denied"):
        numbered(f"{url}/bucket", 8, options).run()
    pipe = numbered(f"{url}/bucket", 8, options, on_error="skip")
    assert first_outputs(pipe) == [content(k) for k in (0, 2, 3, 4, 5, 6)]
    assert [bad.reason for bad in pipe.errors] == ["Permission denied", "No such file or directory"]
    (data / "bucket/0001.jpg").unlink()
    remote = numbered(f"{url}/bucket", 8, options, on_error="replace")
    assert first_outputs(remote) == first_outputs(numbered(data / "bucket", 8, on_error="replace"))


def test_403_as_gcsfs_words_it_is_a_bad_file():
    import fsspec

    class Refusing(fsspec.AbstractFileSystem):
        def cat_file(self, path):
            raise OSError(f"Forbidden: {path}\nThe caller does not have access")

    fsspec.register_implementation("refusing", Refusing, clobber=True)
    with pytest.raises(BadFileError, match=r"0000\.jpg: Permission denied"):
        numbered("refusing://bucket").run()


@pytest.mark.parametrize(("fault", "reason"), [(503, "answered 503"), ("cut", "ended early")])
def test_an_outage_is_an_error_and_no_bad_file(data, server, fault, reason):
    write_numbered(data, 4)
    server.always = fault
    pipe = numbered(server.url, on_error="skip")
    with pytest.raises(ConnectionError, match=rf"0000\.jpg could not be read in 5 tries.*{reason}"):
        pipe.run()
    assert not pipe.errors
    server.always = None
    pipe.set_epoch(5)
    assert first_outputs(pipe) == FOUR


@pytest.mark.parametrize("num_threads", [1, 2])
def test_the_batch_that_met_an_outage_comes_next_and_after_a_checkpoint(data, server, num_threads):
    write_numbered(data, 12)
    server.faults["0005.jpg"] = [503] * 999
    pipe, rest = numbered(server.url, 12, num_threads=num_threads), map(content, range(4, 12))
    pipe.run()
    for _ in range(2):
        with pytest.raises(ConnectionError, match=r"0005\.jpg"):
            pipe.run()
    server.faults.clear()
    resumed = numbered(server.url, 12, checkpoint=pipe.checkpoint())
    batches = [pipe.run()[0] for _ in range(2)]
    seen = [batch.at(k).tobytes() for batch in batches for k in range(4)]
    assert seen == first_outputs(resumed) == list(rest)


def test_a_session_that_raises_for_a_status_keeps_404_a_bad_file(server):
    with pytest.raises(BadFileError, match="No such file"):
        numbered(server.url, 4, {"client_kwargs": {"raise_for_status": True}}).run()


def test_an_archive_that_has_been_cut_since_it_was_listed_is_a_bad_file(data, server):
    write_archives(data, [4])
    pipe = make(lambda: fn.readers.webdataset(paths=f"{server.url}/00.tar", ext="jpg"))
    write(data, {"00.tar": (data / "00.tar").read_bytes()[:2600]})
    with pytest.raises(BadFileError, match=r"00\.tar:s1: it is truncated"):
        pipe.run()


def test_archives_that_met_an_outage_before_their_turn_are_read_once(data, server):
    write_archives(data, [20] * 4)
    server.faults.update({"01.tar": [503] * 5, "03.tar": [503] * 5})
    arguments = {"ext": "jpg", "samples_per_archive": [20] * 4, "interleave": 2}
    pipe = make(lambda: fn.readers.webdataset(paths=f"{server.url}/{{00..03}}.tar", **arguments))
    pipe.run()
    server.wait_for(2 + 2 * 5)
    for _ in range(14):
        (batch,) = pipe.run()
    assert batch.at(3).tobytes() == content(69)
    assert Counter(request.path for request in server.requests)["01.tar"] == 5 + 1


@pytest.mark.parametrize("protocol", ["http", "s3"])
def test_close_ends_the_wait_for_a_server_that_stalls(data, server, protocol):
    write_numbered(data / "bucket", 4)
    server.always = "stall"
    url, options = ("s3:/", as_s3(server)) if protocol == "s3" else (server.url, None)
    pipe = numbered(f"{url}/bucket", 4, options, num_threads=2)
    closer = threading.Thread(target=lambda: (server.wait_for(4), pipe.close()))
    closer.start()
    with pytest.raises(RuntimeError, match="closed"):
        pipe.run()
    closer.join()
    assert len(server.requests) == 4  # none has had the time to run out and be repeated


def test_ctrl_c_ends_a_build_a_wait_and_the_program(data, server):
    write_numbered(data, 4)
    server.always = "stall"
    script = f"""
        import signal, threading
        from dalliance import fn
        from tests.running import make

        def interrupted(call):
            threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
            try:
                call()
            except KeyboardInterrupt:
                print("interrupted")

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        import aiohttp, fsspec.implementations.http
        interrupted(lambda: fn.readers.file(file_list="{server.url}/list.txt"))
        pipe = make(lambda: fn.readers.file(files="{server.url}/0000.jpg"))
        interrupted(pipe.run)
    """
    result = python(script)
    assert (result.stdout, result.stderr) == ("interrupted\n" * 2, "")
    assert len(server.requests) <= 2


def test_a_forked_child_and_its_parent_both_go_on(data, publish):
    write_numbered(data, 8)
    url, options = publish()
    script = f"""
        import os, sys
        from dalliance import fn
        from tests.pipeline.sources.storage.data_sets import content, first_outputs
        from tests.running import make

        used, unused = (
            make(lambda: fn.readers.file(file_root={url!r}, storage_options={options!r}))
            for _ in range(2)
        )
        wanted = [content(k) for k in range(8)]
        assert first_outputs(used) == wanted
        if hasattr(os, "fork") and not os.fork():
            sys.exit(first_outputs(unused) != wanted)
        assert not hasattr(os, "fork") or os.wait()[1] == 0
        assert first_outputs(used) == first_outputs(unused) == wanted
    """
    assert "Traceback" not in python(script).stderr


def test_no_credential_is_shown(data, server, caplog):
    write_numbered(data, 3)
    write_archives(data, [2])
    secret, texts = "hunter" + "2", []
    host = server.url.replace("//", f"//user:{secret}@")
    query = f"?Signature={secret}%2F"
    write(data, {"list.txt": f"{host}/0000.jpg{query} one"})
    caplog.set_level(logging.DEBUG)

    def files(names):
        return fn.readers.file(files=[f"{host}/{name}{query}" for name in names])[0]

    def failure(call):
        with pytest.raises((OSError, ValueError, TypeError)) as caught:
            call()
        texts.extend(traceback.format_exception(caught.value))

    server.faults["0001.jpg"] = [503]
    pipe = make(lambda: files(["0000.jpg", "0001.jpg", "0002.jpg", "no.jpg"]), on_error="skip")
    (batch,) = pipe.run()
    assert batch[0].source_info() == f"{server.url}/0000.jpg"
    assert {request.query for request in server.requests} == {query[1:]}
    assert all("Authorization" in request.headers for request in server.requests)
    texts += pipe.explain(), pipe.checkpoint(), repr(pipe.errors), str(pipe.replay(0, 1))
    failure(make(lambda: files(["no.jpg"])).run)
    failure(make(lambda: fn.decoders.image(files(["0000.jpg"]))).run)
    failure(lambda: fn.readers.file(file_list=f"{host}/list.txt{query}"))
    failure(lambda: fn.readers.file(file_root=[f"{host}/{query}"]))
    failure(lambda: fn.readers.file(file_root=f"{host}/no{query}"))
    failure(lambda: fn.readers.file(files=f"{host}/{{9..1}}{query}"))
    failure(lambda: fn.readers.file(files="x", storage_options=secret))
    failure(lambda: fn.readers.coco(annotations_file=f"{host}/0000.jpg{query}"))
    failure(lambda: fn.readers.webdataset(paths=f"{host}/0000.jpg{query}", ext="jpg"))
    failure(lambda: fn.readers.parquet(path=f"{host}/0000.jpg{query}", columns="x"))
    failure(lambda: fn.readers.mxnet(path=f"{host}/0000.jpg{query}"))
    for server.always in 400, 403, 503, "reset", "cut":
        failure(make(lambda: files(["0000.jpg"])).run)
    assert "trying" in caplog.text
    assert secret not in "".join([*texts, caplog.text])


def test_a_checkpoint_opens_with_new_signatures_and_on_a_local_copy(data, server):
    write_numbered(data, 8)

    def signed(root, query, **settings):
        files = [f"{root}/{k:04}.jpg{query.format(k)}" for k in range(8)]
        return make(lambda: fn.readers.file(files=files), **settings)

    pipe = signed(server.url, "?sig=a/{}")
    pipe.run()
    for root, query in (server.url, "?sig=b{}"), (data, ""):
        resumed = signed(root, query, checkpoint=pipe.checkpoint())
        assert first_outputs(resumed) == [content(k) for k in range(4, 8)]
