"""The panel's widgets, worked as a front end works them."""

import subprocess
import sys
import threading

import pytest
from ipywidgets import Box

from gui_graph import AskUser, Finished, GUIAgent
from gui_graph.testing import ScriptedModel
from tests.cli.command import by_step
from tests.stage import click, until


def widgets(box):
    for child in box.children:
        yield from widgets(child) if isinstance(child, Box) else [child]


def find(panel, name):
    """The widget with that description or placeholder."""
    (found,) = (it for it in widgets(panel) if name in (it.description, getattr(it, "placeholder", None)))
    return found


def press(panel, name):
    assert not find(panel, name).disabled
    find(panel, name).click()
    return panel.wait(60)


def text(panel):
    return "".join(it.value for it in widgets(panel) if type(it).__name__ == "HTML")


@pytest.fixture
def asking(stage):
    """A panel that waits for approval of the first of three clicks."""
    model = ScriptedModel(by_step(click("A"), click("B"), click("A"), Finished(answer="Pressed")))
    panel = GUIAgent(model, desktop=stage.desktop).panel("Press A, B and A", approval="always")
    press(panel, "Start")
    assert "Waiting for approval" in text(panel)
    assert stage.log == []
    return panel


def test_reject_with_a_message_and_allow_the_rest(asking, stage):
    find(asking, "A message for the model (optional)").value = "Not that one"
    assert "Not that one" in press(asking, "Reject").steps[0].outcome.text
    assert press(asking, "Allow the rest").status == "succeeded"
    assert stage.log == ["B", "A"]
    assert "Pressed" in text(asking)


def test_a_late_second_click_does_not_approve_the_next_action(asking, stage):
    approve = find(asking, "Approve")
    for _ in range(2):
        approve.click()
        approve.click()
        asking.wait(60)
    assert stage.log == ["A"]
    assert asking.run.reason["code"] == "approval"


def test_a_request_that_was_answered_elsewhere_is_not_answered_again(asking, stage):
    GUIAgent(ScriptedModel(click("B")), desktop=stage.desktop, approval="always").resume(asking.run, "approve")
    press(asking, "Approve")
    assert stage.log == ["A"]
    assert "has moved on" in text(asking)
    press(asking, "Approve")
    assert stage.log == ["A", "B"]


def test_edit(asking, stage):
    press(asking, "Edit")
    assert find(asking, "Approve").disabled
    editor = find(asking, "One action, in screen pixels")
    assert editor.value.startswith("click(")
    editor.value = "<b>nonsense"
    press(asking, "Run edited")
    assert "Cannot read that action" in text(asking)
    editor.value = "click(x={x}, y={y})".format(**stage.centre("b"))
    assert press(asking, "Run edited").steps[0].approval == "edited"
    assert stage.log == ["B"]


def test_a_question_gets_an_answer_box(stage):
    agent = GUIAgent(ScriptedModel(by_step(AskUser(question="Which one?"), Finished())), desktop=stage.desktop)
    panel = agent.panel(run=agent.run("Ask me").id)
    assert "Which one?" in text(panel)
    find(panel, "Your answer").value = "The left"
    assert "The left" in press(panel, "Answer").steps[0].outcome.text


def test_pause_and_resume(stage):
    go_on, heard = threading.Event(), []
    model = ScriptedModel(by_step(click("A"), lambda _: go_on.wait(60) and click("B"), Finished()))
    panel = GUIAgent(model, desktop=stage.desktop, on_event=heard.append).panel("Press A and B")
    find(panel, "Start").click()
    until(lambda: "Step 2: thinking" in text(panel))
    assert find(panel, "Start").disabled
    assert press(panel, "Pause").reason["code"] == "stopped"
    go_on.set()
    assert press(panel, "Resume").status == "succeeded"
    assert stage.log == ["A", "B"]
    assert heard[-1].type == "RunEnded"


def test_fork_from_the_chosen_step_with_other_settings(stage):
    first, other = (ScriptedModel(by_step(click("A"), click(name), Finished())) for name in "AB")
    panel = GUIAgent(first, desktop=stage.desktop).panel("Press twice", models={"other": other})
    original = press(panel, "Start")
    find(panel, "Step").value = 2
    assert "What the model saw" in text(panel)
    find(panel, "Model").value, find(panel, "Picture size").value = "other", 768
    find(panel, "Approval").value = "always"
    fork = press(panel, "Fork from this step")
    assert (fork.record.origin.run, fork.record.origin.step, fork.reason["code"]) == (original.id, 2, "approval")
    assert max(other.requests[0].images[-1].size) <= 768
    press(panel, "Approve")
    assert stage.log == ["A", "A", "B"]


def test_errors_show_in_the_panel_which_goes_on_working(stage):
    def decide(situation):
        raise RuntimeError("<boom>")

    broken = type("Broken", (), {"decide": staticmethod(decide)})()
    agent = GUIAgent(ScriptedModel(lambda _: Finished()), desktop=stage.desktop)
    panel = agent.panel("Look", models={"broken": broken})
    find(panel, "Model").value = "broken"
    press(panel, "Start")
    assert "RuntimeError: &lt;boom&gt;" in text(panel)
    find(panel, "Model").value = ""
    assert press(panel, "Resume").status == "succeeded"
    assert "boom" not in text(panel)


def test_only_the_panel_needs_the_extra():
    code = """import sys; sys.modules.update(ipywidgets=None, IPython=None)
from gui_graph import GUIAgent, testing
agent = GUIAgent(testing.ScriptedModel([]))
print(*agent._repr_mimebundle_())
agent.panel()"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "image/svg+xml" in done.stdout
    assert "Install gui-graph's `notebook` extra" in done.stderr
