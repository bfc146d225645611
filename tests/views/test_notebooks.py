"""The example notebooks and the live view, in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

from gui_graph import Archive

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
TYPED = {
    "01-quick-start": ["An old silent pond\nA frog jumps into the pond\nSplash! Silence again"],
    "02-resume-and-time-travel": ["one two three zwei drei", "one two three"],
    "03-approvals": ["milk, bread, eggs, tea,"],
    "04-multi-agent": ["Lunch is at noon."],
}
"""What the editor holds at the end of each of a notebook's runs, newest first."""
COUNTING = """
import re, threading
from gui_graph import Finished, GUIAgent, VirtualDesktop
from gui_graph.testing import ScriptedModel

go_on = threading.Event()

def script(request):
    taken = len(re.findall(r"^Step \\d+: ", request.text, re.M))
    if taken == 1:
        go_on.wait(60)
    return Finished(answer="Counted") if taken == 2 else f"Thought: Now <{taken}>.\\nAction: type(text='{taken}')"

agent = GUIAgent(ScriptedModel(script), desktop=VirtualDesktop(launch=["mousepad"], size=(800, 600)))
run = agent.run("Count", run_id="count")
"""


def written(run):
    return run.pictures.observation(run.steps[-1].before).elements.focus.value.strip()


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_from_top_to_bottom(path, tmp_path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    assert sum("CHANGE THIS CELL" in cell.source for cell in code) == 1
    assert "scripted model" in notebook.cells[0].source
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in code for output in cell.outputs]
    assert not [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]
    assert any("<img" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert [(run.status, written(run)) for run in Archive().runs()] == [("succeeded", it) for it in TYPED[path.stem]]


def test_the_live_view_follows_a_run_through_an_interrupt_and_a_resume():
    manager, client = start_new_kernel()
    messages = []

    def watch(message):
        assert message["msg_type"] != "error", message["content"]
        if message["msg_type"] in ("display_data", "update_display_data"):
            messages.append((message["msg_type"], message["content"]["data"]["text/html"]))
            if "Step 2: thinking" in messages[-1][1] and not interrupted:
                interrupted.append(messages[-1][1])
                manager.interrupt_kernel()

    try:
        interrupted = []
        client.execute_interactive(COUNTING, output_hook=watch, timeout=90)
        assert all(text in interrupted[0] for text in ("<img", "Now &lt;0&gt;.", "Type “0”"))
        assert Archive().run("count").reason["code"] == "stopped"
        assert "The run was stopped." in messages[-1][1]
        assert [kind for kind, _ in messages].count("display_data") == 1

        client.execute_interactive("go_on.set(); run = agent.resume(run)", output_hook=watch, timeout=90)
        assert "Counted" in messages[-1][1]
        assert written(Archive().run("count")) == "01"
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
