"""Serves a folder on loopback as a distant, busy server would. It prints its port."""

import asyncio
import functools
import random
import sys
from pathlib import Path

DELAY, REFUSED = 0.05, 0.05  # seconds, and the share of requests that are answered with 503


async def serve(folder: Path) -> None:
    rng = random.Random(0)

    @functools.cache
    def response(name: str) -> bytes:
        body = (folder / name).read_bytes()
        return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)

    class Connection(asyncio.Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:
            self.transport, self.request = transport, b""

        def data_received(self, data: bytes) -> None:
            self.request += data
            if self.request.endswith(b"\r\n\r\n"):
                answer = response(self.request.split()[1].decode().rpartition("/")[2])
                if rng.random() < REFUSED:
                    answer = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n"
                self.request = b""
                loop.call_later(DELAY, self.send, answer)

        def send(self, answer: bytes) -> None:
            if not self.transport.is_closing():
                self.transport.write(answer)

    loop = asyncio.get_running_loop()
    server = await loop.create_server(Connection, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1])))
