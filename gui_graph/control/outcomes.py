"""Says what an action changed, from the observations before and after it."""

import json
from collections.abc import Iterator

from gui_graph import actions
from gui_graph.archive.steps import Outcome, Step
from gui_graph.control.observer import Observer
from gui_graph.observation import Box, Element, Observation, Window
from gui_graph.perception.change import changed_boxes, is_caret, is_hover, is_line, real_changes
from gui_graph.perception.motion import is_small
from gui_graph.perception.scenes import clocks
from gui_graph.perception.watch import same_window

MOST_FACTS = 5
_SILENT_KEYS = {
    *(frozenset({"ctrl", key}) for key in ("a", "c", "s", "home", "end")),
    *(frozenset({key}) for key in ("home", "end", "left", "right", "ctrl", "shift")),
}
_STATES = {
    "checked": ("checked", "unchecked"),
    "expanded": ("expanded", "collapsed"),
    "selected": ("selected", ""),
    "disabled": ("", "enabled"),
}


def effect_due(step: Step) -> bool:
    """Whether something is wrong if nothing changes. Copying shows nothing, nor does a click in the focused field."""
    match step.action:
        case actions.Click(button="left"):
            return step.target is None or not {"editable", "focused"} <= set(step.target.states)
        case actions.Hotkey(keys=keys):
            return frozenset(keys) not in _SILENT_KEYS
    return isinstance(step.action, actions.Click | actions.LongPress | actions.Drag | actions.Scroll | actions.Type)


def describe(observer: Observer, step: Step, before: Observation, after: Observation) -> Outcome:
    facts = list(_window_facts(before, after))
    if same_window(before.window, after.window) and before.elements.source == after.elements.source:
        restless = observer.known.motion.animated() + clocks(after.elements)
        facts += _element_facts(before, after, restless)
    # A button takes the focus whether or not pressing it does anything.
    hit = step.target
    pressed = hit if hit and hit.role in ("button", "link") and isinstance(step.action, actions.Click) else None
    if facts and facts != [f"the focus is on {pressed}"]:
        return Outcome("done", "; ".join(facts[:MOST_FACTS]) + ("; and more" if facts[MOST_FACTS:] else ""))
    old, new, ignored = observer.capture(before), observer.capture(after), observer.ignored(after.elements)
    pointers = [before.pointer, after.pointer]
    if facts:
        ignored += [(it.box.grow(6, 6), False) for it in (before.elements.focus, pressed) if it and is_small(it.box)]
    changes = changed_boxes(old, new, ignored)
    visible = [box for box in changes if not is_line(box)]
    if any(not is_hover(box, pointers) for box in visible) or (visible and real_changes(old, new, pointers, ignored)):
        return Outcome("done", "the screen changed")
    if facts:
        return Outcome("no_effect", f"nothing changed, except that {facts[0]}")
    if changes and (isinstance(step.action, actions.Type) or sum(map(is_caret, changes)) > 1):
        return Outcome("done", "the caret moved")
    text = "nothing changed but the highlight under the pointer" if visible else "nothing changed"
    return Outcome("no_effect" if effect_due(step) else "done", text)


def quoted(text: str, limit: int = 120) -> str:
    return json.dumps(text if len(text) <= limit else f"…{text[-limit:]}", ensure_ascii=False)


def _called(window: Window) -> str:
    return f"{'dialog' if window.dialog else 'window'} {quoted(window.title)}"


def _window_facts(before: Observation, after: Observation) -> Iterator[str]:
    old, new = ({window.id: window for window in seen.windows if not window.own} for seen in (before, after))
    for window in (window for key, window in old.items() if key not in new):
        remains = window.dialog or any(other.app == window.app for other in new.values())
        yield f"{_called(window)} closed" + ("" if remains else f", and the app exited ({window.app})")
    yield from (f"{_called(window)} opened" for key, window in new.items() if key not in old)
    if (front := after.window) and front.id in old:
        if not same_window(before.window, front):
            yield f"{_called(front)} is now in front"
        elif old[front.id].title != front.title:
            yield f"the title is now {quoted(front.title)}"
    if before.menu_open != after.menu_open:
        yield "a menu opened" if after.menu_open else "the menu closed"


def _element_facts(before: Observation, after: Observation, restless: list[Box]) -> Iterator[str]:
    old = {element.key: element for element in before.elements.items if element.key}
    names = {element.name for element in before.elements.items}
    appeared = []
    for element in after.elements.items:
        if "editable" not in element.states and any(box.clip(element.box).area for box in restless):
            continue
        if (was := old.get(element.key)) is not None:
            yield from _changes(was, element)
        if element.name and element.name not in names and "popup" not in element.states:
            appeared.append(element)
    was, focus = before.elements.focus, after.elements.focus
    if focus and (was is None or was.key != focus.key) and not after.menu_open:
        yield f"the focus is on {focus}"
    if len(appeared) > 3:
        yield "new content is showing"
    else:
        yield from (f"{element.role} {quoted(element.name)} appeared" for element in appeared)


def _changes(was: Element, now: Element) -> Iterator[str]:
    if was.value != now.value:
        yield f"{now.name or f'the {now.role}'} now holds {quoted(now.value)}"
    for state, (gained, lost) in _STATES.items():
        if (state in was.states) != (state in now.states) and (word := gained if state in now.states else lost):
            yield f"{now} is now {word}"
