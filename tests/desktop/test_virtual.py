"""A virtual desktop's life: starting, keeping, and leaving nothing behind."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gui_graph.desktop import VirtualDesktop, X11Desktop
from gui_graph.errors import DesktopError, UsageError
from tests.desktop.apps import PAGE, becomes, command_of, until, window_of

OWNER = """
import signal, sys
from gui_graph.desktop import VirtualDesktop
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
desktop = VirtualDesktop(["xterm -e cat"]).start()
print(desktop.keep() if sys.argv[1] == "keep" else desktop.id, flush=True)
sys.stdin.read()
"""


class Traces:
    """Everything that a running desktop consists of."""

    def __init__(self, screen):
        self.keeper = psutil.Process(screen.windows()[0].pid).parent()
        self.processes = [self.keeper, *self.keeper.children(recursive=True)]
        self.folder = Path(screen.env["XAUTHORITY"]).parent
        self.socket = Path(f"/tmp/.X11-unix/X{screen.display[1:]}")
        self.made = self.socket.stat().st_ctime_ns

    def left(self):
        left = [self.folder] if self.folder.exists() else []
        for process in self.processes:
            with contextlib.suppress(psutil.Error):
                left += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
        with contextlib.suppress(FileNotFoundError):
            # Another desktop may have taken the number since.
            left += [self.socket] if self.socket.stat().st_ctime_ns == self.made else []
        return left


@pytest.fixture
def owner():
    """Starts a desktop in another process, and gives that process with the desktop's handle."""
    started = []

    def start(mode):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [sys.executable, "-c", OWNER, mode], stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True
        )
        started.append((process, process.stdout.readline().strip()))
        return started[-1]

    yield start
    for process, handle in started:
        process.kill()
        process.wait()
        with contextlib.suppress(DesktopError):
            VirtualDesktop.attach(handle).close()


def test_it_starts_on_first_use_and_only_once():
    desktop = VirtualDesktop(["xterm -T 'two words'"], size=(800, 600))
    assert not desktop.running
    try:
        assert desktop.foreground().title == "two words"
        assert desktop.start() is desktop
        assert len(desktop.windows()) == 1
        assert desktop.running
        assert desktop.capture().shape == (600, 800)
        assert desktop.launch_commands == [["xterm", "-T", "two words"]]
    finally:
        desktop.close()
    desktop.close()
    assert not desktop.running
    with pytest.raises(DesktopError, match=r"call start\(\)"):
        desktop.capture()


def test_each_desktop_has_its_own_id():
    with VirtualDesktop() as first:
        name = first.id
    with VirtualDesktop() as second:
        assert second.id != name


def test_closing_ends_even_daemons_that_ignore_signals(tmp_path):
    daemon = "trap '' TERM HUP; mktemp > made; echo $$ > pid; exec sleep 600"
    with VirtualDesktop(["mousepad"], cwd=tmp_path) as screen:
        screen.keep()
        screen.launch(["setsid", "--fork", "env", "-u", "DISPLAY", "sh", "-c", daemon])
        pid = int(until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        traces = Traces(screen)
        assert pid in [process.pid for process in traces.processes]
    assert traces.left() == []
    assert not Path((tmp_path / "made").read_text().strip()).exists()


def test_a_socket_that_an_app_leaves_is_removed():
    path = Path("/tmp", f"gui-graph-test-{os.getpid()}")
    server = f"import signal, socket; s = socket.socket(socket.AF_UNIX); s.bind('{path}'); signal.pause()"
    with VirtualDesktop() as screen:
        screen.launch([sys.executable, "-c", server])
        until(path.exists)
    assert not path.exists()


def test_it_survives_ctrl_c_and_ends_with_a_killed_owner(owner):
    process, handle = owner("own")
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.readline() == "interrupted\n"
    screen = VirtualDesktop.attach(handle)
    traces = Traces(screen)
    process.kill()
    becomes(traces.left, [])
    assert not screen.running
    screen.close()


def test_a_kept_desktop_outlives_its_owner_and_frees_its_pipes(owner):
    process, handle = owner("keep")
    process.kill()
    process.communicate(timeout=10)
    first = VirtualDesktop.attach(handle)
    first.detach()
    assert not first.running
    assert first.start().id == handle
    first.detach()
    screen = VirtualDesktop.attach(handle)
    assert (screen.id, screen.size, screen.launch_commands) == (handle, (1920, 1080), [["xterm", "-e", "cat"]])
    traces = Traces(screen)
    screen.launch(["xterm", "-T", "later"])
    window_of(screen, "later")
    screen.close()
    becomes(traces.left, [])
    with pytest.raises(DesktopError, match="is gone"):
        VirtualDesktop.attach(handle)


@pytest.mark.parametrize("victim", ["keeper", "Xvfb"])
def test_a_desktop_that_was_killed_is_cleared_away(victim):
    with VirtualDesktop(["xterm"]) as screen:
        handle, traces = screen.keep(), Traces(screen)
        killed = next((process for process in traces.processes if process.name() == victim), traces.keeper)
        killed.kill()
        until(lambda: not screen.running)
        with pytest.raises(DesktopError, match="is gone"):
            VirtualDesktop.attach(handle)
        becomes(traces.left, [])


def test_a_handle_cannot_name_another_folder(tmp_path):
    with pytest.raises(DesktopError, match="names no virtual desktop"):
        VirtualDesktop.attach(f"..{tmp_path}")
    assert tmp_path.exists()


@pytest.mark.parametrize(
    ("options", "fault", "words"),
    [
        ({"launch": ["no-such-program --help"]}, UsageError, "no-such-program"),
        ({"launch": ["xterm 'open"]}, UsageError, "quotes"),
        ({"launch": [""]}, UsageError, "empty"),
        ({"size": (0, 10)}, UsageError, "size"),
        ({"cwd": "/no/such/folder"}, UsageError, "not a folder"),
        ({"launch": ["sh -c 'echo broken >&2; exit 3'"]}, DesktopError, "status 3.*printed: broken"),
        ({"launch": ["sleep 600"], "timeout": 0.2}, DesktopError, "sleep 600.*no window"),
    ],
)
def test_a_failed_start_says_why_and_leaves_nothing(options, fault, words):
    before = set(psutil.Process().children())
    with pytest.raises(fault, match=words):
        VirtualDesktop(**options).start()
    assert set(psutil.Process().children()) <= before


def test_only_its_owners_clients_are_admitted():
    with VirtualDesktop(["xterm"]) as screen:
        with pytest.raises(DesktopError, match="XAUTHORITY"):
            X11Desktop(screen.display, env={})
        traces = Traces(screen)
        assert traces.folder.stat().st_mode & 0o077 == 0
        servers = [process for process in traces.keeper.children() if process.name() in ("Xvfb", "dbus-daemon")]
        assert [server.net_connections("inet") for server in servers] == [[], []]


def test_apps_get_the_real_home_and_folder_but_no_model_keys(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "GROQ_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "private")
    with VirtualDesktop(["xterm"], env={"GIVEN": "yes"}, cwd=tmp_path) as screen:
        app = psutil.Process(screen.foreground().pid)
        assert (app.cwd(), app.environ()["HOME"], app.environ()["GIVEN"]) == (str(tmp_path), os.environ["HOME"], "yes")
        assert "private" not in {*app.environ().values(), *app.parent().environ().values()}


def test_unsaved_work_does_not_reach_the_next_desktop(tmp_path):
    for _ in range(2):
        with VirtualDesktop([command_of("mousepad", tmp_path)]) as screen:
            assert [(window.title[0], window.dialog) for window in screen.windows()] == [("/", False)]
            screen.type("unsaved")
            until(lambda: screen.foreground().title.startswith("*"))


def test_each_desktop_gets_its_own_chromium():
    with VirtualDesktop([f"chromium {PAGE}"]) as first, VirtualDesktop() as second:
        second.launch(["chromium", PAGE])
        window = window_of(second, "chromium")
        until(lambda: any(element.role == "combobox" for element in second.elements(window).items))
        assert [other.pid != window.pid for other in first.windows()] == [True]
