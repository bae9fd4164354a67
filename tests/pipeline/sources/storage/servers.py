"""An HTTP server for a folder, on loopback, which records its requests and makes faults."""

import functools
import http.server
import re
import socket
import struct
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote


class Request(NamedTuple):
    path: str
    query: str
    headers: dict
    size: int
    """The bytes of a sound answer's body."""


class _Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        name = unquote(path[1:])
        file = server.folder / name
        if file.is_dir():
            return super().do_GET()
        with server.lock:
            fault = server.faults[name].pop(0) if server.faults[name] else server.always
        status, body, headers = 200, file.read_bytes() if file.is_file() else None, {}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if body is None or isinstance(fault, int):
            status, body = fault if isinstance(fault, int) else 404, b""
        elif wanted and fault != "no ranges":
            start, last = int(wanted[1]), min(int(wanted[2]), len(body) - 1)
            start += fault == "other range"
            last = min(last, start + 99) if fault == "short ranges" else last
            status = 206 if start < len(body) else 416
            span = f"{start}-{last}" if status == 206 else "*"
            headers, body = {"Content-Range": f"bytes {span}/{len(body)}"}, body[start : last + 1]
        server.requests.append(Request(name, query, dict(self.headers), len(body)))
        self._answer(fault, status, headers, body)

    def _answer(self, fault, status, headers, body):
        if fault == "stall":
            self.server.released.wait(60)
        if fault in ("stall", "reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return
        if fault == "gather":
            self.server.gathering.wait(20)
        self.send_response(status)
        if fault == "cut chunks":
            headers["Transfer-Encoding"], body = "chunked", b"%x\r\n%b\r\n" % (9, body[:9]) * 2
        elif fault not in ("cut unsized", "unsized"):
            headers["Content-Length"] = len(body)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = fault in ("cut", "cut chunks", "cut unsized", "unsized")
        is_cut = self.close_connection and fault != "unsized"
        self.wfile.write(body[: len(body) // 2] if is_cut else body)


class FaultyServer(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), functools.partial(_Handler, directory=folder))
        self.folder, self.url = Path(folder), f"http://127.0.0.1:{self.server_port}"
        self.faults = defaultdict(list)
        """By a file's name, what its next requests meet: a status, or the name of a fault."""
        self.always = None
        """What all other requests meet."""
        self.requests, self.lock, self.released = [], threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def wait_for(self, count):
        deadline = time.monotonic() + 60
        while len(self.requests) < count:
            assert time.monotonic() < deadline, f"{len(self.requests)} of {count} requests came"
            time.sleep(0.01)
