"""`gui-graph stop` and `gui-graph undo`."""

import time
from dataclasses import asdict
from typing import Any

from gui_graph.cli.flags import RunId, with_flags
from gui_graph.cli.output import FAILED, SUCCEEDED, Result
from gui_graph.cli.summary import headline, summary, ways_on
from gui_graph.errors import BusyError

PATIENCE = 15.0


def stop(run_id: RunId) -> Result:
    """Pause a run that another process is driving."""
    from gui_graph.archive.archive import Archive

    archive, deadline = Archive(), time.monotonic() + PATIENCE
    while (run := archive.run(run_id)).status == "running":
        if time.monotonic() > deadline:
            raise BusyError(f"Run {run.id} was asked to stop, and its process has not paused it in {PATIENCE:g} s.")
        run.request_stop()
        time.sleep(0.05)  # Another process's record gives no event to wait for.
    return Result(summary(run), [headline(run), *ways_on(run)])


@with_flags("secret")
def undo(run_id: RunId, **flags: Any) -> Result:
    """Try to reverse a run's last step, and say whether the screen is back."""
    from gui_graph.archive.archive import Archive
    from gui_graph.cli.settings import read_secrets, resolve
    from gui_graph.control.secrets import Secrets
    from gui_graph.graph.undoing import undo_run
    from gui_graph.options import Options

    archive = Archive()
    settings = resolve(flags, archive.run(run_id).record)
    undone = undo_run(archive, run_id, Options.check(**settings.options()), Secrets(read_secrets(settings)))
    return Result({"id": run_id, **asdict(undone)}, [undone.message], SUCCEEDED if undone.restored else FAILED)
