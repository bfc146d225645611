"""Which actions are refused, and which wait for a person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gui_graph import actions
from gui_graph.actions import Action
from gui_graph.archive.steps import Step
from gui_graph.control.freshness import points, window_at
from gui_graph.observation import Observation
from gui_graph.options import Approval

_DESTRUCTIVE = [
    frozenset(chord.split("+"))
    for chord in """
    alt+f4 ctrl+f4 ctrl+q ctrl+w meta+q meta+w meta+l ctrl+alt+l shift+delete ctrl+alt+delete ctrl+alt+backspace
    meta+backspace meta+delete meta+alt+esc ctrl+alt+esc ctrl+shift+esc alt+printscreen
    """.split()  # noqa: SIM905
] + [frozenset({"ctrl", "alt", f"f{n}"}) for n in range(1, 13)]


@dataclass(frozen=True)
class Block:
    """A hook's refusal. The model is told the reason."""

    reason: str


class Hook:
    """Subclass it and override either method. A plain function in `hooks=` serves as `before`."""

    def before(self, action: Action, observation: Observation) -> Action | Block | None:
        """Return None to allow the action, another action to change it, or a `Block`."""
        return None

    def after(self, step: Step) -> None:
        """Called with each step once its outcome is known."""


AnyHook = Hook | Callable[[Action, Observation], Action | Block | None]


def run_hooks(hooks: Sequence[AnyHook], action: Action, observation: Observation) -> Action | Block:
    """A hook that fails, or answers in some other way, has not allowed the action."""
    for hook in hooks:
        try:
            answer: object = (hook.before if isinstance(hook, Hook) else hook)(action, observation)
        except Exception as error:
            return Block(f"a hook raised {type(error).__name__}: {error}")
        if isinstance(answer, Block):
            return answer
        if isinstance(answer, Action):
            action = answer
        elif answer is not None:
            return Block(f"a hook returned {answer!r}, where None, an action or a Block is expected")
    return action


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
