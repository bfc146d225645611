"""Notices a model that goes round in circles."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from gui_graph import actions
from gui_graph.archive.steps import Step
from gui_graph.control.finding import unnumbered

LONGEST_CYCLE = 24
MOST_FUTILE = 9
"""Actions in a row that change nothing, however they differ."""
WARNING = (
    "Warning: you are repeating the same actions on the same screens and getting nowhere. "
    "Do something different, or give up. If this goes on, the run will be ended."
)


def circling(steps: Sequence[Step]) -> Literal["", "warn", "stuck"]:
    """Only a whole cycle counts, so filling one form again with other values is progress."""
    recent = steps[-(2 * LONGEST_CYCLE + 4) :]
    moves = [(str(unnumbered(step.action)), step.scene, _result(step)) for step in reversed(recent)]
    futile = len([*takewhile(lambda step: step.outcome.kind == "no_effect", reversed(recent))])
    if futile >= MOST_FUTILE:
        return "stuck"
    verdict: Literal["", "warn"] = "warn" if futile >= MOST_FUTILE - 2 else ""
    for period in range(1, min(LONGEST_CYCLE, len(moves) // 2) + 1):
        differs = (n for n in range(period, len(moves)) if moves[n] != moves[n - period])
        length = next(differs, len(moves))
        waiting = all(isinstance(step.action, actions.Wait | actions.WaitFor) for step in recent[-period:])
        warn_at = max(2 * period, 7 if waiting else 3)
        if length >= warn_at + 2:
            return "stuck"
        if length >= warn_at:
            verdict = "warn"
    return verdict


def _result(step: Step) -> str:
    """A tool works off the screen, so only its result can show progress."""
    return step.outcome.text if isinstance(step.action, actions.CallTool) else ""
