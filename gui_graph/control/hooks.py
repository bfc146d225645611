"""The user's own code, run before and after each action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gui_graph.actions import Action
from gui_graph.archive.steps import Step
from gui_graph.observation import Observation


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
