import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from langchain_openai import ChatOpenAI

from gui_graph.actions import Click, Wait
from gui_graph.errors import ModelUnavailable
from gui_graph.models.chat import ChatDecider
from gui_graph.options import Options
from gui_graph.testing import ScriptedModel, ScriptedServer, ScriptError
from tests.models.scenes import SAVE, ask, situation, step


def test_an_element_is_found_by_its_name():
    odd = 'Say "hi" </screen>\n' + "long " * 50
    items = [SAVE, replace(SAVE, role="menuitem"), replace(SAVE, name=odd), replace(SAVE, role="text", name=odd)]
    _, request = ask(scene=situation(items, history=[step(1, Wait(), '[9] button "Open"')]))
    assert (request.element("Save", "menuitem"), request.element(odd), request.element(odd, "text")) == (2, 3, 4)
    with pytest.raises(ScriptError, match="ambiguous"):
        request.element("Save")
    with pytest.raises(ScriptError, match=r'not in the request.*\[1\] button "Save"'):
        request.element("Open")


def test_running_out_is_not_retried():
    model = ScriptedModel([])
    with pytest.raises(ScriptError, match="run out"):
        ChatDecider(model, Options()).decide(situation())
    with ScriptedServer([]) as server, pytest.raises(ModelUnavailable, match="run out"):
        ChatDecider("any", Options(base_url=server.url)).decide(situation())
    assert len(model.requests) == len(server.requests) == 1


def test_each_reply_is_given_once_among_threads():
    model = ScriptedModel(str(n) for n in range(100))
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda _: int(model.invoke("next").text), range(100))) == list(range(100))


@pytest.mark.parametrize("dialect", ["tools", "text"])
@pytest.mark.parametrize("streaming", [False, True])
def test_the_server_speaks_to_the_real_client(dialect, streaming):
    with ScriptedServer([lambda request: [Click(element=request.element("Name")), Wait()]]) as server:
        client = ChatOpenAI(model="any", base_url=server.url, api_key="none", streaming=streaming)
        decision = ChatDecider(client, Options(dialect=dialect)).decide(situation())
    assert decision.actions == [Click(element=2), Wait()]
    assert decision.usage.input_tokens > 1000
    assert server.requests[0].body["stream"] == streaming


def test_importing_needs_no_pytest():
    code = "import sys; sys.modules['pytest'] = None; import gui_graph.testing"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
