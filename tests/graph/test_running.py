"""How a run goes, and how it ends."""

import itertools
import json
import os
import signal
import threading
import time
from typing import Literal

import pytest
from langchain_core.tools import tool
from pydantic import BaseModel

from gui_graph import (
    Block,
    CallTool,
    Click,
    Finished,
    GiveUp,
    GUIAgent,
    Hook,
    Hotkey,
    KeyDown,
    MouseDown,
    Remember,
    Type,
    UsageError,
    Wait,
    create_gui_agent,
)  # fmt: skip
from gui_graph.testing import ScriptedModel, ScriptedServer
from tests.stage import click, until

FORM = """<label>Name <input id=name></label>
<button onclick="log($('name').value); $('name').value = ''">Add</button>"""


def code(run):
    return run.status, run.reason["code"]


@pytest.mark.parametrize("dialect", ["text", "tools"])
def test_a_task_is_done_and_each_outcome_is_told(stage, scripted, dialect):
    agent, model = scripted([click("A"), click("Dead"), click("Dead"), Finished(answer="one")], dialect=dialect)
    run = agent.run("Press A")
    assert (*code(run), run.answer, stage.log) == ("succeeded", "finished", "one", ["A"])
    assert "Total 1" in run.steps[0].outcome.text and "Total 1" in model.requests[1].text
    assert run.steps[2].outcome.kind == "no_effect" and "nothing changed" in model.requests[3].text
    first = run.steps[0]
    assert (first.number, first.target.name, first.usage.model_calls) == (1, "A", 1)
    assert first.picture.read_bytes() != first.picture_after.read_bytes()
    assert set(first.timing) >= {"model", "act", "settle"}
    assert run.usage.model_calls == 4 and run.usage.total_tokens == sum(s.usage.total_tokens for s in run.steps) > 0


def test_the_plain_graph_returns_the_documented_keys_as_json(stage):
    graph = create_gui_agent(ScriptedModel([click("A"), Finished(answer="one")]), desktop=stage.desktop)
    result = json.loads(json.dumps(graph.invoke({"instruction": "Press A"})))
    assert set(result) == {
        "instruction", "screenshot_path", "step", "thought", "action", "finished", "status", "reason", "answer",
        "structured_response", "run_id",
    }  # fmt: skip
    assert (result["status"], result["finished"], result["step"]) == ("succeeded", True, 2)


@pytest.mark.parametrize("instruction", ["", "  ", None, 3, "x" * 100_001, "\ud800"], ids=range(6))
def test_a_bad_task_is_refused_before_any_call(scripted, instruction):
    agent, model = scripted([])
    with pytest.raises(UsageError, match="task"):
        agent.run(instruction)
    assert not model.requests and not agent.archive.runs()


def test_giving_up_fails_with_the_models_reason(scripted):
    run = scripted([GiveUp(reason="There is no C")])[0].run("Press C")
    assert (run.status, run.reason) == ("failed", {"code": "gave_up", "message": "There is no C"})


def test_three_unusable_replies_in_a_row_fail_and_do_nothing(stage, scripted):
    cut = "Action: click(x=60, y=5"
    agent, model = scripted(["", cut, click("A"), "All done!", cut, ""], dialect="text")
    assert code(agent.run("Press A")) == ("failed", "unusable_replies")
    assert stage.log == ["A"] and len(model.requests) == 6
    assert ["unusable" in request.text for request in model.requests] == [False, True, True, False, True, True]


@pytest.mark.parametrize("elements", [True, False])
@pytest.mark.parametrize("buttons", [["dead"], ["tick"], ["dead", "tick"]])
def test_going_in_circles_is_warned_of_and_then_fails(stage, scripted, buttons, elements):
    stage.show("<button id=dead>Dead</button><input id=tick type=checkbox><input autofocus>")
    clicks = itertools.cycle([Click(**stage.centre(name)) for name in buttons])
    agent, model = scripted(lambda request: next(clicks), elements=elements)
    assert code(agent.run("Go round")) == ("failed", "stuck")
    # Two buttons, one of which toggles, make a cycle of four, which begins after the first step.
    assert len(model.requests) <= (11 if len(buttons) == 2 else 10) and "Warning" in model.requests[-1].text


def test_a_loop_is_noticed_beside_a_clock(stage, scripted):
    stage.show("""<button id=dead>Dead</button><p id=c>0 s</p>
        <script>window.n = 0; setInterval(() => $('c').textContent = ++n + ' s', 1000)</script>""")
    dead = Click(**stage.centre("dead"))
    agent, model = scripted(lambda request: time.sleep(0.5) or dead, elements=False)
    assert code(agent.run("Go round")) == ("failed", "stuck") and len(model.requests) <= 10


def test_filling_one_form_again_with_other_values_is_progress(stage, scripted):
    stage.show(FORM)
    names = ["Ann", "Bo", "Cy", "Di", "Ed"]

    def row(name):
        return lambda r: [Click(element=r.element("Name")), Type(text=name), Click(element=r.element("Add"))]

    agent, model = scripted([*map(row, names), Finished()])
    assert agent.run("Add them").status == "succeeded" and stage.log == names
    assert not any("Warning" in request.text for request in model.requests)


def test_finished_is_not_taken_from_a_model_that_has_not_seen_its_last_action(stage, scripted):
    agent, model = scripted([[Click(**stage.centre("a")), Finished(answer="blind")], Finished(answer="seen")])
    assert agent.run("Press A").answer == "seen"
    assert "Look at the result first" in model.requests[1].text


def test_the_success_check_overrules_the_model(stage, scripted):
    agent, model = scripted(
        [Finished(), click("A"), Finished()], success=lambda: stage.log == ["A"] or "A is unpressed"
    )
    assert agent.run("Press A").status == "succeeded" and "A is unpressed" in model.requests[1].text


@pytest.mark.parametrize("check", [lambda state: state["answer"] == "other", lambda: 1 / 0, lambda: None])
def test_a_claim_that_never_passes_ends_as_failed(scripted, check):
    run = scripted(lambda request: Finished(answer="done"), success=check)[0].run("Press A")
    assert (run.status, run.answer) == ("failed", None)


def test_a_judge_checks_the_claim(scripted):
    judge = ScriptedModel([GiveUp(reason="the total is 0"), Finished()])
    agent, model = scripted([Finished(), click("A"), Finished(answer="pressed")], judge=judge)
    run = agent.run("Press A")
    assert (run.status, run.usage.model_calls) == ("succeeded", 5) and "the total is 0" in model.requests[1].text
    assert "Press A" in judge.requests[1].text and "pressed" in judge.requests[1].text


class Total(BaseModel):
    total: int
    unit: Literal["clicks"] = "clicks"


@pytest.mark.parametrize("shape", [Total, Total.model_json_schema()])
def test_the_answer_must_fit_the_response_format(scripted, shape):
    good = {"total": 0, "unit": "clicks"}
    agent, model = scripted([Finished(), Finished(data={"total": "many"}), Finished(data=good)], response_format=shape)
    assert agent.run("Read the total").structured_response == good
    assert "$.total" in model.requests[2].text


@pytest.mark.parametrize(("status", "reason"), [(503, "model_unreachable"), (401, "model_key_refused")])
def test_a_model_out_of_reach_pauses_the_run(stage, status, reason):
    with ScriptedServer([click("A"), status, Finished()]) as server:
        agent = GUIAgent("some-model", base_url=server.url, model_retries=0, desktop=stage.desktop)
        run = agent.run("Press A")
        assert code(run) == ("paused", reason)
        assert agent.resume(run.id).status == "succeeded" and stage.log == ["A"]


@pytest.mark.parametrize(
    ("budget", "reason"), [({"max_steps": 2}, "step_budget"), ({"max_tokens": 10}, "token_budget")]
)
def test_a_spent_budget_pauses_and_resuming_renews_it(stage, scripted, budget, reason):
    agent, _ = scripted(lambda request: click("A"), **budget)
    run = agent.run("Press on")
    once = len(stage.log)
    assert code(run) == ("paused", reason) and once == budget.get("max_steps", 1)
    assert code(agent.resume(run.id)) == ("paused", reason) and len(stage.log) == 2 * once


def test_a_time_budget_pauses(scripted):
    run = scripted(lambda request: Wait(seconds=0.3), max_seconds=0.5)[0].run("Wait")
    assert code(run) == ("paused", "time_budget")


def test_cost_is_reported_where_the_price_is_known(scripted):
    usage = scripted([Finished()], input_price=2, output_price=10)[0].run("Nothing").usage
    assert usage.cost == pytest.approx((2 * usage.input_tokens + 10 * usage.output_tokens) / 1e6)


def test_ctrl_c_during_a_model_call_pauses(stage, scripted):
    release = threading.Event()

    def slow(request):
        os.kill(os.getpid(), signal.SIGINT)
        release.wait(60)
        return click("B")

    agent, model = scripted([click("A"), slow, Finished()])
    run = agent.run("Press A")
    release.set()
    assert code(run) == ("paused", "stopped")
    assert agent.resume(run.id, message="That will do").status == "succeeded" and stage.log == ["A"]
    assert "That will do" in model.requests[-1].text


@pytest.mark.parametrize("way_out", [Finished(), GiveUp(), Hotkey(keys=["alt", "f4"]), RuntimeError("a bug")])
def test_held_keys_and_buttons_are_released_on_every_way_out(stage, scripted, way_out):
    stage.show("<script>for (const t of ['keydown', 'keyup', 'mousedown', 'mouseup']) on(t, () => log(t))</script>")
    agent, _ = scripted([KeyDown(key="shift"), MouseDown(x=500, y=500), way_out], model_retries=0)
    try:
        agent.run("Hold")
    except RuntimeError:
        assert agent.archive.runs()[0].status == "paused"
    until(lambda: sorted(stage.log) == ["keydown", "keyup", "mousedown", "mouseup"])


def test_hooks_allow_change_block_and_see_each_step(stage, scripted):
    b, seen = stage.centre("b"), []

    class Swap(Hook):
        def before(self, action, observation):
            name = isinstance(action, Click) and observation.elements.items[action.element - 1].name
            return {"A": action.model_copy(update=b), "B": Block("B is not for you")}.get(name)

        def after(self, step):
            seen.append(step.outcome.kind)

    def faulty(action, observation):
        if isinstance(action, Type):
            raise KeyError("oops")

    agent, model = scripted([click("A"), click("B"), Type(text="x"), Finished()], hooks=[Swap(), faulty])
    assert agent.run("Press").status == "succeeded"
    assert stage.log == ["B"] and seen == ["done", "refused", "refused", "done"]
    assert "B is not for you" in model.requests[2].text and "KeyError" in model.requests[3].text


@pytest.mark.parametrize("dialect", ["text", "tools"])
def test_tools_are_called_under_the_same_approval(scripted, dialect):
    asked = []

    @tool
    async def price(item: str) -> dict:
        """Look up a price."""
        asked.append(item)
        return {"tea": 3}[item]

    calls = [CallTool(name="price", args={"item": item}) for item in ("tea", "rum")]
    agent, model = scripted([*calls, Finished()], tools=[price], dialect=dialect, approval="always")
    run = agent.run("Price them")
    assert run.pending["action_requests"][0]["name"] == "price" and not asked
    assert agent.resume(run.id, "allow_rest").status == "succeeded" and asked == ["tea", "rum"]
    assert "returned: 3" in model.requests[1].text and "KeyError" in model.requests[2].text


def test_events_come_at_four_levels(scripted):
    events = []
    scripted([[Remember(text="hm"), Type(text="ab", speed=50)], Finished()], on_event=events.append)[0].run("Type")
    step = ["ActionStarted", "ActionProgress", "StepEnded"]
    call = ["StepStarted", "ModelCallStarted", "ModelCallEnded"]
    kinds = [kind for kind, _ in itertools.groupby(event.type for event in events) if kind != "Notice"]
    assert kinds == ["RunStarted", *call, *step, "StepStarted", *step, *call, *step, "RunEnded"]
    assert 0.5 in [event.done for event in events if event.type == "ActionProgress"]


def test_clicking_about_to_no_effect_ends_within_ten_calls(scripted):
    places = itertools.cycle(range(400, 900, 100))
    agent, model = scripted(lambda request: Click(x=next(places), y=600))
    assert code(agent.run("Go round")) == ("failed", "stuck") and len(model.requests) <= 10
    assert "Warning" in model.requests[-1].text
