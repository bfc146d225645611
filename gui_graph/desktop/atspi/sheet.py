"""The cells of a LibreOffice Calc sheet, which has billions of them and makes each one only when asked."""

import re
from itertools import product

from gui_graph.desktop.atspi import vocabulary as v
from gui_graph.desktop.atspi.app import App
from gui_graph.desktop.atspi.node import Node, path_of
from gui_graph.desktop.atspi.wording import shorten

Place = tuple[int, int]
"""A row and a column, from 0."""
_LEAST_ROWS, _LEAST_COLUMNS, _MOST_CELLS = 10, 6, 500


async def sheet_cells(app: App, sheet: Node) -> list[Node]:
    """The visible cells, from the top left as far as there is data, and the current one."""
    rows, columns = await _in_view(app, sheet)
    if not rows:
        return []
    cells: dict[Place, Node] = {}
    current = await _places(app, [app.focus_path])
    # Nothing says where the data ends, so look along the edges, and then go on while the last lines hold any.
    wanted = [*product(rows, columns[:2]), *product(rows[:2], columns)]
    wanted += [(row, column) for row, column in current if row in rows and column in columns]
    block: list[Place] = []
    while wanted:
        cells |= await _fetch(app, sheet, wanted)
        filled = [place for place, cell in cells.items() if cell.value]
        height = max([_LEAST_ROWS, *(rows.index(row) + 3 for row, _ in filled)])
        width = max([_LEAST_COLUMNS, *(columns.index(column) + 3 for _, column in filled)])
        block = [*product(rows[:height], columns[:width])][:_MOST_CELLS]
        wanted = [] if app.late else [place for place in block if place not in cells]
    app.cut |= len(block) < len(rows) * len(columns)
    app.blanks[sheet.path] = {place: cell.path for place, cell in cells.items() if cell.path and not cell.value}
    wanted = [*block, *current, *(place for place, cell in cells.items() if cell.value)]
    shown = [cells[place] for place in dict.fromkeys(wanted) if place in cells and cells[place].path]
    await app.learn((cell, question) for cell in shown for question in (v.STATE, v.EXTENTS))
    for cell in shown:
        cell.box = cell.extents.clip(sheet.box)
    return [cell for cell in shown if cell.box.area]


async def clear_if_emptied(app: App, cell: Node, nodes: list[Node]) -> None:
    """The current cell keeps its old text after Delete, until the cursor moves. The formula bar tells the truth."""
    if cell.in_sheet and cell.value:
        bars = [node.facts.get(v.CHILDREN) for node in nodes if node.state & v.DEFUNCT and node.kind == v.PANEL]
        if await app.ask([(lines[0][1], v.LENGTH, ()) for lines in bars if lines]) == [0]:
            cell.value = ""


async def _in_view(app: App, sheet: Node) -> tuple[list[int], list[int]]:
    left, top, right, bottom = sheet.box.grow(-2, -2)
    corners = await _hit(app, sheet, [(left, top), (right, bottom)])
    if len(corners) < 2:
        return [], []
    (first, one), (last, other) = corners
    rows = list(range(first, last + 1))
    if len(rows) > 150:  # A filter hides most of them.
        rows = sorted({row for row, _ in await _hit(app, sheet, [(left, y) for y in range(top, bottom, 8)])})
    return rows, list(range(min(one, other), max(one, other) + 1))[:100]


async def _hit(app: App, sheet: Node, points: list[tuple[int, int]]) -> list[Place]:
    hits = await app.ask([(sheet.path, v.HIT, sheet.from_screen(*point)) for point in points])
    return await _places(app, [path_of(hit) for hit in hits])


async def _places(app: App, paths: list[str | None]) -> list[Place]:
    """By name, because a cell's index outgrows 32 bits."""
    places = []
    for name in await app.ask([(path, v.NAME, ()) for path in paths if path]):
        if found := re.search(r"\b([A-Z]{1,3})(\d+)\b", name or ""):
            column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(found[1])))
            places.append((int(found[2]) - 1, column - 1))
    return places


async def _fetch(app: App, sheet: Node, places: list[Place]) -> dict[Place, Node]:
    # Making a cell costs more than reading it. But one that is emptied keeps its old text, so only blanks are reused.
    blanks = app.blanks.get(sheet.path, {})
    paths = {place: blanks[place] for place in places if place in blanks}
    texts = dict(zip(paths, await app.ask([(path, v.TEXT, (0, -1)) for path in paths.values()]), strict=True))
    new = [place for place in dict.fromkeys(places) if texts.get(place) is None]
    for place, answer in zip(new, await app.ask([(sheet.path, v.CELL, place) for place in new]), strict=True):
        paths[place] = path_of(answer) or ""
    new = [place for place in new if paths[place]]
    texts |= zip(new, await app.ask([(paths[place], v.TEXT, (0, -1)) for place in new]), strict=True)
    cells = {}
    for place, path in paths.items():
        cells[place] = cell = sheet.child(path, {})
        cell.role, cell.name, cell.value = "cell", _name(*place), shorten(texts.get(place) or "")
        cell.key, cell.in_sheet = f"{sheet.path}/{cell.name}", True
    return cells


def _name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(65 + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"
