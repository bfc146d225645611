"""The controller as a script sees it: the desktop by name, with no model."""

import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Any, Self

from PIL.Image import Image

from gui_graph import actions
from gui_graph.actions import Action, Direction
from gui_graph.archive.archive import Archive, new_run_id
from gui_graph.archive.runs import Reason, Record, Run
from gui_graph.archive.steps import Step
from gui_graph.control import finding, freshness, looking
from gui_graph.control.core import Core
from gui_graph.control.hooks import AnyHook
from gui_graph.control.observer import Recollection
from gui_graph.control.secrets import GivenSecrets, Secrets
from gui_graph.desktop import Desktop, user_desktop
from gui_graph.errors import GUIGraphError, UsageError
from gui_graph.observation import Box, Element, Observation, Point
from gui_graph.options import Options

Target = str | int | tuple[int, int]
"""An element's name, its number in the last `observe()`, or a point."""


class ScreenError(GUIGraphError, AssertionError):
    """The screen is not as a script expected. `picture` shows it."""

    def __init__(self, message: str, picture: Path) -> None:
        super().__init__(f"{message} The screen: {picture}")
        self.picture = picture


class Controller:
    """Works a desktop, by default the user's own. Every action is checked and journalled as an agent's is.

    In a `with` block it keeps the screen to itself, and keys stay down from one call to the next.
    """

    def __init__(
        self,
        desktop: Desktop | None = None,
        *,
        archive: str | os.PathLike[str] | Archive | None = None,
        hooks: Sequence[AnyHook] = (),
        secrets: GivenSecrets | None = None,
        timeout: float = 10.0,
        **options: Any,
    ) -> None:
        self.options, self.secrets = Options.check(**options), Secrets(secrets)
        self.desktop = desktop or user_desktop()
        self.archive, self.hooks, self.timeout = Archive(archive), hooks, timeout
        self.run_id = new_run_id()
        self._known = Recollection()
        self._stack = ExitStack()
        self._core: Core | None = None
        self._run: Run | None = None
        self._shown: Observation | None = None

    def __enter__(self) -> Self:
        self._stack.enter_context(self._driving())
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def observe(self) -> Observation:
        """The settled screen. Element numbers refer to the latest of these."""
        with self._driving() as core:
            self._shown = core.observer.observe()
            return self._shown

    def screenshot(self, *, window: str | None = None, region: tuple[int, int, int, int] | None = None) -> Image:
        """The screen, a window's part of it, or a region (left, top, right, bottom), at full resolution."""
        with self._driving() as core:
            seen = core.observer.observe()
            box = finding.the_window(seen.windows, window).box if window else Box(*region or seen.screen)
            if not box.clip(seen.screen).area:
                raise UsageError(f"{window or region} is not on the screen.")
            return core.observer.capture(seen).crop(box).image

    def read_text(self, region: tuple[int, int, int, int] | None = None) -> str:
        """The front window's text, or that in a region."""
        with self._driving() as core:
            front = self.desktop.foreground()
            return looking.read_text(core.observer, Box(*region or (front.box if front else self.desktop.bounds())))

    def find(self, name: str, *, role: str | None = None) -> Element:
        """Waits for the one element of that name."""
        with self._driving() as core:
            return self._find(core, name, role)[0]

    def click(self, target: Target, *, role: str | None = None, **options: Any) -> Step:
        """`options` are those of `Click`: `button`, `count` and `modifiers`."""
        return self._aimed(actions.Click, [target], role, options)

    def move(self, target: Target, *, role: str | None = None) -> Step:
        return self._aimed(actions.Move, [target], role, {})

    def drag(self, source: Target, destination: Target) -> Step:
        return self._aimed(actions.Drag, [source, destination], None, {})

    def scroll(self, direction: Direction, amount: int = 5, *, over: Target | None = None) -> Step:
        return self._aimed(
            actions.Scroll, [] if over is None else [over], None, {"direction": direction, "amount": amount}
        )

    def type(self, text: str, *, speed: float | None = None) -> Step:
        return self.perform(actions.Type(text=text, speed=speed))

    def hotkey(self, *keys: str) -> Step:
        return self.perform(actions.Hotkey(keys=list(keys)))

    def focus_window(self, title: str) -> Step:
        return self.perform(actions.FocusWindow(title=title))

    def open_app(self, name: str) -> Step:
        return self.perform(actions.OpenApp(name=name))

    def wait_for(
        self,
        name: str | None = None,
        *,
        text: str | None = None,
        window: str | None = None,
        gone: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Waits for an element, a text or a window to appear, or to be `gone`. Raises `ScreenError` if it does not."""
        timeout = self.timeout if timeout is None else timeout
        condition = actions.WaitFor(name=name, text=text, window=window, gone=gone, timeout=timeout)
        with self._driving() as core:
            if not looking.wait_for(core.observer, condition):
                wanted = name or text or window
                raise self._error(core, f"{wanted!r} was {'still' if gone else 'not'} there after {timeout:g} s.")

    def expect(self, name: str, *, role: str | None = None, value: str | None = None, **states: bool) -> Element:
        """Waits for an element to hold a value or be in a state (`checked=True`). Raises `ScreenError` if not."""
        deadline = time.monotonic() + self.timeout
        with self._driving() as core:
            while True:
                element = self._find(core, name, role)[0]
                if value in (None, element.value) and all((it in element.states) == on for it, on in states.items()):
                    return element
                if time.monotonic() > deadline or core.stop.is_set():
                    wanted = ({} if value is None else {"value": value}) | states
                    raise self._error(core, f"Expected {wanted}; {element} holds {element.value!r}, {element.states}.")
                core.observer.watch.wait_for_change(time.monotonic() + 0.2)

    def perform(self, action: Action) -> Step:
        """Any action, in screen pixels. Raises `ScreenError` if it could not be carried out."""
        with self._driving() as core:
            numbered = getattr(action, "element", None) or getattr(action, "to_element", None)
            return self._take(core, action, self._numbered() if numbered else None)

    def _aimed(self, kind: Any, targets: list[Target], role: str | None, options: dict[str, Any]) -> Step:
        with self._driving() as core:
            basis = None
            for prefix, target in zip(("", "to_"), targets, strict=False):
                if isinstance(target, str):
                    element, basis = self._find(core, target, role, usable=kind is actions.Click)
                    if not element.box.area:
                        raise self._error(core, f"{element} is scrolled out of sight.")
                    target = element.box.centre
                if isinstance(target, int):
                    options, basis = options | {f"{prefix}element": target}, self._numbered()
                else:
                    options = options | dict(zip((f"{prefix}x", f"{prefix}y"), Point(*target), strict=True))
            return self._take(core, kind(**options), basis, fresh=basis is not self._shown)

    def _take(self, core: Core, action: Action, basis: Observation | None, *, fresh: bool = False) -> Step:
        now = basis if basis and fresh else core.observer.observe()
        action = finding.aim(action, basis or now)
        action, verdict = core.review(action if basis in (None, now) else finding.unnumbered(action), now, "never")
        core.announce(action, now)
        if changed := freshness.staleness(core.observer, action, basis or now, now, whole=False):
            raise self._error(core, f"{action} was not carried out: {changed}.")
        journal = core.run.journal
        step = core.act(core.step(uuid.uuid4().hex, journal.count(journal.tip) + 1, action, now, verdict), journal.tip)
        step, _ = core.verify(step)
        core.run.save(steps=step.number)
        if step.outcome.kind in ("refused", "error", "unknown"):
            raise self._error(core, f"{action}: {step.outcome}")
        return step

    def _find(self, core: Core, name: str, role: str | None, *, usable: bool = False) -> tuple[Element, Observation]:
        deadline = time.monotonic() + self.timeout
        while True:
            seen = core.observer.observe()
            found = finding.named(seen.elements, name, role)
            disabled = usable and any("disabled" in element.states for element in found)
            if (found and not disabled) or time.monotonic() > deadline or core.stop.is_set():
                break
            core.observer.watch.wait_for_change(min(deadline, time.monotonic() + 0.5))
        try:
            element = finding.the_element(seen.elements, name, role)
        except UsageError as error:
            raise self._error(core, str(error)) from None
        if disabled:
            raise self._error(core, f"{element} is disabled.")
        return element, seen

    def _numbered(self) -> Observation:
        if self._shown is None:
            raise UsageError("Call observe() first: an element's number refers to its list.")
        return self._shown

    def _error(self, core: Core, message: str) -> ScreenError:
        message = "The script was stopped." if core.stop.is_set() else self.secrets.redact(message)
        return ScreenError(message, core.run.pictures.path(core.observer.observe().picture))

    @contextmanager
    def _driving(self) -> Iterator[Core]:
        if self._core is not None:
            yield self._core
            return
        with self.archive.drive(self.run_id, Record(self.run_id, "(a script)", needs=["script"])) as run:
            self._run = run = self._run or run  # Nothing else writes to it, so its journal need not be read again.
            core = Core(
                self.desktop, run, Event(), self._known, options=self.options, secrets=self.secrets, hooks=self.hooks
            )
            with core.driving():
                self._core = core
                try:
                    run.save(status="running", reason=None)
                    yield core
                except BaseException as error:
                    run.save(
                        status="failed", reason=Reason(code="script_failed", message=self.secrets.redact(str(error)))
                    )
                    raise
                else:
                    run.save(status="succeeded", reason=Reason(code="script", message="The script's actions ran."))
                finally:
                    self._core = None
