"""One desktop, called from several threads at once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from gui_graph.desktop import VirtualDesktop, X11Desktop
from gui_graph.errors import DesktopError
from gui_graph.observation import Point
from tests.desktop.apps import Editor, command_of, copy, selected, still, window_of

TEXT = "Hello 你好, Жук! " * 10


def test_threads_that_look_do_not_disturb_one_that_types(tmp_path):
    screen, over = VirtualDesktop([command_of("mousepad", tmp_path)], size=(800, 600)), Event()

    def look(call):
        while not over.wait(0.002):
            assert call()

    with ThreadPoolExecutor(4) as pool:
        try:
            # These also race to start the desktop.
            calls = screen.pointer, screen.windows, lambda: screen.capture().any()
            lookers = [pool.submit(look, call) for call in calls]
            editor, window = Editor(screen, "mousepad", tmp_path), screen.foreground()
            lookers.append(pool.submit(look, lambda: screen.wait_for_app(window, 20)))
            copy(screen, "clipboard", b"mine")
            screen.type(TEXT)
            screen.type(TEXT, keystrokes=True)
            editor.holds(TEXT * 2)
            assert selected(screen, "clipboard") == b"mine"
            over.set()
            for looker in lookers:
                looker.result()
        finally:
            over.set()
            screen.close()


def test_a_wait_blocks_no_other_thread_and_ends_with_the_screen():
    with ThreadPoolExecutor() as pool, VirtualDesktop(size=(320, 200)) as screen:
        still(screen)
        painted = pool.submit(screen.wait_for_paint, 100)
        screen.move(Point(5, 6))
        assert screen.pointer() == (5, 6)
        screen.launch(["xterm", "-e", "cat"])
        assert painted.result(20)
        window_of(screen, "xterm")
        other = X11Desktop(env=screen.env)

        def watch(desktop):
            while True:
                desktop.capture()
                desktop.wait_for_paint(100)

        waits = [pool.submit(watch, desktop) for desktop in (screen, other)]
        still(other)
        screen.close()
        for wait in waits:
            with pytest.raises(DesktopError):
                wait.result(20)
        other.close()


def test_the_portable_desktop_takes_threads_and_fails_for_good_without_its_connection():
    script = """
import socket, pytest
from concurrent.futures import ThreadPoolExecutor
from gui_graph.desktop import PortableDesktop
from gui_graph.errors import DesktopError

with PortableDesktop() as desktop, ThreadPoolExecutor(3) as pool:
    calls = [desktop.pointer, desktop.capture, lambda: desktop.move((5, 6))] * 15
    list(pool.map(lambda call: call(), calls))
    assert desktop.pointer() == (5, 6)
    import pyautogui
    pyautogui.platformModule._display.display.socket.shutdown(socket.SHUT_RDWR)
    for _ in range(3):
        with pytest.raises(DesktopError):
            desktop.pointer()
"""
    with VirtualDesktop(size=(320, 200)) as screen:
        assert subprocess.run([sys.executable, "-c", script], env=screen.env, timeout=60).returncode == 0
