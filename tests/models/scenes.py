"""Situations for the decider's tests."""

from PIL import Image

from gui_graph.archive.steps import Outcome, Step
from gui_graph.errors import ArchiveError
from gui_graph.models.chat import ChatDecider
from gui_graph.models.decider import Situation
from gui_graph.observation import Box, Element, Elements, Observation, Point, Window
from gui_graph.options import Options
from gui_graph.testing import ScriptedModel

SCREEN = Box(0, 0, 1920, 1080)
SAVE = Element("button", "Save", Box(940, 520, 980, 560))
FORM = (SAVE, Element("textbox", "Name", Box(0, 0, 192, 108), "Ada", ("focused", "editable")))


def situation(items=FORM, screen=SCREEN, picture=None, source="tree", title="Notes", **fields):
    def image(name):
        if str(name) == "lost":
            raise ArchiveError("lost")
        if name == "zoom":
            return Image.new("RGB", (300, 200), "red")
        return picture or Image.new("RGB", (screen.width, screen.height), "white")

    windows = Window(1, title, "editor", screen), Window(2, "Inbox", "mail", screen)
    observation = Observation("now", screen, Point(0, 0), windows[0], windows, Elements(tuple(items), source))
    return Situation("Save the note", observation, image, **fields)


def step(number, action, result="ok", zoom=None, **fields):
    return Step(str(number), number, action, outcome=Outcome("done", result, zoom), **fields)


def ask(reply="wait()", scene=None, name="scripted", tools=(), schema=None, **options):
    """The decision on one scripted reply, and the request that it answered."""
    model = ScriptedModel([reply], model_name=name)
    decider = ChatDecider(model, Options(**options), tools=tools, response_schema=schema)
    return decider.decide(scene or situation()), model.requests[0]
