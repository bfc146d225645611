"""The user's own screen."""

import os
import sys

from gui_graph.desktop.portable import PortableDesktop
from gui_graph.desktop.protocol import Desktop
from gui_graph.desktop.x11 import X11Desktop
from gui_graph.errors import DesktopError


def on_wayland() -> bool:
    """There DISPLAY is Xwayland, which shows and reaches only some of the windows."""
    return bool(os.environ.get("WAYLAND_DISPLAY")) or os.environ.get("XDG_SESSION_TYPE") == "wayland"


def user_desktop() -> Desktop:
    """The back end for the screen that the user is at. Raises `DesktopError` if there is none."""
    if sys.platform in ("win32", "darwin"):
        return PortableDesktop()
    if on_wayland():
        raise DesktopError("Your own screen is not supported on Wayland: pass --virtual, or log in to an X11 session")
    return X11Desktop()
