"""From a model's text to actions: `envelopes` finds the calls, `reader` reads them and `verbs` gives them meaning."""

from gui_graph.actions import Action
from gui_graph.models.parsing.envelopes import find_calls
from gui_graph.models.parsing.verbs import GRID, Limits, to_actions

__all__ = ["parse_actions"]


def parse_actions(reply: str, *, limits: Limits = GRID) -> list[Action]:
    """Every action of a reply, or a `ReplyError` if any one of them is unusable. Nothing is evaluated.

    Coordinates stay as written. They must lie between 0 and `limits`, the greatest x and y; None allows any.
    """
    return to_actions(find_calls(reply).calls, limits)
