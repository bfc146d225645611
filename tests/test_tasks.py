"""Whole tasks: the command as a process, a model over HTTP, real apps, and the app's end state as the judge."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest

from gui_graph import Archive, Click, Finished, Type, Wait
from gui_graph.graph.desktops import end_desktop
from gui_graph.testing import ScriptedServer
from tests.cli.command import cli, saving, screen, served_by

FORM = """<!doctype html><meta charset=utf-8><title>Sign up</title><form method=post>
<p><label>Name <input name=name></label><p><label>Email <input name=email></label>
<p><label><input type=checkbox name=terms> I agree</label><p><button>Send</button></form>"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def work(task, app, dialect, script, *more):
        with ScriptedServer(script) as server:
            flags = "--virtual", "--launch", app, "--dialect", dialect, *served_by(server), *more, "--json"
            done = cli("run", task, *flags, cwd=tmp_path)
        assert all(bool(request.tools) == (dialect == "tools") and request.images for request in server.requests)
        return done.json

    yield work
    for run in Archive().runs():
        end_desktop(run, Archive())


def test_write_and_save_a_file_in_mousepad(work, tmp_path):
    def script(request):
        if "Step 1:" not in request.text:
            return "Thought: The editor is empty.\nAction: type(content='Hello 你好')"
        if "Step 2:" not in request.text:
            return "Thought: Now save.\nAction: hotkey(key='ctrl s')"
        return saving(request, tmp_path / "demo.txt")

    work('Write "Hello 你好" and save it as demo.txt', "mousepad", "text", script)
    assert (tmp_path / "demo.txt").read_text() == "Hello 你好"


def test_work_out_a_product_in_galculator(work):
    def script(request):
        pressed = len(re.findall(r"^Step \d+: click", request.text, re.M))
        if keys := ["7", "*", "8", "="][pressed:]:
            return [Click(element=request.element(key)) for key in keys]
        return Finished(answer=re.search(r'= "(\d+)', screen(request))[1])

    assert work("Work out 7 × 8", "galculator", "tools", script)["answer"] == "56"


def test_fill_in_and_submit_a_form_in_chromium(work):
    received = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self, page=FORM):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode())

        def do_POST(self):
            received.append(parse_qs(self.rfile.read(int(self.headers["content-length"])).decode()))
            self.do_GET("<title>Thank you</title><h1>Thank you</h1>")

    def script(request):
        if "Thank you" in screen(request):
            return Finished()
        if '"Send"' not in screen(request):
            return Wait()
        name, email, terms, send = (Click(element=request.element(it)) for it in ("Name", "Email", "I agree", "Send"))
        taken = len(re.findall(r"^Step \d+: (?:click|type)", request.text, re.M))
        return [name, Type(text="Zoë 李"), email, Type(text="zoe@example.org"), terms, send][taken:] or Wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            work(
                "Sign Zoë up",
                f"chromium http://127.0.0.1:{site.server_port}/",
                "tools",
                script,
                "--approved-controls=Send",
            )
        finally:
            site.shutdown()
    assert received == [{"name": ["Zoë 李"], "email": ["zoe@example.org"], "terms": ["on"]}]
