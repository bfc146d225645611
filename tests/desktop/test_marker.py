"""The marker: seen by a person, and by nothing else."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from gui_graph.desktop import VirtualDesktop, X11Desktop
from gui_graph.desktop.x11.label import GREEN, RED
from gui_graph.observation import Box, Point
from tests.desktop.apps import Recorder, becomes, click, on_screen, press, run, still, until, window_of

BOX = Box(400, 300, 500, 340)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("marker")


@pytest.fixture(scope="module")
def screen(folder):
    apps = ["mousepad", "xterm -geometry 60x10+330+350 -e cat", Recorder.command(folder)]
    with VirtualDesktop(apps, size=(900, 600)) as screen:
        run(screen, "xsetroot", "-mod", "7", "9", "-fg", "#445566", "-bg", "#223344")
        yield screen


@pytest.fixture
def marker(screen):
    screen.focus(window_of(screen, "xterm"))
    marker = screen.marker()
    yield marker
    marker.close()


def shown(screen, colour=RED):
    """The box round all pixels of the colour that a person sees."""
    rows, columns = np.nonzero(on_screen(screen) == colour)
    return Box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if rows.size else None


def test_it_is_red_then_green_then_gone(screen, marker):
    before = still(screen)
    marker.show(BOX, "")
    becomes(lambda: shown(screen), BOX.grow(6, 6))
    assert (on_screen(screen) == before)[BOX.top : BOX.bottom, BOX.left : BOX.right].all()
    marker.hide()
    becomes(lambda: shown(screen), None)
    until(lambda: marker.show(BOX, "Click", done=True) or shown(screen, GREEN))
    until(lambda: (on_screen(screen) == before).all())


def test_no_capture_changes_wherever_it_comes_and_goes(screen):
    screen.focus(window_of(screen, "xterm"))
    before, seen = still(screen), 0
    with X11Desktop(env=screen.env) as other:
        for turn in range(5):
            markers = screen.marker(), other.marker()
            for step in range(20):
                left, top = step * 47 - 20, (step * 83 + turn * 31) % 600
                markers[step % 2].show(Box(left, top, left + 200, top + 90), "Click here", done=step % 3 == 0)
                assert (screen.capture() == before).all()
                seen += (on_screen(screen) != before).any()
                if step % 4 == 0:
                    markers[0].hide()
                assert (other.capture() == before).all()
            for marker in markers:
                marker.close()
                assert (screen.capture() == before).all()
    assert seen


def test_painting_beneath_it_is_reported_and_captured(screen, marker):
    box = window_of(screen, "xterm").box
    marker.show(Box(box.left, box.top + 48, box.left + 50, box.top + 90), "A label that covers the line")
    until(lambda: shown(screen))
    before, seen = still(screen), on_screen(screen)
    screen.type("hidden")
    assert screen.wait_for_paint(10)
    beneath = still(screen)
    assert (on_screen(screen) == seen).all()
    assert (beneath != before).any()
    marker.close()
    assert (on_screen(screen) == beneath).all()


def test_a_window_that_opens_beneath_it_does_not_pass_on_its_copy(screen, marker):
    script = (
        "import os, signal; from gui_graph.desktop.x11.connection import Connection;"
        "x = Connection(os.environ['DISPLAY'], os.environ); w = x.generate_id();"
        "x.core.CreateWindow(0, w, x.root, 300, 200, 300, 200, 0, 1, 0, 0x200, [1]); x.core.MapWindow(w); x.sync();"
        "signal.pause()"
    )
    before = still(screen)
    marker.show(BOX, "Click")
    until(lambda: shown(screen))
    with subprocess.Popen([sys.executable, "-c", script], env=screen.env) as unpainted:
        try:
            until(screen.popups)
            marker.hide()
            assert (still(screen) == before).all()
            assert shown(screen)
        finally:
            unpainted.kill()


def test_it_takes_no_input_and_is_no_window(screen, marker, folder):
    recorder = Recorder(screen, folder)
    windows, box = screen.windows(), Box(150, 200, 200, 220)
    screen.button("left", True)
    marker.show(box, "Click")
    corner = until(lambda: shown(screen))
    assert (screen.windows(), screen.foreground()) == (windows, recorder.window)
    assert (screen.popups(), screen.tooltips(), screen.menu_open()) == ([], [], False)
    screen.button("left", False)
    click(screen, Point(corner.left + 10, corner.top + 10))
    press(screen, "a")
    becomes(recorder.events, ["+1", "-1", "+1", "-1", "+a", "-a"])


def test_a_menu_stays_open(screen):
    screen.focus(window_of(screen, "mousepad"))
    press(screen, "alt", "f")
    until(screen.menu_open)
    before, menus, marker = still(screen), screen.popups(), screen.marker()
    marker.show(menus[0].grow(-20, -60), "Click")
    until(lambda: shown(screen))
    assert (screen.capture() == before).all()
    marker.close()
    assert (still(screen) == before).all()
    assert screen.menu_open()
    assert screen.popups() == menus
    press(screen, "esc")
    until(lambda: not screen.menu_open())


def test_any_text_is_drawn_and_kept_on_the_screen(screen, marker):
    pictures = set()
    for text in ("保存", "删除", "a\0\x1b[2J\n\u202e\ud800b", "long " * 9999):
        marker.show(Box(890, 0, 5000, 10), text)
        until(lambda: (box := shown(screen)) and box.left < 884 and box.right == 900 and box.width <= 520)
        still(screen)
        pictures.add(on_screen(screen).tobytes())
        marker.show(Box(-90, -90, -50, -50), text)
        becomes(lambda: shown(screen), None)
    assert len(pictures) == 4  # Characters that the font lacked would all look the same.


def test_it_outlives_its_desktop_and_goes_with_its_process(screen):
    script = (
        "import signal; from gui_graph.desktop import X11Desktop; from gui_graph.observation import Box;"
        f"d = X11Desktop(); m = d.marker(); d.close(); m.show({BOX}, 'Click'); signal.pause()"
    )
    screen.focus(window_of(screen, "xterm"))
    before = still(screen)
    with subprocess.Popen([sys.executable, "-c", script], env=screen.env) as process:
        try:
            until(lambda: shown(screen))
            assert (screen.capture() == before).all()
        finally:
            os.kill(process.pid, signal.SIGKILL)
    until(lambda: (on_screen(screen) == before).all())


@pytest.mark.filterwarnings("error")
def test_a_compositing_manager_or_a_dead_screen_ends_it_quietly():
    with VirtualDesktop(size=(900, 600)) as screen:
        marker, idle = screen.marker(), screen.marker()
        marker.show(BOX, "Click")
        until(lambda: shown(screen))
        screen.launch(["xcompmgr", "-c"])
        becomes(lambda: shown(screen), None)
        late = screen.marker()
        late.show(BOX, "Click")
        until(lambda: shown(screen))
        late.hide()
        assert not late.unseen and shown(screen) is None
    for one in (marker, idle, late):
        one.show(BOX, "Click")
        one.hide()
        one.close()
        one.close()
