"""Writes a lesson as a folder that holds all it needs, so that it can be handed out."""

import contextlib
import filecmp
import posixpath
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import msgspec
import tomli_w
from msgspec.structs import replace

from .errors import WarpLensError
from .lesson import FOLDER_FIELDS, BufferSpec, Lesson
from .lesson_code import CODE_FILE
from .lesson_file import FORMAT, LESSON_FILE, NOTES_FILE, built_in_lessons, load_lesson
from .local_headers import INCLUDED, find_header, included_name
from .source import Source, read_text

Content = bytes | Path  # a file's bytes, or the file to copy

_INCLUDE = re.compile(rf"^[ \t]*#[ \t]*include{INCLUDED.pattern}", re.M)


class OtherLessonError(WarpLensError):
    """The folder holds another lesson, which is replaced only when asked."""


def save_lesson(lesson: Lesson, folder: Path | str, replace_other: bool = False) -> Lesson:
    """Saves all of the lesson or changes nothing, and returns it as it now reads from the folder."""
    folder = Path(folder).resolve()
    if any(folder.parent == Path(each.folder).parent for each in built_in_lessons()):
        raise WarpLensError(f"{folder} is among the built-in lessons. Save your copy somewhere else.")
    try:
        files = _Bundle(lesson).files
        changed = {name: content for name, content in files.items() if not _holds(folder / name, content)}
        own = _own_files(lesson, folder, replace_other)
        if foreign := [name for name in changed if (folder / name).exists() and name not in own]:
            raise WarpLensError(
                f"Saving would overwrite {folder / foreign[0]}, which is not part of this lesson. "
                "Choose another folder."
            )
        if NOTES_FILE in own and NOTES_FILE not in files:
            changed[NOTES_FILE] = b""
        _write(folder, files, changed)
    except OSError as error:
        cause = (
            f"{error.strerror} ({Path(error.filename).name})" if error.filename else error.strerror or error
        )
        raise WarpLensError(f"Cannot save the lesson in {folder}: {cause}. Nothing was changed.") from None
    # A reference.py that merely lies in the folder is not the one that the user agreed to.
    saved = load_lesson(folder, trusted=lesson.trusted and CODE_FILE in files)
    return replace(saved, guessed=lesson.guessed, from_launch=lesson.from_launch)


class _Bundle:
    """The files of a lesson, by their names in its folder."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self.files: dict[str, Content] = {}
        self._needs_code = any(variant.computed_launches for variant in lesson.variants)
        used = dict.fromkeys(variant.source for variant in lesson.variants)
        names = {name: self._add_source(name, lesson.sources[name]) for name in used}
        variants = tuple(
            replace(
                variant,
                source=names[variant.source],
                buffers=self._buffers(variant.buffers),
                reference=variant.reference and self._local(variant.reference),
            )
            for variant in lesson.variants
        )
        defines = (define for name in used for define in lesson.sources[name].defines)
        described = replace(
            lesson,
            format=FORMAT,
            variants=variants,
            buffers=self._buffers(lesson.buffers),
            reference=self._local(lesson.reference),
            defines=tuple(dict.fromkeys(defines)),
            include_folders=(),
        )
        self._add_companions()
        table = {
            key: value for key, value in msgspec.to_builtins(described).items() if key not in FOLDER_FIELDS
        }
        self._add(LESSON_FILE, tomli_w.dumps(table).encode(errors="replace"))

    def _add(self, name: str, content: Content) -> None:
        if self.files.setdefault(name, content) != content:
            raise WarpLensError(f"The lesson needs two different files named {name}. Rename one of them.")

    def _add_source(self, name: str, source: Source) -> str:
        path = PurePosixPath(_inside("", name.replace("\\", "/")))
        if path.suffix.lower() not in (".cu", ".cuh", ".h", ".hpp", ".c", ".cpp"):
            path = path.with_name(f"{path.stem}.cu")  # the CUDA of a Python file is not Python
        self._add(str(path), source.text.encode(errors="replace"))
        root = posixpath.dirname(path)
        waiting: list[tuple[str, Path | None, str]] = [(source.text, None, root)]
        while waiting:
            text, includer, beside = waiting.pop()
            for target in _INCLUDE.finditer(text):
                if header := find_header(target, includer, source.include_folders):
                    wanted = included_name(target)
                    relative = includer and (includer.parent / wanted).resolve() == header
                    place = _inside(beside if relative else root, wanted, root)
                    if place != str(path) and self.files.get(place) != header:
                        self._add(place, header)
                        waiting.append((read_text(header), header, posixpath.dirname(place)))
        return str(path)

    def _buffers(self, buffers: Mapping[str, BufferSpec]) -> dict[str, BufferSpec]:
        return {name: replace(buffer, fill=self._local(buffer.fill)) for name, buffer in buffers.items()}

    def _local(self, spec: str) -> str:
        """A fill or a reference, with the file that it names brought into the folder."""
        kind, _, name = spec.strip().partition(":")
        self._needs_code |= kind == "python"
        if kind != "file":
            return spec
        original = Path(self._lesson.folder, name).resolve()
        place = wanted = PurePosixPath(_inside("", name.replace("\\", "/")))
        while self.files.setdefault(str(place), original) != original:
            place = wanted.with_stem(f"{place.stem}_")
        return f"file:{place}"

    def _add_companions(self) -> None:
        lesson, home = self._lesson, Path(self._lesson.folder)
        from_folder = bool(lesson.folder) and (home / LESSON_FILE).is_file()
        code = Path(lesson.code_file or home / CODE_FILE)
        if self._needs_code or (from_folder and code.is_file()):
            self._add(CODE_FILE, code)
        if lesson.notes:
            self._add(NOTES_FILE, lesson.notes.encode(errors="replace"))
        for recording in home.glob("recorded/*.json") if from_folder else ():
            self._add(f"recorded/{recording.name}", recording)


def _inside(beside: str, name: str, root: str = "") -> str:
    """Where `name` leads from the subfolder `beside`; if out of the lesson, its last part at `root`."""
    place = posixpath.normpath(posixpath.join(beside, name))
    outside = place.startswith(("../", "/")) or ":" in place
    return posixpath.join(root, posixpath.basename(place)) if outside else place


def _holds(path: Path, content: Content) -> bool:
    if not path.is_file():
        return False
    if isinstance(content, Path):
        return path.samefile(content) or filecmp.cmp(path, content, shallow=False)
    return path.stat().st_size == len(content) and path.read_bytes() == content


def _own_files(lesson: Lesson, folder: Path, replace_other: bool) -> set[str]:
    """What saving may replace: the files that the lesson was read from, or those of the one it replaces."""
    own = {
        name
        for name, source in lesson.sources.items()
        if source.include_folders and Path(source.include_folders[0]).resolve() == (folder / name).parent
    }
    if (folder / LESSON_FILE).exists():
        if not replace_other and not (lesson.folder and Path(lesson.folder).resolve() == folder):
            raise OtherLessonError(
                f"{folder} holds another lesson. Choose another folder, or replace that one."
            )
        own.add(LESSON_FILE)
        with contextlib.suppress(WarpLensError):
            own |= _Bundle(load_lesson(folder)).files.keys()
    return own


def _write(folder: Path, files: Mapping[str, Content], changed: Mapping[str, Content]) -> None:
    """Everything is drafted first, where a full disk does no harm, and then only renamed."""
    new = not folder.exists()
    work = (folder.parent if new else folder) / f".warplens-{uuid.uuid4().hex[:8]}"
    drafts, backups = work / "new", work / "old"
    try:
        for name, content in {**files, **changed}.items():
            (drafts / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                (drafts / name).write_bytes(content)
            elif name in changed:
                shutil.copyfile(content, drafts / name)
        try:
            load_lesson(drafts)
        except WarpLensError as error:
            reason = str(error).removeprefix(f"{drafts / LESSON_FILE}: ")
            raise WarpLensError(
                f"The lesson was not saved, since it would not open again: {reason}"
            ) from None
        if new:
            drafts.rename(folder)
        else:
            _move_in(sorted(changed, key=LESSON_FILE.__eq__), drafts, backups, folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _move_in(names: list[str], drafts: Path, backups: Path, folder: Path) -> None:
    for name in names:
        if (folder / name).exists():
            (backups / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, backups / name)
    moved = []
    try:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (drafts / name).replace(folder / name)
            moved.append(name)
    except BaseException:
        for name in moved:
            if (backups / name).exists():
                (backups / name).replace(folder / name)
            else:
                (folder / name).unlink()
        raise
