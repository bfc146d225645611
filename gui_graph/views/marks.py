"""An action drawn on its picture. The strokes are worked out once, for both SVG and bitmaps."""

import cmath
import math

from PIL import Image, ImageDraw

from gui_graph import actions
from gui_graph.actions import Action
from gui_graph.observation import Box, Element, Observation

Stroke = list[complex]
"""A line through points of the picture, each x + yj."""

COLOUR = "#f0206a"
_HEADINGS = {"up": -1j, "down": 1j, "left": -1, "right": 1}


def strokes(action: Action, target: Element | None, seen: Observation) -> list[Stroke]:
    """A ring for a point, an arrow for a drag or scroll, and a box for a region or for what gets the keys."""
    radius = math.sqrt(seen.screen.area) / 40
    found: list[Stroke] = []
    if isinstance(action, actions.RegionAction):
        found = [_box(Box(action.x, action.y, action.to_x, action.to_y))]
    elif isinstance(action, actions.PointerAction):
        at = complex(*seen.pointer) if action.x is None or action.y is None else complex(action.x, action.y)
        found = [_ring(at, radius), _ring(at, radius / 20)]
        if isinstance(action, actions.Drag) and action.to_x is not None and action.to_y is not None:
            found += _arrow(at, complex(action.to_x, action.to_y), radius)
        elif isinstance(action, actions.Scroll):
            found += _arrow(at, at + 4 * radius * _HEADINGS[action.direction], radius)
    elif target and isinstance(action, actions.Type | actions.Hotkey | actions.KeyDown | actions.KeyUp):
        found = [_box(target.box.clip(seen.screen.grow(-3, -3)))]
    origin = complex(seen.screen.left, seen.screen.top)
    return [[point - origin for point in stroke] for stroke in found]


def svg_path(lines: list[Stroke]) -> str:
    return "".join("M" + " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in line) for line in lines)


def draw(image: Image.Image, lines: list[Stroke], scale: float = 1) -> None:
    """`scale` is the image's size over the original picture's."""
    width, scale = max(3, image.width // 400), 2 * scale
    for colour, thickness in (("white", width + 3), (COLOUR, width)) if lines else ():
        mask = Image.new("L", (2 * image.width, 2 * image.height))  # Pillow does not smooth its lines.
        for line in lines:
            ImageDraw.Draw(mask).line([(at.real * scale, at.imag * scale) for at in line], 255, 2 * thickness, "curve")
        image.paste(colour, mask=mask.reduce(2))


def _ring(centre: complex, radius: float) -> Stroke:
    return [centre + cmath.rect(radius, turn * math.tau / 24) for turn in range(26)]


def _box(box: Box) -> Stroke:
    left, top, right, bottom = box
    return [complex(*at) for at in ((left, top), (right, top), (right, bottom), (left, bottom), (left, top))]


def _arrow(start: complex, end: complex, size: float) -> list[Stroke]:
    back = cmath.phase(start - end)
    return [[start, end], [end + cmath.rect(size, back - 0.5), end, end + cmath.rect(size, back + 0.5)]]
