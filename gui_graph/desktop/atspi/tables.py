"""The visible part of long lists and table views, found without asking for the rest."""

from itertools import pairwise

from gui_graph.desktop.atspi import vocabulary as v
from gui_graph.desktop.atspi.app import App
from gui_graph.desktop.atspi.node import Node, path_of

LONG = 100
_LEAST_ROW = 12
"""No row is lower than this many logical pixels."""


async def narrow(app: App, parent: Node, children: list[str]) -> list[str]:
    """Those of many children that may be in view, judged by where samples of them are."""
    stride = int(len(children) ** 0.5 / 2)
    marks = [*range(0, len(children) - 1, stride), len(children) - 1]
    boxes = map(parent.to_screen, await app.ask([(children[mark], v.EXTENTS, ()) for mark in marks]))
    # Things that float over a page are put at either end of it.
    kept = {*range(3), *range(len(children) - 8, len(children))}
    for (first, one), (last, other) in pairwise(zip(marks, boxes, strict=True)):
        if not (one.area and other.area) or (
            min(one.top, other.top) < parent.clip.bottom and max(one.bottom, other.bottom) > parent.clip.top
        ):
            kept.update(range(first, last + 1))
    return [children[index] for index in sorted(kept)]


async def view_cells(app: App, view: Node) -> list[str]:
    """The headers of a GTK or Qt item view, and the cells of its visible rows."""
    box, step = view.box, round(_LEAST_ROW * view.scale)
    rows, columns = (count or 0 for count in await app.ask([(view.path, v.ROWS, ()), (view.path, v.COLUMNS, ())]))
    first, last = 0, box.height // step
    if rows > last:
        heights = range(box.top + 2, box.bottom, step)
        hits = await app.ask([(view.path, v.HIT, view.from_screen(box.left + 3 * step, y)) for y in heights])
        indices = await app.ask([(path, v.INDEX, ()) for path in set(map(path_of, hits)) if path])
        numbers = await app.ask([(view.path, v.ROW_OF, (index,)) for index in indices if index is not None])
        if seen := [number for number in numbers if number is not None and number >= 0]:
            # GTK takes a point on the header for one on the first row, so count from the last.
            last = max(seen) + 2
            first = max(min(seen) - 2, last - len(seen) - 4, 0)
    app.cut |= columns > 40
    across = range(min(columns, 40))
    headers = await app.ask([(view.path, v.HEADER, (column,)) for column in across])
    cells = await app.ask(
        [(view.path, v.CELL, (row, at)) for row in range(first, min(rows, last + 1)) for at in across]
    )
    return [path for path in map(path_of, headers + cells) if path]
