"""What every entrance shares: observe; then policy, freshness check, journal, act, settle."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from threading import Event
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from gui_graph import actions
from gui_graph.actions import Action
from gui_graph.archive.files import locked, writing
from gui_graph.archive.runs import Run
from gui_graph.archive.steps import IN_DOUBT, UNSEEN, Outcome, Step, Verdict
from gui_graph.control import finding, outcomes, targets
from gui_graph.control.applications import find_application
from gui_graph.control.hands import Hands
from gui_graph.control.hooks import AnyHook, Block, Hook, run_hooks
from gui_graph.control.observer import Observer, Recollection
from gui_graph.control.policy import Policy, Standing
from gui_graph.desktop.protocol import Desktop
from gui_graph.errors import ArchiveError, DesktopError, NoInputSent, Stopped, UsageError
from gui_graph.observation import Box, Observation
from gui_graph.options import Approval, Options
from gui_graph.perception import ocr
from gui_graph.perception.watch import same_window

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

REACTION = 0.5
"""How long an app has to show an effect before the model is told that there was none."""
APP_START = 20.0
UNJUDGED = Outcome("refused", "not completed; ask for it again if you still want it")
INPUT = (actions.PointerAction, actions.KeyUp, *targets.KEYS)


class Core:
    """Works one desktop for one run. Use it inside `driving`."""

    def __init__(
        self,
        desktop: Desktop,
        run: Run,
        stop: Event,
        recollection: Recollection,
        *,
        options: Options,
        hooks: Sequence[AnyHook] = (),
        tools: "Sequence[BaseTool]" = (),
    ) -> None:
        self.desktop, self.run, self.stop, self.hooks, self.tools = desktop, run, stop, hooks, tools
        self.observer = Observer(desktop, run.pictures, stop, recollection, elements=options.elements)
        self.policy = Policy(options)
        self.hands = Hands(desktop, stop)

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Holds the screen's lock, and lets go of keys and buttons both on the way in and on the way out."""
        with ExitStack() as stack:
            stack.callback(self.observer.close)
            stack.enter_context(lock_screen(self.desktop))
            self.hands.release()
            try:
                yield
            finally:
                with suppress(DesktopError):  # A desktop that is gone holds nothing.
                    self.hands.release()

    def review(
        self, action: Action, observation: Observation, mode: Approval, *, hooked: bool = False
    ) -> tuple[Action, Verdict]:
        """The action as the hooks leave it, with its elements' points filled in, and what the policy says of it."""
        try:
            action = finding.aim(action, observation)
            changed = action if hooked else run_hooks(self.hooks, action, observation)
            if isinstance(changed, Block):
                return action, Verdict("refuse", changed.reason)
            # A hook that moved the point means that point, whatever element the model had named.
            if targets.points(changed, observation) != targets.points(action, observation):
                changed = finding.unnumbered(changed)
            action = finding.aim(changed, observation)
            standing = Standing(mode, tuple(self.hands.held), self.run.record.allowed_apps)
            return action, self.policy.judge(action, observation, standing)
        except UsageError as error:
            return action, Verdict("refuse", str(error))
        except Exception as error:
            return action, Verdict("refuse", f"the policy raised {type(error).__name__}: {error}")

    def step(self, step_id: str, number: int, action: Action, observation: Observation, verdict: Verdict) -> Step:
        """A step that has not been taken yet."""
        return Step(
            step_id,
            number,
            action,  # type: ignore[arg-type]
            window=targets.target_window(action, observation),
            target=targets.target(action, observation),
            before=self.observer.store(observation),
            scene=observation.scene,
            picture=observation.path,
            verdict=verdict,
            approval="blocked" if verdict.kind == "refuse" else "approved" if verdict.approver else "not_needed",
            approver=verdict.approver,
            time=time.time(),
        )

    def act(self, step: Step, parent: str, progress: Callable[[float], None] = lambda done: None) -> Step:
        """Carries the step out, once its intent is on disk. One that the policy refused is only journalled."""
        journal, began = self.run.journal, time.monotonic()
        if step.verdict.kind == "refuse":
            return journal.begin(
                replace(step, outcome=Outcome("refused", f"not carried out: {step.verdict.why}")), parent
            )
        journal.begin(replace(step, outcome=IN_DOUBT if step.action.has_effect else UNJUDGED), parent)
        try:
            outcome = self._carry_out(step, progress)
        except (NoInputSent, UsageError) as error:
            outcome = Outcome("error", f"not carried out: {error}")
        except (Stopped, DesktopError) as error:
            outcome = Outcome("unknown", f"outcome unknown: cut off part-way, because {error}")
        if step.action.has_effect:
            self.observer.known.motion.input_sent()
        return journal.conclude(step.id, outcome, {"act": time.monotonic() - began})

    def verify(self, step: Step) -> tuple[Step, Observation]:
        """Waits for the screen to settle, and journals what the step changed."""
        began, observer = time.monotonic(), self.observer
        after, outcome = observer.observe(), step.outcome
        with suppress(ArchiveError):  # With the earlier picture lost, all that is known is that it was carried out.
            while step.outcome == UNSEEN:
                outcome = outcomes.describe(observer, step, observer.load(step.before), after)
                if outcome.kind != "no_effect" or not observer.watch.wait_for_change(began + REACTION):
                    break
                after = observer.observe()
        return self.conclude(step, outcome, after, {"settle": time.monotonic() - began}), after

    def conclude(self, step: Step, outcome: Outcome, after: Observation, timing: dict[str, float]) -> Step:
        step = self.run.journal.conclude(step.id, outcome, timing, self.observer.store(after), after.picture)
        for hook in self.hooks:
            if isinstance(hook, Hook):
                hook.after(step)
        return step

    def back_out(self) -> None:
        """Closes menus and lets go, so that a person at this screen can answer."""
        self.hands.release()
        for _ in range(6):  # Each submenu takes one press.
            if not self.desktop.menu_open():
                break
            self.hands.send(actions.Hotkey(keys=["esc"]))
            self.observer.watch.settle()

    def bring_back(self, seen: Observation) -> None:
        """Undoes what answering at this screen did: the front window, and the pointer's place."""
        window = next((window for window in self.desktop.windows() if same_window(window, seen.window)), None)
        front = self.desktop.foreground()
        # A dialog that the app itself has put up meanwhile is no doing of the user's.
        if window and not same_window(window, front) and not (front and front.dialog and front.pid == window.pid):
            with suppress(NoInputSent):  # The freshness check will say that it is not in front.
                self.desktop.focus(window)
        self.desktop.move(seen.pointer)

    def holds(self, condition: actions.WaitFor) -> bool:
        watch = self.observer.watch
        if condition.window is not None:
            return bool(finding.titled(self.desktop.windows(), condition.window)) != condition.gone
        elements = self.observer.tree(watch.window)
        if not elements.items and watch.window and not watch.window.own:
            elements = self.observer.read(watch.capture, watch.window.box)
        if condition.name is not None:
            return bool(finding.named(elements, condition.name)) != condition.gone
        shown = finding.plain(finding.text_in(elements, watch.capture.box))
        return (finding.plain(condition.text or "") in shown) != condition.gone

    def wait_for(self, condition: actions.WaitFor) -> bool:
        watch, deadline = self.observer.watch, time.monotonic() + condition.timeout
        watch.look()
        while not self.holds(condition):
            if time.monotonic() >= deadline or self.stop.is_set():
                return False
            # A title or a tree can change with nothing painted where we watch.
            watch.wait_for_change(min(deadline, time.monotonic() + 0.2))
        return True

    def read_text(self, box: Box) -> str:
        watch = self.observer.watch
        watch.look()
        text = finding.text_in(self.observer.tree(watch.window), box)
        if not text and (ocr.available() or not self.observer.tree(watch.window).items):
            return finding.text_in(self.observer.read(watch.capture, box), box)
        return text

    def _carry_out(self, step: Step, progress: Callable[[float], None]) -> Outcome:
        watch, action = self.observer.watch, step.action
        match action:
            case actions.CallTool():
                from gui_graph.control.tools import call_tool  # Scripts need no LangChain.

                return call_tool(self.tools, action, self.stop)
            case actions.FocusWindow():
                self.desktop.focus(finding.the_window(self.desktop.windows(), action.title))
            case actions.OpenApp():
                self._open(action.name)
            case actions.Wait():
                watch.wait_for_change(time.monotonic() + action.seconds)
            case actions.WaitFor():
                if self.wait_for(action):
                    return Outcome("done", "it is gone" if action.gone else "it is there")
                return Outcome("no_effect", f"it was {'still' if action.gone else 'not'} there when the wait ended")
            case actions.Zoom():
                watch.look()
                part = watch.capture.crop(region(action))
                if not part.box.area:
                    raise UsageError("the rectangle is empty")
                return Outcome("done", "zoomed in", self.run.pictures.add(part.encode(), ".jpg"))
            case actions.ReadText():
                return Outcome("done", f"it reads {outcomes.quoted(self.read_text(region(action)), 8000)}")
            case actions.Remember() | actions.Screenshot():
                return Outcome("done", "done")
            case _ if isinstance(action, INPUT):
                watch.aim = next(reversed(targets.points(action, self.observer.load(step.before))), None)
                self.hands.send(action, progress)
            case _:
                return UNJUDGED
        return UNSEEN

    def _open(self, name: str) -> None:
        watch, deadline = self.observer.watch, time.monotonic() + APP_START
        front = self.desktop.foreground()
        self.desktop.launch(find_application(name))
        while same_window(front, watch.window) and time.monotonic() < deadline and not self.stop.is_set():
            title = watch.window and watch.window.title
            watch.next_look()
            if title != (watch.window and watch.window.title):  # A running copy opened a tab.
                break


def region(action: actions.RegionAction) -> Box:
    (left, right), (top, bottom) = sorted((action.x, action.to_x)), sorted((action.y, action.to_y))
    return Box(left, top, right, bottom)


@contextmanager
def lock_screen(desktop: Desktop) -> Iterator[None]:
    """Kept outside the archive, since two archives can share a screen."""
    folder = user_cache_path("gui-graph", appauthor=False) / "screens"
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    busy = "Another run is driving this screen. Wait for it, stop it, or use a virtual desktop."
    path = folder / hashlib.sha256(desktop.id.encode()).hexdigest()[:24]
    with locked(path, busy):
        try:
            yield
        finally:
            with suppress(OSError):  # Safe while it is held: filelock checks that what it locked still has the name.
                path.unlink()
