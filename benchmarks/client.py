"""A light HTTP client. It shares the cores with the server, and a full one would take them."""

import asyncio
import json
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

PATIENCE_S = 60
_PIECE_BYTES = 1 << 20


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    # If the body is long, only its last piece is kept.
    body: bytes


class Client:
    """One connection to a port of this machine. Like a browser, it follows redirects."""

    def __init__(self, port: int, cookie: str = "") -> None:
        self.port, self.path = port, "/"
        self.headers = {"Host": f"127.0.0.1:{port}", "Cookie": cookie}

    async def connect(self) -> None:
        self._reader, self._writer = await asyncio.open_connection(
            "127.0.0.1", self.port, limit=_PIECE_BYTES
        )

    def close(self) -> None:
        self._writer.close()

    async def get(self, path: str) -> Reply:
        return await self._request("GET", path)

    async def post_json(self, path: str, values: dict[str, object]) -> Reply:
        return await self._request("POST", path, "application/json", json.dumps(values))

    async def post_form(self, path: str, values: dict[str, object]) -> Reply:
        kind = "application/x-www-form-urlencoded"
        return await self._request("POST", path, kind, urlencode(values))

    async def _request(self, method: str, path: str, kind: str = "", body: str = "") -> Reply:
        self.path = path
        head = f"{method} {path} HTTP/1.1\r\n"
        head += "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        if body:
            head += f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
        self._writer.write(f"{head}\r\n{body}".encode())
        async with asyncio.timeout(PATIENCE_S):
            reply = await self._reply()
        if "location" in reply.headers:
            return await self.get(urlsplit(reply.headers["location"]).path)
        assert reply.status == 200, (path, reply)
        return reply

    async def _reply(self) -> Reply:
        first, *lines = (await self._reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (x.partition(": ") for x in lines)}
        if headers.get("transfer-encoding") == "chunked":
            body = await self._reader.readuntil(b"0\r\n\r\n")
        else:
            body, left = b"", int(headers["content-length"])
            while left:
                body = await self._reader.read(left)
                assert body, "the server closed the connection"
                left -= len(body)
        return Reply(int(first.split()[1]), headers, body)
