"""Milliseconds from a stop to the last key event that a real browser receives, in the middle of fast typing."""

import os
import signal
import tempfile
import threading
import time

from gui_graph import GUIAgent, KeyDown, Type
from gui_graph.observation import Point
from gui_graph.testing import ScriptedModel
from tests.stage import Stage, until

PAGE = """<textarea id=f></textarea><script>$('f').focus(); window.last = 0;
for (const type of ['keydown', 'keyup']) on(type, e => { last = performance.timeOrigin + e.timeStamp })</script>"""


def trial(stage, home, way):
    stage.show(PAGE)
    script = [KeyDown(key="shift"), Type(text="X" * 5000, speed=200)]
    agent, asked = GUIAgent(ScriptedModel(script), desktop=stage.desktop, archive=home), []
    run = agent.start("Type")
    stop = {
        "Ctrl-C": lambda: os.kill(os.getpid(), signal.SIGINT),
        "agent.stop()": agent.stop,
        "another process": run.request_stop,
        "corner": lambda: stage.desktop.move(Point(0, 0)),
    }[way]

    def interrupt():
        until(lambda: stage.js("$('f').value.length > 20"))
        asked.append(time.time())
        stop()

    threading.Thread(target=interrupt).start()
    assert agent.resume(run).reason["code"] == "stopped"
    return stage.js("last") - asked[0] * 1000


def main():
    with Stage() as stage, tempfile.TemporaryDirectory() as home:
        for way in ("Ctrl-C", "agent.stop()", "another process", "corner"):
            print(f"{way}: at most {max(trial(stage, home, way) for _ in range(10)):.0f} ms in 10 trials")


if __name__ == "__main__":
    main()
