"""Where the file that an `#include` names is to be found."""

import re
from collections.abc import Sequence
from pathlib import Path

INCLUDED = re.compile(r'[ \t]*(?:"(?P<quoted>[^"\n]+)"|<(?P<angled>[^>\n]+)>)')


def included_name(target: re.Match[str]) -> str:
    return (target["quoted"] or target["angled"]).replace("\\", "/")


def find_header(target: re.Match[str], includer: Path | None, include_folders: Sequence[str]) -> Path | None:
    """`"../common/x.h"` is also sought as `x.h`, where it lies once its files are copied into one folder."""
    name, folders = included_name(target), [Path(folder) for folder in include_folders]
    if target["quoted"]:
        names, folders = [name, name.rpartition("/")[2]], [includer.parent, *folders] if includer else folders
    else:
        # Without a suffix it is a standard header, even if a program of that name lies here.
        names = [name] if "." in name else []
    for path in (folder / each for each in names for folder in folders):
        try:
            if path.is_file():
                return path.resolve()
        except (OSError, ValueError):
            continue
    return None
