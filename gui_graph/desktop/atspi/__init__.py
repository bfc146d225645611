"""Elements from Linux's accessibility tree."""

from gui_graph.desktop.atspi.tree import Tree

__all__ = ["Tree"]
