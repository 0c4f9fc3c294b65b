"""Finds credentials as ratetop does, and takes what may be secret out of a URL."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re

from . import SALT

with open(os.path.join(os.path.dirname(__file__), os.pardir, "patterns.json"), encoding="utf-8") as file:
    SHARED = json.load(file)
CREDENTIAL_HEADERS: list[str] = SHARED["credential_headers"]


@functools.lru_cache(maxsize=None)
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(SHARED["patterns"][name], re.ASCII)


def matches(name: str, text: str) -> bool:
    return pattern(name).search(text) is not None


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def disguise(text: str) -> str:
    """Keep equal values equal within a run, so retries can be told. The salt is never written."""
    return sha256(SALT + text)[:16]


def fingerprint(token: str) -> str:
    return token if matches("fingerprint", token) else "tok-" + sha256(token)[:8]


def scheme_of(authorization: str) -> str:
    """Keep only a known scheme, as another first word may be part of the secret."""
    word = authorization.strip().partition(" ")[0]
    return word + " " if matches("scheme", word.lower()) and token_of(authorization) else ""


@functools.lru_cache(maxsize=256)
def token_of(credential: str) -> str:
    """Take the steps of secret.Token in ratetop."""
    token = credential.strip()
    if matches("mask_word", token.lower()):
        return ""
    if " " in token:
        token = token.partition(" ")[2].strip()
        signed = pattern("signed_key").search(token) if "," in token else None
        if signed:
            token = signed[1]
    if matches("masked", token) or matches("mask_word", token.lower()) or matches("scheme", token.lower()):
        return ""
    return token


def token_in_query(query: str) -> str:
    """Take the steps of secret.InParameter, up to the first credential."""
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if len(value) < 6 or not token_of(value):
            continue
        likely = matches("prefixed", value) or matches("long_mixed", value)
        if matches("credential_parameter", name.lower()) or (likely and matches("doubtful_parameter", name.lower())):
            return token_of(value)
    return ""


@functools.lru_cache(maxsize=256)
def clean_path(path: str) -> tuple[str, str]:
    """Return the path without its secrets, and the token that secret.InPath would find."""
    found = pattern("path_token").search(path)
    token = "".join(found.groups("")) if found else ""
    segments = (path.replace(token, disguise(token)) if token else path).split("/")
    for i, segment in enumerate(segments):
        if matches("prefixed", segment):
            token = token or segment
            segments[i] = disguise(segment)
        elif matches("opaque_segment", segment) and not matches("model_folder", segments[i - 1]):
            segments[i] = disguise(segment)
    return "/".join(segments), token


@functools.lru_cache(maxsize=256)
def clean_parameter(pair: str) -> str:
    """Disguise all but a plain value. The stars tell ratetop that it is masked, and so no credential."""
    name, equals, value = pair.partition("=")
    if not equals:
        return name if matches("plain_value", name) else "**" + disguise(name)
    if not matches("plain_value", value) or matches("secret_parameter", name.lower()):
        value = "**" + disguise(value)
    return f"{name if matches('plain_name', name) else disguise(name)}={value}"
