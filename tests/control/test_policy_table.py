"""`risky` on controls read from real apps' dialogs and menus.

Each line of controls.jsonl is one screen. Its elements are [label, role, name, box, states], and the labels are
model-labelled: `destructive` deletes, overwrites, discards or closes work, and an empty label marks context.
Batch 1 was read before the word lists were written, and batch 2 after.
"""

import json
from pathlib import Path

from gui_graph import Click
from gui_graph.control.policy import Policy, Standing
from gui_graph.observation import Box, Element, Elements, Observation, Point, Window
from gui_graph.options import Options

SCENES = [json.loads(line) for line in Path(__file__).with_name("controls.jsonl").read_text("utf-8").splitlines()]


def judged(label):
    """Each control with that label, and whether a click on it is asked about."""
    policy, found = Policy(Options()), []
    for scene in SCENES:
        window = Window(1, **scene["window"] | {"box": Box(*scene["window"]["box"])})
        items = [
            Element(role, name, Box(*box), states=tuple(states)) for _, role, name, box, states in scene["elements"]
        ]
        elements = Elements(tuple(items), scene["source"])
        seen = Observation("", Box(0, 0, 1280, 900), Point(0, 0), window, (window,), elements, scene["menu_open"])
        for item, (given, *_) in zip(items, scene["elements"], strict=True):
            if given == label:
                verdict = policy.judge(Click(**item.box.centre._asdict()), seen, Standing("risky"))
                found.append((scene["scene"], item.name, verdict.kind == "ask"))
    return found


def test_every_destructive_control_is_asked_about():
    controls = judged("destructive")
    assert len(controls) >= 40 and [control for control in controls if not control[2]] == []


def test_under_a_tenth_of_the_rest_are():
    controls = judged("harmless")
    asked = [control for control in controls if control[2]]
    print(f"{len(asked)} of {len(controls)}: {asked}")
    assert len(controls) >= 60 and len(asked) < len(controls) / 10
