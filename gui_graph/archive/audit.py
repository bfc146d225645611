"""Every action of every run, read from the journals alone."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import inf
from typing import NamedTuple

from gui_graph.archive.archive import Archive
from gui_graph.archive.journal import Journal
from gui_graph.archive.pictures import Pictures
from gui_graph.archive.steps import Step


class Entry(NamedTuple):
    run: str
    step: Step
    abandoned: bool
    """The run went back to an earlier checkpoint, so `run.steps` no longer has it."""


@dataclass(frozen=True)
class Filter:
    """A step must match all that is given. The texts ignore case, and may hold `*`."""

    since: float = -inf
    until: float = inf
    app: str | None = None
    action: str | None = None
    verdict: str | None = None
    approver: str | None = None
    outcome: str | None = None

    def admits(self, step: Step) -> bool:
        pairs = (
            (self.app, step.window.app.strip() if step.window else ""),
            (self.action, step.action.type),
            (self.verdict, step.verdict.kind),
            (self.approver, step.approver),
            (self.outcome, step.outcome.kind),
        )
        return self.since <= step.time < self.until and all(
            wanted is None or (value and fnmatchcase(value.casefold(), wanted.casefold())) for wanted, value in pairs
        )


def audit(archive: Archive, run_id: str | None = None, wanted: Filter = Filter()) -> list[Entry]:
    """Oldest first. A run whose record is damaged still counts, since its actions happened."""
    if run_id is not None and not archive.folder(run_id).is_dir():
        raise archive.missing(run_id)
    folders = sorted((archive.home / "runs").glob("*/")) if run_id is None else [archive.folder(run_id)]
    entries = []
    for folder in folders:
        journal = Journal(folder / "journal.jsonl", Pictures(folder / "pictures"))
        current = {step.id for step in journal.steps()}
        entries += [
            Entry(folder.name, step, step.id not in current)
            for step in journal.entries.values()
            if isinstance(step, Step) and step.id not in journal.inherited and wanted.admits(step)
        ]
    return sorted(entries, key=lambda entry: entry.step.time)
