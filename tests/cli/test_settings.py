"""Where a run's options come from."""

import re
from dataclasses import MISSING, fields
from pathlib import Path

import psycopg
import pytest

from gui_graph import Archive, Finished, UsageError
from gui_graph.archive.runs import DesktopRecord, Record
from gui_graph.cli.settings import resolve
from gui_graph.options import Options
from gui_graph.testing import ScriptedServer
from tests.cli.command import by_step, cli, served_by
from tests.postgres import postgres_server
from tests.stage import click


def test_each_source_beats_the_next_and_resume_needs_none(stage, at_stage, config, tmp_path):
    (config / "settings.toml").write_text('model = "m"\nmax-steps = 9\nbatch_size = 2\npicture-quality = 30')
    (tmp_path / "settings.toml").write_text('approval = "never"')
    with ScriptedServer(by_step(click("A"), Finished())) as server:
        env = {"GUI_GRAPH_MAX_STEPS": "8", "GUI_GRAPH_BATCH_SIZE": "3", "OPENAI_BASE_URL": server.url}
        cli("run", "Press A", "--id", "x", "--max-steps", 7, code=3, env=at_stage | env, cwd=tmp_path)
        expected = {"max_steps": 7, "batch_size": 3, "picture_quality": 30, "base_url": server.url, "approval": None}
        assert expected.items() <= Archive().run("x").record.options.items()
        env = {"GUI_GRAPH_MAX_STEPS": "1", "GUI_GRAPH_MODEL": "other"}
        cli("resume", "x", "--approve", "--batch-size", 4, env=at_stage | env)
    record = Archive().run("x").record
    assert (record.model, record.options["max_steps"], record.options["batch_size"]) == ("m", 7, 4)
    assert stage.log == ["A"]


def test_a_postgres_address_is_used_and_never_stored(at_stage, gui_graph_home):
    count = "select count(*) from checkpoints"
    with postgres_server() as url, psycopg.connect(url, autocommit=True) as database:
        with ScriptedServer(by_step(Finished())) as server:
            cli("run", "Look", "--id", "x", *served_by(server), "--checkpointer", url, env=at_stage)
        assert not any(b"postgresql" in file.read_bytes() for file in gui_graph_home.rglob("*") if file.is_file())
        assert database.execute(count).fetchone()[0] > 0
        cli("rm", "x", env={"GUI_GRAPH_CHECKPOINTER": url})
        assert database.execute(count).fetchone()[0] == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_as_notepad_saves_it(tmp_path, monkeypatch, encoding):
    path = tmp_path / "mine.toml"
    path.write_bytes('max-steps = 5\r\nlaunch = "mousepad 你好.txt"\r\nprompts = "p"\r\n'.encode(encoding))
    monkeypatch.setenv("GUI_GRAPH_SETTINGS", str(path))
    settings = resolve({})
    assert (settings.max_steps, settings.launch, settings.prompts) == (5, ["mousepad 你好.txt"], str(tmp_path / "p"))


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"max-stepz = 5", "'max-stepz'. Did you mean max_steps"),
        (b"approval = 'nevr'", "approval cannot be 'nevr'.*'never'"),
        (b"max_steps = 0", "max_steps cannot be 0"),
        (b"max_steps = true", "max_steps cannot be true"),
        (b"max_steps = 1\nmax-steps = 2", "set twice"),
        (b"model = gpt", "line 1"),
        (b"model = '\xe9'", "not UTF-8"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, content, told):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(UsageError, match=rf"mine\.toml.*{told}"):
        resolve({"settings": tmp_path / "mine.toml", "max_steps": 3})


def test_a_wrong_flag_variable_or_path_is_named():
    assert "--max-steps cannot be 0" in cli("doctor", "--max-steps", 0, code=2).err
    assert "GUI_GRAPH_MARKS cannot be 'maybe'" in cli("doctor", code=2, env={"GUI_GRAPH_MARKS": "maybe"}).err
    assert "absent.toml" in cli("doctor", "--settings", "absent.toml", code=2).err


def test_a_list_in_a_variable_is_never_split_by_guess(monkeypatch):
    monkeypatch.setenv("GUI_GRAPH_LAUNCH", '["xterm", "mousepad"]')
    assert resolve({}).launch == ["xterm", "mousepad"]
    monkeypatch.setenv("GUI_GRAPH_LAUNCH", "xterm,mousepad")
    with pytest.raises(UsageError, match=r"GUI_GRAPH_LAUNCH.*as a list"):
        resolve({})


def test_openai_base_url_is_not_for_other_providers(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost/v1")
    urls = [resolve({"model": model}).base_url for model in ("openai:gpt-6", "qwen3-vl:8b", "anthropic:claude")]
    assert urls == ["http://localhost/v1", "http://localhost/v1", None]


def test_a_key_in_the_address_is_found_again_only_for_the_same_endpoint(monkeypatch):
    record = Record("x", "Task", model="m", options={"base_url": "http://localhost/v1"})
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:key@localhost/v1")
    assert resolve({}, record).base_url == "http://me:key@localhost/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:9/v1")
    assert resolve({}, record).base_url == "http://localhost/v1"


def test_the_environment_does_not_move_a_run_to_another_desktop(monkeypatch):
    monkeypatch.setenv("GUI_GRAPH_VIRTUAL", "1")
    monkeypatch.setenv("GUI_GRAPH_LAUNCH", "xterm")
    assert (resolve({}).virtual, resolve({}).launch) == (True, ["xterm"])
    resumed = resolve({}, Record("x", "Task", desktop=DesktopRecord("screen", virtual=False)))
    assert (resumed.virtual, resumed.launch) == (False, [])


def test_the_manual_lists_every_option():
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    rows = re.findall(r"^\| `--.*", manual.partition("## Options")[2].partition("\n## ")[0], re.M)
    expected = []
    for option in fields(Options):
        default = "" if option.default in (None, MISSING) else f"`{str(option.default).lower()}`"
        expected.append(f"| `--{option.name.replace('_', '-')}` | {default} | {option.metadata['description']} |")
    assert rows == expected, "The table should be:\n" + "\n".join(expected)
