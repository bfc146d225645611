"""Draws a graph as SVG, with no web service.

The nodes stand in one column. Edges that share a target share a coloured rail: forward on the right, back on the left.
"""

from typing import NamedTuple

from langchain_core.runnables.graph import Graph
from langgraph.graph import END, START

from gui_graph.views.rendering import render

ROW, HEIGHT, LANE, BEND = 58, 34, 22, 8
COLOURS = ("#8a6fe8", "#2b8fe0", "#12a594", "#5ba33b", "#d4569b", "#d98a0b", "#e0603a")
GREY = "#8b93a1"


class Line(NamedTuple):
    source: str
    target: str
    path: str
    conditional: bool


def diagram(graph: Graph) -> str:
    names = sorted(graph.nodes, key=lambda name: (name != START, name == END))
    row = {name: place for place, name in enumerate(names)}
    half = max(56, 4 * max(map(len, names)) + 18)
    rails: dict[int, list[str]] = {-1: [], 1: []}
    lines = []
    # The longest rails end up outermost, where they cross the fewest others.
    for edge in sorted(graph.edges, key=lambda edge: -abs(row[edge.target] - row[edge.source])):
        if (leap := row[edge.target] - row[edge.source]) != 1 and edge.target not in rails[1 if leap > 0 else -1]:
            rails[1 if leap > 0 else -1].insert(0, edge.target)
    for edge in graph.edges:
        start, end = row[edge.source] * ROW, row[edge.target] * ROW
        if end - start == ROW:
            path = f"M0,{start + HEIGHT // 2}V{end - HEIGHT // 2 - 2}"
        else:
            side = 1 if end > start else -1
            x, bend = side * (half + LANE * (1.5 + rails[side].index(edge.target))), side * BEND
            leave, arrive = start + 7, end - 7
            path = (
                f"M{side * half},{leave}H{x - bend}q{bend},0 {bend},{bend}"
                f"V{arrive - bend}q0,{bend} {-bend},{bend}H{side * (half + 2)}"
            )
        lines.append(Line(edge.source, edge.target, path, edge.conditional))
    left, right = (half + LANE * (len(rails[side]) + 1) for side in (-1, 1))
    colours = {name: GREY if name in (START, END) else COLOURS[(row[name] - 1) % len(COLOURS)] for name in names}
    view = (-left, -HEIGHT, left + right, ROW * (len(names) - 1) + 2 * HEIGHT)
    return render("diagram.svg", row=row, lines=lines, colours=colours, view=view, half=half, step=ROW, height=HEIGHT)
