"""Tests that a model can see a picture and point at it, by the same path as a run."""

from PIL import Image, ImageDraw

from gui_graph.actions import PointerAction
from gui_graph.errors import ModelUnavailable, UsageError
from gui_graph.models.chat import ChatDecider
from gui_graph.models.decider import Situation
from gui_graph.observation import Box, Element, Elements, Observation, Point

SCREEN = Box(0, 0, 1920, 1080)
TARGET = Box(1120, 700, 1280, 860)
"""Placed so that its centre is a valid point in every space, and a different place in each."""


def probe_model(decider: ChatDecider) -> str:
    """A sentence that says the model hit a target, or a `UsageError` that says why not and what to try."""
    name, blind = decider.name, decider.options.pictures == "never"
    picture = Image.new("RGB", SCREEN[2:], "white")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((300, 200, 460, 360), "blue")
    draw.rectangle((1500, 300, 1660, 460), "green")
    draw.ellipse(TARGET, "red")
    listed = Elements((Element("button", "Red circle", TARGET),), "tree") if blind else Elements()
    observation = Observation("probe", SCREEN, Point(0, 0), None, elements=listed)
    try:
        decision = decider.decide(Situation("Click the centre of the red circle.", observation, lambda _: picture))
    except ModelUnavailable as error:
        raise UsageError(str(error)) from None

    other = "pixels" if decider.coordinates == "grid" else "grid"
    wrong_space = f"It seems to point in another coordinate space: try --coordinates {other}."
    if "off the screen" in decision.problem:
        raise UsageError(f"{name} pointed outside the picture. {wrong_space}")
    cannot_see = "It may not be able to see pictures: use a vision model, or --pictures never."
    action = next((action for action in decision.actions if isinstance(action, PointerAction)), None)
    if blind and action and action.element:
        return f"{name} chose the right element from a list ({decider.dialect} dialect, no pictures)."
    if action is None or action.x is None or action.y is None:
        dialect = "text" if decider.dialect == "tools" else "tools"
        raise UsageError(
            f"{name} did not click the target, but replied {decision.reply[:200]!r}. "
            f"{cannot_see} If it describes the picture, try --dialect {dialect}."
        )
    if TARGET.contains(Point(action.x, action.y)):
        return f"{name} sees the picture and hit the target ({decider.dialect} dialect, {decider.coordinates})."
    width, height = decider.requests.picture_size(SCREEN[2:])
    across, down = (1000 / width, 1000 / height) if other == "pixels" else (width / 1000, height / 1000)
    if TARGET.contains(Point(round(action.x * across), round(action.y * down))):
        raise UsageError(f"{name} missed the target. {wrong_space}")
    raise UsageError(f"{name} missed the target, clicking ({action.x}, {action.y}). {cannot_see}")
