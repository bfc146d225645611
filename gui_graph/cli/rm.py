"""`gui-graph rm`."""

import re
import time
from typing import Annotated, Any

import typer

from gui_graph.cli.flags import with_flags
from gui_graph.cli.output import SUCCEEDED, WRONG_USE, Result, counted, say
from gui_graph.errors import BusyError, GUIGraphError, UsageError

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


@with_flags("checkpointer")
def rm(
    run_ids: Annotated[list[str] | None, typer.Argument(metavar="RUN...", help="The runs to remove.")] = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Remove the runs unchanged for this long: 90m, 12h, 30d, 2w.")
    ] = None,
    **flags: Any,
) -> Result:
    """Remove runs.

    Their pictures, checkpoints and virtual desktops go too.
    """
    if bool(run_ids) == (older_than is not None):
        raise UsageError("Name the runs to remove, or give --older-than AGE, but not both.")
    limit = None if older_than is None else time.time() - _seconds(older_than)

    from gui_graph.archive.archive import Archive
    from gui_graph.cli.settings import resolve
    from gui_graph.graph.checkpointers import postgres_checkpointer, sqlite_checkpointer
    from gui_graph.graph.removal import remove_run

    archive, url = Archive(), resolve(flags).checkpointer
    checkpointers = [sqlite_checkpointer(archive), *([postgres_checkpointer(url)] if url else [])]
    old = [] if limit is None else [run.id for run in archive.runs() if run.record.updated < limit]
    removed, skipped, code = [], [], SUCCEEDED
    for run_id in dict.fromkeys(run_ids or old):
        try:
            remove_run(archive, run_id, checkpointers[0])
            for other in checkpointers[1:]:
                other.delete_thread(run_id)
            removed.append(run_id)
        except GUIGraphError as error:
            say(f"Skipped {run_id}: {error}")
            skipped.append({"id": run_id, "message": str(error)})
            if run_ids or not isinstance(error, BusyError):
                code = WRONG_USE
    lines = [f"Removed {counted(len(removed), 'run')}.", *(f"  {run_id}" for run_id in removed)]
    return Result({"removed": removed, "skipped": skipped}, lines, code)


def _seconds(age: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", age)):
        raise UsageError(f"--older-than cannot be {age!r}. Give a number with s, m, h, d or w, such as 30d.")
    return float(found[1]) * SECONDS[found[2]]
