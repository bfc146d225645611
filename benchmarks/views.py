"""Writing and opening a long run's report, and what the live view adds to a step in a real kernel."""

import argparse
import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from jupyter_client.manager import start_new_kernel
from PIL import Image, ImageChops

from benchmarks import scenes
from gui_graph import Archive, Click, Controller, Finished, GUIAgent, VirtualDesktop
from gui_graph.archive.runs import Record
from gui_graph.archive.steps import Outcome, Step, Usage
from gui_graph.models.decider import Decision
from gui_graph.observation import Elements
from gui_graph.perception.capture import encode
from tests.views.browser import chromium

STEPS, ROUNDS = 500, 10


def long_run(folder):
    """A busy 1080p page, shifted at each step, so that no picture or element list repeats."""
    with VirtualDesktop(launch=[scenes.web(folder)[0]]) as desktop, Controller(desktop) as controller:
        controller.wait_for("Add 1", timeout=60)
        seen = controller.observe()
    screen = Image.open(seen.path).convert("RGB")
    with Archive().drive("long", Record("long", "Compare every kettle", status="succeeded")) as run:

        def observe(number):
            picture = run.pictures.add(encode(ImageChops.offset(screen, number, 0)), ".jpg")
            items = tuple(replace(it, box=it.box.grow(number, 0)) for it in seen.elements.items)
            return run.pictures.add_observation(replace(seen, picture=picture, elements=Elements(items))), picture

        before, picture = observe(0)
        for number in range(1, STEPS + 1):
            thought = f"Kettle {number} is not in the comparison yet, so I tick its box. " * 3
            run.journal.call(Usage(1, 4000, 80), 1.2, f"Thought: {thought}\nAction: click(x={number}, y=500)")
            step = Step(str(number), number, Click(x=number, y=500), thought, before=before, picture=Path(picture))
            run.journal.begin(step, run.journal.tip)
            before, picture = observe(number)
            run.journal.conclude(step.id, Outcome("done", "ticked"), {"act": 0.01, "settle": 0.08}, before, picture)
    return run, len(seen.elements.items)


def report(folder):
    run, elements = long_run(folder)
    stored = sum(path.stat().st_size for path in run.pictures.folder.glob("*.jpg"))
    began = time.perf_counter()
    path = run.report(folder / "long.html")
    written = time.perf_counter() - began
    with chromium() as browser:
        times = []
        for _ in range(3):
            page = browser.new_page()
            began = time.perf_counter()
            page.goto(path.as_uri())
            page.locator("section.shown img").first.evaluate(
                "it => it.decode().then(() => new Promise(requestAnimationFrame))"
            )
            times.append(time.perf_counter() - began)
            page.close()
    print(
        f"report of {STEPS} steps, each with {elements} elements, from {stored / 1e6:.0f} MB of pictures: "
        f"{path.stat().st_size / 1e6:.0f} MB, written in {written:.1f} s, opens in {statistics.median(times):.2f} s"
    )


class Timed:
    """Decides at once, and notes when it is asked."""

    def __init__(self, actions):
        self.actions, self.asked = actions, []

    def decide(self, situation):
        self.asked.append(time.perf_counter())
        taken = len(situation.history)
        return Decision(self.actions[taken : taken + 1] or [Finished()], "A thought of ordinary length. " * 4)


def in_kernel(folder):
    """The same steps with the view on and off by turns, on one desktop. Means, since only some steps are drawn."""
    app, actions = scenes.editor(Path(folder))
    gaps = {True: [], False: []}
    with VirtualDesktop(launch=[app]) as desktop:
        width, height = desktop.foreground().box.size
        left, top = desktop.foreground().box[:2]
        actions = [it.moved(lambda x, y: (left + x * width // 1000, top + y * height // 1000)) for it in actions]
        for turn, live in enumerate([True, False] + [True, False, False, True] * ROUNDS):
            model = Timed(actions * 2)
            GUIAgent(model, desktop=desktop, approval="never", live=live).run("Follow the script")
            if turn > 1:
                gaps[live].append((model.asked[-1] - model.asked[0]) / (len(model.asked) - 1))
    on, off = (statistics.median(gaps[live]) for live in (True, False))
    print(f"live view: {on * 1000:.1f} ms a step with it, {off * 1000:.1f} ms without: {on / off - 1:+.1%}")


def live_view(folder):
    def relay(message):
        content = message["content"]
        print(content.get("text") or "\n".join(content.get("traceback", [])), end="")

    manager, client = start_new_kernel(cwd=Path(__file__).parents[1])
    try:
        client.execute_interactive(f"from benchmarks import views; views.in_kernel({str(folder)!r})", output_hook=relay)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["report", "live_view"])
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GUI_GRAPH_HOME"] = folder
        for measure in (report, live_view):
            if only in (None, measure.__name__):
                measure(Path(folder))


if __name__ == "__main__":
    main()
