"""The visible part of long lists and table views, found without asking for the rest."""

from collections.abc import Iterable
from itertools import pairwise, product

from gui_graph.desktop.atspi import vocabulary as v
from gui_graph.desktop.atspi.app import App
from gui_graph.desktop.atspi.node import Node, path_of

VAST = 3000
"""More children than this take too long to list."""
_LONG = 100
_LEAST_ROW = 12
"""No row is lower than this many logical pixels."""


async def children_in_view(app: App, parent: Node) -> list[str]:
    """Its children; of many, those that may be in view, judged by where samples of them are."""
    listed = parent.facts.get(v.CHILDREN)
    total = len(listed) if listed else parent.facts.get(v.CHILD_COUNT) or 0

    async def paths(indices: Iterable[int]) -> list[str]:
        if listed:
            return [listed[index][1] for index in indices]
        return [path_of(one) or parent.path for one in await app.ask([(parent.path, v.CHILD, (at,)) for at in indices])]

    if total <= _LONG:
        return await paths(range(total))
    marks = [*range(0, total - 1, int(total**0.5 / 2)), total - 1]
    boxes = map(parent.to_screen, await app.ask([(path, v.EXTENTS, ()) for path in await paths(marks)]))
    # Things that float over a page are put at either end of it.
    kept = {*range(3), *range(total - 8, total)}
    for (first, one), (last, other) in pairwise(zip(marks, boxes, strict=True)):
        above, below = max(one.bottom, other.bottom) <= parent.clip.top, min(one.top, other.top) >= parent.clip.bottom
        if not (one.area and other.area and (above or below)):
            kept.update(range(first, last + 1))
    app.cut |= len(kept) > VAST
    return await paths(sorted(kept)[:VAST])


async def view_cells(app: App, view: Node) -> list[Node]:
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
    places = [*product(range(first, min(rows, last + 1)), across)]
    cells = await app.ask([(view.path, v.CELL, place) for place in places])
    nodes = []
    for place, path in zip([*across, *places], map(path_of, headers + cells), strict=True):
        if path and path not in app.known:
            nodes.append(node := view.child(path, app.recall(path, view)))
            node.key = f"{view.path}/{place}" if app.toolkit == "qt" else ""  # Qt makes a new cell at each asking.
    return nodes
