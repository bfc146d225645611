"""Approvals and questions, with and without a terminal."""

import re
import shlex
import subprocess
import threading

import pytest

from gui_graph import Archive, AskUser, Click, Finished, Type, VirtualDesktop
from gui_graph.testing import ScriptedServer
from tests.cli.command import PROGRAM, by_step, cli, finish, saving, screen, served_by, terminal
from tests.stage import click, until

PROMPT = "the rest of this run? "


def test_with_no_terminal_an_approval_pauses_the_run(stage, at_stage):
    with ScriptedServer(by_step(click("A"), click("B"), Finished())) as server:
        paused = cli("run", "Press", "--id", "x", *served_by(server), code=3, env=at_stage)
        assert "gui-graph resume x --approve" in paused.out.splitlines()[-2]
        rejected = cli("resume", "x", "--reject", "--message", "Try B", "--json", code=3, env=at_stage)
        assert (rejected.json["pending"]["action_requests"][0]["name"], stage.log) == ("click", [])
        cli("resume", "x", "--approve", env=at_stage)
    assert stage.log == ["B"] and "Try B" in server.requests[-1].text


def test_every_answer_at_the_prompt(stage, at_stage):
    script = by_step(*[click("A")] * 3, AskUser(question="How many?"), click("B"), click("A"), click("B"), Finished())
    with ScriptedServer(script) as server, terminal("run", "Press", *served_by(server), "--json", env=at_stage) as it:
        assert 'on button "A" in "Stage' in it.expect(PROMPT)
        for typed, then in [
            ("approve", PROMPT),
            ("e", "pixels: "),
            ("nonsense", PROMPT),
            ("e", "pixels: "),
            (Click(**stage.centre("b")), PROMPT),
            ("r", "Your answer: "),
            ("Seven", PROMPT),
            ("s", "instead? "),
            ("Not that one", PROMPT),
            ("l", "accepted"),
        ]:
            it.type(f"{typed}\n")
            it.expect(then)
        assert finish(it.process).json["status"] == "succeeded"
    assert stage.log == ["A", "B", "A", "B"]
    assert "Seven" in server.requests[-1].text and "Not that one" in server.requests[-1].text


@pytest.mark.parametrize("key", ["\x03", "\x04"], ids=["ctrl-c", "ctrl-d"])
def test_type_ahead_and_enter_approve_nothing(stage, at_stage, key):
    typed, text = threading.Event(), "word " * 200 + "end"

    def script(request):
        typed.wait(60)
        return Type(text=text)

    with ScriptedServer(script) as server, terminal("run", "Type", *served_by(server), "--json", env=at_stage) as it:
        it.type("a\na")
        typed.set()
        assert text in it.expect(PROMPT)
        it.type("\n")
        assert "Action:" not in it.expect(PROMPT)
        it.type(key)
        done = finish(it.process)
    assert (done.returncode, done.json["reason"]["code"], done.json["steps"]) == (3, "approval", 0)


def test_an_unattended_run_does_not_ask(stage, at_stage):
    with (
        ScriptedServer(by_step(click("A"))) as server,
        terminal("run", "Press", *served_by(server), "--unattended", "--json", env=at_stage) as it,
    ):
        done = finish(it.process)
    assert (done.returncode, done.json["reason"]["code"], stage.log) == (1, "approval", [])


def next_request(log, answered):
    """Waits for the terminal to show a request that has not been answered. None once the run is over."""

    def news():
        parts = log.read_text(errors="replace").split(PROMPT) if log.exists() else [""]
        return (len(parts) > answered + 1 or "model call" in parts[-1]) and parts

    parts = until(news, 60)
    return parts[-2].rpartition("Reason: ")[2] if len(parts) > answered + 1 else None


def test_approving_from_a_terminal_on_the_same_screen(tmp_path):
    saved, shown, typed = tmp_path / "note.txt", tmp_path / "shown", tmp_path / "typed"

    def script(request):
        if "Step 1:" not in request.text:
            return Type(text="echo typed by the model")
        if re.search(r"^Step \d+: click.*Save As", request.text, re.M):
            return saving(request, saved)
        return click("Save As..." if '"Save As..."' in screen(request) else "File")

    with ScriptedServer(script) as server:
        command = shlex.join([PROGRAM, "run", "Save a note", "--id", "x", "--launch", "mousepad", *served_by(server)])
        recorded = ["script", "--quiet", "--flush", "--log-out", shown, "--log-in", typed, "--command", command]
        with VirtualDesktop(launch=[["xterm", "-hold", "-geometry", "80x50+0+0", "-e", *recorded]]) as desktop:
            asked = []
            while request := next_request(shown, len(asked)):
                asked.append(request)
                assert not desktop.menu_open()
                subprocess.run(["xdotool", "mousemove", "30", "300", "click", "1"], env=desktop.env, check=True)
                until(lambda: getattr(desktop.foreground(), "app", "") == "xterm")
                subprocess.run(["xdotool", "key", "a", "Return"], env=desktop.env, check=True)
    (menu,) = [request for request in asked if 'on menuitem "Save As..."' in request]
    assert "1. click(" in menu and "2. click(" in menu
    assert Archive().run("x").status == "succeeded"
    assert saved.read_text() == "echo typed by the model"
    keys = [line for line in typed.read_text().split("\n") if line and not line.startswith("Script ")]
    assert keys == ["a"] * len(asked)
