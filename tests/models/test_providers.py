"""The real LangChain clients, against servers on loopback."""

import contextvars
import json
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI

from gui_graph.actions import Click, Wait
from gui_graph.archive.steps import Usage
from gui_graph.errors import ModelUnavailable, UsageError
from gui_graph.models import calling
from gui_graph.models.chat import ChatDecider
from gui_graph.options import Options
from gui_graph.testing import ScriptedModel, ScriptedServer
from tests.models.scenes import situation, step

KEY = "an-example-key-1234"
CLIENTS = {
    "openai": lambda url: ChatOpenAI(model="gpt-6.2-sol", base_url=url, api_key=KEY),
    "anthropic": lambda url: ChatAnthropic(model="claude-sonnet-5-6", base_url=url, api_key=KEY),
    "google": lambda url: ChatGoogleGenerativeAI(model="gemini-3.8-flash", base_url=url, api_key=KEY),
}


def success(provider, cut=False):
    """A click on the middle of the screen, in the provider's own format."""
    point = {"x": 784, "y": 441}
    if provider == "openai":
        call = {"type": "function_call", "id": "f", "call_id": "c", "name": "click", "arguments": json.dumps(point)}
        usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
        status = "incomplete" if cut else "completed"
        return {"id": "r", "object": "response", "created_at": 0, "status": status, "output": [call], "usage": usage}
    if provider == "anthropic":
        content = [{"type": "tool_use", "id": "t", "name": "click", "input": point}]
        message = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "content": content}
        return message | {
            "stop_reason": "max_tokens" if cut else "tool_use",
            "usage": {"input_tokens": 7, "output_tokens": 3},
        }
    content = {"role": "model", "parts": [{"functionCall": {"name": "click", "args": {"x": 500, "y": 500}}}]}
    usage = {"promptTokenCount": 7, "candidatesTokenCount": 3, "totalTokenCount": 10}
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}],
        "usageMetadata": usage,
    }


@contextmanager
def serve(reply, status=200, headers=()):
    """One reply to every request. Gives the address and the bodies received."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(status)
            for name, value in {"content-type": "application/json", **dict(headers)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()


class Patient(Event):
    """Notes each wait in place of waiting."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)


def failure(model, abandoned=None, **options):
    with pytest.raises(ModelUnavailable) as caught:
        ChatDecider(model, Options(**options)).decide(situation(abandoned=abandoned or Patient()))
    return caught.value


@pytest.mark.parametrize("provider", CLIENTS)
def test_each_client_sends_the_picture_and_tools_and_its_reply_is_read(provider, caplog):
    with serve(success(provider)) as (url, bodies):
        decision = ChatDecider(CLIENTS[provider](url), Options()).decide(situation())
    assert (decision.actions, decision.usage) == ([Click(x=960, y=540)], Usage(1, 7, 3))
    sent = json.dumps(bodies[0])
    assert "image/jpeg" in sent and "to_element" in sent
    assert not any(word in sent for word in ("tool_choice", "toolConfig", "temperature", "anyOf", '"strict": true'))
    assert ("cache_control" in sent) == (provider == "anthropic")
    assert not caplog.records


@pytest.mark.parametrize("provider", CLIENTS)
def test_each_providers_token_limit_is_noticed(provider):
    with serve(success(provider, cut=True)) as (url, _):
        assert "token limit" in ChatDecider(CLIENTS[provider](url), Options()).decide(situation()).problem


@pytest.mark.parametrize("provider", CLIENTS)
@pytest.mark.parametrize(
    ("status", "code", "tries"),
    [
        (429, "model_unreachable", 3),
        (503, "model_unreachable", 3),
        (401, "model_key_refused", 1),
        (400, "model_request_refused", 1),
    ],
)
def test_faults_are_told_apart_and_tried_the_stated_number_of_times(provider, status, code, tries):
    with serve({"error": {"code": status, "message": f"No, {KEY}."}}, status) as (url, bodies):
        error = failure(CLIENTS[provider](url), model_retries=2)
    assert (error.code, len(bodies)) == (code, tries)
    assert "No, [key]." in str(error) and KEY not in str(error)


def test_an_anthropic_id_is_not_diverted_and_marks_its_stable_prefix(monkeypatch):
    with serve(success("anthropic")) as (url, bodies), ScriptedServer([]) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        decider = ChatDecider("anthropic:claude-sonnet-5-6", Options())
        for steps in (1, 2):
            assert decider.decide(situation(history=[step(n, Wait()) for n in range(steps)])).actions
    first, second = (body["messages"][0]["content"] for body in bodies)
    assert "cache_control" in bodies[0]["system"][0]
    assert ["cache_control" in block for block in second] == [False, False, True, False, False]
    assert [block["text"] for block in first[:2]] == [block["text"] for block in second[:2]]


@pytest.mark.parametrize(
    "model", ["qwen3-vl:8b", "org/model", "gemini-3.8-flash", "openai:gpt-6.2-sol", "claude-opus-5-6"]
)
def test_any_name_goes_to_the_endpoint_with_no_key(model, monkeypatch):
    with ScriptedServer(lambda request: Wait()) as server:
        deciders = [ChatDecider(model, Options(base_url=server.url))]
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        deciders.append(ChatDecider(model, Options()))
        assert [decider.decide(situation()).actions for decider in deciders] == [[Wait()]] * 2
    assert (
        {request.body["model"] for request in server.requests} == {deciders[0].name} == {model.removeprefix("openai:")}
    )


@pytest.mark.parametrize(
    ("model", "fix"),
    [
        ("openai:gpt-6.2-sol", "OPENAI_API_KEY"),
        ("claude-sonnet-5-6", "ANTHROPIC_API_KEY"),
        ("gemini-3.8-flash", "GOOGLE_API_KEY"),
        ("qwen3-vl:8b", "--base-url"),
        ("upstage:solar", "langchain-upstage"),
        ("", "Name a model"),
        (None, "chat model"),
    ],
)
def test_a_wrong_model_names_the_fix(model, fix):
    with pytest.raises(UsageError, match=fix):
        ChatDecider(model, Options())


@pytest.mark.parametrize(("name", "key"), [("gpt-6.2-sol", "OPENAI_API_KEY"), ("gemini-3.8-flash", "GEMINI_API_KEY")])
def test_a_well_known_name_needs_only_its_key(name, key, monkeypatch):
    monkeypatch.setenv(key, KEY)
    assert ChatDecider(name, Options()).name == name


def test_a_base_url_needs_its_scheme():
    with pytest.raises(UsageError, match="http"):
        ChatDecider("any", Options(base_url="localhost:8000"))


def test_a_missing_extra_is_named(monkeypatch):
    from langchain.chat_models.base import _get_chat_model_creator

    _get_chat_model_creator.cache_clear()
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    with pytest.raises(UsageError, match="`anthropic` extra"):
        ChatDecider("anthropic:claude-sonnet-5-6", Options())


def test_the_wait_doubles_until_the_server_recovers():
    patient = Patient()
    with ScriptedServer([500, 429, 502, Wait()]) as server:
        decision = ChatDecider("any", Options(base_url=server.url)).decide(situation(abandoned=patient))
    assert decision.actions == [Wait()]
    assert [0.3 * 2**n < wait <= 0.5 * 2**n for n, wait in enumerate(patient.waits)] == [True] * 3


@pytest.mark.parametrize(
    ("header", "wait"), [("7", 7), ("86400", calling.MAX_DELAY), ("Wed, 21 Oct 2015 07:28:00 GMT", 0)]
)
def test_retry_after_is_honoured_within_reason(header, wait):
    patient = Patient()
    with serve({}, 429, {"retry-after": header}) as (url, _):
        failure("any", patient, base_url=url, model_retries=1)
    assert patient.waits == [wait]


def test_a_server_that_has_gone_is_out_of_reach():
    with ScriptedServer([Wait()]) as server:
        decider = ChatDecider("any", Options(base_url=server.url, model_retries=0))
        decider.decide(situation())
    with pytest.raises(ModelUnavailable, match="out of reach"):
        decider.decide(situation())


@pytest.mark.parametrize("body", ["<html>", {}, {"choices": []}])
def test_an_answer_that_is_no_completion_is_an_expected_fault(body):
    with serve(body) as (url, _):
        assert failure("any", base_url=url).code.startswith("model_")


def test_any_model_that_hangs_is_timed_out():
    release = Event()
    error = failure(ScriptedModel(lambda request: release.wait() and ""), model_timeout=0.05, model_retries=1)
    release.set()
    assert error.code == "model_unreachable" and "model_timeout" in str(error) and "2 times" in str(error)


def test_an_abandoned_call_is_not_tried_again():
    abandoned = Event()
    model = ScriptedModel(lambda request: abandoned.set() or ConnectionError())
    assert "abandoned" in str(failure(model, abandoned, model_retries=20))
    assert len(model.requests) == 1


def test_the_model_runs_in_the_callers_context():
    variable = contextvars.ContextVar("reply")
    variable.set("wait()")
    assert ChatDecider(ScriptedModel(lambda request: variable.get()), Options()).decide(situation()).actions == [Wait()]
