"""Run ids, stepping, locks, cancelling, and damage to the archive."""

import asyncio
import os
import subprocess
import sys
import threading

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from gui_graph import (
    ArchiveError,
    BusyError,
    Click,
    Finished,
    GUIAgent,
    KeyDown,
    Type,
    UsageError,
    VirtualDesktop,
    create_gui_agent,
    sqlite_checkpointer,
)  # fmt: skip
from gui_graph.errors import DesktopError
from gui_graph.graph.removal import remove_run
from gui_graph.testing import ScriptedModel
from tests.stage import click, until

THREAD = {"configurable": {"thread_id": "one"}}


def test_the_same_task_under_the_same_id_is_done_once(stage, scripted):
    agent, model = scripted([click("A"), click("B"), Finished(answer="both")], max_steps=2)
    assert agent.run("Press both", run_id="job-1").status == "paused"
    for _ in range(2):
        assert agent.run("Press both", run_id="job-1").answer == "both"
    plain = create_gui_agent(model, desktop=stage.desktop)
    assert plain.invoke({"instruction": "Press both", "run_id": "job-1"})["answer"] == "both"
    assert stage.log == ["A", "B"] and len(model.requests) == 3
    with pytest.raises(UsageError, match="another task"):
        agent.run("Press neither", run_id="job-1")
    with pytest.raises(UsageError, match="another task"):
        plain.invoke({"instruction": "Press neither", "run_id": "job-1"})


@pytest.mark.parametrize("run_id", ["../up", "", "a/b", ".", "x" * 200, "a\n"])
def test_an_id_cannot_leave_the_archive(scripted, run_id):
    with pytest.raises(UsageError, match="cannot be a run id"):
        scripted([])[0].run("Task", run_id=run_id)


def test_stepping_takes_one_step_at_a_time(stage, scripted):
    agent, model = scripted([[Click(**stage.centre("a")), Click(**stage.centre("b"))], Finished()])
    assert agent.start("Press both").steps == []
    seen = [(len(run.steps), run.status, list(stage.log)) for run in (agent.step() for _ in range(3))]
    assert seen == [(1, "paused", ["A"]), (2, "paused", ["A", "B"]), (3, "succeeded", ["A", "B"])]
    assert len(model.requests) == 2


def test_a_run_or_a_screen_has_one_driver(stage, scripted, gui_graph_home):
    script = """if True:
        import sys
        from gui_graph import BusyError, GUIAgent
        from gui_graph.testing import ScriptedModel
        for home, run_id in [(None, "busy"), (sys.argv[1], "other")]:
            try:
                GUIAgent(ScriptedModel([]), archive=home).run("Hold on", run_id=run_id)
            except BusyError as error:
                print(error)
    """
    said = []

    def intrude(request):
        env = os.environ | {key: stage.desktop.env[key] for key in ("DISPLAY", "XAUTHORITY")}
        said.extend(subprocess.check_output([sys.executable, "-c", script, gui_graph_home / "2"], env=env).splitlines())
        with pytest.raises(BusyError):
            agent.resume("busy")
        with pytest.raises(BusyError):
            remove_run(agent.archive, "busy", agent.graph.checkpointer)
        return Finished()

    agent, _ = scripted([intrude])
    assert agent.run("Hold on", run_id="busy").status == "succeeded"
    assert b"Run busy is being driven" in said[0] and b"driving this screen" in said[1]


def test_keys_that_a_killed_process_held_are_released(stage, scripted):
    stage.show("<script>for (const t of ['keydown', 'keyup']) on(t, () => log(t))</script>")
    script = """if True:
        import os
        from gui_graph import GUIAgent, KeyDown
        from gui_graph.testing import ScriptedModel
        model = ScriptedModel([KeyDown(key="shift"), lambda request: os.kill(os.getpid(), 9)])
        GUIAgent(model, approval="never").run("Hold", run_id="held")
    """
    env = os.environ | {key: stage.desktop.env[key] for key in ("DISPLAY", "XAUTHORITY")}
    assert subprocess.run([sys.executable, "-c", script], env=env).returncode == -9
    agent, model = scripted([lambda request: Finished(answer=until(lambda: "keyup" in stage.log and "up"))])
    assert agent.archive.run("held").reason["code"] == "interrupted" and "keyup" not in stage.log
    assert agent.resume("held").answer == "up" and "were let go: shift" in model.requests[0].text


def test_every_way_of_calling_works_on_the_default_checkpointer(stage, scripted):
    graph, task = scripted([click("A"), Finished()] * 4)[0].graph, {"instruction": "Press A"}

    async def asynchronously():
        assert (await graph.ainvoke(task, THREAD))["status"] == "succeeded"
        events = [event.type async for event in graph.astream(task, THREAD, stream_mode="custom")]
        assert events[-1] == "RunEnded" and [state async for state in graph.aget_state_history(THREAD, limit=1)]

    assert graph.invoke(task, THREAD)["step"] == 2
    assert [*graph.stream(task, THREAD, stream_mode="values")][-1]["step"] == 2
    asyncio.run(asynchronously())
    assert stage.log == ["A"] * 4


def test_cancelling_in_mid_typing_stops_it_and_repeats_nothing(stage, scripted):
    stage.show("<input id=field><script>$('field').focus()</script>")
    agent, model = scripted([KeyDown(key="shift"), Type(text="X" * 500, speed=20), Finished()])

    async def cancel():
        task = asyncio.create_task(agent.graph.ainvoke({"instruction": "Type", "run_id": "typing"}, THREAD))
        await asyncio.to_thread(until, lambda: stage.js("$('field').value"))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert agent.archive.run("typing").status == "paused"
    assert agent.graph.invoke(None, THREAD)["status"] == "succeeded"
    assert 0 < len(stage.js("$('field').value")) < 200 and "outcome unknown" in model.requests[-1].text


def test_leaving_a_stream_early_frees_the_run(stage, scripted):
    over = threading.Event()
    agent, _ = scripted([lambda request: over.wait(100), Finished()])
    stream = agent.graph.stream({"instruction": "Look"}, THREAD, stream_mode="custom")
    run_id = next(event.run_id for event in stream if event.type == "ModelCallStarted")
    stream.close()
    over.set()
    assert agent.archive.run(run_id).status == "paused"


def test_an_approval_given_in_one_place_is_not_acted_on_again_in_another(stage, scripted):
    agent, _ = scripted([click("A"), Finished()], approval="always")
    run_id = agent.graph.invoke({"instruction": "Press A"}, THREAD)["run_id"]
    assert agent.resume(run_id, "approve").status == "succeeded"
    assert agent.graph.invoke(Command(resume="approve"), THREAD)["status"] == "succeeded"
    assert stage.log == ["A"]


@pytest.mark.parametrize("damage", ["pictures", "journal", "checkpoints"])
def test_damage_loses_no_earlier_step(stage, scripted, gui_graph_home, damage):
    agent, _ = scripted([click("A"), click("B")], max_steps=2)
    run = agent.run("Press both")
    if damage == "pictures":
        for file in run.pictures.folder.iterdir():
            file.write_bytes(file.read_bytes()[:100])
    elif damage == "journal":
        with run.journal.path.open("ab") as journal:
            journal.write(b'{"kind":"intent","parent":"')
    else:
        agent.graph.checkpointer.delete_thread(run.id)
    agent, _ = scripted([click("A"), Finished()], picture_count=3)
    run = agent.resume(run.id)
    assert run.status == "succeeded" and stage.log == ["A", "B", "A"]
    assert [step.target and step.target.name for step in run.steps] == ["A", "B", "A", None]


def test_a_full_disk_pauses_and_loses_nothing(stage, scripted):
    def fill_the_disk(request):
        journal.rename(kept)
        journal.symlink_to("/dev/full")
        return click("B")

    agent, _ = scripted([click("A"), fill_the_disk, click("B"), Finished()])
    journal = agent.start("Press both", run_id="full").folder / "journal.jsonl"
    kept = journal.with_name("kept")
    state = agent.graph.invoke({"instruction": "Press both", "run_id": "full"}, {"configurable": {"thread_id": "full"}})
    assert state["reason"]["code"] == "archive_error" and "No space left" in state["reason"]["message"]
    kept.replace(journal)
    assert len(agent.resume("full").steps) == 3 and stage.log == ["A", "B"]


def test_a_newer_format_is_refused_by_name(scripted):
    agent, _ = scripted([Finished()])
    record = agent.run("Nothing", run_id="new").folder / "run.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(ArchiveError, match="format 99"):
        agent.resume("new")


def test_a_factorys_desktop_lives_as_long_as_the_run_is_unfinished():
    made = []

    def factory():
        made.append(VirtualDesktop(launch=["mousepad"], size=(800, 600)))
        return made[-1]

    run = GUIAgent(ScriptedModel([Type(text="still here")]), desktop=factory, max_steps=1).run("Write")
    handle = run.record.desktop.handle
    try:
        model = ScriptedModel([Finished()])
        assert GUIAgent(model).resume(run.id).status == "succeeded"
        assert len(made) == 1 and "still here" in model.requests[0].text.rpartition("<screen>")[2]
        with pytest.raises(DesktopError):
            VirtualDesktop.attach(handle)
    finally:
        remove_run(GUIAgent(model).archive, run.id, sqlite_checkpointer())


def test_when_the_desktop_is_gone_the_approval_is_void_and_both_are_told():
    with VirtualDesktop(launch=["mousepad"], size=(800, 600)) as desktop:
        run = GUIAgent(ScriptedModel([Type(text="a")]), desktop=desktop, approval="always").run("Write")
    model, events = ScriptedModel([Finished()]), []
    run = GUIAgent(model, on_event=events.append).resume(run.id, "approve")
    assert [step.action.type for step in run.steps] == ["finished"] and run.record.desktop.virtual
    assert "is gone" in model.requests[0].text and "is gone" in run.notes[0].text
    assert any("is gone" in event.text for event in events if event.type == "Notice")


def test_a_run_that_was_given_a_desktop_never_moves_to_the_users_screen_by_default(stage, monkeypatch):
    for key in ("DISPLAY", "XAUTHORITY"):
        monkeypatch.setenv(key, stage.desktop.env[key])
    run = GUIAgent(ScriptedModel([]), desktop=VirtualDesktop).start("Press A")
    with pytest.raises(UsageError, match="not started on your screen"):
        GUIAgent(ScriptedModel([click("A")]), approval="never").resume(run.id)
    assert stage.log == []


def test_a_thread_of_the_same_name_on_another_checkpointer_catches_up(stage, scripted):
    agent, model = scripted([click("A"), Finished()], approval="always")
    graph = create_gui_agent(model, desktop=stage.desktop, approval="always", checkpointer=InMemorySaver())
    graph.invoke({"instruction": "Press A", "run_id": "one"}, THREAD)
    agent.resume("one", "approve")
    assert graph.invoke(Command(resume="approve"), THREAD)["status"] == "succeeded" and len(model.requests) == 2


@pytest.mark.parametrize("node", ["execute", "verify", "screenshot", "decide"])
def test_a_batch_does_not_go_on_in_a_page_that_came_during_a_pause(stage, scripted, node):
    stage.show("<input id=f aria-label=User>")
    agent, _ = scripted([[Click(**stage.centre("f")), Type(text="private")], Finished(), Finished()])
    config, task = {"configurable": {"thread_id": "batch"}}, {"instruction": "Type", "run_id": "batch"}
    agent.graph.invoke(task, config, interrupt_after=[node])
    if node in ("screenshot", "decide"):  # Their second turn is the one in mid-batch.
        agent.graph.invoke(None, config, interrupt_after=[node])
    stage.show("<h1>Public chat</h1><textarea id=g></textarea><script>$('g').focus()</script>")
    assert agent.resume("batch").status == "succeeded" and stage.js("$('g').value") == ""


def test_a_claim_is_checked_against_the_screen_again_after_a_pause(stage, scripted):
    agent, _ = scripted([Finished(answer="Saved"), Finished(answer="It failed")])
    config = {"configurable": {"thread_id": "claim"}}
    agent.graph.invoke({"instruction": "Save", "run_id": "claim"}, config, interrupt_before=["verify"])
    stage.show("<h1>Error: the save failed</h1>")
    assert agent.resume("claim").answer == "It failed"


def test_another_agent_keeps_the_runs_safeguards(stage, scripted):
    run = scripted([], read_only=True, success=lambda: True)[0].start("Look")
    with pytest.raises(UsageError, match="success="):
        scripted([])[0].resume(run)
    assert scripted([click("A"), Finished()], success=lambda: True)[0].resume(run).record.options["read_only"]
    assert stage.log == []


def test_cancelling_a_paused_run_ends_its_desktop():
    agent = GUIAgent(ScriptedModel([Type(text="a")]), desktop=lambda: VirtualDesktop(size=(400, 300)), max_steps=1)
    run = agent.resume(agent.run("Write"), "reject")
    assert run.reason["code"] == "cancelled"
    with pytest.raises(DesktopError):
        VirtualDesktop.attach(run.record.desktop.handle)
