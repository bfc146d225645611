"""From the visible nodes to the list that a model reads: what is worth listing, in what order, and how much."""

from collections import defaultdict

from gui_graph.desktop.atspi import vocabulary as v
from gui_graph.desktop.atspi.node import Node
from gui_graph.desktop.atspi.wording import shorten
from gui_graph.observation import Element, Elements

MOST = 500
_PASSIVE = ("text", "heading", "image")
_STATES = {"checked": v.CHECKED, "selected": v.SELECTED, "expanded": v.EXPANDED, "default": v.DEFAULT}


def innermost_focus(nodes: list[Node]) -> Node | None:
    """Several may claim the focus: a table and its cell, a field and its open menu, or in Qt every current tab."""
    claims = [node for node in nodes if node.state & v.FOCUSED and node.parent and (node.box.area or node.page)]
    claims = [node for node in claims if node.role != "tab" or node.state & v.FOCUSABLE]
    claims = [node.parent if node.role == "group" and node.parent and node.parent.role in v.FIELDS else node for node in claims]
    outer = {ancestor for node in claims for ancestor in node.ancestors()}
    return max((node for node in claims if node not in outer), key=lambda node: (node.popup, node.page), default=None)


def element(node: Node, peer: str, focused: bool) -> Element:
    state = node.state
    states = ["focused"] if focused else []
    if node.role not in _PASSIVE:
        if state & v.EDITABLE and not state & v.READ_ONLY:
            states.append("editable")
        if node.page and state & v.PRESSED:
            state |= v.CHECKED
        states += [word for word, bit in _STATES.items() if state & bit]
        if not state & (v.SENSITIVE | v.ENABLED):
            states.append("disabled")
    if node.popup:
        states.append("popup")
    return Element(node.role, shorten(node.name), node.box, node.value, tuple(states), peer + (node.key or node.path))


def listing(nodes: list[Node], focus: Node | None, peer: str, cut: bool) -> Elements:
    worthy = [
        node
        for node in nodes
        if node.box.area
        and node.role not in v.HOLDERS
        and (node.name or node.role not in (*_PASSIVE, "cell"))
        and not any(child.role == node.role for child in node.children if node.role in ("button", "cell"))
    ]
    owners: defaultdict[str, list[Node]] = defaultdict(list)
    for node in worthy:
        if node.role not in ("text", "image"):
            owners[node.name.rstrip(":： ")].append(node)
    kept = [node for node in worthy if node is not focus and not _repeats(node, owners)]
    kept = sorted(_reading_order(kept), key=_need)
    shown = kept[: MOST - 1] + ([focus] if focus else [])
    items = tuple(element(node, peer, node is focus) for node in sorted(_reading_order(shown), key=_rank))
    return Elements(items, "tree" if items else "none", cut or len(kept) >= MOST)


def _repeats(node: Node, owners: dict[str, list[Node]]) -> bool:
    """Whether it is only a part of a control's name or value, or the label that gave the name."""
    if node.role not in ("text", "image"):
        return False
    if any(
        node.name in outer.name or node.name in outer.value for outer in node.ancestors() if outer.role not in v.HOLDERS
    ):
        return True
    near = node.box.grow(12 * node.box.height, 2 * node.box.height)
    return any(owner.box.clip(near).area for owner in owners.get(node.name.rstrip(":： "), ()))


def _rank(node: Node) -> tuple[bool, bool, bool, bool]:
    return not node.popup, node.role in _PASSIVE, not node.page, node.role == "cell"


def _need(node: Node) -> tuple[bool, bool, bool, bool]:
    """Who is the last to be left out."""
    return not node.popup, node.role == "cell" and not node.value and bool(node.key), *_rank(node)[1:3]


def _reading_order(nodes: list[Node]) -> list[Node]:
    """By line, then from the left. A line is whatever begins above the middle of all that is on it so far."""
    places, line, middle = {}, 0, -(1 << 30)
    for node in sorted(nodes, key=lambda node: (node.box.top, node.box.left)):
        own = (node.box.top + node.box.bottom) // 2
        line, middle = (line + 1, own) if node.box.top >= middle else (line, min(middle, own))
        places[node] = line, node.box.left
    return sorted(places, key=places.__getitem__)
