"""Which actions are refused, and which wait for a person."""

from collections.abc import Sequence
from dataclasses import dataclass

from gui_graph import actions
from gui_graph.actions import Action
from gui_graph.archive.steps import Verdict
from gui_graph.control.targets import points, window_at
from gui_graph.observation import Observation
from gui_graph.options import Approval, Options

_DESTRUCTIVE = [
    frozenset(chord.split("+"))
    for chord in """
    alt+f4 ctrl+f4 ctrl+q ctrl+w meta+q meta+w meta+l ctrl+alt+l shift+delete ctrl+alt+delete ctrl+alt+backspace
    meta+backspace meta+delete meta+alt+esc ctrl+alt+esc ctrl+shift+esc alt+printscreen
    """.split()  # noqa: SIM905
] + [frozenset({"ctrl", "alt", f"f{n}"}) for n in range(1, 13)]


@dataclass(frozen=True)
class Standing:
    """Where a run stands when an action is judged."""

    mode: Approval
    held: Sequence[str] = ()
    """The keys and buttons that are down, such as `ctrl` and `left button`."""
    allowed_apps: Sequence[str] = ()
    """The apps in which the user has approved the rest of the run."""


class Policy:
    """Made from the options alone, so nothing on a screen or in a reply can change it."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def judge(self, action: Action, observation: Observation, standing: Standing) -> Verdict:
        """`action` has its points filled in, and `observation` is the screen that it would land on."""
        if why := refusal(action, observation):
            return Verdict("refuse", why)
        return Verdict("ask" if needs_approval(action, standing.mode, standing.held) else "allow")


def refusal(action: Action, observation: Observation) -> str:
    """Why the action may not run at all."""
    for point in points(action, observation):
        if not observation.screen.contains(point):
            return f"({point.x}, {point.y}) is off the screen"
        under = window_at(observation.windows, point)
        if under and under.own and getattr(action, "button", None) == "middle":
            return "a middle click would paste into this program's own terminal"
    keys = _keys(action)
    for_the_shell = "meta" in keys or keys >= {"alt", "tab"} or keys >= {"ctrl", "alt"}
    if observation.window and observation.window.own and (isinstance(action, actions.Type) or keys):
        return "" if for_the_shell else "the front window is this program's own terminal; focus the right one first"
    return ""


def needs_approval(action: Action, mode: Approval, held: Sequence[str]) -> bool:
    # Asking would mean letting go anyway, so the approval to press a button covers its release.
    if mode == "never" or not action.has_effect or isinstance(action, actions.MouseUp):
        return False
    keys = _keys(action)
    return mode == "always" or (bool(keys) and any(chord <= keys | set(held) for chord in _DESTRUCTIVE))


def _keys(action: Action) -> set[str]:
    match action:
        case actions.Hotkey():
            return set(action.keys)
        case actions.KeyDown():
            return {action.key}
    return set()
