"""The package's own files: the data that ships with it, and its cache in the user's cache folder."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256

from rulesc.version import VERSION

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_CACHE_ENTRIES = 500


def shipped(folder: str, *names: str) -> str:
    """The path of shipped data, which lies inside the package when installed and beside it in a checkout."""
    home = _PACKAGE if os.path.isdir(os.path.join(_PACKAGE, "grammars")) else os.path.dirname(_PACKAGE)
    return os.path.join(home, folder, *names)


def shipped_text(folder: str, name: str) -> str:
    with open(shipped(folder, name), encoding="utf-8") as file:
        return file.read()


def write_whole(path: str, content: bytes) -> None:
    """Write a file whole or not at all, keeping its permissions and any link to it."""
    path = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.part")
    try:
        with open(draft, "xb") as file:
            file.write(content)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _cache_folder() -> str:
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "rulesc")


@cache
def _build() -> str:
    """Tells one build from another, also between releases, when the version stays the same."""
    folders = (_PACKAGE, f"{_PACKAGE}/syntax", f"{_PACKAGE}/loader", shipped("grammars"), shipped("schemas"))
    stamps = sorted(entry.stat().st_mtime_ns for folder in folders for entry in os.scandir(folder) if entry.is_file())
    return f"{VERSION} {sys.version} {stamps}"


def cached(key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives for this key, from disk if it is there. A damaged or unwritable cache only costs time."""
    folder = _cache_folder()
    name = sha256(f"{_build()} {key}".encode(errors="surrogatepass")).hexdigest()
    path = os.path.join(folder, name)
    with suppress(OSError), open(path, "rb") as file:
        checksum, content = file.read(32), file.read()
        if checksum == sha256(name.encode() + content).digest():
            return content
    content = make()
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        write_whole(path, sha256(name.encode() + content).digest() + content)
        if len(entries := list(os.scandir(folder))) > _CACHE_ENTRIES:
            for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: _CACHE_ENTRIES // 2]:
                os.unlink(entry)
    return content
