"""The panel's building blocks, which need the `notebook` extra."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from gui_graph.errors import UsageError

try:
    ui: Any = import_module("ipywidgets")
except ImportError as error:
    raise UsageError("The panel needs ipywidgets. Install gui-graph's `notebook` extra.") from error


def button(text: str, on_click: Callable[[], object], style: str = "") -> Any:
    made = ui.Button(description=text, button_style=style, layout={"width": "auto", "min_width": "88px"})
    made.on_click(lambda _: on_click())
    return made


def row(*children: Any) -> Any:
    return ui.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center", "grid_gap": "4px"})


def wide(**layout: str) -> dict[str, str]:
    """The layout of a widget that takes the rest of its row."""
    return {"flex": "1 1 240px", "width": "auto", **layout}
