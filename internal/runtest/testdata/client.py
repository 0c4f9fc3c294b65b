"""Usage: client.py CLIENT REQUESTS. Makes each request of a JSON list with one client, and prints the status and body."""

from __future__ import annotations

import asyncio
import json
import multiprocessing
import os
import subprocess
import sys
import threading


def with_urllib(url, method, headers, body):
    import urllib.error
    import urllib.request

    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, body, headers, method=method))
    except urllib.error.HTTPError as refusal:
        reply = refusal
    return reply.status, reply.read()


def with_requests(url, method, headers, body):
    import requests

    reply = requests.request(method, url, headers=headers, data=body)
    return reply.status_code, reply.content


def with_urllib3_retries(url, method, headers, body):
    import urllib3

    retries = urllib3.Retry(2, status_forcelist=[429], respect_retry_after_header=False, raise_on_status=False)
    reply = urllib3.PoolManager().request(method, url, headers=headers, retries=retries)
    return reply.status, reply.data


def with_httpx(url, method, headers, body):
    import httpx

    reply = httpx.request(method, url, headers=headers, content=body)
    return reply.status_code, reply.content


async def with_httpx_async(url, method, headers, body):
    import httpx

    async with httpx.AsyncClient() as client:
        reply = await client.request(method, url, headers=headers, content=body)
    return reply.status_code, reply.content


def with_httpx2(url: str, method: str, headers: dict[str, str], body: bytes | None) -> tuple[int, bytes]:
    import httpx2

    reply = httpx2.request(method, url, headers=headers, content=body)
    return reply.status_code, reply.content


async def with_httpx2_async(url: str, method: str, headers: dict[str, str], body: bytes | None) -> tuple[int, bytes]:
    import httpx2

    async with httpx2.AsyncClient() as client:
        reply = await client.request(method, url, headers=headers, content=body)
    return reply.status_code, reply.content


async def with_aiohttp(url, method, headers, body):
    import aiohttp

    async with aiohttp.ClientSession() as session, session.request(method, url, headers=headers, data=body) as reply:
        return reply.status, await reply.read()


def call_all(client, requests):
    for request in json.loads(requests):
        body = request["body"].encode() if "body" in request else None
        try:
            result = globals()["with_" + client](request["url"], request.get("method", "GET"), request.get("headers", {}), body)
            print(*(asyncio.run(result) if asyncio.iscoroutine(result) else result))
        except Exception as error:
            print(type(error).__name__)


if __name__ == "__main__":
    client, requests = sys.argv[1:]
    if client == "thread":
        threading.Thread(target=call_all, args=("urllib", requests)).start()
    elif client in ("fork", "spawn"):
        multiprocessing.get_context(client).Process(target=call_all, args=("urllib", requests)).start()
    elif client == "child":
        subprocess.run([sys.executable, os.path.join(os.path.dirname(__file__), "helper.py"), requests], check=True)
    else:
        call_all(client, requests)
