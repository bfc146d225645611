"""Choosing the user's screen, and saying what a machine lacks."""

import subprocess
import sys

import pytest

from gui_graph.desktop import VirtualDesktop, user_desktop
from gui_graph.desktop.checks import check_machine
from gui_graph.errors import DesktopError, UsageError


def failures(*, virtual):
    return {check.name: check for check in check_machine(virtual=virtual) if not check.ok}


def sit_at(screen, monkeypatch):
    for name in ("DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.setenv(name, screen.env[name])


def test_a_working_screen_passes_and_is_the_users(monkeypatch):
    with VirtualDesktop(["xterm"]) as screen:
        sit_at(screen, monkeypatch)
        assert failures(virtual=False) == failures(virtual=True) == {}
        desktop = user_desktop()
        assert (desktop.id, desktop.virtual) == (screen.id, False)
        desktop.close()


def test_a_blank_screen_is_fatal_and_a_missing_bus_is_not(monkeypatch, tmp_path):
    with VirtualDesktop() as screen:
        sit_at(screen, monkeypatch)
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/none")
        found = failures(virtual=False)
    assert {name: check.fatal for name, check in found.items()} == {"capture": True, "accessibility": False}


def test_no_display():
    assert failures(virtual=False)["display"].fix == "Set DISPLAY, or pass --virtual"
    with pytest.raises(DesktopError, match="No X display: set DISPLAY, or pass --virtual"):
        user_desktop()


def test_wayland_needs_a_virtual_desktop(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-test")
    assert "--virtual" in failures(virtual=False)["wayland"].fix
    assert failures(virtual=True) == {}
    with pytest.raises(DesktopError, match=r"Wayland.*--virtual"):
        user_desktop()


def test_missing_packages_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert failures(virtual=True)["packages"].fix == "sudo apt install xvfb openbox dbus"
    with pytest.raises(UsageError, match="sudo apt install xvfb openbox dbus"):
        VirtualDesktop().start()


def test_importing_needs_no_display_and_no_linux_library():
    absent = "import sys; sys.modules.update(dict.fromkeys(['xcffib', 'dbus_fast', 'pyautogui', 'mss', 'pyperclip']));"
    done = subprocess.run([sys.executable, "-c", absent + "import gui_graph.desktop.checks"], capture_output=True)
    assert done.returncode == 0, done.stderr
