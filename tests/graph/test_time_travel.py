import pytest

from gui_graph import Click, Finished, GUIAgent, Type, UsageError, create_gui_agent, sqlite_checkpointer
from gui_graph.graph.removal import remove_run
from gui_graph.testing import ScriptedModel
from tests.stage import click

THREAD = {"configurable": {"thread_id": "one"}}
QUIET = "".join(f"<button id={it.lower()} onclick='log(\"{it}\")'>{it}</button>" for it in "AB")


@pytest.fixture
def original(scripted):
    return scripted([click("A"), click("B"), Finished(answer="both")])[0].run("Press both")


def contents(run):
    return {file: file.read_bytes() for file in run.folder.rglob("*") if file.is_file()}


def test_a_fork_remembers_the_steps_before_and_leaves_the_original_whole(stage, scripted, original):
    before = contents(original)
    agent, model = scripted([click("A"), Finished(answer="twice")])
    fork = agent.fork(original.id, step=2, instruction="Press A twice")
    assert (fork.answer, fork.record.origin.run, fork.usage.model_calls) == ("twice", original.id, 2)
    assert [(step.number, step.target and step.target.name) for step in fork.steps] == [(1, "A"), (2, "A"), (3, None)]
    told = model.requests[0].text.rpartition("<screen>")[0]
    assert "Press A twice" in told and 'button "A"' in told and 'button "B"' not in told and "screen differs" in told
    assert stage.log == ["A", "B", "A"] and contents(original) == before


def test_a_fork_of_the_same_screen_says_nothing_of_it(scripted, original):
    other = ScriptedModel([Finished(answer="again")])
    assert scripted([])[0].fork(original, step=3, model=other).answer == "again"
    assert "screen differs" not in other.requests[0].text


def test_a_fork_can_begin_with_the_users_action(stage, scripted, original):
    fork = scripted([Finished()])[0].fork(original, step=2, action=Click(**stage.centre("a")))
    assert stage.log == ["A", "B", "A"] and fork.usage.model_calls == 1


def test_the_users_action_is_held_to_the_screen_that_it_was_meant_for(stage, scripted, original):
    meant = Click(**stage.centre("a"))
    stage.js("$('b').after($('a'))")
    scripted([Finished()])[0].fork(original, step=2, action=meant)
    assert stage.log == ["A", "B"]


def test_a_dry_fork_needs_no_desktop_and_stores_nothing(stage, original):
    model = ScriptedModel([click("Dead")])
    agent = GUIAgent(model)
    decision = agent.fork(original.id, step=2, dry=True)
    assert "Total 1" in model.requests[0].text.rpartition("<screen>")[2] and model.requests[0].images
    assert [action.type for action in decision.actions] == ["click"]
    assert stage.log == ["A", "B"] and len(agent.archive.runs()) == 1


@pytest.mark.parametrize("step", [0, 4, -1])
def test_a_step_that_there_is_not_is_refused(scripted, original, step):
    with pytest.raises(UsageError, match="has no step"):
        scripted([])[0].fork(original, step=step)


def test_removing_a_run_keeps_the_pictures_that_its_fork_uses(scripted, original):
    agent, _ = scripted([Finished()])
    fork = agent.fork(original, step=2)
    remove_run(agent.archive, original.id, agent.graph.checkpointer)
    assert (
        not original.folder.exists() and not agent.graph.get_state({"configurable": {"thread_id": original.id}}).values
    )
    assert fork.pictures.image(fork.steps[0].picture).size == (1000, 1000)


def test_a_breakpoint_and_update_state_change_the_action(stage):
    model = ScriptedModel([click("A"), Finished()])
    graph = create_gui_agent(
        model, desktop=stage.desktop, checkpointer=sqlite_checkpointer(), interrupt_before=["execute"]
    )
    assert graph.invoke({"instruction": "Press"}, THREAD)["action"]["type"] == "click" and stage.log == []
    graph.update_state(THREAD, {"action": {"type": "click", **stage.centre("b")}})
    graph.invoke(None, THREAD)
    assert graph.invoke(None, THREAD)["status"] == "succeeded" and stage.log == ["B"]


def test_replay_from_a_checkpoint_acts_again_and_remembers_only_its_own_past(stage, scripted):
    stage.show(QUIET)
    agent, model = scripted([click("A"), click("B"), Finished(), Finished(answer="replayed")])
    run_id = agent.graph.invoke({"instruction": "Press both"}, THREAD)["run_id"]
    first = [state for state in agent.graph.get_state_history(THREAD) if state.next == ("execute",)][-1]
    assert agent.graph.invoke(None, first.config)["answer"] == "replayed" and stage.log == ["A", "B", "A"]
    assert 'button "B"' not in model.requests[-1].text.rpartition("<screen>")[0]
    assert len(agent.archive.run(run_id).steps) == 2


def test_the_users_keys_are_held_to_the_focus_that_they_were_meant_for(stage, scripted):
    stage.show("<input id=f aria-label=User><script>$('f').focus()</script>")
    agent, _ = scripted([Type(text="a"), Finished(), Finished()])
    run = agent.run("Type")
    stage.show("<h1>Public chat</h1><textarea id=g aria-label=Chat></textarea><script>$('g').focus()</script>")
    agent.fork(run, step=1, action=Type(text="private"))
    assert stage.js("$('g').value") == ""
