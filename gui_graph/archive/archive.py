"""The folder that holds every run."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from gui_graph.actions import Action
from gui_graph.archive.files import writing
from gui_graph.archive.runs import STOP_FILE, Origin, Record, Run, lock_run
from gui_graph.archive.steps import Note, Step
from gui_graph.errors import ArchiveError, UsageError


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


class Archive:
    """`home` defaults to `$GUI_GRAPH_HOME`, or else the user's data folder."""

    def __init__(self, home: "str | os.PathLike[str] | Archive | None" = None) -> None:
        chosen = home.home if isinstance(home, Archive) else home or os.environ.get("GUI_GRAPH_HOME")
        self.home: Path = Path(chosen or user_data_path("gui-graph", appauthor=False)).expanduser().absolute()

    def make(self) -> Path:
        """The archive's folder, created so that only its owner can look in."""
        with writing(self.home):
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.home / "runs").mkdir(mode=0o700, exist_ok=True)
        return self.home

    def folder(self, run_id: str) -> Path:
        if not isinstance(run_id, str) or not re.fullmatch(r"\w[\w.-]{0,79}(?<!\.)", run_id):
            raise UsageError(f"{run_id!r} cannot be a run id. Use up to 80 letters, digits, dots, - and _.")
        return self.home / "runs" / run_id

    def __contains__(self, run_id: str) -> bool:
        return (self.folder(run_id) / "run.json").exists()

    def missing(self, run_id: str) -> UsageError:
        return UsageError(f"No run {run_id} in {self.home}. `gui-graph runs` lists them.")

    def run(self, run_id: str) -> Run:
        if run_id not in self:
            raise self.missing(run_id)
        run = Run.read(self.folder(run_id))
        run.notice_crash()
        return run

    def runs(self) -> list[Run]:
        """Every run that can be read, newest first."""
        found = []
        for folder in (self.home / "runs").glob("*"):
            with suppress(ArchiveError):
                run = Run.read(folder)
                run.notice_crash()
                found.append(run)
        return sorted(found, key=lambda run: run.record.created, reverse=True)

    @contextmanager
    def drive(self, run_id: str, new: Record | None = None) -> Iterator[Run]:
        """The run, locked for writing. If there is none of that id, it starts from `new`."""
        folder = self.folder(run_id)
        if new is None:
            self.run(run_id)
        self.make()
        with writing(folder):
            (folder / "pictures").mkdir(parents=True, exist_ok=True)
        with lock_run(folder):
            (folder / STOP_FILE).unlink(missing_ok=True)  # It was meant for an earlier driver.
            if new is None or run_id in self:
                yield Run.read(folder)
            else:
                run = Run(folder, new)
                run.save()
                yield run

    def fork(self, source: Run, step: int, run_id: str, instruction: str, action: Action | None) -> None:
        """Make a run that remembers the steps of `source` before `step`."""
        history, at = history_before(source, step)
        if run_id in self:
            raise UsageError(f"There is a run {run_id} already. Give the fork another id.")
        origin = Origin(source.id, step, at.before, action.model_dump(mode="json") if action else None)
        kept_on = {key: getattr(source.record, key) for key in ("desktop", "own_screen", "secrets", "options")}
        record = Record(run_id, instruction, origin=origin, steps=step - 1, **kept_on)
        with self.drive(run_id, record) as fork:
            for entry in history:
                if isinstance(entry, Note):
                    fork.journal.note(entry, fork.journal.tip)
                else:
                    fork.journal.begin(entry, fork.journal.tip, inherited=True)
            for kept in [*fork.steps, at]:
                for name in (kept.before, kept.after, kept.picture, kept.picture_after, kept.outcome.picture):
                    if name:
                        source.pictures.share(name, fork.pictures)

    def remove(self, run_id: str) -> None:
        folder = self.folder(run_id)
        if not folder.is_dir():
            raise self.missing(run_id)
        with lock_run(folder), writing(folder):
            (folder / "run.json").unlink(missing_ok=True)
        with writing(folder):
            shutil.rmtree(folder)


def history_before(run: Run, step: int) -> tuple[list[Step | Note], Step]:
    """What the model knew when it decided step `step`, and that step."""
    history = run.journal.history()
    for place, entry in enumerate(history):
        if isinstance(entry, Step) and entry.number == step:
            return history[:place], entry
    raise UsageError(f"Run {run.id} has no step {step}; it has {len(run.steps)}.")
