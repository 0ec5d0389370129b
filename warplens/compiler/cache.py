"""Keeps what was compiled on disk. A cache that is damaged or cannot be written only costs time."""

import contextlib
import functools
import hashlib
import os
from pathlib import Path

from ..model.folders import cache_folder, write_atomically
from .nvrtc import nvrtc_fingerprint

_KEPT_FILES = 2000


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def load(key: str) -> bytes | None:
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    checksum, data = stored[:32], stored[32:]
    return data if hashlib.sha256(data).digest() == checksum else None


def store(key: str, data: bytes) -> None:
    path = _path(key)
    with contextlib.suppress(OSError):
        write_atomically(path, hashlib.sha256(data).digest() + data)
        if path.name.startswith("00"):  # one time in 256
            _drop_oldest(path.parent)


def _path(key: str) -> Path:
    return cache_folder("compiled") / digest(key, nvrtc_fingerprint(), _own_fingerprint())


@functools.cache
def _own_fingerprint() -> str:
    """Another version of this package may compile the same source differently."""
    files = sorted(Path(__file__).parent.glob("*.*"))
    return digest([path.read_bytes() for path in files if path.is_file()])


def _drop_oldest(folder: Path) -> None:
    for path in sorted(folder.iterdir(), key=os.path.getmtime)[:-_KEPT_FILES]:
        path.unlink()
