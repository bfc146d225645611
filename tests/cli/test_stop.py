"""`stop`, `undo` and `--secret`, across processes."""

import re

from gui_graph import Archive, Finished, Type
from gui_graph.testing import ScriptedServer
from tests.cli.command import by_step, cli, finish, served_by, start
from tests.stage import stored, until

FIELD = "<textarea id=f></textarea><script>$('f').focus()</script>"


def test_stop_pauses_another_processs_typing_and_undo_takes_it_back(stage, at_stage):
    stage.show(FIELD)
    with ScriptedServer(by_step(Type(text="x" * 2000, speed=10))) as server:
        running = start("run", "Type", "--id", "slow", "--approval", "never", *served_by(server), env=at_stage)
        until(lambda: stage.js("$('f').value"), 60)
        assert cli("stop", "slow", "--json").json["reason"]["code"] == "stopped"
        assert finish(running).returncode == 3 and 0 < len(stage.js("$('f').value")) < 200
    assert cli("undo", "slow", "--json", env=at_stage).json["restored"] and stage.js("$('f').value") == ""
    assert "no step left" in cli("undo", "slow", code=2, env=at_stage).err
    assert cli("stop", "slow", "--json").json["status"] == "paused"


def test_a_secret_comes_from_the_environment_again_on_resume_and_is_never_shown(stage, at_stage, gui_graph_home):
    stage.show(FIELD)
    env = at_stage | {"PIN": "Walrus-7291"}
    with ScriptedServer(by_step(Type(text="{{PIN}}"), Finished(answer="Typed"))) as server:
        task = ("run", "Type Walrus-7291", "--id", "pin", "--secret", "PIN@chromium", *served_by(server))
        said = [cli(*task, code=3, env=env), cli(*task, code=3, env=env)]
        assert "PIN is not set" in cli("resume", "pin", "--approve", code=2, env=at_stage).err
        said += [cli("resume", "pin", "--approve", env=env), cli("show", "pin"), cli("audit")]
        said += [cli("run", "Type", "--secret", "PIN=Walrus-7291", *served_by(server), code=2, env=env)]
    assert stage.js("$('f').value") == "Walrus-7291" and Archive().run("pin").record.secrets["PIN"]["app"] == "chromium"
    shown = [it.out + it.err for it in said] + [str(it.body) for it in server.requests]
    assert re.findall(r".{0,200}Walrus.{0,80}", "\n".join(text for text in shown if "Walrus" in text)) == []
    assert b"Walrus" not in stored(gui_graph_home)
