import pytest

from gui_graph import Archive
from gui_graph.graph.desktops import end_desktop


@pytest.fixture(autouse=True)
def config(tmp_path_factory, monkeypatch):
    """The folder of the user's own settings file."""
    folder = tmp_path_factory.mktemp("config") / "gui-graph"
    folder.mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder.parent))
    return folder


@pytest.fixture(autouse=True)
def _no_desktop_left(gui_graph_home):
    """An unfinished run keeps its virtual desktop."""
    yield
    archive = Archive(gui_graph_home)
    for run in archive.runs():
        archive.remove(run.id)
        end_desktop(run, archive)


@pytest.fixture
def at_stage(stage):
    """The environment in which the stage is the user's own screen."""
    return {name: stage.desktop.env[name] for name in ("DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS")}
