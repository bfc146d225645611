"""What values display as, through IPython's own formatter."""

import base64
import io
import sys
from xml.etree import ElementTree

from IPython.core.formatters import DisplayFormatter
from PIL import Image
from playwright.sync_api import expect

from gui_graph import Finished, GUIAgent, Type, VirtualDesktop, create_gui_builder
from gui_graph.testing import ScriptedModel
from tests.views.stories import CLICK, HOSTILE, story


def shown(value):
    return DisplayFormatter().format(value)[0]


def test_a_desktop_is_its_screen(stage):
    stage.show("<div style='position:fixed;inset:0;background:rgb(200,30,10)'></div>")
    image = Image.open(io.BytesIO(base64.b64decode(shown(stage.desktop)["image/png"])))
    assert image.getpixel((400, 400)) == (200, 30, 10)


def test_looking_at_a_virtual_desktop_does_not_start_it():
    desktop = VirtualDesktop()
    assert shown(desktop) == {"text/plain": "VirtualDesktop, not running"}
    assert not desktop.running


def test_observations_steps_and_runs_show_pictures_and_keep_text_as_text(page):
    run = story([CLICK, Type(text=HOSTILE)], HOSTILE)
    seen = run.pictures.observation(run.steps[0].before)
    for value, pictures, marks, text in [(seen, 1, 0, ""), (run.steps[1], 2, 1, "reply 2 "), (run, 2, 2, "note ")]:
        page.set_content(shown(value)["text/html"])
        assert page.evaluate("[...document.images].map(it => it.naturalWidth > 0)") == [True] * pictures
        expect(page.locator(".gg-mark")).to_have_count(marks)
        expect(page.locator("body")).to_contain_text(text + HOSTILE)
        assert page.evaluate("window.owned") is None


def test_a_lost_picture_shows_as_such():
    run = story()
    step = run.steps[0]
    step.picture.unlink()
    for value in (run, step, run.pictures.observation(step.before)):
        assert shown(value)["text/html"].count("lost or damaged") == 1


def test_a_long_timeline_leaves_out_its_middle():
    html = shown(story([CLICK] * 100))["text/html"]
    assert html.count("<img") == 24
    assert all(text in html for text in ("thought 1 ", "76 more steps", "thought 100 "))


def test_an_agent_is_its_graph_with_the_users_own_nodes():
    builder = create_gui_builder(ScriptedModel([]))
    graph = builder.add_node("<album>", lambda state: None).add_edge("screenshot", "<album>").compile()
    svg = ElementTree.fromstring(shown(graph)["image/svg+xml"])
    names = [text.text for text in svg.findall(".//{*}text")]
    assert names == ["START", "start", "screenshot", "decide", "execute", "verify", "pause", "<album>", "END"]
    edges = {title.text for title in svg.findall(".//{*}path/{*}title")}
    assert edges == {f"{edge.source} → {edge.target}" for edge in graph.get_graph().edges}
    assert ">verify<" in shown(GUIAgent(ScriptedModel([])))["image/svg+xml"]


def test_with_ipykernel_imported_but_no_kernel_nothing_is_shown(stage, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys.modules.get("ipykernel", sys))
    assert GUIAgent(ScriptedModel(lambda _: Finished()), desktop=stage.desktop).run("Look").status == "succeeded"
    assert capsys.readouterr().out == ""
