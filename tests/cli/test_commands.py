"""Results, exit codes and faults."""

import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from gui_graph import Archive, Click, Finished, GiveUp
from gui_graph.archive import runs
from gui_graph.cli.app import COMMANDS
from gui_graph.testing import ScriptedServer
from tests.cli.command import archived, by_step, cli, finish, screen, served_by, start
from tests.stage import click

HOSTILE = "[bold]x[/bold] \x1b[2J\x1b]0;title\x07 \x9b1m \u202eevil\rover\nRun 1: succeeded"


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "gui_graph", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", ["", *(command.__name__ for command in COMMANDS)])
def test_help_imports_nothing_heavy(command):
    assert not imported(*command.split(), "--help") & {"pydantic", "rich", "numpy", "PIL", "langchain_core"}


def test_listing_needs_no_langgraph():
    archived("one")
    assert not (imported("runs") | imported("show", "one")) & {"langgraph", "langchain_core", "numpy"}


def test_a_run_is_reported_listed_and_never_done_twice(stage, at_stage):
    script = by_step(lambda request: f"Thought: A counts.\nAction: {click('A')(request)}", Finished(answer="One"))
    with ScriptedServer(script) as server:
        flags = *served_by(server), "--dialect", "text", "--approval", "never", "--input-price", 2
        done = cli("run", "Press A", "--id", "first", *flags, "--json", env=at_stage)
    expected = {"id": "first", "status": "succeeded", "answer": "One", "steps": 2, "pending": None}
    assert expected.items() <= done.json.items()
    assert (done.json["reason"]["code"], done.json["model_calls"]) == ("finished", len(server.requests))
    assert done.json["tokens"] > 0 and done.json["cost"] > 0
    for shown in ("Step 1", "Thought: A counts.", 'on button "A"', "Outcome: ", " tokens"):
        assert shown in done.err

    assert cli("run", "Press A", "--id", "first", "--json").json == done.json
    assert "Answer: One" in cli("resume", "first").out
    assert "another task" in cli("run", "Press B", "--id", "first", code=2).err
    assert cli("runs", "--json").json == {"runs": [done.json]}
    first, last = cli("show", "first", "--json").json["history"]
    assert (first["thought"], first["target"]["name"], last["action"]["type"]) == ("A counts.", "A", "finished")
    assert Path(first["picture"]).is_file()
    assert stage.log == ["A"]


def test_forks_leave_the_original_whole(stage, at_stage):
    def script(request):
        return click("B" if "Task: Press B" in request.text else "A") if "Step 1:" not in request.text else Finished()

    with ScriptedServer(script) as server:
        original = cli("run", "Press A", "--id", "a", *served_by(server), "--approval", "never", "--json", env=at_stage)
        dry = cli("fork", "a", "--step", 1, "--dry", "--instruction", "Press B", "--model", "other", "--json")
        assert dry.json["actions"][0]["element"] == server.requests[-1].element("B")
        assert (server.requests[-1].body["model"], stage.log, len(Archive().runs())) == ("other", ["A"], 1)
        action = Click(**stage.centre("b"))
        forked = cli("fork", "a", "--step", 1, "--action", action, "--id", "b", "--json", env=at_stage)
    assert (forked.json["id"], forked.json["steps"], stage.log) == ("b", 2, ["A", "B"])
    assert "Total 2" in screen(server.requests[-1])
    assert cli("resume", "a", "--json").json == original.json
    assert "no step 9" in cli("fork", "a", "--step", 9, code=2).err


def test_text_stays_text_in_every_command(at_stage):
    with ScriptedServer(by_step(f"Thought: {HOSTILE}\nAction: {GiveUp(reason=HOSTILE)}")) as server:
        failed = cli("run", HOSTILE, "--id", "x", *served_by(server), "--dialect", "text", code=1, env=at_stage)
    as_json = cli("show", "x", "--json")
    assert as_json.json["instruction"] == as_json.json["reason"]["message"] == HOSTILE
    for process in (failed, cli("runs"), cli("show", "x"), as_json, cli("show", HOSTILE, code=2), cli(HOSTILE, code=2)):
        shown = process.out + process.err
        assert "[bold]x[/bold]" in shown and "\nRun 1" not in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e\r")


LOCAL = ("--model", "m", "--base-url", "http://127.0.0.1:1/v1")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["run"], "Missing argument"),
        (["run", "Task", "--max-step", "3"], "--max-steps"),
        (["run", "Task", "--id", "../up"], "cannot be a run id"),
        (["run", "Task", "--virtual"], "--model ID"),
        (["run", "Task", "--virtual", "--model", "openai:gpt-6"], "OPENAI_API_KEY"),
        (["run", "Task", *LOCAL], "pass --virtual"),
        (["run", "Task", *LOCAL, "--virtual", "--launch", "no-such-program"], "no such program"),
        (["run", "Task", *LOCAL, "--virtual", "--launch", "false"], "exited with status 1"),
        (["resume", "nothing"], "No run nothing"),
        (["resume", "x", "--approve", "--reject"], "not both"),
        (["rm"], "--older-than"),
        (["rm", "--older-than", "30"], "such as 30d"),
    ],
)
def test_wrong_use_is_explained_and_leaves_no_run(arguments, told):
    failed = cli(*arguments, "--json", code=2)
    assert told.lower() in failed.json["error"]["message"].lower()
    assert told.lower() in failed.err.lower()
    assert Archive().runs() == []


def test_resume_says_what_it_lacks():
    archived("python", model="m", needs=["tools", "success"])
    archived("nameless")
    assert "tools=, success=" in cli("resume", "python", code=2).err
    assert "--model ID" in cli("resume", "nameless", code=2).err


def test_a_dead_endpoint_pauses_the_run(at_stage):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        flags = "--id", "x", "--model", "m", "--base-url", url, "--model-retries", 0
        paused = cli("run", "Task", *flags, code=3, env=at_stage)
    assert paused.out.splitlines()[-1] == "To go on: gui-graph resume x"
    assert Archive().run("x").reason["code"] == "model_unreachable"


def test_an_unwritable_archive_is_named(tmp_path):
    (tmp_path / "file").touch()
    env = {"GUI_GRAPH_HOME": str(tmp_path / "file" / "home")}
    assert env["GUI_GRAPH_HOME"] in cli("run", "Task", *LOCAL, "--virtual", code=2, env=env).err
    assert "set GUI_GRAPH_HOME" in cli("doctor", "--virtual", code=2, env=env).out


def test_a_reader_that_has_left_is_no_fault():
    archived("one", "你好")
    reader, writer = os.pipe()
    os.close(reader)
    assert cli("runs", stdout=writer).err == ""
    os.close(writer)
    assert r"\u4f60" in cli("runs", env={"PYTHONIOENCODING": "ascii"}).out


def test_rm_skips_and_names_a_run_that_is_being_driven():
    for name in ("old", "busy", "new"):
        run = archived(name)
        if name != "new":
            (run.folder / "run.json").write_bytes(runs._RECORD.dump_json(replace(run.record, updated=1.0)))
    with Archive().drive("busy"):
        by_age = cli("rm", "--older-than", "30d", "--json")
        assert (by_age.json["removed"], by_age.json["skipped"][0]["id"]) == (["old"], "busy")
        assert "Skipped busy" in cli("rm", "busy", "new", code=2).err
    assert [run.id for run in Archive().runs()] == ["busy"]


def test_doctor_names_each_fix(tmp_path):
    checks = cli("doctor", "--json", code=2, env={"PATH": str(tmp_path)}).json["checks"]
    fixes = {check["name"]: check["fix"] for check in checks if not check["ok"]}
    assert "--virtual" in fixes["display"] and "apt install xvfb" in fixes["virtual"]
    assert all(fixes.values())


def test_doctor_tests_the_model(at_stage):
    with ScriptedServer([Click(x=625, y=722), Click(x=10, y=10)]) as server:
        assert "hit the target" in cli("doctor", *served_by(server), env=at_stage).out
        assert "use a vision model" in cli("doctor", *served_by(server), code=2, env=at_stage).out


def test_the_demo_saves_its_file_and_leaves_no_process(tmp_path):
    done = finish(start("demo", "--json", env={"TMPDIR": str(tmp_path), "DEMO_MARK": str(tmp_path)}))
    assert (done.returncode, done.json["status"], done.json["model_calls"]) == (0, "succeeded", 0)
    assert Path(done.json["file"]).read_text() == "Hello from gui-graph! 你好"
    assert "pre-recorded" in done.err
    environments = (process.info["environ"] or {} for process in psutil.process_iter(["environ"]))
    assert not [env for env in environments if env.get("DEMO_MARK") == str(tmp_path)]
