"""Runs that a released version stored keep opening. The folders beside this file are never rewritten."""

import shutil
from pathlib import Path

import pytest

from gui_graph import Archive, Click, Finished, GUIAgent
from gui_graph.testing import ScriptedModel


@pytest.fixture
def archive(tmp_path):
    return Archive(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "home"))


def test_format_1_opens_whole(archive, tmp_path):
    run = archive.run("kept")
    press, question = run.steps
    assert (run.status, run.reason["code"], run.usage.model_calls) == ("paused", "approval", 3)
    assert (press.action, press.target.name, press.approver) == (Click(x=64, y=56), "A", "tester")
    assert "Total 1" in press.outcome.text and question.outcome.text == "the user answered: B"
    assert run.pictures.image(press.picture_after).size == (500, 260)
    assert "Total 1" in [item.name for item in run.pictures.observation(press.after).elements.items]
    assert "Press two buttons" in run.report(tmp_path / "report.html").read_text()


def test_format_1_resumes(archive, stage):
    model = ScriptedModel([Finished()])
    assert GUIAgent(model, desktop=stage.desktop, archive=archive).resume("kept", "approve").status == "succeeded"
    assert "the user answered: B" in model.requests[0].text and stage.log == []
