"""A run as one HTML page that needs nothing else."""

import base64
import hashlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from gui_graph.archive.archive import Archive
from gui_graph.archive.runs import Run
from gui_graph.archive.steps import Note, Step
from gui_graph.observation import Elements
from gui_graph.views import shots
from gui_graph.views.rendering import asset, render

SIZES = ((16e6, 1920, 80), (40e6, 1280, 65), (150e6, 960, 50), (float("inf"), 640, 50))
"""The most bytes of original pictures for each width and JPEG quality."""


def page(run: Run) -> str:
    steps: list[tuple[Step, shots.Shot, list[Note]]] = []
    notes: list[Note] = []
    for entry in run.journal.history():
        if isinstance(entry, Note):
            notes.append(entry)
        else:
            steps.append((entry, shots.before(entry), notes))
            notes = []
    paths = [path for step, _, _ in steps for path in (step.picture, step.picture_after, shots.zoomed(step))]
    embedded = _embedded([path for path in dict.fromkeys([*paths, shots.latest(run).path]) if path])
    lists: dict[Elements, int] = {}
    for _, shot, _ in steps:
        if shot.seen:
            lists.setdefault(shot.seen.elements, len(lists))
    others = Archive(run.folder.parent.parent).runs()
    style, script = asset("views.css") + asset("report.css"), asset("report.js")
    return render(
        "report.html",
        run=run,
        steps=steps,
        last_notes=notes,
        started=time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(run.record.created)),
        forks=[other for other in reversed(others) if other.record.origin and other.record.origin.run == run.id],
        embedded=embedded,
        picture=embedded.get,
        lists=lists,
        lazy=True,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _embedded(paths: list[Path]) -> dict[Path, shots.Embedded]:
    total = sum(path.stat().st_size for path in paths if path.is_file())
    width, quality = next((width, quality) for most, width, quality in SIZES if total <= most)
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        found = pool.map(partial(shots.embed, width=width, quality=quality), paths)
        return {path: picture for path, picture in zip(paths, found, strict=True) if picture}


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
