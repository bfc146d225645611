"""Pictures from the archive, with what is drawn on them. One that is lost or damaged is None, never an error."""

import base64
import io
import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from gui_graph.actions import Action, load_action
from gui_graph.archive.pictures import Pictures
from gui_graph.archive.runs import Run
from gui_graph.archive.steps import Step
from gui_graph.errors import ArchiveError
from gui_graph.observation import Observation
from gui_graph.perception.pictures import encode, resize
from gui_graph.views import marks


@dataclass(frozen=True)
class Shot:
    path: Path | None
    seen: Observation | None = None
    strokes: list[marks.Stroke] = field(default_factory=list)


class Embedded(NamedTuple):
    uri: str
    size: tuple[int, int]
    """The original's, which strokes are measured in."""


def before(step: Step) -> Shot:
    seen = _observation(step.picture, step.before)
    return Shot(step.picture, seen, marks.strokes(step.action, step.target, seen) if seen else [])


def zoomed(step: Step) -> Path | None:
    return Pictures(step.picture.parent).path(step.outcome.picture) if step.picture and step.outcome.picture else None


def pending_action(run: Run) -> Action | None:
    """What the run waits to have approved."""
    waiting = run.record.waiting
    return load_action(waiting["action"]) if waiting and waiting["reason"]["code"] == "approval" else None


def latest(run: Run) -> Shot:
    """The last screen that the run saw, with the action that waits for approval."""
    if not (run.pending and run.pending["screenshot_path"]):
        return Shot(next((step.picture_after or step.picture for step in reversed(run.steps)), None))
    path = run.pictures.path(run.pending["screenshot_path"])  # The archive may have moved since.
    seen, action = _observation(path, (run.record.waiting or {}).get("observation", "")), pending_action(run)
    return Shot(path, seen, marks.strokes(action, seen.elements.focus, seen) if seen and action else [])


def annotated(shot: Shot, width: int | None = None) -> Image.Image | None:
    """The picture with its strokes painted in."""
    if (data := _read(shot.path)) is None:
        return None
    file = Image.open(io.BytesIO(data))
    full = file.width
    image = shrunk(file, width) if width else file.convert("RGB")
    marks.draw(image, shot.strokes, image.width / full)
    return image


def embed(path: Path | None, width: int, quality: int = 75) -> Embedded | None:
    if (data := _read(path)) is None:
        return None
    file = Image.open(io.BytesIO(data))
    size = file.size
    if file.format != "JPEG" or _fitted(size, width) != size:
        data = encode(shrunk(file, width), quality=quality)
    return Embedded(data_uri(data), size)


def data_uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def shrunk(image: Image.Image, width: int) -> Image.Image:
    """With no more pixels than a 16:9 picture of that width, so that a wide or tall screen stays as readable."""
    size = _fitted(image.size, width)
    image.draft("RGB", size)  # A JPEG decodes much faster at a half, a quarter or an eighth of its size.
    return resize(image.convert("RGB"), size)


def _fitted(size: tuple[int, int], width: int) -> tuple[int, int]:
    scale = min(1, width / math.sqrt(size[0] * size[1] * 16 / 9))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _read(path: Path | None) -> bytes | None:
    with suppress(ArchiveError):
        return Pictures(path.parent).read(path) if path else None
    return None


def _observation(picture: Path | None, name: str) -> Observation | None:
    with suppress(ArchiveError):
        return Pictures(picture.parent).observation(name) if picture and name else None
    return None
