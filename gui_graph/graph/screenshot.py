"""Turn the settled screen into an observation."""

from contextlib import suppress
from dataclasses import replace

from gui_graph import events
from gui_graph.actions import Hotkey, load_action
from gui_graph.archive.runs import Origin
from gui_graph.control import finding, freshness
from gui_graph.control.targets import KEYS
from gui_graph.errors import ArchiveError
from gui_graph.graph.session import Session
from gui_graph.graph.state import AgentState, Planned, Terms, think_again
from gui_graph.observation import Observation
from gui_graph.perception.change import real_changes


def screenshot(state: AgentState, session: Session) -> AgentState:
    resumed = not session.looking
    observer, number = session.core.observer, session.run.journal.count(state["head"]) + 1
    observation, session.settled = session.settled or observer.observe(), None
    path = str(observation.path)
    update: AgentState = {"observation": observer.store(observation), "screenshot_path": path, "step": number}
    if session.news:
        update |= think_again(state["notice"])
    elif resumed and state["plan"] and (changed := _changed_since(state["head"], session)):
        update |= think_again(f"The rest of your batch did not run, because {changed} while the run was paused.")
    origin = session.run.record.origin
    if origin and origin.step == number and not state["observation"]:
        update |= _branch(origin, observation, session)
    update["head"] = session.tell(state["head"])
    session.emit(events.StepStarted, number, path)
    return update


def _changed_since(head: str, session: Session) -> str:
    observer = session.core.observer
    try:
        then = observer.load(session.run.journal.steps(head)[-1].after)
    except (ArchiveError, IndexError):
        return "its picture was lost"
    return freshness.staleness(observer, Hotkey(keys=["enter"]), then, then, whole=True)  # Content and focus alike.


def _branch(origin: Origin, live: Observation, session: Session) -> AgentState:
    """A fork's first look. An action that the user chose was meant for the original's screen, so it is held to that."""
    observer, then, differs = session.core.observer, None, True
    with suppress(ArchiveError):
        then = observer.load(origin.observation)
        pointers, ignored = [then.pointer, live.pointer], observer.ignored(live.elements)
        differs = bool(real_changes(observer.capture(then), observer.capture(live), pointers, ignored))
    if differs:
        session.news.append(
            f"This run branches from an earlier one at step {origin.step}, and the screen differs from what it "
            "was then. Go by the screen as it is now."
        )
    if origin.action is None:
        return {}
    action, basis = load_action(origin.action), live
    if then is not None:
        action = finding.unnumbered(finding.aim(action, then))
        was, focus = then.elements.focus, live.elements.focus
        if differs and isinstance(action, KEYS) and (was is None or str(was) != str(focus)):
            session.news.append(f"The user chose {action} for this step. It was not done, as the focus is elsewhere.")
            return {}
        # On another desktop, or after a restart, the same app's window has another id.
        if not (then.window and live.window and then.window.app == live.window.app):
            basis = then
        elif differs:
            basis = replace(live, picture=then.picture, screen=then.screen, pointer=then.pointer)
    terms = Terms(basis=observer.store(basis), whole=False, approval="")
    return {"plan": [Planned(action=action.model_dump(mode="json"), terms=terms)]}
