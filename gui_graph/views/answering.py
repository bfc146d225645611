"""The buttons that answer one approval or question."""

from collections.abc import Callable
from typing import Any

from gui_graph.archive.runs import Run
from gui_graph.errors import ReplyError
from gui_graph.models.parsing import parse_actions
from gui_graph.views import shots
from gui_graph.views.widgets import button, row, ui, wide


def answering(run: Run, answer: Callable[..., None], complain: Callable[[str], None]) -> list[Any]:
    """Rows of new widgets, so that a click meant for one request cannot reach the next.

    `answer` takes the arguments of `GUIAgent.resume`.
    """
    if (action := shots.pending_action(run)) is None:
        words = ui.Text(placeholder="Your answer", layout=wide())
        send = button("Answer", lambda: answer(decision="respond", message=words.value), "success")
        return [row(words, send, button("Decline", lambda: answer(decision="reject")))]

    words = ui.Text(placeholder="A message for the model (optional)", layout=wide())
    written = ui.Textarea(str(action), rows=2, placeholder="One action, in screen pixels", layout=wide())

    def decide(**decision: Any) -> Callable[[], None]:
        return lambda: answer(**decision, message=words.value.strip() or None)

    def edit() -> None:
        editing = editor.layout.display == "none"
        editor.layout.display = None if editing else "none"
        approve.disabled = allow.disabled = editing  # They would carry out the action as it was.

    def run_edited() -> None:
        try:
            edited, *more = parse_actions(written.value, limits=None)
        except ReplyError as error:
            return complain(f"Cannot read that action. Write one such as click(x=10, y=20). {error}")
        return complain(f"Give one action, not {1 + len(more)}.") if more else decide(action=edited)()

    approve = button("Approve", decide(decision="approve"), "success")
    allow = button("Allow the rest", decide(decision="allow_rest"))
    allow.tooltip = "Approve this, and from here on ask only about risky actions"
    editor = row(written, button("Run edited", run_edited, "success"))
    editor.layout.display = "none"
    return [
        row(approve, allow, button("Edit", edit), button("Reject", decide(decision="reject"), "danger"), words),
        editor,
    ]
