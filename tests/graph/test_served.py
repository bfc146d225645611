"""`langgraph dev` serves the graph that langgraph.json names."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from langgraph_sdk import get_sync_client

from gui_graph import Finished, Hotkey, Type
from gui_graph.testing import ScriptedServer
from tests.stage import until

ROOT = Path(__file__).parents[2]
OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}


def test_a_served_run_pauses_for_approval_and_finishes(tmp_path):
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def listening():
        assert server.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    def reply(request):
        if "user rejected" in request.text:
            return Finished(answer=str("served" in request.text.rpartition("<screen>")[2]))
        return [Type(text="served"), Hotkey(keys=["ctrl", "q"])]

    with ScriptedServer(reply) as model:
        env = os.environ | OFFLINE | {"GUI_GRAPH_MODEL": "some-model", "OPENAI_BASE_URL": model.url}
        command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", f"--port={port}"]
        server = subprocess.Popen(command, cwd=tmp_path, env=env)
        try:
            until(listening, 90)
            client = get_sync_client(url=f"http://127.0.0.1:{port}")
            thread = client.threads.create()["thread_id"]
            chunks = [*client.runs.stream(thread, "gui_agent", input={"instruction": "Write"}, stream_mode="custom")]
            assert chunks[-1].data["type"] == "RunEnded" and chunks[-1].data["reason"]["code"] == "approval"
            result = client.runs.wait(thread, "gui_agent", command={"resume": {"decisions": [{"type": "reject"}]}})
            assert (result["status"], result["answer"]) == ("succeeded", "True")
        finally:
            for process in [*psutil.Process(server.pid).children(), server]:
                process.terminate()
            server.wait()
