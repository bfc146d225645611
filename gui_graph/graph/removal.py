"""Removes a run with everything that is kept for it."""

from contextlib import suppress
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from gui_graph.archive.archive import Archive
from gui_graph.errors import ArchiveError
from gui_graph.graph.desktops import end_desktop


def remove_run(archive: Archive, run_id: str, checkpointer: BaseCheckpointSaver[Any]) -> None:
    """Its pictures, its checkpoints and its virtual desktop go too. A run that is being driven is refused."""
    run = None
    with suppress(ArchiveError):  # A damaged run can be removed as well.
        run = archive.run(run_id)
    archive.remove(run_id)
    checkpointer.delete_thread(run_id)
    if run is not None:
        end_desktop(run, archive)
