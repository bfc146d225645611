"""A real Chromium that shows whatever page a test gives it, and reports what it receives."""

import gzip
import json
import queue
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gui_graph import Click, VirtualDesktop

SHELL = """<!doctype html><meta charset=utf-8><title>Stage</title>
<style>body{font:18px sans-serif;margin:30px} button,input{font:inherit;margin:6px;padding:8px 20px}</style>
<body><script>
const log = what => { const r = new XMLHttpRequest(); r.open('POST', '/log', false); r.send(JSON.stringify(what)) };
const $ = id => document.getElementById(id);
const drawn = () => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
let listening = new AbortController();
const on = (type, handler) => addEventListener(type, handler, {signal: listening.signal});
function show(html) {
  for (let id = setTimeout(() => {}), n = 0; n < 500; n++) clearTimeout(id - n);
  listening.abort(); listening = new AbortController();
  document.body.replaceChildren(document.createRange().createContextualFragment(html));
  scrollTo(0, 0);
}
new EventSource('/orders').onmessage = async event => {
  const result = (0, eval)(JSON.parse(event.data));
  await drawn();
  fetch('/result', {method: 'POST', body: JSON.stringify(result ?? null)});
};
</script>"""

COUNTER = """
<button id=a onclick="count('A')">A</button><button id=b onclick="count('B')">B</button>
<button id=dead>Dead</button><p id=total style="font-size:40px">Total 0</p>
<script>window.total = 0; window.count = name => { log(name); $('total').textContent = 'Total ' + ++total }</script>
"""
CARET = "<input id=field><script>$('field').focus()</script>"
CLOCK = "<p id=c>0 s</p><script>window.n = 0; setInterval(() => $('c').textContent = 'up ' + ++n + ' s', 1000)</script>"
VIDEO = """<canvas id=v width=320 height=180></canvas><script>setInterval(() => { const c = $('v').getContext('2d');
  for (let i = 0; i < 40; i++) { c.fillStyle = `hsl(${Math.random() * 360} 70% 50%)`;
    c.fillRect(Math.random() * 320 - 20, Math.random() * 180 - 20, 50, 50) } }, 33)</script>"""


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def stored(home):
    """Every byte of an archive, unpacked."""
    files = (file for file in home.rglob("*") if file.is_file())
    return b"".join(gzip.decompress(it.read_bytes()) if it.suffix == ".gz" else it.read_bytes() for it in files)


def click(name, role=None, **options):
    """A scripted reply that clicks the element of that name."""
    return lambda request: Click(element=request.element(name, role), **options)


class Stage:
    """`log` holds whatever the page has passed to its `log()`."""

    def __init__(self, size=(1000, 1000)):
        """At the default size, the models' 0-1000 grid is the screen's pixels."""
        self.log, self.size = [], size
        self._orders, self._results, self._stack = queue.Queue(), queue.Queue(), ExitStack()

    def __enter__(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self._stack.callback(server.server_close)
        self._stack.callback(server.shutdown)
        self._stack.callback(self._orders.put, None)
        browser = ["chromium", "--kiosk", f"http://127.0.0.1:{server.server_port}/"]
        self.desktop = self._stack.enter_context(VirtualDesktop(launch=[browser], size=self.size))
        until(lambda: abs(self.js("innerWidth") - self.size[0]) < 3)
        return self

    def __exit__(self, *error):
        self._stack.close()

    def js(self, code):
        """The value of the code, once the page has drawn what it did."""
        self._orders.put(code)
        return self._results.get(timeout=30)

    def show(self, html):
        self.desktop.move(self.desktop.bounds().centre._replace(y=self.size[1] - 30))
        self.js(f"show({json.dumps(html)})")
        self.log.clear()

    def centre(self, element_id):
        box = self.js(f"$({element_id!r}).getBoundingClientRect().toJSON()")
        return {"x": round(box["x"] + box["width"] / 2), "y": round(box["y"] + box["height"] / 2)}

    def _handler(self):
        stage = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("content-type", "text/event-stream" if self.path == "/orders" else "text/html")
                self.end_headers()
                if self.path != "/orders":
                    self.wfile.write(SHELL.encode())
                    return
                with suppress(OSError):
                    while (code := stage._orders.get()) is not None:
                        self.wfile.write(f"data: {json.dumps(code)}\n\n".encode())

            def do_POST(self):
                value = json.loads(self.rfile.read(int(self.headers["content-length"])))
                (stage.log.append if self.path == "/log" else stage._results.put)(value)
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_):
                pass

        return Handler
