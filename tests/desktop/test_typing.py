"""Text and hotkeys on X11, under other layouts and against the user's clipboard."""

import contextlib
import itertools
import os
import random
import select
import signal
import socket
import subprocess
import sys
import time

import pytest

from gui_graph.desktop import VirtualDesktop
from gui_graph.errors import Stopped
from tests.desktop.apps import (
    EDITORS,
    PAGE,
    Editor,
    Recorder,
    becomes,
    command_of,
    copy,
    press,
    run,
    selected,
    until,
    window_of,
)

ASCII = "".join(map(chr, range(0x21, 0x7F))) + " "
FOREIGN = "äÖß éÈç Жук ёЁ €× 你好 😀 אב e\u0301 a\u200db İı " + "".join(map(chr, range(0x4E00, 0x4E20)))
LONG = "".join(random.Random(1).choices(ASCII + FOREIGN, k=999)) + "."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("typing")


@pytest.fixture(scope="module")
def screen(folder):
    with VirtualDesktop([*(command_of(app, folder) for app in EDITORS), Recorder.command(folder)]) as screen:
        yield screen


@pytest.fixture(params=["us", "de", "fr", "ru,us", "us+caps", "de+caps", "fr+caps", "ru,us+caps"])
def layout(request, screen):
    name, _, caps = request.param.partition("+")
    subprocess.run(["setxkbmap", name], env=screen.env, check=True)
    if caps:
        press(screen, "capslock")
    yield request.param
    if caps:
        press(screen, "capslock")
    subprocess.run(["setxkbmap", "us"], env=screen.env, check=True)


@pytest.mark.parametrize("app", EDITORS)
def test_any_text_and_hotkeys_under_any_layout(screen, folder, layout, app):
    editor = Editor(screen, app, folder)
    screen.type(ASCII)
    screen.type(FOREIGN, keystrokes=True)
    screen.type(LONG + "\n")
    editor.holds(ASCII + FOREIGN + LONG + "\n")


def test_the_layout_and_its_locks_are_as_they_were(screen, folder, layout):
    recorder, keymap = Recorder(screen, folder), run(screen, "xmodmap", "-pke")
    screen.type("s你")
    press(screen, "ctrl", "+")
    run(screen, "xdotool", "key", "39")  # The keycode of S, as the user would press it.
    letter = "Cyrillic_yeru" if "ru" in layout else "s"
    letter = letter.replace("yeru", "YERU").replace("s", "S") if "caps" in layout else letter
    becomes(
        lambda: [event[1:] for event in recorder.events() if event[0] == "+" and "Shift" not in event],
        ["s", "U4F60", "Control_L", "plus", letter],
    )
    assert run(screen, "xmodmap", "-pke") == keymap


@pytest.mark.parametrize("app", EDITORS)
def test_a_thousand_characters_take_under_300_ms(screen, folder, app):
    def fast_enough():
        editor = Editor(screen, app, folder)
        copy(screen, "clipboard", b"mine")
        start = time.monotonic()
        screen.type(LONG)
        took = time.monotonic() - start
        editor.holds(LONG)
        return took < 0.3

    until(fast_enough)  # Other work on the machine can slow any one try.


def test_the_longest_text_arrives(screen, folder):
    editor, text = Editor(screen, "xterm", folder), ("😀" * 49 + "\n") * 2000
    screen.type(text)
    editor.holds(text)


def test_indentation_is_not_doubled(screen, folder):
    editor = Editor(screen, "featherpad", folder)
    screen.type("if a:\n    b\n    c\nd")
    editor.holds("if a:\n    b\n    c\nd")


@pytest.mark.parametrize("page", ["refuse", "slow"])
def test_a_field_that_refuses_or_delays_a_paste_gets_the_text_once(folder, page):
    with VirtualDesktop([["chromium", f"{PAGE}?{page}"]]) as screen:
        editor = Editor(screen, "chromium", folder)
        copy(screen, "clipboard", b"mine")
        screen.type(LONG[:120])
        screen.type("end")
        editor.holds(LONG[:120] + "end")
        assert selected(screen, "clipboard") == b"mine"


def test_a_large_picture_on_the_clipboard_is_kept(screen, folder):
    editor, picture = Editor(screen, "mousepad", folder), random.Random(2).randbytes(3_000_000)
    copy(screen, "clipboard", picture, "-t", "image/png")
    screen.type(LONG)
    editor.holds(LONG)
    assert selected(screen, "clipboard", "-t", "image/png") == picture
    assert selected(screen, "clipboard", "-t", "TARGETS").split() == [b"TARGETS", b"image/png"]


def test_what_an_app_copied_can_still_be_pasted(screen, folder):
    editor = Editor(screen, "mousepad", folder)
    screen.type("copied")
    press(screen, "ctrl", "a")
    press(screen, "ctrl", "x")
    screen.type(LONG)
    press(screen, "ctrl", "v")
    becomes(lambda: press(screen, "ctrl", "s") or editor.file.read_text(), LONG + "copied")


def test_an_empty_clipboard_stays_empty(folder, tmp_path):
    with VirtualDesktop([command_of("xterm", tmp_path)]) as screen:
        screen.type(LONG)
        becomes((tmp_path / "xterm.txt").read_text, LONG)
        assert selected(screen, "clipboard", "-t", "TARGETS") == selected(screen, "primary", "-t", "TARGETS") == b""


@pytest.mark.parametrize("check", ["None", "lent() and os.kill(os.getpid(), 9)"], ids=["exits", "is killed mid-paste"])
def test_the_selections_outlive_a_process_that(screen, folder, check):
    Editor(screen, "mousepad", folder)
    copy(screen, "clipboard", b"mine")
    copy(screen, "primary", b"selected")
    script = (
        "import os, psutil; from gui_graph.desktop import X11Desktop; lent = psutil.Process().children;"
        f"X11Desktop().type('long ' * 99, check=lambda: {check})"
    )
    ended = subprocess.run([sys.executable, "-c", script], env=screen.env, capture_output=True, timeout=30)
    assert ended.returncode == (0 if check == "None" else -9)
    becomes(lambda: (selected(screen, "clipboard"), selected(screen, "primary")), (b"mine", b"selected"))


def test_a_stop_ends_the_typing_and_restores_the_layout(screen, folder):
    editor, keymap = Editor(screen, "xterm", folder), run(screen, "xmodmap", "-pke")

    def check():
        if editor.file.stat().st_size:
            raise Stopped

    with pytest.raises(Stopped):
        screen.type(LONG * 20, keystrokes=True, check=check)
    screen.type("\n")
    typed = until(lambda: (text := editor.file.read_text(errors="replace")).endswith("\n") and text)[:-1]
    # A terminal that is slow to read the last keys finds the borrowed ones given back.
    assert (LONG * 19).startswith(typed[:-64])
    assert run(screen, "xmodmap", "-pke") == keymap


def test_keystrokes_touch_no_selection_and_leave_no_trace(screen, folder):
    editor = Editor(screen, "xterm", folder)
    copy(screen, "clipboard", b"mine")
    copy(screen, "primary", b"selected")

    def selections():
        assert (selected(screen, "clipboard"), selected(screen, "primary")) == (b"mine", b"selected")

    before = run(screen, "xmodmap", "-pke"), run(screen, "xprop", "-root")
    screen.key("shift", True)
    screen.type("密码" * 60, keystrokes=True, check=selections)
    assert (run(screen, "xmodmap", "-pke"), run(screen, "xprop", "-root")) == before
    screen.key("shift", False)
    editor.holds("密码" * 60)


@pytest.mark.parametrize("stop", [True, False], ids=["stopped", "waited for"])
def test_a_page_frozen_in_mid_paste_never_gets_the_users_clipboard(folder, stop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        page = f"{PAGE}?frozen#{server.getsockname()[1]}"
        with VirtualDesktop([["chromium", page]]) as screen:
            editor = Editor(screen, "chromium", folder)
            copy(screen, "clipboard", b"mine")

            def check():
                if stop and select.select([server], [], [], 0)[0]:
                    raise Stopped

            with pytest.raises(Stopped) if stop else contextlib.nullcontext():
                screen.type(LONG[:120], check=check)
            screen.type("more " * 30)
            assert selected(screen, "clipboard") == b"mine"
            server.close()
            expected = ("" if stop else LONG[:120]) + "more " * 30
            editor.holds(expected)


@pytest.mark.parametrize("frozen", ["the app", "the clipboard's owner"])
def test_a_stop_does_not_wait_for(screen, folder, frozen):
    Editor(screen, "featherpad", folder)
    screen.type("mine")
    press(screen, "ctrl", "a")
    press(screen, "ctrl", "c")
    becomes(lambda: selected(screen, "clipboard"), b"mine")
    editor, checks = Editor(screen, "mousepad", folder), itertools.count()
    pid = window_of(screen, "mousepad" if frozen == "the app" else "featherpad").pid

    def check():
        if next(checks) == 10:
            raise Stopped

    assert screen.wait_for_app(screen.foreground(), 10)
    os.kill(pid, signal.SIGSTOP)
    try:
        with pytest.raises(Stopped):
            screen.type(LONG, check=check)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert selected(screen, "clipboard") == b"mine"
    screen.type("end")
    editor.holds("end")
