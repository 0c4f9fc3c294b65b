"""The Python hook of `ratetop run`: it appends a line to the capture file for each HTTP call.

This module imports next to nothing. The rest is loaded when the program imports an HTTP client.
No error in the hook may reach the program.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

CAPTURE = os.environ.get("RATETOP_CAPTURE", "")
CAP = int(os.environ.get("RATETOP_CAP", "0"))
JOB = os.environ.get("RATETOP_JOB", "")
SALT = os.environ.get("RATETOP_SALT", "")

# The function in clients.py that wraps each module.
WRAPPERS = {
    "http.client": "wrap_http_client",
    "urllib3.connectionpool": "wrap_urllib3",
    "httpx": "wrap_httpx",
    "aiohttp": "wrap_aiohttp",
}


def append(line: str) -> None:
    """Open the file for each line, as a daemon may close every descriptor.

    It is never created, so the hook falls silent once ratetop has removed it.
    """
    try:
        file = os.open(CAPTURE, os.O_WRONLY | os.O_APPEND)
        try:
            if os.fstat(file).st_size < CAP:
                os.write(file, line.encode() + b"\n")
        finally:
            os.close(file)
    except OSError:
        pass


def wrap(module: ModuleType) -> None:
    try:
        from . import clients

        getattr(clients, WRAPPERS[module.__name__])(module)
    except Exception:  # a client of an unknown shape goes unseen
        pass


class Loader:
    """Wraps a module once its own loader has run it."""

    def __init__(self, spec: ModuleSpec) -> None:
        self.spec = spec
        self.loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.spec.loader = self.loader
        self.loader.exec_module(module)
        wrap(module)


class Finder:
    """Asks the finders after it, and gives the clients' modules a Loader."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in WRAPPERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = Loader(spec)  # type: ignore[assignment]
                return spec
        return None


def cache_bytecode() -> None:
    """Compile the hook's own files once. Under PYTHONDONTWRITEBYTECODE every start would compile them."""
    folder = os.path.dirname(__file__)
    cached = getattr(__spec__, "cached", None)
    if sys.dont_write_bytecode and cached and not os.path.exists(cached) and os.access(folder, os.W_OK):
        import compileall

        compileall.compile_dir(os.path.dirname(folder), quiet=2, optimize=sys.flags.optimize)


def install() -> None:
    for name in WRAPPERS.keys() & sys.modules.keys():  # a .pth file has imported it
        wrap(sys.modules[name])
    sys.meta_path.insert(0, Finder())
    append(f'{{"hook_loaded":"python {sys.version.split()[0]}"}}')
    cache_bytecode()
