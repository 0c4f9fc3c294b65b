"""Wraps each HTTP client below its retries and redirects, so that every attempt is seen."""

from __future__ import annotations

import contextvars
import functools
import sys

from . import quietly
from .attempt import Attempt, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import ModuleType
    from typing import Any

    Listener = Callable[..., Any]

# The attributes that hold an Attempt on a connection or a response, and mark a connection as urllib3's.
ATTEMPT = "_ratetop_attempt"
POOLED = "_ratetop_pooled"

# The attempt that httpx has handed to httpcore in this thread or task.
handed_over: contextvars.ContextVar[Attempt] = contextvars.ContextVar("ratetop_attempt")


def note_failure(failed: Listener | None, state: Any, error: BaseException) -> None:
    if state is not None:
        quietly(failed, state, error)
    if error.__traceback__:  # the program's traceback is to show no frame of the hook's
        error.__traceback__ = error.__traceback__.tb_next


def watch(cls: type, name: str, before: Listener, after: Listener | None = None, failed: Listener | None = None) -> None:
    """Show a method's arguments to before. What that returns goes to after with the result, or to failed with the error."""
    method = getattr(cls, name)

    @functools.wraps(method)
    def watched(*args: Any, **kwargs: Any) -> Any:
        state = quietly(before, *args, **kwargs)
        try:
            result = method(*args, **kwargs)
        except BaseException as error:
            note_failure(failed, state, error)
            raise
        if after and state is not None:
            quietly(after, state, result)
        return result

    setattr(cls, name, watched)


def watch_async(cls: type, name: str, before: Listener, after: Listener | None = None, failed: Listener | None = None) -> None:
    method = getattr(cls, name)

    @functools.wraps(method)
    async def watched(*args: Any, **kwargs: Any) -> Any:
        state = quietly(before, *args, **kwargs)
        try:
            result = await method(*args, **kwargs)
        except BaseException as error:  # a timeout comes as a cancellation
            note_failure(failed, state, error)
            raise
        if after and state is not None:
            quietly(after, state, result)
        return result

    setattr(cls, name, watched)


def url_of(connection: Any, target: str) -> str:
    if not target.startswith("/"):  # through a proxy
        return target
    host = getattr(connection, "_tunnel_host", None) or connection.host
    port = getattr(connection, "_tunnel_port", None) or connection.port
    scheme = "https" if connection.default_port == 443 else "http"
    host = f"[{host}]" if ":" in host and not host.startswith("[") else host
    return f"{scheme}://{host}{'' if port == connection.default_port else f':{port}'}{target}"


class ScanningFile:
    """Shows an attempt the bytes of a reply as http.client reads them for the program."""

    def __init__(self, file: Any, attempt: Attempt) -> None:
        self.file, self.attempt = file, attempt

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)

    def scanned(self, chunk: Any) -> Any:
        quietly(self.attempt.scan_reply, chunk)
        return chunk

    def read(self, *args: Any) -> Any:
        return self.scanned(self.file.read(*args))

    def read1(self, *args: Any) -> Any:
        return self.scanned(self.file.read1(*args))

    def readline(self, *args: Any) -> Any:
        return self.scanned(self.file.readline(*args))

    def readinto(self, buffer: Any) -> Any:
        count = self.file.readinto(buffer)
        self.scanned(memoryview(buffer)[: count or 0])
        return count

    def close(self) -> None:
        self.file.close()
        quietly(self.attempt.finish)


def buffered_in(file: Any) -> Any:
    """Return what came with the headers. With nothing buffered, peek would wait for the socket, so that is cut off."""
    shadowing = vars(file.raw)
    shadowing["readinto"] = lambda _buffer: None
    try:
        return file.peek()
    finally:
        del shadowing["readinto"]


def scan_body(attempt: Attempt, response: Any) -> None:
    """Write the line now if the whole body has come, as a program may sleep on a refusal and never read it."""
    attempt.is_chunked = response.chunked
    attempt.is_compressed = response.getheader("content-encoding", "identity") != "identity"
    arrived = quietly(buffered_in, response.fp) or b""
    is_whole = (
        arrived.endswith(b"0\r\n\r\n") if response.chunked else response.length is not None and len(arrived) >= response.length
    )
    if is_whole or response.fp is None:
        attempt.scan_reply(arrived)
        attempt.finish()
    else:
        response.fp = ScanningFile(response.fp, attempt)


def wrap_http_client(module: ModuleType) -> None:
    """Cover urllib, urllib3 and requests."""

    def begin(connection: Any, method: str, url: str, *_: Any, **__: Any) -> None:
        if POOLED not in vars(connection):
            vars(connection)[ATTEMPT] = Attempt(method, url_of(connection, url or "/"))

    def add_header(connection: Any, header: object, value: object, *_: Any) -> None:
        vars(connection)[ATTEMPT].sent[text_of(header).lower()] = value

    def send(connection: Any, message_body: object = None, **_: Any) -> Any:
        vars(connection)[ATTEMPT].scan_request(message_body)
        return connection

    def answer(connection: Any, response: Any) -> None:
        attempt = vars(connection).pop(ATTEMPT)
        if attempt.answer(response.status, response.msg.raw_items(), is_decoded=False):
            scan_body(attempt, response)

    def fail(connection: Any, error: BaseException) -> None:
        # urllib3 goes on after some errors, so its own wrapper tells of failures.
        if POOLED not in vars(connection):
            vars(connection).pop(ATTEMPT).fail(error)

    watch(module.HTTPConnection, "putrequest", begin)
    watch(module.HTTPConnection, "putheader", add_header)
    watch(module.HTTPConnection, "endheaders", send, failed=fail)
    watch(module.HTTPConnection, "getresponse", lambda connection: connection, answer, fail)


def wrap_urllib3(module: ModuleType) -> None:
    """Add what http.client cannot see: a TLS connection that fails, and the number of a retry."""

    def begin(_pool: Any, connection: Any, method: str, url: str, *_: Any, **options: Any) -> Any:
        attempt = Attempt(method, url_of(connection, url), (options.get("headers") or {}).items())
        attempt.scan_request(options.get("body"))
        # urllib3 1 keeps them in urlopen, which lies under quietly and the wrapper.
        retries = options.get("retries") or sys._getframe(3).f_locals.get("retries")
        failures = sum(1 for earlier in getattr(retries, "history", ()) if not earlier.redirect_location)
        if failures:  # a first try of urllib3's may be a retry of the program's
            attempt.number = failures + 1
        vars(connection).update({ATTEMPT: attempt, POOLED: True})
        return connection

    def end(connection: Any, _response: Any) -> None:
        del vars(connection)[POOLED]

    def fail(connection: Any, error: BaseException) -> None:
        del vars(connection)[POOLED]
        vars(connection).pop(ATTEMPT).fail(error)

    watch(module.HTTPConnectionPool, "_make_request", begin, end, fail)


class ScanningDecoder:
    """Shows an attempt the chunks of a reply as httpx decodes them for the program."""

    def __init__(self, decoder: Any, attempt: Attempt) -> None:
        self.decoder, self.attempt = decoder, attempt

    def __getattr__(self, name: str) -> Any:
        return getattr(self.decoder, name)

    def decode(self, data: bytes) -> Any:
        decoded = self.decoder.decode(data)
        if not isinstance(decoded, bytes):  # httpx2 decodes in pieces
            return self.scan_each(decoded)
        quietly(self.attempt.scan_reply, decoded)
        return decoded

    def scan_each(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            quietly(self.attempt.scan_reply, chunk)
            yield chunk


def wrap_httpx(module: ModuleType) -> None:
    def begin(_transport: Any, request: Any) -> Attempt:
        attempt = Attempt(request.method, request.url, request.headers.raw)
        attempt.scan_request(getattr(request, "_content", None))
        handed_over.set(attempt)
        return attempt

    def answer(attempt: Attempt, response: Any) -> None:
        if attempt.answer(response.status_code, response.headers.raw):
            vars(response)[ATTEMPT] = attempt
            response._decoder = ScanningDecoder(response._get_content_decoder(), attempt)

    def close(response: Any) -> None:
        if ATTEMPT in vars(response):
            vars(response).pop(ATTEMPT).finish()
            if isinstance(response._decoder, ScanningDecoder):
                response._decoder = response._decoder.decoder

    watch(module.HTTPTransport, "handle_request", begin, answer, Attempt.fail)
    watch_async(module.AsyncHTTPTransport, "handle_async_request", begin, answer, Attempt.fail)
    watch(module.Response, "close", close)
    watch_async(module.Response, "aclose", close)


def wrap_httpcore(module: ModuleType) -> None:
    """Start the clock anew once the pool of httpx has given the request a connection, or a stream of HTTP/2."""

    def restart(*_: Any, **__: Any) -> None:
        handed_over.get().restart()

    for name, method in (
        ("HTTPConnection", "_connect"),
        ("HTTP11Connection", "_send_request_headers"),
        ("HTTP2Connection", "_send_request_headers"),  # which is missing without the h2 package
    ):
        quietly(watch, getattr(module, name, None), method, restart)
        quietly(watch_async, getattr(module, "Async" + name, None), method, restart)


def wrap_aiohttp(module: ModuleType) -> None:
    by_stream: dict[object, Attempt] = {}  # a stream has slots, and so no room for an attribute

    def connect(_connector: Any, req: Any, *_: Any, **__: Any) -> Any:
        return Attempt(req.method, req.url, req.headers.items())

    def begin(response: Any, *_: Any, **__: Any) -> Attempt:
        return Attempt(response.method, response.url, response.request_info.headers.items())

    def answer(attempt: Attempt, response: Any) -> None:
        if not attempt.answer(response.status, response.raw_headers):
            return
        stream = response.content
        by_stream[stream] = attempt
        for chunk in getattr(stream, "_buffer", ()):  # these came with the headers
            attempt.scan_reply(chunk)
        if stream.is_eof():
            end(stream)

    def feed(stream: Any, data: bytes, *_: Any) -> None:
        if stream in by_stream:
            by_stream[stream].scan_reply(data)

    def end(stream: Any, *_: Any, **__: Any) -> None:
        if stream in by_stream:
            by_stream.pop(stream).finish()

    watch(module.StreamReader, "feed_data", feed)
    watch(module.StreamReader, "feed_eof", end)
    watch(module.StreamReader, "set_exception", end)
    for name in ("release", "close", "__del__"):
        watch(module.ClientResponse, name, lambda response: end(response.content))
    watch_async(module.BaseConnector, "connect", connect, failed=Attempt.fail)
    watch_async(module.ClientResponse, "start", begin, answer, Attempt.fail)
