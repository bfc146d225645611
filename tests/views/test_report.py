"""The report, in a real browser."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from gui_graph import Archive, Drag, GUIAgent, Scroll, Type, Zoom
from gui_graph.archive.steps import Step
from gui_graph.testing import ScriptedModel
from gui_graph.views import report
from tests.stage import click
from tests.views.stories import CLICK, HOSTILE, SCREEN, shade, story


@pytest.fixture
def visit(page, tmp_path):
    """Opens a run's report, which must log no error and ask for no other file."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: re.match(r"data:|file:.*\.html", request.url) or faults.append(request.url))

    def visit(run, place=""):
        page.goto(run.report(tmp_path / f"{run.id}.html").as_uri() + place)
        return page.locator("section:visible")

    yield visit
    assert not faults


def colour(shot):
    image = Image.open(io.BytesIO(shot.screenshot())).convert("RGB")
    return pytest.approx(image.getpixel((image.width - 20, image.height - 20)), abs=6)


def test_a_step_shows_all_that_is_known_of_it(visit, page):
    step = visit(story(), "#step-2")
    for text in ("task Save", "answer Save", "succeeded", "3 steps", "3,600 tokens in", "$0.0150", "model 4.5 s"):
        expect(page.locator("header")).to_contain_text(text)
    for text in (
        "note Save", "Click “Save”", "thought 2", "click(x=-600, y=0)", "outcome 2", "reply 2", "Approved by Save",
        "1,200 tokens in, 34 out", "model 1.5 s", "act 20 ms", "settle 80 ms",
    ):  # fmt: skip
        expect(step).to_contain_text(text, use_inner_text=True)
    assert [colour(shot) for shot in step.locator(".gg-shot").all()] == [shade(2), shade(3)]
    expect(page.get_by_text("may hold private data")).to_be_visible()


def test_keys_buttons_and_the_filmstrip_step(visit, page):
    step = visit(story())
    for key, place in [
        ("ArrowLeft", "step-1"), ("ArrowRight", "step-2"), ("End", "end"), ("ArrowRight", "end"),
        ("ArrowLeft", "step-3"), ("Home", "step-1"),
    ]:  # fmt: skip
        page.keyboard.press(key)
        expect(step).to_have_id(place)
    page.locator(".film a").nth(2).click()
    expect(step).to_have_id("step-3")
    page.get_by_role("button", name="Previous").click()
    page.reload()
    expect(step).to_have_id("step-2")
    expect(page.locator(".film [aria-current]")).to_contain_text("2 Click")


def place_on_screen(step, selector):
    """The box that a drawing covers in the browser, in the pixels of the screen that the picture shows."""
    measure = "it => it.getBoundingClientRect().toJSON()"
    picture, drawn = (step.locator(it).first.evaluate(measure) for it in ("img", selector))
    scale = SCREEN.width / picture["width"]
    left, right = (SCREEN.left + (drawn[side] - picture["left"]) * scale for side in ("left", "right"))
    top, bottom = (SCREEN.top + (drawn[side] - picture["top"]) * scale for side in ("top", "bottom"))
    return pytest.approx((left, top, right, bottom), abs=4)


@pytest.mark.parametrize(
    ("action", "box"),
    [
        (CLICK, (-616, -16, -584, 16)),
        (Drag(x=-600, y=0, to_x=-100, to_y=300), (-616, -16, -100, 300)),
        (Scroll(direction="down"), (-416, 134, -384, 213)),
        (Zoom(x=-700, y=-50, to_x=-300, to_y=200), (-700, -50, -300, 200)),
        (Type(text="hi"), (-650, -20, -550, 20)),
    ],
    ids=lambda value: getattr(value, "type", ""),
)
def test_an_action_is_drawn_where_it_happened(visit, action, box):
    assert place_on_screen(visit(story([action])), ".gg-mark") == box


def test_pointing_at_an_element_shows_it_on_the_picture(visit):
    step = visit(story())
    step.get_by_text("1 element").click()
    step.get_by_role("row", name="button Save").hover()
    assert place_on_screen(step, "rect.pointed") == (-650, -20, -550, 20)


def test_hostile_text_stays_text(visit, page):
    step = visit(story([Type(text=HOSTILE)] * 2, HOSTILE, structured_response={HOSTILE: HOSTILE}), "#step-2")
    step.get_by_text("1 element").click()
    expect(step.locator("td").nth(2)).to_have_text(HOSTILE)
    for kind in ("task", "answer", "note", "thought 2", "reply 2", "outcome 2"):
        assert f"{kind} {HOSTILE}" in page.inner_text("body")
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("window.owned") is None


def test_the_policy_stops_markup_that_got_in_anyway(page, tmp_path):
    path = story().report(tmp_path / "report.html")
    path.write_text(path.read_text().replace("<main>", "<script>window.owned=1</script><img id=x src=own.png><main>"))
    Image.new("RGB", (9, 9)).save(tmp_path / "own.png")
    page.goto(path.as_uri())
    assert page.evaluate("[window.owned, document.getElementById('x').naturalWidth]") == [None, 0]


def test_lost_and_damaged_files_spoil_nothing_else(visit, page):
    run = story()
    first, second, third = run.steps
    first.picture.unlink()
    third.picture_after.write_bytes(b"rubbish")
    run.pictures.path(second.before).write_text("{")
    step = visit(run)
    for lost, number in [(1, 1), (0, 2), (1, 3)]:
        expect(step).to_contain_text(f"thought {number}")
        expect(step.get_by_text("lost or damaged")).to_have_count(lost)
        expect(step.locator("img")).to_have_count(2 - lost)
        page.keyboard.press("ArrowRight")


def test_a_run_that_crashed_in_an_action(visit, page):
    run = story(status="running", answer=None)
    last = run.steps[-1]
    run.journal.begin(Step("cut", 4, CLICK, before=last.after, picture=last.picture_after), last.id)
    expect(visit(run, "#step-4")).to_contain_text("outcome unknown")
    expect(page.locator("header")).to_contain_text("The run was interrupted.")


def test_a_run_with_no_steps(visit):
    expect(visit(GUIAgent(ScriptedModel([])).start("Nothing yet"))).to_contain_text("waits to be stepped")


def test_a_real_run_that_waits_for_approval(visit, page, stage):
    agent = GUIAgent(ScriptedModel(click("B")), desktop=stage.desktop, approval="always")
    earlier = agent.run("Press B")
    agent.resume(earlier, "approve")
    step = visit(earlier)
    expect(step).to_contain_text("Click “B”")
    page.keyboard.press("End")
    expect(step).to_contain_text(re.compile('Waiting for approval.*button "B"', re.S))
    expect(step.locator(".gg-mark")).to_be_visible()


def test_a_run_and_its_forks_link_to_each_other(visit, page):
    run = story()
    story(run_id="unrelated")
    Archive().fork(run, 2, "other", "Another way", None)
    expect(visit(Archive().run("other"))).to_contain_text("This step was taken in story")
    step = visit(run)
    expect(page.locator("header a")).to_have_text(["other"])
    page.locator("header a").click()
    expect(page.get_by_role("heading")).to_have_text("Another way")
    page.locator("header a").click()
    expect(step).to_contain_text("The fork other decided this step anew")


def test_light_dark_and_phone(visit, page):
    page.set_viewport_size({"width": 360, "height": 700})
    step = visit(story(text="long" * 100))
    step.get_by_text("1 element").click()
    expect(step.locator("table")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme, sign in [("light", 1), ("dark", -1)]:
        page.emulate_media(color_scheme=scheme)
        paper, ink = (step.evaluate(f"it => getComputedStyle(it).{name}") for name in ("backgroundColor", "color"))
        assert sign * (int(re.findall(r"\d+", paper)[1]) - int(re.findall(r"\d+", ink)[1])) > 180


def test_a_long_run_holds_each_picture_once_and_decodes_few(visit, page, monkeypatch):
    monkeypatch.setattr(report, "SIZES", [(100_000, 1920, 80), (float("inf"), 400, 50)])
    step = visit(story([CLICK] * 120), "#step-100")
    assert colour(step.locator(".gg-shot").first) == shade(100)
    assert step.locator("img").first.evaluate("it => it.naturalWidth") <= 400
    assert place_on_screen(step, ".gg-mark") == (-616, -16, -584, 16)
    assert page.locator("script[id^=picture]").count() == 121
    assert page.locator("script[id^=list]").count() == 1
    assert page.locator("img").count() < 25


def test_replies_that_led_to_no_step_are_shown(stage, visit):
    model = ScriptedModel(["<b>first</b> muddle", click("A"), "second muddle", "third", "fourth"])
    run = GUIAgent(model, desktop=stage.desktop).run("Press A")
    expect(visit(run, "#step-1")).to_contain_text("<b>first</b> muddle")
    expect(visit(run, "#end")).to_contain_text("second muddle")
