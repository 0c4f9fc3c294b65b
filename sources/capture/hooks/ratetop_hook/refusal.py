"""Names the refusals of ratetop's list that a text holds. refusal.cjs takes the same steps."""

from __future__ import annotations

import functools
import re

from .secret import SHARED, pattern

MAX_TEXT = 4096  # bytes of an error that are searched: an API names the reason first
MAX_PROSE = 1024  # characters that are also searched for phrases, which costs more
NEARBY = 32  # characters between a limit and the word that says it was exceeded
DENIED_WITHIN = 16  # characters between a "not" and what it denies


def spaced(text: str) -> str:
    """Set words between spaces, however they were joined. Korean matches by syllable."""
    words = f" {' '.join(pattern('word').findall(text)).lower()} "
    return words if words.isascii() else re.sub(" (?=[가-힣])|(?<=[가-힣]) $", "", words)


@functools.lru_cache(maxsize=None)
def spellings_of(kind: str) -> dict[str, str]:
    return {spaced(spelling): name for name in SHARED[kind] for spelling in (name, name.replace(" ", ""))}


def within(kind: str, words: str) -> list[tuple[str, str]]:
    return [(text, name) for text, name in spellings_of(kind).items() if text in words]


def phrases_in(words: str) -> list[str]:
    names = []
    for text, name in within("refusals", words):
        at = words.index(text)
        if not within("denials", words[max(at - DENIED_WITHIN, 0) : at + 1]):
            names.append(name)
    for text, name in within("limits", words):
        at = words.index(text)
        around = words[max(at - NEARBY, 0) : at + len(text) + NEARBY]
        verbs = within("exceeded", around)
        if verbs and not within("denials", around):
            names.append(f"{name} {verbs[0][1]}")
    return names


def refusals_in(text: str) -> list[str]:
    """Return the list's own names, and so no text of the reply."""
    lower = text.lower()
    codes = pattern("error_code").findall(text)
    return [
        *(marker for marker in SHARED["marker_texts"] if marker in lower or marker in text),
        *(f"code {code}" for code in SHARED["marker_codes"] if code in codes),
        *phrases_in(spaced(text[:MAX_PROSE])),
    ]


def decoded(body: bytes, is_chunked: bool, is_compressed: bool) -> str:
    """Take the first bytes of a body, as they were sent."""
    if is_chunked:
        body = without_chunk_sizes(body)
    if is_compressed:
        import zlib

        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_TEXT)  # 32 detects gzip's header
        except zlib.error:
            return ""
    return body.decode(errors="replace")


def without_chunk_sizes(body: bytes) -> bytes:
    chunks = []
    while size := re.match(rb"([0-9A-Fa-f]+)[^\n]*\n", body):
        end = size.end() + int(size[1], 16)
        chunks.append(body[size.end() : end])
        body = body[end + len(b"\r\n") :]
    return b"".join(chunks)
