"""The Python hook of `ratetop run`: it appends a line to the capture file for each HTTP call.

This module imports next to nothing. The rest is loaded when the program imports an HTTP client.
No error in the hook may reach the program.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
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
    "httpx2": "wrap_httpx",
    "httpcore": "wrap_httpcore",
    "httpcore2": "wrap_httpcore",
    "aiohttp": "wrap_aiohttp",
}


def is_from_signal_handler(error: BaseException) -> bool:
    """Tell a handler in the traceback by its argument: it is given the frame that it interrupted."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        interrupted = entry.tb_frame
        entry = entry.tb_next
        for value in entry.tb_frame.f_locals.values():
            if value is interrupted or (type(value) is tuple and any(item is interrupted for item in value)):
                return True
    return False


def quietly(work: Callable[..., Any] | None, /, *args: Any, **kwargs: Any) -> Any:
    """Keep the hook's errors from the program. One that its own signal handler raises meanwhile is the program's."""
    try:
        return work(*args, **kwargs) if work else None
    except Exception as error:
        if is_from_signal_handler(error):
            raise
        return None


class Spare:
    """A descriptor of the capture that root opens at the start, for when the program has changed its user."""

    opened: Spare | None = None

    def __init__(self) -> None:
        self.file = os.open(CAPTURE, os.O_WRONLY | os.O_APPEND)
        self.identity = os.fstat(self.file)

    def duplicate(self) -> int | None:
        """Return None if the file is gone, or if the program has closed the descriptor and reused its number."""
        now = os.fstat(self.file)
        return os.dup(self.file) if now.st_nlink and os.path.samestat(now, self.identity) else None


def append(line: str) -> None:
    """Open the file for each line, as a daemon may close every descriptor.

    It is never created, so the hook falls silent once ratetop has removed it.
    """
    file = quietly(os.open, CAPTURE, os.O_WRONLY | os.O_APPEND)
    if file is None and Spare.opened:
        file = quietly(Spare.opened.duplicate)
    if file is None:
        return
    try:
        if os.fstat(file).st_size < CAP:
            quietly(os.write, file, line.encode() + b"\n")
    finally:
        os.close(file)


def wrap(module: ModuleType) -> None:
    from . import clients

    getattr(clients, WRAPPERS[module.__name__])(module)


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
        quietly(wrap, module)  # a client of an unknown shape goes unseen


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
        quietly(wrap, sys.modules[name])
    sys.meta_path.insert(0, Finder())
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        Spare.opened = quietly(Spare)
    append(f'{{"hook_loaded":"python {sys.version.split()[0]}"}}')
    cache_bytecode()
