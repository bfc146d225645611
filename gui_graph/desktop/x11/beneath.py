"""Takes markers out of a capture, by reading what they cover from the windows' own pixels."""

import contextlib
import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xcffib.damage
import xcffib.shape
from xcffib import xproto

from gui_graph.desktop.protocol import Frame
from gui_graph.desktop.x11.connection import Connection, Refused
from gui_graph.desktop.x11.label import marked
from gui_graph.observation import Box, Point

MARKERS = "_GUI_GRAPH_MARKERS"
"""On the root: for each marker that there has been, a window that shows the root's background."""
AREAS = "_GUI_GRAPH_MARKER"
"""On that window: the boxes where the marker may be. On the window that is seen: nothing."""


class Beneath:
    def __init__(self, x: Connection) -> None:
        self._x = x
        self._grounds: tuple[int, ...] = ()
        self._damages: dict[int, int] = {}
        x.atom(MARKERS), x.atom(AREAS)

    def without_markers(self, ask: Callable[[], Any], read: Callable[[Any], Frame]) -> Frame:
        """The picture of the screen that `ask` requests and `read` receives, as it would be with no marker."""
        x = self._x
        while True:
            for damage in self._damages.values():
                x(xcffib.damage.key).Subtract(damage, 0, 0)
            with x.at_once() if self._grounds else contextlib.nullcontext():
                picture, listed = ask(), x.get(x.root, MARKERS)
                asked = {ground: x.get(ground, AREAS) for ground in self._grounds}
            self._grounds, places = x.numbers(listed), {ground: x.value(cookie) for ground, cookie in asked.items()}
            frame = read(picture)
            screen = Box(0, 0, frame.shape[1], frame.shape[0])
            areas = {
                area: ground
                for ground, boxes in places.items()
                for box in struct.iter_unpack("=4I", boxes)
                if marked(_part(frame, area := Box(*box).clip(screen))).any()
            }
            if places.keys() == set(self._grounds):
                with contextlib.suppress(Refused):  # The marker has just closed.
                    self._uncover(frame, areas)
                    return frame

    def _uncover(self, frame: Frame, areas: dict[Box, int]) -> None:
        layers, pieces = list(self._layers()) if areas else [], []
        for area, ground in areas.items():
            self._x.core.ClearArea(False, ground, *area[:2], *area.size)
            pieces.append((ground, Point(0, 0), area))
            pieces += [(window, origin, part) for window, origin, box in layers if (part := box.clip(area)).area]
        self._watch({window for window, _, _ in pieces} - set(self._grounds))
        cookies = [
            self._x.core.GetImage(
                xproto.ImageFormat.ZPixmap, window, box.left - origin.x, box.top - origin.y, *box.size, 0xFFFFFF
            )
            for window, origin, box in pieces
        ]
        lost = False
        for (window, _, box), cookie in zip(pieces, cookies, strict=True):
            try:
                pixels = np.frombuffer(self._x.raw(cookie), np.uint32, offset=32).reshape(box.height, box.width)
            except Refused:
                lost |= window in self._grounds
                continue
            # Until its app paints it, a new window holds a copy of the screen, marker and all.
            np.copyto(_part(frame, box), pixels, where=~marked(pixels))
        if lost:
            raise Refused

    def _layers(self) -> Iterator[tuple[int, Point, Box]]:
        """Each rectangle of each window that shows, with the window's origin, bottom first."""
        x, asked = self._x, []
        children = x.core.QueryTree(x.root).reply().children
        for window, cookie in [(window, x.core.GetWindowAttributes(window)) for window in children]:
            with contextlib.suppress(Refused):
                kind, state = struct.unpack_from("=12xH12xB", x.raw(cookie))
                if kind == xproto.WindowClass.InputOutput and state == xproto.MapState.Viewable:
                    shape = x(xcffib.shape.key).GetRectangles(window, xcffib.shape.SK.Bounding)
                    asked.append((window, x.get(window, AREAS), x.core.GetGeometry(window), shape))
        for window, mark, geometry, shape in asked:
            ours = x.typed_value(mark)[0]
            try:
                left, top, width, height, border = struct.unpack_from("=12xhhHHH", x.raw(geometry))
                rectangles = list(struct.iter_unpack("=hhHH", x.raw(shape)[32:]))
            except Refused:
                continue
            origin = Point(left + border, top + border)
            whole = Box(*origin, origin.x + width, origin.y + height).grow(border, border)
            # The server reports a window that has no shape one border short.
            plain = rectangles == [(-border, -border, width + border, height + border)]
            for dx, dy, across, down in () if ours else rectangles:
                left, top = origin.x + dx, origin.y + dy
                yield window, origin, whole if plain else Box(left, top, left + across, top + down).clip(whole)

    def _watch(self, windows: set[int]) -> None:
        """Painting under a marker does not reach the root, so only its own window reports it."""
        damage = self._x(xcffib.damage.key)
        for window in self._damages.keys() - windows:
            damage.Destroy(self._damages.pop(window))
        for window in windows - self._damages.keys():
            self._damages[window] = self._x.generate_id()
            damage.Create(self._damages[window], window, xcffib.damage.ReportLevel.NonEmpty)


def _part(frame: Frame, box: Box) -> Frame:
    return frame[box.top : box.bottom, box.left : box.right]
