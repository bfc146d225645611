"""Entering text: short text as key events, long or foreign text as a paste."""

import contextlib
import re
from collections.abc import Callable

from gui_graph.desktop.x11.clipboard import Clipboard
from gui_graph.desktop.x11.connection import Connection
from gui_graph.desktop.x11.keyboard import GRACE, Keyboard
from gui_graph.desktop.x11.windows import Windows
from gui_graph.errors import DesktopError

_SHORT = 100
_FEW_FOREIGN = 8
"""Every borrowed key makes each app and the window manager reload the layout."""
_PIECES = re.compile(r"\t|\n\Z|(?:[^\t\n]|\n(?!\Z)){1,40000}")
"""Tabs, a final newline, and the runs between them, each of which fits in one X request."""
# A browser answers a ping before its page has seen the keys, so only silence shows that a paste was refused or is over.
_TO_REFUSE, _TO_FINISH = 1.0, 0.03
_TO_BE_SURE = 3.0
"""Giving up on a paste can cost the user their next one in that app, so a busy page gets longer."""


class Typist:
    def __init__(self, x: Connection, windows: Windows, keyboard: Keyboard) -> None:
        self._x, self._windows, self._keyboard = x, windows, keyboard
        self._clipboard = Clipboard(x)

    def type(self, text: str, check: Callable[[], None]) -> None:
        keys = ""
        for piece in _PIECES.findall(text):
            if self._suits_keys(piece):
                keys += piece
                continue
            self._keyboard.type(keys, check)
            keys = ""
            self._paste(piece, check)
        self._keyboard.type(keys, check)

    def _suits_keys(self, text: str) -> bool:
        # An editor would add its own indentation to that of indented lines.
        if len(text) > _SHORT or ("\n" in text and re.search(r"^ ", text, re.MULTILINE)):
            return False
        return text.isascii() or len(self._keyboard.lacks(text)) <= _FEW_FOREIGN

    def _paste(self, text: str, check: Callable[[], None]) -> None:
        keyboard, clipboard = self._keyboard, self._clipboard
        self._catch_up(check)
        window = self._windows.foreground()
        if window is None or self._windows.menu_open() or clipboard.expects(window.id):
            return keyboard.type(text, check)
        if clipboard.selects(window.id):
            # GTK unselects when it loses PRIMARY, so a key has to replace the selected text first.
            keyboard.type(text[0], check)
            self._catch_up(check)
            text = text[1:]
        with clipboard.lent(window.id, check) as lent:
            # A refused text is typed while the selections are still ours and empty: a late paste then adds nothing.
            if text and not (lent and self._pasted(text, check)):
                keyboard.type(text, check)
        return None

    def _pasted(self, text: str, check: Callable[[], None]) -> bool:
        clipboard = self._clipboard
        clipboard.text, clipboard.reads = text, 0
        # Some apps read a new clipboard at once, to enable their Paste command.
        self._catch_up(check)
        early, clipboard.reads = clipboard.reads, 0
        clipboard.expect(True)
        for key, down in (("shift", True), ("insert", True), ("insert", False), ("shift", False)):
            self._keyboard.key(key, down)
        try:
            self._catch_up(check)
            self._x.wait(lambda: clipboard.reads, _TO_BE_SURE if clipboard.saved else _TO_REFUSE, check)
            # A page may read the text twice: once for its script, and once to insert it.
            for _ in range(10 if clipboard.reads else 0):
                clipboard.requests = 0
                self._catch_up(check)
                if not self._x.wait(lambda: clipboard.requests, _TO_FINISH, check):
                    break
        except BaseException:
            with contextlib.suppress(DesktopError):
                self._x.wait(lambda: False, GRACE)  # An app that is not frozen finishes its paste in this time.
            raise
        finally:
            clipboard.text = None
            self._x.dispatch()  # Another thread may be serving the text just now.
            clipboard.expect(not clipboard.reads)
        if early and not clipboard.reads:
            raise DesktopError("The app copied the text but may not have pasted it: check what it received")
        return bool(clipboard.reads)

    def _catch_up(self, check: Callable[[], None]) -> None:
        check()
        if not self._keyboard.wait_until_read(check):
            raise DesktopError("The app stopped answering while text was being entered: check what it received")
