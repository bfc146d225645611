"""`gui-graph runs` and `gui-graph show`, which read the archive alone."""

import time
from dataclasses import asdict
from typing import Any

from gui_graph.cli.flags import RunId
from gui_graph.cli.output import Result, brief
from gui_graph.cli.summary import headline, spent, summary, usage_fields, verdict, ways_on


def runs() -> Result:
    """List the runs, newest first."""
    from gui_graph.archive.archive import Archive

    archive = Archive()
    found = archive.runs()
    width = max([3, *(len(run.id) for run in found)])
    lines = [f"{'RUN':{width}}  {'STARTED':16}  {'STATUS':9}  STEPS  TASK" if found else f"No runs in {archive.home}."]
    for run in found:
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.record.created))
        lines.append(f"{run.id:{width}}  {started}  {run.status:9}  {run.record.steps:5}  {brief(run.instruction, 60)}")
    return Result({"runs": [summary(run) for run in found]}, lines)


def show(run_id: RunId) -> Result:
    """Tell a run step by step."""
    from gui_graph.archive.archive import Archive
    from gui_graph.archive.steps import Note

    run = Archive().run(run_id)
    record = run.record
    history: list[dict[str, Any]] = []
    lines = [f"Task: {run.instruction}", *[f"Model: {record.model}"] * bool(record.model), f"Folder: {run.folder}"]
    if record.origin:
        lines.append(f"Forked from {record.origin.run} at step {record.origin.step}")
    for entry in run.journal.history():
        if isinstance(entry, Note):
            history.append({"author": entry.author, "note": entry.text})
            lines.append(f"{'The user said' if entry.author == 'user' else 'Notice'}: {entry.text}")
            continue
        plain = ("number", "thought", "approval", "timing", "picture", "picture_after")
        history.append(
            {name: getattr(entry, name) for name in plain}
            | {"action": entry.action.model_dump(mode="json"), "outcome": asdict(entry.outcome)}
            | {"target": entry.target and asdict(entry.target), **usage_fields(entry.usage)}
        )
        lines += [f"Step {entry.number} ({sum(entry.timing.values()):.1f} s, {spent(entry.usage)})"]
        lines += [f"  Thought: {entry.thought}"] * bool(entry.thought)
        lines += [f"  Action:  {entry.action}" + (f" on {entry.target}" if entry.target else "")]
        lines += [f"  Outcome: {entry.outcome}"]
    details = {"model": record.model, "options": record.options, "folder": run.folder, "history": history}
    return Result(summary(run) | details, [*lines, headline(run), *verdict(run), *ways_on(run)])
