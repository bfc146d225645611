"""What a notebook shows for each of our values."""

import base64
from typing import Any

from langgraph.pregel import Pregel
from PIL import Image

from gui_graph.agent import GUIAgent
from gui_graph.archive.pictures import Pictures
from gui_graph.archive.runs import Run
from gui_graph.archive.steps import Step
from gui_graph.desktop import Desktop, X11Desktop
from gui_graph.errors import ArchiveError, DesktopError
from gui_graph.observation import Observation
from gui_graph.perception.pictures import draw_marks, encode
from gui_graph.views import shots
from gui_graph.views.diagram import diagram
from gui_graph.views.rendering import pictures, render

WIDTH = 1280
FIRST, LAST = 5, 20
"""How many of a long run's steps and notes its timeline shows."""


def bundle(value: object) -> dict[str, Any]:
    """A Jupyter MIME bundle."""
    match value:
        case Observation():
            return _observation(value)
        case Step():
            html = render("step.html", step=value, picture=pictures(WIDTH))
            return {"text/html": html, "text/plain": f"Step {value.number}: {value.action}: {value.outcome}"}
        case Run():
            history = value.journal.history()
            first, last = history[:FIRST], history[FIRST:][-LAST:]
            skipped = sum(isinstance(entry, Step) for entry in history[FIRST:-LAST])
            html = render("timeline.html", run=value, first=first, skipped=skipped, last=last, picture=pictures(480))
            return {"text/html": html, "text/plain": repr(value)}
        case GUIAgent():
            return bundle(value.graph)
        case Pregel():
            graph = value.get_graph()
            return {"image/svg+xml": diagram(graph), "text/plain": f"A graph of {', '.join(graph.nodes)}"}
        case X11Desktop() | Desktop():  # Matching the protocol reads `id`, which would start a virtual desktop.
            return _desktop(value)
    return {"text/plain": repr(value)}


def _observation(seen: Observation) -> dict[str, Any]:
    try:
        image = Pictures(seen.path.parent).image(seen.path) if seen.path else None
    except ArchiveError:
        image = None
    embedded = None
    if image:
        marked = draw_marks(shots.shrunk(image, WIDTH), [item.box for item in seen.elements.items], seen.screen)
        embedded = shots.Embedded(shots.data_uri(encode(marked)), image.size)
    html = render("observation.html", seen=seen, picture=lambda _: embedded)
    title = seen.window.title if seen.window else "no window"
    return {"text/html": html, "text/plain": f"Observation of {title!r}, with {len(seen.elements.items)} elements"}


def _desktop(desktop: Desktop) -> dict[str, Any]:
    name = type(desktop).__name__
    if not getattr(desktop, "running", True):  # Looking at a virtual desktop would start it.
        return {"text/plain": f"{name}, not running"}
    try:
        frame = desktop.capture()
    except DesktopError as error:
        return {"text/plain": f"{name}, out of reach: {error}"}
    height, width = frame.shape
    image = shots.shrunk(Image.frombytes("RGB", (width, height), frame.tobytes(), "raw", "BGRX"), WIDTH)
    return {"image/png": base64.b64encode(encode(image, "png")).decode(), "text/plain": f"{name}, {width}×{height}"}
