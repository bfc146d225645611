"""A notebook control panel. The run goes in a thread of its own, so that the kernel is free to take clicks."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gui_graph.agent import GUIAgent
from gui_graph.archive.runs import Run
from gui_graph.errors import GUIGraphError, UsageError
from gui_graph.events import Event, RunStarted
from gui_graph.graph.setup import Model
from gui_graph.views.answering import answering
from gui_graph.views.display import bundle
from gui_graph.views.live import Moment, at_rest, watching
from gui_graph.views.rendering import render
from gui_graph.views.widgets import button, row, ui, wide
from gui_graph.views.wording import label

PICTURE_SIZES = (768, 1024, 1280, 1568, 1920)
DOUBLE_CLICK = 0.8
"""Seconds after a click in which no new request is offered, since a second click would land on its buttons."""


class Panel(ui.VBox):  # type: ignore[misc]
    """Starts, pauses, approves and forks runs. `run` is the one on show.

    Args:
        models: Ids to suggest, or models by name. Any other id can be typed in.
        run: A run to show at first, such as one that waits for approval.
        **options: Arguments of `GUIAgent` to change.
    """

    def __init__(
        self,
        agent: GUIAgent,
        task: str = "",
        *,
        models: Sequence[str] | Mapping[str, Model] = (),
        run: Run | str | None = None,
        **options: Any,
    ) -> None:
        self._agent = agent.but(**options) if options else agent
        self._models = dict(models) if isinstance(models, Mapping) else {name: name for name in models}
        self._lock, self._pausing, self._working = threading.Lock(), threading.Event(), False
        self._worker: threading.Thread | None = None
        self._run_id = run.id if isinstance(run, Run) else run
        self.run = None if self._run_id is None else self._agent.archive.run(self._run_id)
        super().__init__(self._build(task or (self.run.instruction if self.run else "")))
        self.add_class("gg-panel")
        self._rest()

    def wait(self, timeout: float | None = None) -> Run | None:
        """Blocks until the run pauses or ends, and returns it. The buttons do not work meanwhile."""
        if self._worker:
            self._worker.join(timeout)
        return self.run

    def _build(self, task: str) -> list[Any]:
        setup, named = self._agent.graph.setup, {"style": {"description_width": "initial"}}
        own = getattr(setup.decider, "name", type(setup.decider).__name__)
        modes = [("default", None), *((mode, mode) for mode in ("always", "risky", "never"))]
        sizes = [(f"{size} px", size) for size in sorted({*PICTURE_SIZES, setup.options.picture_max})]
        narrow = {"layout": {"width": "190px"}, **named}
        self._task = ui.Textarea(task, placeholder="What should the agent do?", rows=2, layout=wide())
        self._model = ui.Combobox(description="Model", placeholder=own, options=[*self._models], layout=wide(), **named)
        self._approval = ui.Dropdown(description="Approval", options=modes, value=setup.options.approval, **narrow)
        self._size = ui.Dropdown(description="Picture size", options=sizes, value=setup.options.picture_max, **narrow)
        self._start = button("Start", lambda: self._work(lambda agent: agent.run(self._task.value)), "primary")
        self._pause = button("Pause", self._stop)
        self._resume = button("Resume", lambda: self._answer(self.run))
        self._error, self._view, self._request, self._step = ui.HTML(), ui.HTML(), ui.VBox(), ui.HTML()
        self._steps = ui.Dropdown(description="Step", layout=wide(), **named)
        self._steps.observe(lambda _: self._show_step(), "value")
        self._fork = button("Fork from this step", self._branch)
        self._fork.tooltip = "Start a new run that decides this step anew, with the task and settings above"
        self._history = row(self._steps, self._fork)
        return [
            row(self._task),
            row(self._model, self._approval, self._size),
            row(self._start, self._pause, self._resume),
            *(self._view, self._error, self._request, self._history, self._step),
        ]

    def _stop(self) -> None:
        self._pausing.set()
        self._agent.stop()

    def _answer(self, asked: Run | None, **answer: Any) -> None:
        def resume(agent: GUIAgent) -> None:
            if asked is None or agent.archive.run(asked.id).record != asked.record:
                raise UsageError("The run has moved on since that was shown, so nothing was done. Look again.")
            agent.resume(asked, **answer)

        if asked is self.run:
            self._work(resume)

    def _branch(self) -> None:
        if (source := self.run) and (step := self._steps.value):
            self._work(lambda agent: agent.fork(source, step, instruction=self._task.value))

    def _work(self, job: Callable[[GUIAgent], object]) -> None:
        with self._lock:
            if self._working:
                return
            self._working = True
        self._pausing.clear()
        self._complain("")
        self._steps.value = None
        self._enable(working=True)
        self._worker = threading.Thread(target=self._drive, args=(job,), name="gui-graph-panel", daemon=True)
        self._worker.start()

    def _drive(self, job: Callable[[GUIAgent], object]) -> None:
        clicked = time.monotonic()
        try:
            with watching(lambda html: setattr(self._view, "value", html), Moment()) as listen:
                job(self._configured(listen))
        except Exception as error:  # Nobody reads a background thread's traceback.
            self._complain(str(error) if isinstance(error, GUIGraphError) else f"{type(error).__name__}: {error}")
        try:
            self.run = None if self._run_id is None else self._agent.archive.run(self._run_id)
        except GUIGraphError as error:
            self.run = self._run_id = None
            self._complain(str(error))
        if self.run and self.run.record.waiting:
            time.sleep(max(0, clicked + DOUBLE_CLICK - time.monotonic()))
        with self._lock:
            self._working = False
            self._rest()

    def _configured(self, listen: Callable[[Event], None]) -> GUIAgent:
        def on_event(event: Event) -> None:
            if isinstance(event, RunStarted):
                self._run_id = event.run_id
            if self._pausing.is_set():  # Pause may have been clicked before there was anything to stop.
                self._agent.stop()
            listen(event)
            if self._agent.on_event:
                self._agent.on_event(event)

        name = self._model.value.strip()
        settings = {"approval": self._approval.value, "picture_max": self._size.value}
        return self._agent.but(self._models.get(name, name or None), live=False, on_event=on_event, **settings)

    def _rest(self) -> None:
        run = self.run
        self._view.value = at_rest(run) if run else render("message.html", text="")
        steps = (
            [(f"{step.number}  {label(step.action, step.target)}", step.number) for step in run.steps] if run else []
        )
        self._steps.options = [("Choose one to look at, or to fork from", None), *steps]
        self._history.layout.display = None if steps else "none"
        self._enable(working=False)
        if run and run.record.waiting:
            self._request.children = answering(run, lambda **answer: self._answer(run, **answer), self._complain)

    def _enable(self, *, working: bool) -> None:
        for widget in (self._task, self._model, self._approval, self._size, self._start, self._steps):
            widget.disabled = working
        self._pause.disabled = not working
        self._resume.disabled = working or not self.run or self.run.status != "paused" or bool(self.run.record.waiting)
        self._fork.disabled = working or self._steps.value is None
        answered, self._request.children = self._request.children, ()
        for box in answered:
            for widget in (box, *box.children):
                widget.close()

    def _show_step(self) -> None:
        step = next((step for step in self.run.steps if step.number == self._steps.value), None) if self.run else None
        self._step.value = bundle(step)["text/html"] if step else ""
        self._fork.disabled = step is None

    def _complain(self, text: str) -> None:
        self._error.value = render("message.html", text=text) if text else ""
