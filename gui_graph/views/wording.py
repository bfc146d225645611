"""Short labels for actions and amounts."""

from gui_graph import actions
from gui_graph.actions import Action
from gui_graph.observation import Element


def label(action: Action, target: Element | None = None) -> str:
    """As a person would say it: Click “Save”."""
    verb, name = action.type.replace("_", " ").capitalize(), target.name if target else ""
    match action:
        case actions.Hotkey():
            return f"Press {'+'.join(action.keys)}"
        case actions.Scroll():
            return f"Scroll {action.direction}"
        case actions.Click(count=count, button=button) if count > 1 or button != "left":
            verb = f"{({2: 'Double', 3: 'Triple'}).get(count, button.capitalize())}-click"
        case actions.PointerAction():
            pass
        case _:
            given = (getattr(action, field, "") for field in ("text", "name", "title", "window", "key", "question"))
            name = next(filter(None, given), "")
    return f"{verb} “{clip(name, 60)}”" if name else verb


def clip(text: object, most: int) -> str:
    """On one line."""
    line = " ".join(str(text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
