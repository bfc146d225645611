"""Signals, and runs that go on in a new process."""

import os
import signal
import threading

import pytest

from gui_graph import Archive, AskUser, Finished, Type, VirtualDesktop
from gui_graph.graph.session import DESKTOP_GONE
from gui_graph.testing import ScriptedServer
from tests.cli.command import by_step, cli, desktop_alive, finish, screen, served_by, start
from tests.stage import click, until

EDITOR = "--virtual", "--launch", "mousepad", "--id", "x"
DRAFT = by_step(Type(text="An unsaved draft"), AskUser(question="Which name?"), Finished())


def test_a_signal_pauses_the_run_and_nothing_is_repeated(stage, at_stage):
    thinking, go_on = threading.Semaphore(0), threading.Event()

    def slow(request):
        thinking.release()
        go_on.wait(100)
        return Finished()

    with ScriptedServer(by_step(click("A"), slow)) as server:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            while thinking.acquire(blocking=False):
                continue
            flags = "--id", "x", *served_by(server), "--approval", "never", "--json"
            process = start("run", "Press A", *flags, env=at_stage)
            assert thinking.acquire(timeout=60)
            process.send_signal(number)
            assert (finish(process).returncode, process.json["reason"]["code"]) == (3, "stopped")
        go_on.set()
        assert cli("resume", "x", "--json", env=at_stage).json["steps"] == 2
    assert stage.log == ["A"]


def test_ctrl_c_during_start_up_leaves_nothing(tmp_path):
    os.mkfifo(tmp_path / "slow.toml")
    process = start("run", "Task", "--settings", tmp_path / "slow.toml", "--json")
    with (tmp_path / "slow.toml").open("w"):
        process.send_signal(signal.SIGINT)
        assert (finish(process).returncode, process.json["error"]["code"]) == (130, "interrupted")
    assert Archive().runs() == []


@pytest.mark.parametrize("gone", [False, True], ids=["kept", "gone"])
def test_a_paused_virtual_run_goes_on_in_a_new_process(gone):
    with ScriptedServer(DRAFT) as server:
        paused = cli("run", "Write", *EDITOR, *served_by(server), code=3)
        assert paused.out.splitlines()[-2:] == ["Question: Which name?", "To answer: gui-graph resume x --message TEXT"]
        if gone:
            VirtualDesktop.attach(Archive().run("x").record.desktop.handle).close()
        resumed = cli("resume", "x", "--message", "draft.txt")
    last = server.requests[-1]
    assert "draft.txt" in last.text and "Mousepad" in screen(last)
    assert ("An unsaved draft" in screen(last)) != gone
    assert (DESKTOP_GONE in last.text, DESKTOP_GONE in resumed.err) == (gone, gone)
    assert not desktop_alive(Archive().run("x"))


def test_a_killed_runs_desktop_lives_until_rm():
    thinking, over = threading.Event(), threading.Event()

    def never(request):
        thinking.set()
        over.wait(100)
        return Finished()

    with ScriptedServer(never) as server:
        process = start("run", "Write", *EDITOR, *served_by(server))
        assert thinking.wait(60)
        process.kill()
        finish(process)
        over.set()
    run = Archive().run("x")
    assert run.status == "paused" and desktop_alive(run)
    cli("rm", "x")
    assert not desktop_alive(run) and not run.folder.exists()


def test_a_run_killed_before_its_desktop_is_up_stays_virtual(stage, at_stage, tmp_path):
    editor = f"sh -c 'test -e {tmp_path}/tried && exec mousepad; touch {tmp_path}/tried; sleep 100'"
    with ScriptedServer(by_step(Finished())) as server:
        process = start("run", "Look", "--virtual", "--launch", editor, "--id", "x", *served_by(server))
        until((tmp_path / "tried").exists, 60)
        process.kill()
        finish(process)
        cli("resume", "x", env=at_stage)
    assert "Mousepad" in screen(server.requests[-1])
