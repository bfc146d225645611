"""The graph inside other graphs and agents."""

import asyncio
import json
import operator
from typing import Annotated, TypedDict

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, RetryPolicy

from gui_graph import (
    AskUser,
    CallTool,
    Finished,
    GiveUp,
    Hook,
    create_gui_agent,
    create_gui_builder,
    sqlite_checkpointer,
)
from gui_graph.testing import ScriptedModel
from tests.stage import click

THREAD = {"configurable": {"thread_id": "one"}}
APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


class Parent(TypedDict, total=False):
    instruction: str
    run_id: str
    status: str
    answer: str
    plan: Annotated[list, operator.add]
    notice: str


def parent_of(node, checkpointer=None, **options):
    return StateGraph(Parent).add_node("gui", node, **options).add_edge(START, "gui").compile(checkpointer)


def gui(stage, replies, **arguments):
    return create_gui_agent(ScriptedModel(replies), desktop=stage.desktop, **arguments)


def test_as_a_node_it_shares_the_documented_keys_and_passes_pauses_up(stage):
    replies = [AskUser(question="Which?"), click("A"), Finished(answer="A")]
    parent = parent_of(gui(stage, replies, approval="always"), InMemorySaver())
    result = parent.invoke({"instruction": "Press one", "plan": ["mine"], "notice": "mine"}, THREAD)
    assert result["__interrupt__"][0].value["action_requests"][0]["args"] == {"question": "Which?"}
    result = parent.invoke(Command(resume={"decisions": [{"type": "respond", "message": "A"}]}), THREAD)
    assert result["__interrupt__"][0].value["reason"]["code"] == "approval" and stage.log == []
    result = parent.invoke(APPROVE, THREAD)
    assert (result["answer"], result["plan"], result["notice"], stage.log) == ("A", ["mine"], "mine", ["A"])


@pytest.mark.parametrize("second", ["Press A", "Press B"])
def test_a_second_task_on_the_thread_starts_clean(stage, second):
    model = ScriptedModel([click("A"), Finished(answer="first"), GiveUp()])
    parent = parent_of(create_gui_agent(model, desktop=stage.desktop), InMemorySaver())
    first = parent.invoke({"instruction": "Press A"}, THREAD)
    result = parent.invoke({"instruction": second}, THREAD)
    assert (result["status"], result["answer"]) == ("failed", None) and result["run_id"] != first["run_id"]
    assert "click(" not in model.requests[-1].text


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_a_parents_retry_carries_the_run_on(stage, checkpointer):
    class FailsOnce(Hook):
        faults = (ConnectionError(),)

        def after(self, step):
            faults, self.faults = self.faults, ()
            if faults:
                raise faults[0]

    model = ScriptedModel([click("A"), Finished()])
    graph = create_gui_agent(model, desktop=stage.desktop, hooks=[FailsOnce()])
    parent = parent_of(graph, checkpointer and checkpointer(), retry_policy=RetryPolicy(initial_interval=0.01))
    assert parent.invoke({"instruction": "Press A"}, THREAD)["status"] == "succeeded"
    assert stage.log == ["A"] and "click(" in model.requests[-1].text


def test_a_parents_recursion_limit_does_not_end_the_run_and_events_reach_it(stage):
    parent = parent_of(gui(stage, [click("A"), click("B"), Finished()]))
    chunks = parent.stream({"instruction": "Press"}, {"recursion_limit": 3}, stream_mode="custom", subgraphs=True)
    assert [event for _, event in chunks][-1].status == "succeeded"


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_as_a_tool_it_passes_approvals_up_and_a_second_call_gets_the_result(stage, mode):
    def again(request):
        run_id = json.loads(request.messages[-1].text)["run_id"]
        return CallTool(name="gui_execute", args={"instruction": "Press A", "run_id": run_id})

    first = CallTool(name="gui_execute", args={"instruction": "Press A"})
    wrong = CallTool(name="gui_execute", args={"instruction": "Press A", "run_id": "../x"})
    tool = gui(stage, [click("A"), Finished(answer="pressed")], approval="always").as_tool()
    boss = create_agent(ScriptedModel([first, again, wrong, "Done"]), [tool], checkpointer=InMemorySaver())

    def invoke(input):
        return boss.invoke(input, THREAD) if mode == "sync" else asyncio.run(boss.ainvoke(input, THREAD))

    assert "__interrupt__" in invoke({"messages": ["Press A"]}) and stage.log == []
    results = [message.text for message in invoke(APPROVE)["messages"] if message.type == "tool"]
    assert json.loads(results[0])["answer"] == "pressed" and results[1] == results[0] and stage.log == ["A"]
    assert "cannot be a run id" in results[2]


def test_an_agents_tool_works_on_its_own(stage, scripted):
    assert '"succeeded"' in scripted([click("A"), Finished()])[0].as_tool().invoke({"instruction": "Press A"})


@pytest.mark.parametrize(("reply", "report"), [(Finished(answer="One"), "One"), (GiveUp(reason="no"), "not done: no")])
def test_as_a_subagent_of_deepagents(stage, reply, report):
    worker = {
        "name": "gui",
        "description": "Works the desktop",
        "runnable": gui(stage, [click("A"), reply]).as_subagent(),
    }
    task = CallTool(name="task", args={"description": "Press A", "subagent_type": "gui"})
    boss = create_deep_agent(ScriptedModel([task, AIMessage("Done")]), subagents=[worker])
    assert report in boss.invoke({"messages": ["Go"]})["messages"][-2].text and stage.log == ["A"]


def test_a_users_own_node_runs_in_the_builder(stage):
    seen = []
    builder = create_gui_builder(ScriptedModel([click("A"), Finished()]), desktop=stage.desktop)
    builder.add_node("audit", lambda state: seen.append(state["action"]["type"])).add_edge("execute", "audit")
    assert builder.compile(InMemorySaver()).invoke({"instruction": "Press A"}, THREAD)["status"] == "succeeded"
    assert seen == ["click", "finished"]


@pytest.mark.parametrize("saver", [InMemorySaver, sqlite_checkpointer])
def test_a_parents_answer_approves_one_action_only(stage, saver):
    parent = parent_of(gui(stage, [click("A"), click("B"), Finished()], approval="always"), saver())
    parent.invoke({"instruction": "Press both"}, THREAD, durability="sync")
    for input in (APPROVE, None, None):
        assert "__interrupt__" in parent.invoke(input, THREAD, durability="sync") and stage.log == ["A"]
    assert parent.invoke(APPROVE, THREAD, durability="sync")["status"] == "succeeded" and stage.log == ["A", "B"]


def test_a_parents_late_answer_does_not_approve_what_the_run_has_moved_on_to(stage, scripted):
    agent, _ = scripted([click("A"), click("B"), Finished()], approval="always")
    parent = parent_of(agent.graph, InMemorySaver())
    parent.invoke({"instruction": "Press both", "run_id": "both"}, THREAD)
    agent.resume("both", "approve")
    assert '"B"' in parent.invoke(APPROVE, THREAD)["__interrupt__"][0].value["reason"]["message"]
    assert stage.log == ["A"]


def test_a_secret_in_a_parents_answer_reaches_no_model(stage):
    model = ScriptedModel([AskUser(), Finished()])
    parent = parent_of(create_gui_agent(model, desktop=stage.desktop, secrets={"PIN": "7291"}), InMemorySaver())
    parent.invoke({"instruction": "Ask"}, THREAD)
    parent.invoke(Command(resume="It is 7291"), THREAD)
    assert "It is {{PIN}}" in model.requests[-1].text


def test_a_tool_gets_its_runtime_and_the_store(stage):
    def keep(note: str, runtime: ToolRuntime) -> str:
        """Keep a note."""
        runtime.store.put(("notes",), "last", {"note": note})
        return "kept"

    store = InMemoryStore()
    graph = gui(stage, [CallTool(name="keep", args={"note": "hi"}), Finished()], tools=[keep], store=store)
    graph.invoke({"instruction": "Keep"})
    assert store.get(("notes",), "last").value == {"note": "hi"}
