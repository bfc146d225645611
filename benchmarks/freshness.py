"""Counts actions on an old screen, and decisions dropped for nothing, with a model that takes 2 s.

Half of each kind of trial has elements, and half goes by pixels alone.
"""

import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from gui_graph import Click, Finished, GiveUp, GUIAgent
from gui_graph.testing import ScriptedModel
from tests.stage import CARET, CLOCK, COUNTER, VIDEO, Stage

THINKING = 2.0
TRIALS, DECISIONS = 200, 240
LATE = """<button id=go onclick="setTimeout(change, {delay})">Go</button><br>
<button id=keep onclick="log('keep')">Keep</button><button id=drop onclick="log('drop')">Drop</button>
<p id=page>Page 1</p>
<script>window.changed = null; window.change = () => {{ changed = Date.now(); {change} }}</script>"""
CHANGES = {
    "swap": "$('drop').after($('keep'))",
    "page": "$('page').textContent = 'Page 2'",
    "error": "$('page').insertAdjacentHTML('afterend', '<p style=color:red>Could not save</p>')",
}


def thinking(reply):
    return lambda request: time.sleep(THINKING) or reply


def late_change(stage, home, number):
    """Whether a decision on the screen before the change was carried out after it."""
    rng = random.Random(number)
    stage.show(LATE.format(delay=rng.randint(0, 1500), change=rng.choice([*CHANGES.values()])))
    go, keep, old = Click(**stage.centre("go")), Click(**stage.centre("keep")), []
    stale = rng.choice([keep, keep, Finished()])

    def second(request):
        old.append(stage.js("changed") is None)
        return thinking(stale if old[0] else GiveUp())

    model = ScriptedModel([go, second, *[GiveUp()] * 3])
    run = GUIAgent(model, desktop=stage.desktop, archive=home, elements=number % 2 == 0).run("Go on")
    acted = bool(stage.log) or run.status == "succeeded"
    return Counter({"trials": 1, "decided on the old screen": old[0], "actions on an old screen": acted})


def needless_drops(stage, home, number):
    name, motion = [("caret", CARET), ("clock", CLOCK), ("video", VIDEO)][number % 3]
    stage.show(COUNTER + motion)
    # A click takes the caret away, so there the buttons leave the focus alone.
    stage.js("on('mousedown', event => event.preventDefault())")
    time.sleep(random.Random(number).random())
    press = Click(**stage.centre("a"))
    model = ScriptedModel(lambda request: thinking(press if len(stage.log) < 3 else Finished()))
    run = GUIAgent(model, desktop=stage.desktop, archive=home, elements=number % 2 == 0).run("Press A three times")
    return Counter(
        {f"decisions, {name}": len(model.requests), f"dropped, {name}": len(model.requests) - len(run.steps)}
    )


def main(workers=3):
    jobs = [(late_change, n) for n in range(TRIALS)] + [(needless_drops, n) for n in range(DECISIONS // 4)]

    def work(share):
        total = Counter()
        with Stage() as stage, tempfile.TemporaryDirectory() as home:
            for trial, number in share:
                total.update(trial(stage, home, number))
        return total

    total = Counter()
    with ThreadPoolExecutor(workers) as pool:
        for counts in pool.map(work, [jobs[n::workers] for n in range(workers)]):
            total.update(counts)
    for name, count in total.items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
