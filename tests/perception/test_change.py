import io
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from gui_graph.observation import Box, Point
from gui_graph.perception.capture import Capture, encode
from gui_graph.perception.change import changed_boxes, real_changes
from gui_graph.perception.motion import Motion

SCREEN = Box(-200, -50, 200, 150)
BUTTON = Box(-160, -10, -60, 20)


def drawn(label="Save", fill="#e8e8e8", caret=False):
    image = Image.new("RGB", SCREEN.size, "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((40, 40, 139, 69), fill, "#888")
    pen.text((70, 47), label, "black", ImageFont.load_default(13))
    if caret:
        pen.line((250, 100, 250, 116), "black")
    return Capture(Capture.decode(image, SCREEN).pixels, SCREEN)


def archived(capture):
    return Capture.decode(Image.open(io.BytesIO(encode(capture.image))), capture.box)


@pytest.mark.parametrize("seed", range(30))
def test_every_changed_pixel_is_in_a_box_on_a_screen_with_any_origin(seed):
    rng = random.Random(seed)
    left, top = rng.randint(-2000, 2000), rng.randint(-2000, 2000)
    screen = Box(left, top, left + 600, top + 500)
    old, new = (Capture(np.zeros((500, 600), np.uint32), screen) for _ in range(2))
    points = [Point(left + rng.randrange(600), top + rng.randrange(500)) for _ in range(rng.choice([1, 5, 60]))]
    for point in points:
        new.pixels[point.y - top, point.x - left] = 1
    boxes = changed_boxes(old, new)
    assert all(sum(box.contains(point) for box in boxes) == 1 for point in points)
    assert all(any(map(box.contains, points)) for box in boxes)


def test_the_top_layer_decides_whether_a_change_counts():
    old, new = drawn(), drawn("Send")
    assert not changed_boxes(old, new, [(BUTTON, True), (SCREEN, False)])
    assert changed_boxes(old, new, [(SCREEN, False), (BUTTON, True)])


@pytest.mark.parametrize("keep", [lambda capture: capture, archived], ids=["exact", "archived"])
@pytest.mark.parametrize(
    ("now", "hovered", "changed"),
    [
        ({}, False, False),
        ({"caret": True}, False, False),
        ({"fill": "#d8d8e8"}, False, False),
        ({"fill": "#90c0f0"}, True, False),
        ({"fill": "#f05050"}, False, True),
        ({"label": "Send"}, True, True),
        ({"label": "Sava"}, False, True),
    ],
)
def test_what_counts_as_a_change(keep, now, hovered, changed):
    assert bool(real_changes(keep(drawn()), drawn(**now), [BUTTON.centre] * hovered)) == changed


def play(motion, seconds, changes):
    """Looks every 50 ms; `changes` gives what has changed at each look."""
    for look in range(round(seconds * 20)):
        motion.saw(changes(look), 100 + look / 20)


def test_video_and_clocks_are_learnt_but_not_a_transition_or_a_page_that_covers_them():
    video, clock, slide = Box(0, 0, 300, 200), Box(400, 0, 410, 14), Box(0, 300, 500, 500)
    motion = Motion()
    play(motion, 2.5, lambda look: [video] + [clock] * (look % 20 == 3) + [slide] * (40 <= look < 46))
    assert sorted(motion.animated()) == [video.grow(2, 2), clock.grow(2, 2)] and motion.video() == [video.grow(2, 2)]
    assert motion.saw([Box(0, 0, 1000, 800)], 102.5) == [Box(0, 0, 1000, 800)]


def test_what_answers_each_input_is_never_taken_for_animation():
    motion, label = Motion(), Box(0, 0, 60, 14)

    def changes(look):
        if look % 13 == 0:
            motion.input_sent()
        return [label] * (look % 13 == 12)

    play(motion, 10, changes)
    assert not motion.animated()


def test_animation_that_began_later_or_has_stopped_counts_as_change():
    motion, spinner = Motion(), Box(0, 0, 30, 30)
    play(motion, 2, lambda look: [spinner] * (look > 20))
    assert motion.animated(since=101.5) and not motion.animated(since=100)
    for look in range(8):
        motion.saw([], 102 + look / 20)
    assert not motion.animated()


def test_a_dialog_that_paints_in_stages_does_not_hide_what_happens_in_it_later():
    motion, dialog, icon, field = Motion(), Box(0, 0, 900, 700), Box(20, 20, 50, 50), Box(300, 300, 600, 330)
    play(motion, 0.7, lambda look: [dialog if look == 0 else icon])
    assert motion.saw([field], 100.7) == [field] and motion.saw([icon], 105) == [icon]
