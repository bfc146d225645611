"""Writes a run to a file that only its owner can read."""

import json
from dataclasses import asdict
from pathlib import Path

from gui_graph.archive import files
from gui_graph.archive.archive import Archive
from gui_graph.archive.runs import Run
from gui_graph.archive.steps import Note, Step
from gui_graph.errors import ArchiveError, UsageError
from gui_graph.perception.pictures import encode
from gui_graph.views import shots
from gui_graph.views.animation import animation
from gui_graph.views.report import page


def write_report(run: Run, path: Path) -> Path:
    return _write(path, page(_current(run, path)).encode(errors="replace"))


def export(run: Run, path: Path) -> Path:
    """The suffix chooses the format."""
    match path.suffix.lower():
        case ".html" | ".htm":
            return write_report(run, path)
        case ".gif":
            return _write(path, animation(_current(run, path)))
        case ".jsonl":
            return _write_steps(_current(run, path), path)
    raise UsageError(f"Cannot tell what to write to {path}. End its name with .html, .gif or .jsonl.")


def _current(run: Run, path: Path) -> Run:
    """The run as the archive has it now, once it is clear that the work has somewhere to go."""
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise UsageError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    return Archive(run.folder.parent.parent).run(run.id)


def _write_steps(run: Run, path: Path) -> Path:
    folder = path.with_name(f"{path.stem}-pictures")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    lines, notes = [], []
    for entry in run.journal.history():
        if isinstance(entry, Note):
            notes.append({"author": entry.author, "text": entry.text})
        else:
            fields = {"run": run.id, "instruction": run.instruction, "notes": notes} | _fields(entry, folder)
            lines.append(json.dumps(fields) + "\n")
            notes = []
    return _write(path, "".join(lines).encode())


def _fields(step: Step, folder: Path) -> dict[str, object]:
    def saved(shot: shots.Shot, kind: str) -> str | None:
        if (image := shots.annotated(shot)) is None:
            return None
        file = _write(folder / f"{step.number:04}-{kind}.jpg", encode(image, quality=88))
        return f"{folder.name}/{file.name}"

    shot = shots.before(step)
    plain = ("number", "time", "thought", "reply", "unused_replies", "approval", "approver", "timing")
    return {name: getattr(step, name) for name in plain} | {
        "action": step.action.model_dump(mode="json"),
        "target": step.target and asdict(step.target),
        "outcome": {"kind": step.outcome.kind, "text": step.outcome.text},
        "usage": asdict(step.usage),
        "screen": shot.seen and shot.seen.screen,
        "elements": shot.seen and [vars(element) for element in shot.seen.elements.items],
        "picture": saved(shot, "before"),
        "picture_after": saved(shots.Shot(step.picture_after), "after"),
    }


def _write(path: Path, data: bytes) -> Path:
    try:
        files.replace(path, data)
    except ArchiveError as error:
        raise UsageError(f"Cannot write {path}: {getattr(error.__cause__, 'strerror', error)}.") from error
    return path
