"""A server on this machine that speaks the chat API, and misbehaves as a test tells it to."""

import json
import threading
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    """One request as it arrived."""

    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def _parts(self):
        (message,) = self.body["messages"]
        return message["content"]

    @property
    def pictures(self):
        urls = (part["image_url"]["url"] for part in self._parts if part["type"] == "image_url")
        return [b64decode(url.removeprefix("data:image/jpeg;base64,")) for url in urls]

    @property
    def text(self):
        (text,) = (part["text"] for part in self._parts if part["type"] == "text")
        return text


def completion(text, finish_reason="stop", **message):
    choice = {"message": {"content": text, **message}, "finish_reason": finish_reason}
    return {"model": "scripted-1", "choices": [choice]}


def responds(status, document=None, **headers):
    """What a script returns for anything but a plain reply."""

    def respond(handler):
        body = document if isinstance(document, bytes) else json.dumps(document).encode()
        handler.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return respond


def hangs(handler):
    handler.server.closing.wait()


def trickles(handler):
    responds(200, b"", Content_Length=10_000)(handler)
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b" ")


def hangs_up(handler):
    """Closes the connection without a word."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["Content-Length"])
        seen = Seen(self.path, dict(self.headers), self.rfile.read(length))
        if len(seen.raw) < length:  # The client has given up.
            return
        with self.server.lock:
            self.server.seen.append(seen)
            number = len(self.server.seen)
        reply = self.server.script(number, seen)
        with suppress(ConnectionError):
            (responds(200, completion(reply)) if isinstance(reply, str) else reply)(self)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`script` gets each request's number, from 1, and the request. It returns the reply."""

    request_queue_size = 64

    def __init__(self, script=lambda number, seen: "Preparation"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.seen = script, []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.die()

    def die(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
