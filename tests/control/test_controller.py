"""The model-free API, and every action as a real app receives it."""

from threading import Event

import pytest
from PIL import Image

from gui_graph import (
    Block,
    Click,
    Controller,
    Drag,
    KeyDown,
    KeyUp,
    LongPress,
    MouseDown,
    MouseUp,
    Move,
    ReadText,
    ScreenError,
    VirtualDesktop,
    WaitFor,
    Zoom,
)  # fmt: skip
from gui_graph.control.hands import Hands
from gui_graph.errors import DesktopError, NoInputSent
from tests.stage import until

MOUSE = """<script>on('contextmenu', e => e.preventDefault());
on('mousedown', e => { window.at = e.timeStamp; log([e.button, e.detail, e.ctrlKey, e.clientX, e.clientY]) });
on('mouseup', e => { window.held = e.timeStamp - at })</script>"""


@pytest.fixture
def controller(stage):
    with Controller(stage.desktop, timeout=5) as controller:
        yield controller


@pytest.mark.parametrize(
    ("options", "received"),
    [
        ({"button": "right"}, [(2, 1, False)]),
        ({"button": "middle"}, [(1, 1, False)]),
        ({"count": 3}, [(0, 1, False), (0, 2, False), (0, 3, False)]),
        ({"modifiers": ["ctrl"]}, [(0, 1, True)]),
    ],
)
def test_clicks(stage, controller, options, received):
    stage.show(MOUSE)
    x = 300 + 40 * len(str(options)) % 400
    controller.click((x, 400), **options)
    until(lambda: stage.log == [[*event, x, 400] for event in received])


def test_a_long_press_lasts(stage, controller):
    stage.show(MOUSE)
    controller.perform(LongPress(x=200, y=600, seconds=0.6))
    assert stage.js("held") >= 550


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_drag_is_a_real_drag_and_drop(stage, controller, by_hand):
    stage.show("""<div id=card draggable=true ondragstart="event.dataTransfer.setData('text/x', 'card')">Card</div>
        <div id=bin style="margin-top:200px;height:200px;background:#ddd" ondragover="event.preventDefault()"
             ondrop="log(event.dataTransfer.getData('text/x')); textContent = 'Dropped'">Bin</div>""")
    card, bin_ = stage.centre("card"), stage.centre("bin")
    if by_hand:
        for action in (MouseDown(**card), Move(**bin_), MouseUp()):
            controller.perform(action)
    else:
        controller.perform(Drag(**card, to_x=bin_["x"], to_y=bin_["y"]))
    until(lambda: stage.log == ["card"])


def test_a_file_is_dragged_into_a_folder(tmp_path):
    (tmp_path / "box").mkdir()
    (tmp_path / "note.txt").write_text("hello")
    with VirtualDesktop(launch=[["pcmanfm", str(tmp_path)]], size=(1000, 700)) as desktop:
        Controller(desktop).drag("note.txt", "box")
        until((tmp_path / "box" / "note.txt").exists)


def test_scrolling_in_four_directions(stage, controller):
    stage.show("<div style='width:5000px;height:5000px;background:repeating-linear-gradient(45deg,#fff,#888 70px)'>")
    places = []
    for direction, amount in [("down", 6), ("right", 6), ("up", 2), ("left", 2)]:
        controller.scroll(direction, amount, over=(500, 500))
        places.append(stage.js("[scrollX, scrollY]"))
    (_, y1), (x1, _), (_, y2), (x2, _) = places
    assert y2 == pytest.approx(y1 * 2 / 3, abs=40) and x2 == pytest.approx(x1 * 2 / 3, abs=40) and min(x2, y2) > 100


def test_keys_and_text(stage, controller):
    stage.show("<form onsubmit='log($(\"f\").value); return false'><label>Name <input id=f></label></form>")
    controller.click("Name")
    controller.type("gone")
    controller.hotkey("ctrl+a")
    controller.perform(KeyDown(key="shift"))
    controller.hotkey("a")
    controller.perform(KeyUp(key="shift"))
    controller.type("da 你好\n", speed=100)
    until(lambda: stage.log == ["Ada 你好"])
    assert controller.expect("Name", value="Ada 你好", focused=True).role == "textbox"


def test_an_ambiguous_or_missing_name_fails_with_a_picture(stage, controller):
    stage.show("<button onclick=log(1)>Save</button><button onclick=log(2)>Save</button><a href=#>Help</a>")
    controller.timeout = 0.5
    for name, said in [("Save", "ambiguous"), ("Halp", "Nearest: \\['Help'")]:
        with pytest.raises(ScreenError, match=said) as failure:
            controller.click(name)
        assert Image.open(failure.value.picture).size == (1000, 1000)
    with pytest.raises(AssertionError, match="Expected"):
        controller.expect("Help", checked=True)
    assert stage.log == []


def test_a_number_from_an_old_observation_is_refused(stage, controller):
    number = [item.name for item in controller.observe().elements.items].index("A") + 1
    controller.click(number)
    stage.js("$('b').after($('a'))")
    with pytest.raises(ScreenError, match="not carried out"):
        controller.click(number)
    assert stage.log == ["A"]


def test_waiting_for_text_to_come_and_go(stage, controller):
    stage.show("<p id=s>Loading</p><script>setTimeout(() => $('s').textContent = 'Ready now', 700)</script>")
    controller.wait_for(text="ready")
    controller.wait_for("Loading", gone=True)
    assert stage.js("$('s').textContent") == "Ready now"
    assert controller.perform(WaitFor(window="Nowhere", timeout=0.1)).outcome.kind == "no_effect"
    with pytest.raises(ScreenError, match="still there"):
        controller.wait_for(text="Ready", gone=True, timeout=0.1)


def test_looking_closer(stage, controller):
    y = stage.centre("total")["y"]
    strip = {"x": 0, "y": y - 25, "to_x": 600, "to_y": y + 25}
    assert controller.perform(ReadText(**strip)).outcome.text == 'it reads "Total 0"'
    zoomed = controller.perform(Zoom(**strip))
    assert Image.open(zoomed.picture.with_name(zoomed.outcome.picture)).size == (600, 50)
    assert controller.screenshot(region=(0, 0, 30, 20)).size == (30, 20)


def test_a_script_is_journalled_and_hooks_apply(stage):
    controller = Controller(stage.desktop, hooks=[lambda action, _: Block("no") if action.button == "right" else None])
    controller.click("A")
    with pytest.raises(ScreenError, match="not carried out: no"):
        controller.click("A", button="right")
    steps = controller.archive.run(controller.run_id).steps
    assert [(step.number, step.outcome.kind) for step in steps] == [(1, "done"), (2, "refused")] and stage.log == ["A"]


def test_apps_windows_and_dialogs(tmp_path):
    with VirtualDesktop(launch=["mousepad"], size=(1200, 800), cwd=tmp_path) as desktop:
        controller = Controller(desktop)
        assert "opened" in controller.open_app("Galculator").outcome.text
        assert "app exited" in controller.hotkey("ctrl+q").outcome.text
        controller.focus_window("Mousepad")
        assert 'holds "Hi"' in controller.type("Hi").outcome.text
        assert "menu opened" in controller.click("File").outcome.text
        assert 'dialog "Save As" opened' in controller.click("Save As").outcome.text
        assert controller.screenshot(window="Save As").size == desktop.foreground().box.clip(desktop.bounds()).size
        controller.hotkey("ctrl+a")
        controller.type(f"{tmp_path / 'hi.txt'}\n")
        controller.wait_for(window="Save As", gone=True)
        assert (tmp_path / "hi.txt").read_text() == "Hi"


@pytest.mark.parametrize(
    ("failing", "received", "raised"), [({1, 2, 3}, 2, None), ({1, 2, 3, 4}, 0, NoInputSent), ({3}, 1, DesktopError)]
)
def test_an_action_is_tried_again_only_if_no_input_left(stage, failing, received, raised):
    class Flaky:
        calls = 0

        def __getattr__(self, name):
            return getattr(stage.desktop, name)

        def button(self, button, down):
            self.calls += 1
            if self.calls in failing:
                raise NoInputSent("busy")
            stage.desktop.button(button, down)

    try:
        Hands(Flaky(), Event()).send(Click(**stage.centre("a"), count=2))
        fault = None
    except DesktopError as error:
        fault = type(error)
    until(lambda: len(stage.log) >= received)
    stage.js("0")
    assert (fault, len(stage.log)) == (raised, received)
