"""Finds the desktop that a run worked, and undoes its last step there."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from threading import Event

from gui_graph.archive.archive import Archive
from gui_graph.control.core import Core
from gui_graph.control.hooks import AnyHook
from gui_graph.control.observer import Recollection
from gui_graph.control.secrets import Secrets
from gui_graph.control.undo import Undone, last_step, undo
from gui_graph.desktop import Desktop, VirtualDesktop, user_desktop
from gui_graph.errors import UsageError
from gui_graph.options import Options


def undo_run(
    archive: Archive,
    run_id: str,
    options: Options,
    secrets: Secrets,
    given: Desktop | Callable[[], Desktop] | None = None,
    hooks: Sequence[AnyHook] = (),
) -> Undone:
    with archive.drive(run_id) as run, ExitStack() as stack:
        last_step(run)
        run.check_secrets(secrets.ties())
        known, desktop = run.record.desktop, None if callable(given) else given
        if desktop is None and known and known.handle and not run.ended:
            desktop = kept = VirtualDesktop.attach(known.handle)
            stack.callback(kept.detach)
        elif desktop is None and known and not known.virtual:
            desktop = user_desktop()
            stack.callback(desktop.close)
        if desktop is None or known is None or desktop.id != known.id:
            raise UsageError(f"The desktop that run {run.id} worked is gone, so there is nothing to undo on.")
        core = Core(desktop, run, Event(), Recollection(), options=options, secrets=secrets, hooks=hooks)
        with core.driving():
            return undo(core)
