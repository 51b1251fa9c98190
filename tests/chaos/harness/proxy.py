"""The `links` service: one TCP proxy for each pair of a client and a node. It imports nothing of the harness.

proxy.py LISTEN_HOST ROUTES, where ROUTES is a JSON object of link names and [host, port]. A line of JSON on the socket
`control` gives each link's one-way delay in seconds, null for a cut. The answer gives each link's port.
"""

import asyncio
import contextlib
import json
import random
import sys
from asyncio import StreamReader, StreamWriter

CHUNK_BYTES = 65536
CHUNKS_IN_FLIGHT = 256

Chunks = asyncio.Queue[tuple[float, bytes]]


class Link:
    """A cut link is silent. As with TCP, what was sent into it arrives once it is mended."""

    def __init__(self, host: str, port: int) -> None:
        self._host = host
        self._port = port
        self._delay = 0.0
        self._whole = asyncio.Event()
        self._whole.set()
        self._connections: set[asyncio.Task[object] | None] = set()  # The loop keeps only weak references.

    def set_delay(self, delay: float | None) -> None:
        self._delay = delay or 0.0
        if delay is None:
            self._whole.clear()
        else:
            self._whole.set()

    async def serve(self, from_client: StreamReader, to_client: StreamWriter) -> None:
        self._connections.add(asyncio.current_task())
        with contextlib.closing(to_client), contextlib.suppress(OSError, asyncio.TimeoutError):
            await self._whole.wait()
            from_node, to_node = await asyncio.wait_for(asyncio.open_connection(self._host, self._port), 2)
            await asyncio.gather(self._carry(from_client, to_node), self._carry(from_node, to_client))
        self._connections.remove(asyncio.current_task())

    async def _carry(self, source: StreamReader, sink: StreamWriter) -> None:
        chunks = Chunks(CHUNKS_IN_FLIGHT)
        receiving = asyncio.create_task(self._receive(source, chunks))
        with contextlib.closing(sink), contextlib.suppress(OSError):
            while True:
                due, data = await chunks.get()
                if (early := due - asyncio.get_running_loop().time()) > 0:
                    await asyncio.sleep(early)
                await self._whole.wait()
                if not data:
                    break
                sink.write(data)
                await sink.drain()
        receiving.cancel()

    async def _receive(self, source: StreamReader, chunks: Chunks) -> None:
        with contextlib.suppress(OSError):
            while data := await source.read(CHUNK_BYTES):
                await chunks.put((asyncio.get_running_loop().time() + (self._delay * random.uniform(1, 1.5)), data))
        await chunks.put((0, b""))


async def serve(listen_host: str, routes: dict[str, tuple[str, int]]) -> None:
    links = {name: Link(*node) for name, node in routes.items()}
    servers = {name: await asyncio.start_server(link.serve, listen_host, 0) for name, link in links.items()}
    ports = {name: server.sockets[0].getsockname()[1] for name, server in servers.items()}

    async def obey(reader: StreamReader, writer: StreamWriter) -> None:
        for name, delay in json.loads(await reader.readline()).items():
            links[name].set_delay(delay)
        writer.write(json.dumps(ports).encode())
        writer.close()

    await (await asyncio.start_unix_server(obey, "control")).serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1], json.loads(sys.argv[2])))
