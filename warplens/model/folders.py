"""Where WarpLens keeps files of its own, and how it writes any file."""

import os
import uuid
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A folder for what can be made again. It may not exist yet."""
    return Path(os.environ.get("WARPLENS_CACHE") or platformdirs.user_cache_dir("warplens", False)) / name


def state_folder() -> Path:
    """The folder for settings and unsaved work. It may not exist yet."""
    return Path(os.environ.get("WARPLENS_STATE") or platformdirs.user_data_dir("warplens", False))


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file whole or, on an OSError, leaves it as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
