"""Top-level windows, menus and tooltips, as the window manager and the toolkits describe them (EWMH)."""

import contextlib
import secrets
import struct
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xcffib import xproto

from gui_graph.desktop.lineage import lineage, multiplexed
from gui_graph.desktop.x11.connection import Connection, Refused
from gui_graph.errors import NoInputSent
from gui_graph.observation import Box, Window

_TYPE = "_NET_WM_WINDOW_TYPE"
_PROPERTIES = (
    "_NET_WM_NAME", "WM_NAME", "WM_CLASS",
    "_NET_WM_PID", _TYPE, "_NET_WM_STATE", "WM_TRANSIENT_FOR", "_NET_FRAME_EXTENTS", "_GTK_FRAME_EXTENTS",
)  # fmt: skip
_SHELL = ("DESKTOP", "DOCK")
_PASSIVE = ("DND", "NOTIFICATION", *_SHELL)
_FROM_A_PAGER = 2
"""Window managers obey a pager's request for focus, and may ignore an application's."""


class Windows:
    def __init__(self, x: Connection, *, terminals: bool) -> None:
        """With `terminals`, look out for the window that this process prints to."""
        self._x, self._find_terminals = x, terminals
        self._answered: dict[int, bool] = {}
        self._lineage: set[int] = set()
        self._trace_again = 0.0
        self._unmapped = x.new_window()
        # Most toolkits answer a ping to the root's substructure; Qt, to its structure.
        events = (
            xproto.EventMask.SubstructureNotify | xproto.EventMask.StructureNotify | xproto.EventMask.PropertyChange
        )
        x.core.ChangeWindowAttributes(x.root, xproto.CW.EventMask, [events])
        x.listeners.append(self._notice)

    def all(self) -> list[Window]:
        return self._describe(reversed(self._clients()))

    def foreground(self) -> Window | None:
        active = self._active()
        return next(iter(self._describe([active] if active else [])), None)

    def focus(self, window: Window) -> None:
        x = self._x
        if self._managed():
            mask = xproto.EventMask.SubstructureNotify | xproto.EventMask.SubstructureRedirect
            x.message(x.root, mask, window.id, "_NET_ACTIVE_WINDOW", _FROM_A_PAGER)
        else:
            x.core.ConfigureWindow(window.id, xproto.ConfigWindow.StackMode, [xproto.StackMode.Above])
            x.core.SetInputFocus(xproto.InputFocus.PointerRoot, window.id, xproto.Time.CurrentTime)
        x.wait(lambda: self._has_keys(window.id) or not self._box(*self._ask_box(window.id)), 3)
        if not self._has_keys(window.id):
            raise NoInputSent(f"The window {window.title!r} did not take the focus: it has closed, or is blocked")

    def menu_open(self) -> bool:
        # A menu swallows input by grabbing the pointer. So does a held button, but with no window to show for it.
        return bool(self.popups()) and self._grabbed()

    def tooltips(self) -> list[Box]:
        return [box for box, tooltip in self._popups() if tooltip]

    def popups(self) -> list[Box]:
        return [box for box, tooltip in self._popups() if not tooltip]

    def answers_pings(self, window: int) -> bool:
        return self._x.atom("_NET_WM_PING") in self._x.numbers(self._x.get(window, "WM_PROTOCOLS"))

    def ping(self, window: int, timeout: float, check: Callable[[], None] = lambda: None) -> bool:
        """An app reads its events in order, so its answer shows that it has read all earlier input."""
        if not self.answers_pings(window):
            return True
        # Every client sees every answer, so ours must be told from those to other processes.
        token = 1 + secrets.randbits(30)
        self._answered[token] = False
        try:
            self._x.message(window, 0, window, "WM_PROTOCOLS", self._x.atom("_NET_WM_PING"), token, window)
            return self._x.wait(lambda: self._answered[token] or not self._shown(window), timeout, check)
        finally:
            del self._answered[token]

    def _notice(self, event: Any) -> None:
        if isinstance(event, xproto.ClientMessageEvent) and event.data.data32[1] in self._answered:
            self._answered[event.data.data32[1]] = True

    def _shown(self, window: int) -> bool:
        return bool(self._viewable([window]))

    def _managed(self) -> tuple[int, ...]:
        return self._x.numbers(self._x.get(self._x.root, "_NET_SUPPORTING_WM_CHECK"))

    def _has_keys(self, window: int) -> bool:
        return self._active() == window and self._shown(window)

    def _active(self) -> int:
        x = self._x
        if active := x.numbers(x.get(x.root, "_NET_ACTIVE_WINDOW")):
            return active[0]
        if self._managed():
            return 0
        window: int = x.core.GetInputFocus().reply().focus
        if window == xproto.InputFocus.PointerRoot:
            return int(x.core.QueryPointer(x.root).reply().child)
        with contextlib.suppress(Refused):
            while (parent := x.core.QueryTree(window).reply().parent) != x.root:
                window = parent
            return window
        return 0

    def _clients(self) -> Sequence[int]:
        """Bottom first."""
        x = self._x
        if (clients := x.numbers(x.get(x.root, "_NET_CLIENT_LIST_STACKING"))) or self._managed():
            return clients
        return [window for window, popup in self._viewable(self._children()).items() if not popup]

    def _children(self) -> list[int]:
        return list(self._x.core.QueryTree(self._x.root).reply().children)

    def _viewable(self, windows: Iterable[int]) -> dict[int, bool]:
        """Those that are mapped, each with whether it bypasses the window manager."""
        found = {}
        for window, cookie in [(window, self._x.core.GetWindowAttributes(window)) for window in windows]:
            with contextlib.suppress(Refused):
                state, override_redirect = self._x.raw(cookie)[26:28]
                if state == xproto.MapState.Viewable:
                    found[window] = bool(override_redirect)
        return found

    def _is(self, types: tuple[int, ...], names: tuple[str, ...]) -> bool:
        return any(self._x.atom(f"{_TYPE}_{name}") in types for name in names)

    def _popups(self) -> list[tuple[Box, bool]]:
        """The windows on screen that bypass the window manager, each with whether it is a tooltip."""
        x, found = self._x, []
        asked = [
            (
                self._ask_box(window),
                [x.get(window, name) for name in (_TYPE, "WM_CLIENT_LEADER", "_NET_WM_OPAQUE_REGION")],
            )
            for window, popup in self._viewable(self._children()).items()
            if popup
        ]
        for place, cookies in asked:
            box, (types, leader, opaque) = self._box(*place), map(x.numbers, cookies)
            if box and box.right > 0 and box.bottom > 0 and box.area > 1 and not self._is(types, _PASSIVE):
                # GTK4 calls its tooltips menus. Its real menus are opaque, and Chromium's have no leader.
                gtk4_tooltip = self._is(types, ("MENU",)) and bool(leader) and not opaque
                found.append((box, gtk4_tooltip or self._is(types, ("TOOLTIP",))))
        return found

    def _grabbed(self) -> bool:
        """A grab for an unmapped window cannot succeed, so no app notices it; but the refusal says why."""
        mode = xproto.GrabMode.Async
        status = self._x.core.GrabPointer(False, self._unmapped, 0, mode, mode, 0, 0, 0).reply().status
        return bool(status == xproto.GrabStatus.AlreadyGrabbed)

    def _ask_box(self, window: int) -> tuple[Any, Any]:
        return self._x.core.GetGeometry(window), self._x.core.TranslateCoordinates(window, self._x.root, 0, 0)

    def _box(self, size: Any, corner: Any) -> Box | None:
        try:
            width, height = struct.unpack_from("=HH", self._x.raw(size), 16)
            left, top = struct.unpack_from("=hh", self._x.raw(corner), 12)
        except Refused:
            return None
        return Box(left, top, left + width, top + height)

    def _describe(self, windows: Iterable[int]) -> list[Window]:
        x = self._x
        asked = {window: ([x.get(window, name) for name in _PROPERTIES], self._ask_box(window)) for window in windows}
        viewable, found = self._viewable(asked), []
        for window, (cookies, place) in asked.items():
            title, old_title, names = map(x.value, cookies[:3])
            pid, types, states, parent, frame, shadow = map(x.numbers, cookies[3:])
            box = self._box(*place)
            # The server may give a closed window's id to a new one, which has no class or place yet.
            if box is None or self._is(types, _SHELL) or not (names or window in viewable):
                continue
            for sign, extents in ((1, frame), (-1, shadow)):
                left, right, top, bottom = (sign * side for side in (*extents, 0, 0, 0, 0)[:4])
                box = Box(box.left - left, box.top - top, box.right + right, box.bottom + bottom)
            hidden = window not in viewable or x.atom("_NET_WM_STATE_HIDDEN") in states
            found.append(
                Window(
                    id=window,
                    title=title.decode(errors="replace") or old_title.decode("latin-1"),
                    app=names.rstrip(b"\0").rpartition(b"\0")[2].decode(errors="replace").lower(),
                    box=Box(0, 0, 0, 0) if hidden else box,
                    pid=pid[0] if pid else None,
                    dialog=any(parent) or self._is(types, ("DIALOG",)),
                    own=self._find_terminals and self._is_own(window, pid),
                )
            )
        return found

    def _is_own(self, window: int, pid: tuple[int, ...]) -> bool:
        # A multiplexer's WINDOWID is that of the terminal where it began.
        named = not multiplexed(self._x.env) and str(window) == self._x.env.get("WINDOWID")
        return named or not self._ancestors().isdisjoint(pid)

    def _ancestors(self) -> set[int]:
        """The processes that show this one's output, less the window manager and the desktop's shell."""
        x = self._x
        if time.monotonic() >= self._trace_again:
            shell = [window for window in self._clients() if self._is(x.numbers(x.get(window, _TYPE)), _SHELL)]
            pids = {pid for window in (*self._managed(), *shell) for pid in x.numbers(x.get(window, "_NET_WM_PID"))}
            self._lineage = lineage(x.env) - pids
            self._trace_again = time.monotonic() + 2 if multiplexed(x.env) else float("inf")
        return self._lineage
