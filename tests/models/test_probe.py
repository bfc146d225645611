import numpy as np
import pytest

from gui_graph.actions import Click, GiveUp
from gui_graph.errors import UsageError
from gui_graph.models.chat import ChatDecider
from gui_graph.models.probe import probe_model
from gui_graph.options import Options
from gui_graph.testing import ScriptedModel


def sighted(space):
    def reply(request):
        picture = np.asarray(request.images[-1]).astype(int)
        y, x = np.argwhere(picture[..., 0] - picture[..., 1] > 200).mean(axis=0)
        height, width = picture.shape[:2] if space == "grid" else (1000, 1000)
        return Click(x=round(x * 1000 / width), y=round(y * 1000 / height))

    return reply


def probe(reply, **options):
    return probe_model(ChatDecider(ScriptedModel([reply]), Options(**options)))


@pytest.mark.parametrize("space", ["grid", "pixels"])
def test_a_model_that_sees_passes(space):
    assert "hit the target" in probe(sighted(space), coordinates=space)


@pytest.mark.parametrize(("used", "told"), [("grid", "pixels"), ("pixels", "grid")])
def test_the_other_space_is_named(used, told):
    with pytest.raises(UsageError, match=f"--coordinates {used}"):
        probe(sighted(used), coordinates=told)


@pytest.mark.parametrize("reply", [Click(x=500, y=500), GiveUp(), "I see no picture.", ValueError("no images")])
def test_a_blind_model_fails(reply):
    with pytest.raises(UsageError, match="pictures"):
        probe(reply)


def test_with_no_pictures_the_element_list_is_tested():
    assert "right element" in probe(Click(element=1), pictures="never")
