import math
import random

import pytest

from gui_graph.actions import Click
from gui_graph.models.families import family_of
from gui_graph.models.space import Space
from gui_graph.observation import Box, Point
from tests.models.scenes import ask


def test_points_stay_on_any_screen_and_survive_the_round_trip():
    rng = random.Random(0)
    for _ in range(3000):
        left, top = rng.randint(-4000, 4000), rng.randint(-4000, 4000)
        screen = Box(left, top, left + rng.randint(1, 7680), top + rng.randint(1, 4320))
        width, height = rng.choice([(1000, 1000), (rng.randint(1, 3000), rng.randint(1, 3000))])
        space = Space(screen, (width, height))
        assert space.to_screen(0, 0) == (left, top)
        assert space.to_screen(width, height) == (screen.right - 1, screen.bottom - 1)
        assert screen.contains(space.to_screen(rng.randint(0, width), rng.randint(0, height)))
        point = Point(rng.randrange(left, screen.right), rng.randrange(top, screen.bottom))
        back = space.to_screen(*space.to_model(*point))
        assert abs(back.x - point.x) <= screen.width / width / 2 + 0.5
        assert abs(back.y - point.y) <= screen.height / height / 2 + 0.5


@pytest.mark.parametrize(
    ("name", "options", "tools", "picture", "centre"),
    [
        ("anything", {}, True, (1568, 882), (500, 500)),
        ("gemini-3.8-flash", {}, True, (1568, 882), (500, 500)),
        ("qwen3-vl:8b", {}, True, (1568, 896), (500, 500)),
        ("Qwen/Qwen2.5-VL-7B-Instruct", {}, False, (1568, 896), (784, 448)),
        ("ByteDance-Seed/UI-TARS-1.5-7B", {"picture_max": 4000}, False, (1932, 1092), (966, 546)),
        ("ui-tars-1.5-7b", {"picture_size": "1000x1000"}, False, (1000, 1000), (504, 504)),
        ("UI-TARS-72B-DPO", {}, False, (1568, 896), (500, 500)),
        ("doubao-1.5-ui-tars", {}, False, (1568, 896), (500, 500)),
        ("claude-sonnet-5-6", {}, True, (1568, 882), (784, 441)),
        ("claude-sonnet-5-6", {"dialect": "text"}, False, (1568, 882), (500, 500)),
        ("gpt-6.2-sol", {}, True, (1568, 882), (784, 441)),
        ("anything", {"coordinates": "pixels", "picture_size": "800×600"}, True, (800, 600), (400, 300)),
    ],
)
def test_each_family_points_in_its_own_space(name, options, tools, picture, centre):
    decision, request = ask(Click(x=centre[0], y=centre[1]), name=name, **options)
    assert (bool(request.tools), request.images[0].size) == (tools, picture)
    assert decision.actions == [Click(x=960, y=540)]
    assert f'button "Save" at {centre[0]},{centre[1]}' in request.text


@pytest.mark.parametrize(
    "name", ["claude-sonnet-4-5", "claude-opus-5-6", "gpt-4o", "gpt-6-luna", "ui-tars", "qwen2.5vl"]
)
def test_a_fitted_picture_is_one_that_the_model_leaves_alone(name):
    family, rng = family_of(name), random.Random(name)
    for _ in range(300):
        longest = rng.choice([1000, 1568, 8192])
        size = family.fit((rng.randint(640, 7680), rng.randint(480, 4320)), longest)
        assert family.fit(size) == size
        assert max(size) <= min(longest, family.max_side)
        assert math.prod(math.ceil(side / family.patch) for side in size) <= family.max_patches
