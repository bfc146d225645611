"""Recognises a screen that was seen a few steps ago."""

import re
from collections import deque
from dataclasses import dataclass

import numpy as np

from gui_graph.observation import Box, Elements
from gui_graph.perception.capture import Capture
from gui_graph.perception.change import Layers, changed_boxes, is_caret

_TIME = re.compile(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?(\s?[AP]M)?", re.IGNORECASE)


def clocks(elements: Elements) -> list[Box]:
    """Labels that show a time and nothing else. One that ticks once a minute could be known in no other way."""
    return [item.box.grow(8, 2) for item in elements.items if not item.is_control and _TIME.fullmatch(item.name)]


@dataclass(frozen=True)
class _Scene:
    name: str
    gist: object
    green: Capture


class Scenes:
    """Keeps one colour channel of the last few different screens."""

    def __init__(self) -> None:
        self._recent: deque[_Scene] = deque(maxlen=8)

    def name(self, capture: Capture, gist: object, layers: Layers, new_name: str) -> str:
        """The name of the scene that `capture` shows, which is `new_name` if it is new.

        Pixels are compared only with scenes of an equal `gist`.
        """
        green = Capture(np.ascontiguousarray(capture.pixels[..., None].view(np.uint8)[..., 1]), capture.box)
        for scene in reversed(self._recent):
            if scene.gist == gist:
                changes = changed_boxes(scene.green, green, layers)
                # One thin line is a caret blinking. Two are a caret that has moved.
                if not changes or (len(changes) == 1 and is_caret(changes[0])):
                    return scene.name
        self._recent.append(_Scene(new_name, gist, green))
        return new_name
