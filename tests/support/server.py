"""A server of files on loopback, which speaks enough HTTP and S3 for GDAL and can misbehave.

    with Server(tmp_path) as server:
        server.fault = lambda request: 500 if request.start > 0 else None
        fails(1, "run", "-e", "invert", server.url("a.tif"), "-o", out, env=server.env)
        assert len(server.requests) < 10

With `server.env`, s3://bucket/a.tif, gs://bucket/a.tif and az://bucket/a.tif are that file too.
It needs only the standard library, so the benchmarks use it as well.
"""

import contextlib
import email.utils
import os
import re
import socket
import struct
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

S3_CODES = {403: "AccessDenied", 404: "NoSuchKey"}
STALL_SECONDS = 60


@dataclass
class Request:
    method: str
    name: str  # of the file, within the folder
    query: str
    headers: dict[str, str]  # by their names in lower case
    start: int = 0
    sent: int = 0  # bytes of the file


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def log_message(self, *_: Any) -> None:
        pass

    def reply(self, status: int, headers: dict[str, object], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def refuse(self, status: int) -> None:
        """As S3 does, the page repeats the request's credentials."""
        echo = f"{self.path} {self.headers}".replace("&", "&amp;")
        code = S3_CODES.get(status, "InternalError")
        page = f'<?xml version="1.0"?><Error><Code>{code}</Code><Message>{echo}</Message></Error>'
        self.reply(status, {}, page.encode())

    def send_file(self, file: BinaryIO, request: Request, fault: object) -> None:
        facts = os.fstat(file.fileno())
        size = end = facts.st_size
        headers: dict[str, object] = {}
        if fault != "no version":
            headers["ETag"] = f'"{facts.st_mtime_ns:x}"'
            headers["Last-Modified"] = email.utils.formatdate(facts.st_mtime, usegmt=True)
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("range", ""))
        start, status = 0, 200
        if wanted and fault != "no ranges":
            start = int(wanted[1]) if wanted[1] else max(size - int(wanted[2]), 0)
            end = min(int(wanted[2]) + 1, size) if wanted[1] and wanted[2] else size
            if start >= size:
                self.reply(416, {**headers, "Content-Range": f"bytes */{size}"})
                return
            start = 0 if fault == "wrong range" else start
            end = start + min(end - int(wanted[1]), size) if fault == "wrong range" else end
            headers["Content-Range"], status = f"bytes {start}-{end - 1}/{size}", 206
        self.reply(status, {**headers, "Content-Length": end - start})
        if self.command == "GET":
            count = (end - start) // (2 if fault in ("short", "reset", "stall midway") else 1)
            request.sent = count
            if count:
                self.connection.sendfile(file, start, count)

    def answer(self, request: Request) -> None:
        fault = self.server.fault(request)
        path = self.server.folder / request.name
        if isinstance(fault, int):
            self.refuse(fault)
        elif isinstance(fault, str) and fault.startswith("http://"):
            self.reply(302, {"Location": fault})
        elif ".." in Path(request.name).parts or not path.is_file():
            self.refuse(404)
        elif fault != "stall":
            with path.open("rb") as file:
                self.send_file(file, request, fault)
        if fault in ("stall", "stall midway"):
            self.server.closing.wait(STALL_SECONDS)
        if fault == "reset":
            linger = struct.pack("ii", 1, 0)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            self.rfile.close()
            self.connection.close()
        self.close_connection |= fault in ("short", "reset", "stall", "stall midway")

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        name = re.sub("^/(account/)?(bucket/)?/*", "", unquote(path))
        headers = {key.lower(): value for key, value in self.headers.items()}
        start = re.match(r"bytes=(\d+)", headers.get("range", ""))
        request = Request(self.command, name, query, headers, int(start[1]) if start else 0)
        with self.server.counting(request):
            time.sleep(self.server.delay)
            self.answer(request)

    do_HEAD = do_GET


class Server(ThreadingHTTPServer):
    """`fault` is asked of each request. It returns None, a status, a URL to redirect to, or one of
    "no ranges", "wrong range", "no version", "short", "reset", "stall" and "stall midway"."""

    request_queue_size = 128

    def __init__(self, folder: Path, delay: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.delay = Path(folder), delay
        self.fault: Callable[[Request], int | str | None] = lambda _: None
        self.requests: list[Request] = []
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self) -> None:
        """The base class would look up the host's name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, *_: Any) -> None:
        """A client may hang up whenever it likes."""

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    @contextlib.contextmanager
    def counting(self, request: Request) -> Any:
        with self.lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            yield
        finally:
            with self.lock:
                self.in_flight -= 1

    def url(self, name: object = "") -> str:
        return f"http://{self.host}/{name}"

    @property
    def sent(self) -> int:
        return sum(request.sent for request in self.requests)

    @property
    def env(self) -> dict[str, str | None]:
        """Changes to the environment, where None removes a variable. They lead every store, and
        every search for credentials, to this server, and keep the user's own settings out."""
        own = re.compile(r"(AWS|AZURE|GS|GOOGLE|GDAL_HTTP|CPL)_.*|.*_proxy", re.IGNORECASE)
        here = self.url().rstrip("/")
        return {name: None for name in os.environ if own.fullmatch(name)} | {
            "GDAL_CONFIG_FILE": os.devnull,
            "GDAL_HTTP_NETRC": "NO",
            "GDAL_HTTP_RETRY_DELAY": "0.01",
            "AWS_S3_ENDPOINT": self.host,
            "AWS_HTTPS": "NO",
            "AWS_VIRTUAL_HOSTING": "FALSE",
            "AWS_ACCESS_KEY_ID": "SECRETid",
            "AWS_SECRET_ACCESS_KEY": "SECRETkey",
            "AWS_SESSION_TOKEN": "SECRETtoken",
            "AWS_CONFIG_FILE": os.devnull,
            "CPL_AWS_CREDENTIALS_FILE": os.devnull,
            "CPL_AWS_EC2_API_ROOT_URL": here,
            "CPL_AWS_STS_ROOT_URL": here,
            "CPL_GS_ENDPOINT": f"{here}/",
            "GS_ACCESS_KEY_ID": "SECRETid",
            "GS_SECRET_ACCESS_KEY": "SECRETkey",
            "CPL_GS_CREDENTIALS_FILE": os.devnull,
            "CPL_GCE_SKIP": "YES",
            "CPL_GCE_CREDENTIALS_URL": here,
            "AZURE_STORAGE_CONNECTION_STRING": "DefaultEndpointsProtocol=http;AccountName=account;"
            f"AccountKey=SECRETAA;BlobEndpoint={here}/account",
            "CPL_AZURE_VM_API_ROOT_URL": here,
        }
