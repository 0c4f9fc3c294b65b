"""Wraps each HTTP client below its retries and redirects, so that every attempt is seen."""

from __future__ import annotations

import functools
import sys

from .attempt import Attempt, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    Listener = Callable[..., Any]

# The attributes that hold an Attempt on a connection or a response, and mark a connection as urllib3's.
ATTEMPT = "_ratetop_attempt"
POOLED = "_ratetop_pooled"


def quietly(listener: Listener | None, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return listener(*args, **kwargs) if listener else None
    except Exception:  # the call goes unrecorded
        return None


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
        vars(connection).pop(ATTEMPT).answer(response.status, response.msg.raw_items())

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
        chunk = self.decoder.decode(data)
        quietly(self.attempt.scan_reply, chunk)
        return chunk


def wrap_httpx(module: ModuleType) -> None:
    def begin(_transport: Any, request: Any) -> Attempt:
        attempt = Attempt(request.method, request.url, request.headers.raw)
        attempt.scan_request(getattr(request, "_content", None))
        return attempt

    def answer(attempt: Attempt, response: Any) -> None:
        if attempt.answer(response.status_code, response.headers.raw, hasattr(response, "_get_content_decoder")):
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


def wrap_aiohttp(module: ModuleType) -> None:
    def connect(_connector: Any, req: Any, *_: Any, **__: Any) -> Any:
        return Attempt(req.method, req.url, req.headers.items())

    def begin(response: Any, *_: Any, **__: Any) -> Attempt:
        return Attempt(response.method, response.url, response.request_info.headers.items())

    def answer(attempt: Attempt, response: Any) -> None:
        attempt.answer(response.status, response.raw_headers)

    watch_async(module.BaseConnector, "connect", connect, failed=Attempt.fail)
    watch_async(module.ClientResponse, "start", begin, answer, Attempt.fail)
