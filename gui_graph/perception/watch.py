"""Follows a screen: waits for it to change, and for it to settle."""

import time
from collections.abc import Callable
from threading import Event

from gui_graph.desktop.protocol import Desktop
from gui_graph.observation import Box, Point, Window
from gui_graph.perception.capture import Capture
from gui_graph.perception.change import changed_boxes, changed_rows, is_caret
from gui_graph.perception.motion import Motion

QUIET = 0.045
"""Longer than the gap between two frames of a browser's scrolling."""
QUIET_NEW_WINDOW = 0.15
"""A new window paints in stages."""
QUIET_DIALOG = 0.2
"""GTK checks a file name 150 ms after its last change."""
SETTLE_LIMIT = 2.0
FRAME = 1 / 60
"""The shortest time between two looks, so that video does not take a whole core."""
POLL = 0.05
"""The longest, since the focus can move with nothing painted."""


class Watch:
    """All waiting ends early once `stop` is set."""

    def __init__(self, desktop: Desktop, stop: Event, motion: Motion) -> None:
        self.desktop, self.stop, self.motion = desktop, stop, motion
        self.capture = Capture(desktop.capture(), desktop.bounds())
        self.window = desktop.foreground()
        self.aim: Point | None = None
        """Where the last input went; the window there is watched even if it is not in front."""
        self._looked = time.monotonic()
        self._frozen: int | None = None

    def layers(self) -> list[tuple[Box, bool]]:
        """What is watched: not our own terminal, tooltips, or other apps at work in the background."""
        menu = self.desktop.menu_open()

        def watched(window: Window) -> bool:
            aimed_at = self.aim is not None and window.box.contains(self.aim)
            return not window.own and (menu or aimed_at or self.window is None or window.id == self.window.id)

        windows = [(window.box, watched(window)) for window in reversed(self.desktop.windows())]
        return windows + [(box.grow(8, 8), False) for box in self.desktop.tooltips()]

    def look(self, *, painted: bool = True) -> bool:
        """Capture the screen. True if it changed since the last look, other than by carets and animation."""
        old, old_window, self._looked = self.capture, self.window, time.monotonic()
        new = Capture(self.desktop.capture(), self.desktop.bounds()) if painted else old
        self.window, band = self.desktop.foreground(), None if new is old else changed_rows(old, new)
        changes = []
        if band is not None:  # Otherwise the same object is kept, which spares comparing it again.
            self.capture = new
            changes = changed_boxes(old.crop(band), new.crop(band), self.layers()) if old.box == new.box else [band]
        moved = self.motion.saw([box for box in changes if not is_caret(box)], self._looked)
        return bool(moved) or not same_window(old_window, self.window)

    def next_look(self, timeout: float = POLL) -> bool:
        """`look`, once something is painted or `timeout` has passed."""
        deadline = time.monotonic() + timeout
        if painted := self.desktop.wait_for_paint(max(0.0, min(timeout, POLL))):
            self.stop.wait(max(0.0, min(self._looked + FRAME, deadline) - time.monotonic()))
        return self.look(painted=painted)

    def wait_for_change(self, deadline: float) -> bool:
        """It looks at least once, even if the deadline has passed."""
        while not (changed := self.next_look(deadline - time.monotonic())):
            if self._looked >= deadline or self.stop.is_set():
                break
        return changed

    def settle(self, on_lull: Callable[[], None] = lambda: None) -> None:
        """Return once the app has dealt with its input and the screen has been briefly quiet.

        `on_lull` is called early in each quiet spell, for work that is wanted if the spell lasts.
        """
        limit, window = time.monotonic() + SETTLE_LIMIT, self.window
        self._app_was_busy(limit)
        self.look()
        while time.monotonic() < limit and not self.stop.is_set():
            began = self._looked
            if self.wait_for_change(began + FRAME + 0.003):
                continue
            on_lull()
            quiet = QUIET if same_window(window, self.window) else QUIET_NEW_WINDOW
            if not self.wait_for_change(began + quiet) and not self._app_was_busy(limit):
                return
        on_lull()

    def digest(self) -> None:
        """Before Enter follows text. A dialog may ignore it until it has checked the text, as GTK's Save does."""
        window = self.window
        if window and window.dialog:
            limit = time.monotonic() + SETTLE_LIMIT / 2
            self._app_was_busy(limit)
            while time.monotonic() < limit and self.wait_for_change(time.monotonic() + QUIET_DIALOG):
                pass

    def _app_was_busy(self, limit: float) -> bool:
        """An app that is building a dialog paints nothing meanwhile. A frozen one is waited for only once."""
        if self.window is None or self.window.own:
            return False
        began, known = time.monotonic(), self._frozen == self.window.id
        while not (answered := self.desktop.wait_for_app(self.window, 0.01 if known else 0.1)):
            gone = not same_window(self.window, self.desktop.foreground())
            if known or gone or time.monotonic() > limit or self.stop.is_set():
                break
        self._frozen = None if answered else self.window.id
        return not known and time.monotonic() - began > 0.02 and (self.look() or self._frozen is None)


def same_window(one: Window | None, other: Window | None) -> bool:
    return (one and one.id) == (other and other.id)
