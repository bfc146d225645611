"""The X11 back end. Only `desktop` and `authority` can be imported without xcffib."""

from gui_graph.desktop.x11.desktop import X11Desktop

__all__ = ["X11Desktop"]
