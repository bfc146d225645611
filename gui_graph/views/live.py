"""Shows a run while it goes. Events only note what is new; a thread of its own draws it, a few times a second."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from gui_graph import events
from gui_graph.actions import Action
from gui_graph.archive.archive import Archive
from gui_graph.archive.runs import Run
from gui_graph.archive.steps import Step
from gui_graph.errors import GUIGraphError
from gui_graph.views.rendering import pictures, render

Listener = Callable[[events.Event], None]
WIDTH = 960
INTERVAL = 0.4
"""The least seconds between two drawings."""


@dataclass(frozen=True)
class Moment:
    """What a run is doing."""

    task: str = ""
    number: int = 0
    doing: str = "looking"
    screen: Path | None = None
    thought: str = ""
    action: Action | None = None
    notice: str = ""
    last: Step | None = None

    def after(self, event: events.Event) -> "Moment":
        match event:
            case events.RunStarted():
                return replace(self, task=event.instruction)
            case events.StepStarted():
                return replace(self, number=event.number, screen=Path(event.screenshot_path))
            case events.ModelCallStarted():
                return replace(self, number=event.number, doing="thinking", thought="", action=None)
            case events.ModelCallEnded():
                return replace(self, doing="checking", thought=event.thought, action=next(iter(event.actions), None))
            case events.ActionStarted():
                return replace(self, number=event.number, doing="acting", action=event.action)
            case events.StepEnded(step=step):
                return Moment(self.task, step.number + 1, screen=step.picture_after or self.screen, last=step)
            case events.Notice():
                return replace(self, notice=event.text)
        return self


def at_rest(run: Run) -> str:
    """The view of a run that has paused or ended."""
    return render("rest.html", run=run, picture=pictures(WIDTH))


@contextmanager
def watching(show: Callable[[str], object], moment: Moment) -> Iterator[Listener]:
    """A listener whose news is passed to `show` as HTML. Nothing is shown once the block has ended."""
    news, ended = threading.Event(), threading.Event()

    def listen(event: events.Event) -> None:
        nonlocal moment
        if (now := moment.after(event)) is not moment:
            moment = now
            news.set()

    def paint() -> None:
        while news.wait() and not ended.is_set():
            news.clear()
            if (now := moment).screen:
                show(render("live.html", now=now, picture=pictures(WIDTH)))
            if ended.wait(INTERVAL if now.screen else 0):
                return

    # The context tells the kernel which cell the output belongs to.
    painter = threading.Thread(target=contextvars.copy_context().run, args=(paint,), name="gui-graph-live", daemon=True)
    painter.start()
    try:
        yield listen
    finally:
        ended.set()
        news.set()
        painter.join()


@contextmanager
def live_view(run: Run) -> Iterator[Listener]:
    """One display in the current cell, which follows the run. Without a kernel it does nothing."""
    if not hasattr(import_module("IPython").get_ipython(), "kernel"):
        yield lambda event: None
        return
    moment = Moment(run.instruction, run.record.steps + 1)
    first = render("live.html", now=moment, picture=pictures(WIDTH))
    handle = import_module("IPython.display").display(_bundle(first, run), raw=True, display_id=True)
    try:
        with watching(lambda html: handle.update(_bundle(html, run), raw=True), moment) as listen:
            yield listen
    finally:
        with suppress(GUIGraphError):  # The caller reads the run next, and reports the fault.
            run = Archive(run.folder.parent.parent).run(run.id)
            handle.update(_bundle(at_rest(run), run), raw=True)


def _bundle(html: str, run: Run) -> dict[str, str]:
    return {"text/html": html, "text/plain": f"Run {run.id}: {run.status}"}
