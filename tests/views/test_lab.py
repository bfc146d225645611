"""The panel in a real JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from gui_graph import Archive
from tests.views.lab import jupyterlab
from tests.views.stories import HOSTILE

THOUGHT = f"{HOSTILE} It costs $5 or $6."
CELL = f"""
import re
from gui_graph import Finished, GUIAgent, Type, VirtualDesktop
from gui_graph.testing import ScriptedModel

def script(request):
    words = ["one ", "two ", "three"][len(re.findall(r"^Step \\d+: ", request.text, re.M)):]
    return Type(text=words[0], description={THOUGHT!r}) if words else Finished(answer="Counted to three")

desktop = VirtualDesktop(launch=["mousepad"], size=(800, 450))
GUIAgent(ScriptedModel(script), desktop=desktop, approval="always").panel("Count")
"""


@pytest.mark.timeout(240)
def test_approve_works_while_the_run_waits_and_a_double_click_approves_once(page, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    path = tmp_path / "panel.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)], metadata=kernel), path)
    panel = page.locator(".gg-panel")
    approve = panel.get_by_role("button", name="Approve")

    def typed():
        return [step.action.text for step in Archive().runs()[0].steps if step.action.type == "type"]

    with jupyterlab(page, path):
        panel.get_by_role("button", name="Start").click(timeout=90_000)
        expect(approve).to_be_visible()
        expect(panel.locator(".gg-mark")).to_be_visible()
        assert typed() == []

        approve.dblclick(delay=60)
        expect(panel.locator(".gg-result.gg-paused")).to_contain_text("type(text='two ')")
        expect(approve).to_be_enabled()
        expect(panel.locator(".gg-result")).to_contain_text(THOUGHT)
        assert typed() == ["one "]
        assert page.evaluate("window.owned") is None

        panel.get_by_role("button", name="Allow the rest").click()
        expect(panel).to_contain_text("Counted to three")
    run = Archive().runs()[0]
    assert run.pictures.observation(run.steps[-1].before).elements.focus.value == "one two three"
