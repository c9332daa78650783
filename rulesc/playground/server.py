"""Serves the page to this machine's own browser, and to no other site that the browser has open."""

import asyncio
import json
import socket
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from rulesc import limits
from rulesc.playground.messages import Message
from rulesc.playground.replies import REPLIES, reply
from rulesc.playground.workspace import Workspace

LOOPBACK = "127.0.0.1"
REQUEST_BYTES = limits.FILE_BYTES
_PAGE = Path(__file__).with_name("page")
# The system's own table of media types is often wrong about JavaScript on Windows.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Rules may nest deeper than the stack that some systems give a thread.
_STACK_BYTES = 128 * 1024 * 1024
_SECONDS_BETWEEN_LOOKS = 0.05


class _Unwanted(Exception):
    """Nobody is waiting for this work any more."""


def _guarded(app: ASGIApp, port: int) -> ASGIApp:
    """Checking `Host` stops a site that points its own name at this machine."""
    hosts = {name + ending for name in (LOOPBACK, "localhost") for ending in [f":{port}", *[""] * (port == 80)]}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                MutableHeaders(scope=event).update(_HEADERS)
            await send(event)

        headers = Headers(scope=scope)
        own_origin = f"http://{headers.get('host')}"
        is_ours = (
            headers.get("host") in hosts
            and headers.get("origin", own_origin) == own_origin
            and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        )
        refusal = PlainTextResponse(f"Open http://{LOOPBACK}:{port}/ from the address bar.", 403)
        await (app if is_ours else refusal)(scope, receive, send_with_headers)

    return guard


async def _read(request: Request) -> Message:
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "a request is JSON")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > REQUEST_BYTES:
            raise HTTPException(413, f"this is past the limit of {REQUEST_BYTES >> 20} MiB of unsaved text")
    try:
        return Message.read(json.loads(body))
    except (ValueError, RecursionError) as failure:
        raise HTTPException(400, str(failure)) from None


def application(workspace: Workspace, port: int, is_closing: Callable[[], bool]) -> ASGIApp:
    page = {path.name: path for path in _PAGE.iterdir() if path.suffix in _MEDIA_TYPES}

    async def page_file(request: Request) -> Response:
        if (path := page.get(request.path_params.get("name", "index.html"))) is None:
            raise HTTPException(404)
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    async def api(request: Request) -> Response:
        if (kind := request.path_params["kind"]) not in REPLIES:
            raise HTTPException(404)
        is_dropped = False

        def progress(fraction: float) -> None:
            if is_dropped or is_closing():
                raise _Unwanted

        try:
            work = asyncio.create_task(asyncio.to_thread(reply, kind, workspace, await _read(request), progress))
            # The page hangs up on a question as soon as it has a newer one.
            while not (await asyncio.wait([work], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
                is_dropped = await request.is_disconnected()
            return Response(json.dumps(work.result()), media_type="application/json")
        except _Unwanted, ClientDisconnect:
            raise HTTPException(503, "the playground has stopped") from None

    routes = [Route("/", page_file), Route("/{name}", page_file), Route("/api/{kind}", api, methods=["POST"])]
    return _guarded(Starlette(routes=routes), port)


def listen(port: int) -> socket.socket:
    return socket.create_server((LOOPBACK, port))


def serve(workspace: Workspace, listener: socket.socket) -> None:
    """Runs until it is interrupted."""
    threading.stack_size(_STACK_BYTES)
    app = application(workspace, listener.getsockname()[1], lambda: server.should_exit)
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False, interface="asgi3")
    server: uvicorn.Server = uvicorn.Server(config)
    server.run([listener])
