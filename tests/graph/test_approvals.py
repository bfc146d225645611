"""Pausing for a person."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from gui_graph import AskUser, Click, Finished, Hotkey, KeyDown, KeyUp, Move, Type, UsageError, create_gui_agent
from gui_graph.testing import ScriptedModel
from tests.stage import click, until

THREAD = {"configurable": {"thread_id": "one"}}


def names(run):
    return [request["name"] for request in run.pending["action_requests"]]


def test_on_the_users_screen_each_effect_waits(stage, scripted, own_screen):
    agent, model = scripted([Move(x=500, y=500), click("A"), click("B"), Finished()], desktop=own_screen)
    run = agent.run("Press both")
    assert (run.status, run.reason["code"], names(run), stage.log) == ("paused", "approval", ["click"], [])
    assert 'button "A"' in run.reason["message"]
    assert agent.resume(run.id).status == "paused" and stage.log == []
    assert agent.resume(run.id, decision="approve").status == "paused" and stage.log == ["A"]
    run = agent.resume(run.id, decision="reject", message="Leave B alone")
    assert run.status == "succeeded" and stage.log == ["A"] and "Leave B alone" in model.requests[-1].text
    assert [step.approval for step in run.steps] == ["not_needed", "approved", "rejected", "not_needed"]


def test_an_edit_runs_in_place_of_the_action(stage, scripted):
    agent, _ = scripted([click("A"), Finished()], approval="always")
    run = agent.resume(agent.run("Press A"), action=Click(**stage.centre("b")))
    assert stage.log == ["B"] and (run.steps[0].approval, run.steps[0].target.name) == ("edited", "B")


def test_allowing_the_rest_still_asks_before_a_destructive_hotkey(stage, scripted):
    agent, _ = scripted([click("A"), click("B"), KeyDown(key="ctrl"), Hotkey(keys=["w"])], approval="always")
    run = agent.resume(agent.run("Press"), "allow_rest")
    assert stage.log == ["A", "B"] and names(run) == ["key_down", "hotkey"]


def test_a_held_key_is_pressed_again_with_the_action_that_needs_it(stage, scripted):
    stage.show("<button onclick='log(event.shiftKey)'>Go</button>")
    agent, _ = scripted([KeyDown(key="shift"), click("Go"), KeyUp(key="shift"), Finished()], approval="always")
    run = agent.resume(agent.run("Shift-click"), "approve")
    assert names(run) == ["key_down", "click"]
    assert agent.resume(run, "approve").status == "succeeded" and stage.log == [True]


def test_a_drop_down_is_closed_before_asking_and_opened_again(stage, scripted, own_screen):
    stage.show("<select aria-label=Size onchange='log(value)'><option>Small<option>Large</select>")
    agent, _ = scripted([click("Size"), click("Large"), Finished()], desktop=own_screen)
    run = agent.resume(agent.run("Choose Large"), "approve")
    assert names(run) == ["click", "click"] and not own_screen.menu_open()
    assert agent.resume(run, "approve").status == "succeeded" and stage.log == ["Large"]


def test_an_approval_is_void_if_the_screen_has_changed(stage, scripted):
    agent, model = scripted([click("A"), Finished()], approval="always")
    run = agent.run("Press A")
    stage.js("$('b').after($('a'))")
    assert agent.resume(run, "approve").status == "succeeded"
    assert stage.log == [] and "was not carried out" in model.requests[-1].text


def test_a_question_is_answered(stage, scripted):
    agent, model = scripted([AskUser(question="Which one?"), click("B"), Finished()])
    run = agent.run("Press one")
    assert run.reason == {"code": "question", "message": "Which one?"}
    assert agent.resume(run, message="B, please").status == "succeeded"
    assert "B, please" in model.requests[-1].text


@pytest.mark.parametrize("reply", [AskUser(question="Which one?"), Type(text="x")])
def test_an_unattended_run_fails_where_it_would_wait(scripted, reply):
    run = scripted([reply], unattended=True, approval="always")[0].run("Press one")
    assert run.status == "failed" and run.reason["code"] in ("question", "approval") and run.pending is None


@pytest.mark.parametrize("decision", ["yes", {"type": "edit"}, {"decisions": []}, 1, "respond"])
def test_a_wrong_decision_is_refused_and_the_run_still_waits(stage, scripted, decision):
    agent, _ = scripted([click("A"), Finished()], approval="always")
    run = agent.run("Press A")
    with pytest.raises(UsageError):
        agent.resume(run, decision)
    assert stage.log == [] and agent.resume(run, "approve").status == "succeeded" and stage.log == ["A"]


@pytest.mark.parametrize("answer", [{"decisions": [{"type": "approve"}]}, {"type": "approve"}, "approve"])
def test_the_plain_graph_speaks_langchains_format_and_asks_again_after_nonsense(stage, answer):
    model = ScriptedModel([click("A"), Finished()])
    graph = create_gui_agent(model, desktop=stage.desktop, approval="always", checkpointer=InMemorySaver())
    asked = graph.invoke({"instruction": "Press A"}, THREAD)["__interrupt__"][0].value
    assert asked["review_configs"] == [
        {"action_name": "click", "allowed_decisions": ["approve", "edit", "reject", "respond"]}
    ]
    assert asked["action_requests"][0]["args"].keys() == {"x", "y"}
    again = graph.invoke(Command(resume={"type": "maybe"}), THREAD)["__interrupt__"][0].value
    assert "must be one of" in again["error"] and stage.log == []
    assert graph.invoke(Command(resume=answer), THREAD)["status"] == "succeeded"
    until(lambda: stage.log == ["A"])


@pytest.mark.parametrize("changed", [False, True])
def test_a_replay_inherits_no_approval(stage, scripted, changed):
    stage.show("<button id=a onclick=log(1)>A</button><button id=b onclick=log(2)>B</button>")
    graph = scripted([click("A"), Finished()], approval="always")[0].graph
    graph.invoke({"instruction": "Press A"}, THREAD)
    graph.invoke(Command(resume="approve"), THREAD, interrupt_before=["execute"] if changed else None)
    approved = next(
        it
        for it in graph.get_state_history(THREAD)
        if (it.values.get("terms") or {}).get("grant") and it.next == ("execute",)
    )
    config = (
        graph.update_state(approved.config, {"action": {"type": "click", **stage.centre("b")}})
        if changed
        else approved.config
    )
    stage.js("document.activeElement.blur()")
    assert "__interrupt__" in graph.invoke(None, config) and stage.log == ([] if changed else [1])


def test_an_approved_key_goes_only_to_the_field_that_was_shown(stage, scripted):
    stage.show("<style>*{outline:0}</style><input id=one><input id=two><script>$('one').focus()</script>")
    agent, _ = scripted([KeyDown(key="shift"), Hotkey(keys=["x"]), Finished()], approval="always")
    run = agent.resume(agent.run("Type X"), "approve")
    stage.js("$('two').focus()")
    agent.resume(run, "approve")
    assert stage.js("$('two').value") == ""
