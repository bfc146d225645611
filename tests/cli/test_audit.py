"""`gui-graph audit`, and allowing an app at the prompt."""

import subprocess
import sys
import time
from datetime import datetime

import pytest

from gui_graph import Archive, Click, Controller, Finished, GUIAgent, Type
from gui_graph.archive.steps import Outcome, Step, Verdict
from gui_graph.observation import Box, Element, Window
from gui_graph.testing import ScriptedModel, ScriptedServer
from tests.cli.command import archived, by_step, cli, finish, served_by, terminal
from tests.stage import click

BOX, DONE, CLICK = Box(0, 0, 9, 9), Outcome("done", "done"), Click(x=1, y=1)
NOON = datetime(2020, 5, 1, 12).timestamp()


def audited(*filters):
    return cli("audit", "--json", *filters).json["actions"]


@pytest.fixture
def journals():
    """Run a has an abandoned branch and ends in doubt. Run b has one step, from between those of a."""
    a, b = archived("a").journal, archived("b").journal
    editor, bank = (Window(1, "Title", app, BOX) for app in ("editor", "bank"))
    a.begin(Step("1", 1, CLICK, outcome=DONE, window=editor, time=NOON), "")
    asked = {"verdict": Verdict("ask"), "approval": "approved", "approver": "ann"}
    a.begin(Step("2", 2, Type(text="x"), outcome=DONE, window=editor, time=NOON + 120, **asked), "1")
    a.begin(Step("3", 2, CLICK, window=editor, time=time.time()), "1")
    blocked = {"verdict": Verdict("refuse", "denied"), "outcome": Outcome("refused", "no")}
    b.begin(Step("4", 1, CLICK, window=bank, time=NOON + 60, **blocked), "")


def test_every_branch_of_every_run_oldest_first(journals):
    (Archive().folder("b") / "run.json").write_text("damaged")
    found = [(it["run"], it["step"], it["abandoned"], it["outcome"]["kind"]) for it in audited()]
    assert found == [
        ("a", 1, False, "done"),
        ("b", 1, False, "refused"),
        ("a", 2, True, "done"),
        ("a", 2, False, "unknown"),
    ]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("--run b", ["b1"]),
        ("--since 2020-05-01T12:01 --until 1d", ["b1", "a2"]),
        ("--since 1h", ["a2"]),
        ("--app BA*", ["b1"]),
        ("--action type", ["a2"]),
        ("--verdict allow --outcome done", ["a1"]),
        ("--approver *", ["a2"]),
        ("--approver bob", []),
    ],
)
def test_filters(journals, filters, expected):
    assert [f"{it['run']}{it['step']}" for it in audited(*filters.split())] == expected


@pytest.mark.parametrize("wrong", ["--run nobody", "--since soon", "--action tap", "--verdict maybe"])
def test_a_wrong_filter_is_an_error(wrong):
    assert wrong.split()[1] in cli("audit", *wrong.split(), code=2).err


def test_the_screen_cannot_forge_a_line_or_drive_the_terminal():
    text = "a\x1b[2J\r\n\u202eb"
    hit = {"target": Element("button", text, BOX), "window": Window(1, text, text, BOX), "approver": text}
    step = Step("1", 1, Type(text="x\ny"), outcome=Outcome("done", text), verdict=Verdict("ask", text), **hit)
    archived("a").journal.begin(step, "")
    out = cli("audit").out
    assert out.removesuffix("\n").isprintable() and out.count(r"\x1b[2J") == 6


def test_it_needs_no_langgraph(journals):
    code = (
        "from gui_graph.cli.app import dispatch; import sys; dispatch(['audit']); sys.exit('langgraph' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 4)


def test_scripts_agents_and_forks_each_tell_their_own_actions(stage):
    script = Controller(stage.desktop)
    script.click("A")
    model = ScriptedModel([click("A"), click("B"), Finished(), Finished()])
    agent = GUIAgent(model, desktop=stage.desktop, approval="always")
    run = agent.resume(
        agent.resume(agent.run("Press"), {"type": "approve", "by": "ann"}), {"type": "reject", "by": "bob"}
    )
    fork = agent.fork(run, step=3)
    found = audited()
    assert [(it["run"], it["action"]["type"], it["approval"], it["approver"]) for it in found] == [
        (script.run_id, "click", "not_needed", ""),
        (run.id, "click", "approved", "ann"),
        (run.id, "click", "rejected", "bob"),
        (run.id, "finished", "not_needed", ""),
        (fork.id, "finished", "not_needed", ""),
    ]
    assert (found[2]["target"]["name"], found[2]["window"]["app"]) == ("B", "chromium")


def test_allowing_an_app_at_the_prompt(stage, at_stage):
    with (
        ScriptedServer(by_step(click("A"), click("B"), Finished())) as server,
        terminal("run", "Press", *served_by(server), "--json", env=at_stage) as it,
    ):
        assert "[i]n chromium" in it.expect("the rest of this run? ")
        it.type("i\n")
        it.expect("accepted")
        assert finish(it.process).json["status"] == "succeeded"
    assert stage.log == ["A", "B"]
    assert 'on button "B"' in cli("audit", "--approver", "allow_app:chromium").out
