"""The Desktop protocol on pyautogui, mss and pyperclip, for Windows and macOS. It also runs on X11."""

import contextlib
import os
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from gui_graph.actions import Button, Direction
from gui_graph.desktop.programs import start_program, without_model_keys
from gui_graph.desktop.protocol import Frame, Marker
from gui_graph.desktop.x11 import X11Desktop
from gui_graph.displayable import Displayable
from gui_graph.errors import DesktopError, NoInputSent
from gui_graph.keys import MODIFIERS
from gui_graph.observation import Box, Element, Elements, Point, Window

_MAC, _WINDOWS = sys.platform == "darwin", sys.platform == "win32"
_KEYS = {"meta": "command" if _MAC else "winleft", "menu": "apps"}
_PASTE = ("meta", "v") if _MAC else ("shift", "insert")
_NOTCH = 120 if _WINDOWS else 1
_POLL = 0.02
_TURN = threading.RLock()
"""pyautogui has one connection for the process, and no lock."""


class PortableDesktop(Displayable):
    """The user's main screen. pyautogui binds one display for the life of the process.

    These libraries know nothing of windows, menus or elements: on X11 those come from `X11Desktop`, and elsewhere
    the answers are empty.
    """

    def __init__(self) -> None:
        self._x11 = None if _MAC or _WINDOWS else X11Desktop()
        try:
            # mss comes first, because on Windows the first import to set DPI awareness wins.
            import mss

            self._grabber = mss.MSS()
            import pyautogui
            import pyperclip
        except (Exception, SystemExit) as error:  # pyautogui exits when tkinter is missing.
            if self._x11:
                self._x11.close()
            raise DesktopError(f"Cannot reach the screen through pyautogui and mss: {error}") from error
        # Its fail-safe would refuse to let go of keys while the pointer is in a corner.
        pyautogui.PAUSE, pyautogui.FAILSAFE = 0, False
        self._gui: Any = pyautogui
        self._clipboard: Any = pyperclip
        self._last: Frame | None = None
        self._keys: set[str] = set()
        self._buttons: set[Button] = set()
        self._typing, self._closed = threading.RLock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def id(self) -> str:
        return self._x11.id if self._x11 else f"screen-{socket.gethostname()}"

    @property
    def virtual(self) -> bool:
        return False

    def bounds(self) -> Box:
        with self._turn():
            return Box(0, 0, *self._gui.size())

    def capture(self) -> Frame:
        self._last = frame = self._grab()
        return frame.copy()

    def wait_for_paint(self, timeout: float) -> bool:
        return self._last is None or self._differs(self._last, timeout)

    def wait_for_app(self, window: Window, timeout: float) -> bool:
        return self._x11.wait_for_app(window, timeout) if self._x11 else True

    def windows(self) -> list[Window]:
        return self._x11.windows() if self._x11 else []

    def foreground(self) -> Window | None:
        return self._x11.foreground() if self._x11 else None

    def focus(self, window: Window) -> None:
        if not self._x11:
            raise NoInputSent("Windows cannot be focused by name on this system: click the window")
        self._x11.focus(window)

    def menu_open(self) -> bool:
        return self._x11.menu_open() if self._x11 else False

    def tooltips(self) -> list[Box]:
        return self._x11.tooltips() if self._x11 else []

    def popups(self) -> list[Box]:
        return self._x11.popups() if self._x11 else []

    def marker(self) -> Marker | None:
        return self._x11.marker() if self._x11 else None

    def elements(self, window: Window) -> Elements:
        return self._x11.elements(window) if self._x11 else Elements()

    def focused(self, window: Window) -> Element | None:
        return self._x11.focused(window) if self._x11 else None

    def launch(self, command: Sequence[str]) -> None:
        start_program(command, without_model_keys(os.environ))

    def pointer(self) -> Point:
        with self._turn():
            return Point(*self._gui.position())

    def move(self, point: Point) -> None:
        with self._turn():
            if _MAC and self._buttons:  # macOS apps see a drag only in drag events.
                self._gui.dragTo(*point, button=min(self._buttons), mouseDownUp=False)
            else:
                self._gui.moveTo(*point)

    def button(self, button: Button, down: bool) -> None:
        with self._turn():
            (self._buttons.add if down else self._buttons.discard)(button)
            (self._gui.mouseDown if down else self._gui.mouseUp)(button=button)

    def scroll(self, direction: Direction, notches: int) -> None:
        amount = notches * _NOTCH * (1 if direction in ("up", "right") else -1)
        with self._turn():
            if direction in ("up", "down"):
                self._gui.scroll(amount)
            elif _WINDOWS:  # There pyautogui's hscroll turns the vertical wheel.
                with self._gui.hold("shift"):
                    self._gui.scroll(-amount)
            else:
                self._gui.hscroll(amount)

    def key(self, key: str, down: bool) -> None:
        name = _KEYS.get(key, key)
        # On X11 pyautogui assumes a US layout for characters, and everywhere it drops a key it does not know.
        unknown = self._gui.platformModule.keyboardMapping.get(name) is None
        with self._typing:
            if self._x11 and (unknown or len(key) == 1):
                self._x11.key(key, down)
            elif unknown:
                raise NoInputSent(f"The key {key!r} cannot be pressed on this system: use another")
            else:
                with self._turn():
                    (self._gui.keyDown if down else self._gui.keyUp)(name)
            (self._keys.add if down else self._keys.discard)(key)

    def type(self, text: str, *, keystrokes: bool = False, check: Callable[[], None] = lambda: None) -> None:
        with self._typing:
            if keystrokes and self._x11:
                self._x11.type(text, keystrokes=True, check=check)
                return
            if keystrokes and not text.isascii():
                raise NoInputSent("Only ASCII can be typed as keystrokes on this system: type it without a speed")
            for piece in text if keystrokes else re.findall(r"\t|\n\Z|(?:[^\t\n]|\n(?!\Z))+", text):
                check()
                if keystrokes or piece in ("\t", "\n"):
                    with self._turn():
                        self._gui.press(piece)
                else:
                    self._paste(piece, check)

    def release(self) -> None:
        with self._typing:
            if self._x11:
                self._x11.release()
            else:
                # What a dead process held cannot be asked, and letting go of a modifier that is up does nothing.
                for key in {*self._keys, *MODIFIERS}:
                    self.key(key, False)
                for button in list(self._buttons):
                    self.button(button, False)
            self._keys.clear()
            self._buttons.clear()

    def close(self) -> None:
        if self._closed:
            return
        with contextlib.suppress(DesktopError):  # A screen that has gone holds nothing.
            if self._keys or self._buttons:
                self.release()
        with contextlib.suppress(DesktopError), self._turn():
            self._grabber.close()
        self._closed = True
        if self._x11:
            self._x11.close()

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        if self._closed:
            raise NoInputSent("This desktop is closed: open a new one")
        if self._x11:
            try:
                self._x11.pointer()
            except DesktopError as error:
                raise NoInputSent(str(error)) from error
        try:
            yield
        except DesktopError:
            raise
        except Exception as error:  # Each library has its own faults on each system.
            raise DesktopError(f"The screen is out of reach: {error}") from error

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with _TURN, self._guard():
            if self._x11:
                # A call that a dead server or Ctrl-C cuts short leaves these set, and then python-xlib spins for ever.
                xlib = self._gui.platformModule._display.display
                xlib.send_active = xlib.recv_active = 0
            yield

    def _grab(self) -> Frame:
        box = self.bounds()
        with self._turn():
            shot = self._grabber.grab({"left": 0, "top": 0, "width": box.width, "height": box.height})
        if self._x11 and self._x11.marked():
            return self._x11.capture()
        pixels = np.frombuffer(shot.raw, np.uint32).reshape(shot.height, shot.width)
        step = max(1, shot.width // box.width)  # A Retina picture has twice the pointer's units.
        return pixels[::step, ::step] & np.uint32(0xFFFFFF)

    def _differs(self, frame: Frame, timeout: float, check: Callable[[], None] = lambda: None) -> bool:
        deadline = time.monotonic() + timeout
        while np.array_equal(frame, self._grab()):
            if (left := deadline - time.monotonic()) <= 0:
                return False
            check()
            time.sleep(min(_POLL, left))
        return True

    def _paste(self, text: str, check: Callable[[], None]) -> None:
        window = self.foreground()
        # X11 terminals paste the primary selection; taking it from other apps would unselect their text.
        where = {"primary": True} if window and re.search("term|rxvt|konsole", window.app) else {}
        with self._guard():
            saved = self._clipboard.paste(**where)
        try:
            self._copy(text, where)
            before = self._grab()
            check()
            for keys, down in ((_PASTE, True), (_PASTE[::-1], False)):
                for key in keys:
                    self.key(key, down)
            try:
                self._await_paste(window, before, check)
            except BaseException:
                time.sleep(0.1)  # An app that is not frozen takes our text in this time, and not the user's after it.
                raise
        finally:
            self._copy(saved, where)

    def _await_paste(self, window: Window | None, before: Frame, check: Callable[[], None]) -> None:
        deadline = time.monotonic() + 5
        while window and not self.wait_for_app(window, 2 * _POLL):
            check()
            if time.monotonic() > deadline:
                raise DesktopError("The app stopped answering while text was being entered: check what it received")
        # Nothing says when the app has read the clipboard, but for the text showing and the screen resting.
        deadline, timeout = time.monotonic() + 1, 1.0
        while self._differs(before, timeout, check) and time.monotonic() < deadline:
            check()
            before, timeout = self._grab(), 0.1

    def _copy(self, text: str, where: dict[str, bool]) -> None:
        with self._guard():
            self._clipboard.copy(text, **where)
            deadline = time.monotonic() + 1
            # xclip returns before it owns the selection.
            while self._clipboard.paste(**where) != text and time.monotonic() < deadline:
                time.sleep(_POLL)
