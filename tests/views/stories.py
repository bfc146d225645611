"""Runs written straight into the archive, for what a real desktop cannot be made to show."""

from PIL import Image

from gui_graph import Archive, Click
from gui_graph.archive.runs import Record
from gui_graph.archive.steps import Note, Outcome, Step, Usage
from gui_graph.observation import Box, Element, Elements, Observation, Point, Window
from gui_graph.perception.pictures import encode

SCREEN = Box(-800, -100, 0, 400)
"""A monitor to the left of the main one, and a little above it."""
CLICK = Click(x=-600, y=0)
HOSTILE = (
    """</script></title></style><img src=x onerror="window.owned=1"><script>window.owned=1</script>"'{{7*7}}<!--"""
)


def shade(number):
    """The colour of the screen before that step."""
    return (number * 40 % 256, 200, number * 7 % 256)


def story(actions=(CLICK, CLICK, CLICK), text="Save", run_id="story", **fields):
    """`text` is in every place that a task, a model or a screen can fill."""
    ended = {"status": "succeeded", "answer": f"answer {text}", "steps": len(actions)}
    button = Element("button", text, Box(-650, -20, -550, 20), value=text)
    with Archive().drive(run_id, Record(run_id, f"task {text}", model=text, **ended | fields)) as run:

        def observe(number):
            picture = run.pictures.add(encode(Image.new("RGB", SCREEN.size, shade(number))), ".jpg")
            window = Window(1, text, text, SCREEN)
            seen = Observation(picture, SCREEN, Point(-400, 150), window, elements=Elements((button,), "tree"))
            return run.pictures.add_observation(seen), picture

        journal = run.journal
        for number, action in enumerate(actions, 1):
            if number == 2:
                journal.note(Note("note", "user", f"note {text}"), journal.tip)
            journal.call(Usage(1, 1200, 34, 0.005), 1.5, f"reply {number} {text}")
            before, picture = observe(number)
            told = {"thought": f"thought {number} {text}", "approval": "approved", "approver": text}
            step = Step(
                f"s{number}", number, action, target=button, before=before, picture=run.pictures.path(picture), **told
            )
            journal.begin(step, journal.tip)
            outcome = Outcome("done", f"outcome {number} {text}")
            journal.conclude(step.id, outcome, {"act": 0.02, "settle": 0.08}, *observe(number + 1))
    return Archive().run(run_id)
