"""Seeing an action coming, stopping a run, and undoing a step."""

import subprocess
import threading

import mss
import numpy as np
import pytest

from gui_graph import Click, Drag, Finished, GUIAgent, Hotkey, KeyDown, Move, Scroll, Type, UsageError, VirtualDesktop
from gui_graph.testing import ScriptedModel
from tests.stage import click, until

FIELD = "<textarea id=f></textarea><script>$('f').focus(); on('keyup', e => e.key == 'Alt' && log('up'))</script>"


def stop_by(way, agent, stage):
    if way == "agent":
        agent.stop()
    elif way == "file":
        agent.archive.run("halt").request_stop()
    else:
        subprocess.run(["xdotool", "mousemove", "999", "0"], env=stage.desktop.env, check=True)


@pytest.mark.parametrize("way", ["agent", "file", "corner"])
def test_a_stop_ends_typing_and_the_run_resumes(stage, scripted, way):
    stage.show(FIELD)
    agent, model = scripted([Type(text="x" * 2000, speed=30), Finished()])
    stopper = threading.Thread(target=lambda: until(lambda: stage.js("$('f').value")) and stop_by(way, agent, stage))
    stopper.start()
    run = agent.run("Type", run_id="halt")
    stopper.join()
    assert run.reason["code"] == "stopped" and len(stage.js("$('f').value")) < 300
    assert agent.resume(run).status == "succeeded"
    assert "outcome unknown" in model.requests[-1].text and "may have changed" in model.requests[-1].text


@pytest.mark.parametrize("way", ["agent", "file", "corner"])
def test_a_stop_during_a_model_call_lets_go_of_keys(stage, scripted, way):
    stage.show(FIELD)

    def think(request):
        stop_by(way, agent, stage)
        return until(lambda: stage.log) and Type(text="late")

    agent, _ = scripted([KeyDown(key="alt"), think])
    assert agent.run("Hold", run_id="halt").reason["code"] == "stopped"
    assert until(lambda: stage.log) == ["up"] and stage.js("$('f').value") == ""


def test_the_model_may_go_to_a_corner(scripted):
    assert scripted([Move(x=0, y=0), Move(x=1000, y=1000), Finished()])[0].run("Tour").status == "succeeded"


def colours(image):
    red, green, blue = np.moveaxis(np.asarray(image, int), -1, 0)
    found = {"red": (red > green + 100) & (red > blue + 100), "green": (green > red + 60) & (green > blue + 30)}
    return {name for name, mask in found.items() if mask.sum() > 300}


def test_the_marker_is_red_while_approval_waits_green_after_and_in_no_picture(stage, scripted, own_screen, monkeypatch):
    monkeypatch.setenv("XAUTHORITY", stage.desktop.env["XAUTHORITY"])
    showing = []

    def on_screen():
        with mss.MSS(display=stage.desktop.display) as screen:
            return colours(np.asarray(screen.grab(screen.monitors[0]))[..., 2::-1])

    def glance(event):
        if event.type == "ActionProgress" and event.number == 1:
            showing.append(until(lambda: on_screen() - {"red"}))

    agent, model = scripted([click("Dead"), Finished()], desktop=own_screen, on_event=glance)
    run = agent.run("Press Dead")
    assert until(on_screen) == {"red"}
    run = agent.resume(run, "approve")
    assert showing == [{"green"}] and run.steps[0].outcome.text.startswith("nothing changed")
    assert not any(colours(request.images[0]) for request in model.requests)
    until(lambda: not on_screen())


def test_pace_leaves_time_to_stop_an_action(stage, scripted, own_screen):
    def stop_soon(event):
        if event.type == "ModelCallEnded":
            threading.Timer(1, agent.stop).start()

    agent, _ = scripted([click("A")], desktop=own_screen, approval="never", pace=60, on_event=stop_soon)
    assert agent.run("Press A").reason["code"] == "stopped" and stage.log == []


def test_typing_is_undone_a_step_at_a_time():
    with VirtualDesktop(launch=["mousepad"], size=(900, 700)) as desktop:
        model = ScriptedModel([Type(text="keep this "), Type(text="but not these words"), Finished(), Finished()])
        agent = GUIAgent(model, desktop=desktop)
        run = agent.run("Write")
        undone = agent.undo(run)
        assert (undone.step, undone.restored) == (2, True), undone
        assert desktop.focused(desktop.foreground()).value == "keep this "
        assert agent.undo(run).step == 1 and desktop.focused(desktop.foreground()).value == ""
        with pytest.raises(UsageError, match="no step left"):
            agent.undo(run)
        assert agent.resume(run).status == "succeeded" and "asked to undo" in model.requests[-1].text


def test_a_scroll_that_met_the_end_is_scrolled_back(stage, scripted):
    stage.show("".join(f"<p style='height:40px;margin:0'>Line {n}</p>" for n in range(29)))
    agent, _ = scripted([Scroll(x=500, y=500, direction="down", amount=9), Finished()])
    assert agent.undo(agent.run("Scroll")).restored and stage.js("scrollY") == 0


@pytest.mark.parametrize(("trace", "restored"), [("", True), ("$('p').textContent = 'It has been moved'", False)])
def test_a_drag_is_dragged_back_and_the_result_is_truthful(stage, scripted, trace, restored):
    stage.show(f"<style>*{{outline:0}}</style><input id=s type=range style='width:600px' oninput=\"{trace}\"><p id=p>")
    start = stage.centre("s")
    agent, _ = scripted([Drag(**start, to_x=start["x"] + 200, to_y=start["y"]), Finished()])
    assert agent.undo(agent.run("Slide")).restored == restored and stage.js("$('s').value") == "50", stage.log


@pytest.mark.parametrize(
    "reply", [click("A"), Hotkey(keys=["tab"]), Click(x=700, y=700)], ids=["button", "tab", "void"]
)
def test_a_step_with_no_inverse_is_refused(scripted, reply):
    agent, _ = scripted([reply, Finished()])
    run = agent.run("Press")
    with pytest.raises(UsageError, match=r"no known inverse|cannot be undone"):
        agent.undo(run)
    assert agent.archive.run(run.id).status == "succeeded"


def test_the_users_later_work_is_not_undone(stage, scripted):
    stage.show(FIELD)
    agent, _ = scripted([Type(text="ours"), Finished()])
    run = agent.run("Type")
    stage.desktop.type(" and theirs")
    with pytest.raises(UsageError, match="not as step 1 left it"):
        agent.undo(run)
    assert stage.js("$('f').value") == "ours and theirs"
