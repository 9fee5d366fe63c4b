"""Loopback stand-ins for GitHub and for Lambda's runtime, with which scripts/check-release runs the artifacts."""

import json
import queue
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


@dataclass
class Reply:
    body: object = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@contextmanager
def serve(answer: Callable[[str, str, Any], Reply]) -> Iterator[str]:
    """Gives the server's host and port. `answer` takes the method, the path and the JSON body."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(self.command, self.path, json.loads(sent or "null"))
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            # A function may be ended as soon as it has sent its response.
            with suppress(ConnectionError):
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = handle_any

        def log_message(self, format: str, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@dataclass
class GitHub:
    """One release, and one pull request's comments, as a workflow's token sees them."""

    release: Path
    comments: list[dict[str, Any]] = field(default_factory=list)
    is_read_only: bool = False
    damages_downloads: bool = False

    def add_comment(self, body: str, author_type: str) -> None:
        self.comments.append({"id": len(self.comments), "body": body, "user": {"type": author_type, "login": "x"}})

    def answer(self, method: str, url: str, body: Any) -> Reply:
        path, _, query = url.partition("?")
        last = path.rsplit("/", 1)[-1]
        if "/releases/download/" in path:
            file = self.release / last
            return Reply(file.read_bytes() + b"\n" * self.damages_downloads) if file.is_file() else Reply(status=404)
        if path == "/user" or (method != "GET" and self.is_read_only):
            return Reply(status=403)
        if method == "GET":
            paging = {name: int(value) for name, value in urllib.parse.parse_qsl(query)}
            return Reply(self.comments[(paging["page"] - 1) * paging["per_page"] :][: paging["per_page"]])
        if method == "POST":
            self.add_comment(body["body"], "Bot")
        else:
            self.comments[int(last)]["body"] = body["body"]
        return Reply({})


@dataclass
class LambdaRuntime:
    """Hands out `events`. What the function sends to an event's ResponseURL goes to `responses`."""

    events: queue.Queue[object] = field(default_factory=queue.Queue)
    responses: queue.Queue[Any] = field(default_factory=queue.Queue)

    def answer(self, method: str, path: str, body: Any) -> Reply:
        if path.endswith("/invocation/next"):
            headers = {
                "Lambda-Runtime-Aws-Request-Id": "invocation",
                "Lambda-Runtime-Deadline-Ms": str(int(time.time() + 900) * 1000),
                "Lambda-Runtime-Invoked-Function-Arn": "arn:aws:lambda:us-east-1:111111111111:function:stackfleet",
            }
            return Reply(self.events.get(), headers=headers)
        if method == "PUT":
            self.responses.put(body)
        return Reply({})
