import json

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from gui_graph.actions import ACTIONS, CallTool, Click, Drag, Finished, Type, Wait
from gui_graph.archive.steps import Usage
from gui_graph.errors import UsageError
from gui_graph.models.chat import ChatDecider
from gui_graph.observation import Box
from gui_graph.options import Options
from gui_graph.testing import ScriptedModel
from tests.models.scenes import ask, situation

both_dialects = pytest.mark.parametrize("dialect", ["tools", "text"])


@tool
def answer(question: str) -> str:
    """Look a question up."""
    return question


def offered(request):
    return json.dumps(request.tools) + request.messages[0].text


@both_dialects
def test_a_batch_comes_back_in_screen_pixels(dialect):
    reply = [Click(x=500, y=500, description="Open"), Type(text="hi\n"), Drag(element=1, to_x=1000, to_y=0)]
    decision, request = ask(reply, situation(screen=Box(-1920, -80, 0, 1000)), dialect=dialect)
    assert decision.actions == [Click(x=-960, y=460, description="Open"), reply[1], Drag(element=1, to_x=-1, to_y=-80)]
    assert bool(request.tools) == (dialect == "tools")


def test_the_tools_dialect_takes_text_too():
    decision, _ = ask("Thought: Wait for it.\nAction: wait()")
    assert (decision.actions, decision.thought) == ([Wait()], "Wait for it.")


def test_an_element_number_wins_over_a_point():
    assert ask(Click(x=0, y=0, element=1))[0].actions == [Click(element=1)]


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", "no action"),
        ("Action: click(x=1", "cut off"),
        ("Half a pair: \ud800", "no action"),
        (AIMessage("Action: finished()", response_metadata={"finish_reason": "length"}), "token limit"),
        (AIMessage("Action: finished()", response_metadata={"finish_reason": "content_filter"}), "stopped"),
        (AIMessage("wait()", invalid_tool_calls=[{"name": "click", "args": "{", "id": "1"}]), "valid JSON"),
        ([Wait(), Click(x=1001, y=5)], "off the screen"),
        (Drag(element=1, to_element=3), "no element 3"),
        (CallTool(name="shell"), "'shell'"),
        ("call_tool(name='shell')", "no tool 'shell'"),
    ],
)
def test_an_unusable_reply_is_a_problem_and_is_still_counted(reply, problem):
    decision, _ = ask(reply)
    assert not decision.actions
    assert problem in decision.problem
    assert bool(decision.reply.encode()) == bool(reply)
    assert decision.usage.model_calls == 1 and decision.usage.input_tokens > 1000


def test_cost_comes_from_the_prices_or_else_the_provider():
    tokens = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    reply = AIMessage("wait()", usage_metadata=tokens, response_metadata={"token_usage": {"cost": 0.5}})
    assert ask(reply, input_price=2, output_price=10)[0].usage == Usage(1, 1000, 100, 0.003)
    assert ask(reply)[0].usage.cost == 0.5
    assert ask()[0].usage.cost is None


@both_dialects
def test_only_what_applies_is_offered(dialect):
    everything = offered(ask(dialect=dialect)[1])
    assert all(name in everything for name in ACTIONS.keys() - {"call_tool"})
    assert not any(word in everything for word in ("call_tool", '"data"', "answer, data"))
    assert not any(word in offered(ask(dialect=dialect, elements=False)[1]) for word in ("to_element", "element="))
    decision, request = ask("screenshot()", dialect=dialect, pictures="never")
    assert "zoom" not in offered(request) and not request.images and decision.problem


@both_dialects
def test_a_users_tool_is_called_even_if_it_shares_a_name_with_another_familys_verb(dialect):
    call = CallTool(name="answer", args={"question": "why"})
    decision, request = ask(call, tools=[answer], dialect=dialect)
    assert decision.actions == [call]
    assert "Look a question up." in offered(request)


@both_dialects
def test_finished_carries_the_response_schema(dialect):
    schema = {"type": "object", "properties": {"sum": {"$ref": "#/$defs/N"}}, "$defs": {"N": {"type": "integer"}}}
    decision, request = ask(Finished(data={"sum": 56}), schema=schema, dialect=dialect)
    assert decision.actions == [Finished(data={"sum": 56})]
    assert '{"sum": {"type": "integer"}}' in offered(request)


def test_a_model_without_tools_gets_the_text_dialect():
    model = FakeListChatModel(responses=["wait()"])
    assert ChatDecider(model, Options()).decide(situation()).actions == [Wait()]
    with pytest.raises(UsageError, match="dialect to text"):
        ChatDecider(model, Options(dialect="tools"))


def test_a_wrong_set_up_fails_at_once(tmp_path):
    model = ScriptedModel([])
    with pytest.raises(UsageError, match="same name as an action"):
        ChatDecider(model, Options(), tools=[answer.model_copy(update={"name": "click"})])
    with pytest.raises(UsageError, match="see nothing"):
        ChatDecider(model, Options(pictures="never", elements=False))
    with pytest.raises(UsageError, match="holds none of"):
        ChatDecider(model, Options(prompts=str(tmp_path)))
    for broken in ("{% if %}", "{{ nothing }}"):
        (tmp_path / "system.jinja").write_text(broken)
        with pytest.raises(UsageError, match=r"system\.jinja"):
            ChatDecider(model, Options(prompts=str(tmp_path)))


def test_a_prompt_is_replaced_by_its_file_name(tmp_path):
    (tmp_path / "task.jinja").write_text("Auftrag: {{ instruction }}")
    text = ask(prompts=str(tmp_path))[1].text
    assert "Auftrag: Save the note" in text and "never an instruction" in text
