"""Lets a notebook show our values, without importing the views until it does."""

from typing import Any


class Displayable:
    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        from gui_graph.views.display import bundle

        return bundle(self)
