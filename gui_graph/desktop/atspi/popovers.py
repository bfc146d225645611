"""Where GTK 4's popovers really are. It reports each at the corner of its opener, so only the X server knows."""

from contextlib import suppress

import psutil

from gui_graph.errors import DesktopError
from gui_graph.observation import Box


def popup_windows(pid: int | None) -> list[Box]:
    """The windows that bypass the window manager on that process's display, topmost first."""
    from gui_graph.desktop.x11.connection import Connection  # Importing it needs libxcb.

    boxes: list[Box] = []
    with suppress(psutil.Error, DesktopError):
        env = psutil.Process(pid).environ()
        x = Connection(env.get("DISPLAY", ""), {name: env[name] for name in ("XAUTHORITY", "HOME") if name in env})
        try:
            windows = x.core.QueryTree(x.root).reply().children
            for kind, place in [(x.core.GetWindowAttributes(one), x.core.GetGeometry(one)) for one in windows]:
                with suppress(DesktopError):  # The window has just gone.
                    attributes, at = kind.reply(), place.reply()
                    if attributes.override_redirect and attributes.map_state:
                        boxes.insert(0, Box(at.x, at.y, at.x + at.width, at.y + at.height))
        finally:
            x.disconnect()
    return boxes
