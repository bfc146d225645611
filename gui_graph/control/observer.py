"""Turns the settled screen into an observation."""

import time
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import TypeVar

from PIL.Image import Image

from gui_graph.archive.pictures import Pictures
from gui_graph.desktop.protocol import Desktop
from gui_graph.observation import Box, Elements, Observation, Point, Window
from gui_graph.perception import ocr
from gui_graph.perception.capture import Capture
from gui_graph.perception.motion import Motion
from gui_graph.perception.scenes import Scenes, clocks
from gui_graph.perception.watch import Watch, same_window

T = TypeVar("T")
KEPT = 4
"""Enough for a batch's first observation, and those before and after a step."""


@dataclass
class Recollection:
    """What has been learnt about one screen. It only saves time, so it is never stored."""

    motion: Motion = field(default_factory=Motion)
    scenes: Scenes = field(default_factory=Scenes)
    captures: OrderedDict[str, Capture] = field(default_factory=OrderedDict)
    reader: ocr.Reader = field(default_factory=ocr.Reader)


class Observer:
    """Looks at one desktop, and keeps what it saw among a run's pictures."""

    def __init__(
        self, desktop: Desktop, pictures: Pictures, stop: Event, recollection: Recollection, *, elements: bool
    ) -> None:
        self.desktop, self.pictures, self.known = desktop, pictures, recollection
        self.watch = Watch(desktop, stop, recollection.motion)
        self._wants_elements = elements
        self._worker = ThreadPoolExecutor(1, "gui-graph-elements")
        self._stored: OrderedDict[str, Observation] = OrderedDict()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def observe(self) -> Observation:
        """Waits for the screen to settle. The tree is read during the wait, and again if the screen moves on."""
        watch = self.watch
        reading: Future[Elements] = Future()

        def read() -> None:
            nonlocal reading
            reading.cancel()
            reading = self._worker.submit(self.tree, watch.window)

        for _ in range(3):
            watch.settle(on_lull=read)
            capture, window = watch.capture, watch.window
            jpeg = capture.encode()
            elements = reading.result()
            if not watch.look() or watch.stop.is_set():
                break
        if not elements.items and self._wants_elements and not (window and window.own) and ocr.available():
            elements = self.read(capture, window.box if window else capture.box)
        picture = self.pictures.add(jpeg, ".jpg")
        _keep(self.known.captures, picture, capture)
        menu_open = self.desktop.menu_open()
        scene = capture.crop(content_area(window, menu_open, capture.box))
        ignored = self.ignored(elements)
        return Observation(
            picture=picture,
            screen=capture.box,
            pointer=self.desktop.pointer(),
            window=window,
            windows=tuple(self.desktop.windows()),
            elements=elements,
            menu_open=menu_open,
            scene=self.known.scenes.name(scene, window.title if window else "", ignored, picture),
            time=time.time(),
            path=self.pictures.path(picture),
        )

    def tree(self, window: Window | None) -> Elements:
        return self.desktop.elements(window) if window and not window.own and self._wants_elements else Elements()

    def read(self, capture: Capture, box: Box) -> Elements:
        part = capture.crop(box)
        return self.known.reader.read(part.image, Point(part.box.left, part.box.top)) if part.box.area else Elements()

    def ignored(self, elements: Elements, since: float = float("inf")) -> list[tuple[Box, bool]]:
        """Layers that leave out whatever changes with no meaning for the task."""
        return self.watch.layers() + [(box, False) for box in (*self.known.motion.animated(since), *clocks(elements))]

    def still_in_front(self, observation: Observation) -> bool:
        return same_window(observation.window, self.watch.window)

    def store(self, observation: Observation) -> str:
        """Its name in the archive."""
        name = next((name for name, known in self._stored.items() if known is observation), None)
        name = name or self.pictures.add_observation(observation)
        _keep(self._stored, name, observation)
        return name

    def load(self, name: str) -> Observation:
        return _keep(self._stored, name, self._stored.get(name) or self.pictures.observation(name))

    def capture(self, observation: Observation) -> Capture:
        """Its pixels: exact if it is recent, else from the archive."""
        known = self.known.captures.get(observation.picture)
        capture = known or Capture.decode(self.pictures.image(observation.picture), observation.screen)
        return _keep(self.known.captures, observation.picture, capture)

    def image(self, picture: str | Path) -> Image:
        capture = self.known.captures.get(Path(picture).name)
        return capture.image if capture else self.pictures.image(picture)


def _keep(recent: OrderedDict[str, T], name: str, value: T) -> T:
    recent[name] = value
    recent.move_to_end(name)
    if len(recent) > KEPT:
        recent.popitem(last=False)
    return value


def content_area(window: Window | None, menu_open: bool, screen: Box) -> Box:
    """The part of the screen that a decision is about. A menu can reach outside its window."""
    return screen if window is None or window.own or menu_open else window.box.clip(screen)
