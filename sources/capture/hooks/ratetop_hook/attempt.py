"""One HTTP attempt, and the line that tells of it. attempt.cjs takes the same steps."""

from __future__ import annotations

import atexit
import functools
import json
import os
import re
import sys
from time import gmtime, perf_counter, strftime, time

from . import JOB, append, quietly, refusal, secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Headers = Iterable[tuple[object, object]]

MAX_VALUE = 512
MAX_URL = 2048
MAX_AWAITED = 1000
OVERLAP = 128  # of the chunks of a body, so that a name and its value are seen together
BODY_END = 16384  # how much of each end of a request's body is searched for the model

URL = re.compile(r"(\w+://)?(?:[^/?#]*@)?([^/?#]*)([^?#]*)\??([^#]*)")
encode = json.JSONEncoder(separators=(",", ":")).encode

# The attempts whose lines wait for a body: for its token counts, or for the refusal that it may name.
awaited: set[Attempt] = set()


@atexit.register
def finish_awaited() -> None:
    for attempt in list(awaited):
        attempt.finish()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=awaited.clear)


def text_of(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, (bytes, bytearray)) else str(value)


@functools.lru_cache(maxsize=8)
def job_of(script: str) -> str:
    folder, name = os.path.split(os.path.splitext(script)[0])
    if name == "__main__":
        name = os.path.basename(folder)
    return "python" if name in ("", "-", "-c", "<stdin>") else name


@functools.lru_cache(maxsize=256)
def is_kept(header: str) -> bool:
    return secret.matches("kept_header", header)


class Attempt:
    """Its line is written once, by fail, answer or finish."""

    def __init__(self, method: object, url: object, headers: Headers = ()) -> None:
        self.started = perf_counter()
        self.method, self.url = text_of(method), text_of(url)
        self.sent = {text_of(name).lower(): value for name, value in headers}
        self.number = 0  # unknown
        self.tokens: list[str] = []
        self.overlap = ""
        self.finished = False
        self.counts_tokens = False
        self.error_headers = ""
        self.kept = b""  # the start of a body that may name a refusal, or of the error that ends a stream
        self.room = 0  # how many more bytes are kept
        self.is_chunked = self.is_compressed = False  # of what is kept
        # __file__ is gone once the main thread has ended.
        script = getattr(sys.modules.get("__main__"), "__file__", None) or "".join(sys.argv[:1])
        self.line: dict[str, Any] = {"time": "", "job": JOB or job_of(script), "method": self.method}

    def is_llm(self) -> bool:
        return self.method == "POST" and secret.matches("llm_path", self.url.partition("?")[0])

    def is_graphql(self) -> bool:
        return "/graphql" in self.url and secret.matches("graphql_path", self.url.partition("?")[0])

    def restart(self) -> None:
        """Leave the wait for a connection out of the call."""
        if "status" not in self.line:
            self.started = perf_counter()

    def scan_request(self, body: object) -> None:
        """Find the model in a body that the program holds anyway."""
        if isinstance(body, (bytes, str)) and self.is_llm():
            self.find_model(text_of(body[:BODY_END]))
            self.find_model(text_of(body[-BODY_END:]))

    def scan_reply(self, chunk: bytes) -> None:
        if self.finished:
            return
        if self.room:
            self.keep(chunk)
        if self.counts_tokens:
            self.scan_completion(self.overlap + text_of(chunk))
        elif not self.room:
            self.finish()

    def keep(self, chunk: bytes) -> None:
        self.kept += chunk[: self.room]
        self.room = refusal.MAX_TEXT - len(self.kept)

    def scan_completion(self, text: str) -> None:
        self.overlap = text[-OVERLAP:]
        error = None if self.kept else secret.pattern("stream_error").search("\n" + text)
        if error:
            self.room = refusal.MAX_TEXT
            self.keep(text[error.start() :].encode("latin-1"))
        self.find_model(text)
        for name, count in secret.pattern("usage").findall(text):
            self.line.setdefault("usage", {})[name] = int(count)
        self.stamp()

    def find_model(self, text: str) -> None:
        found = None if "model" in self.line else secret.pattern("model").search(text)
        if found:
            self.line["model"] = found[1]

    def fail(self, error: BaseException) -> None:
        """Keep only the error's type, as its message may quote the URL."""
        if "status" not in self.line:
            self.describe()
            self.line.update(status=0, error=type(error).__name__)
            self.finish()

    def answer(self, status: int, headers: Headers, is_decoded: bool = True) -> bool:
        """Return whether the line waits for the body: then scan_reply takes its chunks, and finish its end."""
        self.describe()
        kept: dict[str, str] = {}
        for raw_name, raw_value in headers:
            name = text_of(raw_name).lower()
            if status >= 400 and secret.matches("error_header", name):
                self.error_headers += text_of(raw_value)[:MAX_VALUE] + "\n"
            if is_kept(name):
                value = text_of(raw_value)
                if self.without_tokens(value) != value:  # it echoes the credential, and maybe its signature
                    continue
                kept[name] = (f"{kept[name]}, {value}" if name in kept else value)[:MAX_VALUE]
        self.line.update(status=int(status), headers=kept)
        self.counts_tokens = is_decoded and status == 200 and self.is_llm()
        if status >= 400 or (status == 200 and self.is_graphql()):
            self.room = refusal.MAX_TEXT
        if (self.counts_tokens or self.room) and len(awaited) < MAX_AWAITED:
            awaited.add(self)
            return True
        self.finish()
        return False

    def describe(self) -> None:
        self.stamp()
        line, sent = self.line, self.sent
        scheme, host, path, query = URL.findall(self.url)[0]
        path, in_path = secret.clean_path(path)
        in_headers = [secret.token_of(text_of(sent[name])) for name in secret.CREDENTIAL_HEADERS if name in sent]
        self.tokens = [token for token in (*in_headers, secret.token_in_query(query), in_path) if token]
        if query:
            path += "?" + "&".join(map(secret.clean_parameter, query.split("&")))
        url = scheme + host + self.without_tokens(path)
        line["url"] = url if len(url) <= MAX_URL else url[:MAX_URL] + secret.disguise(url)
        if self.tokens:
            line["credential"] = secret.scheme_of(text_of(sent.get("authorization", ""))) + secret.fingerprint(self.tokens[0])
        idempotency = sent.get("idempotency-key") or sent.get("x-idempotency-key")
        if idempotency:
            line["idempotency_key"] = secret.disguise(text_of(idempotency))
        number = self.stated_number() or self.number
        if number:
            line["attempt"] = number

    def stated_number(self) -> int:
        retries = text_of(self.sent.get("x-stainless-retry-count", ""))
        if retries.isdecimal():
            return int(retries) + 1
        aws = secret.pattern("aws_attempt").search(text_of(self.sent.get("amz-sdk-request", "")))
        return int(aws[1]) if aws else 0

    def without_tokens(self, text: str) -> str:
        for token in self.tokens:
            if len(token) >= 6:  # a shorter one would match ordinary text
                text = text.replace(token, "***")
        return text

    def name_refusals(self) -> None:
        body = refusal.decoded(self.kept, self.is_chunked, self.is_compressed)
        self.kept = b""
        if self.line["status"] == 200 and self.is_graphql():  # the same words in the reply's data are no refusal
            errors = secret.pattern("graphql_errors").search(body)
            body = errors[1] if errors else ""
        text = self.error_headers + body
        names = refusal.refusals_in(text) if text else []
        if names:
            self.line["matched_refusals"] = "; ".join(dict.fromkeys(names))

    def stamp(self) -> None:
        now = time()
        self.line["time"] = f"{strftime('%Y-%m-%dT%H:%M:%S', gmtime(now))}.{int(now % 1 * 1000):03d}Z"
        self.line["duration_ms"] = round((perf_counter() - self.started) * 1000, 1)

    def finish(self) -> None:
        if self.finished:
            return
        self.finished = True
        awaited.discard(self)
        if "model" in self.line:
            self.line["model"] = self.without_tokens(self.line["model"])
        if self.error_headers or self.kept:
            quietly(self.name_refusals)
        append(encode(self.line))
