"""A screen of our own: Xvfb with a window manager, a session bus and its apps."""

from gui_graph.desktop.virtual.desktop import VirtualDesktop

__all__ = ["VirtualDesktop"]
