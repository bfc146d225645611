"""A run of 1,000 steps, by hundreds: time per step, memory, request size and stored state."""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from gui_graph import Finished, GUIAgent, Remember
from gui_graph.testing import ScriptedModel
from tests.stage import COUNTER, Stage, click

STEPS = 1000


def main():
    times, sizes, memory, turn = [], [], [], itertools.count(1)

    def reply(request):
        times.append(time.perf_counter())
        sizes.append(len(json.dumps([message.content for message in request.messages])))
        memory.append(psutil.Process().memory_info().rss)
        model.requests.clear()  # The script's own record of requests is no part of the product.
        step = next(turn)
        return Finished() if step == STEPS else Remember(text=f"At {step}") if step % 50 == 0 else click("AB"[step % 2])

    with Stage((1920, 1080)) as stage, tempfile.TemporaryDirectory() as home:
        stage.show(COUNTER)
        model = ScriptedModel(reply)
        agent = GUIAgent(model, desktop=stage.desktop, archive=home, max_steps=STEPS)
        run = agent.run("Press A and B in turn")
        print(run.status, len(run.steps), "steps")
        gaps = [b - a for a, b in itertools.pairwise(times)]
        for first in range(0, STEPS, 100):
            part = slice(first, first + 100)
            print(
                f"steps {first + 1:4}-{first + 100:4}: {statistics.median(gaps[part]) * 1000:4.0f} ms a step, "
                f"{max(memory[part]) / 1e6:4.0f} MB, largest request {max(sizes[part]) / 1000:4.0f} kB"
            )
        state = sum(file.stat().st_size for file in Path(home).rglob("*") if file.is_file() and file.suffix != ".jpg")
        print(f"state apart from pictures: {state / STEPS / 1000:.1f} kB a step")

        for number in range(999):
            with agent.archive.drive(f"copy-{number}", replace(run.record, id=f"copy-{number}")):
                pass
        for arguments in (["runs"], ["runs", "--json"], ["--help"]):
            command, seconds = [Path(sys.executable).with_name("gui-graph"), *arguments], []
            for _ in range(5):
                began = time.perf_counter()
                subprocess.run(command, env={"GUI_GRAPH_HOME": home}, check=True, capture_output=True)
                seconds.append(time.perf_counter() - began)
            print(f"gui-graph {' '.join(arguments)}, with 1,000 runs: {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    main()
